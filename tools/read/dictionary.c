// SPDX-License-Identifier: GPL-2.0
/*
 * The few names that a trace does not carry. Errors are spelt out here, not taken from the C
 * library, because the machine that reads need not be of the kind that recorded.
 */
#include <fnmatch.h>
#include <string.h>

#include "tools/common/util.h"
#include "tools/read/dictionary.h"

/* A list in the syntax of names_parse(), which is parsed when it is first needed. */
struct list {
	const char *words;
	struct names names;
};

static struct list errors = {
	"EPERM=1 ENOENT ESRCH EINTR EIO ENXIO E2BIG ENOEXEC EBADF ECHILD EAGAIN ENOMEM EACCES "
	"EFAULT ENOTBLK EBUSY EEXIST EXDEV ENODEV ENOTDIR EISDIR EINVAL ENFILE EMFILE ENOTTY "
	"ETXTBSY EFBIG ENOSPC ESPIPE EROFS EMLINK EPIPE EDOM ERANGE EDEADLK ENAMETOOLONG "
	"ENOLCK ENOSYS ENOTEMPTY ELOOP ENOMSG=42 EIDRM ECHRNG EL2NSYNC EL3HLT EL3RST ELNRNG "
	"EUNATCH ENOCSI EL2HLT EBADE EBADR EXFULL ENOANO EBADRQC EBADSLT EBFONT=59 ENOSTR "
	"ENODATA ETIME ENOSR ENONET ENOPKG EREMOTE ENOLINK EADV ESRMNT ECOMM EPROTO EMULTIHOP "
	"EDOTDOT EBADMSG EOVERFLOW ENOTUNIQ EBADFD EREMCHG ELIBACC ELIBBAD ELIBSCN ELIBMAX "
	"ELIBEXEC EILSEQ ERESTART ESTRPIPE EUSERS ENOTSOCK EDESTADDRREQ EMSGSIZE EPROTOTYPE "
	"ENOPROTOOPT EPROTONOSUPPORT ESOCKTNOSUPPORT EOPNOTSUPP EPFNOSUPPORT EAFNOSUPPORT "
	"EADDRINUSE EADDRNOTAVAIL ENETDOWN ENETUNREACH ENETRESET ECONNABORTED ECONNRESET "
	"ENOBUFS EISCONN ENOTCONN ESHUTDOWN ETOOMANYREFS ETIMEDOUT ECONNREFUSED EHOSTDOWN "
	"EHOSTUNREACH EALREADY EINPROGRESS ESTALE EUCLEAN ENOTNAM ENAVAIL EISNAM EREMOTEIO "
	"EDQUOT ENOMEDIUM EMEDIUMTYPE ECANCELED ENOKEY EKEYEXPIRED EKEYREVOKED EKEYREJECTED "
	"EOWNERDEAD ENOTRECOVERABLE ERFKILL EHWPOISON ERESTARTSYS=512 ERESTARTNOINTR "
	"ERESTARTNOHAND ENOIOCTLCMD ERESTART_RESTARTBLOCK EPROBE_DEFER EOPENSTALE ENOPARAM "
	"EBADHANDLE=521 ENOTSYNC EBADCOOKIE ENOTSUPP ETOOSMALL ESERVERFAULT EBADTYPE EJUKEBOX "
	"EIOCBQUEUED ERECALLCONFLICT ENOGRACE",
};

static struct {
	const char *events, *field;
	struct list list;
} rules[] = {
	{ "sched_switch", "prev_state", { "R=0 S=1 D T t X Z P I R+", { .flags = true } } },
	{ "*", "irq_context", { "task softirq hardirq nmi" } },
	{ "softirq_*",
	  "vec",
	  { "HI TIMER NET_TX NET_RX BLOCK IRQ_POLL TASKLET SCHED HRTIMER RCU" } },
};

static const struct names *parsed(struct list *list)
{
	if (!list->names.count)
		names_parse(&list->names, list->words);
	return &list->names;
}

enum abi dictionary_abi(const char *architecture)
{
	return fnmatch("@(x86_64|i?86|aarch64*|arm*|s390*|riscv*|loongarch*|ppc*)", architecture,
		       FNM_EXTMATCH) ?
		       ABI_OTHER :
		       ABI_GENERIC;
}

const char *dictionary_error(enum abi abi, int64_t result)
{
	if (!is_error(result) || abi == ABI_OTHER)
		return NULL;
	return names_find(parsed(&errors), -result);
}

const struct names *dictionary_field(const char *event, const char *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (!strcmp(rules[i].field, field) && !fnmatch(rules[i].events, event, 0))
			return parsed(&rules[i].list);
	return NULL;
}
