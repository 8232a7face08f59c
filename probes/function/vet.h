/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPOOR_VET_H
#define SPOOR_VET_H

#include <linux/kprobes.h>

int spoor_kprobe_vet(const struct kprobe *probe);

#endif
