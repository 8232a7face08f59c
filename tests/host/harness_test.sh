#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The harness must not pass what failed: the tally of TAP, and the verdict on a guest.

count=0
out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT

# is NAME EXPECTED ACTUAL
is()
{
	count=$((count + 1))
	if [ "$2" != "$3" ]; then
		echo "# expected '$2', got '$3'"
		echo -n "not "
	fi
	echo "ok $count $1"
}

# tally LINE...: the totals and the exit status for one program's output.
tally()
{
	printf '%s\n' "#> start program" "$@" | tests/tally | tail -n 1 | tr '\n' ' '
	echo "${PIPESTATUS[1]}"
}

# guest COMMAND: its output and the exit status of the run.
guest()
{
	tests/guest/run -n -o "$out" -- "$1" 2>"$out/stderr" | tr '\n' ' '
	echo "${PIPESTATUS[0]}"
}

is "passes are counted" "2 passed, 0 failed 0" "$(tally 1..2 'ok 1' 'ok 2' '#> end 0 0')"
is "a skip is no pass" "1 passed, 0 failed, 1 skipped 0" \
	"$(tally 'ok 1' 'ok 2 # SKIP why' 1..2 '#> end 0 0')"
is "a failure counts once" "1 passed, 1 failed 1" "$(tally 1..2 'ok 1' 'not ok 2' '#> end 1 0')"
is "a missing result fails" "1 passed, 1 failed 1" "$(tally 1..2 'ok 1' '#> end 0 0')"
is "a missing plan fails" "1 passed, 1 failed 1" "$(tally 'ok 1' '#> end 0 0')"
is "a crash at the end fails" "1 passed, 1 failed 1" "$(tally 1..1 'ok 1' '#> end 139 0')"
is "a program with no end fails" "1 passed, 1 failed 1" "$(tally 1..1 'ok 1')"
is "a program with no tests fails" "0 passed, 1 failed 1" "$(tally 1..0 '#> end 0 0')"

is "a step that dies fails, and the next one runs" "0 passed, 2 failed" \
	"$(JOBS=1 tests/suite guest:none nothing 2>/dev/null | tail -n 1)"
is "it does so with two steps at once" "0 passed, 2 failed" \
	"$(JOBS=2 tests/suite guest:none nothing 2>/dev/null | tail -n 1)"
rm "$SPOOR_BUILD"/logs/{guest-none,nothing}.log
is "two shares hold each selftest once" "6.1/layout_test 6.1/peek_test" \
	"$(T='layout peek' JOBS=1 tests/suite guest:6.1:{1,2}of2 | sed -n 's/^#> start //p' | xargs)"

# A newer mount would get the kernel's message itself, instead of the log.
warn='modprobe ext4; busybox mount -t ext4 /absent /mnt; echo done'
is "a guest returns output and status" "text 7" "$(guest 'echo text; exit 7')"
is "a kernel warning fails the run" "done 125" "$(guest "$warn")"
is "an announced warning does not" "done 0" "$(guest "guest-expect /absent; $warn")"
is "a panic fails the run" 125 "$(guest 'echo c >/proc/sysrq-trigger')"
echo "1..$count"
