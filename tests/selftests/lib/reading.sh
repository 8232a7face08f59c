# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the scripts that record a workload and check what is read from it. Each ends with "finish".

work=$(mktemp -d)
cd "$work" || exit
number=0 status=0

# check NAME COMMAND...
check()
{
	local name=$1

	shift
	number=$((number + 1))
	if "$@" >log 2>&1; then
		echo "ok $number $name"
	else
		head -c 4000 log | sed 's/^/# /'
		printf '\nnot ok %d %s\n' $number "$name"
		status=1
	fi
}

# skip WHY NAME...: in place of the checks with these names.
skip()
{
	local name

	for name in "${@:2}"; do
		echo "ok $((number += 1)) $name # SKIP $1"
	done
}

# skip_all WHY: in place of the plan. It ends the script.
skip_all()
{
	echo "1..0 # SKIP $1"
	finish
}

# expect_warning REGEX: for the guest harness, which fails a run on any other kernel warning.
expect_warning()
{
	! command -v guest-expect >/dev/null || guest-expect "$1"
}

# check_unwound NAME COMMAND...: a check that needs a program's whole stack.
check_unwound()
{
	if [[ $(uname -m) == @(x86_64|aarch64) ]]; then
		check "$@"
	else
		skip 'user stacks are unwound on x86-64 and arm64' "$1"
	fi
}

# is_true FILTER [FILE]: jq's filter gives true. With "jq -e", jq 1.6 succeeds on empty input too.
is_true()
{
	[ "$(jq "$@")" = true ]
}

# holds FILE PATH CONDITION: the part of the JSON file at PATH meets the condition.
holds()
{
	if [ ! -s "$1" ]; then
		echo "$1 is empty or missing"
		return 1
	fi
	jq -c "[$2]" "$1" && jq -e "[$2] | length > 0 and all($3)" "$1"
}

# record TRACE OPTION...: leave the command's output in TRACE.out, and the report in TRACE.json.
record()
{
	local trace=$1

	shift
	spoor record -o "$trace" --summary "$trace.summary" "$@" >"$trace.out" 2>"$trace.log" ||
		sed 's/^/# /' "$trace.log"
	spoor report --json "$trace" >"$trace.json"
}

# refuses PATTERN OPTION...: "spoor record" fails with such a message, and leaves no trace.
refuses()
{
	! spoor record -o refused "${@:2}" -- true 2>err && cat err && grep -zPq -e "$1" err &&
		[ ! -e refused ]
}

# measured TRACE NAME: the value that the recorded command printed after that name.
measured()
{
	sed -n "s/^$2 //p" "$1.out"
}

finish()
{
	cd / && rm -r "$work"
	exit $status
}
