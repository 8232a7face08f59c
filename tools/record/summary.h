/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_RECORD_SUMMARY_H
#define SPOOR_RECORD_SUMMARY_H

#include "tools/record/recorder.h"

int summary_open(const struct record_options *options);
void summary_write(const struct recorder *recorder, int fd);
void summary_print(const struct recorder *recorder);

#endif
