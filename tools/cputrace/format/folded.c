// SPDX-License-Identifier: GPL-2.0
/* A line for each stack, "root;...;leaf WEIGHT", as flame graph tools read them. */
#include <ctype.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"
#include "stacks.h"
#include "writer.h"

/* Flame graph tools would read the 7 of "worker 7" as the first of two weights. */
static bool ends_like_weight(const char *name)
{
	const char *space = strrchr(name, ' ');

	return space && isdigit((unsigned char)space[1]) &&
	       !space[1 + strspn(space + 1, "0123456789.")];
}

char *fold_stack(const struct weighted_stack *stack)
{
	struct buffer line = {};

	for (size_t i = 0; i < stack->nr_frames; i++) {
		const char *name = stack->frames[i].name;
		const char *also = ends_like_weight(name) ? "; " : ";";
		bool mimics = frame_mimics_other(&stack->frames[i]);
		auto_string escaped = escape_text(name, mimics ? "(" : also);

		buffer_add(&line, ";", !!i);
		buffer_add(&line, escaped, strlen(escaped));
	}
	return line.data;
}

static void put_stack(const struct weighted_stack *stack, void *stream)
{
	auto_string line = fold_stack(stack);

	if (stack->weight > 0)
		fprintf(stream, "%s %s\n", line, decimal(stack->weight).text);
}

int write_folded(struct output *out, const struct snapshot *snap)
{
	warn_of_negative_weights(snap, out->options.sort);
	visit_stacks(snap, out->options.sort, put_stack, out->file.stream);
	return 0;
}
