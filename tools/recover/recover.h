/* SPDX-License-Identifier: GPL-2.0 */
/* All of "spoor recover" but its command line. */
#ifndef SPOOR_RECOVER_RECOVER_H
#define SPOOR_RECOVER_RECOVER_H

#include "tools/recover/memory.h"

/* Writes a trace for each recording, and says what it did. Return: whether all are there, whole. */
bool recover(struct memory *memory, const char *path);

#endif
