/* SPDX-License-Identifier: GPL-2.0 */
/* Each reads all of an open input, and returns the exit status. */
#ifndef SPOOR_EXPORT_EXPORT_H
#define SPOOR_EXPORT_EXPORT_H

#include "tools/model/input.h"

int export_perfetto(struct input *input, const char *path);
int export_lttng(struct input *input, const char *path);

#endif
