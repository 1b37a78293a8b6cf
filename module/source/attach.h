/* SPDX-License-Identifier: GPL-2.0 */
/* Attaching the sources that a command has described. */
#ifndef CPT_ATTACH_H
#define CPT_ATTACH_H

#include "source_desc.h"

/**
 * struct cpt_attachment - one event's references to its sources, by side
 * @sources: only a pair has two
 * @hits: the fanouts for the event to join
 * @misses: fanouts that count the hits which a source could not deliver, or NULL
 * @tap: the dearer of its sources' taps; CPT_TAP_AUTO if neither is a trace event
 * @knows_missed: no hit can be dropped without a count
 *
 * Starts zeroed, is constant once attached, and must be detached even after a failure.
 */
struct cpt_attachment {
	struct cpt_source *sources[2];
	struct cpt_fanout *hits[2], *misses[2];
	enum cpt_tap tap;
	bool knows_missed;
};

/* Call once the values are compiled. @cpus and @target must outlive the attachment. */
int cpt_attach(struct cpt_attachment *attachment, struct cpt_source_descs *descs,
	       const struct cpt_request *request, const struct cpumask *cpus,
	       const struct cpt_target *target, struct cpt_error *error);
/*
 * May sleep for grace periods. The event must have stopped, and left the fanouts.
 * Give @batch to cpt_sources_release() afterwards.
 */
void cpt_detach(struct cpt_attachment *attachment, struct list_head *batch);

#endif
