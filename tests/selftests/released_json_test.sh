#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The JSON that needs a kernel has every key that the release wrote, with no other type.
# released_json.txt is what this script printed, given --print, with the release's tools.
# shellcheck disable=SC2016

set -o pipefail
released=$(realpath "$(dirname "$0")")/released_json.txt
work=$(mktemp -d) && cd "$work" || exit
trap 'rm -rf "$work"' EXIT
calls=(-s lseek -f 'fd >= 1000000' --no-state --subbuf-size 4K --subbufs 2)

# shape CASE: a line for each key of the JSON on standard input, with its type.
shape()
{
	jq -r --arg case "$1" 'path(..) as $path | [$case,
		"." + ($path | map(if type == "number" then "[]" else . end) | join(".")),
		(getpath($path) | type)] | join(" ")' | LC_ALL=C sort -u
}

summary_of_drops()
{
	spoor record -o drops --summary - "${calls[@]}" -- \
		sh -c 'kill -STOP $PPID; numbered -c 0 50000; kill -CONT $PPID'
}

summary_of_snapshots()
{
	spoor record -o snapshots --summary - --overwrite "${calls[@]}" -- numbered -c 0 50000
}

summary_of_failure()
{
	mkdir full && mount -t tmpfs -o size=64k none full || return
	spoor record -o full/trace --summary - "${calls[@]}" --subbufs 128 -- numbered -c 0 5000
	umount full
}

list_of_events()
{
	spoor list --json sched_switch sched_process_exec
}

list_of_calls()
{
	spoor list --json --syscalls openat
}

list_of_contexts()
{
	spoor list --json --contexts
}

cases=(summary_of_{drops,snapshots,failure} list_of_{events,calls,contexts})
if [ "${1-}" = --print ]; then
	for case in "${cases[@]}"; do
		"$case" | shape "$case" || exit
	done
	exit
fi

# Lines that are gone, and lines that give a released key another type.
changes()
{
	awk -v case="$1" 'FILENAME == ARGV[1] { if ($1 == case) { old[$0]; keys[$2]; n++ } next }
		{ if ($0 in old) seen[$0]; else if ($2 in keys) print "# changed: " $0 }
		END {
			for (line in old) if (!(line in seen)) print "# gone: " line
			if (!n) print "# the release has no such case"
		}' "$released" now
}

echo "1..${#cases[@]}"
number=0 status=0
for case in "${cases[@]}"; do
	if ! "$case" 2>log | shape "$case" >now || changes "$case" | grep .; then
		sed 's/^/# /' log
		echo -n "not "
		status=1
	fi
	echo "ok $((++number)) $case"
done
exit $status
