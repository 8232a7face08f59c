/* SPDX-License-Identifier: GPL-2.0 */
#define rdtsc() __builtin_ia32_rdtsc()
