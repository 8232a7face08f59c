/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_PRINTK_H
#define SHIM_PRINTK_H

static int oops_in_progress;

#endif
