// SPDX-License-Identifier: GPL-2.0
/* Searching the index of the kernel's functions, and the tables that modules have of theirs. */
#include <linux/slab.h>

#include "../lang/nearest.h"
#include "../lib/memory.h"
#include "kallsyms.h"
#include "symbol_index.h"

struct search {
	struct cpt_span module;		/* a glob over the only ones to look in; or NULL */
	struct cpt_span name;
	bool is_glob;
	struct cpt_symbols *found;
	unsigned int left_out;		/* for lack of room */
};

static bool matches(const struct search *search, const char *name, size_t len)
{
	struct cpt_span span = { name, len };

	return search->is_glob ? cpt_glob_matches(search->name, span) :
				 cpt_spans_equal(search->name, span);
}

/* May run under a spinlock. */
static void consider(struct search *search, const char *name, unsigned long address,
		     struct module *module)
{
	struct cpt_symbol symbol = { name, address, .module = module };
	struct cpt_symbols *found = search->found;
	size_t base_len;

	/* Nearly all are ruled out by their first letter. */
	if (*name != *search->name.text && cpt_is_word(*search->name.text))
		return;
	symbol.kind = cpt_clone_of(name, &base_len);
	symbol.base_len = base_len;
	symbol.matches_whole = matches(search, name, base_len + strlen(name + base_len));
	if (!symbol.matches_whole && !(symbol.kind && matches(search, name, base_len)))
		return;
	if (symbol.kind == CPT_CLONE_COLD || str_has_prefix(name, "__pfx_"))
		return;
	if (found->count == found->room)
		search->left_out++;
	else if (try_module_get(module))
		found->items[found->count++] = symbol;
}

static int search_image(struct search *search)
{
	const struct cpt_symbol_index *index = cpt_symbol_index_get();
	u32 hash = cpt_index_hash(search->name);

	for (size_t i = 0; index && i < index->count; i++) {
		const struct cpt_index_entry *entry = &index->entries[i];

		if (search->is_glob || entry->hash == hash)
			consider(search, index->names + entry->name,
				 CPT_INDEX_ANCHOR + entry->offset, NULL);
	}
	return index ? 0 : -ENOMEM;
}

#if defined(CONFIG_KALLSYMS) && defined(CONFIG_SYSFS)

static void search_module(struct search *search, struct module *module)
{
	const struct mod_kallsyms *symbols;

	if (!module || module == THIS_MODULE || READ_ONCE(module->state) != MODULE_STATE_LIVE)
		return;
	if (search->module.text && !cpt_glob_matches(search->module, cpt_span_of(module->name)))
		return;
	/* This table lacks the init code, and lasts as long as the module. */
	symbols = &module->core_kallsyms;
	for (unsigned int i = 1; i < symbols->num_symtab; i++) {
		const struct elf64_sym *symbol = &symbols->symtab[i];
		const char *name = symbols->strtab + symbol->st_name;

		/* Arm's tools mark code with symbols such as $x. */
		if ((ELF_ST_TYPE(symbol->st_info) == STT_FUNC || symbols->typetab[i] == 't') &&
		    cpt_is_word(*name) && within_module_core(symbol->st_value, module))
			consider(search, name, symbol->st_value, module);
	}
}

/* The list of modules is private, but each is in sysfs until just before it is freed. */
static void search_modules(struct search *search)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	struct module_kobject *listed;

	spin_lock(&modules->list_lock);
	list_for_each_entry(listed, &modules->list, kobj.entry)
		search_module(search, listed->mod);
	spin_unlock(&modules->list_lock);
}

#else

static void search_modules(struct search *search) {}

#endif

static void cut_to(struct cpt_symbols *found, unsigned int count)
{
	while (found->count > count)
		module_put(found->items[--found->count].module);
}

static int make_room(struct cpt_symbols *found, unsigned int room)
{
	struct cpt_symbol *items = kvmalloc_array(room, sizeof(*items), CPT_GFP_MODEST);

	if (!items)
		return -ENOMEM;
	if (found->count)
		memcpy(items, found->items, found->count * sizeof(*items));
	kvfree(found->items);
	found->items = items;
	found->room = room;
	return 0;
}

/* Adds what [MODULE:]FUNCTION matches, apart from cputrace's own code. Put even after a failure. */
int cpt_symbols_find(struct cpt_symbols *found, struct cpt_span pattern)
{
	struct search search = { .name = pattern, .found = found };
	unsigned int count_before = found->count;
	int err = 0;

	if (cpt_span_has(pattern, ":"))
		cpt_span_cut(&search.name, ':', &search.module);
	if (!search.name.len)
		return 0;
	search.is_glob = cpt_is_glob(search.name);
	if (!found->room)
		err = make_room(found, search.is_glob ? 4096 : 64);
	while (!err) {
		err = search.module.text ? 0 : search_image(&search);
		search_modules(&search);
		if (err || !search.left_out)
			break;
		cut_to(found, count_before);
		err = make_room(found, 2 * found->room + search.left_out);
		search.left_out = 0;
		cond_resched();
	}
	return err;
}

/* Adds the nearest name in the kernel's image to a refusal, if any is near. */
void cpt_suggest_function(struct cpt_span typed, struct cpt_error *error)
{
	const struct cpt_symbol_index *index = cpt_symbol_index_get();
	struct cpt_nearest nearest = { .typed = typed };

	for (size_t i = 0; index && i < index->count; i++) {
		cpt_nearest_consider(&nearest, index->names + index->entries[i].name);
		cond_resched();
	}
	cpt_nearest_suggest(&nearest, "", error);
}

void cpt_symbols_put(struct cpt_symbols *found)
{
	cut_to(found, 0);
	kvfree(found->items);
}
