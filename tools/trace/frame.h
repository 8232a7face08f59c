/* SPDX-License-Identifier: GPL-2.0 */
/* What "spoor record -o -" writes: a greeting, then frames. See docs/streaming.md. */
#ifndef SPOOR_TRACE_FRAME_H
#define SPOOR_TRACE_FRAME_H

#include <stdint.h>

/* The last byte is the version. */
#define FRAME_GREETING	    "\x89spoor\n\x01"
#define FRAME_GREETING_SIZE 8

#define FRAME_MAX_PAYLOAD (1U << 30)

/* One for each operation of struct trace_output. */
enum frame_type {
	FRAME_BEGIN = 1,
	FRAME_PUT,
	FRAME_APPEND,
	FRAME_FINISH,
	FRAME_REMOVE,
	FRAME_CLOSE,
	FRAME_SHARE,
	FRAME_LINK,
	FRAME_TIME,
};

/**
 * struct frame - a frame's header, little-endian; a name and a payload follow
 * @type: enum frame_type
 * @kind: of the trace, enum trace_kind
 * @name_size: in bytes, with no NUL
 * @number: of the trace
 * @payload_size: in bytes
 */
struct frame {
	uint8_t type;
	uint8_t kind;
	uint16_t name_size;
	uint32_t number;
	uint64_t payload_size;
};

#endif
