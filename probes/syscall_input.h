/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What syscall_table.awk reads, once preprocessed; never compiled. It shows the
 * numbers and entry points of each ABI, then every prototype that is known.
 */
#define __SYSCALL_NORETURN(nr, entry) __SYSCALL(nr, entry)
#define __SYSCALL(nr, entry)	      SPOOR_ENTRY nr entry

#define SPOOR_SECTION_NATIVE
#define __SYSCALL_WITH_COMPAT(nr, native, compat) __SYSCALL(nr, native)
#define SYSCALL(native, compat)			  __SYSCALL(next, native)

#if defined(CONFIG_X86_64)
#include <asm/unistd_64.h>
#include <asm/syscalls_64.h>
#elif defined(CONFIG_S390)
#include <asm/unistd_64.h>
#include <asm/syscall_table.h>
#elif __has_include(<asm/syscall_table_64.h>)
#include <asm/unistd_64.h>
#include <asm/syscall_table_64.h>
#else
#include <asm/unistd.h>
#endif

#define SPOOR_SECTION_COMPAT
#define __SYSCALL_WITH_COMPAT(nr, native, compat) __SYSCALL(nr, compat)
#define SYSCALL(native, compat)			  __SYSCALL(next, compat)

#if defined(CONFIG_IA32_EMULATION)
#include <asm/unistd_32.h>
#include <asm/syscalls_32.h>
#elif defined(CONFIG_COMPAT) && defined(CONFIG_S390)
#include <asm/unistd_32.h>
#include <asm/syscall_table.h>
#elif defined(CONFIG_COMPAT) && defined(CONFIG_ARM64)
#include <asm/unistd32.h>
#if __has_include(<asm/syscall_table_32.h>)
#include <asm/syscall_table_32.h>
#endif
#endif

#define SPOOR_SECTION_PROTOTYPES
#undef __SYSCALL

/* Each of these hides prototypes. */
#undef CONFIG_ARCH_HAS_SYSCALL_WRAPPER
#define __ARCH_WANT_STAT64

#include <linux/syscalls.h>
#include <linux/compat.h>

/* Entry points that no header of a 64-bit kernel declares, or not with names. */
long sys_sigreturn(void);
long sys_rt_sigreturn(void);
long sys_truncate64(const char *path, loff_t length);
long sys_ftruncate64(unsigned int fd, loff_t length);
long compat_sys_fanotify_mark(int fanotify_fd, unsigned int flags, u64 mask, int dfd,
			      const char *pathname);
long compat_sys_ia32_mmap(void *arg);
long compat_sys_ia32_clone(unsigned long clone_flags, unsigned long newsp, int *parent_tidptr,
			   unsigned long tls, int *child_tidptr);
long compat_sys_aarch32_mmap2(unsigned long addr, unsigned long len, unsigned long prot,
			      unsigned long flags, unsigned long fd, unsigned long pgoff);
long compat_sys_aarch32_fadvise64_64(int fd, int advice, loff_t offset, loff_t len);
long compat_sys_s390_mmap2(void *arg);
long compat_sys_s390_fadvise64_64(void *args);
