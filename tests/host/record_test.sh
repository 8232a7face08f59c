#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "spoor record", "receive", "repair" and "recover" do without a module: options, frames and
# torn files.

# shellcheck source=tests/host/frames.sh
. tests/host/frames.sh
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
mkdir "$top/cwd" && cd "$top/cwd" || exit
count=0

# like NAME PATTERN ACTUAL
like()
{
	count=$((count + 1))
	# shellcheck disable=SC2053
	if [[ $3 != $2 ]]; then
		echo "# expected '$2', got '${3//$'\n'/ }'"
		echo -n "not "
	fi
	echo "ok $count $1"
}

# outcome COMMAND...: its messages, its status, and every file here with its size.
outcome()
{
	"$@" 2>&1
	echo "status $?:" "$(find . -type f -printf '%P=%s\n' | LC_ALL=C sort | xargs)"
	find . -mindepth 1 -delete
}

while IFS='|' read -r options message; do
	eval "set -- $options"
	like "record refuses $options" "*$message*status 2: " "$(outcome spoor record "$@")"
done <<'END'
--subbuf-size 0|too small
--subbuf-size 4x|--subbuf-size
--subbufs 0|--subbufs
--duration -1|--duration
--duration 0|out of range
--rotate-size 1|too small
--keep 3|--keep counts chunks or snapshots
--overwrite --rotate-time 1s|nothing to rotate
--snapshot-on sched_switch|add --overwrite
-f 'fd == 1' -s read|there is none
-s read -f 'fd =='|--filter
-a -p 1|one or the other
-C 3-1|--cpus
--channel ../up -s read|cannot name a channel
--channel a -s read --channel a -s write|two channels are called a
-s read --channel empty|has no events
-o - --summary -|cannot share standard output
-o ''|empty
--frobnicate|frobnicate
--overwrite -vv|unknown option '-v'
--duration=1s -vv|unknown option '-v'
--overw=yes|the option '--overw' takes no value
--all=yes -aq|the option '--all' takes no value
END

receive()
{
	outcome spoor receive d
}

kept="d/c_0=100 d/metadata=${#METADATA}"
like "a whole stream is received" "status 0: $kept" \
	"$({ greeting && opening 0 0 && frame $FINISH 0 0 && frame $CLOSE 0 0; } | receive)"
like "a packet may be big-endian" "status 0: $kept" \
	"$({ greeting && big_endian=1 opening 0 0 && frame $CLOSE 0 0; } | receive)"
like "no input leaves nothing" "*no trace arrived*status 1: " "$(receive </dev/null)"
like "no file takes the place of the reader's closed input" \
	"$(spoor print - 2>&1 </dev/null)" "$(spoor print - 2>&1 <&-)"
like "other input is told apart" "*is not what*status 1: " "$(echo Welcome to host | receive)"
like "a newer version is told apart" "*newer*status 1: " "$(printf '\x89spoor\n\x02' | receive)"
like "a directory with files is refused" "*not empty*status 1: d/mine=0" \
	"$(mkdir d && touch d/mine && greeting | receive)"

{ greeting && opening 0 0; } >"$top/start"
{ frame $APPEND 0 0 c_0 80 && packet 80; } >"$top/more"
for ((size = 0; size < 99; size++)); do
	{ cat "$top/start" && head -c $size "$top/more"; } | receive
done | sort -u >"$top/outcomes"
like "a cut at any byte keeps whole packets only" "*cut short*status 1: $kept" "$(<"$top/outcomes")"
like "and always in the same way" 2 "$(wc -l <"$top/outcomes")"
like "a cut snapshot is made visible" "*status 1: d/snapshot-0007/c_0=100 *" \
	"$({ greeting && opening $SNAPSHOT 7; } | receive)"

while IFS='|' read -r message frames; do
	like "receive refuses $frames" "*at byte 198, which $message*status 1: $kept" \
		"$({ cat "$top/start" && eval "$frames"; } 2>/dev/null | receive)"
done <<'END'
names a file|frame $APPEND 0 0 ../outside 72; packet 72
names a file|frame $APPEND 0 0 "$PWD/outside" 72; packet 72
names a file|frame $APPEND 0 0 .hidden 72; packet 72
names a file|frame $APPEND 0 0 metadata 72; packet 72
names a file|frame $APPEND 0 0 '' 72; packet 72
names a file|frame $PUT 0 0 c_0 1; echo
names a file|frame $PUT 0 0 ../metadata 1; echo
has too long a name|frame $APPEND 0 0 "$(printf %080d 0)" 0
is larger than the limit|frame $APPEND 0 0 c_0 $((1 << 30 | 1))
is larger than the limit|frame $PUT 0 0 state -1
does not hold one whole packet|frame $APPEND 0 0 c_0 80; packet 100
does not hold one whole packet|frame $APPEND 0 0 c_0 8; packet 72
does not hold one whole packet|frame $APPEND 0 0 c_0 72; printf %072d 0
is of an unknown type|frame 255 0 0
is of an unknown type|frame $BEGIN 3 1
has contents|frame $BEGIN $CHUNK 1 name 0
begins a trace out of order|frame $BEGIN $WHOLE 0
is for a trace that is not open|frame $APPEND $CHUNK 1 c_0 0
removes a trace|frame $REMOVE $WHOLE 0
END

METADATA=$(whole_metadata)
kept="d/c_0=100 d/metadata=${#METADATA}"

# trace [DIR]: with two whole packets, of 100 and 5000 bytes.
trace()
{
	mkdir -p "${1-d}"
	printf %s "$(whole_metadata)" >"${1-d}/metadata"
	{ packet 100 && packet 5000 1; } >"${1-d}/c_0"
}

repair()
{
	outcome spoor repair d
}

whole="d/c_0=5100 d/metadata=${#METADATA}"
like "a whole trace is left alone" "*nothing was changed*status 0: $whole" "$(trace && repair)"
for size in 101 171 172; do
	like "a packet torn at $size is cut" "*status 0: $kept" \
		"$(trace && truncate -s $size d/c_0 && repair)"
done
like "one that has records is saved first" "*status 0: d/.c_0.100=4999 $kept" \
	"$(trace && truncate -s 5099 d/c_0 && repair)"
like "so is a big-endian one" "*status 0: d/.c_0.100=899 $kept" \
	"$(big_endian=1 trace && truncate -s 999 d/c_0 && repair)"
like "a tail of zeros is cut" "*status 0: $whole" "$(trace && truncate -s 20000 d/c_0 && repair)"
like "a packet that they begin in is set aside" "*status 0: d/.c_0.100=19900 $kept" \
	"$(trace && truncate -s 4096 d/c_0 && truncate -s 20000 d/c_0 && repair)"
like "a packet may end in a few zeros" "*nothing was changed*status 0: $whole" \
	"$(trace && truncate -s 4500 d/c_0 && truncate -s 5100 d/c_0 && repair)"
like "what follows damage is saved" "*saved in .c_0.100*status 0: d/.c_0.100=5000 $kept" \
	"$(trace && printf bad | dd of=d/c_0 bs=1 seek=100 conv=notrunc status=none && repair)"
like "a stray file is named, not cut" "*notes is no stream*status 1: $whole d/notes=6" \
	"$(trace && echo notes >d/notes && repair)"
like "another tracer's trace is left alone" "*left alone*status 1: d/c_0=999 d/metadata=6" \
	"$(trace && truncate -s 999 d/c_0 && echo other >d/metadata && repair)"
like "chunks and unfinished snapshots are mended" \
	"*status 0: * d/chunk-0001/c_0=100 * d/snapshot-0002/c_0=100 *" \
	"$(trace d/chunk-0001 && trace d/.snapshot-0002 && mkdir d/chunk-0002 &&
		truncate -s 999 d/chunk-0001/c_0 d/.snapshot-0002/c_0 && repair)"
like "a link is not followed" "*status 0: * outside=999" \
	"$(trace && head -c 999 d/c_0 >outside && ln -s ../outside d/c_1 && repair)"
like "offsets past 4 GiB are right" "*status 0: d/.c_0.$(((5 << 30) + 100))=99 d/c_0=$(((5 << 30) + 100)) *" \
	"$(trace && packet_head $((5 << 30)) >d/c_0 && truncate -s 5G d/c_0 &&
		{ packet 100 1 && packet 100 2 | head -c 99; } >>d/c_0 && repair)"
like "a directory with no trace is refused" "*holds no trace*status 1: " "$(mkdir d && repair)"
printf 'makedumpfile\0' >"$top/flattened"
like "an empty TMPDIR is no directory for a flattened dump" \
	"$(TMPDIR=$top spoor recover "$top/flattened" -o "$top/d" 2>&1)" \
	"$(TMPDIR='' spoor recover "$top/flattened" -o "$top/d" 2>&1)"
echo "1..$count"
