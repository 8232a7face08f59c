#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "make install" puts under DESTDIR is whole and usable. "make package-test" covers the module.

# shellcheck disable=SC2317
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
prefix=$root/opt/spoor
number=0

installs()
{
	tests/guest/umake amd64 -s install DESTDIR="$root" PREFIX=/opt/spoor KDIR=/nowhere &&
		[ "$(ls "$root")" = opt ] && [ -x "$prefix/bin/spoor" ]
}

finds_the_reader()
{
	ln -s "$prefix/bin/spoor" "$root/link" && [[ $("$root/link" print --help) == Usage* ]]
}

builds_the_documented_program()
{
	local flags

	read -ra flags < <(PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH=$prefix/lib/pkgconfig \
		pkg-config --cflags --libs libspoor)
	awk '/^```/ { inside = !inside; next } inside' docs/library.md >"$root/count.c"
	cc -std=c99 -pedantic -Wall -Werror -o "$root/count" "$root/count.c" "${flags[@]}" &&
		[[ $(LD_LIBRARY_PATH=$prefix/lib ldd "$root/count") == *"$prefix/lib/libspoor.so.1 "* ]]
}

exports_and_documents_the_header()
{
	local calls call

	calls=$(sed -n 's/^int \(spoor_[a-z_]*\)(.*/\1/p' tools/libspoor/spoor.h | sort)
	diff <(echo "$calls") <(nm -D --defined-only "$prefix/lib/libspoor.so" |
		sed -n 's/.* T \(.*\)@@SPOOR_.*/\1/p' | sort) || return
	for call in ${calls//_sized/}; do
		grep -q "int $call(" "$prefix/share/man/man3/$call.3" || return
	done
}

has_a_manual_for_each_command()
{
	local command

	for command in $(spoor --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
		ls "$prefix/share/man/man1/spoor-$command.1" || return
	done
}

has_what_the_manual_links_to()
{
	local page link links=0

	for page in "$prefix"/share/doc/spoor/{README.md,docs/*.md}; do
		while read -r link; do
			ls "${page%/*}/$link" || return
			links=$((links + 1))
		done < <(grep -oP '\]\(\K[\w./-]+(?=[#)])' "$page")
	done
	[ $links -gt 0 ]
}

# completes LINE WORD: that is the one thing offered at the end of the line.
completes()
{
	local offered

	offered=$(COMP_LINE=$1 bash -c '. /usr/share/bash-completion/bash_completion
		. "$0"
		read -ra COMP_WORDS <<<"$COMP_LINE"
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMP_POINT=${#COMP_LINE}
		_spoor
		echo "${COMPREPLY[*]}"' "$prefix/share/bash-completion/completions/spoor")
	echo "$1: $offered"
	[ "$offered" = "$2" ]
}

completes_commands_and_options()
{
	completes "spoor sn" snapshot && completes "spoor record --overw" --overwrite &&
		completes "spoor export --to p" "perfetto pprof"
}

tests=(installs finds_the_reader builds_the_documented_program exports_and_documents_the_header
	has_a_manual_for_each_command has_what_the_manual_links_to completes_commands_and_options)
echo "TAP version 13"
echo "1..${#tests[@]}"
for name in "${tests[@]}"; do
	if "$name" >"$root.log" 2>&1; then
		echo "ok $((++number)) $name"
	else
		sed 's/^/# /' "$root.log"
		echo "not ok $((++number)) $name"
	fi
done
rm "$root.log"
