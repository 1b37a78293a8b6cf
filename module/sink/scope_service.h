/* SPDX-License-Identifier: GPL-2.0 */
/* What a scope's open slots do for other events: answering inside(), and keeping entry values. */
#ifndef CPT_SCOPE_SERVICE_H
#define CPT_SCOPE_SERVICE_H

#include "sink.h"

struct cpt_scope;

const struct cpt_inside *cpt_sink_inside(struct cpt_sink *sink);
struct cpt_fanout *cpt_sink_returns(struct cpt_sink *sink);
u64 cpt_sink_unseen(const struct cpt_sink *sink);

/* For scope_sink.c, before it sizes the slots. */
int cpt_scope_serve(struct cpt_scope *scope, const struct cpt_entry_value *entry_values);

#endif
