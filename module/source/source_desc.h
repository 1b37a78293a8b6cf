/* SPDX-License-Identifier: GPL-2.0 */
/* Describing the sources that a command names. kind.h has the description of each. */
#ifndef CPT_SOURCE_DESC_H
#define CPT_SOURCE_DESC_H

#include "kind.h"
#include "tracefs.h"

/**
 * struct cpt_source_descs - the one or two sources of a command
 * @sides: the begin, and for a scope the end
 * @is_pair: the end is a source of its own, and not a part of the begin's
 *
 * Starts zeroed but for the begin's set, and must be freed even after a failure.
 */
struct cpt_source_descs {
	struct cpt_source_desc sides[2];
	bool is_pair;
};

int cpt_expand_source(struct cpt_name_list *matches, struct cpt_span text, struct cpt_error *error);
int cpt_source_descs_find(struct cpt_source_descs *descs, const struct cpt_request *request,
			  struct cpt_span begin, struct cpt_error *error);
void cpt_source_descs_free(struct cpt_source_descs *descs);

#endif
