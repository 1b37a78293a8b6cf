/* SPDX-License-Identifier: GPL-2.0 */
/* The probes of the typed tap, which typed_probes.c makes from the kernel's own headers. */
#ifndef CPT_TYPED_PROBES_H
#define CPT_TYPED_PROBES_H

#include <linux/sizes.h>
#include <linux/trace_events.h>

#include "source.h"

/* As many bytes as perf allows a record. */
#define CPT_RECORD_ROOM SZ_8K

/**
 * struct cpt_typed_class - a class of trace events, as the headers have it
 * @probe: has the events' prototype, and takes a struct cpt_source as its data
 * @fields: in order, and ended by one without a type
 * @nr_args: in that prototype
 */
struct cpt_typed_class {
	void *probe;
	const struct trace_event_fields *fields;
	unsigned int nr_args;
};

/**
 * struct cpt_record_stack - one CPU's room for the records that do not suit the kernel's stack
 * @used: by the hits in progress. These nest, so each takes from the top and gives back
 * @bytes: has a margin, since some kernels copy a string that may have grown since they
 *	measured it
 */
struct cpt_record_stack {
	unsigned long used;
	char bytes[CPT_RECORD_ROOM + 256];
};

/* Set before the first probe is attached, and constant until unloading. */
extern struct cpt_record_stack __percpu *cpt_record_stack;

const struct cpt_typed_class *cpt_typed_class_of(const char *event);

#endif
