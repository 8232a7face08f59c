// SPDX-License-Identifier: GPL-2.0
/* System calls, native and 32-bit, which the module lists. */
#include "tools/catalog/syscall.h"
#include "tools/catalog/syscall_names.h"
#include "tools/libspoor/spoor.h"

static int list(const struct probe_env *env, enum spoor_probe_id probe, struct source_names *names,
		struct spoor_error *error)
{
	char name[SPOOR_NAME_SIZE];
	int number = -1;

	while ((number = spoor_next_syscall(env->device, probe, number + 1, name)) >= 0)
		*APPEND(names->list, names->count) = (struct source_name){ xstrdup(name), number };
	if (names->count)
		*APPEND(names->list, names->count) = (struct source_name){ xstrdup("unknown"), -1 };
	return 0;
}

const struct probe_ops syscall_ops = {
	.selected_as = SPOOR_PROBE_SYSCALL,
	.returns_errno = true,
	.times_calls = true,
	.list = list,
	.style = spoor_style_by_names,
};
