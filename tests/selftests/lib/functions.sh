# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the scripts that probe functions. Each ends with "finish".

# shellcheck source=tests/selftests/lib/live.sh
. "$(dirname "$0")/lib/live.sh"

# read_calls: leave an array of the calls in the trace "t" in the file "calls".
read_calls()
{
	spoor print --calls --json t | jq -s . >calls
}

# probe OPTION...: record that trace, with its messages in "err". The command must succeed.
probe()
{
	local status=0

	rm -rf t
	spoor record -o t --no-state --summary summary "$@" >out 2>err || status=$?
	cat err
	[ $status = 0 ] && read_calls
}

# gives FILTER JSON: what jq's filter makes of the calls.
gives()
{
	diff <(jq -c "$1" calls) <(jq -c . <<<"$2")
}

needs_user_returns()
{
	if [[ $(uname -m) != @(x86_64|aarch64) ]] || [ "${SPOOR_KERNEL-}" = compat ]; then
		skip_all "only a 64-bit spoor on x86-64 or arm64 finds a user function's returns"
	fi
	if ! grep -q uprobe_register /proc/kallsyms; then
		skip_all "this kernel has no uprobes"
	fi
}
