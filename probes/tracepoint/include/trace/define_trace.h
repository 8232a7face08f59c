/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every event header ends by including this name. The kernel's file of that
 * name would define the tracepoints a second time; ours hides it, and leaves
 * the expansion to probes/tracepoint/expand.h.
 */
