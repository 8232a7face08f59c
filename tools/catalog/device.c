// SPDX-License-Identifier: GPL-2.0
/* The kernel refuses with a bare errno, so the reason is looked for in /proc, /sys and modinfo. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/catalog/certificate.h"
#include "tools/catalog/device.h"

#define SECURE_BOOT_HELP "\"Secure Boot\" in docs/install.md has the steps."

static bool file_says(const char *path, const char *text)
{
	char line[16];

	return !read_line(path, line, sizeof(line)) && !strcmp(line, text);
}

/* A user's PATH may lack sbin, and root should not go by it anyway. */
static int spawn_kmod(char *const argv[], int output, pid_t *pid)
{
	static const char *const places[] = { "/sbin", "/usr/sbin", "/usr/bin", "/bin" };
	static char *const environment[] = { "PATH=/sbin:/usr/sbin:/usr/bin:/bin", NULL };
	posix_spawn_file_actions_t actions;
	int ret = ENOENT;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	for (size_t i = 0; ret == ENOENT && i < ARRAY_SIZE(places); i++) {
		char path[64];

		snprintf(path, sizeof(path), "%s/%s", places[i], argv[0]);
		ret = posix_spawn(pid, path, &actions, NULL, argv, environment);
	}
	posix_spawn_file_actions_destroy(&actions);
	return ret;
}

/* Runs modprobe or modinfo, and keeps the first line that it prints. Returns its success. */
static bool run_kmod(char *const argv[], char *line, size_t size)
{
	int ends[2], status = 0, ret;
	FILE *output;
	pid_t pid = 0;

	line[0] = '\0';
	if (pipe2(ends, O_CLOEXEC))
		return false;
	ret = spawn_kmod(argv, ends[1], &pid);
	close(ends[1]);
	output = ret ? NULL : fdopen(ends[0], "r");
	if (output) {
		if (fgets(line, size, output))
			line[strcspn(line, "\n")] = '\0';
		while (getc(output) != EOF)
			;
		fclose(output);
	} else {
		close(ends[0]);
	}
	if (ret)
		snprintf(line, size, "cannot run %s: %s; install kmod", argv[0], strerror(ret));
	else
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return !ret && !status;
}

bool spoor_modinfo(const char *module, const char *field, char *value, size_t size)
{
	char *const argv[] = { "modinfo", "-F", (char *)field, "--", (char *)module, NULL };

	return run_kmod(argv, value, size) && *value;
}

bool spoor_module_is_loaded(void)
{
	return !access("/sys/module/spoor", F_OK) || !access(SPOOR_DEVICE, F_OK);
}

const char *spoor_lockdown(void)
{
	char line[128];

	read_line("/sys/kernel/security/lockdown", line, sizeof(line));
	if (strstr(line, "[confidentiality]"))
		return "confidentiality";
	if (strstr(line, "[integrity]"))
		return "integrity";
	return strstr(line, "[none]") ? "none" : "unknown";
}

static int check_lockdown(struct spoor_error *error)
{
	if (strcmp(spoor_lockdown(), "confidentiality"))
		return 0;
	return spoor_fail(
		error,
		"the kernel's lockdown is at \"confidentiality\", which forbids all tracing\n"
		"Boot with lockdown=integrity; a running kernel cannot lower it.");
}

static int not_installed(const char *release, struct spoor_error *error)
{
	const char *pattern = "/lib/modules/*/{updates/dkms,updates,extra}/spoor.ko*";
	glob_t found = {};

	spoor_fail(error, "the module is not loaded, and not installed for this kernel, %s\n",
		   release);
	if (!glob(pattern, GLOB_BRACE, NULL, &found))
		spoor_fail_more(
			error,
			"There is only %s. Install linux-headers-%s and run 'dkms autoinstall', or ",
			found.gl_pathv[0], release);
	else
		spoor_fail_more(error, "Install the package spoor-dkms, or ");
	globfree(&found);
	return spoor_fail_more(
		error, "in the source run 'make module' and 'insmod build/module/spoor.ko'.");
}

/* Root sees the keys that the kernel trusts, by their owners' names. In doubt, says yes. */
static bool is_trusted(const char *signer)
{
	FILE *keys = geteuid() ? NULL : fopen("/proc/keys", "re");
	bool trusted = !keys;
	char line[512];

	while (!trusted && fgets(line, sizeof(line), keys))
		trusted = strstr(line, " asymmetri ") && strstr(line, signer);
	if (keys)
		fclose(keys);
	return trusted;
}

static int check_signature(const char *module, struct spoor_error *error)
{
	bool locked = !strcmp(spoor_lockdown(), "integrity");
	const char *rule = locked ? "lockdown, as under Secure Boot" : "module.sig_enforce";
	char signer[256], serial[128], certificate[PATH_MAX];

	if (!locked && !file_says("/sys/module/module/parameters/sig_enforce", "Y"))
		return 0;
	if (!spoor_modinfo(module, "signer", signer, sizeof(signer)))
		return spoor_fail(
			error,
			"the module is unsigned, and this kernel loads only signed ones (%s)\n"
			"Sign it with a key enrolled by 'mokutil --import'. " SECURE_BOOT_HELP,
			rule);
	if (is_trusted(signer))
		return 0;
	spoor_fail(error,
		   "the module is signed by \"%s\", a key that this kernel does not trust (%s)\n",
		   signer, rule);
	if (spoor_modinfo(module, "sig_key", serial, sizeof(serial)) &&
	    spoor_find_certificate(signer, serial, certificate))
		return spoor_fail_more(error, "Enrol it: 'mokutil --import %s'. " SECURE_BOOT_HELP,
				       certificate);
	return spoor_fail_more(
		error, "Enrol that key's certificate with 'mokutil --import'. " SECURE_BOOT_HELP);
}

int spoor_check_module(const char *module, struct spoor_error *error)
{
	struct utsname uts;
	char magic[256];

	uname(&uts);
	if (check_lockdown(error))
		return -1;
	if (file_says("/proc/sys/kernel/modules_disabled", "1"))
		return spoor_fail(
			error,
			"this kernel loads no more modules (kernel.modules_disabled)\n"
			"Have it loaded at boot: put \"spoor\" in /etc/modules-load.d/spoor.conf.");
	if (!spoor_modinfo(module, "vermagic", magic, sizeof(magic)))
		return strchr(module, '/') ?
			       spoor_fail(error, "'%s' is not a module: %s", module, magic) :
			       not_installed(uts.release, error);
	magic[strcspn(magic, " ")] = '\0';
	if (strcmp(magic, uts.release))
		return spoor_fail(
			error,
			"version mismatch: the module was built for kernel %s, and this is %s\n"
			"Install linux-headers-%s and build it again, or run 'dkms autoinstall'.",
			magic, uts.release, uts.release);
	return check_signature(module, error);
}

static int load_module(struct spoor_error *error)
{
	char complaint[512];

	if (!geteuid() &&
	    run_kmod((char *[]){ "modprobe", "spoor", NULL }, complaint, sizeof(complaint)))
		return 0;
	if (spoor_check_module("spoor", error))
		return -1;
	if (geteuid())
		return spoor_fail(
			error,
			"the module is not loaded, and only root has permission to load it; use sudo");
	return spoor_fail(error, "the module does not load: %s\nThe end of 'dmesg' may say why.",
			  complaint);
}

static int explain(int code, struct spoor_error *error)
{
	char number[32];

	if (code == EPERM && check_lockdown(error))
		return -1;
	if ((code == EACCES || code == EPERM) && geteuid())
		return spoor_fail(
			error,
			"no permission to trace: that takes root, or CAP_SYS_ADMIN and access to " SPOOR_DEVICE
			"; use sudo");
	if (code == EACCES || code == EPERM)
		return spoor_fail(
			error,
			"no permission to trace, even as root: that takes CAP_SYS_ADMIN on the host\n"
			"Run spoor outside the container or user namespace, and narrow it with --cgroup.");
	if (code == ENOENT && !read_line("/sys/class/misc/spoor/dev", number, sizeof(number))) {
		number[strcspn(number, ":")] = ' ';
		return spoor_fail(error,
				  "the module is loaded, but this /dev has no " SPOOR_DEVICE "\n"
				  "Make it: mknod -m 600 " SPOOR_DEVICE " c %s",
				  number);
	}
	return spoor_fail(error, "cannot open " SPOOR_DEVICE ": %s", strerror(code));
}

int spoor_device_open(struct spoor_info *info, struct spoor_error *error)
{
	int fd = spoor_open(), ret;

	if ((fd == -ENOENT || fd == -ENODEV) && access("/sys/module/spoor", F_OK)) {
		if (load_module(error))
			return -1;
		fd = spoor_open();
	}
	if (fd < 0)
		return explain(-fd, error);

	ret = spoor_get_info(fd, info);
	if (!ret && info->abi_version == SPOOR_ABI_VERSION)
		return fd;
	close(fd);
	if (ret)
		return explain(-ret, error);
	return spoor_fail(
		error,
		"version mismatch: the loaded module is %.31s with ABI %u, and this program needs ABI %u\n"
		"Install both from one release, then run 'rmmod spoor'.",
		info->release, info->abi_version, SPOOR_ABI_VERSION);
}
