#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The flight recorder's unit under systemd, used as docs/install.md says. The steps build on each other.

# shellcheck disable=SC2317
state=/var/lib/spoor

# The guest's own state may hold anything, as it is a copy of the machine's.
install_unit()
{
	rm -rf $state /etc/default/spoor
	mkdir -p /tmp/prefix/bin /etc/modprobe.d
	ln -s "$(command -v spoor)" /tmp/prefix/bin
	sed 's|@PREFIX@|/tmp/prefix|' "$SPOOR_SRC/packaging/spoor.service.in" \
		>/etc/systemd/system/spoor.service
	echo "install spoor insmod $SPOOR_KO" >/etc/modprobe.d/spoor.conf
	rmmod spoor
}

is()
{
	local value

	value=$(systemctl show --value -p "$1" spoor)
	echo "$1 is $value"
	[ "$value" = "$2" ]
}

newest()
{
	printf '%s\n' $state/spoor-* | sort -V | tail -n 1
}

# has_mark TRACE TEXT
has_mark()
{
	spoor print -e mark "$1" | grep -F "$2"
}

traces_once_started()
{
	mkdir -p $state/spoor-20200101-00000{0,1} $state/notes
	touch -d '31 days ago' $state/spoor-20200101-000000 $state/notes
	touch -d '29 days ago' $state/spoor-20200101-000001
	systemctl enable --now spoor && spoor mark "just started" && snapshot=$(spoor snapshot) &&
		has_mark "$snapshot" "just started" && is UnitFileState enabled
}

deletes_only_old_recordings()
{
	[ ! -e $state/spoor-20200101-000000 ] && ls -d $state/{spoor-20200101-000001,notes}
}

keeps_traces_from_users()
{
	[ "$(stat -c %a $state)" = 700 ]
}

restarts_into_a_new_directory()
{
	local old

	old=$(newest)
	spoor mark "before the restart" && systemctl restart spoor && [ "$(newest)" != "$old" ] &&
		has_mark "$old/snapshot-0002" "before the restart"
}

takes_a_snapshot_when_stopped()
{
	spoor mark "before the stop" && systemctl stop spoor && is Result success &&
		has_mark "$(newest)/snapshot-0001" "before the stop" && rmmod spoor
}

keeps_ten_snapshots_with_other_options()
{
	local kept

	echo 'SPOOR_OPTIONS=-e sched:sched_process_e*,signal:* --no-state' >/etc/default/spoor
	systemctl start spoor || return
	for _ in {1..11}; do
		snapshot=$(spoor snapshot) || return
	done
	kept=("$(newest)"/snapshot-*)
	echo "${kept[*]}"
	systemctl stop spoor && [ ${#kept[@]} = 10 ] && spoor print "$snapshot" | grep sched_process_exec
}

comes_back_after_a_crash()
{
	systemctl start spoor && systemctl kill -s KILL spoor || return
	while is SubState running; do
		sleep 0.1
	done
	is SubState auto-restart && systemctl stop spoor
}

takes_the_documented_options_for_stalls()
{
	sed -n '/SPOOR_OPTIONS=-F/,/runnable/s/^ *//p' "$SPOOR_SRC/docs/install.md" >/etc/default/spoor
	systemctl reset-failed spoor
	systemctl start spoor && sleep 0.1 && snapshot=$(spoor snapshot) && systemctl stop spoor &&
		spoor print -e wait "$snapshot" | grep -c 'comm="sleep"'
}

fails_to_start_with_bad_options()
{
	echo 'SPOOR_OPTIONS=--no-such-option' >/etc/default/spoor
	# So many starts in a row would meet systemd's limit.
	systemctl reset-failed spoor
	! systemctl start spoor && is SubState failed && journalctl --sync &&
		journalctl -t spoor | grep no-such-option
}

echo "TAP version 13"
if [ ! -e /run/guest ] || [ ! -d /run/systemd/system ]; then
	echo "1..0 # SKIP this needs a throw-away guest that runs systemd"
	exit 4
fi
tests=(traces_once_started deletes_only_old_recordings keeps_traces_from_users
	restarts_into_a_new_directory takes_a_snapshot_when_stopped
	keeps_ten_snapshots_with_other_options takes_the_documented_options_for_stalls
	comes_back_after_a_crash
	fails_to_start_with_bad_options)
echo "1..${#tests[@]}"
install_unit
number=0 status=0
for name in "${tests[@]}"; do
	verdict=ok
	if ! "$name" >/tmp/log 2>&1; then
		journalctl -n 10 | cat /tmp/log - | sed 's/^/# /'
		verdict="not ok" status=1
	fi
	echo "$verdict $((++number)) $name"
done
systemctl stop spoor && exit $status
