/* SPDX-License-Identifier: GPL-2.0 */
/* The loaded modules that have tracepoints. */
#ifndef CPT_MODULES_H
#define CPT_MODULES_H

#include <linux/module.h>
#include <linux/mutex.h>

/*
 * While this lock is held, no module with tracepoints starts its init or is freed. Taken
 * after the kernel's tracepoint_module_list_mutex, and before event_mutex and tracepoints_mutex.
 */
extern struct mutex cpt_modules_lock;

/* @handler runs under the lock: before a module's init, and before it is freed. */
int cpt_modules_init(void (*handler)(struct module *module, bool comes));
void cpt_modules_exit(void);

/* Under the lock. An empty @system stands for any, and for a tracepoint that has none. */
struct tracepoint *cpt_module_tracepoint(const struct module *module, const char *system,
					 const char *name);
struct module *cpt_module_with_tracepoint(const char *system, const char *name);

#endif
