/* SPDX-License-Identifier: GPL-2.0 */
/* The perf tap: hits with their record. Its second fanout gets a hit for each that perf drops. */
#ifndef CPT_PERF_H
#define CPT_PERF_H

#include "source.h"

enum cpt_record_kind {
	CPT_RECORD_TRACEPOINT,
	CPT_RECORD_PROBE,		/* with complete registers */
	CPT_RECORD_SYSCALL_ENTER,	/* with those, and with arguments as on the direct tap */
	CPT_RECORD_SYSCALL_EXIT,
};

struct cpt_perf_tap_args {
	unsigned int event_id;
	struct cpt_source *direct;	/* on the same event; NULL if there can be none */
	enum cpt_record_kind kind;
};

/* Exists only with CONFIG_PERF_EVENTS. */
struct cpt_source *cpt_perf_tap_get(const struct cpt_perf_tap_args *args, struct cpt_error *error);

#endif
