#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The report's sections on processes, and on input and output.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# process NAME COMMAND CONDITION: the process whose command line begins so meets the condition.
process()
{
	check "$1" holds build.json ".processes.tree[] | select(.command // \"\" | startswith(\"$2\"))" "$3"
}

echo 1..13

root=/sys/fs/cgroup
[ -e $root/cgroup.procs ] || mount -t cgroup2 none $root
echo +memory >$root/cgroup.subtree_control
container=$root/docker-$(printf '0123456789abcdef%.0s' 1 2 3 4).scope
mkdir "$container"
echo 16M >"$container/memory.max"
expect_warning '.*'

cat >script <<'END'
sh -c 'sleep 1; exit 3'
sleep 1000 &
until grep -q nanosleep /proc/$!/stack; do :; done
/bin/kill -TERM $!
wait
known crash
(echo 0 >"$1/cgroup.procs" && exec dd if=/dev/zero of=/dev/null bs=64M count=1)
END
record build -- sh script "$container"
rmdir "$container"
process "an exit has its code" "sh -c" '.end == "exited with 3" and .exit_code == 3 and .depth == 1'
process "a child is below its parent, and timed" "sleep 1" \
	'.command != "sleep 1" or (.depth == 2 and .wall_ns >= 1e9 and .alone_ns == .wall_ns)'
process "a parent's own time leaves its child's out" "sh -c" '.wall_ns - .alone_ns >= 1e9'
process "a fatal signal has its sender" "sleep 1000" \
	'.signal == "SIGTERM" and (.end | test("^killed by SIGTERM from kill\\[[0-9]+]$"))'
process "a fault is the kernel's signal" "known crash" '.end == "killed by SIGSEGV from the kernel"'
process "an OOM kill is named" "dd " '.end == "killed by the OOM killer" and (.cgroup | test("docker-"))'
check "a process with one thread lives longer than it runs" holds build.json \
	'.processes.tree[] | select(.wall_ns)' '.cpu_ns <= .wall_ns'
check "the failures are listed in their order" holds build.json '.processes.failed | map(.name)' \
	'. == ["sh", "sleep", "known", "dd", "sh"]'
check "a container is named by its cgroup" holds build.json '.processes.cgroups | map(.name)' \
	'index("docker-0123456789ab")'
check "processes' CPU time is their threads'" holds build.json . \
	'(.processes.tree | map(.cpu_ns) | add) == (.cpu.threads | map(.cpu_ns) | add)'

record io -- sh -c 'dd if=/dev/zero of=out bs=1k count=5 conv=fsync status=none; known connect'
check "bytes and calls are counted by file" holds io.json ".io.files[] | select(.file == \"$PWD/out\")" \
	'.process == "dd" and .written_bytes == 5120 and .writes == 5 and .syncs == 1 and .total_ns > 0'
check "and by peer" holds io.json '.io.peers[] | select(.peer | test("127.0.0.1:4243"))' \
	'.written_bytes == 5 and .writes == 1'
check "connections have their true outcomes" holds io.json '.io.connections | map([.peer, .outcome])' \
	'. == [["127.0.0.1:4242", "ECONNREFUSED"], ["127.0.0.1:4243", "connected"]]'

finish
