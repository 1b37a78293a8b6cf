/* SPDX-License-Identifier: GPL-2.0 */
/* The suffixes that compilers give to the pieces and copies of a function. Builds in user space. */
#ifndef CPT_CLONE_H
#define CPT_CLONE_H

#include "portable.h"

/* Of a symbol with several suffixes, the one that comes last here decides. */
enum cpt_clone {
	CPT_CLONE_NONE,		/* the function itself */
	CPT_CLONE_RENAMED,	/* the same function, made unique for link-time optimisation */
	CPT_CLONE_ALTERED,	/* a copy whose arguments and result may be others */
	CPT_CLONE_PART,		/* its later part; callers that inlined the rest call it too */
	CPT_CLONE_COLD,		/* its rarely run code, which is jumped to and never called */
};

/* Gives the kind of @symbol, and sets *@base_len to the length of its function's name. */
static inline enum cpt_clone cpt_clone_of(const char *symbol, size_t *base_len)
{
	static const struct {
		const char *text;
		enum cpt_clone kind;
	} suffixes[] = {
		{ ".llvm", CPT_CLONE_RENAMED }, { ".lto_priv", CPT_CLONE_RENAMED },
		{ ".__uniq", CPT_CLONE_RENAMED }, { ".isra", CPT_CLONE_ALTERED },
		{ ".constprop", CPT_CLONE_ALTERED }, { ".specialized", CPT_CLONE_ALTERED },
		{ ".part", CPT_CLONE_PART }, { ".cold", CPT_CLONE_COLD },
	};
	enum cpt_clone kind = CPT_CLONE_NONE;

	*base_len = strlen(symbol);
	for (const char *dot = symbol; (dot = strchr(dot, '.')); dot++) {
		for (size_t i = 0; i < sizeof(suffixes) / sizeof(*suffixes); i++) {
			size_t len = strlen(suffixes[i].text);

			if (strncmp(dot, suffixes[i].text, len))
				continue;
			/* Only .cold comes without a number. */
			if (dot[len] != '.' && (dot[len] || suffixes[i].kind != CPT_CLONE_COLD))
				continue;
			if (!kind)
				*base_len = dot - symbol;
			if (suffixes[i].kind > kind)
				kind = suffixes[i].kind;
		}
	}
	return kind;
}

/*
 * Returns NULL if calls of a symbol of this @kind count as calls of the function itself, and
 * otherwise why not. @uses_values: the event reads arguments or the result.
 */
static inline const char *cpt_clone_why_left_out(enum cpt_clone kind, bool uses_values)
{
	if (kind == CPT_CLONE_COLD)
		return "it is a rarely run part of the function, which is jumped to and not called";
	if (kind == CPT_CLONE_PART)
		return "it is only the function's later part, for callers that inlined the rest";
	if (kind == CPT_CLONE_ALTERED && uses_values)
		return "the compiler may have changed that copy's arguments and result";
	return NULL;
}

#endif
