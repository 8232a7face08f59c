// SPDX-License-Identifier: GPL-2.0
/* The example that the documentation points to, built for the guest. */
#include "examples/record.c"
