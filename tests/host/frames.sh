# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Writes packets and frames byte by byte, as docs/format.md and docs/streaming.md describe them.

# shellcheck disable=SC2034
BEGIN=1 PUT=2 APPEND=3 FINISH=4 REMOVE=5 CLOSE=6 WHOLE=0 CHUNK=1 SNAPSHOT=2

# number BYTES VALUE: little-endian, unless $big_endian is set.
number()
{
	local i byte

	for ((i = 0; i < $1; i++)); do
		printf -v byte '\\x%02x' $((($2 >> 8 * (${big_endian:-0} ? $1 - 1 - i : i)) & 255))
		printf %b "$byte"
	done
}

# packet SIZE [NUMBER]: a header, and x's for records.
packet()
{
	local value time=$((2 * ${2-0} + 1))

	number 4 0xc1fc1fc1
	number 4 0
	for value in 0 0 $time $((time + 1)) $(($1 * 8)) $(($1 * 8)) "${2-0}" 0; do
		number 8 "$value"
	done
	printf '%*s' $(($1 - 72)) '' | tr ' ' x
}

greeting()
{
	printf '\x89spoor\n\x01'
}

# frame TYPE KIND NUMBER [NAME PAYLOAD_SIZE]: the payload is for the caller to write.
frame()
{
	local name=${4-} big_endian=0

	number 1 "$1"
	number 1 "$2"
	number 2 ${#name}
	number 4 "$3"
	number 8 "${5-0}"
	printf %s "$name"
}

METADATA='env { tracer_name = "spoor"; };'

# opening KIND NUMBER: a trace with its metadata and one packet of 100 bytes in the file c_0.
opening()
{
	frame $BEGIN "$1" "$2"
	frame $PUT "$1" "$2" metadata ${#METADATA}
	printf %s "$METADATA"
	frame $APPEND "$1" "$2" c_0 100
	packet 100
}
