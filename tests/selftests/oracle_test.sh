#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# spoor's decoder against libbabeltrace2, on a fresh trace with every event enabled. Most events
# never fire here, so each also gets made-up records.

# shellcheck source=tests/selftests/lib/reading.sh
. "$(dirname "$0")/lib/reading.sh"

# agree TRACE RECORDS
agree()
{
	local compared

	compared=$(oracle "$1" 2>&1)
	echo "compared $compared; the trace has $classes classes and $2 records"
	((classes >= 1000)) && [ "$compared" = "$classes $2" ]
}

echo 1..2
spoor record -q -o fresh --summary summary -e '*' -s '*' --no-state -x tid,pid,procname,stack \
	--subbuf-size 128k --subbufs 4 -- ls -l / >/dev/null
classes=$(grep -c '^event {' fresh/metadata)
check "what was recorded" agree fresh "$(jq '.recorded | select(. > 100)' summary)"

mkdir made-up && cp fresh/metadata made-up && oracle --make-up made-up
check "a record of every event" agree made-up $((3 * classes))
finish
