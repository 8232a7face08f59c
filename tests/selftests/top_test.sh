#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The intervals of "spoor top" against the report on the trace that it keeps, and its screen in tmux.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/live.sh
. "$(dirname "$0")/lib/live.sh"

# Runs, calls and waits that cross the intervals' edges, and files on a disk.
workload='taskset -c 0 numbered -p 700 -b 3 1500 & taskset -c 0 timeout 1 sh -c "while :; do :; done" &
	taskset -c 1 dd if=/dev/zero of=$0 bs=64k count=60 oflag=direct status=none; sleep 0.5; wait'

# adds_up ROWS KEY FIGURE...: for each key, the sum over the intervals is the report's figure.
adds_up()
{
	local figure sums

	for figure in "${@:3}"; do
		sums="map($1) | group_by($2) | map([(.[0] | $2), (map($figure // 0) | add)] | select(.[1] > 0))"
		diff <(jq -sc "$sums | .[]" intervals) <(jq -sc "$sums | .[]" whole) &&
			jq -se "$sums | length > 0" whole || return
	done
}

follow_each_other()
{
	[ "$(wc -l <intervals)" = "$(jq -s length intervals)" ] &&
		jq -se 'map(.trace) | length > 4 and (.[:-1] | all(.duration_ns == 200000000)) and
			(.[1:] | map(.begin)) == (.[:-1] | map(.end)) and all(.complete)' intervals &&
		adds_up .trace 0 .duration_ns .events
}

streamed_report_agrees()
{
	spoor record -q -o - -- sh -c 'numbered -p 3000 1000; cat /etc/passwd >/dev/null' | tee frames |
		spoor report --json - | jq 'del(.trace.path)' >streamed &&
		[ -s streamed ] && spoor receive received <frames &&
		diff streamed <(spoor report --json received | jq 'del(.trace.path)')
}

appends_to_a_pipe()
{
	spoor top --only syscalls,io --interval 300ms --top all -- sh -c 'sleep 1; numbered 77' | cat >out &&
		[ "$(grep -c '^== System calls' out)" -ge 4 ] && grep '^  lseek ' out &&
		! grep -e '== CPU' -e $'\033' out && [ "$(spoor top -q --json | head -1 | jq -r .trace.scope)" = all ]
}

refusals()
{
	local options

	for options in '--only processes' '--interval 1ms' '--interval soon' '--top 0'; do
		# shellcheck disable=SC2086
		spoor top $options 2>err
		[ $? = 2 ] && grep "spoor top --help" err || return
	done
}

pane()
{
	tmux -S server "$@"
}

shows()
{
	pane capture-pane -p | grep -E "$1"
}

# A line that wrapped, or a table that was too long, would have pushed the heading off the top.
fits()
{
	pane capture-pane -p | head -1 | grep 'Events: ' && shows '^Block devices: ' &&
		[ "$(pane capture-pane -p | wc -l)" = "$(pane capture-pane -pJ | wc -l)" ]
}

is_restored()
{
	[ "$(pane display -p '#{alternate_on}#{cursor_flag}')" = 01 ] &&
		[ "$(stty -g -F "$(pane display -p '#{pane_tty}')")" = "$modes" ]
}

enter()
{
	pane send-keys "$1" Enter
}

follows_a_resize()
{
	enter 'spoor top --interval 3s; echo "status $?"' && await fits && ! is_restored &&
		pane resize-window -x 150 -y 60 && await shows 'By CPU' && await shows 'waited for a CPU' &&
		await fits && pane resize-window -x 50 -y 14 && await fits
}

# ends_with KEY
ends_with()
{
	pane send-keys "$1" && await shows '^status 0' && is_restored && ! shows 'Events: ' && enter clear
}

# On one CPU and with the viewer at a low priority, the recorder and the shell would come first.
survives_a_stop()
{
	enter 'taskset -pc 0 $$; spoor top' && await fits &&
		chrt -i -p 0 "$(pgrep -n spoor-viewer)" && pane send-keys C-z && await shows Stopped &&
		await is_restored && enter 'fg; echo "status $?"' && await fits && ends_with C-c
}

echo 1..14
modprobe loop
truncate -s 8M image
disk=$(losetup -f --show image)
spoor top -q --json --interval 200ms -a -o kept --subbufs 64 \
	--only cpu,profile,waits,syscalls,io,wakeups,block,files,interrupts,events \
	-- sh -c "$workload" "$disk" >intervals
losetup -d "$disk"
spoor report --json kept >whole
check 'the intervals follow each other, one to a line' follow_each_other
check 'CPU time adds up' adds_up '.cpu.threads[]' .tid .cpu_ns .runs .preemptions .waiting_ns
check 'calls add up' adds_up '.syscalls.calls[]' .call .count .errors .timed .total_ns
check 'I/O adds up' adds_up '.io.files[]' '[.pid, .file]' .read_bytes .written_bytes .total_ns
check 'wake-ups add up' adds_up '.wakeups.threads[]' .tid .count .total_ns
check 'waits add up' adds_up '.waits.threads[]' '[.tid, .cause]' .count .total_ns
check 'block requests add up' adds_up '.block.devices[]' '[.dev, .operation]' .count .bytes .total_ns
check 'samples add up' adds_up '.profile.functions[]' '[.pid, .function]' .own_ns
check 'a report that reads a stream as it comes is that of its trace' streamed_report_agrees
check 'into a pipe it appends, until that is closed' appends_to_a_pipe
check 'bad options are refused' refusals
if command -v tmux >/dev/null; then
	pane new -d -x 80 -y 24 'bash --norc --noediting'
	await shows bash
	modes=$(stty -g -F "$(pane display -p '#{pane_tty}')")
	check 'the screen fits the window, and follows a resize' follows_a_resize
	check 'q gives the terminal back' ends_with q
	check 'so do Ctrl-Z and Ctrl-C' survives_a_stop
	pane kill-server
else
	skip 'this guest has no tmux' 'the screen: '{resize,q,Ctrl-Z}
fi
finish
