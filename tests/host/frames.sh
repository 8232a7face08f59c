# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Writes packets and frames byte by byte, as docs/format.md and docs/streaming.md describe them.

# shellcheck disable=SC2034
BEGIN=1 PUT=2 APPEND=3 FINISH=4 REMOVE=5 CLOSE=6 TIME=9 WHOLE=0 CHUNK=1 SNAPSHOT=2
fixtures=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../fixtures")

# number BYTES VALUE: little-endian, unless $big_endian is set.
number()
{
	local i byte

	for ((i = 0; i < $1; i++)); do
		printf -v byte '\\x%02x' $((($2 >> 8 * (${big_endian:-0} ? $1 - 1 - i : i)) & 255))
		printf %b "$byte"
	done
}

# packet_head SIZE [NUMBER]: for records of four bytes.
packet_head()
{
	local value time=$((${2-0} << 22))

	number 4 0xc1fc1fc1
	number 4 0
	number 8 $((${2-0} << 31))
	number 4 0
	number 4 $((($1 - 72) / 4))
	for value in $time $((time + (1 << 22))) $(($1 * 8)) $(($1 * 8)) "${2-0}" 0; do
		number 8 "$value"
	done
}

# packet SIZE [NUMBER]: a header, and x's for records.
packet()
{
	packet_head "$@"
	printf '%*s' $(($1 - 72)) '' | tr ' ' x
}

# Metadata in which four x's are a record, and so are four zeros.
whole_metadata()
{
	local id order=${big_endian:+be}

	sed -e "s/byte_order = le/byte_order = ${order:-le}/" -e '/^} align(8);/q' \
		"$fixtures/released/traces/contexts/metadata"
	echo 'env { channel_0 = "c"; };
		stream { id = 0; packet.context := struct packet_context;
		event.header := struct event_header; };'
	for id in 0 $((0x787)) $((0x878)); do
		echo "event { name = \"e$id\"; id = $id; stream_id = 0; fields := struct { }; };"
	done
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
