#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# select-classes.sh HEADER OUTPUT SYMVERS COMPILER...
#
# Writes the C file that compiles one of the kernel's event headers, less the
# classes that a module cannot have: those that need a private type, which the
# compiler names, and those that need a symbol that is not exported, which the
# object's relocations name. What is left out is served by the bridge, so this
# never fails; at worst the file has no events.

header=$1 output=$2 symvers=$3
shift 3
trial=${output%.c}_trial
skipped=
export LC_ALL=C
trap 'rm -f "$trial.c" "$trial.o" "$trial.log" "$trial.su"' EXIT

case $header in
irq_vectors) path=asm/trace/$header.h ;;
*) path=trace/events/$header.h ;;
esac

# What a header expects its user to have included.
case $header in
block) needs=linux/blk-mq.h ;;
filemap) needs=linux/pagemap.h ;;
kmem | vmscan) needs="linux/mm.h linux/mm_inline.h" ;;
skb | sock) needs=net/sock.h ;;
writeback) needs="linux/backing-dev.h linux/memcontrol.h linux/pagemap.h" ;;
*) needs= ;;
esac

write_events() {
	for file in $needs; do
		echo "#include <$file>"
	done
	echo "#define SPOOR_HEADER <$path>"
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

# Each error belongs to the function of ours that it is in, or else to the class
# that the header defines at or before its line.
classes_with_errors() {
	awk -v path="$path" '
	function class_at(file, line,    text, n, class) {
		while (n++ < line && (getline text < file) > 0)
			if (sub(/^(TRACE_EVENT|DECLARE_EVENT_CLASS)[A-Z_]*\( */, "", text)) {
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
	unplaced && index($1, path ":") {
		split($0, place, ":")
		print class_at(place[1], place[2] + 0)
	}' "$trial.log"
}

# Follows references from function to function. Prints "?" if a symbol is
# missing that no class accounts for.
classes_with_missing_symbols() {
	{
		awk -F '\t' '$3 == "vmlinux" && $5 == "" { print "exported", $2 }' "$symvers"
		"${NM:-nm}" -u "$trial.o" | awk '{ print "needed", $2 }'
		"${OBJDUMP:-objdump}" -r "$trial.o"
	} | awk '
	function plain(name) {
		sub(/[-+]0x.*/, "", name)
		sub(/^\.text\.(unlikely\.)?/, "", name)
		sub(/\.(cold|part|isra|constprop).*/, "", name)
		return name
	}
	$1 == "exported" { exported[$2]; next }
	$1 == "needed" {
		if (!($2 in exported) && $2 !~ /^(spoor_|ring_(publish|reserve_slow)$|_GLOBAL_OFF)/) {
			bad[$2]
			missing = 1
		}
		next
	}
	/^RELOCATION RECORDS/ { from = plain(substr($4, 2, length($4) - 3)); next }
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
			if (sub(/^spoor_probe_/, "", name)) {
				print name
				missing = 0
			}
		if (missing)
			print "?"
	}' || echo '?'
}

for _ in 1 2 3 4 5 6; do
	write_events >"$trial.c"
	if "$@" -g0 -ffunction-sections -c -o "$trial.o" "$trial.c" 2>"$trial.log"; then
		found=$(classes_with_missing_symbols | sort -u)
		if [ -z "$found" ]; then
			write_events >"$output"
			exit
		fi
	else
		found=$(classes_with_errors | sort -u)
	fi
	case $found in '' | *'?'*) break ;; esac
	skipped="$skipped $found"
done
write_nothing >"$output"
