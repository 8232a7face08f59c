// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "tools/record/failure.h"
#include "tools/record/wakeup.h"

static atomic_bool failed;
static struct spoor_error cause;

/**
 * remedy_for() - say what to do about an error that may strike anywhere
 * @err: a positive errno
 *
 * Return: text to put at the end of a message, which may be empty.
 */
const char *remedy_for(int err)
{
	switch (err) {
	case EMFILE:
	case ENFILE:
		return "; raise the limit of open files (ulimit -n), or record fewer CPUs or channels";
	case ENOMEM:
		return "; free some memory, or lower --subbuf-size or --subbufs";
	case ENOSPC:
	case EDQUOT:
		return "; make room, or bound the trace with --rotate-size and --keep";
	case EFBIG:
		return "; raise the limit on a file's size (ulimit -f), or use --rotate-size";
	case EPIPE:
	case ECONNRESET:
		return "; the receiver has gone, and has all up to the last whole packet";
	default:
		return "";
	}
}

/**
 * die_of() - end the program, before tracing has started
 * @action: what could not be done, to follow "cannot"
 * @err: a positive errno
 */
void die_of(const char *action, int err)
{
	die("cannot %s: %s%s", action, strerror(err), remedy_for(err));
}

/**
 * fail_recording() - end the recording, from any thread; only the first cause is kept
 * @format: the cause and the remedy, as for printf()
 */
void fail_recording(const char *format, ...)
{
	va_list arguments;

	if (atomic_exchange(&failed, true))
		return;
	va_start(arguments, format);
	vsnprintf(cause.text, sizeof(cause.text), format, arguments);
	va_end(arguments);
	wake_main_thread();
}

/**
 * check_output() - end the recording if an operation on its output has failed
 * @name: the output's
 * @err: what the operation returned
 *
 * Return: true if it succeeded.
 */
bool check_output(const char *name, int err)
{
	if (err)
		fail_recording("cannot write to %s: %s%s", name, strerror(-err), remedy_for(-err));
	return !err;
}

bool recording_failed(void)
{
	return failed;
}

/**
 * failure_cause() - find out why the recording failed, once the consumers have stopped
 *
 * Return: the cause and the remedy, or NULL if it has not failed.
 */
const char *failure_cause(void)
{
	return failed ? cause.text : NULL;
}
