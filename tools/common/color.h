/* SPDX-License-Identifier: GPL-2.0 */
/* The styles of text that the commands share, as a terminal's escapes. */
#ifndef SPOOR_COMMON_COLOR_H
#define SPOOR_COMMON_COLOR_H

#define PLAIN	"\033[m"
#define HEADING "\033[1;36m"
#define BOLD	"\033[1m"
#define WARNING "\033[1;33m"
#define FAINT	"\033[2m"

#endif
