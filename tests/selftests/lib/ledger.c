// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "ledger.h"

#define POLL_MS 10

/* For a test that names its files by relative paths. */
void enter_scratch_dir(void)
{
	MUST(chdir(scratch_dir()));
	/* Starting Python takes longer than reading most traces. */
	setenv("LIBBABELTRACE2_DISABLE_PYTHON_PLUGINS", "1", 1);
}

/* Of channel0, with the default context. */
void ledger_add(struct ledger *ledger, const char *dir)
{
	struct channel *channel = trace_open(dir, "channel0", "tid");
	struct cursor cursor = cursor_on_channel(channel);

	while (next_record(&cursor)) {
		long long writer, number;

		if (!strstr(cursor.event->name, "syscall_entry_lseek"))
			continue;
		writer = field_int(&cursor, "fd") - NUMBERED_FD;
		number = field_int(&cursor, "offset");
		CHECK(writer >= 0 && writer < LEDGER_WRITERS);
		if (number < ledger->next[writer])
			fail("%s has call %lld after %lld", dir, number, ledger->next[writer] - 1);
		ledger->next[writer] = number + 1;
		ledger->calls++;
	}
	ledger->records += cursor.records;
	ledger->dropped += cursor.dropped;
	ledger->overwritten += cursor.overwritten;
	for (int cpu = 0; cpu < RAW_MAX_CPUS; cpu++)
		free(channel->streams[cpu].data);
	free(channel);
}

/* Of every "chunk" or "snapshot" in @dir, in order. Returns how many there are. */
int ledger_add_series(struct ledger *ledger, const char *dir, const char *series)
{
	glob_t found = {};

	glob(format("%s/%s-*", dir, series), 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		ledger_add(ledger, found.gl_pathv[i]);
	return found.gl_pathc;
}

struct ledger ledger_of(const char *dir)
{
	struct ledger ledger = {};

	ledger_add(&ledger, dir);
	return ledger;
}

struct shown shown_by_babeltrace(const char *dir)
{
	char *text = run_output(NULL, "babeltrace2 --no-delta %s 2>warnings", dir);
	struct shown shown = { .events = count_text(text, "\n") - count_text(text, " state_") };

	text = read_file("warnings", NULL);
	for (const char *line; (line = next_line(&text));) {
		if (!strstr(line, "WARNING: Tracer discarded "))
			fail("babeltrace2 says: %s", line);
		if (strstr(line, " event between ") || strstr(line, " events between "))
			shown.dropped += number_after(line, "discarded");
	}
	return shown;
}

void check_readable(const char *dir)
{
	run_output(NULL, "babeltrace2 -o dummy %s", dir);
}

/* -1 if there is no such file. */
long long file_size(const char *path)
{
	struct stat status;

	return stat(path, &status) ? -1 : status.st_size;
}

void wait_for_size(const char *path, long long size)
{
	for (int waited = 0; file_size(path) < size; waited += POLL_MS) {
		if (waited > PATIENCE_MS)
			fail("%s has not reached %lld bytes", path, size);
		usleep(POLL_MS * 1000);
	}
}

void wait_for_text(const char *path, const char *text)
{
	wait_for_size(path, 0);
	for (int waited = 0;; waited += POLL_MS) {
		size_t size;
		char *data = read_file(path, &size);

		if (memmem(data, size, text, strlen(text)))
			return;
		if (waited > PATIENCE_MS)
			fail("no '%s' has come to %s", text, path);
		free(data);
		usleep(POLL_MS * 1000);
	}
}

void expect_text(const char *text, const char *part)
{
	if (!strstr(text, part))
		fail("no '%s' in: %.1000s", part, text);
}

/* The command exits with @status, and says @part. */
void expect_refusal(int status, const char *command, const char *part)
{
	int result;
	char *text = run_output(&result, "%s 2>&1", command);

	if (result != status || !strstr(text, part))
		fail("wanted status %d and '%s' from: %s\n# got %d and: %s", status, part, command,
		     result, text);
}

/* As the writer with that CPU's number. The caller stays on the CPU. */
void make_calls(int cpu, long first, long count)
{
	pin_to_cpu(cpu);
	for (long i = 0; i < count; i++)
		numbered_call(cpu, first + i);
}
