// SPDX-License-Identifier: GPL-2.0
#include "skipped.h"
#include "state.h"

#define LISTED_MAX 20
#define REASONS_MAX 8
#define EXAMPLES_MAX 3

/* The functions that were left out for one reason. */
struct reason {
	char *pattern;		/* the reason, without the function's name */
	const char *first;	/* item */
	struct buffer others;	/* the next few functions */
	size_t count;
};

static char *without(const char *text, const char *word)
{
	struct buffer rest = {};

	for (const char *at; *word && (at = strstr(text, word)); text = at + strlen(word))
		buffer_add(&rest, text, at - text);
	buffer_add(&rest, text, strlen(text));
	return rest.data;
}

/* False if there is no room for another reason. */
static bool add_to_reason(struct reason reasons[REASONS_MAX], const char *item)
{
	const char *text = strstr(item, ": ") ?: strchr(item, '\0');
	auto_string function = xstrndup(item, text - item);
	auto_string pattern = without(text, probe_name(function));

	for_each_item(reason, reasons, REASONS_MAX) {
		if (!reason->count)
			*reason = (struct reason){ no_free_ptr(pattern), .first = item };
		else if (strcmp(reason->pattern, pattern))
			continue;
		else if (reason->count <= EXAMPLES_MAX)
			buffer_printf(&reason->others, "%s%s", reason->count > 1 ? ", " : "",
				      function);
		reason->count++;
		return true;
	}
	return false;
}

void warn_of_skipped(const struct strings *skipped)
{
	struct reason reasons[REASONS_MAX] = {};
	size_t nr_others = 0;

	for_each_string(item, skipped) {
		if (skipped->count <= LISTED_MAX)
			print_warning("skipped %s", item);
		else
			nr_others += !add_to_reason(reasons, item);
	}
	for (struct reason *reason = reasons; reason < reasons + REASONS_MAX && reason->count;
	     reason++) {
		print_warning("skipped %s", reason->first);
		if (reason->count > 1)
			print_cure("And %zu more for that reason: %s%s", reason->count - 1,
				   reason->others.data,
				   reason->count > EXAMPLES_MAX + 1 ? ", ..." : "");
		free(reason->pattern);
		buffer_release(&reason->others);
	}
	if (nr_others)
		print_warning("left out %zu more for other reasons", nr_others);
}
