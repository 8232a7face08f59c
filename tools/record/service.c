// SPDX-License-Identifier: GPL-2.0
/* The protocol of sd_notify(3) is one datagram, which spares the recorder a need for libsystemd. */
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tools/common/message.h"
#include "tools/record/service.h"

/**
 * service_notify_ready() - let "systemctl start" return, if it is waiting for this process
 */
void service_notify_ready(void)
{
	static const char ready[] = "READY=1";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const char *path = getenv("NOTIFY_SOCKET");
	size_t length = path ? strlen(path) : 0;
	int fd;

	if (!length || length > sizeof(address.sun_path))
		return;
	memcpy(address.sun_path, path, length);
	/* This stands for the abstract namespace. */
	if (*path == '@')
		address.sun_path[0] = '\0';

	fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || sendto(fd, ready, strlen(ready), 0, (struct sockaddr *)&address,
			     offsetof(struct sockaddr_un, sun_path) + length) < 0)
		message("cannot tell systemd that tracing has begun: %m");
	if (fd >= 0)
		close(fd);
}
