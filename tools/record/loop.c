// SPDX-License-Identifier: GPL-2.0
/* The main thread while tracing runs. It sleeps until a signal, a trigger or a deadline. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "tools/common/parse.h"
#include "tools/record/failure.h"
#include "tools/record/loop.h"
#include "tools/record/progress.h"
#include "tools/record/sources.h"
#include "tools/record/wakeup.h"

#define NEVER		UINT64_MAX
#define PROGRESS_PERIOD (NSEC_PER_SEC / 2)
#define SWEEP_PERIOD	NSEC_PER_SEC
/*
 * The state that is kept for a memory dump is read again after this period, which grows so that
 * reading takes at most one part in STATE_SHARE of the time.
 */
#define STATE_PERIOD (60 * NSEC_PER_SEC)
#define STATE_SHARE  1000

enum deadline {
	STOP,
	FLUSH,
	ROTATE,
	ARM,
	PROGRESS,
	SWEEP,
	STATE,
	NR_DEADLINES
};
enum watched {
	SIGNALS,
	WAKEUP,
	SESSION,
	PROCESS,
	SWITCHES,
	MAPPINGS,
	VIEWER,
	NR_WATCHED
};

/**
 * struct loop - its state
 * @recorder: what it serves
 * @options: the recorder's
 * @deadlines: when each thing is next due
 * @done: recording is to stop
 * @interrupted: by the terminal, which has signalled the command as well
 */
struct loop {
	struct recorder *recorder;
	const struct record_options *options;
	uint64_t deadlines[NR_DEADLINES];
	bool done;
	bool interrupted;
};

/**
 * stop_signals() - find the signals that end a recording
 * @signals: the result
 */
void stop_signals(sigset_t *signals)
{
	struct sigaction hangup;

	sigemptyset(signals);
	sigaddset(signals, SIGINT);
	sigaddset(signals, SIGTERM);
	/* Under nohup it stays ignored. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(signals, SIGHUP);
}

/**
 * signals_take() - block the signals that the loop handles, in this thread and all later ones
 *
 * Return: a descriptor for loop_run(), or -1 with errno.
 */
int signals_take(void)
{
	sigset_t signals;

	/* These become errors of the write that caused them. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* While SIGCHLD is ignored, the kernel discards the command's and the viewer's status. */
	signal(SIGCHLD, SIG_DFL);

	stop_signals(&signals);
	sigaddset(&signals, SIGUSR1);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static uint64_t deadline_after(uint64_t period)
{
	return period ? spoor_clock_now() + period : NEVER;
}

/* Only a snapshot that a trigger caused starts the wait that limits their rate. */
static void snapshot(struct loop *loop, bool triggered)
{
	struct recorder *recorder = loop->recorder;

	progress_clear();
	traces_snapshot(&recorder->traces);
	if (triggered)
		loop->deadlines[ARM] = spoor_clock_now() + loop->options->snapshot_interval;
	else if (loop->options->has_triggers && loop->deadlines[ARM] == NEVER)
		spoor_set_trigger(recorder->session.fd, SPOOR_TRIGGER_ARMED);
}

static void rotate(struct loop *loop)
{
	loop->deadlines[ROTATE] = deadline_after(loop->options->rotate_time);
	traces_rotate(&loop->recorder->traces);
}

static void handle_signals(struct loop *loop, int fd)
{
	struct recorder *recorder = loop->recorder;
	struct signalfd_siginfo signals[8];
	ssize_t size = read(fd, signals, sizeof(signals));

	for (ssize_t i = 0; i < size / (ssize_t)sizeof(*signals); i++) {
		if (signals[i].ssi_signo == SIGCHLD) {
			loop->done |= child_reap(&recorder->child);
		} else if (signals[i].ssi_signo != SIGUSR1) {
			loop->done = true;
			loop->interrupted |= signals[i].ssi_signo == SIGINT &&
					     signals[i].ssi_code == SI_KERNEL;
		} else if (loop->options->has_snapshots) {
			snapshot(loop, false);
		} else {
			traces_flush(&recorder->traces);
		}
	}
}

static void handle_session(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	struct spoor_session_status status = {};

	spoor_get_session_status(recorder->session.fd, &status);
	if (status.state & SPOOR_SESSION_NEW_MODULES) {
		progress_clear();
		sources_add_new_modules(&recorder->channels, &recorder->traces.continuous);
		attach_metadata(&recorder->traces.attachments, &recorder->session);
		spoor_ack_modules(recorder->session.fd, status.modules);
	}
	if (status.state & SPOOR_SESSION_FIRED)
		snapshot(loop, true);
}

static void show_progress(const struct recorder *recorder)
{
	uint64_t events = 0, dropped = 0;

	for_each_stream(stream, &recorder->streams) {
		struct spoor_stream_status status = stream_status(stream);

		events += status.written;
		dropped += status.dropped;
	}
	progress_show(spoor_clock_now() - recorder->session.started, events, dropped);
}

static void handle_deadlines(struct loop *loop)
{
	struct recorder *recorder = loop->recorder;
	uint64_t *deadlines = loop->deadlines, now = spoor_clock_now();

	loop->done |= now >= deadlines[STOP];
	if (loop->done || recording_failed())
		return;
	if (now >= deadlines[ROTATE] || recorder->traces.continuous.writer.full)
		rotate(loop);
	if (now >= deadlines[FLUSH]) {
		traces_flush(&recorder->traces);
		deadlines[FLUSH] = deadline_after(loop->options->flush);
	}
	if (now >= deadlines[ARM]) {
		spoor_set_trigger(recorder->session.fd, SPOOR_TRIGGER_ARMED);
		deadlines[ARM] = NEVER;
	}
	if (now >= deadlines[SWEEP]) {
		traces_sweep(&recorder->traces);
		deadlines[SWEEP] = deadline_after(SWEEP_PERIOD);
	}
	if (now >= deadlines[STATE]) {
		traces_attach_state(&recorder->traces);
		deadlines[STATE] =
			deadline_after(MAX(STATE_PERIOD, (spoor_clock_now() - now) * STATE_SHARE));
	}
	if (now >= deadlines[PROGRESS]) {
		show_progress(recorder);
		deadlines[PROGRESS] = deadline_after(PROGRESS_PERIOD);
	}
}

static void sleep_on(struct loop *loop, struct pollfd *watched)
{
	uint64_t now = spoor_clock_now(), next = NEVER;
	struct timespec timeout;

	for (int i = 0; i < NR_DEADLINES; i++)
		next = MIN(next, MAX(loop->deadlines[i], now));
	timeout.tv_sec = (next - now) / NSEC_PER_SEC;
	timeout.tv_nsec = (next - now) % NSEC_PER_SEC;
	if (ppoll(watched, NR_WATCHED, next == NEVER ? NULL : &timeout, NULL) < 0 && errno != EINTR)
		fail_recording("cannot wait for events: %m");
}

static void step(struct loop *loop, int signals)
{
	struct recorder *recorder = loop->recorder;
	struct scope *scope = &recorder->scope;
	/* Without a command, the end of the last -p process is the end. Any order will do. */
	bool ends_with_pids = scope->nr_pidfds && !loop->options->command &&
			      !loop->options->nr_cgroups;
	struct pollfd watched[NR_WATCHED] = {
		[SIGNALS] = { signals, POLLIN },
		[WAKEUP] = { wakeup_fd(), POLLIN },
		[SESSION] = { recorder->session.fd, POLLIN },
		[PROCESS] = { ends_with_pids ? scope->pidfds[scope->nr_pidfds - 1] : -1, POLLIN },
		[SWITCHES] = { recorder->switches.inotify, POLLIN },
		[MAPPINGS] = { user_code_fd(&recorder->traces.code), POLLIN },
		[VIEWER] = { loop->options->live ? recorder->viewer.pipe : -1 },
	};

	sleep_on(loop, watched);
	if (watched[WAKEUP].revents)
		wakeup_clear();
	if (watched[MAPPINGS].revents)
		user_code_update(&recorder->traces.code, &recorder->traces.continuous);
	if (watched[SESSION].revents)
		handle_session(loop);
	if (watched[SWITCHES].revents)
		switches_check(&recorder->switches);
	if (watched[SESSION].revents || watched[SWITCHES].revents)
		traces_update_metadata(&recorder->traces);
	if (watched[SIGNALS].revents)
		handle_signals(loop, signals);
	if (watched[PROCESS].revents)
		loop->done |= !--scope->nr_pidfds;
	if (watched[VIEWER].revents)
		loop->done = true;
	handle_deadlines(loop);
}

/**
 * loop_run() - handle signals, triggers and deadlines until it is time to stop
 * @recorder: which has started
 * @signals: from signals_take()
 *
 * Return: true if the terminal interrupted it.
 */
bool loop_run(struct recorder *recorder, int signals)
{
	const struct record_options *options = recorder->session.options;
	bool shows_progress = !options->quiet && !options->live && progress_can_show();
	struct loop loop = {
		.recorder = recorder,
		.options = options,
		.deadlines = {
			[STOP] = deadline_after(options->duration),
			[FLUSH] = deadline_after(options->has_continuous ? options->flush : 0),
			[ROTATE] = deadline_after(options->rotate_time),
			[ARM] = NEVER,
			[SWEEP] = deadline_after(options->has_user_stacks ? SWEEP_PERIOD : 0),
			[STATE] = deadline_after(options->has_snapshots ? STATE_PERIOD : 0),
			[PROGRESS] = deadline_after(shows_progress ? PROGRESS_PERIOD : 0),
		},
	};

	while (!loop.done && !recording_failed())
		step(&loop, signals);
	progress_clear();
	return loop.interrupted;
}
