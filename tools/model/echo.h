/* SPDX-License-Identifier: GPL-2.0 */
/* An event that several channels record happened once. All copies but one are its echoes. */
#ifndef SPOOR_MODEL_ECHO_H
#define SPOOR_MODEL_ECHO_H

#include "tools/model/machine.h"

bool is_echo(const struct event *event, struct cpu *cpu);

#endif
