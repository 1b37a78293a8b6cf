/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's types, from its BTF, and C expressions over them in the module's notation. */
#ifndef CPUTRACE_NAMES_TYPES_H
#define CPUTRACE_NAMES_TYPES_H

#include "base/index.h"
#include "base/util.h"
#include "lang/lex.h"

struct btf;

/* All zeros is ready for use: BTF is read when it is first needed. */
struct kernel_types {
	struct btf **btfs;	/* the kernel's, then its modules' */
	size_t count;
	bool tried_kernel, tried_modules;
	struct hash_index enumerators;	/* by name */
	size_t nr_indexed;		/* of @btfs, in that table */
};

struct kernel_type {
	const struct btf *btf;	/* NULL: there is no such type */
	uint32_t id;
};

/* What a source passes to its probe. */
struct prototype {
	struct kernel_type type;
	unsigned int hidden;	/* leading parameters that are not arguments */
};

/* types.c */

void kernel_types_release(struct kernel_types *types);
bool kernel_types_available(struct kernel_types *types);
struct prototype prototype_of_function(struct kernel_types *types, const char *name);
struct prototype prototype_of_tracepoint(struct kernel_types *types, const char *name);
bool prototype_returns_pointer(struct prototype prototype);
struct kernel_type kernel_struct(struct kernel_types *types, const char *name);

/* Appends "TYPE NAME", as C would declare it. */
void type_declare(struct buffer *text, struct kernel_type type, const char *name);
/* Both add one declaration for each. */
void prototype_describe(struct strings *lines, struct prototype prototype);
void struct_describe(struct strings *lines, struct kernel_type type);

const char *enum_name(struct kernel_type type, int64_t value);
bool enum_value(struct kernel_type type, const char *name, int64_t *value);
/* In any enum. False if there is no such constant, or if several have different values. */
bool kernel_enumerator(struct kernel_types *types, const char *name, int64_t *value);

/* expression.c */

/* The length of the expression at @text, such as $next->mm->owner; 0 if the module knows it. */
size_t expression_length(const char *text);

struct translation {
	char *fetch;		/* such as +8($arg1), to be freed */
	const char *cast;	/* such as s32 or string; may be empty */
	struct kernel_type enumeration;
	bool is_device;
	size_t array_size;	/* of a string that lies in an array; or 0 */
};

static inline bool translation_is_number(const struct translation *translation)
{
	const char *cast = translation->cast;

	return ((*cast == 'u' || *cast == 's') && cpt_is_digit(cast[1])) || starts_with(cast, "be");
}

enum expression_use {
	EXPRESSION_AS_TYPED,	/* a char * is the text that it points to */
	EXPRESSION_AS_NUMBER,
	EXPRESSION_AS_TEXT,
};

/* @prototype may have no type. Returns 0, or a negative errno with @error filled. */
int expression_translate(struct kernel_types *types, struct prototype prototype,
			 struct cpt_span expression, enum expression_use use,
			 struct translation *result, struct cpt_error *error);

#endif
