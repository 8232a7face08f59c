#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "spoor record --data" through every output, the filters that twins share, and named outcomes.

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

escaped='secret\x00\x1b[2J\"\\\xff\n'

is_usage_error()
{
	local message=$1

	shift
	spoor record -o never "$@" -- true 2>error
	[ $? = 2 ] && grep -F -- "$message" error
}

# has_only_escaped FILE: the data is in the file, and its escape sequence is not there raw.
has_only_escaped()
{
	grep -aF "$escaped" "$1" >/dev/null && ! grep -aF $'\033[2J' "$1"
}

lacks_data()
{
	grep -q syscall_entry_write "$1/metadata" && ! grep -rl secret "$1"
}

echo 1..12

printf 'secret\0\033[2J"\\\377\nand more' >input
copy=(dd if=input of=output status=none)
spoor record -q -o with --no-state --data 15 -s read,write -- "${copy[@]}"
spoor record -q -o without --no-state -s read,write -- "${copy[@]}"
spoor print with >with.txt
spoor print --json with >with.json
spoor export --to perfetto with -o with.pftrace
spoor export --to lttng with -o with.lttng
cat with.lttng/* with.lttng/*/* >with.bytes 2>/dev/null

check "there is no data unless it is asked for" lacks_data without
check "a read's is at its exit" grep -F "exit_read ret=23 data_status=cut data=\"$escaped\"" with.txt
check "a write's is at its entry" grep -F "count=23 data_status=cut data=\"$escaped\"" with.txt
# shellcheck disable=SC2016
check "JSON has the bytes and their escaped form" jq -se --arg escaped "$escaped" \
	'map(select(.event == "syscall_entry_write"))[0] | .decoded.data == $escaped and
	 .fields.data == [115,101,99,114,101,116,0,27,91,50,74,34,92,255,10]' with.json
check "it is escaped for Perfetto" has_only_escaped with.pftrace
check "it is escaped in LTTng's layout" has_only_escaped with.bytes
check "too much is refused" is_usage_error "the limit is 4096 bytes" --data 4097
check "so are sub-buffers that could not hold it" is_usage_error --subbuf-size --data 4K --subbuf-size 4K
check "a call can have data and be a trigger" spoor record -q -o flight --no-state --data 4 \
	--overwrite -s write --snapshot-on write -f 'count == 23' -- "${copy[@]}"
check "newer calls take their twins' filters" spoor record -q -o twins --no-state \
	-s clone,clone3 -f 'clone_flags & CLONE_THREAD' -s openat,openat2 -f 'flags & O_CREAT' \
	-s '*fstatat*,statx' -f 'flag == 0 && statbuf_size > 0' \
	-s sendmsg,sendmmsg -f 'msg_port == 53' -- true

spoor record -q -o outcomes --no-state -s 'getsockopt,waitid,socket*' -- python3 -S -c '
import os, select, socket
shut, client = socket.socket(), socket.socket()
shut.bind(("127.0.0.1", 0))
client.setblocking(False)
client.connect_ex(shut.getsockname())
select.select([], [client], [])
client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
os.fork() or os.kill(os.getpid(), 9)
os.waitid(os.P_ALL, 0, os.WEXITED)'
spoor print outcomes >outcomes.txt
if grep -q socketcall outcomes.txt; then
	skip 'this libc goes through socketcall' "a connection's outcome is named"
else
	check "a connection's outcome is named" grep ' optval_error=ECONNREFUSED ' outcomes.txt
fi
check "so is the signal that killed a child" grep '=CLD_KILLED .*_si_status=SIGKILL ' outcomes.txt

finish
