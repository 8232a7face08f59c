// SPDX-License-Identifier: GPL-2.0
/* The kinds of probe, by their ids. The module reaches them only through this table. */
#include <linux/cache.h>
#include <linux/init.h>

#include "registry.h"

const struct spoor_probe *spoor_probes[SPOOR_NR_PROBES] __ro_after_init;

static void exit_probes(int count)
{
	while (count--)
		if (spoor_probes[count]->exit)
			spoor_probes[count]->exit();
}

/**
 * spoor_probes_register() - fill the table, and initialise each probe
 * @probes: by enum spoor_probe_id
 *
 * Return: 0, or a negative errno with no probe left initialised.
 */
int __init spoor_probes_register(const struct spoor_probe *const probes[SPOOR_NR_PROBES])
{
	for (int i = 0; i < SPOOR_NR_PROBES; i++) {
		int err = probes[i]->init ? probes[i]->init() : 0;

		if (err) {
			exit_probes(i);
			return err;
		}
		spoor_probes[i] = probes[i];
	}
	return 0;
}

void spoor_probes_unregister(void)
{
	exit_probes(SPOOR_NR_PROBES);
}
