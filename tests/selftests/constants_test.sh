#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The names of constants, of wait statuses, and of the threads behind a container's pids.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# reads TRACE EVENT FIELD TEXT...: the field's spellings, or else its values, are these in turn.
reads()
{
	spoor print --json "$1" | jq -r --arg event "$2" --arg field "$3" \
		'select(.event == $event) | .decoded[$field] // .fields[$field]' >found
	diff <(printf '%s\n' "${@:4}") found
}

# victim TRACE: the kernel's id of the thread that got SIGKILL.
victim()
{
	spoor print --json -e signal_generate "$1" | jq 'select(.decoded.sig == "SIGKILL").fields.pid'
}

# is_killed TRACE TEXT: the call that sends SIGKILL shows its pid so.
is_killed()
{
	spoor print -e kill "$1" | tee /dev/stderr | grep -F " pid=$2 sig=SIGKILL"
}

echo 1..15
record calls -e sched_process_fork -s socket,setsockopt,fcntl,ioctl,prctl,wait4,kill -- constants
check "a protocol goes by its family" reads calls syscall_entry_socket protocol IPPROTO_TCP NETLINK_ROUTE
check "an option goes by its level" reads calls syscall_entry_setsockopt optname SO_DEBUG TCP_NODELAY 1
check "fcntl's argument goes by its command" \
	grep -Pzq 'F_SETFD arg=FD_CLOEXEC(?s).*F_SETFL arg=\S*O_NONBLOCK.*F_DUPFD arg=1\s' <(spoor print calls)
check "so does its result" reads calls syscall_exit_fcntl ret 0 FD_CLOEXEC 0 'O_RDWR|O_NONBLOCK' EBADF EBADF
check "ioctl's requests" reads calls syscall_entry_ioctl cmd FIONREAD $((0x12345678))
if [ "$(uname -m)" = x86_64 ]; then
	# A recorder takes the names from its own headers, and on 32 bits the two are one number.
	[ "${SPOOR_KERNEL-}" = compat ] && name=FS_IOC_GETFLAGS || name=FS_IOC32_GETFLAGS
	check "a 32-bit request" reads calls compat_syscall_entry_ioctl cmd "$name"
else
	skip 'only x86 mixes the two kinds of call' 'a 32-bit request'
fi
check "prctl's argument goes by its option" reads calls syscall_entry_prctl arg2 CAP_KILL SIGTRAP
check "wait statuses" reads calls syscall_exit_wait4 stat_addr \
	"exited with 1" "killed by SIGSEGV" "stopped by SIGSTOP" "killed by SIGKILL"
check "the pointer to one is no status" grep -E 'entry_wait4 .* stat_addr=0x' <(spoor print calls)
check "outside a container a pid is itself" grep -E ' pid=[0-9]+ sig=SIGKILL' <(spoor print calls)
record chosen -s ioctl -f 'cmd == FIONREAD' -- constants
check "a filter takes the names" reads chosen syscall_entry_ioctl cmd FIONREAD

# The program that sends the signal is a sibling of the one that gets it, which is under way by then.
mkfifo ready
container=(unshare -pf sh -c 'sh -c "echo >ready; kill -STOP \$\$" & read -r _ <ready
	env kill -KILL $!; wait')
lives=(-e 'sched_process_fork,sched_process_exec,signal_generate')
record inherited "${lives[@]}" -s 'clone*,*fork,unshare,setns,kill,wait4' -- "${container[@]}"
check "a container's pid leads to its thread" is_killed inherited "2<sh[$(victim inherited)]>"
check "so does the result of a wait" grep -F "ret=2<sh[$(victim inherited)]>" \
	<(spoor print -e wait4 inherited)
record unsure "${lives[@]}" -s 'clone*,*fork,kill' -- "${container[@]}"
check "there is no link if the namespace may differ" is_killed unsure 2
record context "${lives[@]}" -s kill,execve -x tid,vtid,pid_ns -- "${container[@]}"
check "the context links any thread" is_killed context "2<sh[$(victim context)]>"
finish
