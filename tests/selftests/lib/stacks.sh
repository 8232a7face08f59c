# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the scripts that check folded stacks.

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"
export DEBUGINFOD_URLS=

if [[ $(uname -m) != @(x86_64|aarch64) ]]; then
	skip_all "user stacks are unwound on x86-64 and arm64"
fi

# sample TRACE OPTION...: record, and fold the stacks into TRACE.folded.
sample()
{
	local trace=$1

	shift
	spoor record -q -o "$trace" -F 499 -e sched_process_exec "$@" 2>&1 | sed 's/^/# /'
	spoor export --to folded "$trace" -o "$trace.folded"
}

# samples FILE PATTERN: how many samples have a stack that matches.
samples()
{
	grep -E -- "$2" "$1" | awk '{ sum += $NF } END { print sum + 0 }'
}

# share FILE PART WHOLE LEAST [MOST]: so many percent of the stacks like WHOLE are like PART too.
share()
{
	local part whole

	grep -E -- "$3" "$1" | tee matching
	part=$(samples matching "$2") whole=$(samples "$1" "$3")
	echo "$part of $whole"
	((whole >= 10 && 100 * part >= $4 * whole && 100 * part <= ${5-100} * whole))
}

# all FILE PART WHOLE
all()
{
	share "$@" 100
}
