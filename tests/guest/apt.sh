# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154
#
# Debian packages of any suite and architecture, fetched without touching the machine's own apt
# state.

# mirror LABEL: the address from which this machine takes one of Debian's archives.
mirror()
{
	local uri

	# shellcheck disable=SC2016
	uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p)
	if [ -z "$uri" ]; then
		"$guest/install" --update
		# shellcheck disable=SC2016
		uri=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p)
	fi
	[ -n "$uri" ] || die "apt has no source labelled $1; add that archive to its sources"
	echo "$uri"
}

# sources SUITE: the lines of a sources.list.
sources()
{
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	local base=${1%-backports} main security

	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	echo "$deb $main $base main"
	echo "$deb $security $base-security main"
	[ "$base" = "$1" ] || echo "$deb $main $1 main"
}

# apt_open SUITE ARCH: point apt-get and apt-cache at fresh lists under ./apt.
apt_open()
{
	unset APT_CONFIG
	mkdir -p apt/lists/partial apt/archives/partial apt/none
	sources "$1" >apt/sources.list
	: >apt/status
	cat >apt/config <<-EOF
		APT::Architecture "$2";
		APT::Architectures { "$2"; };
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
		Acquire::Retries "3";
		Dir::Cache "$PWD/apt";
		Dir::Etc::SourceList "$PWD/apt/sources.list";
		Dir::Etc::SourceParts "$PWD/apt/none";
		Dir::State "$PWD/apt";
		Dir::State::status "$PWD/apt/status";
	EOF
	[[ $1 != *-backports ]] || echo "APT::Default-Release \"$1\";" >>apt/config
	export APT_CONFIG=$PWD/apt/config
	logged apt/log apt-get update --error-on=any
}

apt_close()
{
	unset APT_CONFIG
	rm -rf apt
}

# apt_unpack DIR PACKAGE...: unpack packages, without what they depend on.
apt_unpack()
{
	local dir=$1 deb

	shift
	mkdir -p "$dir" apt/debs
	(cd apt/debs && logged ../log apt-get download "$@")
	for deb in apt/debs/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x -C "$dir" --keep-directory-symlink
		rm "$deb"
	done
}
