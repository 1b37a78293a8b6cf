// SPDX-License-Identifier: GPL-2.0
/* The check of an unwind table, after which a walk can use it without checks of its own. */
#include "unwind_table.h"

static bool rule_is_valid(const struct cpt_unwind_rule *rule)
{
	for (int i = 0; i < CPT_NR_SAVED; i++) {
		if (rule->places[i] >= CPT_NR_PLACES)
			return false;
		if (rule->places[i] == CPT_PLACE_REGISTER &&
		    (u32)rule->offsets[i] >= CPT_UNWIND_REGS)
			return false;
	}
	return rule->kind < CPT_NR_RULE_KINDS && rule->base < CPT_UNWIND_REGS &&
	       rule->index < CPT_UNWIND_REGS && !rule->unused;
}

static bool block_is_valid(const struct cpt_unwind_table *table, u32 first, u32 end)
{
	if (first > end || end > table->header.nr_rows)
		return false;
	for (u32 i = first; i < end; i++) {
		if (table->rows[i] >> CPT_BLOCK_BITS >= table->header.nr_rules)
			return false;
		if (i > first && (u8)table->rows[i] <= (u8)table->rows[i - 1])
			return false;
	}
	return true;
}

static bool arrays_are_valid(const struct cpt_unwind_table *table)
{
	const struct cpt_unwind_header *header = &table->header;
	const u32 *first_rows = table->first_rows;

	for (u32 i = 0; i < header->nr_rules; i++)
		if (!rule_is_valid(&table->rules[i]))
			return false;
	for (u32 i = 0; i < header->nr_blocks; i++)
		if (!block_is_valid(table, first_rows[i], first_rows[i + 1]))
			return false;
	if (table->rules[0].kind != CPT_RULE_NONE || first_rows[0] ||
	    first_rows[header->nr_blocks] != header->nr_rows)
		return false;
	/* A search steps back to the last row that has begun, so the very first byte needs one. */
	return !header->nr_blocks || (first_rows[1] && !(u8)table->rows[0]);
}

/**
 * cpt_unwind_table_open() - check untrusted bytes, and find the parts of a table in them
 * @table: filled in
 * @bytes: aligned to four. They must not change afterwards
 * @size: their length
 *
 * Return: whether they are a table of this version.
 */
bool cpt_unwind_table_open(struct cpt_unwind_table *table, const void *bytes, size_t size)
{
	const struct cpt_unwind_header *header = bytes;

	if (size < sizeof(*header) || header->version != CPT_UNWIND_VERSION ||
	    !header->nr_rules || header->nr_rules > CPT_RULES_MAX)
		return false;
	if (size != sizeof(*header) + (u64)header->nr_rules * sizeof(*table->rules) +
		    ((u64)header->nr_blocks + 1 + header->nr_rows) * sizeof(u32))
		return false;
	table->header = *header;
	table->rules = (const struct cpt_unwind_rule *)(header + 1);
	table->first_rows = (const u32 *)(table->rules + header->nr_rules);
	table->rows = table->first_rows + header->nr_blocks + 1;
	return arrays_are_valid(table);
}
