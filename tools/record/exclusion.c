// SPDX-License-Identifier: GPL-2.0
/* A live recording leaves out itself and what carries its output, or each line would cause more. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/common/format.h"
#include "tools/record/carriers.h"
#include "tools/record/exclusion.h"
#include "tools/record/failure.h"
#include "tools/record/scope.h"

static bool exclude(const struct session *session, struct carrier process, size_t number)
{
	int err = spoor_follow(session->fd, process.pid,
			       SPOOR_FOLLOW_EXCLUDE |
				       (process.in_pipeline ? SPOOR_FOLLOW_CHILDREN : 0));
	char *note;

	if (err && err != -ESRCH)
		die_of("leave out the processes that carry the output", -err);
	if (err)
		return false;
	note = xasprintf("%d%s", pidns_kernel_pid(&session->pidns, process.pid),
			 process.in_pipeline ? " children" : "");
	spoor_metadata_add_note(session->metadata, note, "excluded_%zu", number);
	free(note);
	return true;
}

/**
 * exclude_own_output() - leave those processes out and name them, or exit with a message
 * @session: which has its scope, and has not started
 * @viewer: its process
 */
void exclude_own_output(const struct session *session, pid_t viewer)
{
	static struct scratch names;
	FILE *out = scratch_begin(&names);
	struct carrier *carriers = NULL;
	size_t count = 0, number = 0;

	if (session->options->own_calls || session->options->follows_command)
		return;
	number += exclude(session, (struct carrier){ getpid() }, number);
	number += exclude(session, (struct carrier){ viewer }, number);
	if (session->pidns.owns_proc)
		count = carriers_find(&carriers);
	for (size_t i = 0; i < count; i++) {
		if (!scope_has(session, carriers[i].pid) || !exclude(session, carriers[i], number))
			continue;
		number++;
		fprintf(out, "%s%s[%d]", ftell(out) ? ", " : "", carriers[i].name, carriers[i].pid);
	}
	if (*scratch_end(&names) && !session->options->quiet)
		message("leaving out what carries this output: %s", names.text);
	free(carriers);
}
