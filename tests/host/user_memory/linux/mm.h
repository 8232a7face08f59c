/* SPDX-License-Identifier: GPL-2.0 */
#include <string.h>

#include "tests/ring/shim/linux/compiler.h"
#include "tests/ring/shim/linux/types.h"

#define IS_ENABLED(CONFIG_name) CONFIG_name
#define CONFIG_CPU_BIG_ENDIAN	(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define PAGE_SIZE		64UL
#define offset_in_page(address) ((unsigned long)(address) % PAGE_SIZE)
#define round_down(n, step)	((n) / (step) * (step))
#define min(a, b)		((a) < (b) ? (a) : (b))
