/* SPDX-License-Identifier: GPL-2.0 */
#define div_u64_rem(number, by, rest) (*(rest) = (number) % (by))
