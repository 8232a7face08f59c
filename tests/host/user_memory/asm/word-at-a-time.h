/* SPDX-License-Identifier: GPL-2.0 */
/* Here the "mask" is the place of a word's first NUL. */
struct word_at_a_time {
};

/* clang-format off */
#define WORD_AT_A_TIME_CONSTANTS {}
/* clang-format on */
#define has_zero(word, zeros, constants) \
	((void)(constants), (*(zeros) = strnlen((char *)&(word), sizeof(word))) < sizeof(word))
#define prep_zero_mask(word, zeros, constants) ((void)(word), (void)(constants), (zeros))
#define create_zero_mask(zeros)		       (zeros)
#define find_zero(zeros)		       (zeros)
