/* SPDX-License-Identifier: GPL-2.0 */
/* Sampled perf events. Each event has its own, with its rate and on its CPUs. */
#ifndef CPT_SAMPLE_H
#define CPT_SAMPLE_H

#include "../lang/request.h"
#include "source.h"

struct cpt_sample_kind;

const struct cpt_sample_kind *cpt_sample_kind_named(const char *name);

/* @cpus must outlive the source. */
struct cpt_source *cpt_sample_get(const struct cpt_sample_kind *kind,
				  const struct cpt_request *request, const struct cpumask *cpus,
				  struct cpt_error *error);

#endif
