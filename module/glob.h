/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_GLOB_H
#define SPOOR_GLOB_H

#include <linux/types.h>

bool spoor_glob_match(const char *pattern, const char *text);

#endif
