#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A trace names its functions when the programs have gone, and whatever they have left behind.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/stacks.sh
. "$(dirname "$0")/lib/stacks.sh"

program=$(command -v stacks)
busy=';_start;__libc_start_main;[^;]*;main;busy'

# A program that exists only in a mount namespace, and only while it runs.
mkdir private
cat >contained <<-EOF
	#!/bin/sh
	exec unshare -m sh -c 'mount -t tmpfs none private && cp "$program" private/app &&
		private/app "\$@" && rm private/app' sh "\$@"
EOF
chmod +x contained

fold()
{
	spoor export --to folded "$1" -o "$2.folded"
}

# Some chunk that has been moved away alone names the program.
names_alone()
{
	local chunk

	chunk=$(grep -l private/app "$1"/chunk-*/.mappings | sed -n '2s|/.mappings||p')
	rm -rf alone && cp -r "$chunk" alone && fold alone alone &&
		all alone.folded "^app$busy" '^app;.*busy'
}

stored_once()
{
	[ "$(find "$1" -name '.code-*' -printf '%i\n' | sort -u | wc -l)" = \
		"$(find "$1" -maxdepth 1 -name '.code-*' | wc -l)" ] &&
		[ "$(find "$1" -name .symbols -printf '%i\n' | sort -u | wc -l)" = 1 ]
}

echo 1..20
BUSY_SECONDS=4 sample split -- ./contained split
under=';main;split;qsort(_r)?;.*compare;'
check "a deleted program's split is found beneath libc's callback" \
	share split.folded ';ninety' "^app;_start;.*$under(ninety|ten)" 85 95
tail -n 1 log | sed 's/^/# /'
check "and all of those stacks are whole" all split.folded "^app;_start;.*$under" ';(ninety|ten)'
spoor report --json --only profile split >split.json
check "the report has it by own time" holds split.json '.profile.functions[0]' \
	'.function == "ninety" and .process == "app" and .own_share > 0.75 and (.binary | test("private/app$"))'
check "and its callers by total time" holds split.json '.profile.totals[] | select(.function == "split")' \
	'.total_share > 0.9 and .own_share < 0.1'

cp "$program" upgraded
sample upgrade -- sh -c './upgraded busy; cat "$(command -v stacks_fp)" >upgraded; ./upgraded deep'
check "a binary that is overwritten keeps its names" all upgrade.folded "^upgraded$busy" 'main;busy'
check "and its successor has its own" all upgrade.folded ';main;deep;(recurse;){41}busy' 'recurse;busy'

rm upgrade/.code-*
fold upgrade stale
check "a binary with another build id is not taken for it" share stale.folded \
	'^upgraded;\[cut: the trace lacks that binary\];upgraded\+0x[0-9a-f]+ ' '^upgraded;' 25 75

BUSY_SECONDS=2 spoor record -q -o - -F 499 -e sched_process_exec --rotate-time 500ms -- \
	./contained busy | tee stream | spoor receive chunks
check "a received chunk stands alone" names_alone chunks
check "and the chunks share their symbols" stored_once chunks
spoor print --json - <stream | jq -c '.decoded.ustack // empty' >piped
spoor print --json chunks | jq -c '.decoded.ustack // empty' >received
check "a pipe gives the same stacks" sh -c 'grep -q busy piped && cmp piped received'

spoor record -q -o flight --overwrite -a -F 499 -e sched_process_exec --snapshot-on sample \
	-f 'comm == "stacks_fp"' --snapshot-interval 1h -- sh -c './contained busy; stacks_fp busy'
cp -r flight/snapshot-0001 moved
fold moved moved
check "a snapshot names a process that had ended" all moved.folded "^app$busy" '^app;.*busy'
check "and holds the sample that fired" grep ^stacks_fp moved.folded

cp "$program" running
BUSY_SECONDS=1000 ./running busy &
until grep -q libc /proc/$!/maps && [ "$(cat /proc/$!/comm)" = running ]; do sleep 0.1; done
rm running
sample attached -p $! --duration 1s
check "a running program's binary may be deleted already" all attached.folded "^running$busy" busy
kill $!

# On arm64, the caller of generated code needs a frame pointer, as Debian's programs have there.
host=stacks
[ "$(uname -m)" != aarch64 ] || host=stacks_fp
sample jit -- unshare -mpf sh -c "mount -t tmpfs none /tmp && $host jit"
check "generated code is named by its container's map, as text" all jit.folded \
	';main;jit;JS:<a\\x3bb>\\x1b;busy' 'busy'
for kind in fifo link; do
	JIT_MAP=$kind sample $kind -- stacks jit
	check "a $kind in a map's place is left alone" all $kind.folded ';jit;\[anonymous\]\+0x[0-9a-f]+;busy' busy
done
rm -f /tmp/perf-*.map /tmp/linked.map

# The loader reads no section header, so these run.
cp "$program" sizes
cp "$program" count
python3 - <<-EOF
	import struct
	with open("sizes", "r+b") as file:
	    header = file.read(64)
	    for number in range(1, struct.unpack_from("H", header, 60)[0]):
	        file.seek(struct.unpack_from("Q", header, 40)[0] + 64 * number + 32)
	        file.write(struct.pack("Q", 1 << 62))
	with open("count", "r+b") as file:
	    file.seek(struct.unpack_from("Q", header, 40)[0] + 32)
	    file.write(struct.pack("Q", 1 << 26))
	    file.seek(60)
	    file.write(bytes(2))
	    file.truncate(1 << 33)
EOF
for damaged in sizes count; do
	sample $damaged.trace -- ./$damaged busy
	rm $damaged
	fold $damaged.trace $damaged
	check "a binary with false $damaged shows offsets" share $damaged.folded \
		"^$damaged;\[cut: [^;]*;$damaged\+0x[0-9a-f]+ " "^$damaged;" 50
done

if [ -w /sys/devices/system/cpu/cpu1/online ]; then
	BUSY_SECONDS=3 sample hotplug -- sh -c 'echo 0 >$0; echo 1 >$0; taskset -c 1 stacks busy' \
		/sys/devices/system/cpu/cpu1/online
	check "a CPU that comes back is sampled, and its programs named" share hotplug.folded "^stacks$busy" '^stacks;' 20
else
	skip 'no CPU can go offline' 'a CPU that comes back is sampled'
fi

spoor record -q -o killed -F 499 -e sched_process_exec --flush 100ms -- \
	sh -c './contained busy; sleep 1; kill -9 $PPID' 2>/dev/null &
wait $! 2>/dev/null
spoor repair killed >/dev/null 2>&1
fold killed killed
check "a killed recorder's trace has its symbols" all killed.folded "^app$busy" '^app;.*busy'
finish
