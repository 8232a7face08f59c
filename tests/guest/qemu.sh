# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# The virtual machine. Each configuration is booted once and saved in the cache just before its
# init mounts anything; a run resumes it, which takes a fraction of a boot's time.

# use_newer_qemu PACKAGE TARGET: start "machine" with that emulator of Debian 13.
# Debian 12's QEMU fails guests of several CPUs. One of them can go on running an instruction that
# another has already patched out of the kernel's text. And when it counts instructions, one starves
# the others.
use_newer_qemu()
{
	local usr

	usr=$("$guest/root" "qemu-system-$1")/usr
	machine=("$usr/lib64/ld-linux-x86-64.so.2" --library-path "$usr/lib/x86_64-linux-gnu"
		"$usr/bin/qemu-system-$2" -L "$usr/share/qemu" -L "$usr/share/seabios")
}

# describe_machine: set the array "machine" from the kernel and cpus, memory, append and icount.
describe_machine()
{
	local accel=tcg,thread=multi cpu console arguments

	bus=pci
	case $arch in
	amd64 | i386)
		machine=(qemu-system-x86_64)
		[ "$cpus" = 1 ] || use_newer_qemu x86 x86_64
		machine+=(-machine "q35,sata=off,smbus=off,i8042=off")
		# SMAP catches a stray access to user memory. Wider vectors are slow to emulate.
		cpu=Nehalem,+smap,+smep,+rdtscp console=ttyS0
		# A busy host makes the emulated timers look broken.
		arguments="tsc=reliable no_timer_check"
		# /dev/kvm can exist without working.
		if [ -z "$icount" ] && [ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
			accel=kvm cpu=host
		fi
		;;
	arm64)
		use_newer_qemu arm aarch64
		machine+=(-machine "virt,gic-version=3")
		cpu=cortex-a76 console=ttyAMA0 arguments=''
		;;
	armhf)
		use_newer_qemu arm arm
		machine+=(-machine "virt,highmem=off")
		cpu=cortex-a15 console=ttyAMA0 arguments=''
		;;
	s390x)
		use_newer_qemu s390x s390x
		machine+=(-machine s390-ccw-virtio)
		cpu=qemu console=ttysclp0 arguments='' bus=ccw
		;;
	ppc64el)
		use_newer_qemu ppc ppc64
		# The emulator has none of the workarounds for speculation, and says so unless told.
		machine+=(-machine
			"pseries,x-vof=on,cap-cfpc=broken,cap-sbbc=broken,cap-ibs=broken,cap-ccf-assist=off")
		cpu=power9 console=hvc0 arguments=''
		;;
	esac
	if [ -n "$icount" ]; then
		accel=tcg,thread=single
		machine+=(-icount "shift=0,sleep=off")
	fi
	arguments+=" console=$console console_msg_format=syslog quiet panic=-1 oops=panic"
	# With fixed addresses, the emulator translates a program's code once, not at each exec.
	arguments+=" norandmaps mitigations=off cryptomgr.notests log_buf_len=1M $boot $append"
	machine+=(-accel "$accel" -cpu "$cpu" -smp "$cpus" -m "$memory" -nodefaults -no-reboot
		-display none -kernel "$kernel_dir/image" -append "$arguments")
}

# qemu SECONDS INITRAMFS JOB OUT [OPTION...]: become QEMU. The console is on standard input and
# output, and the monitor reads the pipe JOB/monitor.in.
qemu()
{
	local seconds=$1 initramfs=$2 job=$3 out=$4 share tag path options shares=()

	shift 4
	for share in "host:readonly=on,:/" "job::$job" "out::$out"; do
		IFS=: read -r tag options path <<<"$share"
		options+=security_model=none,multidevs=remap
		shares+=(-fsdev "local,id=$tag,$options,path=${path//,/,,}"
			-device "virtio-9p-$bus,fsdev=$tag,mount_tag=$tag")
	done
	# QEMU holds a descriptor for each file that the guest has open.
	ulimit -n "$(ulimit -Hn)"
	exec timeout --foreground -k 5 "$seconds" "${machine[@]}" -initrd "$initramfs" \
		"${shares[@]}" -serial stdio -monitor "pipe:$job/monitor" "$@"
}

# open_pipes JOB: descriptor 3 writes to the console and 4 to the monitor.
open_pipes()
{
	mkfifo "$1/console.in" "$1/monitor.in"
	: >"$1/monitor.out"
	exec 3<>"$1/console.in" 4<>"$1/monitor.in"
}

make_initramfs()
{
	local count=10 module name

	mkdir -p tree/{bin,dev,job,modules}
	cp "${root%/}/bin/busybox" tree/bin
	cp "$guest/init" tree
	modprobe -d "$kernel_dir/root" -S "$(<"$kernel_dir/release")" -C /dev/null \
		--show-depends -a "virtio_$bus" 9pnet_virtio 9p overlay 2>/dev/null |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >modules || true
	while read -r module; do
		name=$((count++))-${module##*/}
		xz -dcf "$module" >"tree/modules/${name%.xz}"
	done <modules
	(cd tree && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
	rm -r tree modules
}

# Boot as far as init, and save the machine in the current directory. A boot can hang on a busy
# host; since no test has begun, it is tried again.
save_machine()
{
	local pid

	say "booting $kernel for the first time in this configuration"
	make_initramfs
	open_pipes .
	for _ in 1 2 3; do
		: >console
		qemu 300 initramfs "$PWD" "$PWD" <&3 >console 2>&1 &
		pid=$!
		while kill -0 $pid 2>/dev/null && ! grep -q "guest: booted" console; do
			sleep 0.1
		done
		if kill -0 $pid 2>/dev/null; then
			printf '%s\n' "migrate_set_parameter max-bandwidth 100G" \
				'migrate "exec:cat >state"' "info migrate" quit >&4
		fi
		if wait $pid && grep -q "status: completed" monitor.out; then
			return
		fi
	done
	tail -n 30 console >&2
	die "the $kernel kernel did not boot"
}

# find_saved_machine: set "saved" to the directory of this configuration's saved machine.
find_saved_machine()
{
	saved=$kernel_dir/saved/$({
		echo "${machine[@]}"
		cat "$guest/init" "$guest/qemu.sh"
		stat -c %Y "$(command -v "${machine[0]}")"
		# The guest has measured this processor's time-stamp counter.
		grep -m1 'model name' /proc/cpuinfo || true
	} | digest)
	cached "$saved" save_machine
	touch "$saved"
	find "$kernel_dir/saved" -mindepth 1 -maxdepth 1 -mtime +7 -exec rm -rf {} +
}
