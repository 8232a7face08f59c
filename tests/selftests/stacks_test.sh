#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# User stacks are whole without frame pointers, and say so where they are not.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

main='^stacks;_start;__libc_start_main;[^;]*;main'

echo 1..28
sample modes -- stacks signal vdso late deep thread mangled
check "through a signal handler" all modes.folded "$main;signalled;.*;handler;busy" ';handler;busy'
if [ "${SPOOR_KERNEL-}" = compat ]; then
	check "a 32-bit recorder has another vDSO, and the stack says so" all modes.folded \
		'^stacks;\[cut: the trace lacks that binary\];\[vdso\]\+0x' ';\[vdso\]'
else
	check "through the vDSO" all modes.folded "$main;vdso;clock_gettime;" \
		';vdso;clock_gettime;[^;]* [0-9]'
fi
check "and through the stubs that lead there" all modes.folded "$main;vdso[; ]" ';vdso[; ]'
check "through a library that is loaded later" all modes.folded "$main;late;erf" ';erf'
check "to the start of a thread" all modes.folded '^stacks;[^[]*;[^[]*;in_thread;busy' ';in_thread;'
check "C++ and Rust are demangled" all modes.folded \
	"$main;shop::Cart<int>::total;shop::cart::total;shop::cart::add[; ]" 'cart::add'
check "a stack beyond the copy says that it is cut" all modes.folded \
	'^stacks;\[cut: deeper than the copy of the stack\];(recurse;){10,17}busy' 'recurse;busy'

sample larger --ustack 64K -- stacks deep
check "a larger copy holds it" all larger.folded "$main;deep;(recurse;){41}busy" 'recurse;busy'
sample beyond --ustack 1K -- stacks_fp deep
check "frame pointers reach beyond the copy" all beyond.folded ';main;deep;(recurse;){41}busy' \
	'recurse;busy'
sample pointers --ustack fp -- stacks_fp deep
check "frame pointers alone" all pointers.folded ';main;deep;(recurse;){41}busy [0-9]' 'busy [0-9]'
check "and take far less room" test $(($(cat pointers/channel0_* | wc -c) * 10)) -lt \
	"$(cat larger/channel0_* | wc -c)"
sample none --ustack fp -- stacks split
callers='(\[cut: [^;]*|.*;main;split;.*)(;compare)?'
# There the C library keeps frame pointers, which lead past the program's functions that keep none.
[ "$(uname -m)" != aarch64 ] ||
	callers='_start;__libc_start_main;split;qsort_r(;libc.so.6\+0x[0-9a-f]+)*;compare'
check "without them no frame is invented" all none.folded "^stacks;$callers;(ninety|ten) " \
	';(ninety|ten) '

spoor record -q -o calls -s lseek -f 'fd == 77' -x ustack,tid,stack -- stacks call
spoor print calls | sed -n 's/^ *<- //p' | tr '\n' '|' >calls.txt
check "a call's stack has functions, binaries and lines, and no entry code" grep -E \
	'^[_a-z]*lseek(64)?\+0x[0-9a-f]+ \(libc.so.6\)[^|]*\|call\+0x[0-9a-f]+ \(stacks\) [^|]*stacks.c:[0-9]+\|main\+' \
	calls.txt
spoor print --json -e syscall_entry_lseek calls >calls.json
line=$(grep -n 'lseek(77' "$SPOOR_SRC/tests/selftests/progs/stacks.c" | cut -d: -f1)
check "JSON has the frames, and not the copy" holds calls.json . "(.context | has(\"ustack\") | not)
	and .decoded.ustack.cut == null and .decoded.ustack.frames[-1].function == \"_start\" and
	(.decoded.ustack.frames[1] | .function == \"call\" and .line == $line and .sure)"
check "babeltrace2 reads stacks" babeltrace2 calls pointers -o dummy

spoor export --to lttng pointers -o lttng
check "and their export for LTTng's tools" babeltrace2 lttng -o dummy
spoor report modes -o modes.html
check "the page has a flame graph, whose names stay text" \
	grep -E -m 1 -o 'class="user s." title="shop::Cart&#60;int&#62;::total in stacks: ' modes.html
spoor export --to pprof modes -o modes.pprof
check "the export for pprof has functions and files" \
	sh -c 'zcat modes.pprof | grep -a -c -e in_thread && zcat modes.pprof | grep -a -c progs/stacks.c'

sample kernel -- dd if=/dev/urandom of=/dev/null bs=64k count=400 status=none
check "the kernel's frames stand on the program's" all kernel.folded \
	'^dd;[^[]*;__libc_start_main;.*read;(libc[^;]*;)*[_a-z0-9]*sys_read;.*vfs_read' \
	'^dd;.*;vfs_read;.*random'

cat /usr/bin/{bash,find,tar} >input
sample real -- sh -c 'gzip -9 <input >/dev/null; python3 -c "import argparse, json
json.dumps([str(i) * 3 for i in range(50000)])"'
check "95% of gzip's samples reach its entry point" share real.folded \
	'^gzip;gzip\+0x[0-9a-f]+;__libc_start_main;' '^gzip;.*(gzip\+|cut)' 95
tail -n 1 log | sed 's/^/# /'
check "and 95% of Python's" share real.folded '^python3;(_start|ld-linux[^;]*|_dl_start_user);' '^python3;' 95
tail -n 1 log | sed 's/^/# /'

spoor record -q -o chosen -e sched_process_exec -a -F 499Hz -f 'comm == "stacks_fp"' -- \
	sh -c 'stacks busy; stacks_fp busy'
spoor export --to folded chosen >chosen.folded
check "a filter chooses samples" all chosen.folded '^stacks_fp;' .
BUSY_SECONDS=0.1 record flood -F 10000 -e sched_process_exec --ustack 256K -x stack,ustack \
	--subbuf-size 4M -- stacks deep
overruns=$(spoor print --json -e sample flood | jq -s 'map(.fields.overruns) | add')
check "at the highest rate the machine goes on, and each sample is recorded or counted" \
	holds flood.summary . ".recorded + .dropped + $overruns > 100 and
		.recorded == $(spoor print --json flood | grep -c '"event":')"
check "a rate has a limit" refuses '1 to 10000' -F 10001
check "so has a copy" refuses 'the limit is 256K' -F 99 --ustack 1M
check "a copy must fit a sub-buffer" refuses 'larger sub-buffers' -F 99 --subbuf-size 16K
check "--ustack alone is a mistake" refuses 'add -F, -w or -x ustack' --ustack 8K
check "a trace without samples has no profile" \
	sh -c '! spoor export --to pprof calls -o out 2>error && grep "record with -F" error'
finish
