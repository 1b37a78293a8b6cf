/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of source. A command first describes each SOURCE that it names: the kinds
 * are asked in turn until one recognises the text, and says what its hits offer. The
 * event's values are compiled against that description. Only then does the kind attach
 * the source, since what the values read can decide how.
 */
#ifndef CPT_KIND_H
#define CPT_KIND_H

#include <linux/slab.h>

#include "../lang/request.h"
#include "source.h"
#include "trace_event.h"

struct cpt_function_set;

/**
 * struct cpt_source_desc - a SOURCE that has been looked up, but not yet attached
 * @request: the command that names it
 * @side: which of the command's sources it is
 * @is_whole_scope: it stands for both ends of a scope
 * @set: if it is the present function of one, else NULL
 * @at: its place in the command, for errors
 * @label: how output spells it
 * @words: a copy of its text, which @system and @name point into
 * @prefix: the one of its kind's prefixes that it starts with, or NULL
 * @system: without a @prefix, what comes before a colon or slash; NULL if it has neither
 * @name: the rest of its text
 * @kind: the kind that recognised it
 * @variant: for the kind's own use, such as an index into its table of names
 * @event: the pinned trace event, if it is one
 * @caps: what its hits offer, and what the event's values read of that
 * @mode: the processor mode that all its hits have, if any
 * @is_sampled: its hits are samples, at the command's rate
 * @knows_missed: every hit that it cannot deliver is counted
 * @tap: set by the kind's check(); CPT_TAP_AUTO unless it is a trace event
 * @cpus: for the kind's get(): the event's CPUs, which outlive the source
 * @target: likewise the only tasks whose hits are wanted, or NULL
 *
 * A description belongs to the task that runs the command, and lasts for that command.
 * The members from @kind to @knows_missed are filled in by the kind's find().
 */
struct cpt_source_desc {
	const struct cpt_request *request;
	enum cpt_side side;
	bool is_whole_scope;
	struct cpt_function_set *set;
	const char *at;
	char *label, *words;
	const char *prefix, *system;
	char *name;

	const struct cpt_source_kind *kind;
	u64 variant;
	struct cpt_trace_event event;
	struct cpt_source_caps caps;
	enum cpt_mode mode;
	bool is_sampled, knows_missed;

	enum cpt_tap tap;
	const struct cpumask *cpus;
	const struct cpt_target *target;
};

#define CPT_OTHER_KIND 1

/**
 * struct cpt_source_kind - how one kind of source is recognised and attached
 * @prefixes: texts that start with one of these are offered to this kind alone
 * @options: a bit for each option that only some kinds take, and this one does
 * @find: describes the source. Gives 0, a negative errno, or CPT_OTHER_KIND
 * @find_end: for a kind that can be a whole scope: describes its end. With
 *	@ends_apart that is a source of its own; else ends come on the second fanout
 * @ends_apart: see @find_end
 * @is_function: its sources can be in sets
 * @check: optional. Refuses what the source cannot do, once the values are compiled
 * @get: gives the attached source, from cpt_source_get(), or an ERR_PTR
 */
struct cpt_source_kind {
	const char *prefixes[2];
	unsigned long options;
	int (*find)(struct cpt_source_desc *desc, struct cpt_error *error);
	int (*find_end)(struct cpt_source_desc *end, const struct cpt_source_desc *begin,
			struct cpt_error *error);
	bool ends_apart, is_function;
	int (*check)(struct cpt_source_desc *desc, struct cpt_error *error);
	struct cpt_source *(*get)(const struct cpt_source_desc *desc, struct cpt_error *error);
};

/* In the order in which they are asked. A word that is nothing else is a kernel function. */
#define CPT_SOURCE_KINDS(X) \
	X(uprobe) X(usdt) X(sample) X(task_state) X(anchor) X(syscall) X(event) X(kprobe)

#define CPT_DECLARE_KIND(name) extern const struct cpt_source_kind cpt_##name##_kind;
CPT_SOURCE_KINDS(CPT_DECLARE_KIND)

/* Takes over @label, which comes from kasprintf() and may be NULL. */
static inline int cpt_source_desc_set_label(struct cpt_source_desc *desc, char *label)
{
	kfree(desc->label);
	desc->label = label;
	desc->caps.name = label;
	return label ? 0 : -ENOMEM;
}

#endif
