/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Setting and removing breakpoints needs memory, and for uprobes the pages of
 * other processes. A task that is being killed may get neither, and the kernel
 * then leaves the breakpoint behind. So a worker does it, while the task waits.
 */
#ifndef CPT_CALL_IN_WORKER_H
#define CPT_CALL_IN_WORKER_H

/* Gives @run's result. Of the module's locks, @run may take only those of perf sets and ftrace. */
int cpt_call_in_worker(int (*run)(void *data), void *data);

#endif
