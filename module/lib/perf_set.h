/* SPDX-License-Identifier: GPL-2.0 */
/* One perf event for each CPU, made again whenever its CPU comes back. */
#ifndef CPT_PERF_SET_H
#define CPT_PERF_SET_H

#include <linux/perf_event.h>

#ifdef CONFIG_PERF_EVENTS

/**
 * struct cpt_perf_set - the same perf event on several CPUs
 * @attr: the event. The owner sets this and the next three before cpt_perf_set_open()
 * @handler: gets each sample, with the set as the event's overflow_handler_context
 * @cpus: must outlive the set
 * @partial: CPUs that lack the event are no error
 * @events: written under the lock in perf_set.c, and read by each CPU with preemption off
 * @node: in the list of open sets, under that lock
 * @error: why a CPU that came online has no event; read without the lock
 *
 * Starts zeroed. Open it, close it if that worked, and free it a grace period later.
 */
struct cpt_perf_set {
	struct perf_event_attr attr;
	void (*handler)(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs);
	const struct cpumask *cpus;
	bool partial;
	struct perf_event *__percpu *events;
	struct list_head node;
	int error;
};

int cpt_perf_sets_init(void);
void cpt_perf_sets_exit(void);

int cpt_perf_set_open(struct cpt_perf_set *set);
void cpt_perf_set_enable(struct cpt_perf_set *set, bool enable);
void cpt_perf_set_close(struct cpt_perf_set *set);
void cpt_perf_set_free(struct cpt_perf_set *set);

static inline const char *cpt_perf_set_failure(const struct cpt_perf_set *set)
{
	return READ_ONCE(set->error) ? "perf gave no event to a CPU that came online" : NULL;
}

#else

static inline int cpt_perf_sets_init(void) { return 0; }
static inline void cpt_perf_sets_exit(void) {}

#endif

#endif
