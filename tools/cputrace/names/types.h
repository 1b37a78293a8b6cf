/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's types, from its BTF. */
#ifndef CPUTRACE_NAMES_TYPES_H
#define CPUTRACE_NAMES_TYPES_H

#include "base/index.h"
#include "base/util.h"
#include "lang/nearest.h"

struct btf;

/**
 * struct kernel_types - BTF, read when it is first needed; all zeros is ready for use
 * @of_program: they were made from a program's DWARF instead
 *
 * It is for one thread. Types and names that it gives last until kernel_types_release().
 */
struct kernel_types {
	bool of_program;
	/* private: */
	struct btf **btfs;	/* the kernel's, then its modules' */
	size_t count;
	struct btf **extensions;
	size_t nr_extensions;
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

void kernel_types_release(struct kernel_types *types);
/* Makes @btf, a program's, all that @types has and owns. */
void kernel_types_adopt(struct kernel_types *types, struct btf *btf);
bool kernel_types_available(struct kernel_types *types);
struct prototype prototype_of_function(struct kernel_types *types, const char *name);
struct prototype prototype_of_tracepoint(struct kernel_types *types, const char *name);
bool prototype_returns_pointer(struct prototype prototype);
struct kernel_type kernel_struct(struct kernel_types *types, const char *name);
/* @kind is one of BTF's. */
struct kernel_type kernel_type_named(struct kernel_types *types, const char *name, int kind);
/* Offers @nearest the rest of each name of that kind that starts with @prefix. */
void kernel_types_consider(struct kernel_types *types, int kind, const char *prefix,
			   struct cpt_nearest *nearest);
/*
 * Room for types that refer to those of @base, or for NULL to the kernel's. @types owns it.
 * They must be nameless: to add a name, libbpf moves all that @base has given out.
 */
struct btf *kernel_types_extend(struct kernel_types *types, const struct btf *base);

/* Appends "TYPE NAME", as C would declare it. */
void type_declare(struct buffer *text, struct kernel_type type, const char *name);
/* These add a declaration to @lines for each argument, or each member with its offset. */
void prototype_describe(struct strings *lines, struct prototype prototype);
void struct_describe(struct strings *lines, struct kernel_type type);

const char *enum_name(struct kernel_type type, int64_t value);
bool enum_value(struct kernel_type type, const char *name, int64_t *value);
/* The enum that @word names by its tag, a constant or their prefix. Else @error says why not. */
struct kernel_type kernel_enum(struct kernel_types *types, struct cpt_span word,
			       struct cpt_error *error);
/* In any enum. False if there is no such constant, or if several have different values. */
bool kernel_enumerator(struct kernel_types *types, const char *name, int64_t *value);

#endif
