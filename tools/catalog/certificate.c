// SPDX-License-Identifier: GPL-2.0
/*
 * Where DKMS keeps its certificate depends on the distribution and on its settings, and a machine
 * may have several. So each place is tried, and a file is named only if it is the signer's.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/util.h"
#include "tools/catalog/certificate.h"

struct signature {
	const char *signer;
	unsigned char serial[32];
	size_t serial_size;
};

/* A certificate in DER holds its issuer's name and its serial number as plain bytes. */
static bool is_certificate_of(const char *path, const struct signature *signature)
{
	FILE *file = fopen(path, "re");
	char der[8192];
	size_t size;

	if (!file)
		return false;
	size = fread(der, 1, sizeof(der), file);
	fclose(file);
	return memmem(der, size, signature->signer, strlen(signature->signer)) &&
	       memmem(der, size, signature->serial, signature->serial_size);
}

static bool find_in_settings(const char *settings, const struct signature *signature, char *path)
{
	FILE *file = fopen(settings, "re");
	char line[PATH_MAX];
	bool found = false;

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = (sscanf(line, " mok_certificate=%*1[\"']%[^\"']", path) == 1 ||
			 sscanf(line, " mok_certificate=%s", path) == 1) &&
			is_certificate_of(path, signature);
	fclose(file);
	return found;
}

bool spoor_find_certificate(const char *signer, const char *serial, char path[PATH_MAX])
{
	static const char *const defaults[] = {
		"/var/lib/dkms/mok.pub", "/var/lib/shim-signed/mok/MOK.der", /* Ubuntu's */
	};
	struct signature signature = { .signer = signer };
	glob_t settings = {};
	bool found = false;

	for (char *end; *serial && signature.serial_size < sizeof(signature.serial);
	     serial = end + (*end == ':'))
		signature.serial[signature.serial_size++] = strtoul(serial, &end, 16);

	glob("/etc/dkms/framework.conf{,.d/*.conf}", GLOB_BRACE, NULL, &settings);
	for (size_t i = 0; !found && i < settings.gl_pathc; i++)
		found = find_in_settings(settings.gl_pathv[i], &signature, path);
	globfree(&settings);

	for (size_t i = 0; !found && i < ARRAY_SIZE(defaults); i++) {
		snprintf(path, PATH_MAX, "%s", defaults[i]);
		found = is_certificate_of(path, &signature);
	}
	return found;
}
