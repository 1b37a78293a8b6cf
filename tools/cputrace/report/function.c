// SPDX-License-Identifier: GPL-2.0
#include "function.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct hash_index texts, functions;

const char *shared_text(const char *text)
{
	const char *shared;

	pthread_mutex_lock(&lock);
	shared = hash_index_intern(&texts, text);
	pthread_mutex_unlock(&lock);
	return shared;
}

static bool same_function(const void *item, const void *wanted)
{
	const struct function *a = item, *b = wanted;

	return a->name == b->name && a->dso == b->dso && a->kernel == b->kernel;
}

const struct function *function_named(const char *name, const char *frame, const char *dso,
				      bool kernel)
{
	struct function wanted = {
		shared_text(name), shared_text(frame), shared_text(dso), kernel, 0,
	};
	uint64_t hash = hash_number(hash_number(0, (uintptr_t)wanted.name), (uintptr_t)wanted.dso);
	struct function *function;

	pthread_mutex_lock(&lock);
	function = hash_index_find(&functions, hash, same_function, &wanted);
	if (!function) {
		function = xmalloc(sizeof(*function));
		*function = wanted;
		function->number = functions.nr_items;
		hash_index_add(&functions, hash, function);
	}
	pthread_mutex_unlock(&lock);
	return function;
}

/* Threads that race here store the same pointer. */
const struct function *function_from_symbol(const struct symbol *symbol)
{
	char *name = symbol_demangle(symbol->name), *frame = symbol_frame_name(symbol);
	const struct function *function =
		function_named(name, frame, symbol->image->name, symbol_in_kernel(symbol));

	free(name);
	free(frame);
	__atomic_store_n(&((struct symbol *)symbol)->memo, (void *)function, __ATOMIC_RELEASE);
	return function;
}

size_t functions_count(void)
{
	return functions.nr_items;
}

void functions_release(void)
{
	unmapped_symbol.memo = NULL;
	for (int end = 0; end < CPT_NR_WALK_ENDS; end++)
		cut_symbols[end].memo = NULL;
	hash_index_clear(&functions, free);
	hash_index_clear(&texts, free);
}
