// SPDX-License-Identifier: GPL-2.0
/*
 * The few names that a trace does not carry. Errors are spelt out here, not taken from the C
 * library, because the machine that reads need not be of the kind that recorded.
 */
#include <fnmatch.h>
#include <string.h>
#include <sys/wait.h>

#include "tools/common/util.h"
#include "tools/decode/dictionary.h"

/* What PTRACE_O_TRACESYSGOOD makes of SIGTRAP. */
#define SYSCALL_STOP 0x85

/* clang-format off */
static const char *const errors[] = {
	[1] = "EPERM", "ENOENT", "ESRCH", "EINTR", "EIO", "ENXIO", "E2BIG", "ENOEXEC", "EBADF",
	"ECHILD", "EAGAIN", "ENOMEM", "EACCES", "EFAULT", "ENOTBLK", "EBUSY", "EEXIST", "EXDEV",
	"ENODEV", "ENOTDIR", "EISDIR", "EINVAL", "ENFILE", "EMFILE", "ENOTTY", "ETXTBSY", "EFBIG",
	"ENOSPC", "ESPIPE", "EROFS", "EMLINK", "EPIPE", "EDOM", "ERANGE", "EDEADLK",
	"ENAMETOOLONG", "ENOLCK", "ENOSYS", "ENOTEMPTY", "ELOOP", [42] = "ENOMSG", "EIDRM",
	"ECHRNG", "EL2NSYNC", "EL3HLT", "EL3RST", "ELNRNG", "EUNATCH", "ENOCSI", "EL2HLT",
	"EBADE", "EBADR", "EXFULL", "ENOANO", "EBADRQC", "EBADSLT", [59] = "EBFONT", "ENOSTR",
	"ENODATA", "ETIME", "ENOSR", "ENONET", "ENOPKG", "EREMOTE", "ENOLINK", "EADV", "ESRMNT",
	"ECOMM", "EPROTO", "EMULTIHOP", "EDOTDOT", "EBADMSG", "EOVERFLOW", "ENOTUNIQ", "EBADFD",
	"EREMCHG", "ELIBACC", "ELIBBAD", "ELIBSCN", "ELIBMAX", "ELIBEXEC", "EILSEQ", "ERESTART",
	"ESTRPIPE", "EUSERS", "ENOTSOCK", "EDESTADDRREQ", "EMSGSIZE", "EPROTOTYPE", "ENOPROTOOPT",
	"EPROTONOSUPPORT", "ESOCKTNOSUPPORT", "EOPNOTSUPP", "EPFNOSUPPORT", "EAFNOSUPPORT",
	"EADDRINUSE", "EADDRNOTAVAIL", "ENETDOWN", "ENETUNREACH", "ENETRESET", "ECONNABORTED",
	"ECONNRESET", "ENOBUFS", "EISCONN", "ENOTCONN", "ESHUTDOWN", "ETOOMANYREFS", "ETIMEDOUT",
	"ECONNREFUSED", "EHOSTDOWN", "EHOSTUNREACH", "EALREADY", "EINPROGRESS", "ESTALE",
	"EUCLEAN", "ENOTNAM", "ENAVAIL", "EISNAM", "EREMOTEIO", "EDQUOT", "ENOMEDIUM",
	"EMEDIUMTYPE", "ECANCELED", "ENOKEY", "EKEYEXPIRED", "EKEYREVOKED", "EKEYREJECTED",
	"EOWNERDEAD", "ENOTRECOVERABLE", "ERFKILL", "EHWPOISON", [512] = "ERESTARTSYS",
	"ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD", "ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", [521] = "EBADHANDLE", "ENOTSYNC", "EBADCOOKIE",
	"ENOTSUPP", "ETOOSMALL", "ESERVERFAULT", "EBADTYPE", "EJUKEBOX", "EIOCBQUEUED",
	"ERECALLCONFLICT", "ENOGRACE",
};

static const char *const signals[] = {
	[1] = "SIGHUP", "SIGINT", "SIGQUIT", "SIGILL", "SIGTRAP", "SIGABRT", "SIGBUS", "SIGFPE",
	"SIGKILL", "SIGUSR1", "SIGSEGV", "SIGUSR2", "SIGPIPE", "SIGALRM", "SIGTERM", "SIGSTKFLT",
	"SIGCHLD", "SIGCONT", "SIGSTOP", "SIGTSTP", "SIGTTIN", "SIGTTOU", "SIGURG", "SIGXCPU",
	"SIGXFSZ", "SIGVTALRM", "SIGPROF", "SIGWINCH", "SIGIO", "SIGPWR", "SIGSYS",
};

/* clang-format on */

static struct rule {
	const char *events, *field;
	const char *words; /* for names_parse(), when they are first needed */
	struct names names;
} rules[] = {
	{ "sched_switch", "prev_state", "R=0 S=1 D T t X Z P I R+", { .flags = true } },
	{ "*syscall_entry_*", "fd", "-1=0xffffffff -1=0xffffffffffffffff" },
	{ "*", "irq_context", "task softirq hardirq nmi" },
	{ "softirq_*", "vec", "HI TIMER NET_TX NET_RX BLOCK IRQ_POLL TASKLET SCHED HRTIMER RCU" },
};

enum abi dictionary_abi(const char *architecture)
{
	return fnmatch("@(x86_64|i?86|aarch64*|arm*|s390*|riscv*|loongarch*|ppc*)", architecture,
		       FNM_EXTMATCH) ?
		       ABI_OTHER :
		       ABI_GENERIC;
}

const char *dictionary_error(enum abi abi, int64_t result)
{
	if (!is_error(result) || abi == ABI_OTHER || (size_t)-result >= ARRAY_SIZE(errors))
		return NULL;
	return errors[-result];
}

const char *dictionary_signal(enum abi abi, int64_t number)
{
	return abi == ABI_OTHER || (uint64_t)number >= ARRAY_SIZE(signals) ? NULL : signals[number];
}

/* Linux encodes a status in the same way on every architecture, so this machine's macros serve. */
const char *format_wait_status(char buffer[WAIT_STATUS_SIZE], enum abi abi, int status)
{
	int signal = WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status);
	const char *how = WIFSTOPPED(status) ? "stopped" : "killed";
	const char *core = !WIFSTOPPED(status) && WCOREDUMP(status) ? " (core dumped)" : "";
	const char *name = dictionary_signal(abi, signal);

	if (WIFCONTINUED(status))
		snprintf(buffer, WAIT_STATUS_SIZE, "continued");
	else if (WIFEXITED(status))
		snprintf(buffer, WAIT_STATUS_SIZE, "exited with %d", WEXITSTATUS(status));
	else if (WIFSTOPPED(status) && signal == SYSCALL_STOP)
		snprintf(buffer, WAIT_STATUS_SIZE, "stopped at a system call");
	else if (WIFSTOPPED(status) && status >> 16)
		snprintf(buffer, WAIT_STATUS_SIZE, "stopped at ptrace event %d", status >> 16);
	else if (name)
		snprintf(buffer, WAIT_STATUS_SIZE, "%s by %s%s", how, name, core);
	else
		snprintf(buffer, WAIT_STATUS_SIZE, "%s by SIG%d%s", how, signal, core);
	return buffer;
}

const char *dictionary_softirq(uint64_t number)
{
	static const struct names *names;

	names = names ?: dictionary_field("softirq_entry", "vec");
	return names_find(names, number);
}

const struct names *dictionary_field(const char *event, const char *field)
{
	for (struct rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (strcmp(rule->field, field) || fnmatch(rule->events, event, 0))
			continue;
		if (!rule->names.count)
			names_parse(&rule->names, rule->words);
		return &rule->names;
	}
	return NULL;
}
