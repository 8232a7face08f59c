/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of one run of "spoor record". Only record.c, loop.c and summary.c see them all.
 *
 * The main thread sets them up, where any failure ends the program, and then
 * handles flushes, rotations, snapshots and new modules. Consumer threads
 * move the packets of the continuous channels; the main thread touches those
 * streams only while it has paused them. Overwriting channels are its alone.
 */
#ifndef SPOOR_RECORD_RECORDER_H
#define SPOOR_RECORD_RECORDER_H

#include "tools/record/child.h"
#include "tools/record/scope.h"
#include "tools/record/switches.h"
#include "tools/record/traces.h"
#include "tools/record/viewer.h"

struct recorder {
	struct child child;
	struct viewer viewer;
	struct session session;
	struct scope scope;
	struct channels channels;
	struct stream_set streams;
	struct switches switches;
	struct traces traces;
};

#endif
