# SPDX-License-Identifier: GPL-2.0
#
# awk -f constants.awk constants.list HEADERS: write the tables of the list in C. HEADERS is the
# output of "cc -E -dD", which has both the macros and the declarations.

function consider(name, definition,    i, text)
{
	# Another name for a constant adds nothing. libc defines members of enumerations as themselves.
	if (definition ~ /^[A-Za-z_][A-Za-z0-9_]*$/)
		return
	text = name "=" definition
	for (i = 1; i <= nr_lines; i++) {
		if (text !~ takes[i] || (leaves[i] && text ~ leaves[i]) || (table[i], name) in taken)
			continue
		taken[table[i], name] = definition
		members[table[i]] = members[table[i]] " " name
	}
}

# An ioctl's number has the size of its argument, which the headers do not always declare.
function compiles(definition)
{
	if (!match(definition, /struct[A-Za-z0-9_]+/))
		return 1
	return substr(definition, RSTART + 6, RLENGTH - 6) in structures
}

NR == FNR {
	if (/^#/ || !NF)
		next
	if (!($1 in members))
		tables[++nr_tables] = $1
	members[$1] = ""
	table[++nr_lines] = $1
	takes[nr_lines] = "^(" $2 ")"
	leaves[nr_lines] = NF > 2 ? "^(" $3 ")" : ""
	next
}

$1 == "#define" && $2 ~ /^[A-Z][A-Za-z0-9_]*$/ && NF > 2 {
	definition = ""
	for (word = 3; word <= NF; word++)
		definition = definition $word
	consider($2, definition)
}

/^#/ { next }

$1 == "struct" && (NF == 2 || $3 == "{") { structures[$2] }

/^(typedef )?enum( [a-z_0-9]+)? *[{]?$/ { enumeration = "enum:" $2 }

/[}]/ { enumeration = "" }

enumeration && $1 ~ /^[A-Z][A-Za-z0-9_]*,?$/ && $3 !~ /^[A-Z_]/ {
	sub(/,/, "", $1)
	consider($1, enumeration)
}

END {
	for (t = 1; t <= nr_tables; t++) {
		print "static const struct spoor_name " tables[t] "[] = {"
		count = split(members[tables[t]], names, " ")
		for (n = 1; n <= count; n++)
			if (compiles(taken[tables[t], names[n]]))
				print "\t{ \"" names[n] "\", (uint64_t)(" names[n] ") },"
		print "\t{},\n};"
	}
}
