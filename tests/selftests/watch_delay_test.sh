#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How soon "spoor watch" shows an event, on a machine that is idle but for that event.

# shellcheck source=tests/selftests/lib/live.sh
. "$(dirname "$0")/lib/live.sh"

limit=200000000

# Those from other CPUs, by their names on x86 and arm64, on PowerPC, and on s390x.
interrupts_of_cpu_1()
{
	grep -E 'Function call|IRQ work|IPI-|Doorbell|External Call|Emergency Signal' /proc/interrupts |
		awk '{ print $3 }'
}

# on_time FD: the calls on that descriptor have come, each soon after it was made.
on_time()
{
	await grep -q "\"fd\":$1,\"offset\":4" lines &&
		jq -s . lines >all &&
		holds all ".[] | $numbered | select(.arguments.fd == $1) | .arrived_ns - .clock_ns" \
			". < $limit"
}

a_lone_event()
{
	numbered -c 0 -p 330000 5 && on_time 1000000
}

an_isolated_cpu()
{
	local before

	numbered -c 1 -w 1 -p 330000 5 &
	sleep 0.1
	before=$(interrupts_of_cpu_1)
	sleep 1
	[[ $before && $(interrupts_of_cpu_1) == "$before" ]] && wait $! && on_time 1000001
}

# A newer sleep asks for a nanosecond more.
a_blocked_call()
{
	sleep 0.75 && await grep -q '"rqtp_nsec":75000000[01].*"returned":true' lines &&
		jq -s 'map(select(.arguments.rqtp_nsec | . == 750000000 or . == 750000001)) |
			{ lines: map(.unfinished), delay: (.[0].arrived_ns - .[1].clock_ns + .[1].duration_ns) }' \
			lines >blocked && holds blocked . ".lines == [true, null] and .delay < $limit"
}

streamed()
{
	local result

	spoor record -s lseek -f 'fd >= 1000000' -o - 2>far.log | spoor print --calls --json - >far &
	await grep -q recording far.log && numbered -c 0 1 && await grep -q '"fd":1000000' far &&
		numbered -c 1 -w 1 1 && await grep -q '"fd":1000001' far
	result=$?
	kill "$(jobs -p %%)"
	wait %%
	return "$result"
}

echo 1..4
# The first run brings the programs into memory, which takes the host's time.
spoor watch -q --json -s '*' -- numbered 1 | arrivals >/dev/null
mkfifo pipe
arrivals <pipe >lines &
start pipe watch --json -s 'lseek,clock_nanosleep*'
sleep 1
check 'a lone event appears within 200 ms' a_lone_event
check 'so does one of an isolated CPU, which is not interrupted' an_isolated_cpu
check 'a blocked call appears as unfinished, and again when it returns' a_blocked_call
stop
check 'a stream is printed while its CPUs are idle or isolated' streamed
finish
