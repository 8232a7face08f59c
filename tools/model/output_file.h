/* SPDX-License-Identifier: GPL-2.0 */
/* The file of a command's -o, which is private, and takes the place of an older one only once it is whole. */
#ifndef SPOOR_MODEL_OUTPUT_FILE_H
#define SPOOR_MODEL_OUTPUT_FILE_H

#include "tools/model/input.h"

struct output_file {
	FILE *file;
	const char *path;
};

/*
 * @path is NULL or "-" for standard output. Ends the program if the file cannot be written, or
 * would lie in a directory of @input, which a stray file would spoil.
 */
void output_open(struct output_file *output, const char *path, const struct input *input);

/* Returns the exit status. */
int output_close(struct output_file *output);

#endif
