#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "spoor watch" shows, what it leaves out, and how it ends.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/live.sh
. "$(dirname "$0")/lib/live.sh"

calls_in()
{
	jq -r '.call // .event' "$1" | sort -u | xargs
}

only_what_was_asked_for()
{
	echo text >file
	spoor watch --json -s read -- sh -c 'head file; :' >out &&
		[ "$(calls_in out)" = read ] &&
		grep "\"head\".*\"fd\":\"$work/file\"" out
}

# shown FILTER CALLS COMMAND: the calls that have a line.
shown()
{
	spoor watch --json -s "$2" -f "$1" -- sh -c "$3" >out
	jq -c '[.call, .arguments.filename // .arguments.pathname, .returned]' out | xargs
}

filters_hold()
{
	local both='true <file; true <missing; exit 0'

	mkfifo slow
	diff <(
		shown 'ret < 0 && filename ~ "[fm]*"' openat "$both"
		shown 'uid == 0 && filename == "file"' openat "$both"
		shown 'uid != 0' openat "$both"
		shown 'ret == -ENOENT' mkdir,mkdirat 'mkdir made missing/made' | grep -o '[a-z/]*made,true'
		shown 'duration > 900ms' openat '(sleep 2; echo >slow) & true <file <slow; wait'
	) - <<-EOF
		[openat,missing,true]
		[openat,file,true]

		missing/made,true
		[openat,slow,true]
	EOF
}

# Small sub-buffers and pauses, so that packets are sent whole, in pieces, and both.
in_order_and_as_kept()
{
	spoor watch --json -s lseek --subbuf-size 64K --subbufs 64 -o "$@" -- \
		sh -c 'numbered -c 0 -p 9000 -b 90 5000 & numbered -c 1 -w 1 -p 20000 -b 350 5000; wait' \
		>out 2>err && ! grep late err &&
		jq -se 'map(.clock_ns) | . == sort' out &&
		jq -se "map($numbered | .arguments) | group_by(.fd) | map(map(.offset)) ==
			[[range(5000)], [range(5000)]]" out &&
		diff <(jq -c 'select(.returned) | del(.gap_ns)' out) \
			<(spoor print --calls --json -s lseek "$1" | jq -c 'del(.gap_ns)') &&
		[ "$(babeltrace2 "$1" | grep -c syscall_exit_lseek)" = 10000 ]
}

nothing_on_disk()
{
	mkdir empty && (cd empty && TMPDIR=/no/such spoor watch -s lseek -- numbered 3) | grep lseek &&
		rmdir empty
}

stacks_are_resolved()
{
	local caller='.*nanosleep.*(libc'

	# There only the innermost frame is known, and calls are made in the vDSO.
	[ "$(uname -m)" != i686 ] || caller=__kernel_vsyscall
	spoor watch -w 50ms -e sched_process_exec -- sleep 0.1 >out &&
		grep '<- .*nanosleep+0x[0-9a-f]*$' out && grep "<- $caller" out
}

# The workload ends while nothing reads, so it has not waited for the reader.
a_stalled_reader()
{
	mkfifo stalled gate
	(read -r _ <gate && exec cat) <stalled >out &
	start stalled watch --json -s lseek -f 'fd >= 1000000' --subbuf-size 64K --subbufs 4 \
		--summary summary || return
	numbered -c 1 150000
	echo >gate
	await grep -q dropped out && numbered -c 0 -w 1 1 && await grep -q '"fd":1000001' out
	stop && wait || return
	# A call whose exit was dropped is shown last, when it is certain that no exit will come.
	sed -i '$ { /"fd":1000000.*"returned":false/d }' out
	[ "$(jq -n '[inputs | select(.lost).count] | add' out)" = "$(jq .dropped summary)" ] &&
		tail -1 out | is_true '.arguments.fd == 1000001 and .duration_ns > 0' &&
		jq -ne 'reduce inputs as $line ({ next: 0, good: true };
			if $line.lost then .next = null
			elif $line.arguments.fd == 1000000 then
				{ next: ($line.arguments.offset + 1),
				  good: (.good and (.next // $line.arguments.offset) == $line.arguments.offset) }
			else . end) | .good' out
}

# leaves_out PATTERN FILE: the threads so named pass a call's line on, and the file has no event of theirs.
leaves_out()
{
	numbered 1 && await grep -q 'fd=1000000' "$2" && sleep 1 &&
		numbered -w 1 1 && await grep -q 'fd=1000001' "$2" &&
		! grep -E "^[0-9:.]+ +gap[^[]* ($1)\[" "$2"
}

a_pipeline()
{
	local result

	rm -f out err
	spoor watch -s 'lseek,write,exit_group' -e 'sched_process_e*' 2>err | tee out |
		(while read -r line; do [[ $line != *lseek* ]] || /bin/echo; done >/dev/null) &
	await grep -q watching err && leaves_out 'spoor[a-z-]*|tee|echo' out
	result=$?
	kill "$(jobs -p %%)"
	wait
	return "$result"
}

a_socket()
{
	local result

	rm -f out err
	python3 -c 'import os, socket, subprocess, sys
ours, theirs = socket.socketpair()
print(subprocess.Popen(sys.argv[1:], stdout=theirs).pid, file=sys.stderr, flush=True)
theirs.close()
while data := ours.recv(9999): os.write(1, data)' spoor watch -s lseek,write >out 2>err &
	await grep -q watching err && leaves_out python3 out
	result=$?
	kill "$(head -1 err)"
	wait
	return "$result"
}

# The inner tmux has a client, whose terminal is a pane of the outer one.
terminals()
{
	local result

	tmux -S inner new -d -x 200 "read -r _; spoor watch -s lseek,write,writev,sendmsg" &&
		tmux -S outer new -d -x 200 "env -u TMUX tmux -S $work/inner attach" &&
		await eval 'tmux -S inner list-clients | grep .' &&
		tmux -S inner pipe-pane "sed -u 's/\x1b[^m]*m//g' >$work/pane" \; send-keys Enter &&
		await grep -q watching pane || return
	grep -E 'leaving out.* tmux: server\[[0-9]+\].* tmux: server\[' pane &&
		leaves_out 'spoor[a-z-]*|tmux: server' pane
	result=$?
	tmux -S inner kill-server
	tmux -S outer kill-server 2>/dev/null
	return "$result"
}

# An earlier test's spoor may still be ending, and that one's switches would rightly be shown.
its_own_switches()
{
	await eval '! pgrep ^spoor' || return
	spoor watch -q --json -e sched_switch --duration 1s >out &&
		jq -se 'map(.fields | [.prev_comm, .next_comm]) | length > 0 and
			all(any(test("^(spoor|swapper)") | not))' out
}

statuses()
{
	spoor watch -s lseek -- sh -c 'echo own; exit 7' >out 2>err
	[ $? = 7 ] && [ ! -s out ] && [ "$(cat err)" = own ] || return
	spoor watch -s lseek -- no-such-command
	[ $? = 127 ] || return
	spoor watch -s no_such_call 2>err
	[ $? = 1 ] && [ "$(grep -c '^spoor:' err)" = 1 ] || return
	# The write fails long before the end, which must still know why.
	spoor watch -s lseek -- sh -c 'numbered 1; exec sleep 600' >/dev/full 2>err
	[ $? = 1 ] && grep 'No space' err
}

# As a terminal does, it signals the whole group.
ctrl_c()
{
	set -m
	start out watch -s lseek --flush 1h && numbered 3 && kill -INT -- "-$spoor" && wait "$spoor" &&
		[ "$(grep -c 'fd=1000000' out)" = 3 ]
}

a_closed_pipe()
{
	spoor watch -q -s lseek -o closed -- sh -c 'numbered 1; exec sleep 600' 2>err | head -1
	[ "${PIPESTATUS[0]}" = 0 ] && [ ! -s err ] && spoor report --json closed | is_true .trace.complete
}

refusals()
{
	local options

	for options in --overwrite '-o -' '--rotate-time 1s' '--flush 0' '--summary -' '--color red'; do
		# shellcheck disable=SC2086
		spoor watch $options -- touch ran 2>err
		[ $? = 2 ] && grep "spoor watch --help" err && [ ! -e ran ] || return
	done
}

echo 1..15
check 'descriptors are named, and only what was asked for is shown' only_what_was_asked_for
check 'filters hold for the calls that name descriptors too' filters_hold
check 'two CPUs come in order, and -o keeps the same' in_order_and_as_kept whole
check 'the same in chunks' in_order_and_as_kept chunks --rotate-size 100K
check 'nothing is written to disk' nothing_on_disk
check 'stacks are resolved' stacks_are_resolved
check 'a stalled reader slows nobody, and its losses are shown in place' a_stalled_reader
check 'the rest of a pipeline is left out, with its children' a_pipeline
check 'so is the other end of a socket' a_socket
if command -v tmux >/dev/null; then
	check 'so are terminals within terminals' terminals
else
	skip 'this guest has no tmux' 'so are terminals within terminals'
fi
check 'so are its own switches' its_own_switches
check "the status is the command's, or that of a failure" statuses
check 'Ctrl-C shows all that came before it' eval '(ctrl_c)'
check 'a closed pipe ends it quietly, with the trace whole' a_closed_pipe
check 'options that make no sense here are refused' refusals
finish
