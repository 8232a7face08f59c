/* SPDX-License-Identifier: GPL-2.0 */
/* Names for errors and signals, as the traced machine numbers them, and for tasks' states. */
#ifndef SPOOR_DECODE_DICTIONARY_H
#define SPOOR_DECODE_DICTIONARY_H

#include "tools/decode/names.h"

/* How an architecture numbers its errors. */
enum abi {
	ABI_OTHER, /* in a way of its own, as MIPS and SPARC do; they are printed raw */
	ABI_GENERIC,
};

static inline bool is_error(int64_t result)
{
	return result < 0 && result >= -4095;
}

/* @architecture is as "uname -m" prints it. */
enum abi dictionary_abi(const char *architecture);

/* The name of the error in a system call's result, or NULL if it is no error or has no name. */
const char *dictionary_error(enum abi abi, int64_t result);

/* A signal's name, such as "SIGSEGV", or NULL. */
const char *dictionary_signal(enum abi abi, int64_t number);

/* A softirq's name, such as "NET_RX", or NULL. */
const char *dictionary_softirq(uint64_t number);

#define WAIT_STATUS_SIZE 48

/* Spells a status of wait(): "exited with 1", "killed by SIGSEGV". Returns @buffer. */
const char *format_wait_status(char buffer[WAIT_STATUS_SIZE], enum abi abi, int status);

/* The names of the values of an event's field, which last for ever; or NULL. */
const struct names *dictionary_field(const char *event, const char *field);

#endif
