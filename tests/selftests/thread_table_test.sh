#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# However many threads sleep at once, each call and each wait is timed, or is counted as missed.

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# crowd THREADS: sets the numbers of calls and waits that were recorded, and that were missed.
crowd()
{
	spoor record -q -o "$1" --summary summary.json --no-state --subbufs 32 \
		--channel calls -s futex -f 'val == 0x5100 && duration > 300ms' \
		--channel waits --ustack fp -w 300ms -f 'comm == crowd && state == S' -- slow crowd "$1" 2>/dev/null
	calls=$(spoor print "$1" | grep -c syscall_exit_futex)
	waits=$(spoor print "$1" | grep -c ' wait ')
	missed_calls=$(jq '.channels[0].missed / 2' summary.json)
	missed_waits=$(jq '.channels[1].missed' summary.json)
	echo "# $1 threads: $calls calls and $missed_calls missed, $waits waits and $missed_waits missed"
}

# A wait is recorded from an interrupt, and is counted as missed if its thread has left by then.
check_waits()
{
	if [ "$(uname -m)" = ppc64le ]; then
		skip 'on an emulated PowerPC that interrupt often comes too late' "$1"
	else
		check "$@"
	fi
}

echo 1..5
sysctl -q kernel.threads-max=30000 kernel.pid_max=32768 kernel.sched_rt_runtime_us=-1
ulimit -u unlimited
crowd 2000
check "thousands of calls are all timed" test "$calls $missed_calls" = "2000 0"
check_waits "and so are their waits" test "$waits $missed_waits" = "2000 0"
crowd 17000
check "calls beyond the table are counted" test "$missed_calls" -gt 0 -a $((calls + missed_calls)) -ge 17000 \
	-a "$calls" -gt 12000
check "and so are waits" test "$missed_waits" -gt 0 -a $((waits + missed_waits)) -ge 17000
check_waits "most of which are timed" test "$waits" -gt 12000
finish
