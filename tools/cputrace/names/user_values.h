/* SPDX-License-Identifier: GPL-2.0 */
/* Operands that name the arguments of a user function, or members, by the program's DWARF. */
#ifndef CPUTRACE_NAMES_USER_VALUES_H
#define CPUTRACE_NAMES_USER_VALUES_H

#include "members.h"
#include "probe/probes.h"

/**
 * struct user_types - what has been read of programs; all zeros is ready for use
 *
 * It is for one thread. The types that it gives last until user_types_release().
 */
struct user_types {
	/* private: */
	struct dwarf_file **files;
	size_t nr_files;
	struct kernel_types *types;	/* one for each operand */
	size_t nr_types;
};

/**
 * struct user_source - a probe in a program, as one event's values use it
 * @probe: borrowed; NULL if the source is of another kind
 * @is_from_glob: it is one of several matches
 * @has_warned: of its result
 * @in_address: the operand being resolved is part of an address
 * @operands: set if the values need this as operands=
 */
struct user_source {
	const struct probe *probe;
	bool is_from_glob, has_warned, in_address;
	const char *operands;
};

void user_types_release(struct user_types *types);

/* Whether @spec starts at an argument, at $retval or at an address that is worked out. */
bool user_value_has_base(const struct cpt_spec *spec);
/* Returns 1 with @result, 0 if the module takes @spec as it is, or a negative errno with @error. */
int user_value_resolve(struct user_types *types, struct user_source *source,
		       const struct cpt_spec *spec, struct resolved *result,
		       struct cpt_error *error);
/* Adds a declaration to @lines for each argument that DWARF has, and for the result. */
void user_values_describe(struct user_types *types, const struct probe *probe,
			  struct strings *lines);

#endif
