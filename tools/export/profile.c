// SPDX-License-Identifier: GPL-2.0
#include "tools/common/format.h"
#include "tools/export/export.h"
#include "tools/export/profile.h"
#include "tools/model/output_file.h"
#include "tools/model/sample.h"

static void gather(struct profile *profile, struct input *input)
{
	enum role role = profile->of_waits ? ROLE_WAIT : ROLE_SAMPLE;
	const struct event *event;
	bool lossy = false;

	while ((event = input_next(input))) {
		warn_if_missing(event);
		lossy |= is_loss(event);
		if (event->type != EVENT_RECORD || event->echo || event->kind->role != role)
			continue;
		profile->period = event_number(event, KEY(period));
		call_tree_add(&profile->tree, call_tree_root(&profile->tree, sample_name(event)),
			      stack_of(event),
			      profile->of_waits ? (uint64_t)event_number(event, KEY(duration)) :
						  profile->period);
	}
	input_close(input);
	if (lossy)
		message("the trace has lost events, so the export may lack some stacks");
}

int export_profile(const struct export_request *request, bool by_location,
		   void (*write)(FILE *out, const struct profile *profile))
{
	static struct profile profile;
	static struct input input;
	struct output_file output;

	input_open(&input, request->paths, true);
	if (request->waits && !machine_records(&input.sources->machine, "wait"))
		die("'%s' has no waits; record with -w 10ms", *request->paths);
	if (!request->waits && !machine_records(&input.sources->machine, "sample"))
		die("'%s' has no samples; record with -F 99", *request->paths);
	profile.of_waits = request->waits;
	profile.tree.by_location = by_location;
	profile.date = input_date(&input, input.begin);
	profile.duration = input.end - input.begin;
	output_open(&output, request->output, &input);
	gather(&profile, &input);
	call_tree_sort(&profile.tree.top);
	write(output.file, &profile);
	return output_close(&output);
}
