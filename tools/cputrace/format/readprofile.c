// SPDX-License-Identifier: GPL-2.0
/*
 * The layout of /proc/profile, for readprofile -p: the step in bytes, then a
 * 32-bit counter for each step of kernel text. readprofile shows the last
 * counter as *unknown*, so that takes modules, user mode and (other).
 */
#include <stdlib.h>
#include <string.h>

#include "base/kallsyms_file.h"
#include "writer.h"

#define STEP 8
#define LARGEST_TEXT (1ULL << 30)

struct function {
	uint64_t start, end;	/* offsets from _stext */
	char *name;
};

struct text_map {
	struct function *functions;	/* in address order */
	size_t nr_functions;
	struct hash_index by_name;
	uint64_t base, size;
	bool begun, ended;
};

/* Keeps the symbols from _stext up to _etext. */
static void add_symbol(const struct kallsyms_line *line, void *context)
{
	struct text_map *map = context;

	if (!map->begun && (!strcmp(line->name, "_stext") || !strcmp(line->name, "__stext"))) {
		map->base = line->address;
		map->begun = true;
	}
	if (!map->begun || map->ended)
		return;
	if (!strcmp(line->name, "_etext") || !strcmp(line->name, "__etext")) {
		map->size = line->address - map->base;
		map->ended = true;
		return;
	}
	*APPEND(map->functions, map->nr_functions) = (struct function){
		.start = line->address - map->base, .name = xstrdup(line->name),
	};
}

static bool function_is(const void *item, const void *name)
{
	return !strcmp(((const struct function *)item)->name, name);
}

static void index_functions(struct text_map *map)
{
	uint64_t end = map->size;

	/* Aliases share a start, and so an end. */
	for (size_t i = map->nr_functions; i--;) {
		map->functions[i].end = end;
		if (i && map->functions[i - 1].start < map->functions[i].start)
			end = map->functions[i].start;
	}
	for (size_t i = 0; i < map->nr_functions; i++)
		hash_index_add(&map->by_name, hash_text(0, map->functions[i].name),
			       &map->functions[i]);
}

static int read_map(struct text_map *map, const char *path)
{
	int err = kallsyms_file_read(path, add_symbol, map);

	if (err)
		return fail("cannot open %s: %s", path, strerror(-err));
	if (map->size < STEP || map->size > LARGEST_TEXT) {
		print_error("%s does not give the addresses of _stext and _etext", path);
		print_cure("Be root, with kernel.kptr_restrict below 2, or give --map a copy.");
		return -1;
	}
	index_functions(map);
	return 0;
}

/* The word that readprofile credits to the key's function, or 0. */
static uint64_t word_of(const struct text_map *map, const struct snap_key *key)
{
	const struct function *function;
	uint64_t offset, word;

	if (key->type != SNAP_KEY_TEXT || !map->nr_functions)
		return 0;
	if (starts_with(key->text, "0x")) {
		size_t at;

		offset = strtoull(key->text, NULL, 16) - map->base;
		at = PARTITION_POINT(i, 0, map->nr_functions, map->functions[i].start <= offset);
		function = at ? &map->functions[at - 1] : NULL;
	} else {
		function = hash_index_find(&map->by_name, hash_text(0, key->text), function_is,
					   key->text);
		offset = function ? function->start : 0;
	}
	if (!function || offset >= map->size)
		return 0;
	/* readprofile is off by one, and would give a function's last step to the next. */
	word = 1 + offset / STEP;
	return word < function->end / STEP ? word : word - 1;
}

static const struct snap_event *find_profile(const struct snapshot *snap, int *key)
{
	const struct snap_event *found = NULL;

	for_each_event(event, snap) {
		int pc = snap_event_find_builtin(event, "pc");
		int own = pc >= 0 ? pc : snap_event_find_builtin(event, "func");

		if (own >= 0 && found) {
			print_error("several events are keyed by func or pc");
			print_cure("Name one of them: cputrace dump --format readprofile NAME");
			return NULL;
		}
		if (own >= 0) {
			found = event;
			*key = own;
		}
	}
	if (!found) {
		print_error("the readprofile format needs an event that is keyed by func or pc");
		print_cure("Add one with: cputrace ctl 'count cpu-clock by=func'");
	}
	return found;
}

static void put_counters(FILE *stream, const struct text_map *map, const struct snap_event *event,
			 int key)
{
	size_t nr_words = map->size / STEP + 2;
	uint32_t *words = xcalloc(nr_words, sizeof(*words));

	words[0] = STEP;
	for_each_row(row, event) {
		uint64_t at = row->other ? 0 : word_of(map, &row->keys[key]);
		uint32_t *word = &words[at ?: nr_words - 1];

		*word = row->count > UINT32_MAX - *word ? UINT32_MAX : *word + row->count;
	}
	fwrite(words, sizeof(*words), nr_words, stream);
	free(words);
}

int write_readprofile(struct output *out, const struct snapshot *snap)
{
	struct text_map map = {};
	int key = 0, result;
	const struct snap_event *event = find_profile(snap, &key);

	if (!event)
		return -1;
	result = read_map(&map, out->options.symbol_map ?: RUNNING_KALLSYMS);
	if (!result)
		put_counters(out->file.stream, &map, event, key);
	for (size_t i = 0; i < map.nr_functions; i++)
		free(map.functions[i].name);
	free(map.functions);
	hash_index_clear(&map.by_name, NULL);
	return result;
}
