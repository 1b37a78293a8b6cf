// SPDX-License-Identifier: GPL-2.0
/*
 * A reader that falls behind loses records, so whatever is the same for each line of a log is
 * worked out at its first record, and a line is then made without stdio or the heap.
 *
 * Lines of text cannot wait for later ones, so a column's width is guessed from its type. A
 * value that is too wide takes the spare room of the columns after it. Logs that show different
 * values cannot share a heading, so then each line names its values.
 */
#include <inttypes.h>

#include "base/escape.h"
#include "csv.h"
#include "field.h"
#include "label.h"
#include "records.h"
#include "table.h"
#include "writer.h"

#define GAP 2
#define EVENT_WIDTH_MAX 40
/* For a line's times, CPU, punctuation and colours. */
#define LINE_EXTRA 256

#define put_literal(to, text) ((char *)mempcpy(to, text, sizeof(text) - 1))

struct shown_column {
	struct buffer label;		/* what comes before each value */
	struct number_namer *namer;	/* or NULL */
	size_t field;			/* its place in a record */
	size_t width;			/* in text under a heading, with the gap; else 0 */
	bool is_time;
};

struct shown_log {
	const struct snap_event *event;
	struct cpt_span name;
	struct buffer start, end;	/* of each line */
	size_t fixed_size;		/* at most, of all that does not come from the record */
	size_t nr_columns;
	struct shown_column columns[];	/* in the order of the output */
};

struct record_writer {
	struct output *out;
	struct names *names;
	enum output_format format;
	char *text;
	size_t length, room;

	/* Set by records_describe(). */
	struct snapshot *logs, *scratch;
	char *heading;			/* or NULL */
	struct sheet sheet;
	size_t event_width, widths[CPT_SHOW_MAX];
	struct hash_index shown;	/* by name, for those that have had a record */
	struct shown_log *latest;
};

int records_check_format(const struct output_options *options)
{
	enum output_format format = output_format_of(options);

	if (format == FORMAT_TEXT || format == FORMAT_JSON || format == FORMAT_CSV)
		return 0;
	print_error("that format holds totals, and has no place for the records of a log");
	print_cure("Write the log as text, json or csv, or use count or scope with by=.");
	return -1;
}

struct record_writer *records_open(struct output *out, struct names *names)
{
	struct record_writer *writer = xcalloc(1, sizeof(*writer));

	*writer = (struct record_writer){ out, names, .format = out->options.format };
	out->has_log = true;
	log_clock_update(&out->clock);
	return writer;
}

static void free_log(void *item)
{
	struct shown_log *log = item;

	for_each_item(column, log->columns, log->nr_columns) {
		buffer_release(&column->label);
		namer_free(column->namer);
	}
	buffer_release(&log->start);
	buffer_release(&log->end);
	free(log);
}

static void forget_logs(struct record_writer *writer)
{
	hash_index_clear(&writer->shown, free_log);
	writer->latest = NULL;
	snapshot_free(writer->logs);
	snapshot_free(writer->scratch);
	free(no_free_ptr(writer->heading));
}

void records_close(struct record_writer *writer)
{
	if (!writer)
		return;
	forget_logs(writer);
	free(writer->text);
	free(writer);
}

/* Columns */

static bool holds_stacks(const struct snap_column *column)
{
	return name_is_among(column->type, "stack ustack");
}

static bool holds_integers(const struct snap_column *column)
{
	return name_is_among(column->type, "[us][0-9]*");
}

static bool holds_times(const struct snap_column *column)
{
	return holds_integers(column) &&
	       (is_time(column->name) || !strcmp(column->value, "time_ns"));
}

static struct number_namer *namer_of(const struct record_writer *writer,
				     const struct snap_event *event,
				     const struct snap_column *column)
{
	return writer->names && holds_integers(column) ?
	       namer_new(writer->names, event, column->value) : NULL;
}

static size_t usual_width(const struct snap_column *column)
{
	static const struct {
		const char *types;
		size_t width;
	} widths[] = {
		{ "?8", 4 }, { "?16", 6 }, { "[us]32", 7 }, { "[us]64 x32", 10 }, { "x64", 18 },
		{ "ip", 15 },
	};

	if (holds_times(column))
		return strlen("1.23ms");
	if (ends_with(column->value, "timestamp"))
		return 16;
	if (!strcmp(column->type, "string") &&
	    (strcasestr(column->name, "comm") || strcasestr(column->value, "comm")))
		return 15;
	for_each_item(known, &widths[0], ARRAY_SIZE(widths))
		if (name_is_among(column->type, known->types))
			return known->width;
	return 24;
}

/* Whether the columns of one are the first columns of the other. */
static bool start_alike(const struct snap_event *a, const struct snap_event *b)
{
	for (size_t i = 0; i < a->nr_columns && i < b->nr_columns; i++)
		if (a->columns[i].name != b->columns[i].name)
			return false;
	return true;
}

static void add_padded(struct buffer *line, const char *raw, size_t width)
{
	auto_string escaped = escape_text(raw, NULL);
	size_t taken = text_width(escaped);

	buffer_printf(line, "%s%*s", escaped, (int)(width > taken ? width - taken : 0), "");
}

static size_t width_of(const char *raw)
{
	auto_string escaped = escape_text(raw, NULL);

	return text_width(escaped);
}

static void plan_text(struct record_writer *writer)
{
	const struct snap_event *widest = writer->logs->events[0];
	struct buffer line = {};
	bool share_heading = true;

	for_each_event(event, writer->logs)
		widest = event->nr_columns > widest->nr_columns ? event : widest;
	writer->event_width = writer->logs->nr_events > 1 ? strlen("EVENT") : 0;
	for (size_t i = 0; writer->event_width && i < writer->logs->nr_events; i++) {
		const struct snap_event *event = writer->logs->events[i];
		size_t width = MIN(width_of(event->name), EVENT_WIDTH_MAX);

		share_heading &= start_alike(widest, event);
		writer->event_width = MAX(writer->event_width, width);
	}
	buffer_printf(&line, "%*s  ", log_clock_width(&writer->out->clock), "TIME");
	if (writer->event_width)
		add_padded(&line, "EVENT", writer->event_width + GAP);
	memset(writer->widths, 0, sizeof(writer->widths));
	for (size_t i = 0; share_heading && i < widest->nr_columns; i++) {
		const struct snap_column *column = &widest->columns[i];
		struct number_namer *namer = namer_of(writer, widest, column);
		size_t width = MAX(usual_width(column), namer_width(namer));

		namer_free(namer);
		writer->widths[i] = MAX(width, width_of(column->name)) + GAP;
		if (!holds_stacks(column))
			add_padded(&line, column->name, writer->widths[i]);
	}
	buffer_printf(&line, "%s", share_heading ? "" : "VALUES");
	while (line.data[line.length - 1] == ' ')
		line.data[--line.length] = '\0';
	writer->heading = line.data;
}

void records_describe(struct record_writer *writer, const struct snapshot *snap)
{
	forget_logs(writer);
	writer->logs = snapshot_new();
	writer->scratch = snapshot_new();
	for_each_event(event, snap)
		if (event->log && event->nr_columns <= CPT_SHOW_MAX)
			snapshot_merge_event(writer->logs, event, SNAP_MERGE_BESIDE);
	writer->sheet = sheet_plan(writer->out, snap, writer->scratch);
	if (writer->logs->nr_events && writer->format == FORMAT_TEXT)
		plan_text(writer);
	else if (writer->logs->nr_events && writer->format == FORMAT_CSV)
		writer->heading = sheet_heading(&writer->sheet);
}

/* What is the same in each line */

static void add_string(struct buffer *text, const char *raw, enum output_format format)
{
	auto_string room = xmalloc(FIELD_EXPANSION * strlen(raw) + FIELD_EXTRA);
	bool is_ascii;

	buffer_add(text, room, put_string(room, cpt_span_of(raw), format, &is_ascii) - room);
}

static struct shown_column *add_column(const struct record_writer *writer, struct shown_log *log,
				       size_t index)
{
	const struct snap_column *column = &log->event->columns[index];
	struct shown_column *shown = &log->columns[log->nr_columns++];

	shown->field = 1 + index;
	shown->namer = namer_of(writer, log->event, column);
	shown->is_time = writer->format == FORMAT_TEXT && holds_times(column);
	buffer_add(&shown->label, "", 0);
	return shown;
}

static void lay_out_text(const struct record_writer *writer, struct shown_log *log)
{
	if (writer->event_width) {
		buffer_printf(&log->start, "  ");
		add_string(&log->start, log->event->name, FORMAT_TEXT);
	}
	for (size_t i = 0; i < log->event->nr_columns; i++) {
		struct shown_column *shown = add_column(writer, log, i);

		shown->width = writer->widths[i];
		if (!shown->width) {
			add_string(&shown->label, log->event->columns[i].name, FORMAT_TEXT);
			buffer_printf(&shown->label, "=");
		}
	}
}

static void lay_out_json(const struct record_writer *writer, struct shown_log *log)
{
	buffer_printf(&log->start, "{\"event\": ");
	add_string(&log->start, log->event->name, FORMAT_JSON);
	for (size_t i = 0; i < log->event->nr_columns; i++) {
		struct buffer *label = &add_column(writer, log, i)->label;

		buffer_printf(label, "%s", i ? ", " : "");
		add_string(label, log->event->columns[i].name, FORMAT_JSON);
		buffer_printf(label, ": ");
	}
}

/* A label is the commas that lead to the value's cell. */
static void lay_out_csv(const struct record_writer *writer, struct shown_log *log)
{
	const struct snap_event *all = writer->sheet.columns;

	buffer_printf(&log->start, "%s", writer->out->series ? "," : "");
	add_string(&log->start, log->event->name, FORMAT_CSV);
	for_each_value(name, all->key_names, all->nr_keys) {
		size_t i = 0;

		buffer_add(&log->end, ",", 1);
		while (i < log->event->nr_columns && strcmp(log->event->columns[i].name, name))
			i++;
		if (i == log->event->nr_columns)
			continue;
		buffer_add(&add_column(writer, log, i)->label, log->end.data, log->end.length);
		log->end.length = 0;
	}
}

static struct shown_log *new_log(const struct record_writer *writer, const struct snap_event *event)
{
	struct shown_log *log =
		xcalloc(1, sizeof(*log) + event->nr_columns * sizeof(*log->columns));

	log->event = event;
	log->name = cpt_span_of(event->name);
	buffer_add(&log->start, "", 0);
	buffer_add(&log->end, "", 0);
	(writer->format == FORMAT_TEXT ? lay_out_text :
	 writer->format == FORMAT_JSON ? lay_out_json : lay_out_csv)(writer, log);
	log->fixed_size = LINE_EXTRA + log->start.length + log->end.length + writer->event_width;
	for_each_item(column, log->columns, log->nr_columns)
		log->fixed_size += column->label.length + column->width + FIELD_EXTRA +
				   (column->namer ? FIELD_EXPANSION * NAMER_LENGTH_MAX : 0);
	return log;
}

static bool has_name(const void *item, const void *wanted)
{
	const struct cpt_span *name = &((const struct shown_log *)item)->name, *other = wanted;

	return name->len == other->len && !memcmp(name->text, other->text, name->len);
}

static struct shown_log *look_up_log(struct record_writer *writer, struct cpt_span name)
{
	char text[CPT_LINE_MAX];
	const struct snap_event *event;
	struct shown_log *log;
	uint64_t hash;

	*(char *)mempcpy(text, name.text, MIN(name.len, sizeof(text) - 1)) = '\0';
	hash = hash_text(0, text);
	log = hash_index_find(&writer->shown, hash, has_name, &name);
	event = log ? NULL : snapshot_find(writer->logs, text);
	if (event && strlen(text) == name.len) {
		log = new_log(writer, event);
		hash_index_add(&writer->shown, hash, log);
	}
	return log;
}

/* Also fills @fields. */
static const struct shown_log *log_of(struct record_writer *writer, const struct cpt_record *record,
				      const struct cpt_record_field **fields)
{
	struct cpt_span name;

	if (!record_split(record, fields))
		return NULL;
	name = field_text(fields[0]);
	if (!writer->latest || !has_name(writer->latest, &name))
		writer->latest = look_up_log(writer, name);
	return writer->latest && writer->latest->event->nr_columns + 1 == record->nr_fields ?
	       writer->latest : NULL;
}

const struct snap_event *records_event(struct record_writer *writer,
				       const struct cpt_record *record)
{
	const struct cpt_record_field *fields[RECORD_FIELDS_MAX];
	const struct shown_log *log = log_of(writer, record, fields);

	return log ? log->event : NULL;
}

/* Lines */

static char *put_buffer(char *to, const struct buffer *text)
{
	return text->length ? mempcpy(to, text->data, text->length) : to;
}

static char *put_value(char *to, const struct shown_column *column,
		       const struct cpt_record_field *field, enum output_format format,
		       bool *is_ascii)
{
	to = put_buffer(to, &column->label);
	if ((column->namer || column->is_time) && field_is_number(field)) {
		const char *name = column->namer ? namer_name(column->namer, *field->data) : NULL;
		bool is_negative = field->type == CPT_FIELD_SIGNED && (int64_t)*field->data < 0;

		if (name)
			return put_string(to, cpt_span_of(name), format, is_ascii);
		*to = '-';
		if (column->is_time)
			return put_duration(to + is_negative,
					    is_negative ? -*field->data : *field->data);
	}
	return put_field(to, field, format, is_ascii);
}

static char *put_stacks(char *to, const struct cpt_record *record,
			const struct cpt_record_field *const *fields)
{
	const char *start = to;
	bool is_ascii;

	for (size_t i = 1; i < record->nr_fields; i++) {
		if (!field_is_stack(fields[i]) || !fields[i]->size)
			continue;
		if (to != start)
			to = put_literal(to, "              --\n");
		to = put_field(to, fields[i], FORMAT_TEXT, &is_ascii);
	}
	return to;
}

static char *put_text_line(struct record_writer *writer, char *to, const struct shown_log *log,
			   const struct cpt_record *record,
			   const struct cpt_record_field *const *fields)
{
	bool has_stacks = false;
	char *end, *stop;	/* of the last value, and where the next should start */

	to = log_clock_put(&writer->out->clock, to, record->timestamp);
	stop = to + GAP + (writer->event_width ? writer->event_width + GAP : 0);
	to = put_buffer(to, &log->start);
	end = to;
	for_each_item(column, log->columns, log->nr_columns) {
		const struct cpt_record_field *field = fields[column->field];
		char *start = MAX(stop, to + GAP);
		bool is_ascii = true;

		has_stacks |= field_is_stack(field);
		if (field_is_stack(field))
			continue;
		memset(to, ' ', start - to);
		to = put_value(start, column, field, FORMAT_TEXT, &is_ascii);
		end = to > start ? to : end;
		stop += column->width;
		if (!is_ascii) {
			*to = '\0';
			stop += to - start - text_width(start);
		}
	}
	*end++ = '\n';
	return has_stacks ? put_stacks(end, record, fields) : end;
}

static char *put_json_place(struct record_writer *writer, char *to, const struct cpt_record *record)
{
	to = put_decimal(put_literal(to, ", \"timestamp\": "), record->timestamp);
	if (writer->out->clock.is_wall) {
		to = put_literal(to, ", \"wall_time\": \"");
		to = log_clock_put_date(&writer->out->clock, to, record->timestamp);
		*to++ = '"';
	}
	to = put_literal(to, ", \"cpu\": ");
	return record->cpu == RECORD_NO_CPU ? put_literal(to, "null") :
					      put_decimal(to, record->cpu);
}

static char *put_values(char *to, const struct shown_log *log,
			const struct cpt_record_field *const *fields, enum output_format format)
{
	bool is_ascii;

	for_each_item(column, log->columns, log->nr_columns)
		to = put_value(to, column, fields[column->field], format, &is_ascii);
	return to;
}

static char *put_json_line(struct record_writer *writer, char *to, const struct shown_log *log,
			   const struct cpt_record *record,
			   const struct cpt_record_field *const *fields)
{
	to = put_json_place(writer, put_buffer(to, &log->start), record);
	if (record->ustack_pid)
		to = put_decimal(put_literal(to, ", \"ustack_pid\": "), record->ustack_pid);
	to = put_values(put_literal(to, ", \"values\": {"), log, fields, FORMAT_JSON);
	return put_literal(to, "}}\n");
}

static char *put_cell(char *to, bool is_known, uint64_t number)
{
	*to++ = ',';
	return is_known ? put_decimal(to, number) : to;
}

static char *put_csv_place(struct record_writer *writer, char *to, const struct cpt_record *record)
{
	to = put_cell(to, record->cpu != RECORD_NO_CPU, record->cpu);
	to = put_cell(to, true, record->timestamp);
	if (!writer->out->clock.is_wall)
		return to;
	*to++ = ',';
	return log_clock_put_date(&writer->out->clock, to, record->timestamp);
}

static char *put_csv_end(const struct record_writer *writer, char *to,
			 const struct cpt_record *record)
{
	if (writer->sheet.pids)
		to = put_cell(to, record->ustack_pid, record->ustack_pid);
	to = stpcpy(put_cell(to, record->lost, record->lost), sheet_record_end(&writer->sheet));
	return put_literal(to, "\n");
}

static char *put_csv_line(struct record_writer *writer, char *to, const struct shown_log *log,
			  const struct cpt_record *record,
			  const struct cpt_record_field *const *fields)
{
	to = put_csv_place(writer, put_buffer(to, &log->start), record);
	to = put_buffer(put_values(to, log, fields, FORMAT_CSV), &log->end);
	return put_csv_end(writer, to, record);
}

static char *put_loss(struct record_writer *writer, char *to, const struct cpt_record *record)
{
	size_t nr_cells = writer->sheet.columns->nr_keys;

	if (writer->format == FORMAT_JSON) {
		to = put_decimal(put_literal(to, "{\"lost\": "), record->lost);
		return put_literal(put_json_place(writer, to, record), "}\n");
	}
	if (writer->format == FORMAT_CSV) {
		to = put_csv_place(writer, stpcpy(to, writer->out->series ? "," : ""), record);
		return put_csv_end(writer, (char *)memset(to, ',', nr_cells) + nr_cells, record);
	}
	to = put_literal(put_decimal(put_literal(to, "# "), record->lost), " lost");
	if (record->cpu != RECORD_NO_CPU)
		to = put_decimal(put_literal(to, " on CPU "), record->cpu);
	return put_literal(to, "\n");
}

static char *reserve(struct record_writer *writer, size_t size)
{
	if (writer->room - writer->length < size) {
		writer->room = 2 * writer->length + size;
		writer->text = xreallocarray(writer->text, writer->room, 1);
	}
	return writer->text + writer->length;
}

bool records_put(struct record_writer *writer, const struct cpt_record *record)
{
	const struct cpt_record_field *fields[RECORD_FIELDS_MAX];
	const struct shown_log *log;
	char *to;

	if (record->lost) {
		to = reserve(writer, LINE_EXTRA + writer->sheet.columns->nr_keys);
		writer->length = put_loss(writer, to, record) - writer->text;
		return true;
	}
	log = log_of(writer, record, fields);
	if (!log)
		return false;
	to = reserve(writer, log->fixed_size + (size_t)FIELD_EXPANSION * record->size);
	if (writer->format == FORMAT_TEXT)
		to = put_text_line(writer, to, log, record, fields);
	else if (writer->format == FORMAT_JSON)
		to = put_json_line(writer, to, log, record, fields);
	else
		to = put_csv_line(writer, to, log, record, fields);
	writer->length = to - writer->text;
	return true;
}

size_t records_pending(const struct record_writer *writer)
{
	return writer->length;
}

/* The heading is repeated if a table has come between, but not without a line to head. */
int records_flush(struct record_writer *writer)
{
	struct output *out = writer->out;

	if (writer->heading && (writer->length || !out->last_heading))
		write_heading_once(out, xstrdup(writer->heading));
	outfile_write(&out->file, writer->text, writer->length);
	writer->length = 0;
	return outfile_flush(&out->file);
}
