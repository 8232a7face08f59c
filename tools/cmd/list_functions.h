/* SPDX-License-Identifier: GPL-2.0 */
/* spoor list -k and -u. They need no module. */
#ifndef SPOOR_CMD_LIST_FUNCTIONS_H
#define SPOOR_CMD_LIST_FUNCTIONS_H

#include <stdbool.h>

/* Each returns the status to exit with. */
int list_kernel_functions(char *const patterns[], bool json);
int list_user_functions(char *const patterns[], bool json);

#endif
