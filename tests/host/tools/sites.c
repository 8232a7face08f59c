// SPDX-License-Identifier: GPL-2.0
/* The breakpoints for every function of real binaries, against objdump's view of their code. */
#include "expect.h"
#include "tools/common/table.h"
#include "tools/function/exits.h"
#include "tools/function/locate.h"

/* Gives 'r' for a return, 'j' for a jump, and '?' for any other instruction. */
static char kind_of(const char *instruction)
{
	if (like(instruction, "?(rep* |bnd )ret*"))
		return 'r';
	return like(instruction, "?(bnd )@(jmp|b|br)[ \t]*") ? 'j' : '?';
}

/* Gives the kind of each instruction, by its offset in the file. */
static struct table disassemble(const struct elf_file *file)
{
	char *command = xasprintf("objdump -d --no-show-raw-insn %s", file->path), line[4096], *end;
	FILE *listing = popen(command, "r");
	struct table code = {};

	while (fgets(line, sizeof(line), listing)) {
		uint64_t offset = elf_file_offset(file, strtoull(line, &end, 16), PF_X);

		if (starts_with(end, ":\t"))
			*(char *)table_get(&code, &offset, sizeof(offset), 1) = kind_of(end + 2);
	}
	pclose(listing);
	free(command);
	return code;
}

static void check_binary(struct __test_metadata *_metadata, const char *name)
{
	struct spoor_error error;
	struct elf_file **files = locate_binary(&(struct binary_search){}, name, &error);
	size_t nr_returning = 0;
	struct table code;

	ASSERT_TRUE(files)
	TH_LOG("%s", error.text);
	code = disassemble(*files);
	for (size_t i = 0; i < (*files)->nr_functions; i++) {
		const struct elf_function *function = &(*files)->functions[i];
		struct function_sites sites = find_sites(*files, function);

		for (struct spoor_site *site = sites.list; site < sites.list + sites.count;
		     site++) {
			const char *kind = table_find(&code, &site->offset, sizeof(site->offset));
			uint32_t way_out = site->flags & ~(SPOOR_SITE_ENTRY | SPOOR_SITE_LOOP);

			EXPECT_TRUE(kind && (!way_out ||
					     *kind == (way_out == SPOOR_SITE_RETURN ? 'r' : 'j')))
			TH_LOG("%s, at %#llx", function->name, site->offset);
		}
		nr_returning += !sites.why;
		free(sites.list);
	}
	TH_LOG("%zu of %zu functions return", nr_returning, (*files)->nr_functions);
	EXPECT_GT(nr_returning, (*files)->nr_functions * 9 / 10);
	table_clear(&code, NULL);
	free(files);
}

/* Only a test with a fixture can have more than the harness's usual time. */
FIXTURE(binary)
{
	bool unused;
};

FIXTURE_SETUP(binary)
{
}

FIXTURE_TEARDOWN(binary)
{
}

TEST_F_TIMEOUT(binary, the_c_library, 400)
{
	check_binary(_metadata, "libc");
}

TEST_F_TIMEOUT(binary, a_stripped_library_with_exceptions, 400)
{
	check_binary(_metadata, "libstdc++");
}

TEST_HARNESS_MAIN
