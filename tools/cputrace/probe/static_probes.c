// SPDX-License-Identifier: GPL-2.0
/* Sources that are static probes: usdt:FILE:PROVIDER:NAME, as the offsets of all its sites. */
#include <fnmatch.h>
#include <inttypes.h>

#include "lang/lex.h"
#include "probes.h"
#include "static_operands.h"
#include "symbol/search.h"

/* One source of the user's. */
struct search {
	struct probes *probes;
	const struct probe_use *use;
	const char *source, *typed_file;
	const char *provider, *name;	/* globs */
	char *path;
	struct elf_file file, debug;
};

static void list_entries(struct probe *probe, const struct static_site *sites, size_t count)
{
	struct buffer entries = {};

	for (size_t i = 1; i < count; i++)
		buffer_printf(&entries, "%s0x%" PRIx64, i > 1 ? "," : "", sites[i].offset);
	probe->options[PROBE_ENTRIES] = entries.data;
}

/* In this list, as in operands=, the last stands for the remaining sites. */
static void list_semaphores(struct probe *probe, const struct static_site *sites, size_t count)
{
	struct buffer list = {};

	while (count > 1 && sites[count - 1].semaphore == sites[count - 2].semaphore)
		count--;
	for (size_t i = 0; i < count && (count > 1 || sites->semaphore); i++)
		buffer_printf(&list, "%s0x%" PRIx64, i ? "," : "", sites[i].semaphore);
	probe->options[PROBE_SEMAPHORES] = list.data;
}

static void list_operands(const struct search *search, struct probe *probe,
			  const struct static_site *sites, size_t count)
{
	auto_string previous = NULL;
	bool has_any = false;
	auto_buffer list = {};

	for (size_t i = 0; i < count; i++) {
		char *plain = static_operands_plain(&sites[i], &search->file, &search->debug);
		bool repeats = previous && !strcmp(plain, previous);

		has_any |= *plain;
		buffer_printf(&list, "%s%s", i ? "/" : "", repeats ? "" : *plain ? plain : "?");
		free(previous);
		previous = plain;
	}
	while (list.length && list.data[list.length - 1] == '/')
		list.data[--list.length] = '\0';
	if (has_any)
		probe->options[PROBE_OPERANDS] = no_free_ptr(list.data);
}

static void add_probe(const struct search *search, const struct static_site *sites, size_t count,
		      bool as_typed)
{
	struct probe *probe = probes_add(search->probes, xasprintf("usdt:%s:0x%" PRIx64,
								   search->path, sites->offset));
	size_t length = 0;

	probe->label = as_typed ? xstrdup(search->source) :
		       xasprintf("usdt:%s:%s:%s", search->typed_file, sites->provider, sites->name);
	list_entries(probe, sites, count);
	list_semaphores(probe, sites, count);
	if (search->use->reads_arguments)
		list_operands(search, probe, sites, count);
	for (int option = 0; option < NR_PROBE_OPTIONS; option++)
		length += strlen(probe->options[option] ?: "");
	if (length > PROBE_LISTS_MAX)
		probe->unfit = "it has more sites than one command can list";
	for_each_item(site, sites, count) {
		probe->unfit = site->unfit ?: probe->unfit;
		probe->caveats[CAVEAT_SEMAPHORE] |= site->semaphore_is_mapped_twice &&
						    !search->use->target.pid;
		strings_add(&probe->details,
			    xasprintf("0x%" PRIx64 "%s:%s%s", site->offset,
				      site->semaphore ? ", with a semaphore" : "",
				      *site->operands ? " " : " no operands", site->operands));
	}
}

static bool is_same_probe(const struct static_site *a, const struct static_site *b)
{
	return !strcmp(a->provider, b->provider) && !strcmp(a->name, b->name);
}

static int refuse_name(const struct search *search, size_t nr_sites)
{
	if (!nr_sites) {
		print_error("%s has no static probes", search->path);
		print_cure("they may be in a library that it loads, or left out of this build");
		return -1;
	}
	print_error("%s has no static probe '%s'", search->path,
		    search->source + strlen("usdt::") + strlen(search->typed_file));
	print_cure("cputrace list 'usdt:%s:*' shows those that it has", search->typed_file);
	return -1;
}

static int add_matching(struct search *search)
{
	size_t nr_sites, kept = 0;
	struct static_site *sites AUTO_FREE = static_sites_read(&search->file, &nr_sites);
	bool is_one;

	for_each_item(site, sites, nr_sites)
		if (!fnmatch(search->provider, site->provider, 0) &&
		    !fnmatch(search->name, site->name, 0))
			sites[kept++] = *site;
	if (!kept)
		return refuse_name(search, nr_sites);
	is_one = is_same_probe(sites, &sites[kept - 1]);
	if (!is_one && search->use->is_one_event)
		return fail("'%s' matches %s:%s, %s:%s and perhaps more, and this "
			    "event takes one probe; write PROVIDER:NAME in full",
			    search->source, sites->provider, sites->name, sites[kept - 1].provider,
			    sites[kept - 1].name);
	if (search->use->reads_arguments)
		search_open_debug_file(&(struct symbol_search){}, &search->file, search->path,
				       &search->debug);
	for (size_t first = 0, end = 0; first < kept; first = end) {
		while (end < kept && is_same_probe(&sites[first], &sites[end]))
			end++;
		add_probe(search, sites + first, end - first, is_one && !search->probes->from_glob);
	}
	probes_warn_of_caveats(search->probes);
	return 0;
}

static int find_in_file(struct search *search)
{
	int err;

	search->path = probes_locate(search->typed_file, false, search->use);
	if (!search->path)
		return -1;
	if (elf_file_open(&search->file, search->path))
		err = add_matching(search);
	else
		err = fail("%s is not an ELF file that can be read", search->path);
	elf_file_close(&search->debug);
	elf_file_close(&search->file);
	free(search->path);
	return err;
}

int probes_find_static(struct probes *probes, const char *source, const struct probe_use *use)
{
	auto_string file = xstrdup(source + strlen("usdt:"));
	char *first = strchr(file, ':'), *last = strrchr(file, ':');
	struct search search = { .probes = probes, .use = use, .source = source };
	u64 offset;

	if (!first || first == file || !last[1])
		return fail("'%s' needs a file and a probe, as in usdt:python3:gc__start",
			    source);
	/* The plain form is the module's to check. */
	if (*file == '/' && cpt_parse_number(cpt_span_of(last + 1), 0, &offset)) {
		probes_add(probes, xstrdup(source));
		return 0;
	}
	if (use->is_whole_scope)
		return fail("a static probe has no end; count '%s', or write scope BEGIN..END",
			    source);
	probes->from_glob = is_glob(first);
	*first = '\0';
	*last = '\0';
	search.typed_file = file;
	search.provider = last > first + 1 ? first + 1 : "*";
	search.name = last + 1;
	return find_in_file(&search);
}
