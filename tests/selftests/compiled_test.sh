#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Which tracepoints are compiled. An event that falls to the bridge still works, so only its cost would
# show it. This has a guest of its own, to count the tracepoints of a kernel that has just booted.

# shellcheck disable=SC2317
events=/sys/kernel/tracing/events
number=0 failed=0

# check NAME COMMAND...: a command that returns 4 has printed why it is skipped.
check()
{
	local name="$((++number)) $1" output status=0

	output=$("${@:2}" 2>&1) || status=$?
	if [ $status = 4 ]; then
		echo "ok $name # SKIP $output"
		return
	fi
	[ -z "$output" ] || echo "# ${output//$'\n'/$'\n'# }"
	if [ $status != 0 ]; then
		echo -n "not "
		failed=1
	fi
	echo "ok $name"
}

skip()
{
	echo "$1"
	exit 4
}

needs_header()
{
	[[ -z ${SPOOR_HEADERS-} || " $SPOOR_HEADERS " == *" $1 "* ]] || skip "SPOOR_HEADERS leaves it out"
}

# Lines of "SYSTEM:EVENT PATH".
paths()
{
	spoor list --json "$@" | jq -r '.. | objects | select(.path) | "\(.name) \(.path)"' |
		grep -v ^syscalls:
}

# The share is held only for the kernels on which it was measured.
most_are_compiled()
{
	local listing all compiled least

	[ -z "${SPOOR_HEADERS-}" ] || skip "SPOOR_HEADERS is set"
	listing=$(paths)
	all=$(wc -l <<<"$listing") compiled=$(grep -c ' compiled$' <<<"$listing")
	case ${SPOOR_KERNEL-} in
	6.1 | compat | 7.x) least=70 ;;
	*) skip "$compiled of $all are, and this kernel has no target" ;;
	esac
	echo "$compiled of $all tracepoints are compiled"
	((compiled * 100 >= all * least))
}

needs_no_other_module()
{
	[ "$(modinfo -F name "$SPOOR_KO")" = spoor ] && ! modinfo -F depends "$SPOOR_KO" | grep .
}

headers_in_kbuild()
{
	sed -e ':a' -e '/\\$/{N;s/\\\n//;ba' -e '}' "$SPOOR_SRC/Kbuild" |
		sed -n 's/^spoor-headers-[^ ]* [+:]= //p'
}

has_compiled_events()
{
	local system=$1

	case $1 in
	fpu) system=x86_fpu ;;
	syscalls) system=raw_syscalls ;;
	esac
	needs_header "$1"
	[ -d "$events/$system" ] || skip "this kernel has no such events"
	[ "$1" != xen ] || grep -q CONFIG_XEN_PV=y "/lib/modules/$(uname -r)/build/.config" ||
		skip "only a paravirtualised guest fires them"
	# Some kernels keep a header beside its user, and do not install it.
	compgen -G "$headers/include/trace/events/$1.h" >/dev/null ||
		compgen -G "$headers/arch/*/include/asm/trace/$1.h" >/dev/null ||
		skip "this kernel's headers lack it"
	grep -q "^$system:.* compiled$" <<<"$listing"
}

ext4_is_compiled_and_xfs_is_not()
{
	needs_header ext4
	[[ -d $events/ext4 && -d $events/xfs ]] || skip "this kernel lacks one of them"
	grep -qx 'ext4:ext4_sync_file_enter compiled' <<<"$listing" &&
		grep -qx 'xfs:xfs_dir_fsync bridged' <<<"$listing" &&
		! grep '^xfs:.* compiled' <<<"$listing"
}

nbd_is()
{
	[ "$(paths nbd:nbd_header_sent)" = "nbd:nbd_header_sent $1" ]
}

an_impostor_is_bridged()
{
	local fields

	needs_header nbd
	modprobe -q nbd nbds_max=0
	[ -e /sys/module/nbd/refcnt ] || skip "this kernel has no nbd.ko"
	fields=$(grep field: "$events/nbd/nbd_header_sent/format")
	nbd_is compiled && rmmod nbd && insmod "$SPOOR_TEST_MODULES/nbd.ko" || return
	[ "$fields" = "$(grep field: "$events/nbd/nbd_header_sent/format")" ] && nbd_is bridged &&
		spoor record -q -a -o /tmp/impostor -e nbd_header_sent -- rmmod nbd &&
		spoor print /tmp/impostor | grep -w 'handle=42'
}

echo "TAP version 13"
if [ ! -e /run/guest ]; then
	echo "1..0 # SKIP this needs a guest that has just booted, and the source"
	exit 4
fi
headers=/lib/modules/$(uname -r)/build
common=$(sed -n 's|^include \(.*\)/Makefile$|\1|p' "$headers/Makefile")
headers=${common:-$headers}

check "most tracepoints are compiled" most_are_compiled
check "the module needs no other" needs_no_other_module
check "a module from outside the tree is bridged" an_impostor_is_bridged

modprobe -qa ext4 xfs scsi_mod libata kvm sunrpc nbd fscache
listing=$(paths)
check "ext4 is compiled, and xfs is not" ext4_is_compiled_and_xfs_is_not
check "Kbuild lists headers" test "$(headers_in_kbuild | wc -w)" -gt 50
for header in $(headers_in_kbuild); do
	check "$header has compiled events" has_compiled_events "$header"
done
echo "1..$number"
exit $failed
