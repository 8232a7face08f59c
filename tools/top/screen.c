// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>
#include <wchar.h>

#include "tools/common/message.h"
#include "tools/top/screen.h"

/* The other screen, with no cursor; and back. */
#define ENTER	    "\033[?1049h\033[?25l"
#define LEAVE	    "\033[m\033[?25h\033[?1049l"
#define CLEAR_LINE  "\033[K"
#define CLEAR_BELOW "\033[J"

static struct {
	struct termios saved;
	struct winsize size; /* at which it was drawn */
	bool takes_keys;
	volatile sig_atomic_t is_open, is_stale;
} screen;

/* These run in signal handlers too. */
static void switch_screen(bool enter)
{
	const char *escapes = enter ? ENTER : LEAVE;
	struct termios modes = screen.saved;

	if (screen.is_open == enter)
		return;
	if (enter)
		modes.c_lflag &= ~(ECHO | ICANON);
	if (screen.takes_keys)
		tcsetattr(STDIN_FILENO, TCSANOW, &modes);
	screen.is_open = enter;
	screen.is_stale = write(STDOUT_FILENO, escapes, strlen(escapes)) > 0;
}

/* Lets the signal do what it would have done, on the terminal as it was. Only a stop comes back. */
static void on_signal(int number)
{
	bool was_open = screen.is_open;
	struct sigaction own;
	int saved = errno;
	sigset_t signals;

	/* A shell that has already taken the terminal must not keep us from restoring it. */
	sigemptyset(&signals);
	sigaddset(&signals, SIGTTOU);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	switch_screen(false);
	sigaddset(&signals, number);
	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &own);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
	raise(number);
	sigaction(number, &own, NULL);
	switch_screen(was_open);
	errno = saved;
}

/* The first of these stops the recorder, which then ends the input. */
static void on_first_signal(int number)
{
	sigaction(number, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART },
		  NULL);
}

static void catch_signal(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, before;

	if (!sigaction(number, NULL, &before) && before.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

void screen_open(bool takes_keys)
{
	screen.takes_keys = takes_keys && tcgetpgrp(STDIN_FILENO) == getpgrp() &&
			    !tcgetattr(STDIN_FILENO, &screen.saved);
	catch_signal(SIGINT, on_first_signal);
	catch_signal(SIGTERM, on_first_signal);
	catch_signal(SIGHUP, on_first_signal);
	catch_signal(SIGQUIT, on_signal);
	catch_signal(SIGTSTP, on_signal);
	atexit(screen_close);
	switch_screen(true);
}

void screen_close(void)
{
	flush_output();
	switch_screen(false);
}

/* A serial line has no size. */
static struct winsize window_size(void)
{
	struct winsize size = {};

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct winsize){ size.ws_row ?: 24, size.ws_col ?: 80 };
}

int screen_height(void)
{
	return window_size().ws_row;
}

bool screen_is_stale(void)
{
	struct winsize size = window_size();

	return screen.is_stale || size.ws_row != screen.size.ws_row ||
	       size.ws_col != screen.size.ws_col;
}

/* Colours beyond the edge are still set, so that those before it end. */
static void put_clipped(const char *line, const char *end, int room)
{
	while (line < end) {
		wchar_t character;
		int size = mbtowc(&character, line, end - line);

		if (*line == '\033') {
			size = strcspn(line, "m") + 1;
			fwrite(line, 1, size, stdout);
		} else {
			room -= size > 0 ? abs(wcwidth(character)) : 1;
			size = size > 0 ? size : 1;
			fwrite(line, 1, room >= 0 ? size : 0, stdout);
		}
		line += size;
	}
}

void screen_draw(const char *text, size_t length)
{
	const char *end = text + length, *newline;
	int row = 1;

	screen.is_stale = false;
	screen.size = window_size();
	for (; row <= screen.size.ws_row && (newline = memchr(text, '\n', end - text)); row++) {
		printf("\033[%dH" CLEAR_LINE, row);
		put_clipped(text, newline, screen.size.ws_col);
		text = newline + 1;
	}
	if (row <= screen.size.ws_row)
		printf("\033[%dH" CLEAR_BELOW, row);
	flush_output();
}

bool screen_has_quit(void)
{
	char keys[64];
	ssize_t count;

	if (!screen.takes_keys || poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 0) <= 0)
		return false;
	count = read(STDIN_FILENO, keys, sizeof(keys));
	return count > 0 && memchr(keys, 'q', count);
}
