// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "util.h"

void strings_add(struct strings *list, char *text)
{
	*APPEND(list->items, list->count) = text;
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
	for_each_word(word, text, separators)
		strings_add(list, xstrdup(word));
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	size_t kept = 1;

	if (!list->count)
		return;
	qsort(list->items, list->count, sizeof(*list->items), compare_strings);
	for (size_t i = 1; i < list->count; i++) {
		if (strcmp(list->items[i], list->items[kept - 1]))
			list->items[kept++] = list->items[i];
		else
			free(list->items[i]);
	}
	list->count = kept;
}

bool strings_have(const struct strings *list, const char *text)
{
	return list->count &&
	       bsearch(&text, list->items, list->count, sizeof(text), compare_strings);
}

void strings_release(struct strings *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strings){};
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool span_is_among(struct cpt_span name, const char *globs)
{
	struct cpt_span rest = cpt_span_of(globs), glob;

	while (rest.len) {
		cpt_span_cut(&rest, ' ', &glob);
		if (cpt_glob_matches(glob, name))
			return true;
	}
	return false;
}

bool ends_with(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) && !strcmp(strchr(text, 0) - strlen(suffix), suffix);
}

bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}
