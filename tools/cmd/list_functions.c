// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "tools/catalog/kernel_functions.h"
#include "tools/catalog/user_functions.h"
#include "tools/cmd/list_functions.h"
#include "tools/common/text.h"
#include "tools/function/dwarf_types.h"
#include "tools/function/symbol_match.h"
#include "tools/function/usdt.h"

struct function_listing {
	bool json;
	size_t shown;
	int status;
};

static void put_parameters(const struct prototype *prototype)
{
	fputs(", \"result\": ", stdout);
	if (prototype->result)
		put_json_text(stdout, prototype->result->name);
	else
		fputs("null", stdout);
	fputs(", \"parameters\": [", stdout);
	for (size_t i = 0; i < prototype->count; i++) {
		fputs(i ? ", {\"name\": " : "{\"name\": ", stdout);
		put_json_text(stdout, prototype->parameters[i].name);
		fputs(", \"type\": ", stdout);
		put_json_text(stdout, prototype->parameters[i].type->name);
		putchar('}');
	}
	putchar(']');
}

/* @prototype is NULL if that is not known. */
static void show(struct function_listing *listing, const char *kind, const char *name,
		 const struct prototype *prototype)
{
	char *text = prototype ? prototype_text(prototype, name) : xstrdup(name);

	if (listing->json) {
		fputs(listing->shown ? ",\n  {\"name\": " : "\n  {\"name\": ", stdout);
		put_json_text(stdout, name);
		printf(", \"kind\": \"%s\"", kind);
		if (prototype)
			put_parameters(prototype);
		putchar('}');
	} else {
		fputs(strcmp(kind, "usdt") ? "" : "usdt ", stdout);
		put_text(stdout, text);
		putchar('\n');
	}
	listing->shown++;
	free(text);
}

static void fail(struct function_listing *listing, const struct spoor_error *error)
{
	flush_output();
	message("%s", error->text);
	listing->status = EXIT_FAILURE;
}

static int finish(const struct function_listing *listing)
{
	fputs(listing->json ? "\n]\n" : "", stdout);
	return finish_output() ?: listing->status;
}

static void show_kernel_function(struct function_listing *listing, struct function_set *set,
				 const char *name)
{
	struct prototype prototype;
	struct type_scope scope;
	bool known = kernel_btf_prototype(&set->btf, name, &prototype, &scope);

	show(listing, "kernel", name, known ? &prototype : NULL);
}

int list_kernel_functions(char *const patterns[], bool json)
{
	struct function_set set = { .btf = { BTF_DIRECTORY } };
	struct function_listing listing = { json };
	struct spoor_error error;

	if (!kernel_btf_file(&set.btf, "vmlinux"))
		message("this kernel has no BTF that can be read, so no prototype is known");
	fputs(json ? "[" : "", stdout);
	for (patterns = *patterns ? patterns : (char *[]){ "*", NULL }; *patterns; patterns++) {
		char **names;
		int count = kernel_functions_list(&set, *patterns, &names, &error);

		if (!count)
			spoor_fail(
				&error,
				"no kernel function that can be probed matches '%s'; it may be inlined, or in a module that is not loaded",
				*patterns);
		if (count <= 0)
			fail(&listing, &error);
		for (int i = 0; i < count; i++) {
			show_kernel_function(&listing, &set, names[i]);
			free(names[i]);
		}
		free(names);
	}
	function_set_clear(&set);
	return finish(&listing);
}

static int by_name(const void *left, const void *right)
{
	const struct symbol_match *a = left, *b = right;

	return strcmp(a->name, b->name) ?: strcmp(a->signature ?: "", b->signature ?: "");
}

static void show_symbols(struct function_listing *listing, const struct elf_file *file,
			 const char *pattern)
{
	struct symbol_matches found = symbols_match(file, pattern);
	struct dwarf_function described;

	if (found.count)
		qsort(found.list, found.count, sizeof(*found.list), by_name);
	for (struct symbol_match *each = found.list; found.count && each < found.list + found.count;
	     each++) {
		if (dwarf_describe(file, each->function, &described))
			show(listing, "function", each->name, &described.prototype);
		else
			show(listing, "function", each->signature ?: each->name, NULL);
	}
	symbol_matches_free(&found);
}

static void show_probes(struct function_listing *listing, const struct elf_file *file,
			const char *pattern)
{
	struct usdt_probe *probes;
	size_t count = usdt_read(file, &probes);

	for (size_t i = 0; i < count; i++) {
		struct probed_function function = {};

		if (!usdt_matches(&probes[i], pattern))
			continue;
		usdt_describe(&probes[i], &function);
		show(listing, "usdt", probes[i].name, &function.prototype);
		probed_clear(&function);
	}
	usdt_free(probes, count);
}

int list_user_functions(char *const patterns[], bool json)
{
	struct function_listing listing = { json };
	struct spoor_error error;

	if (!*patterns)
		die_usage("list", "name a program or a library, as in -u libc or -u 'libc:mem*'");
	fputs(json ? "[" : "", stdout);
	for (; *patterns; patterns++) {
		const char *rest;
		struct elf_file **files = user_binary_of(&(struct binary_search){}, *patterns,
							 &rest, &error);
		size_t before = listing.shown;

		if (!files) {
			fail(&listing, &error);
			continue;
		}
		if (!names_usdt_probe(rest))
			show_symbols(&listing, *files, *rest ? rest : "*");
		show_probes(&listing, *files, *rest ? rest : "*");
		if (listing.shown == before) {
			spoor_fail(&error, "%s has nothing like '%s'", (*files)->path,
				   *rest ? rest : "*");
			symbols_suggest(*files, rest, &error);
			fail(&listing, &error);
		}
		free(files);
	}
	return finish(&listing);
}
