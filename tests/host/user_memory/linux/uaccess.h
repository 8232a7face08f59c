/* SPDX-License-Identifier: GPL-2.0 */
/* Memory that can be read up to any byte, as it can where it has tags. */
#include <linux/mm.h>

extern const char *readable_end;

#define __user
#define user_read_access_begin(from, size) ((void)(from), (void)(size), true)
#define user_read_access_end()		   ((void)0)

/* clang-format off */
#define unsafe_get_user(to, from, label)				\
	do {								\
		if ((const char *)((from) + 1) > readable_end)		\
			goto label;					\
		memcpy(&(to), from, sizeof(*(from)));			\
	} while (0)
