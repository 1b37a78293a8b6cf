/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a descriptor gives after "session log binary". Programs depend on it: add types of
 * field, and change nothing. Numbers are in the machine's byte order. Builds in user space too.
 */
#ifndef CPT_RECORD_H
#define CPT_RECORD_H

#include "portable.h"

enum cpt_log_format { CPT_LOG_TEXT, CPT_LOG_JSON, CPT_LOG_BINARY };

/**
 * struct cpt_record - one hit or finished scope of a log, or a run of lost ones; plain data
 * @size: in bytes, with the fields that follow: the event's name, then the values of show=
 * @cpu: where it happened
 * @timestamp: by CLOCK_MONOTONIC. For a loss, that of the CPU's record before it
 * @lost: if not 0, so many records of any events found no room, and no fields follow
 * @ustack_pid: the process of a user stack among the values, or 0
 * @nr_fields: how many follow
 */
struct cpt_record {
	u32 size, cpu;
	u64 timestamp, lost;
	u32 ustack_pid, nr_fields;
};

/*
 * For a process that has given unwind tables, a user stack that was cut short has one more word
 * after its addresses: the reason, as an enum cpt_walk_end.
 */
enum cpt_field_type {
	CPT_FIELD_UNSIGNED = 1,	/* 8 bytes, as are the next two */
	CPT_FIELD_SIGNED,
	CPT_FIELD_ADDRESS,
	CPT_FIELD_TEXT,		/* raw bytes, without a NUL */
	CPT_FIELD_STACK,	/* names, leaf first, each with its NUL */
	CPT_FIELD_USTACK,	/* addresses of 8 bytes, leaf first */
};

/**
 * struct cpt_record_field - one value of a record; plain data
 * @type: an enum cpt_field_type
 * @size: of @data in bytes. The next field starts at the next multiple of 8
 * @data: see enum cpt_field_type
 */
struct cpt_record_field {
	u32 type, size;
	u64 data[];
};

#endif
