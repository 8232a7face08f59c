/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_RECEIVER_H
#define SPOOR_TRACE_RECEIVER_H

#include <stdbool.h>

bool receive_frames(int input, const char *path);

#endif
