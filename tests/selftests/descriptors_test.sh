#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The names that "spoor print" gives descriptors, against those that the kernel has for them.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# shown TRACE: each probe's offset and name. Pipes and pairs of sockets lose their numbers.
shown()
{
	spoor print --json -s lseek "$1" | jq -r 'select(.fields.whence == 77) |
		"\(.fields.offset) \(.decoded.fd // "-")"' |
		sed -E 's/ (pipe|UNIX-STREAM):(#|\[[0-9]+\]).*/ \1/' | sort
}

# all_named MODE TRACE OPTION...
all_named()
{
	local mode=$1

	shift
	spoor record -q -o "$@" -- descriptors "$mode" >"$1.out" 2>"$1.log" &&
		diff <(sort "$1.out") <(shown "$1") && [ -s "$1.out" ]
}

# The server's first descriptors were opened before any recording, and must be named from the state.
# One may lack a name while the snapshot's CPUs begin, but none may have a wrong one.
server_named()
{
	shown "$1" | grep -v ' -$' >names
	! comm -23 names <(sort served) | grep . &&
		grep -q " $work/lasting$" names && grep -q ' pipe$' names &&
		grep -q ' TCP:\[127.0.0.1:[0-9]*->127.0.0.1:[0-9]*\]$' names &&
		grep -q " $work/odd$" names && grep -q " $work/even$" names
}

# Lets the server make a few more turns.
await_turns()
{
	local goal=$(($(wc -l <served) + 40))

	until [ "$(wc -l <served)" -ge $goal ]; do
		sleep 0.1
	done
}

# start TRACE OPTION...: records the server, and sets $recorder.
start()
{
	spoor record -o "$@" -p $server -s lseek -y 2>"$1.log" &
	recorder=$!
	until grep -q recording "$1.log" || ! kill -0 $recorder; do
		sleep 0.1
	done
	await_turns
}

stop()
{
	kill $recorder
	wait $recorder
	await_turns
}

nothing_named()
{
	spoor record -q -o few -s lseek,openat -- descriptors all >/dev/null &&
		[ "$(shown few | cut -d ' ' -f 2- | sort -u)" = - ]
}

piped_output_is_named()
{
	spoor record -q -o - -s write -y -- echo text 2>errors | spoor print -s write - >lines
	grep -F "fd=1<$work/errors>" lines
}

pipe_names_its_reader()
{
	mkfifo ready
	echo >line
	spoor record -q -o pipeline -s write -y -- \
		sh -c '(read -r _ <ready; echo text) | cat line - >ready' >/dev/null
	spoor print -s write pipeline | grep -E 'write fd=1<pipe:#1 to cat\[[0-9]+\]>'
}

relative_paths_are_reported()
{
	spoor report --json default >default.json &&
		holds default.json '.files.failed[] | select(.path | endswith("absent"))' \
			".path == \"$work/sub/absent\"" &&
		holds default.json ".files.opened[] | select(.path == \"$work/sub/made\")" '.count == 4'
}

# A snapshot goes on while its state is read, and small rings are overwritten meanwhile.
flooded_snapshots_add_up()
{
	local counted

	spoor record -q -o flooded --summary flooded.summary --overwrite --subbuf-size 4K \
		--subbufs 4 -s lseek -y --snapshot-on lseek -f 'offset == 2000' -- \
		sh -c 'numbered -c 0 100000; until [ -d flooded/snapshot-0001 ]; do sleep 0.1; done' ||
		return
	counted=$(jq .recorded flooded.summary)
	[ -d flooded/snapshot-0002 ] &&
		[ "$(spoor print --json flooded | grep -c '"event":')" = "$counted" ] &&
		[ "$(babeltrace2 flooded 2>/dev/null | grep -vc ' state_')" = "$counted" ]
}

echo 1..14
check 'the default events name every descriptor' all_named all default
check 'so does -y with one call' all_named all chosen -s lseek -y
check 'so do the calls alone' all_named all calls -s '*'
check 'a descriptor that is passed keeps its name' all_named pass rights -s '*msg,lseek' -y
check 'a pipe names who holds its other end' pipe_names_its_reader
check 'without -y, none is named' nothing_named
check 'the report has whole paths' relative_paths_are_reported
check 'the output of a command is named in a pipe' piped_output_is_named
check 'the events of flooded snapshots add up' flooded_snapshots_add_up

: >served
descriptors serve >>served &
server=$!
await_turns
start running
stop
check 'a running process' server_named running

start chunks --rotate-time 1s
until [ -d chunks/chunk-0003 ] || ! kill -0 $recorder; do
	await_turns
done
stop
check 'chunks' server_named chunks
check 'a later chunk alone' server_named chunks/chunk-0002

start snapshots --overwrite
spoor snapshot $recorder >/dev/null 2>&1
await_turns
spoor snapshot $recorder >/dev/null 2>&1
await_turns
stop
check 'a later snapshot alone' server_named snapshots/snapshot-0002
check 'the last snapshot alone' server_named snapshots/snapshot-0003
kill $server
finish
