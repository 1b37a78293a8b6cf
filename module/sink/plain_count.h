/* SPDX-License-Identifier: GPL-2.0 */
/* A plain count: a channel's shared counter, less a baseline. It adds nothing to a hit. */
#ifndef CPT_PLAIN_COUNT_H
#define CPT_PLAIN_COUNT_H

#include "../dispatch/fanout.h"
#include "../lib/stopwatch.h"

/**
 * struct cpt_plain_count - its owner serialises all calls; starts zeroed
 * @channel: held from join to leave. Without one it counts nothing
 * @cpus: must last as long
 * @shares: by CPU: what came while it ran
 * @running: it does now
 */
struct cpt_plain_count {
	struct cpt_channel *channel;
	const struct cpumask *cpus;
	struct cpt_stopwatch *shares;
	bool running;
};

int cpt_plain_count_join(struct cpt_plain_count *plain_count, struct cpt_fanout *fanout,
			 const struct cpt_target *target, const struct cpumask *cpus);
void cpt_plain_count_leave(struct cpt_plain_count *plain_count);
void cpt_plain_count_run(struct cpt_plain_count *plain_count, bool run);
u64 cpt_plain_count_read(const struct cpt_plain_count *plain_count, u64 *counts);
void cpt_plain_count_subtract(struct cpt_plain_count *plain_count, const u64 *counts);

#endif
