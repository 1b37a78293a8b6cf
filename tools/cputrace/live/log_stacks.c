// SPDX-License-Identifier: GPL-2.0
/*
 * The tracker names the rows of snapshots, so each distinct stack of a block becomes a row.
 * A value of .usym goes to it as a stack of one frame.
 */
#include "format/field.h"
#include "lang/type.h"
#include "log_stacks.h"
#include "model/cut_stack.h"
#include "symbol/image.h"

enum { KEY_SERIAL, KEY_COMM, KEY_TIME, KEY_STACK, NR_KEYS };

/* A stack, with what tells the program that it belongs to. */
struct stack {
	uint32_t pid;
	uint64_t time;		/* since which no mapping has changed; 0 if not known */
	struct cpt_span comm, addresses;
	bool is_symbol;		/* @addresses is the text of one, with its process */
	struct snap_row *row;	/* NULL if that text is no address */
};

struct naming {
	struct tracker *tracker;
	struct record_writer *writer;
	struct snap_event *rows;
	struct hash_index stacks;
	struct snap_row **found;	/* for each such value of the block, in turn */
	size_t nr_found, nr_copied;
};

bool logs_have_user_stacks(const struct snapshot *snap)
{
	for_each_event(event, snap)
		for_each_item(column, event->columns, event->log ? event->nr_columns : 0)
			if (name_is_among(column->type, "ustack usymbol"))
				return true;
	return false;
}

static bool is_same_stack(const void *item, const void *wanted)
{
	const struct stack *a = item, *b = wanted;

	return a->pid == b->pid && a->time == b->time && a->is_symbol == b->is_symbol &&
	       cpt_spans_equal(a->comm, b->comm) &&
	       cpt_spans_equal(a->addresses, b->addresses);
}

/* The serial number keeps rows from being merged, and so freed, when they get the same names. */
static struct snap_row *add_row(struct snap_event *rows, const struct stack *stack)
{
	const uint64_t *addresses = (const uint64_t *)stack->addresses.text;
	auto_string comm = xstrndup(stack->comm.text, stack->comm.len);
	struct snap_key keys[NR_KEYS] = {
		[KEY_SERIAL] = { .number = rows->nr_rows },
		[KEY_COMM] = { SNAP_KEY_TEXT, .text = comm },
		[KEY_TIME] = { .number = stack->time },
		[KEY_STACK] = { .type = SNAP_KEY_STACK },
	};
	struct cpt_user_address user = { .pid = stack->pid };
	auto_strings frames = {};

	if (stack->is_symbol) {
		auto_string text = xstrndup(stack->addresses.text, stack->addresses.len);

		if (sscanf(text, CPT_USER_ADDRESS_FORMAT, &user.address, &user.pid) != 2)
			return NULL;
		strings_add(&frames, xasprintf("0x%llx", user.address));
	}
	for (size_t i = 0; !stack->is_symbol && i < stack->addresses.len / sizeof(*addresses); i++)
		strings_add(&frames, frame_text(addresses[i], i));
	keys[KEY_STACK].frames = (const char **)frames.items;
	keys[KEY_STACK].nr_frames = frames.count;
	return snap_event_row(rows, keys, user.pid);
}

/* A field can hide the task's own name, so task.comm goes first. */
static struct cpt_span comm_of(const struct snap_event *event, size_t nr_values,
			       const struct cpt_record_field *const *fields)
{
	struct cpt_span comm = cpt_span_of("");

	for (size_t i = 0; i < nr_values; i++)
		if (!strcmp(event->columns[i].value, "task.comm") ||
		    (!comm.len && !strcmp(event->columns[i].value, "comm")))
			comm = field_text(fields[1 + i]);
	return comm;
}

static struct snap_row *row_of(struct naming *naming, const struct cpt_record *record,
			       const struct cpt_record_field *const *fields, size_t field)
{
	const struct snap_event *event = records_event(naming->writer, record);
	struct stack *stack, wanted = {
		.pid = record->ustack_pid,
		/* A scope's record has the time of its end, and mostly the stack of its begin. */
		.time = event->scope ? 0 : tracker_last_change(naming->tracker, record->timestamp),
		.comm = comm_of(event, record->nr_fields - 1, fields),
		.addresses = field_text(fields[field]),
		.is_symbol = fields[field]->type == CPT_FIELD_TEXT,
	};
	uint64_t hash = hash_number(wanted.time, wanted.pid);

	for (size_t i = 0; i < fields[field]->size / sizeof(uint64_t); i++)
		hash = hash_number(hash, fields[field]->data[i]);
	stack = hash_index_find(&naming->stacks, hash, is_same_stack, &wanted);
	if (!stack) {
		wanted.row = add_row(naming->rows, &wanted);
		stack = xcopy(&wanted, sizeof(wanted));
		hash_index_add(&naming->stacks, hash, stack);
	}
	if (stack->row)
		stack->row->count++;
	return stack->row;
}

static void add_named(struct buffer *named, size_t offset, const struct cpt_record_field *field,
		      const struct snap_row *row)
{
	const struct snap_key *stack = row ? &row->keys[KEY_STACK] : NULL;

	if (row && field->type == CPT_FIELD_USTACK) {
		record_add_key(named, offset, stack);
		((struct cpt_record *)(named->data + offset))->ustack_pid = row->ustack_pid;
	} else if (row && !row->ustack_pid && !starts_with(stack->frames[0], "0x") &&
		   strcmp(stack->frames[0], unmapped_symbol.name)) {
		record_add(named, offset, CPT_FIELD_TEXT, stack->frames[0],
			   strlen(stack->frames[0]));
	} else {
		record_add(named, offset, field->type, field->data, field->size);
	}
}

/* Adds rows for the stacks of @record. With @named, also copies it there, with their frames. */
static void visit(struct naming *naming, const struct cpt_record *record, struct buffer *named)
{
	const struct snap_event *event = records_event(naming->writer, record);
	const struct cpt_record_field *fields[RECORD_FIELDS_MAX];
	size_t offset, count = record->nr_fields;

	if (!event || !record_split(record, fields)) {
		if (named)
			buffer_add(named, (const char *)record, record->size);
		return;
	}
	offset = named ? record_begin(named, record) : 0;
	for (size_t i = 0; i < count; i++) {
		bool is_stack = fields[i]->type == CPT_FIELD_USTACK && record->ustack_pid;
		bool is_symbol = i && fields[i]->type == CPT_FIELD_TEXT &&
				 !strcmp(event->columns[i - 1].type, "usymbol");
		bool has_row = is_stack || is_symbol;

		if (!named && has_row)
			*APPEND(naming->found, naming->nr_found) =
				row_of(naming, record, fields, i);
		else if (named && has_row && naming->nr_copied < naming->nr_found)
			add_named(named, offset, fields[i], naming->found[naming->nr_copied++]);
		else if (named)
			add_named(named, offset, fields[i], NULL);
	}
}

void log_name_stacks(struct tracker *tracker, struct record_writer *writer, const char *block,
		     size_t length, struct buffer *named)
{
	auto_snapshot snap = snapshot_new();
	struct naming naming = { tracker, writer, .rows = snapshot_event(snap, "hit..read") };
	uint64_t now = monotonic_ns(), latest = 0;

	snap_event_add_key(naming.rows, "serial");
	snap_event_add_key(naming.rows, "comm");
	snap_event_add_key(naming.rows, "timestamp");
	snap_event_add_key(naming.rows, "ustack");
	tracker_catch_up(tracker);
	for_each_record(record, block, length) {
		visit(&naming, record, NULL);
		latest = MAX(latest, record->timestamp);
	}
	/* Unread records are like open pairs to the tracker: their mappings must be kept. */
	naming.rows->oldest_open_ns = now - MIN(latest, now);
	tracker_name_stacks(tracker, snap);
	named->length = 0;
	for_each_record(record, block, length)
		visit(&naming, record, named);
	hash_index_clear(&naming.stacks, free);
	free(naming.found);
}
