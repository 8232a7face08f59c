#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What spoor says under lockdown. That cannot be lowered again, so this has a guest of its own.

lockdown=/sys/kernel/security/lockdown
number=0 status=0

# check NAME COMMAND PART: the command fails, and says this.
check()
{
	local output verdict=ok

	if output=$(eval "$2" 2>&1) || [[ $output != *"$3"* ]]; then
		echo "# ${output//$'\n'/$'\n'# }"
		verdict="not ok" status=1
	fi
	echo "$verdict $((++number)) $1"
}

echo "TAP version 13"
if [ ! -e /run/guest ] || [ ! -e $lockdown ]; then
	echo "1..0 # SKIP this needs a throw-away guest whose kernel has lockdown"
	exit 4
fi
echo "1..4"
echo integrity >$lockdown
check "an unsigned module" "spoor status $SPOOR_KO" "the module is unsigned"
echo confidentiality >$lockdown
check "status" "spoor status" "lockdown=integrity"
check "list" "spoor list" "lockdown=integrity"
check "record" "spoor record -o /tmp/locked -- true" "lockdown=integrity"
exit $status
