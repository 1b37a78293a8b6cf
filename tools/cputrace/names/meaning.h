/* SPDX-License-Identifier: GPL-2.0 */
/* What the numbers of one value stand for, and their names in both directions. */
#ifndef CPUTRACE_NAMES_MEANING_H
#define CPUTRACE_NAMES_MEANING_H

#include "base/index.h"
#include "lang/type.h"
#include "members.h"

struct meaning {
	enum {
		MEANS_NOTHING,
		MEANS_ERROR,
		MEANS_USER_RESULT,	/* a filter may name an error, but -1 is seldom EPERM */
		MEANS_POINTER,		/* or an error, as ERR_PTR() makes them */
		MEANS_SYSCALL,
		MEANS_SIGNAL,
		MEANS_DEVICE,
		MEANS_CGROUP,
		MEANS_TABLE,
		MEANS_ENUM,
		MEANS_TCP_STATE,
		MEANS_CAPABILITY,
		MEANS_WAIT_STATUS,
	} kind;
	const struct tep_format_field *field;	/* of a table */
	struct kernel_type enumeration;
};

/**
 * struct catalog - where names come from; for this machine, all but @types starts as zeros
 * @formats: of tracepoints; borrowed if @recorded
 * @types: borrowed; NULL for a recording
 * @recorded: the numbers are from a recording, so this machine's devices and cgroups do not apply
 * @foreign: that recording is from another architecture
 * @cgroups: paths by id
 * @cgroups_are_fresh: clear it to have @cgroups read again when an id is unknown
 *
 * Look-ups fill it, so only one thread may use it.
 */
struct catalog {
	struct tep_handle *formats;
	struct kernel_types *types;
	bool recorded, foreign;
	struct hash_index cgroups;
	bool cgroups_are_fresh;
};

/* @formats is borrowed, and may be NULL. @arch is as uname gives it. */
struct catalog catalog_of_recording(struct tep_handle *formats, const char *arch);
void catalog_release(struct catalog *catalog);

/* The field of that name in the tracepoint @source, or NULL. It lasts as long as @catalog. */
const struct tep_format_field *catalog_field(struct catalog *catalog, const char *source,
					     struct cpt_span name);
/* What can be told of a field's or a built-in's type without the module, as far as @use needs. */
struct cpt_type type_of_name(struct catalog *catalog, const char *source,
			     const struct cpt_spec *spec, enum cpt_use use);

struct meaning meaning_of(struct catalog *catalog, const char *source, const struct cpt_spec *spec);
/* Of an expression that is more than an operand: only a suffix after it can give one. */
struct meaning meaning_of_ending(struct catalog *catalog, struct cpt_span expression);
/* Refuses an .enum= that names no one enum. Returns 0, or a negative errno with @error. */
int meaning_check(struct catalog *catalog, struct cpt_span expression, struct cpt_error *error);
struct meaning meaning_of_resolved(const struct resolved *resolved, const char *source);

/* To be freed; or NULL. */
char *meaning_name(struct catalog *catalog, const struct meaning *meaning, int64_t number);
/* Whether @word is the name of a number. */
bool meaning_number(const struct meaning *meaning, struct cpt_span word, u64 *number);
/* The same for a number without a meaning: a capability, or a constant of the kernel's enums. */
bool catalog_constant(struct catalog *catalog, struct cpt_span word, u64 *number);

#endif
