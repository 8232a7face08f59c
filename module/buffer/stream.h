/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_STREAM_H
#define SPOOR_STREAM_H

#include <linux/fs.h>

#include "abi/spoor_ioctl.h"

int spoor_stream_open(struct file *channel_file, const struct spoor_open_stream *request);

#endif
