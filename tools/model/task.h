/* SPDX-License-Identifier: GPL-2.0 */
/* Linux's numbers for tasks, which a trace holds whatever the machine that reads it. */
#ifndef SPOOR_MODEL_TASK_H
#define SPOOR_MODEL_TASK_H

#define KTHREADD_TID 2

#define FLAG_CLONE_FS	       0x200
#define FLAG_CLONE_FILES       0x400
#define FLAG_CLONE_THREAD      0x10000
#define FLAG_CLONE_NEWNS       0x20000
#define FLAG_CLONE_NEWUSER     0x10000000
#define FLAG_CLONE_NEWPID      0x20000000
#define FLAG_CLONE_INTO_CGROUP 0x200000000

/* In sched_switch's prev_state. No bit of the mask is set if the thread could have run on. */
#define STATE_RUNNABLE	      0x00
#define STATE_INTERRUPTIBLE   0x01
#define STATE_UNINTERRUPTIBLE 0x02
#define STATE_STOPPED	      0x0c /* by a signal or a debugger */
#define STATE_ENDED	      0x30 /* dead, or a zombie */
#define STATE_PARKED	      0x40
#define STATE_IDLE	      0x80
#define STATE_MASK	      0xff
#define STATE_PREEMPTED	      0x100

#endif
