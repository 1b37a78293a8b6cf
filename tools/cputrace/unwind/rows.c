// SPDX-License-Identifier: GPL-2.0
#include "rows.h"

#include "base/util.h"

/* Real files have a few thousand. A file with more gets frame pointers for the rest. */
#define RULES_MAX 1000000

struct numbered_rule {
	struct cpt_unwind_rule rule;
	uint32_t number;
};

static bool same_rule(const void *item, const void *rule)
{
	return !memcmp(item, rule, sizeof(struct cpt_unwind_rule));
}

/* Number 0, for no rule, is not in the index. */
static uint32_t number_of(struct unwind_rows *rows, const struct cpt_unwind_rule *rule)
{
	uint64_t words[sizeof(*rule) / sizeof(uint64_t)], hash = 0;
	struct numbered_rule *known;

	if (rule->kind == CPT_RULE_NONE)
		return 0;
	memcpy(words, rule, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = hash_number(hash, words[i]);
	known = hash_index_find(&rows->rules, hash, same_rule, rule);
	if (!known && rows->rules.nr_items < RULES_MAX) {
		known = xmalloc(sizeof(*known));
		*known = (struct numbered_rule){ *rule, rows->rules.nr_items + 1 };
		hash_index_add(&rows->rules, hash, known);
	}
	return known ? known->number : 0;
}

void unwind_rows_add(struct unwind_rows *rows, uint32_t position,
		     const struct cpt_unwind_rule *rule)
{
	uint32_t number = number_of(rows, rule);

	if (rows->count && rows->list[rows->count - 1].position == position)
		rows->count--;
	if (number != (rows->count ? rows->list[rows->count - 1].rule : 0))
		*APPEND(rows->list, rows->count) = (struct unwind_row){ position, number };
}

static void fill_blocks(const struct unwind_rows *rows, const struct cpt_unwind_header *header,
			uint32_t *first_rows)
{
	uint32_t *packed = first_rows + header->nr_blocks + 1, block = 0;

	for (size_t i = 0; i < rows->count; i++) {
		uint32_t from_start = rows->list[i].position - header->start;

		while (block <= from_start >> CPT_BLOCK_BITS)
			first_rows[block++] = i;
		packed[i] = rows->list[i].rule << CPT_BLOCK_BITS | (from_start & CPT_BLOCK_MASK);
	}
	first_rows[block] = rows->count;
}

void *unwind_rows_finish(struct unwind_rows *rows, enum cpt_machine machine, size_t *size)
{
	struct cpt_unwind_header header = {
		.version = CPT_UNWIND_VERSION, .machine = machine,
		.nr_rules = rows->rules.nr_items + 1, .nr_rows = rows->count,
	}, *table;
	const struct numbered_rule *known;
	struct cpt_unwind_rule *rules;

	if (rows->count) {
		header.start = rows->list[0].position;
		header.nr_blocks = 1 + ((rows->list[rows->count - 1].position - header.start) >>
					CPT_BLOCK_BITS);
	}
	*size = sizeof(header) + header.nr_rules * sizeof(*rules) +
		(header.nr_blocks + 1 + rows->count) * sizeof(uint32_t);
	table = xcalloc(1, *size);
	*table = header;
	rules = (struct cpt_unwind_rule *)(table + 1);
	hash_index_for_each(known, &rows->rules)
		rules[known->number] = known->rule;
	fill_blocks(rows, &header, (uint32_t *)(rules + header.nr_rules));
	hash_index_clear(&rows->rules, free);
	free(rows->list);
	*rows = (struct unwind_rows){};
	return table;
}
