/* SPDX-License-Identifier: GPL-2.0 */
/* The file of a command's -o, which is private, and takes the place of an older one only once it is whole. */
#ifndef SPOOR_MODEL_OUTPUT_FILE_H
#define SPOOR_MODEL_OUTPUT_FILE_H

#include "tools/model/input.h"

struct output_file {
	FILE *file;
	const char *path;
};

/**
 * output_open() - begin to write, or end the program
 * @output: filled in
 * @path: NULL or "-" for standard output
 * @input: whose directories it must not be in, since a stray file would spoil them
 */
void output_open(struct output_file *output, const char *path, const struct input *input);

/**
 * output_close() - finish writing
 * @output: which
 *
 * Return: the exit status.
 */
int output_close(struct output_file *output);

#endif
