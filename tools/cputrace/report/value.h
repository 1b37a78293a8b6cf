/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A VALUE of a command, given its meaning for one recorded event. It means what
 * it means to the module, as far as the recording holds it.
 */
#ifndef CPUTRACE_REPORT_VALUE_H
#define CPUTRACE_REPORT_VALUE_H

#include <traceevent/event-parse.h>

#include "hit.h"
#include "lang/spec.h"

/* A recorded event, as the source of values. */
struct origin {
	const struct input *input;
	const struct perf_event *event;
	struct tep_event *format;	/* or NULL */
	/* For task:runq and the like, the fields that name the task that is meant; else NULL. */
	const char *subject_tid, *subject_comm;
	bool subject_runs;
	bool in_scope;
};

enum value_op {
	VALUE_NONE,		/* taken at the other end of the scope */
	VALUE_FIELD, VALUE_DATA_LOC, VALUE_REL_LOC,
	VALUE_PID, VALUE_TID, VALUE_PPID, VALUE_COMM, VALUE_CGROUP, VALUE_CPU, VALUE_TIMESTAMP,
	VALUE_PC, VALUE_FUNC, VALUE_DSO, VALUE_STACK, VALUE_USTACK, VALUE_PERIOD, VALUE_ADDR,
	VALUE_WEIGHT, VALUE_DURATION, VALUE_REQUEST,
};

enum value_shape { SHAPE_NUMBER, SHAPE_STRING, SHAPE_BYTES, SHAPE_STACK };
enum value_style { SHOWN_PLAIN, SHOWN_HEX, SHOWN_SYMBOL, SHOWN_SYMBOL_OFFSET, SHOWN_IP };

struct value {
	const struct cpt_spec *spec;
	enum value_op op;
	enum value_shape shape;
	enum value_style style;
	uint32_t offset, field_size;	/* in the tracepoint's record */
	uint32_t device_offset;		/* of a request, whose @offset is that of its sector */
	uint8_t size;			/* of a number, in bytes */
	bool is_signed, is_big_endian;
	bool names_task;
};

/* Whether a scope takes the value at its end. */
bool spec_at_end(const struct cpt_spec *spec);
/* Returns 0, or a negative errno with @error. @spec is borrowed. */
int value_compile(struct value *value, const struct cpt_spec *spec, const struct origin *origin,
		  struct cpt_error *error);
/* False if the event has no such field. */
bool value_of_field(struct value *value, const struct origin *origin, const char *name);
/* Describes a value of the wrong shape, and gives -EINVAL. */
int value_mismatch(const struct value *value, const char *rule, struct cpt_error *error);

/* fetch.c. Both are false if the record is too short to hold the value. */
bool value_number(const struct value *value, const struct hit *hit, uint64_t *number);
/* The bytes last as long as the hit. A string comes without its NUL. */
bool value_bytes(const struct value *value, const struct hit *hit, struct cpt_span *bytes);
/* The function that a number shown as a symbol points into; or NULL. */
const struct function *value_function(const struct value *value, const struct hit *hit,
				      uint64_t number);

#endif
