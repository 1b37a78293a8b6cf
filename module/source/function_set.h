/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel functions that a glob or a list stands for. Each gets an event and a source of its
 * own, but those that ftrace knows are only noted as they are attached, and then armed together.
 *
 *	cpt_function_set_find(&set, ...);
 *	while (cpt_function_set_next(&set))
 *		...describe and attach set.source, with the set...
 *	cpt_function_set_arm(&set);
 *	cpt_function_set_free(&set);
 */
#ifndef CPT_FUNCTION_SET_H
#define CPT_FUNCTION_SET_H

#include "../lang/request.h"
#include "../lib/strbuf.h"
#include "fprobe.h"
#include "kallsyms.h"

/**
 * struct cpt_function_set - belongs to the task that runs the command; starts zeroed
 * @prefix: of each function's source
 * @symbols: all that match, by name
 * @count: how many functions they are
 * @unmatched: the items of a list that match nothing, each with its NUL
 * @is_vast: so many that those which need a kprobe are left out
 * @uses_values: the command reads an argument or a result
 * @source: of the present function
 * @namesakes: its symbols, which are some of @symbols
 * @is_exact: it is a copy or a part that stands for itself
 * @was_refused: it cannot be probed, though others may be
 * @sites: of struct cpt_ftrace_site, to be armed for entries
 * @fprobe: if returns are wanted and the kernel has fprobes; made for the first site
 * @group_end: the first symbol after the present function's copies
 * @next_copy: the next symbol that may stand for itself
 */
struct cpt_function_set {
	const char *prefix;
	struct cpt_symbols symbols;
	unsigned int count;
	struct cpt_strbuf unmatched;
	bool is_vast, uses_values;

	char source[sizeof("kretprobe:") + KSYM_NAME_LEN];
	struct cpt_symbols namesakes;
	bool is_exact, was_refused;

	struct list_head sites;
	struct cpt_fprobe *fprobe;
	unsigned int group_end, next_copy;
};

int cpt_function_set_find(struct cpt_function_set *set, const struct cpt_request *request,
			  struct cpt_error *error);
bool cpt_function_set_next(struct cpt_function_set *set);
void cpt_function_set_rewind(struct cpt_function_set *set);
int cpt_function_set_arm(struct cpt_function_set *set, struct cpt_error *error);
void cpt_function_set_free(struct cpt_function_set *set);

bool cpt_names_functions(const struct cpt_request *request);

#endif
