/* SPDX-License-Identifier: GPL-2.0 */
/* "spoor export": one recording, converted for another viewer. */
#ifndef SPOOR_EXPORT_EXPORT_H
#define SPOOR_EXPORT_EXPORT_H

/* @paths ends with NULL. Each returns the exit status. */
int export_perfetto(char *const paths[], const char *output);
int export_lttng(char *const paths[], const char *output);

#endif
