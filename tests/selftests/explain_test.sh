#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "spoor explain" names the cause that progs/stalls.c has planted.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# scene NAME [PATH]: record the whole system, and explain the victim's worst stall.
scene()
{
	record "$1" -a -F 99 -w 10ms -- stalls "$@"
	spoor explain --json -t victim "$1" >"$1.why"
	jq -r '"# " + .summary' "$1.why"
}

cause_is()
{
	holds "$1.why" .main_cause "$2"
}

# The threads from the stall down to its main cause.
chain='[.stall | recurse(.parts[] | select(.leads_to_main_cause)) | .thread][1:]'

adds_up()
{
	local file

	for file in *.why; do
		holds "$file" '.stall | recurse(.parts[]) | select(.parts != [])' \
			'.duration_ns == (.parts | map(.duration_ns) | add)' >/dev/null || return
	done
}

slow_disk()
{
	local knobs=/sys/bus/pseudo/drivers/scsi_debug

	udevadm settle 2>/dev/null
	until disk=$(ls $knobs/adapter0/host*/target*/*/block 2>/dev/null) && [ -b "/dev/$disk" ]; do
		sleep 0.1
	done
	mkfs.ext4 -q -E lazy_itable_init=0,lazy_journal_init=0 "/dev/$disk"
	mkdir disk
	mount "/dev/$disk" disk
	echo 200000000 >$knobs/ndelay
}

echo 1..22
expect_warning 'trim poll_queues|Power-on or device reset'
if modprobe sd_mod && modprobe scsi_debug dev_size_mb=16 delay=0; then
	slow_disk
	scene mutex disk/log
	check "a mutex whose holder is in a slow fsync" cause_is mutex ".disk == \"$disk\""
	check "the chain leads through the holder and its file" holds mutex.why .chain \
		"test(\"^victim.* on the futex $(measured mutex futex) for holder.* in fsync.*disk/log\")"
	check "the report names the futex, its waiter and who released it" holds mutex.json \
		".waits.futexes[] | select(.address == \"$(measured mutex futex)\")" \
		'.thread == "victim" and .released_by == "holder"'

	spoor record -q --overwrite -F 99 --waits 10ms --snapshot-on fsync -f 'duration > 100ms' \
		-o stalls -- stalls mutex "$work/disk/other" >/dev/null
	spoor explain --json stalls/snapshot-0001 >trigger.why
	check "a flight recorder catches the fsync, and explain takes it up" holds trigger.why .stall \
		'.chosen_as == "trigger" and .call == "fsync" and (.on | endswith("disk/other"))'
	check "and says where it had to stop" holds trigger.why .limits 'any(.options // "" | test("-a"))'

	echo 0 >/sys/bus/pseudo/drivers/scsi_debug/ndelay
	scene frozen disk/frozen
	check "a server whose log's file system is frozen" cause_is frozen \
		'.cause == "frozen" and .thread == "server" and (.on | endswith("disk/frozen"))'
	umount disk
	rmmod scsi_debug
else
	skip "this kernel lacks scsi_debug" mutex holder futex trigger limit frozen
fi

scene realtime
check "a real-time task that holds the CPU" cause_is realtime \
	'.thread == "hog" and .holds_cpu and .real_time and .function == "compute"'

mkdir /sys/fs/cgroup/limited
if echo +cpu >/sys/fs/cgroup/cgroup.subtree_control &&
	echo 100000 1000000 >/sys/fs/cgroup/limited/cpu.max; then
	scene limit /sys/fs/cgroup/limited
	check "a cgroup's CPU limit" cause_is limit '.kind == "throttled"'
	check "which the report has too" holds limit.json \
		'[.waits.threads[] | select(.thread == "victim" and .cause == "throttled")]' 'length == 1'
else
	skip "this kernel has no CPU limits" limit report
fi
rmdir /sys/fs/cgroup/limited

scene peer
check "a slow peer on a loopback socket" cause_is peer '.thread == "server" and .cause == "timer"'
check "the stall is the read from its socket" holds peer.why .stall \
	'.call == "read" and (.on | test("127.0.0.1")) and .thread == "victim"'
check "and is set beside the usual ones" holds peer.why .usual \
	'.count >= 20 and .same_process and .differs_in == "peer"'

scene busy
check "a server that is busy computing" cause_is busy \
	'.thread == "server" and .kind == "running" and .function == "compute"'

scene chain
check "a chain through three processes" holds chain.why "$chain" '. == ["victim", "second", "third"]'
check "the task that the timer landed on is not blamed" holds chain.why \
	'.stall | recurse(.parts[])' '.waker != "bystander"'
check "the parts add up to the whole" adds_up
check "it fits on one screen" test "$(spoor explain -t victim chain | fold -w 100 | wc -l)" -le 24
check "the report sets idle waiting apart" holds chain.json '.waits' \
	'(.idle | any(.thread == "third")) and (.threads | any(.thread == "victim" and .cause == "pipe"))'
spoor explain -t victim chain -o chain.html
check "the page has lanes and arrows" grep -Pzo 'class=name[^>]*>[^\n]*third(?s:.*)class=arrow' chain.html

record plain -a -e 'sched:*' -- stalls chain
spoor explain --json -t victim plain >plain.why
check "the scheduler's events are enough to follow a chain, or to doubt it" holds plain.why . \
	"($chain | .[0] == \"victim\") and (.main_cause.thread != \"bystander\") and .limits != []"

record scoped -F 99 -w 10ms -- stalls peer
spoor explain --json scoped >scoped.why
check "with no option it finds the stall" holds scoped.why .stall \
	'.chosen_as == "worst" and .thread == "victim" and .call == "read"'
check "waits are on the report's page" grep -c 'title="do_nanosleep\|title="sk_wait_data' \
	<(spoor report --html scoped)
finish
