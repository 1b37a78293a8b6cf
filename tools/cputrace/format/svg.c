// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph in one file. It is complete without its script, as where it is
 * shown as an image; flamegraph.js adds zoom and search, and fits the window.
 */
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "base/util.h"
#include "label.h"
#include "stacks.h"
#include "writer.h"

/* In pixels. flamegraph.js lays the frames out again with the same figures. */
#define WIDTH 1200
#define MARGIN 12
#define HEADER_HEIGHT 64
#define FOOTER_HEIGHT 34
#define FRAME_HEIGHT 18
#define CHARACTER_WIDTH 7.25
#define TEXT_INSET 4

/* Narrower frames would not show, and a large profile would stall the browser. */
#define SMALLEST_SHARE 0.0001
#define DEEPEST 2048

__asm__(".pushsection .rodata\n"
	"flamegraph_script: .incbin \"format/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");

struct node {
	const struct node *parent;
	struct frame frame;
	__int128 weight;
	struct node **children;
	size_t nr_children;
};

struct graph {
	FILE *stream;
	struct node root;
	struct hash_index nodes;	/* owns all but the root */
	struct snapshot *names;		/* keeps the frames' names */
	char *unit;			/* escaped */
	bool has_kind[FRAME_KERNEL + 1];
	int height;
};

static bool same_node(const void *item, const void *wanted)
{
	const struct node *a = item, *b = wanted;

	return a->parent == b->parent && a->frame.kind == b->frame.kind &&
	       !strcmp(a->frame.name, b->frame.name);
}

static struct node *child_of(struct graph *graph, struct node *parent, struct frame frame)
{
	uint64_t hash = hash_text((uintptr_t)parent, frame.name);
	struct node wanted = { .parent = parent, .frame = frame };
	struct node *child = hash_index_find(&graph->nodes, hash, same_node, &wanted);

	if (child)
		return child;
	child = xcopy(&wanted, sizeof(wanted));
	child->frame.name = snapshot_intern(graph->names, frame.name);
	*APPEND(parent->children, parent->nr_children) = child;
	hash_index_add(&graph->nodes, hash, child);
	return child;
}

static void free_node(void *item)
{
	struct node *node = item;

	free(node->children);
	free(node);
}

static void add_stack(const struct weighted_stack *stack, void *context)
{
	struct graph *graph = context;
	struct node *node = &graph->root;

	if (stack->weight <= 0)
		return;
	node->weight += stack->weight;
	for (size_t i = 0; i < stack->nr_frames && i < DEEPEST; i++) {
		node = child_of(graph, node, stack->frames[i]);
		node->weight += stack->weight;
		graph->has_kind[node->frame.kind] = true;
	}
}

static const char *unit_of(const struct snap_event *event, const char *sort)
{
	struct snap_order order = weight_order(event, sort);

	if (order.measure >= SNAP_BY_SUM)
		return event->value_names[order.column];
	if (event->scope)
		return "calls";
	return event->hz || event->period ? "samples" : "hits";
}

static char *common_unit(const struct snapshot *snap, const char *sort)
{
	const char *unit = NULL;

	for (size_t i = 0; i < snap->nr_events; i++) {
		const char *own = unit_of(snap->events[i], sort);

		if (snap->events[i]->count || snap->events[i]->nr_rows)
			unit = !unit || !strcmp(unit, own) ? own : "of mixed units";
	}
	return escape_text(unit ?: "hits", NULL);
}

static void put_xml(FILE *stream, const char *escaped, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (strchr("<>&\"'", escaped[i]))
			fprintf(stream, "&#%d;", escaped[i]);
		else
			putc(escaped[i], stream);
	}
}

static void put_weight(const struct graph *graph, __int128 weight)
{
	fputs(amount(graph->unit, weight).text, graph->stream);
	if (is_time(graph->unit))
		return;
	putc(' ', graph->stream);
	put_xml(graph->stream, graph->unit, strlen(graph->unit));
}

/* The hue tells the kind of frame; the name varies it, alike in every graph. */
static void put_fill(FILE *stream, enum frame_kind kind, uint64_t variation)
{
	static const unsigned char ranges[][2][3] = {
		[FRAME_KEY] = { { 0xc9, 0xce, 0xd6 }, { 0xde, 0xe1, 0xe6 } },
		[FRAME_OTHER] = { { 0xb0, 0xb6, 0xc0 }, { 0xb0, 0xb6, 0xc0 } },
		[FRAME_USER] = { { 0x74, 0xb3, 0xe8 }, { 0x9f, 0xdf, 0xd2 } },
		[FRAME_KERNEL] = { { 0xf5, 0x8a, 0x5c }, { 0xfd, 0xd3, 0x72 } },
	};
	int step = variation % 256;

	fputs(" fill=\"#", stream);
	for (int i = 0; i < 3; i++)
		fprintf(stream, "%02x",
			(ranges[kind][0][i] * (255 - step) + ranges[kind][1][i] * step) / 255);
	putc('"', stream);
}

static void put_caption(FILE *stream, const char *name, double width)
{
	int room = (width - 2 * TEXT_INSET) / CHARACTER_WIDTH;

	if (room > 0 && text_width(name) <= (size_t)room) {
		put_xml(stream, name, strlen(name));
	} else if (room > 2) {
		put_xml(stream, name, text_fit(name, room - 1));
		fputs("&#8230;", stream);
	}
}

static void put_frame(const struct graph *graph, const struct node *node, __int128 start, int depth)
{
	double total = graph->root.weight, share = node->weight / total;
	double x = MARGIN + start / total * (WIDTH - 2 * MARGIN);
	double width = share * (WIDTH - 2 * MARGIN);
	int y = graph->height - FOOTER_HEIGHT - (depth + 1) * FRAME_HEIGHT;
	bool plain = !graph->has_kind[FRAME_USER] && !graph->has_kind[FRAME_KERNEL];
	auto_string name = escape_text(node->frame.name,
				       frame_mimics_other(&node->frame) ? "(" : NULL);
	FILE *stream = graph->stream;

	fprintf(stream, "<g data-f=\"%d %s %s\"><title>", depth, decimal(start).text,
		decimal(node->weight).text);
	put_xml(stream, name, strlen(name));
	fputs(" (", stream);
	put_weight(graph, node->weight);
	fprintf(stream, ", %.2f%%)</title>", 100 * share);
	fprintf(stream, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" rx=\"2\"", x, y,
		width, FRAME_HEIGHT);
	put_fill(stream, plain && depth ? FRAME_KERNEL : node->frame.kind, hash_text(0, name));
	fprintf(stream, "/><text x=\"%.1f\" y=\"%d\">", x + TEXT_INSET, y + FRAME_HEIGHT - 5);
	put_caption(stream, name, width);
	fputs("</text></g>\n", stream);
}

static bool is_visible(const struct graph *graph, const struct node *node)
{
	return node->weight >= graph->root.weight * SMALLEST_SHARE;
}

static int count_levels(const struct graph *graph, const struct node *node)
{
	int most = 0;

	for_each_value(child, node->children, node->nr_children) {
		int levels = is_visible(graph, child) ? count_levels(graph, child) : 0;

		most = MAX(most, levels);
	}
	return most + 1;
}

static int compare_nodes(const void *first, const void *second)
{
	const struct node *a = *(struct node *const *)first, *b = *(struct node *const *)second;

	return strcmp(a->frame.name, b->frame.name) ?: (int)a->frame.kind - (int)b->frame.kind;
}

static void put_tree(const struct graph *graph, struct node *node, __int128 start, int depth)
{
	put_frame(graph, node, start, depth);
	SORT(node->children, node->nr_children, compare_nodes);
	for (size_t i = 0; i < node->nr_children; i++) {
		if (is_visible(graph, node->children[i]))
			put_tree(graph, node->children[i], start, depth + 1);
		start += node->children[i]->weight;
	}
}

static void put_head(const struct graph *graph)
{
	fprintf(graph->stream,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"\n"
		" viewBox=\"0 0 %d %d\">\n", WIDTH, graph->height, WIDTH, graph->height);
	fputs("<style>\n"
	      "text { font: 12px 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #1b1f24;\n"
	      " white-space: pre }\n"
	      "#title { font: 600 17px system-ui, sans-serif }\n"
	      ".note { font: 12px system-ui, sans-serif; fill: #59636e }\n"
	      "#reset { fill: #0969da; cursor: pointer }\n"
	      "#frames g { cursor: pointer }\n"
	      "#frames rect { stroke: #fff; stroke-width: 1; paint-order: stroke }\n"
	      "#frames text { pointer-events: none }\n"
	      "#frames g:hover rect { stroke: #1b1f24 }\n"
	      "#frames .match rect { fill: #e07bff }\n"
	      ".ancestor { opacity: .55 }\n"
	      ".hidden { display: none }\n"
	      "</style>\n"
	      "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n", graph->stream);
}

static void put_titles(const struct graph *graph, const char *raw_title, uint64_t elapsed_ns)
{
	static const char *const legend[] = { [FRAME_USER] = "user", [FRAME_KERNEL] = "kernel" };
	auto_string title = escape_text(raw_title, NULL);
	FILE *stream = graph->stream;

	fprintf(stream, "<text id=\"title\" x=\"%d\" y=\"28\">", MARGIN);
	put_xml(stream, title, strlen(title));
	fprintf(stream, "</text>\n<text class=\"note\" x=\"%d\" y=\"48\">", MARGIN);
	put_weight(graph, graph->root.weight);
	if (elapsed_ns)
		fprintf(stream, " in %s", duration(elapsed_ns).text);
	for (enum frame_kind kind = FRAME_USER; kind <= FRAME_KERNEL; kind++) {
		if (!graph->has_kind[kind])
			continue;
		fputs("<tspan dx=\"16\"", stream);
		put_fill(stream, kind, 64);
		fprintf(stream, ">&#9632;</tspan> %s", legend[kind]);
	}
	fprintf(stream, "</text>\n<text id=\"details\" x=\"%d\" y=\"%d\">%s</text>\n", MARGIN,
		graph->height - 12, graph->root.weight ? "" : "Nothing was counted.");
}

int write_svg(struct output *out, const struct snapshot *snap)
{
	const char *title = snap->nr_events == 1 ? snap->events[0]->name : "cputrace";
	struct graph graph = {
		.stream = out->file.stream,
		.root.frame.name = "all",
		.names = snapshot_new(),
		.unit = common_unit(snap, out->options.sort),
	};

	warn_of_negative_weights(snap, out->options.sort);
	visit_stacks(snap, out->options.sort, add_stack, &graph);
	graph.height = HEADER_HEIGHT + count_levels(&graph, &graph.root) * FRAME_HEIGHT +
		       FOOTER_HEIGHT;
	put_head(&graph);
	put_titles(&graph, out->options.title ?: title, snap->elapsed_ns);
	fputs("<g id=\"frames\">\n", graph.stream);
	if (graph.root.weight)
		put_tree(&graph, &graph.root, 0, 0);
	fprintf(graph.stream, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		flamegraph_script);

	hash_index_clear(&graph.nodes, free_node);
	snapshot_free(graph.names);
	free(graph.root.children);
	free(graph.unit);
	return 0;
}
