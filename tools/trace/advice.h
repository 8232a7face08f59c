/* SPDX-License-Identifier: GPL-2.0 */
/* What the readers and "spoor repair" both say of a file that does not belong in a trace. */
#ifndef SPOOR_TRACE_ADVICE_H
#define SPOOR_TRACE_ADVICE_H

/* These return text for the caller to free. @trace is a directory's path, and @name is in it. */

/* How to unpack the file, or NULL unless it is compressed and stands in for the real one. */
char *advise_unpacking(const char *trace, const char *name);
/* The same for the metadata, under its own name or with a compressor's suffix. */
char *advise_unpacking_metadata(const char *trace);
/* What to do with a file that is neither the metadata nor a stream. */
char *advise_on_stray(const char *trace, const char *name);
/* How to read the other streams of a trace without this one. */
char *advise_hiding(const char *trace, const char *name);
/* The command that repairs @trace. */
char *repair_command(const char *trace);

#endif
