#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The real DKMS on spoor's source, in a mount namespace that hides all of the machine's own state.
#
# The kernels are stand-ins with Debian's configuration. Their "build" only notes the last line of
# Kbuild in an empty module, which is never loaded. "make package-test" builds the real one.

# shellcheck disable=SC2317
if [ $# = 0 ]; then
	real=$(tests/guest/kernel 6.1)/build || exit
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	unshare=(unshare --mount)
	[ "$(id -u)" = 0 ] || unshare+=(--map-root-user)
	"${unshare[@]}" "$0" "$work" "$real"
	exit
fi
work=$1 real=$2 running=$(uname -r) other=6.1.0-other
PATH=$PATH:/usr/sbin
unset MAKEFLAGS MFLAGS MAKELEVEL

hide_the_machine()
{
	local dir

	[ /lib -ef /usr/lib ]
	mount -t tmpfs none "$work"
	mkdir "$work"/{upper,overlay,source}
	cp -R Makefile Kbuild abi lib module probes packaging "$work/source"
	# /lib/modules may not exist, and must not be made outside this namespace.
	mount -t overlay -o "lowerdir=/usr/lib,upperdir=$work/upper,workdir=$work/overlay" none /usr/lib
	mkdir -p /usr/lib/modules
	for dir in /usr/lib/modules /usr/src /var/lib /etc/dkms /boot /sys; do
		mount -t tmpfs none $dir
	done
	mkdir -p /var/lib/dkms /etc/dkms/framework.conf.d /sys/module/module/parameters

	# To "spoor status", this is a kernel that wants signatures and trusts no key.
	echo Y >/sys/module/module/parameters/sig_enforce
	[ ! -e /proc/keys ] || mount --bind /dev/null /proc/keys
	echo ID=debian >"$work/os-release"
	mount --bind "$work/os-release" /etc/os-release
}

# add_kernel RELEASE [OPTION]: its headers, without that option.
add_kernel()
{
	local build=/lib/modules/$1/build

	mkdir -p "$build"/{include,scripts}
	grep -v "^${2-}=" "$real/.config" >"$build/.config"
	ln -s "$real/scripts/sign-file" "$build/scripts"
	cat >"$build/Makefile" <<-'EOF'
		modules: ; printf 'vermagic=%s \0note=%s\0' $(KERNELRELEASE) "$$(tail -n 1 $(M)/Kbuild)" \
			>$(M)/info && objcopy -I binary -O elf64-x86-64 --rename-section .data=.modinfo \
			$(M)/info $(M)/spoor.ko
	EOF
}

module()
{
	echo "/lib/modules/$1/updates/dkms/spoor.ko"
}

# install_source NOTE [VARIABLE...]
install_source()
{
	echo "# $1" >>"$work/source/Kbuild"
	make -s -C "$work/source" install-dkms "${@:2}"
}

# has KERNEL NOTE
has()
{
	[ "$(modinfo -F note "$(module "$1")")" = "# $2" ]
}

serves_a_new_kernel()
{
	add_kernel "$running"
	touch "$work/source/module/gone.c"
	install_source first && has "$running" first &&
		add_kernel $other && /etc/kernel/postinst.d/dkms $other && has $other first
}

# skips RELEASE WORDS [OPTION]: the hook that a kernel's package runs succeeds, and says why.
skips()
{
	local output status=0

	add_kernel "$1" "${3-}"
	output=$(/etc/kernel/postinst.d/dkms "$1" 2>&1) || status=$?
	echo "$output"
	[[ $status = 0 && $output == *"skips kernel $1"*"$2"* && ! -e $(module "$1") ]] || return
	# The postinst of spoor-dkms goes on after this status alone.
	dkms build "$(basename /usr/src/spoor-* | tr - /)" -k "$1"
	[ $? = 77 ]
}

skips_an_old_kernel()
{
	skips 5.10.0-30-amd64 "6.1 or later" && skips 6.0.12 "6.1 or later"
}

# Every option for whose lack Kbuild refuses a kernel.
skips_a_kernel_that_lacks_an_option()
{
	local option

	for option in CONFIG_MODULES $(grep -B1 '^..error ' Kbuild | sed -n 's/^ifndef //p'); do
		skips "6.1.0-${option#*_}" "$option" "$option" || return
	done
	[ -d /lib/modules/6.1.0-EVENT_TRACING ]
}

serves_later_versions()
{
	local release

	for release in 6.10.0 10.0.1; do
		add_kernel $release
		/etc/kernel/postinst.d/dkms $release && has $release first &&
			dkms remove "$(basename /usr/src/spoor-* | tr - /)" -k $release || return
	done
}

installs_a_changed_source()
{
	rm "$work/source/module/gone.c"
	install_source second && has "$running" second && has $other second &&
		! ls /usr/src/spoor-*/module/gone.c &&
		install_source third PREFIX=/usr && has "$running" third && has $other third
}

# make_key KEY CERTIFICATE: all have one name, so that only the serial number tells them apart.
make_key()
{
	mkdir -p "${1%/*}"
	openssl req -new -x509 -nodes -subj "/CN=DKMS module signing key" -newkey rsa:2048 \
		-keyout "$1" -outform DER -out "$2" 2>/dev/null
}

# advises WORDS: about the module as DKMS now signs it.
advises()
{
	local package

	package=$(basename /usr/src/spoor-* | tr - /)
	dkms unbuild "$package" && dkms install "$package" || return
	spoor status "$(module "$running")" | tee -a /dev/stderr | grep -qF "$1"
}

names_debians_key()
{
	advises "'mokutil --import /var/lib/dkms/mok.pub'"
}

names_ubuntus_key()
{
	echo ID=ubuntu >/etc/os-release
	make_key /var/lib/shim-signed/mok/MOK.{priv,der}
	advises "'mokutil --import /var/lib/shim-signed/mok/MOK.der'"
}

names_a_configured_key()
{
	make_key /var/lib/own/key.{priv,der}
	printf '%s\n' mok_signing_key=/var/lib/own/key.priv 'mok_certificate="/var/lib/own/key.der"' \
		>/etc/dkms/framework.conf.d/own.conf
	advises "'mokutil --import /var/lib/own/key.der'"
}

names_no_key_that_did_not_sign()
{
	rm /var/lib/own/key.der
	spoor status "$(module "$running")" | tee -a /dev/stderr | grep -qF "with 'mokutil --import'."
}

# Nothing below may run unless every mount is in place.
set -e
[ "$(readlink /proc/self/ns/mnt)" != "$(readlink /proc/$PPID/ns/mnt)" ]
hide_the_machine
set +e

echo "TAP version 13"
if [[ $running == [0-5].* || $running == 6.0.* ]]; then
	echo "1..0 # SKIP DKMS would skip this machine's kernel, which is older than 6.1"
	exit 4
fi
tests=(serves_a_new_kernel skips_an_old_kernel skips_a_kernel_that_lacks_an_option
	serves_later_versions installs_a_changed_source names_debians_key names_ubuntus_key
	names_a_configured_key names_no_key_that_did_not_sign)
echo "1..${#tests[@]}"
number=0
for name in "${tests[@]}"; do
	verdict=ok
	if ! "$name" >"$work/log" 2>&1; then
		sed 's/^/# /' "$work/log"
		verdict="not ok"
	fi
	echo "$verdict $((++number)) $name"
done
