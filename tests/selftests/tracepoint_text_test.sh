#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ftrace and spoor record one workload on ext4 and TCP. Spoor must show every name, string and
# address that the kernel's own text has.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

systems=(ext4 jbd2 iomap filelock block writeback tcp sock net skb fib fib6 neigh napi icmp timer rcu
	workqueue irq sched signal task)
ftrace=/sys/kernel/tracing/instances/text

workload()
{
	mount -o loop disk mnt
	head -c 50000 /dev/zero >mnt/a
	fallocate -l 64k mnt/b
	sync mnt/a
	flock mnt/a rm mnt/b
	umount mnt
	busybox nc -l -p 5301 </dev/null >/dev/null &
	until echo hello >/dev/tcp/127.0.0.1/5301; do sleep 0.1; done
	wait
	echo >/dev/tcp/::1/5302
	echo >/dev/udp/127.0.0.1/5305
}

shows()
{
	grep -E -m 1 "$1" spoor.txt
}

if ! modprobe -a loop ext4; then
	skip_all "this kernel has no ext4 or no loop devices"
fi
if spoor status | grep -q '^lacks.*bridged'; then
	skip_all "this kernel has no bridge, which many of these events need"
fi
echo 1..7
mkdir mnt $ftrace
truncate -s 16M disk
mkfs.ext4 -q -b 4096 disk
echo 0 >$ftrace/tracing_on
echo 8192 >$ftrace/buffer_size_kb
events=()
for system in "${systems[@]}"; do
	[ -d "$ftrace/events/$system" ] || continue
	echo 1 >"$ftrace/events/$system/enable"
	events+=(-e "$system:*")
done
export -f workload
# Spoor records for longer than ftrace, so it has all the events that the kernel prints.
spoor record -q -a -o trace "${events[@]}" --no-state --subbuf-size 1M -- bash -c \
	'echo 1 >"$0"; workload 2>/dev/null; echo 0 >"$0"' $ftrace/tracing_on
cat $ftrace/trace >kernel.txt
rmdir $ftrace
spoor print trace >spoor.txt

check "every word of the kernel's text is shown" kernel_text.py kernel.txt spoor.txt
sed 's/^/# /' log
check "symbols come unasked" shows ' hrtimer_start .* function=[a-z]'
check "a constant string" shows ' rcu_utilization s="Start context switch"'
check "an address" shows ' fib_table_lookup .* dst=127.0.0.1 gw4=0.0.0.0 gw6=:: '
check "a timer's jiffies" shows ' timer_start .* expires=[0-9]+ jiffies \(in [0-9.]+ [mun]?s\) '
check "a family is spelt as in a call" shows ' neigh_.* family=AF_INET|tcp_.* family=AF_INET'
check "so are the flags of a clone" shows ' task_newtask .* clone_flags=CLONE_CHILD_CLEARTID\|'
finish
