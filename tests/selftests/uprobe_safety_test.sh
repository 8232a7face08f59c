#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A probed program runs as it would have, and no other is touched. Each program checks its own results.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/functions.sh
. "$(dirname "$0")/lib/functions.sh"
needs_user_returns

threads()
{
	probe -u functions:step -- functions threads 300 &&
		gives 'map(select(.fields.ret == .arguments.number + 1).tid) | group_by(.) | map(length)' \
			'[300, 300, 300, 300]'
}

fork_and_exec()
{
	probe -u functions:forks,execs,step -- functions children &&
		gives 'map([.call, .fields.ret]) | sort' '[["execs", null], ["forks", 1], ["step", 1], ["step", 1]]'
}

jumps()
{
	probe -u functions:may_jump -u 'libc:_setjmp,longjmp' -- functions jumps 6 &&
		gives 'map(select(.call == "may_jump") | [.arguments.number, .fields.ret]) | sort' \
			'[[0, 0], [1, null], [2, 2], [3, null], [4, 4], [5, null]]'
}

coroutines()
{
	probe -u functions:yields -u libc:swapcontext -- functions coroutines &&
		gives 'map(select(.call == "yields") | [.arguments.own, .fields.ret])' '[[1, 100], [2, 200]]'
}

throws()
{
	probe -u 'exceptions:shop::*' -u libc:qsort,sleep -- exceptions &&
		gives 'map(select(.call == "shop::Cart::add(int)") | [.arguments.count, .fields.ret]) | sort' \
			'[[1, null], [2, 10], [3, null], [4, 30]]' &&
		gives 'map(select(.call == "shop::try_add").fields.ret)' '[-1, 10, -1, 30]'
}

go()
{
	probe -u goroutines:main.descend -- goroutines && grep 'only the entry.* Go moves the stacks' err &&
		gives 'map(.fields.arg0) == [range(199; -1; -1)]' true &&
		refuses 'Go moves' -u goroutines:main.descend -f 'duration > 1ms'
}

# answerer NAME COMMAND...: start one that reads from the pipe NAME, and set $pid.
answerer()
{
	rm -f "$1" && mkfifo "$1" && : >"$1.out"
	"${@:2}" answers <>"$1" >"$1.out" &
	pid=$!
	ask "$1" >/dev/null
}

has_lines()
{
	[ "$(wc -l <"$1")" -ge "$2" ]
}

# ask NAME [NUMBER]: print its first instruction and its semaphore, and have it call step().
ask()
{
	local before

	before=$(wc -l <"$1.out")
	echo "${2-}" >"$1"
	await has_lines "$1.out" $((before + 1)) && tail -1 "$1.out"
}

is_clean()
{
	[ "$(ask "$1")" = "$clean" ]
}

# attach OPTION...
attach()
{
	rm -rf t
	start recorder record -o t --no-state --summary summary "$@"
}

stepped()
{
	stop && read_calls && gives 'map(.arguments.number // empty)' "$1"
}

a_killed_recorder()
{
	attach -p "$first" -u functions:step -u functions:demo:tick &&
		[[ $(ask one 5) != "${clean% *} "* && $(ask one) != *' 0' ]] && is_clean two &&
		kill -KILL "$spoor" && await is_clean one && ask one 6 && is_clean one
}

a_cgroup()
{
	local group=$work/cgroups/probed

	mkdir cgroups && mount -t cgroup2 none cgroups && mkdir "$group" &&
		echo "$first" >"$group/cgroup.procs" && attach --cgroup "$group" -u functions:step &&
		is_clean two && ask one 1 && ask two 2 && echo "$second" >"$group/cgroup.procs" &&
		await eval '! is_clean two' && sleep 1 && ask two 3 && ask two &&
		echo "$first" >cgroups/cgroup.procs && ask one 4 && is_clean one && stepped '[1, 3]' &&
		echo "$second" >cgroups/cgroup.procs && rmdir "$group" && umount cgroups
}

a_mount_namespace()
{
	mkdir private &&
		answerer three unshare -m sh -c 'mount -t tmpfs none private &&
			cp "$(command -v functions)" private/server && exec private/server "$0"' &&
		attach -p "$pid" -u "$work/private/server:step" && ask three 7 && ask three &&
		stepped '[7]' && attach -p "$pid" -u server:step && ask three 8 && ask three &&
		stepped '[8]' && kill "$pid"
}

replaced()
{
	cp "$(command -v functions)" program && answerer four ./program &&
		attach -u ./program:step && cp "$(command -v functions_O0)" new && mv new program &&
		./program steps 3 && ask four 9 && ask four && stepped '[9]' &&
		grep 'program was replaced' recorder.log &&
		attach -p "$pid" -u "$work/program:step" && ask four 10 && ask four && stepped '[10]' &&
		kill "$pid"
}

# The same inode then has other instructions where the breakpoints were.
overwritten()
{
	cp "$(command -v functions)" program && attach -u './program:*' && ./program steps 1 &&
		cat "$(command -v functions_O0)" >program &&
		for scene in arguments exits children; do ./program "$scene" || return; done &&
		stop && read_calls && gives 'map(select(.call == "main")) | length' 1 &&
		grep 'program was replaced' recorder.log
}

# Some of the calls are under way whenever the breakpoints come and go.
coming_and_going()
{
	local good=true

	functions threads &
	pid=$!
	for _ in 1 2 3; do
		probe -p "$pid" -u functions:step --duration 100ms --subbufs 2 --subbuf-size 16K &&
			jq -e 'map(select(.returned and .arguments)) | length > 0 and
				all(.fields.ret == .arguments.number + 1)' calls || good=false
	done
	kill "$pid"
	wait "$pid"
	[ $? = $((128 + 15)) ] && $good
}

echo 1..12
check 'threads' threads
check 'fork and exec' fork_and_exec
check 'longjmp' jumps
check 'coroutines' coroutines
check 'exceptions, and a cancelled thread' throws
check 'Go has each entry once, and no returns' go
answerer one functions
first=$pid clean=$(ask one)
answerer two functions
second=$pid
check 'only the scope has breakpoints, and a killed recorder leaves none' a_killed_recorder
check 'breakpoints follow the processes that enter and leave a cgroup' a_cgroup
kill "$first" "$second"
check "a binary is found in the target's mount namespace" a_mount_namespace
check 'a replaced binary is told of, and its old processes are still probed' replaced
check 'a binary that is written over gets no breakpoints' overwritten
check 'probes come and go under running threads' coming_and_going
finish
