# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the scripts that test "spoor watch" and "spoor top". Each ends with "finish".

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# await COMMAND...: until it succeeds. The limit only keeps a failure from hanging the test.
await()
{
	for _ in {1..1200}; do
		! "$@" >/dev/null 2>&1 || return 0
		sleep 0.1
	done
	echo "never true: $*"
	return 1
}

# start NAME ARGUMENT...: runs spoor with its output in the file NAME, and sets $spoor.
start()
{
	: >"$1.log"
	spoor "${@:2}" >"$1" 2>"$1.log" &
	spoor=$!
	await grep -q 'watching\|recording' "$1.log"
}

stop()
{
	kill "$spoor" && wait "$spoor"
}

# A jq filter for the calls that "numbered" makes.
# shellcheck disable=SC2034
numbered='select(.call == "lseek" and .arguments.fd >= 1000000)'
