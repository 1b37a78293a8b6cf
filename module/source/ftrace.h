/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probing kernel functions through ftrace, which costs far less than a kprobe, and patches
 * thousands of functions in one go. All calls may sleep.
 */
#ifndef CPT_FTRACE_H
#define CPT_FTRACE_H

#include <linux/reboot.h>

#include "../dispatch/fanout.h"

struct cpt_fprobe;

/**
 * struct cpt_ftrace_site - one source's probe on one function
 * @node: in the table, which hits read with preemption off; unhashed once the code is gone
 * @entry_ip: @ip if only entries are wanted, else 0
 * @ip: the address of the function's call to ftrace
 * @entries: gets those hits, or NULL
 * @returns: likewise, with @fprobe
 * @fprobe: if returns are wanted: gives all its hits, in place of the ftrace_ops for entries
 * @missed: calls that a hit's own handler made, and that so could not be delivered
 * @batch: in its owner's list of sites that are to be armed, or to be removed
 * @is_armed: @ip is in the filter for entries. Under the lock in ftrace.c
 *
 * Its owner fills in @ip to @fprobe, and frees it a grace period after removing it.
 */
struct cpt_ftrace_site {
	struct hlist_node node;
	unsigned long entry_ip, ip;
	struct cpt_fanout *entries, *returns;
	struct cpt_fprobe *fprobe;
	atomic64_t missed;
	struct list_head batch;
	bool is_armed;
};

/* For an -EBUSY of cpt_ftrace_hold(), with the name of a function. */
#define CPT_FTRACE_IS_OFF \
	"ftrace is switched off, so '%s' would count nothing; set the sysctl kernel.ftrace_enabled to 1"

#define CPT_SITE_BUCKETS 16384

extern struct hlist_head cpt_ftrace_sites[CPT_SITE_BUCKETS];

/* One more than the cpt_context() of the innermost handler that is running, or 0. */
DECLARE_PER_CPU(unsigned int, cpt_handler_context);

/* Functions start at multiples of 16 bytes on x86, and seldom closer together elsewhere. */
static __always_inline struct hlist_head *cpt_ftrace_bucket(unsigned long ip)
{
	return &cpt_ftrace_sites[(ip >> 4) % CPT_SITE_BUCKETS];
}

static inline bool cpt_ftrace_is_gone(const struct cpt_ftrace_site *site)
{
	return hlist_unhashed_lockless(&site->node);
}

#ifdef CONFIG_DYNAMIC_FTRACE

/* An empty filter would mean every function, so one always has this, which is seldom called. */
#define CPT_FTRACE_PLACEHOLDER ((unsigned long)kernel_halt)

unsigned long cpt_ftrace_call_of(unsigned long function);
int cpt_ftrace_check(unsigned long *ips, unsigned int count);

int cpt_ftrace_add(struct cpt_ftrace_site *site);
int cpt_ftrace_arm(struct list_head *batch);
void cpt_ftrace_remove(struct list_head *batch);

int cpt_ftrace_hold(void);
void cpt_ftrace_release(void);

int cpt_ftrace_init(void);
void cpt_ftrace_exit(void);

#else

static inline unsigned long cpt_ftrace_call_of(unsigned long function) { return 0; }
static inline int cpt_ftrace_check(unsigned long *ips, unsigned int count) { return 0; }
static inline int cpt_ftrace_add(struct cpt_ftrace_site *site) { return -EOPNOTSUPP; }
static inline int cpt_ftrace_arm(struct list_head *batch) { return 0; }
static inline void cpt_ftrace_remove(struct list_head *batch) {}
static inline int cpt_ftrace_hold(void) { return 0; }
static inline void cpt_ftrace_release(void) {}
static inline int cpt_ftrace_init(void) { return 0; }
static inline void cpt_ftrace_exit(void) {}

#endif

#endif
