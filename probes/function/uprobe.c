// SPDX-License-Identifier: GPL-2.0
/* A program's functions and USDT probes. User space has found their instructions. */
#include <linux/file.h>
#include <linux/path.h>
#include <linux/slab.h>

#include "probes/probes.h"

#ifdef HAVE_USER_FUNCTIONS

#include "sites.h"
#include "user_regs.h"

struct uprobe_source {
	struct function_source function;
	struct user_code code;
};

/* Guards the list, and all changes to the functions on it. */
static DEFINE_MUTEX(uprobe_lock);
static LIST_HEAD(functions);

static struct uprobe_source *to_source(struct spoor_source *source)
{
	return container_of(source, struct uprobe_source, function.source);
}

static struct user_function *function_of(const struct function_source *source)
{
	return container_of(source->probe, struct user_function, probe);
}

static int take_file(struct user_code *code, int fd)
{
	struct file *file = fget(fd);
	bool suits = file && (file->f_mode & FMODE_READ) && d_is_reg(file->f_path.dentry);

	if (suits) {
		code->path = file->f_path;
		path_get(&code->path);
		code->inode = igrab(d_real_inode(code->path.dentry));
	}
	if (file)
		fput(file);
	if (!code->inode)
		return -EBADF;
	code->modified = modification_time(code->inode);
	code->size = i_size_read(code->inode);
	return 0;
}

static void put_code(struct user_code *code)
{
	iput(code->inode);
	path_put(&code->path);
	kvfree(code->sites);
}

static bool prepare_site(struct spoor_site *site, const struct user_code *code)
{
	u32 ways_out = site->flags & SITE_WAYS_OUT;

	if (site->offset >= code->size || site->semaphore >= code->size || site->reserved ||
	    (site->flags & ~(SPOOR_SITE_ENTRY | SPOOR_SITE_LOOP | SITE_WAYS_OUT)) ||
	    hweight32(ways_out) > 1 || (!ways_out && !(site->flags & SPOOR_SITE_ENTRY)))
		return false;
	for (u32 i = 0; i < code->nr_arguments; i++)
		if (!user_location_prepare(&site->arguments[i]))
			return false;
	return true;
}

static int take_sites(struct user_code *code, const struct spoor_function_params *params)
{
	struct spoor_site *sites;

	if (!params->nr_sites || params->nr_sites > SPOOR_MAX_SITES)
		return -EINVAL;
	sites = vmemdup_user(u64_to_user_ptr(params->sites), params->nr_sites * sizeof(*sites));
	if (IS_ERR(sites))
		return PTR_ERR(sites);
	code->sites = sites;
	code->nr_sites = params->nr_sites;
	code->nr_arguments = params->nr_arguments;
	for (u32 i = 0; i < code->nr_sites; i++) {
		if (!prepare_site(&sites[i], code))
			return -EINVAL;
		code->returns |= !!(sites[i].flags & SITE_WAYS_OUT);
	}
	return 0;
}

static int describe(struct uprobe_source *source, const struct spoor_query *query,
		    const struct spoor_fetch *fetches)
{
	const struct spoor_function_params *params = query->params;
	struct spoor_source *base = &source->function.source;
	bool is_usdt = params->flags & SPOOR_FUNCTION_USDT;

	if (source->code.returns ? is_usdt : query->timed)
		return -EINVAL;
	spoor_describe(base, "%s_%s", is_usdt ? "usdt" : "uprobe_entry", query->name);
	function_describe(&source->function, fetches, params->nr_fetches, FUNCTION_BEGAN);
	if (!source->code.returns)
		return base->error;
	spoor_describe(base, "uprobe_return_%s", query->name);
	function_describe(&source->function, fetches, params->nr_fetches,
			  FUNCTION_BEGAN | FUNCTION_DURATION | FUNCTION_TAIL_CALL);
	return base->error;
}

static int take_params(struct uprobe_source *source, const struct spoor_query *query)
{
	const struct spoor_function_params *params = query->params;
	struct spoor_fetch *fetches;
	int err;

	if (query->params_size != sizeof(*params) || (params->flags & ~SPOOR_FUNCTION_USDT))
		return -EINVAL;
	fetches = function_read_params(&source->function, params);
	if (IS_ERR(fetches))
		return PTR_ERR(fetches);
	err = take_file(&source->code, params->fd) ?: take_sites(&source->code, params);
	err = err ?: describe(source, query, fetches);
	kvfree(fetches);
	return err;
}

static struct spoor_source *find(const struct spoor_query *query)
{
	struct uprobe_source *source = kzalloc(sizeof(*source), GFP_KERNEL_ACCOUNT);

	if (!source)
		return ERR_PTR(-ENOMEM);
	source->function.source.error = take_params(source, query);
	return &source->function.source;
}

static void release(struct spoor_source *base)
{
	struct uprobe_source *source = to_source(base);

	function_source_free(&source->function);
	put_code(&source->code);
	kfree(source);
}

static bool can_share(const struct user_function *function, const struct uprobe_source *source)
{
	const struct user_code *a = &function->code, *b = &source->code;

	return function_can_share(&function->probe, &source->function) &&
	       function->ignored_tgid == source->function.source.ignored_tgid &&
	       a->inode == b->inode && a->nr_arguments == b->nr_arguments &&
	       a->nr_sites == b->nr_sites &&
	       !memcmp(a->sites, b->sites, a->nr_sites * sizeof(*a->sites));
}

static struct user_function *find_function(const struct uprobe_source *source)
{
	struct user_function *function;

	list_for_each_entry(function, &functions, probe.node)
		if (can_share(function, source))
			return function;
	return NULL;
}

static void free_function(struct user_function *function)
{
	call_table_destroy(&function->calls);
	put_code(&function->code);
	kvfree(function);
}

static struct user_function *create_function(const struct uprobe_source *source)
{
	const struct user_code *code = &source->code;
	struct user_function *function;
	int err = -ENOMEM;

	function = kvzalloc(struct_size(function, sites, code->nr_sites), GFP_KERNEL_ACCOUNT);
	if (!function)
		return ERR_PTR(-ENOMEM);
	function_probe_init(&function->probe, &source->function);
	function->ignored_tgid = source->function.source.ignored_tgid;
	function->code = *code;
	path_get(&code->path);
	ihold(code->inode);
	function->code.sites = kvcalloc(code->nr_sites, sizeof(*code->sites), GFP_KERNEL_ACCOUNT);
	if (!function->code.sites)
		goto err_free;
	memcpy(function->code.sites, code->sites, code->nr_sites * sizeof(*code->sites));
	err = code->returns ? call_table_create(&function->calls, function->probe.max_calls) : 0;
	err = err ?: sites_insert(function);
	if (err)
		goto err_free;
	list_add_tail(&function->probe.node, &functions);
	return function;

err_free:
	free_function(function);
	return ERR_PTR(err);
}

static int attach(struct spoor_source *base)
{
	struct uprobe_source *source = to_source(base);
	int err = function_prepare(&source->function);
	struct user_function *function;

	if (err)
		return err;
	mutex_lock(&uprobe_lock);
	function = find_function(source) ?: create_function(source);
	err = PTR_ERR_OR_ZERO(function) ?: ~function->probe.slots ? 0 : -ENOSPC;
	if (!err)
		function_join(&source->function, &function->probe);
	mutex_unlock(&uprobe_lock);
	return err;
}

static void detach(struct spoor_source *base)
{
	struct function_source *source = to_function_source(base);
	struct user_function *function = function_of(source);

	mutex_lock(&uprobe_lock);
	function_leave(source);
	if (!function->probe.slots) {
		list_del(&function->probe.node);
		sites_remove(function);
		free_function(function);
	}
	mutex_unlock(&uprobe_lock);
}

static void refresh(struct spoor_source *base)
{
	struct function_source *source = to_function_source(base);

	WRITE_ONCE(source->recording, !(base->events[FUNCTION_ENTRY].extras & SPOOR_EXTRA_OFF));
	if (!source->recording)
		return;
	mutex_lock(&uprobe_lock);
	sites_follow_scope(function_of(source));
	mutex_unlock(&uprobe_lock);
}

const struct spoor_probe spoor_uprobe_probe = {
	.find = find,
	.attach = attach,
	.detach = detach,
	.refresh = refresh,
	.release = release,
	.features = SPOOR_FEATURE_UPROBES,
	.max_params_size = sizeof(struct spoor_function_params),
	.times_calls = true,
};

#else

const struct spoor_probe spoor_uprobe_probe = {};

#endif
