// SPDX-License-Identifier: GPL-2.0
#include "tools/model/echo.h"

#define DIGEST_PRIME 0x100000001b3

/* The first channel that misses none of these events on this CPU now, as a set; or none. */
static uint64_t first_whole_channel(const struct event *event, const struct cpu *cpu)
{
	uint64_t channels = event->kind->declared->unfiltered;

	while (channels) {
		uint64_t channel = 1ULL << next_channel(&channels);

		if (whole_on_cpu_since(&event->machine->coverage, channel, cpu->number) != NEVER)
			return channel;
	}
	return 0;
}

static uint64_t digest_of(const struct event *event)
{
	const struct field *field;
	uint64_t digest = 0;

	for_each_field(field, &event->kind->payload)
		digest = digest * DIGEST_PRIME + field_number(event, field);
	return digest;
}

/* Channels each take their own time for an event, so only its values show it to be the same. */
static bool repeats_values(const struct event *event, struct cpu *cpu)
{
	const struct kind *kind = event->kind;
	struct echo own = { kind->declared, digest_of(event), channel_of(event),
			    kind->tid ? field_number(event, kind->tid) : NO_TID };

	for (struct echo *echo = cpu->echoes; echo < cpu->echoes + MAX_ECHOES; echo++) {
		if (echo->declared != own.declared || echo->digest != own.digest ||
		    (echo->tid != own.tid && echo->tid != NO_TID && own.tid != NO_TID))
			continue;
		if (echo->channels & own.channels)
			break;
		echo->channels |= own.channels;
		return true;
	}
	memmove(cpu->echoes + 1, cpu->echoes, (MAX_ECHOES - 1) * sizeof(own));
	cpu->echoes[0] = own;
	return false;
}

bool is_echo(const struct event *event, struct cpu *cpu)
{
	uint64_t first = first_whole_channel(event, cpu);

	return (first && first != channel_of(event)) || repeats_values(event, cpu);
}
