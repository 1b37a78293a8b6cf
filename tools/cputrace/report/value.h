/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One operand of an expression, bound to one recorded event. It means what it
 * means to the module, as far as the recording holds it.
 */
#ifndef CPUTRACE_REPORT_VALUE_H
#define CPUTRACE_REPORT_VALUE_H

#include <traceevent/event-parse.h>

#include "base/cpu_bits.h"
#include "hit.h"
#include "lang/expr.h"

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
	VALUE_NONE, VALUE_FIELD, VALUE_DATA_LOC, VALUE_REL_LOC,
	VALUE_PID, VALUE_TID, VALUE_PPID, VALUE_COMM, VALUE_CGROUP, VALUE_CPU, VALUE_TIMESTAMP,
	VALUE_PC, VALUE_FUNC, VALUE_DSO, VALUE_STACK, VALUE_USTACK, VALUE_PERIOD, VALUE_ADDR,
	VALUE_WEIGHT, VALUE_DURATION, VALUE_REQUEST,
};

struct value {
	enum value_op op;
	uint32_t offset, field_size;	/* in the tracepoint's record */
	uint32_t device_offset;		/* of a request, whose @offset is that of its sector */
	struct cpt_type type;
	struct cpt_spec spec;

	bool is_test;			/* the leaf stands for whether @test holds */
	struct cpt_test test;		/* its pointers are no longer valid */
	struct cpu_bits *cpus;		/* of a test with CPUS{}; or NULL */
};

/* Returns 0, or a negative errno with @error. */
int value_bind(struct value *value, const struct cpt_spec *spec, enum cpt_use use,
	       const struct origin *origin, struct cpt_error *error);
/* NULL unless the samples hold such a field. */
const struct tep_format_field *origin_field(const struct origin *origin, struct cpt_span name);
/* Its op is VALUE_NONE unless the samples hold such a field, and it is a number. */
struct value origin_number(const struct origin *origin, const char *name);

/* fetch.c. Reading a number or bytes gives false if the record is too short. */
bool value_number(const struct value *value, const struct hit *hit, u64 *number);
/* The bytes last as long as the hit. A string comes without its NUL. */
bool value_bytes(const struct value *value, const struct hit *hit, struct cpt_span *bytes);
/* The address that a value with .ip has, as cpt_ip_within() gives it. @number is room for it. */
bool value_address(const struct value *value, const struct hit *hit, u32 *number,
		   struct cpt_span *address);
/* The function at an address of the hit's process; or NULL. */
const struct function *user_function(const struct hit *hit, uint64_t address);
/* The function that a number shown as a symbol points into; or NULL. @value may be NULL. */
const struct function *value_function(const struct value *value, const struct hit *hit,
				      uint64_t number);

#endif
