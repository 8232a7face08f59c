/* SPDX-License-Identifier: GPL-2.0 */
/* Which of DKMS's certificates signed a module. */
#ifndef SPOOR_CATALOG_CERTIFICATE_H
#define SPOOR_CATALOG_CERTIFICATE_H

#include <limits.h>
#include <stdbool.h>

/* @signer and @serial are modinfo's "signer" and "sig_key". Says whether it has filled in @path. */
bool spoor_find_certificate(const char *signer, const char *serial, char path[PATH_MAX]);

#endif
