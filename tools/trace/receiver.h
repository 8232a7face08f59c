/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_TRACE_RECEIVER_H
#define SPOOR_TRACE_RECEIVER_H

#include <stdbool.h>

struct receiver;
struct trace_output;

/* Reads the greeting. Returns NULL, after a message, if there is none. */
struct receiver *receiver_open(int input, struct trace_output *output);
/* Passes one frame on. At the end it finishes the open traces instead, and returns false. */
bool receiver_step(struct receiver *receiver);
/* Frees it, and leaves the output open. Returns false, after a message, if the input ended badly. */
bool receiver_close(struct receiver *receiver);

bool receive_frames(int input, const char *path);

#endif
