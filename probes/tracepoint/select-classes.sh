#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# select-classes.sh HEADER.h OBJECT SYMVERS COMPILER...
#
# Stands in for the compiler of one of the kernel's event headers. It writes the
# object's source and compiles it, and while that fails it leaves out the classes
# that a module cannot have: those that need a private type, which the compiler
# names, and those that need a forbidden symbol, which the relocations name.
# What is left out is served by the bridge, so at worst the object has no events.

path=$1 object=$2 symvers=$3
shift 3
header=$(basename "$path" .h)
source=${object%.o}.c errors=${object%.o}.errors log=${object%.o}.log
skipped=
export LC_ALL=C

write_source() {
	# A structure that first appeared in a prototype would cost the whole header.
	grep -o 'struct [a-z0-9_]* \*' "$path" | sed 's/ \*/;/' | sort -u
	echo "#define SPOOR_HEADER \"$path\""
	echo "#define SPOOR_HEADER_$header"
	echo "#define SPOOR_LOOKUP spoor_lookup_$header"
	for class in $skipped; do
		echo "#define SPOOR_SKIP_$class 1"
	done
	echo '#include "probes/tracepoint/expand.h"'
}

write_nothing() {
	echo '#include "probes/tracepoint/compiled.h"'
	echo "spoor_lookup_t spoor_lookup_$header;"
	echo "struct spoor_compiled spoor_lookup_$header(const char *system, const char *name)"
	echo '{ return (struct spoor_compiled){}; }'
}

# Each error belongs to the function of ours that it is in, which only GCC names,
# or else to the class that the header names at or before its line.
classes_with_errors() {
	awk -v header="/$header.h:" '
	function class_at(file, line,    text, n, class) {
		while (n++ < line && (getline text < file) > 0)
			if (sub(/^(TRACE_EVENT|DECLARE_EVENT_CLASS|DEFINE_EVENT)[A-Z_]*\( */, "", text)) {
				sub(/[^A-Za-z0-9_].*/, "", text)
				class = text
			}
		close(file)
		return class
	}
	/In function|At top level/ {
		inside = $0
		if (sub(/.*spoor_(size|probe|check)_/, "", inside))
			sub(/(__as__|[^A-Za-z0-9_]).*/, "", inside)
		else
			inside = ""
	}
	/: (fatal )?error: / { unplaced = 1 }
	/: warning: / { unplaced = 0 }
	unplaced && inside != "" { print inside; unplaced = 0 }
	unplaced && $1 ~ /trace\// && index($1, header) {
		split($0, place, ":")
		print class_at(place[1], place[2] + 0)
		unplaced = 0
	}' "$errors"
}

# What only another module exports would make spoor depend on that module, and a
# probe of ours takes no lock.
forbidden_symbols() {
	${NM:-nm} -u "$object" | awk -F '\t' -v symvers="$symvers" '
	FILENAME == symvers {
		if ($3 == "vmlinux" && $5 == "" && $2 !~ /^(_raw_|rt_)(spin|read|write)_|^(mutex|down)_/)
			allowed[$2]
		next
	}
	{ sub(/.* /, "") }
	!($0 in allowed) && !/^(spoor_|ring_|_GLOBAL_OFFSET_TABLE_$|\.TOC\.$)/ || /^ring_buffer_/
	' "$symvers" -
}

# classes_that_use SYMBOLS: follows references from function to function, in an
# object that has a section for each.
classes_that_use() {
	${OBJDUMP:-objdump} -r "$object" | SYMBOLS=$1 awk '
	function plain(name) {
		sub(/[-+]0x.*/, "", name)
		sub(/^\.text\.(unlikely\.)?/, "", name)
		sub(/\.(cold|part|isra|constprop).*/, "", name)
		return name
	}
	BEGIN {
		for (i = split(ENVIRON["SYMBOLS"], symbols); i; i--)
			bad[symbols[i]]
	}
	/^RELOCATION RECORDS/ { section = substr($4, 2, length($4) - 3); from = plain(section) }
	# There, a static key follows the code that tests it.
	section == "__jump_table" && $3 ~ /^\.text/ { from = plain($3); next }
	$2 ~ /^R_/ { user[++n] = from; used[n] = plain($3) }
	END {
		do {
			grew = 0
			for (i = 1; i <= n; i++)
				if (used[i] in bad && !(user[i] in bad)) {
					bad[user[i]]
					grew = 1
				}
		} while (grew)
		for (name in bad)
			if (sub(/^spoor_probe_/, "", name))
				print name
	}'
}

has_probes() {
	${NM:-nm} "$object" | grep -q ' spoor_probe_'
}

: >"$log"
for _ in 1 2 3 4 5 6; do
	write_source >"$source"
	if ! "$@" 2>"$errors"; then
		cat "$errors" >>"$log"
		found=$(classes_with_errors)
	elif symbols=$(forbidden_symbols) && [ -n "$symbols" ]; then
		echo "$symbols" | sed 's/^/a probe must not use /' >>"$log"
		"$@" -ffunction-sections 2>>"$log"
		found=$(classes_that_use "$symbols")
	elif [ -s "$log" ] && ! has_probes; then
		break
	else
		cat "$errors" >&2
		exit 0
	fi
	before=$skipped
	skipped=$(printf '%s\n' "$skipped" "$found" | grep . | sort -u)
	[ "$skipped" != "$before" ] || break
done

echo "spoor: $header.h is left out, so its events will be bridged; $(realpath "$log") says why" >&2
write_nothing >"$source"
exec "$@"
