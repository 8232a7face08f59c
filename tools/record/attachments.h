/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the module the files that "spoor recover" needs beside the rings. */
#ifndef SPOOR_RECORD_ATTACHMENTS_H
#define SPOOR_RECORD_ATTACHMENTS_H

#include "tools/record/session.h"

/**
 * struct attachments - what the module has been given
 * @metadata: the recording's, with the CPUs that were online at its start
 * @metadata_size: of the module's copy
 * @has_failed: the user has been told of a refusal
 */
struct attachments {
	struct spoor_metadata *metadata;
	size_t metadata_size;
	bool has_failed;
};

void attach_file(struct attachments *attachments, const struct session *session,
		 enum spoor_attachment kind, const void *data, size_t size);
void attach_metadata(struct attachments *attachments, const struct session *session);

#endif
