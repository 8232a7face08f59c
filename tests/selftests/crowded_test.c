// SPDX-License-Identifier: GPL-2.0
/* A large machine that is nearly full, as one that somebody wants to trace often is. */
#include <sys/mman.h>

#include "kselftest_harness.h"
#include "ledger.h"
#include "tally.h"

/* Above the module's least reserve of 128 MiB, and under an eighth of the machine. */
#define LEFT_MIB 180

TEST(small_rings_fit_and_large_ones_do_not)
{
	int session = session_create(0);

	if (total_mib() / 8 <= LEFT_MIB || total_mib() > 4096)
		SKIP(return, "this needs a machine of 1.5 to 4 GiB");
	enter_scratch_dir();
	while (available_mib() > LEFT_MIB)
		ASSERT_NE(MAP_FAILED, mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0));

	EXPECT_EQ(ENOMEM, ERRNO(CALL(session, SPOOR_CREATE_CHANNEL, create_channel,
				     .subbuf_size = MIB, .nr_subbufs = 64)));
	ASSERT_EQ(0, run("spoor record -q -o t %s -- numbered -c 0 1000", NUMBERED));
	EXPECT_EQ(1000, ledger_of("t").calls);
}

TEST_HARNESS_MAIN
