#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A kernel that spoor cannot serve is refused with one line that says why, before anything is compiled.

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
count=0

# refused NAME WORDS KERNEL [VARIABLE...]
refused()
{
	local name=$1 words=$2 kernel=$3 output verdict=ok

	shift 3
	if output=$(tests/guest/kmake "$kernel" -s module B="$out/$kernel" "$@" 2>&1) ||
		[[ $output != *"$words"* || $output == *error:* ]] ||
		[ -n "$(find "$out/$kernel" -name '*.o')" ]; then
		echo "# ${output//$'\n'/$'\n'# }"
		verdict="not ok"
	fi
	echo "$verdict $((++count)) $name"
}

refused "Debian's 32-bit kernel" "spoor needs a 64-bit kernel" 686
refused "a kernel without trace events" "with CONFIG_EVENT_TRACING" 6.1 CONFIG_EVENT_TRACING=
echo "1..$count"
