/* SPDX-License-Identifier: GPL-2.0 */
/* An open file, which any number of descriptors in any number of processes may refer to. */
#ifndef SPOOR_MODEL_FILE_H
#define SPOOR_MODEL_FILE_H

#include "tools/decode/event.h"

/* Of one end of a pipe. Any further ones are not listed. */
#define MAX_END_HOLDERS 16

enum file_type {
	FILE_PATH,
	FILE_SOCKET,
	FILE_PIPE,
	FILE_OTHER,
};

struct end_holder {
	const struct fd_table *table;
	int fd;
};

/* One end of a pipe or of a pair of sockets. */
struct file_end {
	char *stem;	    /* its name without the holder of the other end */
	const char *link;   /* the word between the two */
	struct file *other; /* NULL if nobody is known to hold it */
	struct end_holder holders[MAX_END_HOLDERS];
	unsigned int nr_holders;
	int named_pid; /* the process that is in its name, or 0 */
	char named[16];

	uint64_t nr_messages; /* that carry descriptors to this end, and have not arrived */
	struct file **passed; /* the files in the only such message; any may be NULL */
	size_t nr_passed;
};

/* Its texts may hold any byte, and may be replaced at any event; a socket's are when it connects. */
struct file {
	enum file_type type;
	char *name; /* as print shows it between < and > */
	char *peer; /* a socket's protocol and remote end, or NULL */
	unsigned int references;
	size_t real_length;		 /* so much of a path is known to have no symbolic link */
	char *protocol, *local, *remote; /* of a socket; the last two may be NULL */
	bool accepted;			 /* it is a server's end of a connection */
	struct file_end *end;		 /* or NULL */
};

/* The file behind a descriptor of the event's thread, or NULL. It lasts as long as the event. */
const struct file *file_of(const struct event *event, int fd);

/* These return one reference. The first takes @name over. */
struct file *file_new(enum file_type type, char *name);
struct file *file_new_socket(const char *protocol);
/* Returns NULL if the path is relative and @directory is not a path, or if the whole is too long. */
struct file *file_new_path(const struct file *directory, const char *path);

static inline struct file *file_get(const struct file *file)
{
	if (file)
		((struct file *)file)->references++;
	return (struct file *)file;
}

void file_free(struct file *file);

static inline void file_put(const struct file *file)
{
	if (file && !--((struct file *)file)->references)
		file_free((struct file *)file);
}

/* The name that file_new_path() would give, until the next call of either; or NULL. */
const char *path_resolve(const struct file *directory, const char *path);

/* Either end may be NULL, and either may be the one that the socket has now. */
void file_set_ends(struct file *socket, const char *local, const char *remote);

/* Makes two files the ends of one pipe or pair of sockets. A pipe's first end is the one that reads. */
void file_pair(struct file *first, struct file *second);

void file_drop_passed(struct file_end *end);

/* Puts the process that holds the other end in the file's name. @pid is 0 for none. */
void file_name_holder(struct file *file, int pid, const char *name);

#endif
