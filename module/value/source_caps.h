/* SPDX-License-Identifier: GPL-2.0 */
/* What the hits of a source have to offer, and what an event turns out to need of that. */
#ifndef CPT_SOURCE_CAPS_H
#define CPT_SOURCE_CAPS_H

#include <linux/types.h>

struct cpt_entry_value;

enum cpt_field_home {
	CPT_IN_RECORD,		/* at a byte offset; the direct tap has no record */
	CPT_IN_ARGS,		/* at an index of hit->args */
	CPT_IN_PLACE,		/* the same for every hit: the position is the value */
	CPT_IN_SYSCALL_NUMBER,	/* in the registers of the running task */
	CPT_IN_SYSCALL_RESULT,
	CPT_IN_RECORD_OR_REQUEST,	/* the disk's number, which $arg1 leads to as well */
};

/**
 * struct cpt_field - a value that a source offers by name
 * @name: the kernel's string, which lasts only while the event is being made
 * @type: its C type as text, likewise
 * @home: where a hit has it
 * @position: see enum cpt_field_home
 * @size: in bytes
 * @is_signed: as the kernel declares it
 */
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

/**
 * struct cpt_source_caps - what a source's hits offer, and what an event reads of that
 * @name: of the source, for messages
 * @fields: in the order of the record
 * @nr_fields: how many
 * @event_id: 0 if the source is no trace event
 * @args: where a hit has $argN
 * @retval: where a hit has $retval
 * @nr_args: the highest N
 * @nr_entry_args: at a return probe, the @nr_args of its function's entry; else 0
 * @signed_args: a bit for each argument that is signed
 * @fallible_args: likewise for those that hit->unread_args can name
 * @absent_args: likewise for those that no hit has
 * @has_period: hits have a weight
 * @period_needs_record: only a tap with the record has that weight
 * @at_entry: hits are at the start of a function, whose frame is not made yet
 * @user_pointers: tasks choose the pointers in hits, so they never lead to kernel memory
 * @may_dereference: the command may choose what memory to read
 * @has_subject: task values mean hit->subject
 * @subject_is_elsewhere: the subject is not running, so it has no stack to read
 * @has_request: a field is CPT_IN_RECORD_OR_REQUEST
 * @avoids_record: take that field from the request
 * @record_used_at: where the command first reads the record, or NULL
 * @args_used_at: where the command first reads an argument, or NULL
 * @args_used: the highest argument that it reads
 * @entry_values: what it reads of the entry, the latest first; or NULL
 * @retval_used: it reads $retval
 * @header_used: it reads the record's struct trace_entry, which only perf fills in
 *
 * The source fills in the first group, compiling the values fills in the second, and
 * attaching reads both. All that happens in the task that runs the command.
 */
struct cpt_source_caps {
	const char *name;
	struct cpt_field *fields;
	unsigned int nr_fields, event_id;
	enum cpt_args_home args, retval;
	unsigned int nr_args, nr_entry_args;
	u16 signed_args, fallible_args, absent_args;
	bool has_period, period_needs_record, at_entry, user_pointers, may_dereference;
	bool has_subject, subject_is_elsewhere, has_request;

	bool avoids_record;
	const char *record_used_at, *args_used_at;
	unsigned int args_used;
	const struct cpt_entry_value *entry_values;
	bool retval_used, header_used;
};

#endif
