// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <time.h>

#include "tools/common/format.h"
#include "tools/model/window.h"

#define HALF_A_DAY (12 * 60 * 60)

static bool parse_moment(const char *text, int64_t begin, int64_t *time)
{
	time_t start = begin / (int64_t)NSEC_PER_SEC, second;
	int64_t ns = 0, digit = NSEC_PER_SEC;
	const char *rest, *clock;
	struct tm fields, day;

	localtime_r(&start, &day);
	fields = day;
	clock = strptime(text, "%Y-%m-%d", &fields);
	if (!clock)
		fields = day;
	fields.tm_sec = 0;
	rest = strptime(clock ? clock + (*clock == 'T') : text, " %H:%M", &fields);
	if (rest && *rest == ':')
		rest = strptime(rest, ":%S", &fields);
	if (!rest)
		return false;
	if (*rest == '.')
		for (rest++; isdigit((unsigned char)*rest); rest++)
			ns += (*rest - '0') * (digit /= 10);
	if (*rest && strcmp(rest, "Z"))
		return false;

	fields.tm_isdst = -1;
	second = *rest ? timegm(&fields) : mktime(&fields);
	/* A trace that began before midnight goes on after it. */
	if (!clock && second < start - HALF_A_DAY) {
		fields.tm_mday++;
		second = *rest ? timegm(&fields) : mktime(&fields);
	}
	return !__builtin_mul_overflow(second, NSEC_PER_SEC, time) &&
	       !__builtin_add_overflow(*time, ns, time);
}

static int64_t resolve(const char *command, const char *option, const char *text,
		       const struct input *input, bool is_end)
{
	struct spoor_error error;
	int64_t time;
	uint64_t ns;

	if (strchr(text, ':')) {
		if (!parse_moment(text, input_date(input, input->begin), &time))
			die_usage(command,
				  "%s: '%s' is not a time like 13:05:09.25 or 2024-02-29 13:05",
				  option, text);
		return input_find_date(input, time, is_end);
	}
	if (parse_time(text + (*text == '-' || *text == '+'), &ns, &error))
		die_usage(command, "%s: %s", option, error.text);
	if (*text != '-')
		return __builtin_add_overflow(input->begin, ns, &time) ? INT64_MAX : time;
	if (input->spool && input->end == input->begin)
		die_usage(command, "%s: the end of a pipe is not known in advance", option);
	if (input->end == input->begin && input->nr_cursors)
		die_usage(command, "%s: only the end of spoor's own traces is known in advance",
			  option);
	return __builtin_sub_overflow(input->end, ns, &time) ? INT64_MIN : time;
}

void window_resolve(struct window *window, const char *command, const struct input *input)
{
	int64_t begin = input_date(input, input->begin);

	window->from = window->from_text ?
			       resolve(command, "--from", window->from_text, input, false) :
			       INT64_MIN;
	window->to = window->to_text ? resolve(command, "--to", window->to_text, input, true) :
				       INT64_MAX;
	/* Two times of day in the right order may both have been skipped by the wall clock. */
	if (window->from > window->to && !(input->stepped && strchr(window->from_text, ':')))
		die_usage(command, "--from %s is later than --to %s", window->from_text,
			  window->to_text);
	if (window->from > window->to ||
	    (input->end > input->begin && (window->from > input->end || window->to < input->begin)))
		die("that time is outside the trace, which runs from %s on %.10s to %s%s",
		    CLOCK(begin), DATE(begin), CLOCK(input_date(input, input->end)),
		    input->stepped ? ", with a jump of the wall clock in between" : "");
}
