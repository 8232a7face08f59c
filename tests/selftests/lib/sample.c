// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sample.h"

int module_insert(const char *path, const char *parameters)
{
	int fd, err;

	CHECK(path);
	fd = MUST(open(path, O_RDONLY | O_CLOEXEC));
	err = ERRNO(syscall(SYS_finit_module, fd, parameters, 0));
	close(fd);
	return err;
}

int module_remove(const char *name)
{
	return ERRNO(syscall(SYS_delete_module, name, O_NONBLOCK));
}

int test_module_insert(const char *name, const char *parameters)
{
	CHECK(getenv("SPOOR_TEST_MODULES"));
	return module_insert(format("%s/%s.ko", getenv("SPOOR_TEST_MODULES"), name), parameters);
}

int sample_insert(long generation)
{
	return test_module_insert("spoor_sample", format("generation=%ld", generation));
}

/* Unless it is there already. It may stay when the test ends. */
void sample_load(void)
{
	if (!access(SAMPLE_PARAMETERS, F_OK))
		return;
	errno = sample_insert(0);
	if (errno)
		fail("cannot load the sample module: %m");
}

void sample_trace_start(struct sample_trace *trace)
{
	sample_load();
	pin_to_cpu(0);
	trace->session = session_create(0);
	trace->channel = channel_create(trace->session, 0, 1 << 17, 4);
	trace->cursor = cursor_on_channel(trace->channel);
	session_start(trace->session);
}

/* Returns the cursor, before the first record. */
struct cursor *sample_trace_stop(struct sample_trace *trace)
{
	session_stop(trace->session);
	channel_drain(trace->channel);
	return &trace->cursor;
}

int sample_add(struct channel *channel, const char *event)
{
	return channel_add(channel, SPOOR_PROBE_TRACEPOINT, format("spoor_sample:%s", event));
}

void sample_fire(const char *fmt, ...)
{
	int fd = MUST(open(SAMPLE_PARAMETERS "/fire", O_WRONLY | O_CLOEXEC));
	char command[80];
	va_list args;

	va_start(args, fmt);
	vsnprintf(command, sizeof(command), fmt, args);
	va_end(args);
	MUST(write(fd, command, strlen(command)));
	close(fd);
}

/* The references that keep spoor.ko loaded: one for each of its open files. */
long spoor_users(void)
{
	return atol(read_file("/sys/module/spoor/refcnt", NULL));
}
