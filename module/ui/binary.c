// SPDX-License-Identifier: GPL-2.0
/* The records of a log in the form of lang/record.h. */
#include "../lang/record.h"
#include "print.h"

static size_t size_of(const struct cpt_cell *cell)
{
	size_t size = 0;

	if (cell->type == CPT_CELL_TEXT)
		return cell->len;
	if (cell->type == CPT_CELL_USTACK)
		return cell->len * sizeof(u64);
	if (cell->type != CPT_CELL_STACK)
		return sizeof(u64);
	for (unsigned int i = 0; i < cell->len; i++)
		size += strlen(cell->names[i]) + 1;
	return size;
}

static void put_field(struct cpt_strbuf *out, const struct cpt_cell *cell, enum cpt_walk_end end)
{
	static const u8 types[] = {
		[CPT_CELL_UNSIGNED] = CPT_FIELD_UNSIGNED, [CPT_CELL_SIGNED] = CPT_FIELD_SIGNED,
		[CPT_CELL_ADDRESS] = CPT_FIELD_ADDRESS, [CPT_CELL_TEXT] = CPT_FIELD_TEXT,
		[CPT_CELL_STACK] = CPT_FIELD_STACK, [CPT_CELL_USTACK] = CPT_FIELD_USTACK,
	};
	bool is_cut = cell->type == CPT_CELL_USTACK && end > CPT_END_COMPLETE;
	size_t size = size_of(cell), words = DIV_ROUND_UP(size, sizeof(u64)) + is_cut;
	struct cpt_record_field *field = cpt_strbuf_extend(out, struct_size(field, data, words));
	char *at;

	if (!field)
		return;
	field->type = types[cell->type];
	field->size = size + is_cut * sizeof(u64);
	if (!words)
		return;
	field->data[words - 1] = is_cut ? end : 0;
	at = (char *)field->data;
	if (cell->type == CPT_CELL_TEXT || cell->type == CPT_CELL_USTACK)
		memcpy(at, cell->text, size);
	else if (cell->type != CPT_CELL_STACK)
		field->data[0] = cell->number;
	else
		for (unsigned int i = 0; i < cell->len; i++)
			at += sprintf(at, "%s", cell->names[i]) + 1;
}

void cpt_print_log_binary(struct cpt_strbuf *out, const struct cpt_log_line *line)
{
	size_t start = out->len;

	cpt_strbuf_extend(out, sizeof(struct cpt_record));
	if (!line->lost) {
		struct cpt_cell name = { CPT_CELL_TEXT, strlen(line->event), .text = line->event };

		put_field(out, &name, CPT_END_NONE);
	}
	for (unsigned int i = 0; i < line->nr_values; i++)
		put_field(out, &line->row.cells[i], line->row.ustack_end);
	if (out->failed)
		return;
	*(struct cpt_record *)(out->text + start) = (struct cpt_record){
		.size = out->len - start, .cpu = line->cpu, .timestamp = line->timestamp,
		.lost = line->lost, .ustack_pid = line->row.ustack_pid,
		.nr_fields = line->lost ? 0 : 1 + line->nr_values,
	};
}
