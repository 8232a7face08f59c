// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/ioctl.h>

#include "tools/record/descriptor_events.h"

#define TRACEPOINTS "task_newtask,task_rename,sched_process_exec,sched_process_exit"

/* The readers' descriptor tables, in tools/model/, have a rule for each of these calls. */
#define CALLS                                                                           \
	"open,openat,openat2,creat,close,close_range,dup,dup2,dup3,fcntl,fcntl64,pipe," \
	"pipe2,socket,socketpair,accept,accept4,bind,listen,connect,getsockname,"       \
	"getpeername,epoll_create,epoll_create1,eventfd,eventfd2,signalfd,signalfd4,"   \
	"timerfd_create,inotify_init,inotify_init1,fanotify_init,userfaultfd,"          \
	"perf_event_open,pidfd_open,fsopen,fspick,memfd_create,memfd_secret,mq_open,"   \
	"io_uring_setup,chdir,fchdir,getcwd,chroot,pivot_root,setns,unshare,execve,"    \
	"execveat,clone,clone3,fork,vfork,exit,exit_group"

static int request_events(struct event_requests *requests, struct spoor_catalog *catalog,
			  bool with_calls, bool implied, struct spoor_error *error)
{
	char *on_exec = xasprintf("cmd == %#x || cmd == %#x", (unsigned int)FIOCLEX,
				  (unsigned int)FIONCLEX);
	struct spoor_selection selection = {};
	struct spoor_choice *choices;
	int count = -1;

	if (!spoor_selection_add(&selection, SPOOR_PROBE_TRACEPOINT, TRACEPOINTS, error) &&
	    (!with_calls ||
	     (!spoor_selection_add(&selection, SPOOR_PROBE_SYSCALL, CALLS, error) &&
	      !spoor_selection_add(&selection, SPOOR_PROBE_SYSCALL, "ioctl", error) &&
	      !spoor_selection_filter(&selection, on_exec, error))))
		count = spoor_selection_resolve(&selection, catalog, SPOOR_SELECT_AGAIN, &choices,
						error);
	for (int i = 0; i < count; i++)
		(implied ? request_implied : request_also)(requests, choices[i].source,
							   &choices[i].filter);
	if (count >= 0)
		spoor_choices_free(choices, count);
	spoor_selection_free(&selection);
	free(on_exec);
	return count < 0 ? -1 : 0;
}

int request_descriptor_events(struct event_requests *requests, struct spoor_catalog *catalog,
			      struct spoor_error *error)
{
	return request_events(requests, catalog, true, false, error);
}

/* For a viewer: what names the threads and, if any call is selected, the descriptors. */
int request_implied_events(struct event_requests *requests, struct spoor_catalog *catalog,
			   struct spoor_error *error)
{
	bool has_calls = false;

	for (size_t i = 0; i < requests->count; i++)
		has_calls |= requests->list[i].source->number >= 0;
	return request_events(requests, catalog, has_calls, true, error);
}

static bool has_call(const struct channel *channel, const char *name)
{
	for (size_t i = 0; i < channel->nr_sources; i++)
		if (channel->sources[i].source->probe == SPOOR_PROBE_SYSCALL &&
		    !strcmp(channel->sources[i].source->name, name))
			return true;
	return false;
}

bool may_follow_descriptors(const struct channel *channel)
{
	return has_call(channel, "close") && has_call(channel, "dup3");
}
