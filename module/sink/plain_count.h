/* SPDX-License-Identifier: GPL-2.0 */
/* A plain count: a feed's shared counter, less a baseline. It adds nothing to a hit. */
#ifndef CPT_PLAIN_COUNT_H
#define CPT_PLAIN_COUNT_H

#include "../dispatch/fanout.h"
#include "../lib/stopwatch.h"

/* Its owner serialises all calls. One that never joined a hub counts nothing. */
struct cpt_tally {
	struct cpt_feed *feed;
	const struct cpumask *cpus;
	struct cpt_stopwatch *shares;	/* by CPU */
	bool running;
};

int cpt_tally_join(struct cpt_tally *tally, struct cpt_hub *hub, const struct cpt_target *target,
		   const struct cpumask *cpus);
void cpt_tally_leave(struct cpt_tally *tally);
void cpt_tally_run(struct cpt_tally *tally, bool run);
u64 cpt_tally_read(const struct cpt_tally *tally, u64 *counts);
void cpt_tally_subtract(struct cpt_tally *tally, const u64 *counts);

#endif
