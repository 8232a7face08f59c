#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# spoor's decoder against libbabeltrace2, on a fresh trace with every event enabled. Most events
# never fire here, so each also gets made-up records.

work=$(mktemp -d)
cd "$work" || exit
number=0 status=0

# agree NAME TRACE RECORDS
agree()
{
	local compared

	compared=$(oracle "$2" 2>&1)
	echo "# classes and records: ${compared//$'\n'/$'\n'# }"
	if ((classes < 1000)) || [ "$compared" != "$classes $3" ]; then
		echo -n "not "
		status=1
	fi
	echo "ok $((++number)) $1"
}

echo 1..2
spoor record -q -o fresh --summary summary -e '*' -s '*' --no-state -x tid,pid,procname,stack \
	--subbuf-size 128k --subbufs 4 -- ls -l / >/dev/null
classes=$(grep -c '^event {' fresh/metadata)
agree "what was recorded" fresh "$(jq '.recorded | select(. > 100)' summary)"

mkdir made-up && cp fresh/metadata made-up && oracle --make-up made-up
agree "a record of every event" made-up $((3 * classes))

cd / && rm -r "$work"
exit $status
