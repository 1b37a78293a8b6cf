/* SPDX-License-Identifier: GPL-2.0 */
/* Getting the entries of kernel functions through ftrace, which costs far less than a kprobe. */
#ifndef CPT_FTRACE_H
#define CPT_FTRACE_H

#include <linux/kprobes.h>

#include "../dispatch/fanout.h"

/* One source's probe on one function. Its owner serialises the calls on it, which may sleep. */
struct cpt_ftrace_site;

#ifdef CONFIG_DYNAMIC_FTRACE

struct cpt_ftrace_site *cpt_ftrace_add(const struct kprobe *place, struct cpt_fanout *fanout);
void cpt_ftrace_remove(struct cpt_ftrace_site *site);
u64 cpt_ftrace_missed(const struct cpt_ftrace_site *site);

int cpt_ftrace_hold(void);
void cpt_ftrace_release(void);

int cpt_ftrace_init(void);
void cpt_ftrace_exit(void);

#else

static inline struct cpt_ftrace_site *cpt_ftrace_add(const struct kprobe *place,
						     struct cpt_fanout *fanout)
{
	return NULL;
}

static inline void cpt_ftrace_remove(struct cpt_ftrace_site *site) {}
static inline u64 cpt_ftrace_missed(const struct cpt_ftrace_site *site) { return 0; }
static inline int cpt_ftrace_hold(void) { return 0; }
static inline void cpt_ftrace_release(void) {}
static inline int cpt_ftrace_init(void) { return 0; }
static inline void cpt_ftrace_exit(void) {}

#endif

#endif
