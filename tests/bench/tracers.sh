# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# How each tracer is driven. "trace_NAME EVENTS COMMAND..." records the whole system around a
# command, with the monotonic clock and $kib KiB of buffer for each CPU, into the current directory.
# $mode is "overwrite", in which no consumer runs, or "stream". The command's output goes to the
# file "result". The EVENTS called "followed" are of the command alone.
# In stream mode, "lost_NAME" then succeeds if the tracer admits to a loss.

# This passes for every task that sleeps, and for none that yields.
filter='prev_state == 1'
contexts=(pid tid ppid vpid vtid vppid nice procname)

trace_none()
{
	"${@:2}" >result
}

trace_spoor()
{
	local options=()

	case $1 in
	nothing) trace_none "$@" && return ;;
	switch) options=(-e sched_switch) ;;
	filtered) options=(-e sched_switch -f "$filter") ;;
	ext4 | xfs) options=(-e "$(tracefs_events "$1")") ;;
	followed) options=(-s lseek) ;;
	contexts) options=(-s lseek "${contexts[@]/#/--context=}") ;;
	timed) options=(-s lseek -f 'duration > 1s') ;;
	waits) options=(-w 1s -e sched_process_exec) ;;
	lseek | openat | getppid) options=(-s "$1") ;;
	sample) options=(-F "$hz" --ustack "$copy" -e sched_process_exec) ;;
	kprobe) options=(-k ksys_lseek) ;;
	kfetch) options=(-k 'do_sys_openat2(how->flags)') ;;
	uprobe) options=(-u "$load:probed") ;;
	usdt) options=(-u "$load:load:probed") ;;
	calls) options=(-s '*') ;;
	sched+calls) options=(-e 'sched:*' -s '*') ;;
	system) options=(-e 'sched,irq,block,signal,task' -s '*') ;;
	# These two would add events of their own to each call.
	all-but-raw) options=(-e '*,!raw_syscalls:*' -s '*') ;;
	all) options=(-e '*' -s '*') ;;
	esac
	[ "$mode" = stream ] || options+=(--overwrite)
	[ "$1" = followed ] || options+=(-a)
	spoor record -o trace --summary summary.json --subbufs 8 --subbuf-size $((kib / 8))K \
		"${options[@]}" "${variant[@]}" -- "${@:2}" >result
}

trace_spoor-no-context()
{
	local variant=(-x none)

	trace_spoor "$@"
}

trace_spoor-no-splice()
{
	local variant=(--no-splice)

	trace_spoor "$@"
}

lost_spoor()
{
	! jq -e '.dropped + .overwritten == 0' summary.json >/dev/null
}

# tracefs_events EVENTS: the same in the names that ftrace and perf use.
tracefs_events()
{
	case $1 in
	switch | filtered) echo sched:sched_switch ;;
	ext4) echo ext4:ext4_sync_file_enter ;;
	xfs) echo xfs:xfs_dir_fsync ;;
	followed) tracefs_events lseek ;;
	lseek | openat | getppid) printf '%s\n' "syscalls:sys_enter_$1" "syscalls:sys_exit_$1" ;;
	sched+calls) printf '%s\n' 'sched:*' 'syscalls:*' ;;
	system) printf '%s:*\n' sched irq block signal task syscalls ;;
	kprobe | kfetch | uprobe | usdt) echo 'bench:*' ;;
	all) echo all ;;
	esac
}

# in_load HEX: where the workload's file has an address. It is static, and is mapped from its start.
in_load()
{
	printf '%s:%#x' "$load" $((0x$1 - 0x400000))
}

# dynamic_events EVENTS: the probes that give ftrace the same arguments.
# shellcheck disable=SC2016
dynamic_events()
{
	local place

	case $1 in
	kprobe)
		echo 'p:bench/entry ksys_lseek fd=$arg1:u32 offset=$arg2:s64 whence=$arg3:u32'
		echo 'r:bench/return ksys_lseek ret=$retval:s64'
		;;
	kfetch)
		echo 'p:bench/entry do_sys_openat2 dfd=$arg1:s32 filename=+0($arg2):ustring how=$arg3 flags=+0($arg3):u64'
		echo 'r:bench/return do_sys_openat2 ret=$retval:s64'
		;;
	uprobe)
		place=$(in_load "$(nm "$load" | sed -n 's/ t probed$//p')")
		echo "p:bench/entry $place id=%di:s64 path=+0(%si):string"
		echo "r:bench/return $place ret=\$retval:s64"
		;;
	usdt)
		place=$(in_load "$(readelf -n "$load" | grep -A1 'Name: probed' |
			sed -n 's/.*Location: 0x\([0-9a-f]*\).*/\1/p')")
		echo "p:bench/probed $place arg0=%di:s64"
		;;
	esac
}

trace_tracefs()
{
	local fs=/sys/kernel/tracing

	echo mono >$fs/trace_clock
	echo "$kib" >$fs/buffer_size_kb
	: >$fs/trace
	echo 1 >$fs/tracing_on
	[ "$1" != filtered ] || echo "$filter" >$fs/events/sched/sched_switch/filter
	dynamic_events "$1" >$fs/dynamic_events
	tracefs_events "$1" >$fs/set_event
	(
		[ "$1" != followed ] || echo $BASHPID >$fs/set_event_pid
		exec "${@:2}" >result
	)
	: >$fs/set_event
	: >$fs/set_event_pid
	echo 0 >$fs/events/sched/sched_switch/filter
	cat $fs/per_cpu/cpu0/stats >stats
}

trace_ftrace()
{
	local events

	if [ "$mode" = overwrite ]; then
		trace_tracefs "$@"
		return
	fi
	mapfile -t events < <(tracefs_events "$1")
	# Its filter against its own processes would add to the cost of every event.
	# shellcheck disable=SC2016
	trace-cmd record -o trace.dat -C mono -b "$kib" --no-filter --compression none \
		"${events[@]/#/-e}" /run/busybox sh -c 'exec "$@" >result' - "${@:2}" >report
	: >/sys/kernel/tracing/set_event
}

lost_ftrace()
{
	trace-cmd report --stat -i trace.dat | grep -E '^(overrun|dropped events): [1-9]'
}

trace_perf()
{
	local events options=()

	mapfile -t events < <(tracefs_events "$1")
	# One pair of events, as "perf trace" uses, instead of one for each call.
	options=("${events[@]/#syscalls:\*/raw_syscalls:*}")
	options=("${options[@]/#/--event=}")
	[ "$1" != sample ] || options=(-e cpu-clock -F "$hz" --call-graph "dwarf,$copy")
	[ "$1" != filtered ] || options+=(--filter "$filter")
	[[ $1 != sched+calls && $1 != system ]] || options+=(--exclude-perf)
	[ "$mode" = stream ] || options+=(--overwrite)
	[ "$1" = followed ] || options+=(-a)
	perf record -o perf.data -k mono -m "${kib}K" --no-buildid --no-buildid-cache \
		--no-bpf-event --synth=no "${options[@]}" -- "${@:2}" >result
}

lost_perf()
{
	grep -i 'lost [0-9]' log
}

# It follows only the command, and sees only its system calls.
trace_strace()
{
	strace -f -y -o strace.txt "${@:2}" >result
}

# The live tracers follow the command. Each leaves the count of the lseek calls that it showed.
# shellcheck disable=SC2016
to_result=(/run/busybox sh -c 'exec "$@" >result' -)

spoor_live()
{
	local options=(-s lseek)

	[ "$2" = lseek ] || options=(-F 99)
	spoor "$1" "${options[@]}" "${variant[@]}" --subbufs 8 --subbuf-size $((kib / 8))K \
		-- "${to_result[@]}" "${@:3}"
}

count_lines()
{
	grep -c 'lseek(.*= [0-9-]' lines >shown || true
	rm lines
}

trace_spoor-watch()
{
	spoor_live watch "$@" >lines
	count_lines
}

trace_spoor-print()
{
	local variant=(-o -)

	spoor_live record "$@" | spoor print --calls - >lines
	count_lines
}

trace_spoor-top()
{
	local variant=(--json)

	spoor_live top "$@" >intervals
	jq -n '[inputs.syscalls.calls[] | select(.call == "lseek").count] | add + 0' intervals >shown
	rm intervals
}

# Its buffer is a power of two, and so is larger than spoor's rings and pipe together.
trace_perf-trace()
{
	perf trace -e lseek -m $((4 * kib))K -o lines -- "${to_result[@]}" "${@:2}"
	count_lines
}

trace_strace-live()
{
	strace -f -e trace=lseek -o lines "${to_result[@]}" "${@:2}"
	count_lines
}

lost_lines()
{
	[ "$(<shown)" -lt "$n" ] || grep -i 'dropped [1-9]\|lost [0-9]' log
}

lost_spoor-watch() { lost_lines; }
lost_spoor-print() { lost_lines; }
lost_spoor-top() { lost_lines; }
lost_perf-trace() { lost_lines; }
lost_strace-live() { lost_lines; }

trace_lttng()
{
	local enable=(lttng enable-event -k -c channel) overwrite=() snapshot=()

	pidof lttng-sessiond || lttng-sessiond --daemonize
	guest-expect 'LTTng: ring buffer .* records were lost|buffer full, .* event too big'
	[ "$mode" = stream ] || overwrite=(--overwrite) snapshot=(--snapshot)
	lttng create bench -o "$PWD/trace" "${snapshot[@]}"
	# By default its consumer is woken only five times a second.
	lttng enable-channel -k channel --num-subbuf 8 --subbuf-size $((kib / 8))k \
		--read-timer 4000 "${overwrite[@]}"
	case $1 in
	switch) "${enable[@]}" sched_switch ;;
	filtered) "${enable[@]}" sched_switch --filter "$filter" ;;
	lseek | openat | getppid) "${enable[@]}" --syscall "$1" ;;
	followed) "${enable[@]}" --syscall lseek ;;
	contexts)
		lttng add-context -k -c channel "${contexts[@]/#/--type=}"
		"${enable[@]}" --syscall lseek
		;;
	sched+calls) "${enable[@]}" 'sched_*' && "${enable[@]}" --syscall --all ;;
	esac
	lttng start
	(
		follower=$BASHPID
		[ "$1" != followed ] || lttng track -k --pid $follower
		exec "${@:2}" >result
	)
	lttng stop
	[ "$mode" = stream ] || lttng snapshot record
	lttng destroy
}

lost_lttng()
{
	grep -E 'events were discarded|packets were lost' log
}
