#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The kernel times calls and waits, and records the long ones.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# events TRACE OPTION...: record, and leave an array of the events in TRACE.events.
events()
{
	record "$@"
	spoor print --json "$1" | jq -s . >"$1.events"
}

named()
{
	echo ".[] | select(.event == \"$1\" and .thread == \"${2-slow}\")"
}

echo 1..27
events slow -s '*' -f 'duration > 300ms' -e sched_process_exec,task_rename -- slow calls
before=$(measured slow before) after=$(measured slow after)
check "a fast call writes nothing" holds slow.events \
	'[.[] | select(.event | test("lseek"))]' 'length == 0'
check "every exit that is kept has its entry, and was slow" holds slow.events \
	'[.[] | select(.event | test("syscall_exit"))]' \
	'length >= 8 and all(.fields.duration > 3e8 and .duration_ns >= .fields.duration)'
check "an entry has its arguments and its true beginning" holds slow.events \
	"$(named syscall_entry_read) | select(.fields.fd == 77) | .fields" \
	".count == 1 and .began >= $before and .began < $after - 3e8"
check "and the call ends before its program sees it" holds slow.events \
	"$(named syscall_exit_read) | select(.fields.ret == 1)" ".duration_ns < $after - $before"
check "a path is there" holds slow.events "$(named syscall_exit_openat) | select(.path == \"fifo\")" \
	'.fields.ret >= 0'
check "and so is a structure" holds slow.events "$(named syscall_entry_nanosleep) | .fields" \
	'.rqtp_nsec == 400000000'
check "but not one that the call has overwritten" holds slow.events \
	"$(named syscall_entry_ppoll) | .decoded" '.tsp_status == "none"'
check "nor what lies beyond the room for an address" holds slow.events \
	"$(named syscall_exit_accept4) | tostring" 'test("peer") and (test("secret") | not)'
spoor print --calls slow >slow.txt
check "print tells it as any other call" grep -E \
	'read\(fd=77, buf=0x[0-9a-f]+, count=1\) = 1 took [0-9.]+ m?s$' slow.txt

events both -s read,openat -f 'duration > 300ms && ret == 1' -s execve -f 'duration > 0' \
	-s lseek -f 'offset == 5 && (duration > 1h || ret < 0)' -- slow calls
check "a duration joins other tests, of the entry and of the exit" holds both.events \
	'[.[] | select(.event | test("syscall_entry")) | .fields | .fd // .filename] | sort' \
	'.[:2] == [77, 999] and (.[2] | endswith("/slow")) and length == 3'

events function -k wait_for_partner -f 'duration > 300ms' -k ksys_write -f 'duration > 1h' \
	-e sched_process_exec -- slow calls
check "a function is timed too" holds function.events '[.[] | select(.event | test("kprobe"))]' \
	'map(.event) == ["kprobe_entry_wait_for_partner", "kprobe_return_wait_for_partner"] and
	.[0].fields.began > 0 and .[1].fields.duration > 3e8'

events named -y -s read,openat -f 'duration > 300ms' -- slow calls
check "with -y a slow call's descriptor has its name" holds named.events \
	"$(named syscall_exit_read) | select(.fields.ret == 1)" '.file | startswith("pipe:")'
check "and a call that -y needs is there once" holds named.events \
	"[$(named syscall_entry_openat) | select(.fields.filename == \"fifo\")]" 'length == 1'

events waits -w 300ms -e sched_process_exec -- slow calls
reader="$(named wait) | select(.decoded.ustack.frames | any(.function == \"read\"))"
check_unwound "a wait has its parts, its state and its waker" holds waits.events "$reader" \
	".decoded.state == \"S\" and .decoded.waker_context == \"task\" and (.fields |
	.waker == $(measured waits helper) and .waker_comm == \"helper\" and .blocked > 3e8 and
	.duration == .blocked + .runnable and
	.duration < $(measured waits after) - $(measured waits before))"
check "and the kernel's stack, from where it slept" grep -Pzo \
	'wait .*\n *<- __schedule.*\n( *<- .*\n)* *<- (anon_)?pipe_read' <(spoor print waits)
sleeper="$(named wait helper) | select(.decoded.state == \"S\")"
check "there is one for each long wait" holds waits.events "[$sleeper]" 'length == 3'
check "an interrupt's wake-up names no task" holds waits.events "$sleeper" \
	'.fields.waker == 0 and .fields.waker_comm == "" and (.decoded.waker_context | test("irq"))'
check "no shorter wait, and none of another process" holds waits.events \
	'.[] | select(.event == "wait")' '.fields.duration >= 3e8 and (.fields.comm | test("^(slow|helper)$"))'
check "babeltrace2 reads them all" babeltrace2 slow function waits -o dummy
check_unwound "waits export as a profile" grep -E '^slow;.*;main;.*pipe_read;.*__schedule[^;]* [0-9]{6,}$' \
	<(spoor export --to folded --what waits waits)

spoor record -q --overwrite --snapshot-interval 1h -s read \
	--snapshot-on read -f 'fd == 77 && duration > 300ms' -o by_call -- slow calls >/dev/null
check "a slow call fires a trigger, and the snapshot says so" grep -Pzo \
	'trigger_duration = \d{9,};\s+trigger_event = "syscall_exit_read"' by_call/snapshot-0001/metadata
check "and has that call once" test "$(spoor print by_call | grep -c 'entry_read fd=77')" = 1
spoor record -q --overwrite --snapshot-interval 1h -w 10ms \
	--snapshot-on wait -f 'duration > 300ms && waker_comm == helper' -o by_wait -- slow calls >/dev/null
spoor explain --json by_wait/snapshot-0001 >by_wait.json
check "a wait fires one too" holds by_wait.json .stall \
	'.chosen_as == "trigger" and .thread == "slow" and .duration_ns > 3e8'

check "a bare number is no duration" refuses 'with a unit' -s read -f 'duration > 10'
check "a misspelt one gets a hint" refuses "Did you mean 'duration'" -s read -f 'duraton > 1ms'
check "a trigger on waits needs them" refuses 'add -w' --overwrite --snapshot-on wait
check "waits have a least length" refuses 'from 1us' -w 0
finish
