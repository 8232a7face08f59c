// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/record/attachments.h"
#include "tools/record/progress.h"

/**
 * attach_file() - replace the module's copy of a file; a failure gives only a warning
 * @attachments: zeroed at first
 * @session: the session
 * @kind: which file
 * @data: its content
 * @size: in bytes
 */
void attach_file(struct attachments *attachments, const struct session *session,
		 enum spoor_attachment kind, const void *data, size_t size)
{
	int err;

	if (!(session->info.features & SPOOR_FEATURE_CRASHES) || session->stopped)
		return;
	err = spoor_attach(session->fd, kind, data, size);
	if (!err || attachments->has_failed)
		return;
	attachments->has_failed = true;
	progress_clear();
	message("the module cannot keep %zu bytes that 'spoor recover' would need after a crash: %s",
		size, strerror(-err));
}

/* Does nothing unless the metadata has grown. */
void attach_metadata(struct attachments *attachments, const struct session *session)
{
	const char *text;
	size_t size;

	if (!attachments->metadata) {
		bool *online = host_online(&session->host);

		attachments->metadata = spoor_metadata_derive(session->metadata, 0);
		spoor_metadata_add_cpus(attachments->metadata, online, "cpus_online");
		free(online);
	}
	text = spoor_metadata_text(attachments->metadata, &size);
	if (size != attachments->metadata_size)
		attach_file(attachments, session, SPOOR_ATTACHMENT_METADATA, text, size);
	attachments->metadata_size = size;
}
