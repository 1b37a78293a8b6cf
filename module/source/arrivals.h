/* SPDX-License-Identifier: GPL-2.0 */
/* Queues work when a running task joins a target's cgroup, so that it can be given uprobes. */
#ifndef CPT_ARRIVALS_H
#define CPT_ARRIVALS_H

#include <linux/workqueue.h>

#include "../dispatch/target.h"

/**
 * struct cpt_arrivals - a watch on one target. Starts zeroed
 * @work: runs after one or more tasks have come in
 * @target: which the owner keeps alive; NULL while nothing is watched
 * @node: in the list of watches, which probes read with preemption off
 */
struct cpt_arrivals {
	struct work_struct work;
	const struct cpt_target *target;
	struct hlist_node node;
};

int cpt_arrivals_watch(struct cpt_arrivals *arrivals, const struct cpt_target *target,
		       work_func_t work, struct cpt_error *error);
void cpt_arrivals_unwatch(struct cpt_arrivals *arrivals);
void cpt_arrivals_free(struct cpt_arrivals *arrivals);

#endif
