// SPDX-License-Identifier: GPL-2.0
/* spoor snapshot: sends SIGUSR1 to a flight recorder, and to nothing else. */
#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/common/text.h"
#include "tools/cmd/commands.h"
#include "tools/record/snapshot_status.h"
#include "tools/trace/output.h"

#define POLL_MS 10

static const char usage[] =
	"Usage: spoor snapshot [--no-wait] [PID]\n"
	"Have a flight recorder (spoor record --overwrite) write a snapshot, wait for it, and\n"
	"print its directory. PID is needed only if several run.\n"
	"\n"
	"  -n, --no-wait   only ask for it, as SIGUSR1 does\n";

/* Another user's process is taken only by its number: anyone can pose as a recorder. */
static bool is_own_flight_recorder(int proc, const char *name, int pid)
{
	const struct snapshot_status *status;
	struct stat file;

	if (pid <= 0 || fstatat(proc, name, &file, 0) || file.st_uid != geteuid())
		return false;
	status = snapshot_status_find(pid);
	return status && status->has_snapshots;
}

static int find_only_recorder(void)
{
	DIR *proc = opendir("/proc");
	struct spoor_error several;
	struct dirent *entry;
	int found = 0, count = 0;

	if (!proc)
		die("cannot look for a recorder in /proc: %m");
	spoor_fail(&several, "several flight recorders run; name one of these processes:");
	while ((entry = readdir(proc))) {
		int pid = strtol(entry->d_name, NULL, 10);

		if (!is_own_flight_recorder(dirfd(proc), entry->d_name, pid))
			continue;
		spoor_fail_more(&several, " %d", pid);
		found = pid;
		count++;
	}
	closedir(proc);
	if (count > 1)
		die("%s", several.text);
	if (!count)
		die("no flight recorder runs%s; start one with \"spoor record --overwrite\"",
		    geteuid() ? " as this user (try sudo)" : "");
	return found;
}

static const struct snapshot_status *status_of(int pid)
{
	const struct snapshot_status *status = snapshot_status_find(pid);

	if (!status && errno == ENOENT)
		die("there is no process %d; leave the number out to find the recorder", pid);
	if (!status && errno == ENOMSG)
		die("process %d is not a recorder; leave the number out to find one", pid);
	if (!status)
		die("cannot reach process %d: %m; try sudo", pid);
	if (!status->has_snapshots)
		die("recorder %d writes all the time and takes no snapshots; those need --overwrite",
		    pid);
	return status;
}

static void await(const struct snapshot_status *status, int pidfd, uint32_t number)
{
	struct pollfd recorder = { .fd = pidfd, .events = POLLIN };
	bool ended = false;

	while (status->written < number) {
		if (ended)
			die("the recorder ended without writing the snapshot; see its messages");
		ended = poll(&recorder, 1, POLL_MS) > 0;
	}
}

static int print_directory(const struct snapshot_status *status, uint32_t number)
{
	struct trace_dir snapshot = { .kind = TRACE_SNAPSHOT, .number = number };
	size_t length = strnlen(status->directory, sizeof(status->directory));
	char name[TRACE_NAME_SIZE];

	if (snapshot_status_is_empty(status, number))
		warn_of_empty_snapshot(trace_name(&snapshot, name), number);
	put_safe(stdout, status->directory, length);
	printf("%s%s\n", length ? "/" : "", trace_name(&snapshot, name));
	return finish_output();
}

static int ask(int pid, bool waits)
{
	/* Opened first, so that the signal cannot go to a later owner of the number. */
	int pidfd = syscall(SYS_pidfd_open, pid, 0);
	const struct snapshot_status *status = status_of(pid);
	uint32_t number = status->begun + 1;

	if (pidfd < 0 || syscall(SYS_pidfd_send_signal, pidfd, SIGUSR1, NULL, 0))
		die("cannot signal recorder %d: %m", pid);
	if (!waits)
		return EXIT_SUCCESS;
	await(status, pidfd, number);
	return print_directory(status, number);
}

int cmd_snapshot(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "no-wait", no_argument, NULL, 'n' },
		{},
	};
	struct spoor_error error;
	bool waits = true;
	uint64_t pid;
	int option;

	while ((option = getopt_long(argc, argv, ":hn", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return finish_output();
		}
		if (option != 'n')
			die_option("snapshot", option, options, argv);
		waits = false;
	}
	if (argc - optind > 1)
		die_usage("snapshot", "name one recorder at most");
	if (optind == argc)
		return ask(find_only_recorder(), waits);
	if (parse_number(argv[optind], 1, INT_MAX, &pid, &error))
		die_usage("snapshot", "the recorder's process: %s", error.text);
	return ask(pid, waits);
}
