// SPDX-License-Identifier: GPL-2.0
/* The grammar of operands=. Builds in user space too. */
#include "operand.h"

static bool take_size(struct cpt_span word, u64 unit, u8 *size)
{
	u64 number;

	if (!cpt_parse_number(word, 10, &number) ||
	    (number != unit && number != 2 * unit && number != 4 * unit && number != 8 * unit))
		return false;
	*size = number / unit;
	return true;
}

static bool parse_register(struct cpt_span word, u8 *id)
{
	u64 number = CPT_REGISTER_PC;

	if (!cpt_span_is(word, "pc") &&
	    (!cpt_span_take(&word, "r") || !cpt_parse_number(word, 10, &number) ||
	     number >= CPT_REGISTER_PC))
		return false;
	*id = number;
	return true;
}

/* Steps over [BASE][+INDEX*SCALE][+OFFSET], which has at least one of them. */
static bool take_sum(struct cpt_span *rest, struct cpt_operand *operand)
{
	bool is_negative = cpt_span_take(rest, "-");

	do {
		struct cpt_span word = cpt_span_take_word(rest);
		u64 number;
		u8 id;

		if (cpt_parse_number(word, 0, &number)) {
			operand->offset = is_negative ? -number : number;
			return true;
		}
		if (is_negative || !parse_register(word, &id) ||
		    operand->index != CPT_REGISTER_NONE)
			return false;
		if (cpt_span_take(rest, "*")) {
			operand->index = id;
			if (!take_size(cpt_span_take_word(rest), 1, &operand->scale))
				return false;
		} else if (operand->base == CPT_REGISTER_NONE) {
			operand->base = id;
		} else {
			return false;
		}
		is_negative = cpt_span_take(rest, "-");
	} while (is_negative || cpt_span_take(rest, "+"));
	return true;
}

static bool parse_operand(struct cpt_span text, struct cpt_operand *operand)
{
	*operand = (struct cpt_operand){
		.base = CPT_REGISTER_NONE, .index = CPT_REGISTER_NONE, .scale = 1,
	};
	if (cpt_span_is(text, "?"))
		return true;
	operand->is_signed = cpt_span_take(&text, "s");
	if ((!operand->is_signed && !cpt_span_take(&text, "u")) ||
	    !take_size(cpt_span_take_word(&text), 8, &operand->size) || !cpt_span_take(&text, "@"))
		return false;
	operand->in_memory = cpt_span_take(&text, "[");
	if (!take_sum(&text, operand))
		return false;
	if (operand->in_memory)
		return cpt_span_is(text, "]");
	operand->is_high_byte = cpt_span_take(&text, ">>8");
	return !text.len;
}

/*
 * Steps over the first of @sites, and gives how many operands it has, or a negative errno.
 * An empty site gives 0, and leaves @operands as they are: it repeats the one before.
 */
int cpt_operands_take(struct cpt_span *sites, struct cpt_operand operands[CPT_ARGS_MAX],
		      struct cpt_error *error)
{
	struct cpt_span site, text;
	int count = 0;

	cpt_span_cut(sites, '/', &site);
	if (site.len)
		memset(operands, 0, CPT_ARGS_MAX * sizeof(*operands));
	for (bool more = site.len; more; count++) {
		more = cpt_span_cut(&site, ',', &text);
		if (count == CPT_ARGS_MAX)
			return cpt_refuse(error, -E2BIG, text.text,
					  "a site has more operands than the limit of %d",
					  CPT_ARGS_MAX);
		if (!parse_operand(text, &operands[count]))
			return cpt_refuse(error, -EINVAL, text.text,
					  "bad operand '%.*s': write s32@r5, u8@-1, u64@[r7+r0*8+16] or ?",
					  CPT_QUOTE(text));
	}
	return count;
}
