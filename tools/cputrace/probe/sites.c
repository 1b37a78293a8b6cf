// SPDX-License-Identifier: GPL-2.0
#include "sites.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>

#include "lang/clone.h"

/*
 * Limits on the functions reached by tail calls, and on their returns, which must fit one command.
 */
#define FOLLOWED_MAX 64
#define FOLLOWED_RETURNS_MAX 256

/* Go's test for room on the stack is this long at most. */
#define GO_PROLOGUE_MAX 8

/* Functions of the C library that call back, unwind, return twice or read their return address. */
#define UNSAFE_CALLEES								\
	"dl* _dl_* *jmp* *context *fork *clone* backtrace* *exit __libc_start_main "	\
	"qsort* *search tfind lfind tdelete twalk* tdestroy *ftw* *fts* scandir* glob* "	\
	"argp_* *obstack* *_once *cancel* *unwind* __cxa_* *mcount* __fentry__ "		\
	"raise *kill sig* pthread_sig* pause abort syscall"

struct walk {
	const struct binary *binary;
	struct sites *sites;
	struct offsets followed;	/* the starts of functions */
};

static bool offsets_have(const struct offsets *list, uint64_t offset)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->items[i] == offset)
			return true;
	return false;
}

static void offsets_add(struct offsets *list, uint64_t offset)
{
	if (!offsets_have(list, offset))
		*APPEND(list->items, list->count) = offset;
}

static const struct symbol *find_definition(const struct binary *binary, const char *name)
{
	size_t length = strlen(name);

	for_each_item(symbol, binary->names.symbols, binary->names.count)
		if (symbol->flags & (SYMBOL_GLOBAL | SYMBOL_WEAK) &&
		    !strncmp(symbol->name, name, length) && strchr("@", symbol->name[length]))
			return symbol;
	return NULL;
}

/* Whether a uretprobe is safe on @name. The C library's names are found in this process's own. */
static bool is_safe_callee(const struct binary *binary, const char *name)
{
	static void *libc, *libm;

	if (name_is_among(name, "_ZdlPv* _ZdaPv*"))
		return true;
	libc = libc ?: dlopen(LIBC_SO, RTLD_LAZY);
	libm = libm ?: dlopen(LIBM_SO, RTLD_LAZY);
	/* Cancelling a thread unwinds its stack, from inside any call that waits. */
	return !binary->cancels_threads && !name_is_among(name, UNSAFE_CALLEES) &&
	       ((libc && dlsym(libc, name)) || (libm && dlsym(libm, name)));
}

static void add_exits(struct walk *walk, const struct instructions *code);

static bool follow(struct walk *walk, uint64_t target)
{
	const struct symbol *function = binary_function_at(walk->binary, target);
	struct instructions code;

	if (function && offsets_have(&walk->followed, function->start))
		return true;
	if (walk->followed.count > FOLLOWED_MAX ||
	    walk->sites->returns.count > FOLLOWED_RETURNS_MAX ||
	    !binary_decode(walk->binary, target, &code))
		return false;
	add_exits(walk, &code);
	free(code.items);
	return true;
}

/* Follows a jump into the PLT. An unnamed stub leads to an IFUNC of this file, such as memcpy(). */
static bool follow_stub(struct walk *walk, const struct instruction *jump)
{
	const struct binary *binary = walk->binary;
	const struct symbol *stub = symbol_table_find(&binary->symbols, jump->target), *own = NULL;
	bool is_safe = binary->machine == EM_X86_64;

	if (stub && stub->flags & SYMBOL_STUB) {
		auto_string name = xstrndup(stub->name, strcspn(stub->name, "@"));

		own = find_definition(binary, name);
		is_safe = own ? own->flags & SYMBOL_INDIRECT : is_safe_callee(binary, name);
	}
	if (own && !is_safe)
		return follow(walk, own->start);
	/*
	 * A conditional jump cannot arm the uretprobe: if not taken, the function would run under
	 * it.
	 */
	if (!is_safe || jump->flow != FLOW_JUMP || binary->is_go)
		return false;
	offsets_add(&walk->sites->jumps, jump->offset);
	return true;
}

/* A switch adds an entry of its table to the table's address; Go's jumps through the table. */
static bool is_switch(const struct walk *walk, const struct instructions *code, size_t jump)
{
	unsigned int reg = code->items[jump].reg;

	for (size_t i = jump; reg && i-- && code->items[i].flow <= FLOW_ADD;)
		if (code->items[i].flow == FLOW_ADD && code->items[i].reg == reg)
			return true;
	return walk->binary->is_go && !reg;
}

static void add_exits(struct walk *walk, const struct instructions *code)
{
	struct sites *sites = walk->sites;

	offsets_add(&walk->followed, code->start);
	for (size_t i = 0; i < code->count; i++) {
		const struct instruction *instruction = &code->items[i];
		uint64_t target = instruction->target;
		bool is_seen = true;

		if (instruction->flow == FLOW_RETURN)
			offsets_add(&sites->returns, instruction->offset);
		else if (instruction->flow == FLOW_INDIRECT)
			is_seen = is_switch(walk, code, i);
		else if (instruction->flow != FLOW_JUMP && instruction->flow != FLOW_BRANCH)
			continue;
		else if (target < code->start || target >= code->end)
			is_seen = binary_in_plt(walk->binary, target) ?
				  follow_stub(walk, instruction) : follow(walk, target);
		sites->has_other_exits |= !is_seen;
	}
}

/* Whether the code at @target makes a call and then starts the function over. */
static bool restarts(const struct instructions *code, uint64_t target)
{
	bool has_called = false;

	for_each_item(instruction, code->items, code->count) {
		if (instruction->offset < target)
			continue;
		if (instruction->flow > FLOW_CALL)
			return has_called && instruction->flow == FLOW_JUMP &&
			       instruction->target == code->start;
		has_called |= instruction->flow == FLOW_CALL;
	}
	return false;
}

/* A Go function starts over after growing its stack, so a call begins behind the test for that. */
static uint64_t after_stack_test(const struct instructions *code)
{
	uint64_t entry = code->start;

	for (size_t i = 0; i < code->count && i < GO_PROLOGUE_MAX; i++)
		if (code->items[i].flow == FLOW_BRANCH && restarts(code, code->items[i].target))
			entry = code->items[i].offset + code->items[i].size;
	return entry;
}

/*
 * Whether @entry is Go code. Linked-in C has no package prefix, and assembly may reuse the
 * register.
 */
static bool runs_in_goroutine(const struct binary *binary, uint64_t entry)
{
	const struct symbol *symbol = symbol_table_find(&binary->symbols, entry);
	size_t length;

	if (!binary->has_goroutine_register || !symbol)
		return false;
	cpt_clone_of(symbol->name, &length);
	return memchr(symbol->name, '.', length) &&
	       (binary->machine != EM_X86_64 || !name_is_among(symbol->name, "*.abi0"));
}

void sites_add(struct sites *sites, const struct binary *binary, uint64_t entry, bool with_exits)
{
	struct walk walk = { .binary = binary, .sites = sites };
	struct instructions code;

	sites->is_go |= runs_in_goroutine(binary, entry);
	if (!binary_decode(binary, entry, &code)) {
		sites->is_undecoded = true;
		offsets_add(&sites->entries, entry);
		return;
	}
	if (binary->is_go && entry == code.start)
		entry = after_stack_test(&code);
	offsets_add(&sites->entries, entry);
	for (size_t i = 0; i < code.count; i++)
		if (code.items[i].flow == FLOW_JUMP || code.items[i].flow == FLOW_BRANCH)
			sites->loops_to_entry |= code.items[i].target == entry;
	if (with_exits)
		add_exits(&walk, &code);
	free(walk.followed.items);
	free(code.items);
}

void sites_release(struct sites *sites)
{
	free(sites->entries.items);
	free(sites->returns.items);
	free(sites->jumps.items);
}
