# SPDX-License-Identifier: GPL-2.0
#
# Turn table.in, as "cpp -P -dD" prints it, into the macros of table.h:
#
#   SYSCALL_HAS_NATIVE  whether any call was found
#   SYSCALL_HAS_COMPAT  whether a 64-bit kernel has calls for 32-bit programs
#   SYSCALL_NUMBERS     one more than the highest number of any call
#   SYSCALL_TYPES(X)    X(type, is_pointer) for every type that a call may take by its name
#   SYSCALL_ROWS(X)     X(abi, number, name, entry, twin, shared, nr_args, prototype) for every call,
#                       as struct syscall_row explains them

function trim(text) {
	gsub(/[ \t]+/, " ", text)
	sub(/^ /, "", text)
	sub(/ $/, "", text)
	return text
}

function is_name(word, before) {
	return word !~ /^(\*|char|short|int|long|signed|unsigned|const)$/ && before != "enum" &&
	       !(before == "const" && word in typedefs)
}

# One parameter as "type\0name\0". Some have no name.
function parameter(text, position,    words, last, name) {
	gsub(/\*/, " * ", text)
	text = trim(text)
	last = split(text, words, " ")
	name = "arg" position
	if (last > 1 && is_name(words[last], words[last - 1])) {
		name = words[last]
		sub(/ [^ ]*$/, "", text)
	}
	gsub(/\* /, "*", text)
	if (text !~ /\*/) {
		sub(/^const /, "", text)
		if (text in typedefs)
			types[text] = typedefs[text]
	}
	return text "\\0" name "\\0"
}

function row(abi, number,    entry, twin, shared, generic, list, count, text, i) {
	if (!((abi, number) in entries && (abi, number) in names))
		return
	entry = entries[abi, number]
	if ((abi == "COMPAT" || entry ~ /^sys_ia32_/) && !(entry in prototypes)) {
		# An architecture's wrapper takes the arguments of the call that it wraps.
		generic = entry
		sub(/^(compat_)?sys_((ia32|aarch32|s390)_)?/, "sys_", generic)
		if (generic in prototypes)
			entry = generic
	}
	twin = entry
	sub(/^(compat_)?sys_/, "", twin)
	shared = entry ~ /^sys_/

	count = -1
	if (entry in prototypes)
		count = prototypes[entry] == "void" ? 0 : split(prototypes[entry], list, ",")
	text = ""
	for (i = 1; i <= count; i++)
		text = text parameter(list[i], i - 1)
	printf "\tX(SYSCALL_%s, %d, \"%s\", \"%s\", \"%s\", %d, %d, \"%s\") \\\n", abi, number,
	       names[abi, number], entries[abi, number], twin, shared, count, text
}

$1 == "#define" && $2 ~ /^SPOOR_SECTION_/ {
	section = substr($2, length("SPOOR_SECTION_") + 1)
	number = -1
	next
}

section != "PROTOTYPES" && $1 == "#define" && $2 ~ /^__NR/ {
	values[$2] = $3 in values ? values[$3] : $3
	if ($2 ~ /^__NR_/ && $2 !~ /^__NR_compat/ && !((section, values[$2]) in names))
		names[section, values[$2]] = substr($2, length("__NR_") + 1)
}

/^#/ {
	next
}

$1 == "SPOOR_ENTRY" {
	number = $2 == "next" ? number + 1 : $2 + 0
	if ($3 != "sys_ni_syscall") {
		entries[section, number] = $3
		has[section] = 1
		if (number >= numbers)
			numbers = number + 1
	}
	next
}

/typedef |^} / && match($0, /[A-Za-z0-9_]+;/) {
	typedefs[substr($0, RSTART, RLENGTH - 1)] = substr($0, RSTART - 1, 1) == "*"
}

# A prototype may take several lines, and its return type one of its own.
declaration != "" || /(^|long |_t |int )(compat_)?sys_[a-z0-9_]+ ?\(/ {
	declaration = declaration " " $0
	if ($0 !~ /[;{]/)
		next
	gsub(/__attribute__ ?\(\([a-z_]*(\([^)]*\))?\)\)/, "", declaration)
	if (match(declaration, /(compat_)?sys_[a-z0-9_]+ ?\([^()]*\) ?;/)) {
		split(substr(declaration, RSTART, RLENGTH), parts, /[()]/)
		prototypes[trim(parts[1])] = trim(parts[2])
	}
	declaration = ""
}

END {
	if (!numbers)
		print "spoor: no table of system calls is known for this architecture, so they " \
		      "are left out" >"/dev/stderr"
	print "/* Made by table.awk from the kernel's headers. */"
	print "#define SYSCALL_HAS_NATIVE " ("NATIVE" in has)
	print "#define SYSCALL_HAS_COMPAT " ("COMPAT" in has)
	print "#define SYSCALL_NUMBERS " (numbers ? numbers : 1)
	print "#define SYSCALL_ROWS(X) \\"
	for (number = 0; number < numbers; number++) {
		row("NATIVE", number)
		row("COMPAT", number)
	}
	print "\n#define SYSCALL_TYPES(X) \\"
	split("int,unsigned int,long,uint,s32,u32,s64,u64,__s32,__u32,__s64,__u64", plain, ",")
	for (i in plain)
		types[plain[i]] = 0
	for (type in types)
		print "\tX(" type ", " types[type] ") \\"
	print ""
}
