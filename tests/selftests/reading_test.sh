#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "spoor print" and "spoor report" on workloads whose answers are known. Durations are held between
# bounds that the workload sets or measures itself, so the load on the machine does not matter.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# numbers_run_on TRACE COUNT: every numbered call is there, in order, and no time goes back.
numbers_run_on()
{
	spoor print --json "$1" >lines &&
		cut -d '"' -f 4 lines | sort -c &&
		diff <(sed -n 's/.*entry_lseek.*"offset":\([0-9]*\).*/\1/p' lines) <(seq 0 $(($2 - 1)))
}

losses_add_up()
{
	spoor print --json -e mark "$1" | jq -s "map(select(.lost | IN($3)).count) | add" >shown
	jq ".$2" "$1.summary" | diff - shown && [ "$(cat shown)" -gt 0 ]
}

all_named()
{
	spoor print --json "$1" | jq -se 'length > 0 and all(.thread // "" | length > 0)'
}

# between_switches TRACE THREAD: the nanoseconds for which threads of that name ran.
between_switches()
{
	spoor print --json -e sched_switch "$1" | jq -s --arg name "$2" '
		(map(.fields | select(.prev_comm == $name).prev_pid) | unique) as $tids |
		reduce .[] as $line (0; . +
			if $line.fields.prev_pid | IN($tids[]) then $line.clock_ns else 0 end -
			if $line.fields.next_pid | IN($tids[]) then $line.clock_ns else 0 end)'
}

# The recorder removes chunks meanwhile. Whatever is read must be in order.
reads_while_rotating()
{
	local recorder lines=0 failed=0

	spoor record -q -o rotating -s lseek --subbuf-size 16k --subbufs 4 --rotate-size 16k --keep 3 \
		-- sh -c 'echo $$ >flood; exec numbered -p 1000 -b 100 0' >/dev/null &
	recorder=$!
	until [ -s flood ] && [ ! -e rotating/chunk-0001 ]; do
		kill -0 "$recorder" && sleep 0.1 || return
	done
	for _ in {1..20}; do
		spoor print --json rotating >lines && spoor report rotating >/dev/null &&
			grep '"event"' lines | cut -d '"' -f 4 | sort -c || failed=1
		lines=$((lines + $(wc -l <lines)))
	done
	kill "$(<flood)"
	wait "$recorder"
	((!failed && lines))
}

reads_a_pipe()
{
	spoor record -q -o - -s lseek -e sched --subbuf-size 16k --subbufs 64 -- numbered -p 1000 -b 500 3000 |
		tee frames | spoor print --json - >piped &&
		spoor receive received <frames && numbers_run_on received 3000 && diff piped lines &&
		spoor report --json - <frames | is_true '.syscalls.calls[0].timed == 3000'
}

echo 1..33

record own -- known calls late
spoor print own >own.txt
check "a call's arguments are spelt out" \
	grep -E 'known\[[0-9]+\] +syscall_entry_openat dfd=AT_FDCWD filename="/dev/zero" flags=O_WRONLY\|O_NOFOLLOW\|O_CLOEXEC ' own.txt
check "an exit has its error, its path and its duration" \
	test "$(grep -cE 'exit_openat ret=-2 ENOENT filename="/no/such/file" took [0-9.]+ [num]?s$' own.txt)" = 7
check "a socket's address is spelt out" \
	grep -E 'entry_connect .*family=AF_INET .*port=4242 .*addr=127\.0\.0\.1$' own.txt
check "calls are counted" holds own.json '.syscalls.calls[] | select(.call == "getppid")' \
	'.count == 100 and .timed == 100 and .errors == 0'
check "a sleep is timed" holds own.json '.syscalls.slowest[] | select(.call == "nanosleep")' \
	".duration_ns >= 200e6 and .duration_ns <= $(measured own slept)"
check "failed opens are listed" holds own.json '.files.failed[] | select(.path == "/no/such/file")' \
	'.count == 7 and .error == "ENOENT" and .thread == "known"'
check "a command's report has no bystanders" holds own.json '.cpu.threads[].thread' \
	'IN("known", "sleeper", "hog")'

modprobe loop
truncate -s 1M disk
loop=$(losetup --find --show disk)
record all -a -- known late "$loop"
losetup --detach "$loop"
for trace in own all; do
	check "$trace: the hog's CPU time" holds $trace.json '.cpu.threads[] | select(.thread == "hog")' \
		'.cpu_ns >= 140e6'
	check "$trace: the sleeper's wait, and who caused it" \
		holds $trace.json 'first(.wakeups.worst[] | select(.thread == "sleeper" and .waker == "hog"))' \
		".latency_ns >= 150e6 and .latency_ns <= $(measured $trace waited) and
		.held_by[0].thread == \"hog\" and (.held_by | map(.held_ns) | add) == .latency_ns"
done
check "threads' times add up to the CPUs'" holds all.json . \
	'(.cpu.threads | map(.cpu_ns) | add) == (.cpu.cpus | map(.busy_ns) | add)'
check "block requests are counted by device" \
	holds all.json '.block.devices | map(select(.operation | IN("read", "write")))' \
	"map([.name, .dev, .operation, .count, .bytes]) | sort ==
	[[\"${loop#/dev/}\", \"7,${loop#/dev/loop}\"] + ([\"read\", 8, 32768], [\"write\", 16, 65536])]"

taskset -c 0 sh -c 'while :; do :; done' &
(taskset -pc 0 $BASHPID >/dev/null && record crowded -e sched_switch -- sleep 0.1)
kill $!
check "switches alone show a command whose CPU is never idle" \
	holds crowded.json '.cpu.threads[].thread' '. == "sleep"'

mkfifo pid sent
(read -r command <pid && kill -CONT "$command"; echo >sent) &
record signalled -e sched_switch,signal_generate -- sh -c 'echo $$ >pid; read -r _ <sent'
wait
check "a signal from outside is shown" grep 'signal_generate sig=SIGCONT' <(spoor print signalled)
check "its sender is a bystander" holds signalled.json '.cpu.threads[].thread' '. == "sh"'

# x86 changes the address space after it has traced the switch, and as the thread that leaves.
if [ "$(uname -m)" = x86_64 ]; then
	record tails -e sched_switch,sched_process_fork,tlb_flush,kfree -- \
		taskset -c 0 bash -c 'for i in 1 2 3; do sleep 0.1; done; ! read -rt 0.3 <>pid'
	check "an event in the middle of a switch changes no thread's time" \
		holds tails.json '.cpu.threads | map(select(.thread == "sleep").cpu_ns) | add' \
		". == $(between_switches tails sleep)"
	check "and brings no thread back from its end" all_named tails
else
	skip 'this architecture has none' 'events in a switch' 'events after an end'
fi

record twice -a -s getppid -e sched_switch --channel second -s getppid -e sched_switch -- known calls
check "an event in two channels counts once" holds twice.json '.syscalls.calls[]' \
	'.count == 100 and .timed == 100'
check "a missing section says what it needs" holds twice.json .block.needs 'test("block_rq_issue")'

record bare -x none -s getppid -e sched_switch -a -- known calls
check "switches stand in for the context" holds bare.json '.syscalls.calls[]' '.timed == 100'

record stacks -s chdir -e sched_process_exit -x tid,stack -- known calls
spoor print stacks >stacks.txt
check "a command has its name, though its exec was not recorded" grep -F ' known[' stacks.txt
check "a stack has its symbols" grep -E '^ +<- do_exit\+0x' stacks.txt
spoor export --to lttng stacks -o stacks.lttng && babeltrace2 stacks.lttng >stacks.txt
check "a stack survives the export" grep -F 'callstack_kernel = [ [0] = 0x' stacks.txt

# The recorder is stopped, so the ring must overflow.
record lossy -s lseek -e sched_switch --subbuf-size 64k --subbufs 2 -- \
	sh -c 'kill -STOP $PPID; numbered -c 0 10000; kill -CONT $PPID'
check "drops are shown, and add up" losses_add_up lossy dropped '"dropped"'
check "a report says that drops make it unsure" holds lossy.json . \
	"(.trace.complete | not) and (.syscalls.caveats[0] | test(\"Unsure\")) and
	.trace.dropped == $(jq .dropped lossy.summary)"

record chunks -s lseek --subbuf-size 64k --subbufs 16 --rotate-size 64k -- numbered -p 1000 -b 500 6000
check "chunks read as one trace" numbers_run_on chunks 6000
check "calls that span chunks are timed" holds chunks.json . \
	'.trace.complete and .syscalls.calls[0].timed == 6000'
rm -r chunks/chunk-0002
spoor report --json chunks >gap.json
check "a missing chunk is a loss" holds gap.json .trace.complete not

check "a directory can be read while it is rotated" reads_while_rotating
check "a pipe reads as its directory does" reads_a_pipe

record snapshots -s lseek --overwrite --subbuf-size 64k --subbufs 2 -- \
	sh -c 'numbered -c 0 10000; spoor snapshot $PPID; numbered -c 0 10000'
check "overwritten events are shown, and add up" \
	losses_add_up snapshots overwritten '"earlier", "overwritten"'
check "snapshots read as one trace" holds snapshots.json . \
	".trace.events == $(jq .recorded snapshots.summary) and .trace.overwritten > 0"

finish
