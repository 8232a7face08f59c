// SPDX-License-Identifier: GPL-2.0
/* What the values of -k and -u come to, without a module. */
#include "expect.h"
#include "tools/catalog/kernel_functions.h"
#include "tools/catalog/user_functions.h"
#include "tools/function/argument_list.h"

static struct spoor_error error;

/* The function is f(struct tag { char text[4]; } tag). */
TEST(an_array_in_a_register_is_no_string)
{
	struct c_member text = { "text", c_array(c_integer("char", 1, true), 4) };
	struct c_type tag = { C_RECORD, "struct tag", 4, .members = &text, .nr_members = 1 };
	struct parameter parameter = { "tag", &tag, 0 };
	struct probed_function function = { SPOOR_PROBE_UPROBE,
					    "f",
					    { NULL, &parameter, 1 },
					    .has_prototype = true,
					    .nr_words = 6 };
	const char *member = "f(tag.text)", *whole = "f(tag)";

	ASSERT_EQ(-1, argument_list_take(&function, member, member + 1, &error));
	EXPECT_CONTAINS(error.text, "in a register");
	ASSERT_EQ(0, argument_list_take(&function, whole, whole + 1, &error));
	EXPECT_EQ(0, function.asked->fetch.nr_loads);
	EXPECT_EQ(0, function.asked->fetch.flags);
	EXPECT_EQ(4, function.asked->fetch.size);
	probed_clear(&function);
}

TEST(a_function_counts_once_towards_the_limit)
{
	struct function_matches matches = {};
	struct function_set set = {};
	char name[16];

	for (int i = 1; i < MAX_FUNCTIONS; i++) {
		snprintf(name, sizeof(name), "f%d", i);
		function_set_add(&set, SPOOR_PROBE_KPROBE, name);
	}
	EXPECT_EQ(0, user_functions_match(&set, "libc:getenv", &matches, &error));
	EXPECT_EQ(0, user_functions_match(&set, "libc:getenv", &matches, &error));
	EXPECT_EQ(-1, user_functions_match(&set, "libc:setenv", &matches, &error));
	EXPECT_CONTAINS(error.text, "1025 functions");
	free(matches.names);
	function_set_clear(&set);
}

TEST(renamed_kernel_functions)
{
	static const char symbols[] = "0000000000000000 t __pfx_load.llvm.17\n"
				      "0000000000000000 t load.cold\n"
				      "0000000000000000 t load_all.isra.0\n"
				      "0000000000000000 t load.llvm.17\n"
				      "0000000000000000 d count.llvm.17\n"
				      "0000000000000000 t store.part.0\n"
				      "0000000000000000 t load.constprop.0.isra.0\t[ext4]\n";
	static const char *const samples[][2] = {
		{ "load", "load.llvm.17" },
		{ "ext4:load", "ext4:load.constprop.0.isra.0" },
		{ "ext:load", "" },
		{ "ext4:load_all", "" },
		{ "count", "" },
		{ "store", "" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		FILE *kallsyms = fmemopen((void *)symbols, strlen(symbols), "r");
		char *found = kernel_function_renamed(kallsyms, samples[i][0]);

		EXPECT_STREQ(samples[i][1], found ?: "");
		free(found);
		fclose(kallsyms);
	}
}

TEST_HARNESS_MAIN
