/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A kprobe or a kretprobe on one address. Setting and removing them is for a worker, as
 * call_in_worker.h explains. Their owner serialises all calls but the two that only read.
 */
#ifndef CPT_KPROBE_SITE_H
#define CPT_KPROBE_SITE_H

#include <linux/kprobes.h>

#include "../dispatch/fanout.h"
#include "../lang/lex.h"

/**
 * struct cpt_kprobe - registered with the kernel from cpt_kprobe_add() to cpt_kprobes_remove()
 * @kernel: without @returns, only its kp is in use
 * @entries: gets those hits, or NULL
 * @returns: likewise. With both, only the calls that open a scope have their return seen
 * @next: for its owner's list
 * @charged: for its pool of calls
 * @final_missed: with @is_retired, its misses until then
 * @is_enabled: it has been, and is not disabled yet
 * @is_retired: one with a larger pool has taken over
 * @is_stuck: the kernel will not give it back
 * @holds_ftrace: see cpt_ftrace_hold()
 */
struct cpt_kprobe {
	struct kretprobe kernel;
	struct cpt_fanout *entries, *returns;
	struct cpt_kprobe *next;
	size_t charged;
	u64 final_missed;
	bool is_enabled, is_retired, is_stuck, holds_ftrace;
};

/**
 * struct cpt_kprobe_place - what to probe; lasts for one call
 * @name: for messages, and for the kernel to look up if there is no @address
 * @address: of the function, or 0
 * @offset: from there
 * @entries: see struct cpt_kprobe
 * @returns: likewise
 * @calls: with @returns, how many may be under way
 */
struct cpt_kprobe_place {
	const char *name;
	unsigned long address, offset;
	struct cpt_fanout *entries, *returns;
	unsigned int calls;
};

struct cpt_kprobe *cpt_kprobe_add(const struct cpt_kprobe_place *place, struct cpt_error *error);
int cpt_kprobe_enable(struct cpt_kprobe *probe, const char *name, struct cpt_error *error);
struct cpt_kprobe *cpt_kprobe_enlarge(struct cpt_kprobe *old, unsigned int calls);
void cpt_kprobe_disable(struct cpt_kprobe *probe);
void cpt_kprobes_remove(struct cpt_kprobe *list);

u64 cpt_kprobe_missed(const struct cpt_kprobe *probe);
const char *cpt_kprobe_failure(const struct cpt_kprobe *probe);

extern const char cpt_function_is_gone[];

#endif
