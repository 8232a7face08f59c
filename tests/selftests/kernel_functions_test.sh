#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The names, types and fetched values of kernel functions, as -k gives them.
# shellcheck disable=SC2016

# shellcheck source=tests/selftests/lib/functions.sh
. "$(dirname "$0")/lib/functions.sh"

file_name='path->dentry->d_name.name'

fetches_through_pointers()
{
	: >'a "file"'
	probe -k "vfs_open($file_name, file->f_flags, mode=path->dentry->d_inode->i_mode)" \
		-f "$file_name ~ 'a *' && f_flags & O_APPEND" -- sh -c ": <'a \"file\"' >>'a \"file\"'" &&
		gives "map([.arguments[\"$file_name\"], .arguments.arg1 == .arguments.file,
			.arguments.mode, .fields.ret])" '[["a \"file\"", true, 33188, 0]]' &&
		spoor print -f "$file_name ~ 'a*'" t | grep -F "$file_name=\"a \\\"file\\\"\"" | grep 'mode=0100644$' &&
		! spoor print t | grep arg0 && babeltrace2 t | grep 'path_dentry_d_name_name = "a '
}

an_int_is_an_int()
{
	probe -k 'vfs_statx(filename->name)' -f 'ret == -ENOENT && arg0 != 0 && name ~ "/no/*"' -- \
		sh -c 'stat /no/such /; :' &&
		gives 'map([.arguments.dfd, .arguments["filename->name"], .fields.ret, .decoded.ret])' \
			'[[-100, "/no/such", -2, "ENOENT"]]'
}

error_pointers_and_strings()
{
	probe -k 'do_sys_openat2, path_openat(ret->f_mode)' -- sh -c 'true </no/such; :' &&
		jq -e 'any(.arguments.filename == "/no/such" and .fields.ret == -2)' calls &&
		spoor print t | grep -F 'ret=-2 ENOENT ret->f_mode=<unreadable> took'
}

enumerations()
{
	probe -k send_signal_locked -f 'type == PIDTYPE_TGID && sig == 18' -- sh -c 'kill -CONT $$' &&
		gives 'map(.decoded_arguments.type)' '["PIDTYPE_TGID"]'
}

# It seeks by 0 and then by 7, on a file in memory.
seek=(dd if=sevenfold bs=7 skip=1 count=0 status=none)
echo 'long enough' >sevenfold

a_bad_pointer_has_no_value()
{
	probe -k 'shmem_file_llseek(low=*(int *)offset, text=(char *)offset)' -- "${seek[@]}" &&
		gives 'map([.arguments.low, .decoded_arguments.low_status, .arguments.text])' \
			'[[null, "null", null], [null, "unreadable", null]]' &&
		probe -k 'shmem_file_llseek(low=*(int *)offset)' -f 'low == 0 || low != 0' -- "${seek[@]}" &&
		gives length 0
}

a_context_field_keeps_its_name()
{
	probe -k set_user_nice -f 'nice == 3 && args.nice == 7' -- nice -n 3 nice -n 4 true &&
		grep 'args.nice' err && gives 'map(.arguments.nice)' '[7]'
}

modules()
{
	truncate -s 1M image && modprobe loop &&
		probe -k 'loop:lo_release, lo_ioctl(bdev->bd_disk->disk_name)' -- \
			sh -c 'losetup -d $(losetup -f --show image)' &&
		jq -e 'any(.arguments["bdev->bd_disk->disk_name"] // "" | test("^loop[0-9]+$"))' calls &&
		jq -e 'any(.call == "loop:lo_release" and .arguments.disk)' calls &&
		spoor list -k 'loop:lo_ioc*' | grep '^int loop:lo_ioctl(struct block_device \*bdev, '
}

wildcards()
{
	probe -k 'vfs_[rw]e*,vfs_wri*,!vfs_write*v' -- dd if=/dev/zero of=/dev/null count=3 bs=77 &&
		gives 'map(select(.arguments.count == 77).call) | group_by(.) | map([.[0], length])' \
			'[["vfs_read", 3], ["vfs_write", 3]]' &&
		refuses 'the limit is 1024' -k '*' && refuses 'no kernel function matches' -k 'no_such*'
}

slow_calls_keep_their_strings()
{
	mkfifo fifo
	probe --overwrite -k do_sys_openat2 -f 'duration > 900ms && filename == "fifo"' -w 100ms \
		--snapshot-on do_sys_openat2 -f 'duration > 900ms && filename == "fifo"' -- \
		sh -c '(sleep 2; echo >fifo) & true <fifo; wait' &&
		spoor explain t | head -1 | grep '^do_sys_openat2(dfd=-100, filename="fifo", .* took'
}

mistakes()
{
	refuses "no member 'dentri'.*\n.*\n {22}\^\n *It has: mnt dentry\n *Did you mean 'dentry'" \
		-k 'vfs_open(path->dentri)' &&
		refuses 'vfs_open has: path file ret' -k 'vfs_open(pth)' &&
		refuses 'is not one value' -k 'vfs_open(file->f_path)' &&
		refuses 'outside' -k 'vfs_open(file->f_inode->i_sb->s_id[99])' &&
		refuses 'never closed' -k 'vfs_open(path' &&
		refuses 'follow 8 pointers at most' -k "vfs_open(path->dentry$(printf -- '->d_parent%.0s' {1..8}))" &&
		refuses 'fetch 32 values at most' -k "vfs_open($(printf 'v%d=file->f_mode,' {1..33}))"
}

declared_types()
{
	local declared='shmem_file_llseek(void *file, long offset, int whence) -> long'

	if [ "$(uname -m)" = i686 ]; then
		refuses '32-bit kernel' -k "$declared"
	else
		probe -k "$declared" -f 'offset == 7' -- "${seek[@]}" && gives 'map(.arguments.whence)' '[1]'
	fi
}

without_btf()
{
	local result

	[ ! -d /sys/kernel/btf ] || mount -t tmpfs none /sys/kernel/btf
	probe -k shmem_file_llseek -f 'arg1 == 7' -- "${seek[@]}" && grep 'no BTF' err &&
		gives 'map([.fields.ret, .duration_ns > 0])' '[[7, true]]' && spoor print t | grep 'arg1=0x7' &&
		declared_types
	result=$?
	[ ! -d /sys/kernel/btf ] || umount /sys/kernel/btf
	return "$result"
}

# typed NAME COMMAND...
typed()
{
	if [ ! -e /sys/kernel/btf/vmlinux ]; then
		skip 'this kernel has no BTF' "$1"
	elif [ "$(uname -m)" = s390x ]; then
		skip "these rely on addresses that tell the kernel's memory from a program's" "$1"
	else
		check "$@"
	fi
}

echo 1..12
typed 'values are fetched through pointers, and filtered on' fetches_through_pointers
typed 'a result has its true width' an_int_is_an_int
typed 'an error pointer is an error, and a string is text' error_pointers_and_strings
typed 'an enumeration has names' enumerations
typed 'a bad pointer gives a status, and passes no test' a_bad_pointer_has_no_value
typed "an argument does not take over a context field's name" a_context_field_keeps_its_name
typed 'modules have types too' modules
typed 'wildcards' wildcards
typed 'a slow call keeps its string, fires a trigger and is explained' slow_calls_keep_their_strings
typed 'a mistake is pointed at' mistakes
typed 'list gives the prototype' eval "spoor list -k vfs_open |
	grep -Fx 'int vfs_open(const struct path *path, struct file *file)'"
check 'without BTF there are registers, or declared types' without_btf
finish
