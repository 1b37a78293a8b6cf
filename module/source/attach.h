/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching the sources that a command has described. */
#ifndef CPT_ATTACH_H
#define CPT_ATTACH_H

#include "source_desc.h"

/* One event's hold on its sources. Starts zeroed; detach it even after a failure. */
struct cpt_attachment {
	struct cpt_source *sources[2];	/* by side; only a pair has two */
	struct cpt_fanout *hits[2];
	struct cpt_fanout *misses[2];	/* NULL unless the perf tap can tell them */
	enum cpt_tap tap;		/* CPT_TAP_AUTO where there is no tracepoint */
	bool knows_missed;
};

/* Call once the values are compiled, as they decide the tap. @cpus and @target must outlive it. */
int cpt_attach(struct cpt_attachment *attachment, struct cpt_source_descs *descs,
	       const struct cpt_request *request, const struct cpumask *cpus,
	       const struct cpt_target *target, struct cpt_error *error);
void cpt_detach(struct cpt_attachment *attachment);

#endif
