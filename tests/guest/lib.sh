# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# What the harness's scripts share: paths, the cache, and the table of kernels.

set -euo pipefail
shopt -s inherit_errexit

guest=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
top=${guest%/tests/guest}
build=$(cd "$top" && realpath -m "${B:-build}")
cache=$(realpath -m "${SPOOR_CACHE:-$HOME/.cache/spoor}")
PATH=$PATH:/usr/sbin:/sbin

kernel_names="6.1 6.12 6.12-full 6.12-rt 7.x debug 7.x-debug clang compat 686 arm64 s390x ppc64el armhf"

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$@"
	exit 125
}

# select_kernel NAME: describe a kernel in variables, without fetching it.
#   kernel_dir  its place in the cache      flavour  the suffix of Debian's meta-packages
#   suite       the suite that has them     boot     its own kernel arguments
#   arch        Debian's name for the CPU   triplet  the cross compiler's, if one is needed
#   source_suite, configs  for a kernel that is built here: whose source, and its files of options
#   llvm        the suffix of LLVM's programs, if those build it
#   kernel_build, user_build  where modules and programs for it are built
#   tools       where its "spoor" is; for "compat", which is 6.1, that is a 32-bit program
select_kernel()
{
	local stored=$1

	kernel=$1 suite=bookworm arch=amd64 flavour='' boot='' triplet='' karch=''
	source_suite='' configs=() llvm=''
	case $kernel in
	6.1) flavour=amd64 ;;
	6.12) flavour=6.12-amd64 ;;
	6.12-full) flavour=6.12-amd64 stored=6.12 boot=preempt=full ;;
	6.12-rt) flavour=6.12-rt-amd64 ;;
	7.x) flavour=amd64 suite=trixie-backports ;;
	debug) source_suite=bookworm configs=("$guest"/{built,debug,debug-memory}.config) ;;
	7.x-debug) source_suite=trixie-backports configs=("$guest"/{built,debug}.config) ;;
	clang) source_suite=bookworm configs=("$guest"/{built,clang}.config) llvm=-19 ;;
	compat) flavour=amd64 stored=6.1 ;;
	arm64) flavour=arm64 arch=arm64 karch=arm64 triplet=aarch64-linux-gnu ;;
	s390x) flavour=s390x arch=s390x karch=s390 triplet=s390x-linux-gnu ;;
	ppc64el) flavour=powerpc64le arch=ppc64el karch=powerpc triplet=powerpc64le-linux-gnu ;;
	686) flavour=686-pae arch=i386 karch=x86 triplet=i686-linux-gnu ;;
	armhf) flavour=armmp arch=armhf karch=arm triplet=arm-linux-gnueabihf ;;
	*) die "no kernel is named '$kernel'; choose from: $kernel_names" ;;
	esac
	kernel_dir=$cache/kernels/$stored
	kernel_build=$build/kernels/$stored
	user_build=$build${triplet:+/$arch}
	tools=$user_build/tools
	[ "$kernel" != compat ] || tools=$build/compat/i386/tools
}

# cached DIR COMMAND...: unless DIR is complete, empty it and run COMMAND there. Whoever comes
# second waits for the first, and what an interrupted run left is never taken for complete.
cached()
{
	local dir=$1

	shift
	[ ! -e "$dir/.complete" ] || return 0
	mkdir -p "${dir%/*}"
	(
		flock 9
		[ ! -e "$dir/.complete" ] || exit 0
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir"
		"$@" >&2 9>&-
		touch "$dir/.complete"
	) 9>"$dir.lock"
}

# logged FILE COMMAND...: keep COMMAND's output in FILE, and show its end on failure.
logged()
{
	local log=$1

	shift
	"$@" >"$log" 2>&1 && return
	tail -n 40 "$log" >&2
	die "$1 failed; all its output is in $(realpath "$log")"
}

digest()
{
	sha256sum | cut -c-16
}

# The lines of a list, without comments and blank lines.
list()
{
	sed -e 's/^#.*//' -e '/^[[:space:]]*$/d' "$@"
}
