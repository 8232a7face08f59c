/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SHIM_COMPILER_H
#define SHIM_COMPILER_H

#include <sys/cdefs.h>

#define likely(truth)	__builtin_expect(!!(truth), 1)
#define unlikely(truth) __builtin_expect(!!(truth), 0)

#endif
