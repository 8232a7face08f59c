#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What -u records of a program's functions and USDT probes, and what the readers make of it.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/functions.sh
. "$(dirname "$0")/lib/functions.sh"
needs_user_returns

# types PROGRAM
types()
{
	# A probe maps an untouched page only if it need not wait for the disk.
	cat "$(command -v "$1")" >/dev/null || return
	probe -u "$1:typed,after_pair" -- "$1" arguments &&
		gives '.[0] | [(.arguments | .small, .wide, .text, .flag, .sixth, .seventh, .eighth, .ninth),
			.decoded_arguments.method, .fields.ret]' \
			'[-2, 65535, "untouched", 1, -6, -7, 8, 9, "METHOD_PUT", -65545]' &&
		gives '.[1] | [(.arguments.text | length), .decoded_arguments.text_status]' '[1024, "cut"]' &&
		gives '.[2] | [.arguments.last, .fields.ret]' '[3, 5]'
}

members()
{
	probe -u 'functions:handle(request->path, request->peer->name, request->peer->ports[1],
		request->urgent, request->weight, request->offset, again=ret->weight)' \
		-- functions arguments &&
		gives 'map([.arguments | to_entries[] | select(.key | test("->.*[^s]$")).value] + [.fields.again])' \
			'[["/a \"b\"\n", "eightchr", -443, 1, -3, 1099511627776, -3],
			  ["", null, null, 0, 0, 0, 0], [null, null, null, 0, 0, 0, 0],
			  [null, null, null, null, null, null, null]]' &&
		spoor print t | grep -F 'id=3 request->path=<unreadable> request->peer->name=<unreadable>' &&
		spoor export --to lttng t -o lttng && [ "$(babeltrace2 lttng | grep -c uprobe_)" = 8 ]
}

declared()
{
	probe -u functions_bare:serve -- functions_bare requests 1 &&
		gives 'map([.arguments.arg1 % 4294967296, .fields.ret])' '[[900000, 200]]' &&
		probe -u 'functions_bare:serve(const char *path, int us) -> short' -f 'us < 2000' -- \
			functions_bare requests 2 &&
		gives 'map([.arguments.path, .fields.ret])' '[["/quick", 200]]'
}

ways_out()
{
	probe -u 'functions:ends_in_*' -u functions:cases -- functions exits && grep 'jumping' err &&
		gives 'map(.fields.ret)' '[41, 0, null, 1, 11, 22, 33, 44, 55, -1]' &&
		gives '[.[1].duration_ns >= 5e7, .[2].duration_ns, .[2].duration_at_least_ns > 0]' \
			'[true, null, true]'
}

recursion()
{
	probe -u functions:nested -- functions recursion 3 &&
		gives 'map([.arguments.depth, .fields.ret, .duration_ns >= (.arguments.depth + 1) * 2e7])' \
			'[[0, 1, true], [1, 2, true], [2, 3, true], [3, 4, true]]' &&
		probe -u functions:nested -- functions recursion 499 &&
		gives 'map(select(.fields.ret == .arguments.depth + 1)) | length' 500
}

cxx_names()
{
	probe -u 'exceptions:shop::Cart::add(const char *, long)(this->price)' -u exceptions:try_add -- \
		exceptions &&
		gives 'map([.call, .arguments.name, .arguments["this->price"]]) | unique' \
			'[["shop::Cart::add", "apple", 5], ["shop::try_add", null, null]]'
}

libraries()
{
	probe -u 'libc:usleep(int us)' -u 'libz:zlibVersion() -> int' -f 'ret != 0' -- sh -c \
		'functions requests 1; python3 -Sc "import ctypes; ctypes.CDLL(\"libz.so.1\").zlibVersion()"' &&
		gives '[.[0].arguments.us, any(.call == "zlibVersion")]' '[900000, true]'
}

usdt()
{
	probe -u 'functions:demo:tick(int count, char *text)' -- functions ticks 3 &&
		gives 'map(.fields | [.count, .text, .arg2])' '[[3, "one", -77], [1000, "untouched", -3]]' &&
		probe -u functions:demo:tick -f 'arg2 < 0' -- functions ticks 3 &&
		gives 'map([.event, .fields.arg0, .fields.arg2, .fields.arg3])' \
			'[["usdt_demo_tick", 3, -77, -5], ["usdt_demo_tick", 1000, -3, 3]]'
}

python()
{
	probe -u '/usr/bin/python3:python:import-find-load-start(char *module)' -f 'module ~ "colors*"' \
		-- /usr/bin/python3 -Sc 'import colorsys' && gives 'map(.fields.module)' '["colorsys"]'
}

lists()
{
	spoor list -u functions >out && grep -Fx 'int serve(const char *path, int us)' out &&
		grep '^usdt demo:tick(int32_t arg0, ' out &&
		spoor list --json -u 'exceptions:shop::try*' |
		is_true 'map([.name, .result, .parameters[1].name]) == [["shop::try_add", "int", "count"]]'
}

readers()
{
	probe -u functions:serve -w 1ms -- functions requests 5 &&
		spoor report --json t | is_true '.functions |
			(.functions | map([.function, .count, .max_ns >= 9e8]) == [["serve", 5, true]]) and
			(.slowest[0] | [.arguments, .result] == ["path=\"/slow\", us=900000", "200"])' &&
		spoor explain --json t | is_true '[.stall.call, .stall.on, .usual.count, .usual.differs_in] ==
			["serve", "path=\"/slow\", us=900000", 4, "timer"]' &&
		spoor explain --function serve t | grep 'usleep < serve' &&
		! spoor explain --function other t &&
		spoor print --calls -f 'duration > 800ms && path == "/slow"' t | grep ' ret=200 took ' &&
		spoor export --to perfetto t -o perfetto && [ "$(grep -ac '[BE]|0|serve$' perfetto)" = 10 ]
}

slow_calls_and_triggers()
{
	probe -u functions:serve -f 'duration > 800ms' -x ustack -- functions requests 5 &&
		gives 'map([.arguments.path, .decoded.ustack.frames[0, 1].function])' \
			'[["/slow", "serve", "requests"]]' &&
		probe --overwrite -u functions:serve --snapshot-on serve -f 'path == "/slow"' -- \
			functions requests 5 &&
		spoor print --json t/snapshot*1 | jq -se 'map(.fields.path // empty)[:3] == ["/quick", "/quick", "/slow"]'
}

live()
{
	spoor watch -u functions:serve -- functions requests 3 >out &&
		grep -F 'serve(path="/slow", us=900000) = ? (unfinished)' out &&
		[ "$(grep -c ') ret=200 took' out)" = 3 ] &&
		spoor top --json -u functions:serve -- functions requests 3 |
		jq -se 'map(.functions.functions[].count) | add == 3'
}

losses()
{
	probe -u functions:nested -- functions recursion 9999 &&
		is_true '.dropped > 0 and .dropped + .recorded == 20000' summary
}

mistakes()
{
	refuses "no function 'serv'; did you mean 'serve'" -u functions:serv &&
		refuses "no USDT probe 'demo:tock'; did you mean 'demo:tick'" -u functions:demo:tock &&
		refuses "no program or library 'nothing'" -u nothing:main &&
		refuses 'not BINARY:FUNCTION' -u main && refuses 'for a script' -u "$OLDPWD/run:main" &&
		refuses 'picks one of several versions' -u libc:memcpy &&
		refuses 'It has: path peer urgent weight offset' -u 'functions:handle(request->size)' &&
		refuses 'no overload has these types' -u 'exceptions:Cart::add(short)' &&
		refuses 'types are not known' -u 'functions_bare:serve(path)'
}

echo 1..16
check 'arguments and results have their types' types functions
check 'so they have without optimisation, at a fixed address' types functions_O0
check 'members are fetched, and bad pointers give no value' members
check 'without DWARF there are registers, or declared types' declared
check 'every way out is seen, and a jump to unknown code is not taken for a return' ways_out
check 'recursive calls are timed, however deep' recursion
check 'C++ names may be demangled, and pick an overload' cxx_names
check 'libraries go by short names, in children and when loaded later' libraries
check 'a USDT probe has its arguments at each site, and its semaphore' usdt
check "so has one of Python's" python
check 'list shows functions and probes' lists
check 'report, explain, print and Perfetto show the slow call' readers
check 'durations, stacks and triggers apply' slow_calls_and_triggers
check 'so do watch and top' live
check 'calls beyond the limit are counted as lost' losses
check 'mistakes are explained' mistakes
finish
