#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A kernel that spoor cannot serve is refused with one line that says why, before anything is compiled.
# An event header gives the same probes under each compiler, and one that gives none is announced.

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

refused "a kernel whose atomics are locks" "64-bit atomic instructions" 6.1 CONFIG_GENERIC_ATOMIC64=y
refused "a kernel without trace events" "with CONFIG_EVENT_TRACING" 6.1 CONFIG_EVENT_TRACING=

# check NAME COMMAND...
check()
{
	local output verdict=ok

	if ! output=$("${@:2}" 2>&1); then
		echo "# ${output//$'\n'/$'\n'# }"
		verdict="not ok"
	fi
	echo "$verdict $((++count)) $1"
}

# compile DIRECTORY HEADERS [VARIABLE...]: only those headers' objects.
compile()
{
	local dir=$out/$1 header objects=()

	for header in $2; do
		objects+=("probes/tracepoint/events_$header.o")
	done
	mkdir -p "$dir"
	cp -Rsf "$PWD"/{Kbuild,abi,lib,module,probes} "$dir"
	tests/guest/kmake 6.1 -s -C "$(tests/guest/kernel 6.1)/build" M="$dir" SPOOR_HEADERS="$2" \
		"${@:3}" "${objects[@]}"
}

probes()
{
	nm "$out/$1"/probes/tracepoint/events_*.o | grep -o ' spoor_probe_[A-Za-z0-9_]*$' | sort
}

# Of these, sched has classes that need an unexported symbol, and ext4 some that need private types.
gcc_leaves_out_single_classes()
{
	compile gcc 'sched ext4' && probes gcc >"$out/expected" &&
		grep -x ' spoor_probe_sched_switch' "$out/expected" &&
		grep -x ' spoor_probe_ext4_sync_file_enter' "$out/expected" &&
		! grep -x -e ' spoor_probe_sched_move_numa' -e ' spoor_probe_ext4_mballoc_alloc' \
			"$out/expected"
}

# Debian's kernel is configured for GCC, so this sets what the configuration would.
clang_with_lto_gives_the_same_probes()
{
	local clang=(CC=clang CONFIG_CC_IS_CLANG=y CONFIG_CC_IS_GCC= CONFIG_LTO=y CONFIG_LTO_CLANG=y
		CONFIG_LTO_CLANG_THIN=y CONFIG_CC_IMPLICIT_FALLTHROUGH= CONFIG_CC_NO_ARRAY_BOUNDS=
		CONFIG_INIT_STACK_ALL_ZERO= CONFIG_SLS= CONFIG_RETHUNK= KCFLAGS=-Wno-unknown-warning-option)

	# An ordinary object shows that LTO is on.
	compile clang 'sched ext4' "${clang[@]}" probes/tracepoint/compiled.o &&
		[ "$(head -c 2 "$out/clang/probes/tracepoint/compiled.o")" = BC ] &&
		probes clang | diff "$out/expected" -
}

# The first includes a private header, and all the classes of the second need a private type.
a_header_that_is_left_out_is_announced()
{
	local output

	output=$(compile hopeless 'wbt clk' 2>&1) || return
	echo "$output"
	[[ $output == *"wbt.h is left out"* && $output == *"clk.h is left out"* ]] &&
		grep blk-wbt.h "$out/hopeless/probes/tracepoint/events_wbt.log" && [ -z "$(probes hopeless)" ]
}

check "GCC leaves out single classes" gcc_leaves_out_single_classes
check "clang with LTO gives the same probes" clang_with_lto_gives_the_same_probes
check "a header that is left out is announced" a_header_that_is_left_out_is_announced
echo "1..$count"
