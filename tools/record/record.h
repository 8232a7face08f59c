/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_RECORD_H
#define SPOOR_RECORD_RECORD_H

#include "tools/record/options.h"

int record_run(const struct record_options *options, int (*show)(int input));

#endif
