#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A header that does not compile goes to the bridge without a word, and only the cost would show it.

systems=(sched irq irq_vectors block timer workqueue net tcp sock kmem vmscan writeback power signal
	task io_uring)

echo "1..${#systems[@]}"
listing=$(spoor list --fields)
number=0
for system in "${systems[@]}"; do
	name="$((++number)) $system has compiled events"
	if [ ! -d "/sys/kernel/tracing/events/$system" ]; then
		echo "ok $name # SKIP this kernel has no such events"
	elif [[ -n ${SPOOR_HEADERS-} && " $SPOOR_HEADERS " != *" $system "* ]]; then
		echo "ok $name # SKIP SPOOR_HEADERS leaves it out"
	elif grep -q "^$system:.* compiled$" <<<"$listing"; then
		echo "ok $name"
	else
		echo "not ok $name"
	fi
done
