// SPDX-License-Identifier: GPL-2.0
#include "callout.h"

DEFINE_PER_CPU(u8, spoor_callouts);
