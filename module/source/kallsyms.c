// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own look-up by name gives only the first symbol of that exact
 * spelling, and its walk over all symbols is not exported. But sprint_symbol()
 * gives the size of the symbol at an address, which leads to the next one. That
 * walk is made once, into an index of hashed names. Modules have tables of their own.
 */
#include <linux/ctype.h>
#include <linux/kallsyms.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "../lib/memory.h"
#include "kallsyms.h"

/* Every compiled function has a symbol for its padding, which the walk can step over. */
#ifdef CONFIG_CALL_PADDING
#define PADDING CONFIG_FUNCTION_PADDING_BYTES
#else
#define PADDING 0
#endif

/* The index stores offsets from this address, which is somewhere in the kernel's code. */
#define ANCHOR ((unsigned long)sprint_symbol)

struct index_entry {
	u32 hash;
	s32 offset;
};

/* Covers the index, which is made at the first look-up and kept until unloading. */
static DEFINE_MUTEX(index_lock);
static struct index_entry *entries;
static size_t nr_entries, room;

struct symbol {
	char name[KSYM_SYMBOL_LEN];
	unsigned long start, size;
};

struct search {
	const char *module;	/* with module_len, the only one to look in; or NULL */
	size_t module_len;
	const char *name;
	size_t len;
	struct cpt_namesakes *found;
};

/* Says whether @address is in a symbol of the kernel proper. */
static bool look_up(struct symbol *symbol, unsigned long address)
{
	char *numbers;

	sprint_symbol(symbol->name, address);
	numbers = strchr(symbol->name, '+');
	if (!numbers || strchr(numbers, '['))
		return false;
	*numbers++ = '\0';
	if (kstrtoul(strsep(&numbers, "/"), 16, &symbol->start) || !numbers ||
	    kstrtoul(numbers, 16, &symbol->size))
		return false;
	symbol->start = address - symbol->start;
	return symbol->size;
}

/* A function and its copies hash alike. */
static u32 hash_of(const char *name)
{
	return full_name_hash(NULL, name, strchrnul(name, '.') - name);
}

static int add_entry(const struct symbol *symbol)
{
	if (nr_entries == room) {
		size_t wanted = room + 65536;
		struct index_entry *larger = kvmalloc_array(wanted, sizeof(*larger),
							    CPT_GFP_MODEST);

		if (!larger)
			return -ENOMEM;
		if (entries)
			memcpy(larger, entries, nr_entries * sizeof(*entries));
		kvfree(entries);
		entries = larger;
		room = wanted;
	}
	entries[nr_entries++] = (struct index_entry){
		hash_of(symbol->name), symbol->start - ANCHOR
	};
	cond_resched();
	return 0;
}

/* Walks down and up from ANCHOR. If another symbol hides _etext, the constant _ctype is the end. */
static int build_index(struct symbol *symbol)
{
	unsigned long address = ANCHOR - 1;
	int err = 0;

	lockdep_assert_held(&index_lock);
	for (; !err && look_up(symbol, address - PADDING); address = symbol->start - 1)
		err = add_entry(symbol);
	for (address = ANCHOR;
	     !err && address < (unsigned long)_ctype && look_up(symbol, address) &&
	     strcmp(symbol->name, "_etext");
	     address = symbol->start + symbol->size + PADDING)
		err = add_entry(symbol);
	if (err)
		nr_entries = 0;
	return err;
}

static int consider(const struct search *search, const char *symbol, unsigned long address,
		    struct module *module)
{
	struct cpt_namesakes *found = search->found;
	enum cpt_clone kind = CPT_CLONE_NONE;
	size_t base_len = search->len;

	if (strncmp(symbol, search->name, search->len))
		return 0;
	if (symbol[search->len])
		kind = cpt_clone_of(symbol, &base_len);
	if (base_len != search->len || kind == CPT_CLONE_COLD)
		return 0;
	if (found->count == CPT_NAMESAKES_MAX)
		return -E2BIG;
	if (try_module_get(module))
		found->items[found->count++] = (struct cpt_namesake){ address, kind, module };
	return 0;
}

static int search_core(const struct search *search)
{
	struct symbol *symbol = kmalloc(sizeof(*symbol), GFP_KERNEL);
	u32 hash = hash_of(search->name);
	int err;

	if (!symbol)
		return -ENOMEM;
	mutex_lock(&index_lock);
	err = nr_entries ? 0 : build_index(symbol);
	for (size_t i = 0; !err && i < nr_entries; i++)
		if (entries[i].hash == hash && look_up(symbol, ANCHOR + entries[i].offset))
			err = consider(search, symbol->name, symbol->start, NULL);
	mutex_unlock(&index_lock);
	kfree(symbol);
	return err;
}

#if defined(CONFIG_KALLSYMS) && defined(CONFIG_SYSFS)

static int search_module(const struct search *search, struct module *module)
{
	const struct mod_kallsyms *symbols;
	int err = 0;

	if (!module || module == THIS_MODULE || READ_ONCE(module->state) != MODULE_STATE_LIVE)
		return 0;
	if (search->module && (strncmp(module->name, search->module, search->module_len) ||
			       module->name[search->module_len]))
		return 0;
	/* The table of a module's init code goes a grace period after the module is live. */
	rcu_read_lock();
	symbols = rcu_dereference(module->kallsyms);
	for (unsigned int i = 1; !err && i < symbols->num_symtab; i++) {
		const struct elf64_sym *symbol = &symbols->symtab[i];

		if ((ELF_ST_TYPE(symbol->st_info) == STT_FUNC || symbols->typetab[i] == 't') &&
		    within_module_core(symbol->st_value, module))
			err = consider(search, symbols->strtab + symbol->st_name, symbol->st_value,
				       module);
	}
	rcu_read_unlock();
	return err;
}

/* The list of modules is private, but each is in sysfs until just before it is freed. */
static int search_modules(const struct search *search)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	struct module_kobject *listed;
	int err = 0;

	spin_lock(&modules->list_lock);
	list_for_each_entry(listed, &modules->list, kobj.entry)
		err = err ?: search_module(search, listed->mod);
	spin_unlock(&modules->list_lock);
	return err;
}

#else

static int search_modules(const struct search *search) { return 0; }

#endif

/* @name is FUNCTION or MODULE:FUNCTION. Gives an ERR_PTR: -E2BIG for too many. May sleep. */
struct cpt_namesakes *cpt_namesakes_get(const char *name)
{
	const char *colon = strchr(name, ':');
	struct search search = {
		.module = colon ? name : NULL,
		.module_len = colon ? colon - name : 0,
		.name = colon ? colon + 1 : name,
		.found = kvmalloc(sizeof(*search.found), CPT_GFP_MODEST),
	};
	int err;

	if (!search.found)
		return ERR_PTR(-ENOMEM);
	search.found->count = 0;
	search.len = strlen(search.name);
	err = (colon ? 0 : search_core(&search)) ?: search_modules(&search);
	if (!err)
		return search.found;
	cpt_namesakes_put(search.found);
	return ERR_PTR(err);
}

void cpt_namesakes_put(struct cpt_namesakes *found)
{
	for (unsigned int i = 0; i < found->count; i++)
		module_put(found->items[i].module);
	kvfree(found);
}

void cpt_kallsyms_exit(void)
{
	kvfree(entries);
}
