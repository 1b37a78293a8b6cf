// SPDX-License-Identifier: GPL-2.0
/* Sources in programs and libraries: which code a name means, and how its returns are seen. */
#include <inttypes.h>
#include <stdlib.h>

#include "functions.h"
#include "inlined.h"
#include "lang/lex.h"
#include "probes.h"
#include "sites.h"

/* One source of the user's, KIND:BINARY:FUNCTION. */
struct search {
	struct probes *probes;
	const struct probe_use *use;
	const char *kind, *typed_binary, *function;
	char *path;
	struct binary binary;
	bool has_returns, uses_values;
};

static const char *const caveat_texts[NR_CAVEATS] = {
	[CAVEAT_LOOPS] =
		"a loop goes back to the first instruction, and each round counts as a call",
	[CAVEAT_OTHER_EXITS] =
		"calls may leave by a jump that cannot be followed, and then show as lost or missed; returns=kernel counts them, but kills a program that throws or switches stacks there",
	[CAVEAT_NO_RETURN] = "no instruction returns, so no call will be seen to end",
	[CAVEAT_SEMAPHORE] =
		"two segments map the page of its semaphore, so in a process that starts later the kernel may raise the wrong copy, and nothing is counted; attach with -p, or link with -z separate-loadable-segments",
};

static const char unknown_returns[] = {
	"its returns are too many or cannot be found; returns=kernel needs none, but kills a program that throws or switches stacks there, as Go does"
};

#define add_warning(probes, ...) strings_add(&(probes)->warnings, xasprintf(__VA_ARGS__))

/* NULL for an empty list. */
static char *join(const uint64_t *offsets, size_t count)
{
	struct buffer text = {};

	for (size_t i = 0; i < count; i++)
		buffer_printf(&text, "%s0x%" PRIx64, i ? "," : "", offsets[i]);
	return text.data;
}

/* The kernel's return probe is safe at the true start of a function, where nothing unwinds. */
static bool uretprobe_is_safe(const struct search *search, const struct sites *sites)
{
	for_each_value(entry, sites->entries.items, sites->entries.count) {
		const struct symbol *symbol = symbol_table_find(&search->binary.symbols, entry);
		size_t length;

		if (!symbol || symbol->start != entry || symbol->flags & SYMBOL_STUB ||
		    cpt_clone_of(symbol->name, &length) == CPT_CLONE_COLD ||
		    !strcmp(symbol->name, "_start"))
			return false;
	}
	return search->binary.is_plain_program;
}

static void choose_returns(const struct search *search, const struct sites *sites,
			   struct probe *probe)
{
	auto_string returns = join(sites->returns.items, sites->returns.count) ?: xstrdup("none");
	auto_string jumps = join(sites->jumps.items, sites->jumps.count);
	bool too_many = strlen(returns) + strlen(jumps ?: "") > PROBE_LISTS_MAX;

	if ((sites->is_undecoded || sites->has_other_exits || too_many) &&
	    uretprobe_is_safe(search, sites))
		return;
	probe->options[PROBE_RETURNS] = no_free_ptr(returns);
	probe->options[PROBE_JUMPS] = no_free_ptr(jumps);
	probe->caveats[CAVEAT_OTHER_EXITS] = sites->has_other_exits;
	probe->caveats[CAVEAT_NO_RETURN] = !sites->has_other_exits && !sites->returns.count &&
					   !sites->jumps.count;
	if (sites->is_undecoded || too_many)
		probe->unfit = unknown_returns;
}

static struct probe *add_sites(const struct search *search, const struct sites *sites)
{
	const struct offsets *entries = &sites->entries;
	struct probe *probe = probes_add(search->probes,
					 xasprintf("%s:%s:0x%" PRIx64, search->kind, search->path,
						   entries->items[0]));

	probe->options[PROBE_ENTRIES] = join(entries->items + 1, entries->count - 1);
	probe->options[PROBE_ABI] = sites->is_go ? xstrdup("go") : NULL;
	probe->caveats[CAVEAT_LOOPS] = sites->loops_to_entry;
	if (search->has_returns)
		choose_returns(search, sites, probe);
	return probe;
}

/* Adds one event for @count functions of one name. */
static void add_function(const struct search *search, const struct user_function *functions,
			 size_t count)
{
	struct sites sites = {};
	struct probe *probe;

	for (size_t i = 0; i < count; i++) {
		const char *reason = cpt_clone_why_left_out(functions[i].kind, search->uses_values);

		if (reason)
			add_warning(search->probes,
				    "calls of %s are left out: %s; name it to probe it as it is",
				    functions[i].symbol, reason);
		if (!reason || !i)
			sites_add(&sites, &search->binary, functions[i].offset,
				  search->has_returns);
	}
	probe = add_sites(search, &sites);
	probe->label = xasprintf("%s:%s:%s", search->kind, search->typed_binary, functions->name);
	if (cpt_clone_why_left_out(functions->kind, search->uses_values))
		probe->unfit = "the compiler has left only an altered copy or a part of it";
	probe->unfit = functions->unfit ?: probe->unfit;
	sites_release(&sites);
}

static void warn_of_inlining(const struct search *search, const struct user_function *function)
{
	unsigned int count = count_inlined_calls(&search->binary.file, search->path,
						 function->offset);

	if (count)
		add_warning(search->probes,
			    "%s is also inlined, in %u or more places, and those calls are not counted; build it with noinline",
			    function->name, count);
}

/*
 * How many of @functions share an event. Overloads get one each, unless there can be only one;
 * compiler-made copies join the last overload.
 */
static size_t group_size(const struct search *search, const struct user_function *functions,
			 size_t left)
{
	size_t count = 1;

	while (count < left && !strcmp(functions[count].name, functions->name) &&
	       (search->use->is_one_event || functions[count].kind))
		count++;
	return count;
}

/* One event for NAME,NAME..., such as the functions that end a pair. False if one is missing. */
static bool add_list(const struct search *search)
{
	struct user_functions all = {};
	bool has_all = true;

	for_each_word(name, search->function, ",") {
		struct user_functions found;

		user_functions_find(&found, &search->binary, name);
		has_all &= found.count > 0;
		for (size_t i = 0; i < found.count; i++)
			*APPEND(all.list, all.count) = found.list[i];
		free(found.list);
	}
	has_all &= all.count > 0;
	if (has_all)
		add_function(search, all.list, all.count);
	user_functions_release(&all);
	return has_all;
}

static int find_names(struct search *search)
{
	struct user_functions found;

	user_functions_find(&found, &search->binary, search->function);
	search->probes->from_glob = is_glob(search->function);
	for (size_t i = 0, count; i < found.count; i += count) {
		count = group_size(search, found.list + i, found.count - i);
		add_function(search, found.list + i, count);
		if (!search->probes->from_glob)
			warn_of_inlining(search, found.list + i);
	}
	user_functions_release(&found);
	/* A C++ name may hold commas, so the whole is tried first. */
	if (search->probes->count ||
	    (search->use->is_one_event && strchr(search->function, ',') && add_list(search)))
		return 0;
	print_error("%s has no function '%s'", search->path, search->function);
	print_cure("check the name with nm; a stripped binary needs its debug symbols installed");
	return -1;
}

static void add_offset(const struct search *search, uint64_t offset)
{
	struct sites sites = {};

	sites_add(&sites, &search->binary, offset, true);
	add_sites(search, &sites);
	sites_release(&sites);
}

/* One warning for each kind of caveat, since a glob can match hundreds of functions. */
void probes_warn_of_caveats(struct probes *probes)
{
	for (int caveat = 0; caveat < NR_CAVEATS; caveat++) {
		const struct probe *first = NULL;
		char more[48] = "";
		size_t count = 0;

		for (size_t i = probes->count; i--;) {
			if (probes->items[i].caveats[caveat] && !probes->items[i].unfit) {
				first = &probes->items[i];
				count++;
			}
		}
		if (count > 1)
			snprintf(more, sizeof(more), " and %zu more", count - 1);
		if (first)
			add_warning(probes, "%s%s: %s", first->label ?: first->source, more,
				    caveat_texts[caveat]);
	}
}

/* A bare offset is passed on unchecked, even in a file that is not ELF; the module checks it. */
static int find_in_file(struct search *search)
{
	u64 offset;
	bool is_offset = cpt_parse_number(cpt_span_of(search->function), 0, &offset);
	int err = 0;

	if ((!is_offset || search->has_returns) && binary_open(&search->binary, search->path)) {
		if (is_offset)
			add_offset(search, offset);
		else
			err = find_names(search);
		binary_close(&search->binary);
	} else if (is_offset) {
		probes_add(search->probes, xasprintf("%s:%s:%s", search->kind, search->path,
						     search->function));
	} else {
		err = fail("%s is not an ELF file that can be read", search->path);
	}
	probes_warn_of_caveats(search->probes);
	return err;
}

char *probes_locate(const char *binary, bool is_raw, const struct probe_use *use)
{
	char *path = user_binary_locate(binary, &use->target);

	/* An event on a raw offset is named after its source, so the path stays as typed. */
	if (is_raw && (!path || is_same_file(path, binary))) {
		free(path);
		return xstrdup(binary);
	}
	if (!path && strchr(binary, '/')) {
		print_error("cannot find %s: no such file, or no permission", binary);
	} else if (!path) {
		print_error("'%s' is neither a program in $PATH nor a library", binary);
		print_cure("give its path, such as ./%s", binary);
	}
	return path;
}

/* Splits KIND:BINARY:FUNCTION. A C++ name may hold colons, and so may the path before an offset. */
int probes_find_user(struct probes *probes, const char *source, const struct probe_use *use)
{
	auto_string copy = xstrdup(source);
	char *binary = strchr(copy, ':'), *function = strrchr(copy, ':');
	bool at_return = starts_with(source, "uretprobe:");
	struct search search = {
		.probes = probes,
		.use = use,
		.kind = copy,
		.typed_binary = binary + 1,
		.has_returns = (at_return || use->is_whole_scope) && !use->lists_returns,
		.uses_values = ((!at_return || use->reads_entry) && use->reads_arguments) ||
			       ((at_return || use->is_whole_scope) && use->reads_result),
	};
	u64 offset;
	bool is_raw = binary[1] == '/' && cpt_parse_number(cpt_span_of(function + 1), 0, &offset);
	int err;

	*binary++ = '\0';
	function = is_raw ? function : strchr(binary, ':');
	if (function && function > binary && function[1]) {
		*function = '\0';
		search.function = function + 1;
		search.path = probes_locate(binary, is_raw, use);
		err = search.path ? find_in_file(&search) : -1;
	} else {
		err = fail("'%s' needs a binary and a function, as in %s:libc:malloc", source,
			   search.kind);
	}
	free(search.path);
	return err;
}
