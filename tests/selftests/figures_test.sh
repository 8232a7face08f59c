#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Recordings that show only a part of what happened. Each figure and name must be right or absent,
# and those that the kernel counts too must agree with it.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# lines_hold TRACE CONDITION: the array of the trace's events meets the condition.
lines_hold()
{
	spoor print "$1" | head -c 3000 && spoor print --json "$1" | jq -se "length > 0 and ($2)"
}

# disk_counts DISK: its reads, their sectors and their milliseconds.
disk_counts()
{
	awk '{ print "[" $1 "," $3 "," $4 "]" }' "/sys/block/$1/stat"
}

echo 1..24

record filtered -e sched_switch -f 'prev_state & D' -- sleep 1
check "filtered switches give no CPU time" holds filtered.json .cpu \
	'.threads == [] and .cpus == [] and .exact == false and any(.caveats[]; test("prev_state & D"))'

record hop -C 0 -s sched_setaffinity -e sched_switch,sched_waking -- known hop
check "no call is timed across an unrecorded CPU" holds hop.json .syscalls \
	'all(.slowest[]; .duration_ns < 300e6) and .bounded[0].at_most_ns >= 300e6 and .exact == false'
check "nor is a wait" holds hop.json .wakeups '.worst == [] and any(.caveats[]; test("CPU 1"))'

mkfifo go
sh -c 'read -r _ <go; known compute; exec sleep 1000' &
target=$!
record quiet -p $target -- sh -c "sleep 2; echo >go
	until grep -q nanosleep /proc/$target/stack; do sleep 0.2; done; sleep 2"
kill $target
check "a recording's quiet ends count" holds quiet.json . \
	'.trace.duration_ns as $whole | $whole >= 5e9 and .cpu.exact and
	all(.cpu.threads[]; (.share - .cpu_ns / $whole | fabs) < 1e-5) and
	all(.cpu.cpus[]; .known_ns == $whole)'
check "the call that is under way at the stop is listed" holds quiet.json '.syscalls.unfinished[]' \
	'.thread == "sleep" and (.call | test("nanosleep")) and .at_least_ns >= 2e9'

record busy -- taskset -c 1 known compute
check "a CPU's share is of the whole recording" holds busy.json . \
	'.trace.duration_ns as $whole | .cpu.exact and (.cpu.cpus | map(.known_ns)) == [$whole, $whole]'

record contend -e 'sched_switch,sched_wak*' -- known contend
for child in child0 child1; do
	check "$child's CPU time, waits and runs are the kernel's" holds contend.json \
		"$(measured contend $child) as \$kernel | .cpu.threads[] | select(.tid == \$kernel[0]) |
		[.cpu_ns / \$kernel[1], .waiting_ns / \$kernel[2], .runs - \$kernel[3]]" \
		'(.[0] - 1 | fabs) < 0.1 and (.[1] - 1 | fabs) < 0.1 and .[2] == 0'
done

record threads -s 'clone*' -e sched_switch,sched_process_fork -- known threads
check "five threads are five calls" holds threads.json '.syscalls.calls | map(.count - .errors) | add' \
	'. == 5'
check "and their process is known" holds threads.json '.cpu.threads | map(.pid)' \
	'length == 6 and (unique | length) == 1 and .[0] != null'

record fexecve -- known fexecve
# A thread outside the scope may wake it, and need not have a name.
check "an exec by descriptor gives the kernel's name" lines_hold fexecve \
	'last.tid as $own | map(select(.tid == $own)) |
	all(.thread | test("^[0-9]+$") | not) and last.thread == "memfd:copy-of-t"'
check "and is timed" holds fexecve.json '.syscalls.calls[] | select(.call == "execveat")' '.timed == 1'
record unnamed -s 'execveat,exit_group' -- known fexecve
check "without the kernel's word, the thread has no name" lines_hold unnamed 'last.thread == null'
record leader -- known thread-exec
check "an exec by a second thread is timed" lines_hold leader \
	'map(select(.event == "syscall_exit_execve")) | last | .duration_ns > 0 and .thread == "true"'
# Now and then the old leader dies under the other thread's id, before the exec has ended.
record leaders -s execve -e 'sched_switch,sched_process_*,task_newtask' -- \
	sh -c "$(printf 'known thread-exec; %.0s' {1..100})"
check "whichever of the two ends first" holds leaders.json '.syscalls.calls[]' \
	'.count == 201 and .timed == 201'

record anonymous -x pid,procname -s chdir -- known calls
check "pid and procname stand in for the tid" grep -E ' known\[pid [0-9]+\] +syscall_exit_chdir' \
	<(spoor print anonymous)

record paths -s 'umount*,acct,fsopen' -- known paths
check "paths are told by their roles" holds paths.json '.syscalls.slowest | map(.path) | sort' \
	'. == [null, "/no/such/log", "/no/such/mount"]'

unshare -pf --mount-proc sh -c 'for i in $(seq 20); do sleep 60 & done
	spoor record -q -o namespace -a -e "workqueue:*,timer:*,rcu:*" --duration 2s'
ps -e -o pid=,comm= | jq -R 'capture("(?<key>[0-9]+) (?<value>[^-/]*)")' | jq -s from_entries >names
check "a recorder in a PID namespace gives no wrong name" lines_hold namespace \
	"map(select(.tid > 0 and .tid < 25)) | length > 0 and
	all(. as \$line | .thread == null or (.thread | startswith($(cat names)[\"\(\$line.tid)\"] // \"\")))"

record twice -s lseek --channel second -s lseek -- numbered 5000
check "events in two channels count once" holds twice.json \
	'.events.counts[] | select(.event | test("lseek"))' '.count == 5000'
record half -s lseek -- sh -c 'numbered -c 0 100; numbered -c 1 100'
rm half/channel0_1
spoor report --json half >half.json
check "a report says that a stream is missing" holds half.json . \
	'.trace.missing_streams == ["half/channel0_1"] and .trace.complete == false and
	.syscalls.exact == false and (.events.summary | test("none lost") | not)'
check "and so does print" lines_hold half 'any(.lost == "missing" and .file == "half/channel0_1")'

# This disk is busy at every third command.
knobs=/sys/bus/pseudo/drivers/scsi_debug
expect_warning 'trim poll_queues|Power-on or device reset'
if modprobe -a sd_mod brd && modprobe scsi_debug dev_size_mb=8 delay=5; then
	until disk=$(ls "$knobs"/adapter0/host*/target*/*/block 2>/dev/null) && [ -b "/dev/$disk" ]; do
		sleep 0.2
	done
	sleep 2
	echo 0x8000 >$knobs/opts
	echo 3 >$knobs/every_nth
	before=$(disk_counts "$disk")
	record block -a -e 'block:*' -- sh -c "
		dd if=/dev/$disk of=/dev/null bs=4k count=12 iflag=direct status=none
		dd if=/dev/zero of=/dev/ram0 bs=4k count=20 oflag=direct status=none"
	echo 0 >$knobs/every_nth
	kernel="([$before, $(disk_counts "$disk")] | transpose | map(.[1] - .[0]))"
	check "requeued requests agree with the kernel's counters" \
		holds block.json ".block.devices[] | select(.name == \"$disk\") | .kernel = $kernel" \
		'.count == 12 and .timed == .kernel[0] and .bytes == .kernel[1] * 512 and .requeues > 0 and
		.total_ns <= (.kernel[2] + 12) * 1e6 and .total_ns > .kernel[2] * 0.5e6'
	check "a disk without a queue is timed by its bios" \
		holds block.json '.block.devices[] | select(.name == "ram0" and .operation == "write")' \
		'.count == 20 and .timed == 20 and .bytes == 81920'

	before=$(disk_counts "$disk")
	record overlap -a -e 'block_rq_*' -- sh -c "for i in 1 2 3; do
		dd if=/dev/$disk of=/dev/null bs=4k count=30 iflag=direct status=none & done; wait"
	kernel="([$before, $(disk_counts "$disk")] | transpose | map(.[1] - .[0]))"
	check "overlapping requests agree with them too" \
		holds overlap.json ".block.devices[] | select(.name == \"$disk\") | .kernel = $kernel" \
		'.count == .kernel[0] and .timed == .count and .bytes == .kernel[1] * 512'
	rmmod scsi_debug brd
else
	skip 'this kernel lacks scsi_debug or brd' 'requeued requests' bios 'overlapping requests'
fi

finish
