// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "base/kallsyms_file.h"
#include "lang/nearest.h"
#include "variables.h"

/* The per-CPU variables of all modules follow the kernel's, in less room than this. */
#define MODULES_PER_CPU_MAX (1 << 20)

struct kernel_symbol {
	uint64_t address;
	char *name;		/* NULL for code */
	bool in_module;
};

static void note_symbol(const struct kallsyms_line *line, void *context)
{
	struct kernel_variables *variables = context;
	/* Some kernels' data is linked as executable, and so listed as code. It follows _etext. */
	bool is_code = line->is_code && (line->module || !variables->is_past_text);

	variables->is_past_text |= !strcmp(line->name, "_etext");
	variables->symbols = must_grow(variables->symbols, variables->count,
				       sizeof(*variables->symbols));
	variables->symbols[variables->count++] = (struct kernel_symbol){
		line->address, is_code ? NULL : xstrdup(line->name), line->module,
	};
	variables->has_addresses |= line->address;
}

/* Returns how many there are at different addresses, up to 2. @found gets the first. */
static int find(const struct kernel_variables *variables, struct cpt_span name,
		const struct kernel_symbol **found)
{
	*found = NULL;
	for_each_item(symbol, variables->symbols, variables->count) {
		if (!symbol->name || !cpt_span_is(name, symbol->name))
			continue;
		if (*found && (*found)->address != symbol->address)
			return 2;
		*found = symbol;
	}
	return !!*found;
}

static bool is_per_cpu(const struct kernel_variables *variables, const struct kernel_symbol *symbol)
{
	const struct kernel_symbol *start, *end;

	return find(variables, cpt_span_of("__per_cpu_start"), &start) &&
	       find(variables, cpt_span_of("__per_cpu_end"), &end) &&
	       symbol->address >= start->address &&
	       symbol->address < end->address + (symbol->in_module ? MODULES_PER_CPU_MAX : 0);
}

static int refuse_name(const struct kernel_variables *variables, struct cpt_span name,
		       struct cpt_error *error)
{
	struct cpt_nearest nearest = { .typed = name };
	const struct kernel_symbol *always;

	if (!find(variables, cpt_span_of("init_task"), &always))
		return cpt_refuse(error, -ENOENT, name.text,
				  "%s lists no variables; the kernel needs CONFIG_KALLSYMS_ALL, or write @ADDRESS",
				  RUNNING_KALLSYMS);
	for_each_item(symbol, variables->symbols, variables->count)
		if (symbol->name)
			cpt_nearest_consider(&nearest, symbol->name);
	cpt_error_set(error, name.text, "the kernel has no variable '%.*s'", CPT_QUOTE(name));
	cpt_nearest_suggest(&nearest, "@", error);
	return -ENOENT;
}

int kernel_variable_find(struct kernel_variables *variables, struct cpt_span name,
			 struct kernel_variable *found, struct cpt_error *error)
{
	const struct kernel_symbol *symbol;
	int count;

	if (!variables->tried)
		kallsyms_file_read(RUNNING_KALLSYMS, note_symbol, variables);
	variables->tried = true;
	if (!variables->has_addresses)
		return cpt_refuse(error, -EPERM, name.text,
				  "%s gives no addresses; run as root, with kernel.kptr_restrict below 2",
				  RUNNING_KALLSYMS);
	count = find(variables, name, &symbol);
	if (!count)
		return refuse_name(variables, name, error);
	if (count > 1)
		return cpt_refuse(error, -EINVAL, name.text,
				  "several variables are called '%.*s'; take one's address from %s, and write @ADDRESS",
				  CPT_QUOTE(name), RUNNING_KALLSYMS);
	*found = (struct kernel_variable){
		symbol->address, UINT64_MAX, is_per_cpu(variables, symbol),
	};
	for_each_item(next, variables->symbols, variables->count)
		if (next->address > found->address && next->address - found->address < found->room)
			found->room = next->address - found->address;
	return 0;
}

void kernel_variables_release(struct kernel_variables *variables)
{
	for_each_item(symbol, variables->symbols, variables->count)
		free(symbol->name);
	free(variables->symbols);
}
