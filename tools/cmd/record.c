// SPDX-License-Identifier: GPL-2.0
#include "tools/cmd/commands.h"
#include "tools/cmd/record_options.h"
#include "tools/record/record.h"

static const char usage[] =
	"Usage: spoor record [OPTION...] [-- COMMAND...]\n"
	"Record kernel events into a CTF trace, until COMMAND ends or Ctrl-C.\n"
	"\n"
	"Events (default: scheduling, process life, interrupts, block requests, system calls)\n"
	"  -e, --event PATTERNS     tracepoints: sched_switch, 'sched:*', '*,!irq:*', @FILE\n"
	"  -s, --syscall PATTERNS   system calls, entry and exit: openat, 'read*', '*'\n"
	"  -k, --kprobe FUNCTION    a kernel function's entry and return: vfs_open, 'vfs_*',\n"
	"                           'vfs_open(path->dentry->d_name.name)'\n"
	"  -u, --uprobe BINARY:FUNCTION  the same in a program: libc:malloc, ./server:handle;\n"
	"                           BINARY:PROVIDER:NAME is a USDT probe\n"
	"  -F, --sample HZ          also sample what each CPU runs, with both stacks\n"
	"  -w, --waits TIME         also each time that a thread is off the CPUs for so long,\n"
	"                           with both stacks and who woke it\n"
	"  -f, --filter EXPR        for the event option or --snapshot-on before it;\n"
	"                           'duration > 10ms' keeps the slow calls\n"
	"  -x, --context NAMES      fields of every event: tid (default), none, procname,\n"
	"                           stack, ustack, perf:instructions and more\n"
	"      --ustack SIZE|fp     copy so much of each user stack, which may hold secrets\n"
	"                           (default 16K, up to 256K); fp follows frame pointers alone\n"
	"  -y, --descriptors        also the events that are needed to name descriptors\n"
	"      --own-calls          keep the recorder's own system calls\n"
	"      --data SIZE          the first SIZE bytes that each call reads or writes, up to\n"
	"                           4K; off by default, since they may be secret\n"
	"\n"
	"Scope (default: COMMAND and its descendants, or else the whole system)\n"
	"  -a, --all                the whole system\n"
	"  -p, --pid PIDS           running processes and their descendants\n"
	"      --cgroup PATH        a cgroup v2 and those below it\n"
	"  -C, --cpus LIST          only these CPUs: 0-3,8\n"
	"\n"
	"Buffers\n"
	"      --channel NAME       start another channel; the options after it belong to it\n"
	"      --subbuf-size SIZE   of each sub-buffer (default 256K, less if memory is short)\n"
	"      --subbufs N          sub-buffers for each CPU (default 16)\n"
	"      --overwrite          flight recorder: write only snapshots, and one at the end\n"
	"      --snapshot-on EVENT  take a snapshot at this tracepoint, call, mark or wait\n"
	"      --snapshot-interval TIME  least time between such snapshots (default 1s)\n"
	"\n"
	"Output\n"
	"  -o, --output DIR         new or empty (default spoor-DATE-TIME); - for spoor receive\n"
	"      --rotate-size SIZE   start a new chunk at this size\n"
	"      --rotate-time TIME   start a new chunk this often\n"
	"      --keep N             delete all but the last N chunks and N snapshots\n"
	"      --duration TIME      stop after this long\n"
	"      --flush TIME         write partly filled sub-buffers this often (default 1s)\n"
	"      --summary FILE       write the counts of events as JSON\n"
	"      --symbols            save the kernel's symbols even if no event needs them\n"
	"      --no-state           leave out the threads, files and devices at the start\n"
	"      --no-splice          copy with read and write\n"
	"  -q, --quiet              say nothing unless events are dropped or something fails\n"
	"  -h, --help               show this\n";

int cmd_record(int argc, char **argv)
{
	/* The recorder's threads use these until the exit. */
	static struct record_options options;

	options_init(&options, "record", false);
	parse_record_options(&options, &(struct recording_command){ usage }, argc, argv);
	return record_run(&options, NULL);
}
