// SPDX-License-Identifier: GPL-2.0
/* A line for each stack, "root;...;leaf WEIGHT", as flame graph tools read them. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "escape.h"
#include "label.h"
#include "stacks.h"
#include "writer.h"

/* Readers would take the 7 of "worker 7" for the first of two weights. */
static bool ends_like_weight(const char *name)
{
	const char *space = strrchr(name, ' ');

	return space && isdigit((unsigned char)space[1]) &&
	       !space[1 + strspn(space + 1, "0123456789.")];
}

static void put_stack(const struct weighted_stack *stack, void *stream)
{
	if (stack->weight <= 0)
		return;
	for (size_t i = 0; i < stack->nr_frames; i++) {
		const char *name = stack->frames[i].name;
		char *escaped = escape_text(name, ends_like_weight(name) ? "; " : ";");

		fputs(escaped, stream);
		putc(i + 1 < stack->nr_frames ? ';' : ' ', stream);
		free(escaped);
	}
	fprintf(stream, "%s\n", decimal(stack->weight).text);
}

int write_folded(struct output *out, const struct snapshot *snap)
{
	warn_of_negative_weights(snap, out->options.sort);
	for_each_stack(snap, out->options.sort, put_stack, out->file.stream);
	return 0;
}
