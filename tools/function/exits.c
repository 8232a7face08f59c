// SPDX-License-Identifier: GPL-2.0
/*
 * A function leaves by a return, or by a jump to another, whose ways out are then its own. A
 * breakpoint anywhere but at the start of an instruction would break the program. So each function is
 * decoded from its first byte to its last, every jump must land on an instruction, and what no jump
 * reaches is taken for data.
 */
#include <stdlib.h>
#include <sys/utsname.h>

#include "tools/function/exits.h"
#include "tools/function/instruction.h"

/* Of the functions and cold parts that one function's jumps are followed into. */
#define MAX_RANGES     32
#define MAX_RANGE_SIZE (4 << 20)

/* Go's check for room on the stack lies within so many instructions. */
#define GO_PROLOGUE 8

/* These call no code of the program's and never unwind, so their return address may be replaced. */
#define SIMPLE_FUNCTIONS                                                                                \
	"?(__)@(?(w)mem@(?(p)cpy|move|set|cmp|?(r)chr|mem)|bcmp|bzero|st[pr]?(n)@(cpy|cat|?(case)cmp|"  \
	"len|dup)|str@(?(r)chr|chrnul|str|?(c)spn|pbrk|to?(u)l?(l)|tod|error)|ato[il]|?([mc]|re)alloc|" \
	"free|_Zd[al]Pv*|?(v)s?(n)printf|pthread_@(mutex|spin)_*lock|"                                  \
	"pthread_cond_@(signal|broadcast)|sem_post|get@(pid|ppid|tid|?(e)uid|env|timeofday)|"           \
	"clock_gettime|time|sched_yield|kill|lseek?(64)|?(m|mun)map?(64)|unlink|sin|cos|exp|log|pow|sqrt)?(_chk)"

/* The same, but that a thread may be cancelled in them, which runs the destructors of its callers. */
#define BLOCKING_FUNCTIONS                                                                          \
	"?(__)@(?(u|nano|clock_nano)sleep|pause|?(p)@(read|write)?(v)?(64)|open?(at)?(64)|close|"   \
	"f?(data)sync|?(p)poll|?(p)select|epoll_?(p)wait|accept?(4)|connect|send?(to|msg)|"         \
	"recv?(from|msg)|wait?(pid)|?(v)?(f)printf|?(f)put[sc]|putchar|f@(read|write|flush|close)|" \
	"perror|pthread_cond_?(timed)wait|pthread_join|sem_wait|syscall|ioctl|fcntl?(64)|flock)?(_chk)"

struct code_range {
	uint64_t start, end;
	struct instruction *instructions;
	bool *seen;
	size_t count;
	bool all_reached;
};

struct exit_search {
	const struct elf_file *file;
	const struct elf_function *function;
	bool has_exceptions;
	struct code_range ranges[MAX_RANGES];
	size_t nr_ranges;
	uint64_t *pending;
	size_t nr_pending;
	struct function_sites sites;
};

static void give_up(struct exit_search *search, const char *why)
{
	search->sites.why = search->sites.why ?: why;
}

static bool decode(struct code_range *range, const struct elf_file *file)
{
	size_t size = range->end - range->start, at = 0;
	unsigned char *code = size <= MAX_RANGE_SIZE ?
				      elf_file_read_code(file, range->start, size) :
				      NULL;

	while (code && at < size) {
		struct instruction next = { range->start + at };

		if (!instruction_decode(&next, at ? &range->instructions[range->count - 1] : NULL,
					code + at, size - at))
			break;
		*APPEND(range->instructions, range->count) = next;
		at += next.length;
	}
	free(code);
	range->seen = xcalloc(range->count, sizeof(*range->seen));
	return at == size;
}

/* Return: NULL if the code there cannot be followed. */
static struct code_range *range_of(struct exit_search *search, uint64_t address)
{
	struct code_range *range = search->ranges;

	for (; range < search->ranges + search->nr_ranges; range++)
		if (address >= range->start && address < range->end)
			return range;
	if (search->nr_ranges == MAX_RANGES ||
	    !elf_file_bounds(search->file, address, &range->start, &range->end))
		return NULL;
	search->nr_ranges++;
	if (!decode(range, search->file))
		give_up(search, "it has bytes that are no known instruction");
	return range;
}

static void add_site(struct exit_search *search, const struct instruction *at, uint32_t flags)
{
	struct function_sites *sites = &search->sites;

	if (!at->can_probe) {
		if (flags == SPOOR_SITE_RETURN)
			give_up(search,
				"the kernel cannot probe the instruction that it returns with");
	} else if (at->address == search->function->address) {
		sites->list->flags |= flags;
	} else if (sites->count == SPOOR_MAX_SITES) {
		give_up(search, "it has too many ways out");
	} else {
		*APPEND(sites->list, sites->count) = (struct spoor_site){
			elf_file_offset(search->file, at->address, PF_X), .flags = flags
		};
	}
}

static void reach(struct exit_search *search, uint64_t address)
{
	*APPEND(search->pending, search->nr_pending) = address;
}

/* The cases of a switch and the handlers of exceptions are reached through tables. */
static void reach_all(struct exit_search *search, struct code_range *range)
{
	for (size_t i = 0; !range->all_reached && i < range->count; i++)
		reach(search, range->instructions[i].address);
	range->all_reached = true;
}

/* These kernels come back from a hooked return by a system call, for which seccomp may kill. */
static bool uretprobes_trip_seccomp(void)
{
	struct utsname own = {};

	uname(&own);
	return !strcmp(own.machine, "x86_64") &&
	       like(own.release, "6.@(11.+([0-9])|12.?(1)[0-3]|12.[4-9]|13.[0-2])?([!0-9]*)");
}

/* A blocking function of the program's own may switch to another coroutine. */
static bool may_hook_return(const struct exit_search *search, const char *callee, bool is_own)
{
	uint64_t address;

	if (uretprobes_trip_seccomp())
		return false;
	if (like(callee, SIMPLE_FUNCTIONS))
		return true;
	return like(callee, BLOCKING_FUNCTIONS) && search->file->is_program && !is_own &&
	       !(search->has_exceptions &&
		 elf_file_symbol(search->file, "pthread_cancel", &address));
}

static void add_jump_site(struct exit_search *search, const struct instruction *jump,
			  uint32_t flags)
{
	/* A branch is hit whether it is taken or not. */
	if (jump->flow != FLOW_BRANCH && !elf_file_has_frame(search->file, jump->address))
		add_site(search, jump, flags);
}

static void follow_import(struct exit_search *search, const struct instruction *jump, uint64_t slot)
{
	uint64_t own;
	const char *name = elf_file_import(search->file, slot, &own);

	if (name && may_hook_return(search, name, own))
		add_jump_site(search, jump, SPOOR_SITE_HOOK_RETURN);
	else if (own && range_of(search, own))
		reach(search, own);
	else
		add_jump_site(search, jump, SPOOR_SITE_TAIL_CALL);
}

static bool is_stub(const struct elf_file *file, uint64_t address)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (elf_find_section(file->elf, names[i], &header) &&
		    address - header.sh_addr < header.sh_size)
			return true;
	return false;
}

static void follow_jump(struct exit_search *search, const struct code_range *range,
			const struct instruction *jump)
{
	bool is_near = jump->target >= range->start && jump->target < range->end;
	unsigned char *stub;

	if (jump->target == search->function->address)
		search->sites.list->flags |= SPOOR_SITE_LOOP;
	if (!is_near && is_stub(search->file, jump->target)) {
		stub = elf_file_read_code(search->file, jump->target, STUB_SIZE);
		follow_import(search, jump, stub ? stub_slot(jump->target, stub) : 0);
		free(stub);
	} else if (range_of(search, jump->target)) {
		reach(search, jump->target);
	} else {
		add_jump_site(search, jump, SPOOR_SITE_TAIL_CALL);
	}
}

/* Return: whether the next instruction is reached from this one. */
static bool visit(struct exit_search *search, struct code_range *range,
		  const struct instruction *at)
{
	switch (at->flow) {
	case FLOW_CALL:
		if (search->has_exceptions)
			reach_all(search, range);
		return true;
	case FLOW_RETURN:
		add_site(search, at, SPOOR_SITE_RETURN);
		return false;
	case FLOW_BRANCH:
	case FLOW_JUMP:
		follow_jump(search, range, at);
		return at->flow == FLOW_BRANCH;
	case FLOW_JUMP_BY_SLOT:
		follow_import(search, at, at->target);
		return false;
	case FLOW_JUMP_BY_POINTER:
		add_jump_site(search, at, SPOOR_SITE_TAIL_CALL);
		reach_all(search, range);
		return false;
	case FLOW_JUMP_BY_TABLE:
		reach_all(search, range);
		return false;
	default:
		return at->flow == FLOW_ON;
	}
}

static int compare_address(const void *address, const void *instruction)
{
	uint64_t a = *(const uint64_t *)address,
		 b = ((const struct instruction *)instruction)->address;

	return (a > b) - (a < b);
}

static void walk_from(struct exit_search *search, uint64_t address)
{
	struct code_range *range = range_of(search, address);
	const struct instruction *first = NULL;

	if (range && range->count)
		first = bsearch(&address, range->instructions, range->count, sizeof(*first),
				compare_address);
	if (!first) {
		give_up(search, "the bounds of its instructions are in doubt");
		return;
	}
	for (size_t i = first - range->instructions; i < range->count && !range->seen[i]; i++) {
		range->seen[i] = true;
		if (!visit(search, range, &range->instructions[i]))
			break;
	}
}

/* A table may lead straight into the part that the compiler has set aside. */
static void reach_cold_part(struct exit_search *search)
{
	const struct elf_file *file = search->file;
	char *name = xasprintf("%s.cold", search->function->name);

	for (size_t i = 0; i < file->nr_functions; i++) {
		struct code_range *range = strcmp(file->functions[i].name, name) ?
						   NULL :
						   range_of(search, file->functions[i].address);

		if (range)
			reach_all(search, range);
	}
	free(name);
}

static void walk(struct exit_search *search)
{
	while (search->nr_pending && !search->sites.why)
		walk_from(search, search->pending[--search->nr_pending]);
}

static void find_exits(struct exit_search *search)
{
	reach(search, search->function->address);
	walk(search);
	if (search->ranges->all_reached)
		reach_cold_part(search);
	walk(search);
	if (search->sites.count == 1 &&
	    !(search->sites.list->flags & ~(SPOOR_SITE_ENTRY | SPOOR_SITE_LOOP)))
		give_up(search, "it never returns");
}

/* A Go function begins again if its stack had to grow, so its entry counts once it has room. */
static uint64_t after_stack_check(struct exit_search *search)
{
	const struct code_range *range = range_of(search, search->function->address);
	uint64_t entry = search->function->address, grow = 0;
	bool begins_again = false;

	for (size_t i = 0; range && i < range->count; i++) {
		const struct instruction *at = &range->instructions[i];

		begins_again |= at->flow == FLOW_JUMP && at->target == range->start;
		if (i < GO_PROLOGUE && at->flow == FLOW_BRANCH && (!grow || at->target == grow)) {
			grow = at->target;
			entry = at->address + at->length;
		}
	}
	return begins_again ? entry : search->function->address;
}

static bool can_probe_at(const struct elf_file *file, uint64_t address)
{
	unsigned char *code = elf_file_read_code(file, address, STUB_SIZE);
	struct instruction first = { address };
	bool can = code && (!can_decode() ||
			    (instruction_decode(&first, NULL, code, STUB_SIZE) && first.can_probe));

	free(code);
	return can;
}

struct function_sites find_sites(const struct elf_file *file, const struct elf_function *function)
{
	struct exit_search search = { file, function };
	struct function_sites *sites = &search.sites;
	uint64_t entry = file->is_go ? after_stack_check(&search) : function->address;
	GElf_Shdr header;

	search.has_exceptions = elf_find_section(file->elf, ".gcc_except_table", &header);
	*APPEND(sites->list,
		sites->count) = (struct spoor_site){ elf_file_offset(file, entry, PF_X),
						     .flags = SPOOR_SITE_ENTRY };
	if (file->is_go)
		sites->why =
			"Go moves the stacks of its goroutines, so a return probe would lose the call or crash the program";
	else if (!can_decode())
		sites->why = "this build of spoor cannot decode this machine's instructions";
	else
		find_exits(&search);
	if (sites->why) {
		sites->count = 1;
		sites->list->flags = SPOOR_SITE_ENTRY;
	}
	if (!can_probe_at(file, entry)) {
		sites->count = 0;
		sites->why = "its first instruction is not one that the kernel can probe safely";
	}

	for (size_t i = 0; i < search.nr_ranges; i++) {
		free(search.ranges[i].instructions);
		free(search.ranges[i].seen);
	}
	free(search.pending);
	return *sites;
}
