// SPDX-License-Identifier: GPL-2.0
#include "jit_map.h"

#include <search.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

/* Text without a newline is read again until it has one, but not beyond this. */
#define LINE_SIZE_MAX 65536

/* Symbols that overlap are equal, so a search finds one that a new symbol would displace. */
static int compare_ranges(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->end <= b->start ? -1 : b->end <= a->start;
}

static struct symbol *find_overlap(const struct jit_map *map, const struct symbol *range)
{
	struct symbol *const *found = tfind(range, &map->tree, compare_ranges);

	return found ? *found : NULL;
}

static void free_symbol(void *item)
{
	struct symbol *symbol = item;

	free(symbol->name);
	free(symbol);
}

static void insert(struct jit_map *map, struct symbol *symbol)
{
	must_have(tsearch(symbol, &map->tree, compare_ranges));
}

/* "START SIZE name with spaces", in hex. */
static void read_line(struct jit_map *map, char *line, struct image *image)
{
	struct symbol symbol = { .image = image, .order = map->nr_lines++ }, *old, *copy;

	if (starts_with(line, UTF8_BOM))
		line += strlen(UTF8_BOM);
	symbol.start = strtoull(line, &line, 16);
	symbol.end = symbol.start + strtoull(line, &line, 16);
	if (*line != ' ' && *line != '\t')
		return;
	line += strspn(line, " \t");
	if (symbol.end <= symbol.start || !*line)
		return;
	old = find_overlap(map, &symbol);
	if (old && !map->nr_waiting && old->start == symbol.start && old->end == symbol.end &&
	    !strcmp(old->name, line))
		return;
	symbol.name = xstrdup(line);
	copy = xcopy(&symbol, sizeof(symbol));
	if (old)
		*APPEND(map->waiting, map->nr_waiting) = copy;
	else
		insert(map, copy);
}

static ssize_t read_tail(const struct jit_map *map, int fd, char *tail)
{
	size_t size = MIN((size_t)map->read_until, sizeof(map->tail));

	return pread(fd, tail, size, map->read_until - size);
}

void jit_map_read(struct jit_map *map, int fd, struct image *image, bool is_final)
{
	char tail[sizeof(map->tail)], *end;
	auto_buffer text = {};

	/* A Java virtual machine writes the whole file anew each time that it is asked. */
	if (read_tail(map, fd, tail) != (ssize_t)map->tail_size ||
	    memcmp(tail, map->tail, map->tail_size))
		map->read_until = 0;
	if (lseek(fd, map->read_until, SEEK_SET) >= 0 && !buffer_read_fd(&text, fd) &&
	    text.length) {
		end = memrchr(text.data, '\n', text.length);
		end = end ? end + 1 : text.data + (text.length > LINE_SIZE_MAX ? text.length : 0);
		map->read_until += end - text.data;
		if (!is_final)
			*end = '\0';
		for (char *rest = text.data; rest;)
			read_line(map, strsep(&rest, "\r\n"), image);
	}
	map->tail_size = MAX(read_tail(map, fd, map->tail), 0);
}

void jit_map_replace(struct jit_map *map, bool marks)
{
	map->has_marks |= marks && map->nr_waiting;
	for_each_value(symbol, map->waiting, map->nr_waiting) {
		struct symbol *old;

		while ((old = find_overlap(map, symbol)) && old->order < symbol->order) {
			tdelete(old, &map->tree, compare_ranges);
			free_symbol(old);
		}
		symbol->flags = marks ? SYMBOL_REPLACES : 0;
		if (old)
			free_symbol(symbol);
		else
			insert(map, symbol);
	}
	free(no_free_ptr(map->waiting));
	map->nr_waiting = 0;
}

static void clear_mark(const void *node, VISIT visit, int depth)
{
	(*(struct symbol *const *)node)->flags = 0;
}

void jit_map_clear_marks(struct jit_map *map)
{
	if (map->has_marks)
		twalk(map->tree, clear_mark);
	map->has_marks = false;
}

const struct symbol *jit_map_find(const struct jit_map *map, uint64_t address)
{
	return address == UINT64_MAX ? NULL :
	       find_overlap(map, &(struct symbol){ .start = address, .end = address + 1 });
}

void jit_map_release(struct jit_map *map)
{
	for_each_value(symbol, map->waiting, map->nr_waiting)
		free_symbol(symbol);
	free(map->waiting);
	tdestroy(map->tree, free_symbol);
	*map = (struct jit_map){};
}
