/* SPDX-License-Identifier: GPL-2.0 */
/* The rules for the calls that make pipes and sockets, connect them, and pass descriptors through them. */
#ifndef SPOOR_MODEL_SOCKET_CALLS_H
#define SPOOR_MODEL_SOCKET_CALLS_H

#include "tools/model/file_rule.h"

extern const struct file_rule socket_rules[];

#endif
