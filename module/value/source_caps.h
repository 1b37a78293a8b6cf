/* SPDX-License-Identifier: GPL-2.0 */
/* What the hits of a source have to offer, and what an event turns out to need of that. */
#ifndef CPT_SOURCE_CAPS_H
#define CPT_SOURCE_CAPS_H

#include <linux/types.h>

enum cpt_field_home {
	CPT_IN_RECORD,		/* at a byte offset; only the perf tap has it */
	CPT_IN_ARGS,		/* at an index of hit->args */
	CPT_IN_PLACE,		/* the same for every hit: the position is the value */
	CPT_IN_SYSCALL_NUMBER,	/* in the registers of the running task */
	CPT_IN_SYSCALL_RESULT,
	CPT_IN_RECORD_OR_REQUEST,	/* the disk's number, which $arg1 leads to as well */
};

/* The strings are the kernel's, and last only while the event is being made. */
struct cpt_field {
	const char *name;
	const char *type;
	enum cpt_field_home home;
	unsigned int position;
	unsigned int size;
	bool is_signed;
};

enum cpt_args_home {
	CPT_ARGS_NONE,
	CPT_ARGS_IN_HIT,
	CPT_ARGS_IN_REGS,
};

struct cpt_source_caps {
	const char *name;
	struct cpt_field *fields;
	unsigned int nr_fields;
	unsigned int event_id;		/* 0 if it is no trace event */

	enum cpt_args_home args, retval;
	unsigned int nr_args;
	bool has_period;
	bool period_needs_record;
	bool at_entry;			/* of a function, whose frame is not made yet */
	bool user_pointers;		/* tasks choose them, so never read the kernel by one */
	bool may_dereference;		/* the command may choose what memory to read */
	bool has_subject;		/* task values mean hit->subject */
	bool subject_is_elsewhere;	/* it is not running, so it has no stack to read */

	bool has_request;		/* so a field is CPT_IN_RECORD_OR_REQUEST */
	bool avoids_record;		/* take that field from the request */

	/* Where the command first asked for each, as values are compiled: */
	const char *record_used_at, *args_used_at;
	unsigned int args_used;
};

#endif
