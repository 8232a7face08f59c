/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TESTS_EXPECT_H
#define TESTS_EXPECT_H

#include "kselftest_harness.h"

#define EXPECT_CONTAINS(text, part) expect_contains(_metadata, text, part)

static inline void expect_contains(struct __test_metadata *_metadata, const char *text,
				   const char *part)
{
	EXPECT_TRUE(strstr(text, part))
	TH_LOG("'%s' is not in '%s'", part, text);
}

#endif
