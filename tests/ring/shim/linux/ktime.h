/* SPDX-License-Identifier: GPL-2.0 */
#include <linux/types.h>

/* Each program brings its own clock. */
u64 ktime_get_mono_fast_ns(void);
