// SPDX-License-Identifier: GPL-2.0
/* Calls of 32-bit programs. No 32-bit compiler is needed: the program is a few instructions. */
#include <elf.h>
#include <linux/net.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "kselftest_harness.h"
#include "calls.h"

#if defined(__x86_64__) || defined(__aarch64__)

/* The numbers that i386 and Arm share. */
enum {
	NR_EXECVE = 11,
	NR_NANOSLEEP = 162,
	NR_PREAD64 = 180,
	NR_MMAP2 = 192,
	NR_STAT64 = 195
};

#define BASE 0x100000

/* It makes each call of its list in turn: a number and six registers. */
struct program {
	Elf32_Ehdr header;
	Elf32_Phdr segment, stack;
	unsigned char code[44];
	uint32_t calls[8][7];
	char path[16], word[8];
	int32_t time[2];
	uint32_t argv[3];
};

#define AT(member) (BASE + offsetof(struct program, member))

#ifdef __x86_64__
#define MACHINE	  EM_386
#define ABI_FLAGS 0
#define PAIR_AT	  4 /* where in its list pread64() has its 64-bit offset */

static void put_code(struct program *program)
{
	/* mov $calls, %esp; 1: pop %eax, %ebx, %ecx, %edx, %esi, %edi, %ebp; int $0x80; jmp 1b */
	static const unsigned char code[] = { 0xbc, 0,	  0,	0,    0,    0x58, 0x5b, 0x59,
					      0x5a, 0x5e, 0x5f, 0x5d, 0xcd, 0x80, 0xeb, 0xf5 };

	memcpy(program->code, code, sizeof(code));
	memcpy(program->code + 1, &(uint32_t){ AT(calls) }, sizeof(uint32_t));
}
#else
#define MACHINE	  EM_ARM
#define ABI_FLAGS EF_ARM_EABI_VER5
#define PAIR_AT	  5

static void put_code(struct program *program)
{
	/* ldr r8, =calls; 1: ldr r7, [r8], #4; ldm r8!, {r0-r5}; svc 0; b 1b */
	const uint32_t code[] = { 0xe59f800c, 0xe4987004, 0xe8b8003f,
				  0xef000000, 0xeafffffb, AT(calls) };

	memcpy(program->code, code, sizeof(code));
}
#endif

static char *write_program(void)
{
	struct program program = {
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
			    .e_type = ET_EXEC, .e_machine = MACHINE, .e_version = EV_CURRENT,
			    .e_entry = AT(code), .e_phoff = sizeof(Elf32_Ehdr), .e_flags = ABI_FLAGS,
			    .e_ehsize = sizeof(Elf32_Ehdr), .e_phentsize = sizeof(Elf32_Phdr),
			    .e_phnum = 2 },
		.segment = { PT_LOAD, 0, BASE, BASE, sizeof(program), sizeof(program),
			     PF_R | PF_W | PF_X, 4096 },
		.stack = { PT_GNU_STACK, .p_flags = PF_R | PF_W },
		.calls = {
			{ NR_PREAD64, -1, 0xf0000000, 3, [PAIR_AT] = 0x22222222, 0x11111111 },
			{ NR_STAT64, AT(path), 0 },
			{ NR_NANOSLEEP, AT(time), 0 },
			{ NR_MMAP2, 0xa0000000, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1 },
			{ 1000, 1, 2, 3, 4, 5, -6 },
			{ NR_EXECVE, AT(path), AT(argv), 0 },
			{ 1, 1 },
		},
		.path = "/bin/true",
		.word = "a word",
		.time = { 0, 1234 },
		.argv = { AT(path), AT(word) },
	};
	char *path = format("%s/narrow", scratch_dir());
	int fd = MUST(creat(path, 0700));

	put_code(&program);
	CHECK(write(fd, &program, sizeof(program)) == sizeof(program));
	close(fd);
	return path;
}

TEST(a_32_bit_program_between_two_execs)
{
	char *path = write_program();
	struct tracing tracing = tracing_prepare();
	struct cursor at;
	pid_t child;
	int status;

	SKIP_WITHOUT(COMPAT_SYSCALLS);
	tracing_add(tracing, SPOOR_PROBE_SYSCALL, "execve listxattr unknown");
	tracing_add_all(tracing, SPOOR_PROBE_COMPAT_SYSCALL);
	session_start(tracing.session);
	child = MUST(fork());
	if (!child) {
		execl(path, path, NULL);
		_exit(errno);
	}
	status = wait_status(child);
	if (status == ENOEXEC)
		SKIP(return, "this processor runs no 32-bit programs");
	ASSERT_EQ(0, status);
	at = tracing_finish(tracing);

	NEXT("syscall_entry_execve");
	NEXT("syscall_exit_execve");
	NEXT("compat_syscall_entry_pread64");
	INT_IS("fd", 0xffffffff);
	INT_IS("buf", 0xf0000000);
	INT_IS("count", 3);
	INT_IS("pos", 0x1111111122222222);
	NEXT("compat_syscall_exit_pread64");
	INT_IS("ret", -EBADF);
	NEXT("compat_syscall_entry_stat64");
	TEXT_IS("filename", OK, "/bin/true");
	NEXT("compat_syscall_exit_stat64");
	NEXT("compat_syscall_entry_nanosleep");
	INT_IS("rqtp_sec", 0);
	INT_IS("rqtp_nsec", 1234);
	NEXT("compat_syscall_exit_nanosleep");
	NEXT("compat_syscall_entry_mmap2");
	NEXT("compat_syscall_exit_mmap2");
	INT_IS("ret", 0xa0000000);
	NEXT("compat_syscall_entry_unknown");
	INT_IS("nr", 1000);
	EXPECT_EQ(0xfffffffa, field_element(&at, "args", 5));
	NEXT("compat_syscall_exit_unknown");
	INT_IS("ret", -ERRNO(syscall(100000)));
	NEXT("compat_syscall_entry_execve");
	TEXT_IS("argv", OK, "/bin/true a\\ word");
	NEXT("compat_syscall_exit_execve");
	INT_IS("ret", 0);
	NO_MORE();
}
#endif

TEST(int_0x80_in_a_64_bit_program)
{
#ifdef __x86_64__
	struct tracing tracing = tracing_prepare();
	long result = 19; /* lseek there, and readv here */
	struct cursor at;

	SKIP_WITHOUT(COMPAT_SYSCALLS);
	tracing_add(tracing, SPOOR_PROBE_SYSCALL, "lseek readv");
	tracing_add(tracing, SPOOR_PROBE_COMPAT_SYSCALL, "lseek");
	session_start(tracing.session);
	asm volatile("int $0x80"
		     : "+a"(result)
		     : "b"(0x7700000000 + 999), "c"(0x77fffffffb), "d"(SEEK_END)
		     : "memory", "r8", "r9", "r10", "r11");
	at = tracing_finish(tracing);

	NEXT("compat_syscall_entry_lseek");
	INT_IS("fd", 999);
	INT_IS("offset", -5);
	INT_IS("whence", SEEK_END);
	NEXT("compat_syscall_exit_lseek");
	INT_IS("ret", -EBADF);
	NO_MORE();
#else
	SKIP(return, "only x86 has a second way into the kernel");
#endif
}

#ifdef __x86_64__
static int call32(long number, const void *a, const void *b, const void *c, const void *d)
{
	asm volatile("int $0x80"
		     : "+a"(number)
		     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(0)
		     : "memory", "r8", "r9", "r10", "r11");
	return number;
}

#define CALL32(number, a, b, c, d) \
	call32(number, (void *)(long)(a), (void *)(long)(b), (void *)(long)(c), (void *)(long)(d))
#define LOW(pointer) ((uint32_t)(uintptr_t)(pointer))
#define TO_EXIT32(call)                             \
	do {                                        \
		NEXT("compat_syscall_entry_" call); \
		NEXT("compat_syscall_exit_" call);  \
	} while (0)

/* The structures of i386, as words. */
struct low_memory {
	uint32_t out[64], action[5], iov[4], message[8], control[4], set[2], time[2], args[3];
	struct sockaddr_in address;
	char text[8];
};

TEST(structures_have_their_32_bit_layouts)
{
	struct low_memory *low = mmap(NULL, sizeof(*low), PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	int file = MUST(memfd_create("file", 0)), ends[2];
	struct tracing tracing = tracing_prepare();
	struct rlimit limit = { 100, 200 };
	struct cursor at;
	pid_t child;

	SKIP_WITHOUT(COMPAT_SYSCALLS);
	*low = (struct low_memory){
		.action = { (uintptr_t)SIG_IGN, SA_RESTART, 0, 1 << (SIGINT - 1), 2 },
		.iov = { LOW(low->text), 2, LOW(low->text + 4), 3 },
		.message = { 0, 0, LOW(low->iov), 2, LOW(low->control), sizeof(low->control) },
		.control = { sizeof(low->control), SOL_SOCKET, SCM_RIGHTS, file },
		.set = { 0, 1 << (40 - 32) },
		.args = { -1, LOW(&low->address), sizeof(low->address) },
		.address = { AF_INET, htons(8080), { htonl(INADDR_LOOPBACK) } },
		.text = "abcdefg",
	};
	MUST(ftruncate(file, 5000000000));
	MUST(dup2(file, 40));
	MUST(setrlimit(RLIMIT_NOFILE, &limit));
	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	child = MUST(fork());
	if (!child)
		_exit(7);
	tracing_add_data(tracing, SPOOR_PROBE_COMPAT_SYSCALL,
			 "fstat64 ugetrlimit rt_sigaction sendmmsg _newselect waitid socketcall",
			 16);
	session_start(tracing.session);
	EXPECT_EQ(0, CALL32(197, file, low->out, 0, 0));
	EXPECT_EQ(0, CALL32(191, RLIMIT_NOFILE, low->out, 0, 0));
	EXPECT_EQ(0, CALL32(174, SIGUSR1, low->action, 0, 8));
	EXPECT_EQ(1, CALL32(345, ends[0], low->message, 1, 0));
	EXPECT_EQ(1, CALL32(142, 41, low->set, 0, 0));
	EXPECT_EQ(0, CALL32(284, P_PID, child, low->out, WEXITED));
	EXPECT_EQ(-EBADF, CALL32(102, SYS_CONNECT, low->args, 0, 0));
	at = tracing_finish(tracing);

	TO_EXIT32("fstat64");
	INT_IS("statbuf_size", 5000000000);
	EXPECT_TRUE(S_ISREG(field_int(&at, "statbuf_mode")));
	TO_EXIT32("ugetrlimit");
	INT_IS("rlim_cur", 100);
	INT_IS("rlim_max", 200);
	NEXT("compat_syscall_entry_rt_sigaction");
	INT_IS("act_handler", (uintptr_t)SIG_IGN);
	INT_IS("act_flags", SA_RESTART);
	INT_IS("act_mask", 2L << 32 | 1 << (SIGINT - 1));
	NEXT("compat_syscall_exit_rt_sigaction");
	NEXT("compat_syscall_entry_sendmmsg");
	LIST_IS("msg_iov_len", "2 3");
	LIST_IS("msg_rights", "%d", file);
	TEXT_IS("data", OK, "abefg");
	NEXT("compat_syscall_exit_sendmmsg");
	INT_IS("bytes", 5);
	TO_EXIT32("_newselect");
	LIST_IS("inp_fds", "40");
	TO_EXIT32("waitid");
	INT_IS("infop_pid", child);
	INT_IS("infop_si_status", 7);
	NEXT("compat_syscall_entry_socketcall");
	INT_IS("args_port", 8080);
}
#endif

TEST_HARNESS_MAIN
