// SPDX-License-Identifier: GPL-2.0
/* Generating the code for keys, sums and saved leaves: what key.c and plan_run.c do. */
#include "generate.h"

#define VALUE	CPT_REG_VALUE
#define TEMP	CPT_REG_TEMP
#define CURSOR	CPT_REG_CURSOR
#define SCOPE	CPT_REG_SCOPE

static void store_word(struct cpt_generator *gen, struct cpt_place place, unsigned int nth)
{
	cpt_emit(&gen->out, BPF_STX_MEM(BPF_DW, place.reg, VALUE, place.at + nth * sizeof(u64)));
}

static void set_word(struct cpt_generator *gen, struct cpt_place place, unsigned int nth,
		     s32 number)
{
	cpt_emit(&gen->out, BPF_ST_MEM(BPF_DW, place.reg, place.at + nth * sizeof(u64), number));
}

/* Put the code that follows out of the usual way, at @label. Gives the label to end it with. */
static unsigned int begin_detour(struct cpt_generator *gen, unsigned int label)
{
	unsigned int end = cpt_new_labels(&gen->out, 1);

	cpt_emit(&gen->out, BPF_JMP_A(end));
	cpt_emit_label(&gen->out, label);
	return end;
}

static void generate_number_key(struct cpt_generator *gen, const struct cpt_bound_expr *key,
				struct cpt_place place)
{
	unsigned int unreadable = cpt_new_labels(&gen->out, 1), end;

	cpt_generate_value(gen, key, unreadable);
	if (key->tree.type.grouping) {
		cpt_generate_spill(gen);
		cpt_emit_number(&gen->out, BPF_REG_1, (unsigned long)&key->tree.type);
		cpt_emit(&gen->out, BPF_MOV64_REG(BPF_REG_2, VALUE));
		cpt_generate_pure_call(gen, cpt_key_group);
	}
	store_word(gen, place, key->has_header);
	if (!key->has_header)
		return;
	set_word(gen, place, 0, sizeof(u64));
	end = begin_detour(gen, unreadable);
	set_word(gen, place, 0, sizeof(u64) | CPT_KEY_FAULT);
	set_word(gen, place, 1, 0);
	cpt_emit_label(&gen->out, end);
}

/* Whatever follows the NUL comes along. It is seldom anything, so cpt_key_pad() can wait. */
static void generate_padded_key(struct cpt_generator *gen, const struct cpt_bound_expr *key,
				struct cpt_place place)
{
	for (unsigned int at = 0; at < key->padded_size; at += sizeof(u64)) {
		struct cpt_place array = cpt_generate_array(gen, key->values);
		/* The last word overlaps the one before, rather than pass the array's end. */
		unsigned int from = min(at, key->padded_size - 8);

		cpt_emit_load(&gen->out, VALUE, array.reg, array.at + from, sizeof(u64), false);
		if (from != at)
			cpt_emit(&gen->out, BPF_ALU64_IMM(BPF_RSH, VALUE, 8 * (at - from)));
		store_word(gen, place, at / sizeof(u64));
	}
}

/* As cpt_key_add_memory(), which this calls with the operands. */
static void generate_memory_key(struct cpt_generator *gen, const struct cpt_bound_expr *key,
				struct cpt_place place)
{
	unsigned int unreadable = cpt_new_labels(&gen->out, 1), end;

	gen->found = CPT_NEEDS_SCRATCH;
	cpt_generate_value(gen, key, unreadable);
	cpt_emit_number(&gen->out, BPF_REG_1, (unsigned long)key);
	cpt_emit(&gen->out, BPF_MOV64_REG(BPF_REG_2, VALUE), BPF_MOV64_REG(BPF_REG_3, TEMP),
		 BPF_MOV64_REG(BPF_REG_4, CURSOR), BPF_ALU64_IMM(BPF_ADD, BPF_REG_4, place.at));
	cpt_emit_call(&gen->out, cpt_key_add_memory);
	end = begin_detour(gen, unreadable);
	set_word(gen, place, 0, CPT_KEY_FAULT);
	cpt_emit(&gen->out, BPF_MOV64_IMM(VALUE, 1));
	cpt_emit_label(&gen->out, end);
}

/* Store one value. Unless it is fixed, @place has the cursor. */
static void generate_key(struct cpt_generator *gen, const struct cpt_bound_expr *key,
			 struct cpt_place *place)
{
	if (!cpt_key_is_fixed(key)) {
		if (cpt_expr_is_bytes_at(&key->tree)) {
			generate_memory_key(gen, key, *place);
		} else {
			cpt_emit(&gen->out, BPF_MOV64_REG(BPF_REG_4, CURSOR),
				 BPF_ALU64_IMM(BPF_ADD, BPF_REG_4, place->at));
			cpt_generate_hit_call(gen, cpt_key_add_bytes, key);
		}
		cpt_emit(&gen->out, BPF_ALU64_IMM(BPF_LSH, VALUE, 3),
			 BPF_ALU64_REG(BPF_ADD, CURSOR, VALUE));
		return;
	}
	if (key->padded_size)
		generate_padded_key(gen, key, *place);
	else
		generate_number_key(gen, key, *place);
	place->at += cpt_key_max_words(key) * sizeof(u64);
}

/* As cpt_key_build(). Gives where the key ends. */
static struct cpt_place generate_keys(struct cpt_generator *gen, const struct cpt_exprs *keys,
				      struct cpt_place place)
{
	cpt_for_each_expr(key, keys)
		if (key->tree.type.at_end == gen->at_end)
			generate_key(gen, key, &place);
	return place;
}

static bool are_fixed(const struct cpt_exprs *keys)
{
	cpt_for_each_expr(key, keys)
		if (!cpt_key_is_fixed(key))
			return false;
	return true;
}

/* Gives the register in which the first argument lasts. */
static u8 keep_first_argument(struct cpt_generator *gen)
{
	if (gen->needs != CPT_NEEDS_SCRATCH)
		return BPF_REG_1;
	cpt_emit(&gen->out, BPF_MOV64_REG(SCOPE, BPF_REG_1));
	return SCOPE;
}

/* Store the key at @start, and return the number of its words. */
static void generate_returned_key(struct cpt_generator *gen, const struct cpt_exprs *keys,
				  struct cpt_place start)
{
	struct cpt_place place = { are_fixed(keys) ? start.reg : CURSOR, start.at };

	if (place.reg == CURSOR)
		cpt_emit(&gen->out, BPF_MOV64_REG(CURSOR, start.reg));
	place = generate_keys(gen, keys, place);
	cpt_emit_number(&gen->out, VALUE, (place.at - start.at) / sizeof(u64));
	if (place.reg == CURSOR)
		cpt_emit(&gen->out, BPF_ALU64_REG(BPF_SUB, CURSOR, start.reg),
			 BPF_ALU64_IMM(BPF_RSH, CURSOR, 3), BPF_ALU64_REG(BPF_ADD, VALUE, CURSOR));
	cpt_emit(&gen->out, BPF_EXIT_INSN());
}

/* As cpt_key_build() for a struct cpt_exprs of match=. */
void cpt_write_match(struct cpt_generator *gen, const void *match)
{
	generate_returned_key(gen, match, (struct cpt_place){ keep_first_argument(gen), 0 });
}

static void generate_saved_test(struct cpt_generator *gen, const struct cpt_value *value,
				struct cpt_place place)
{
	unsigned int labels = cpt_new_labels(&gen->out, CPT_WAITING + 1);
	unsigned int done = labels + CPT_WAITING;

	cpt_generate_test(gen, value, labels + CPT_TRUE, labels + CPT_FALSE,
			  labels + CPT_UNREADABLE);
	for (int verdict = CPT_FALSE; verdict < CPT_WAITING; verdict++) {
		cpt_emit_label(&gen->out, labels + verdict);
		set_word(gen, place, value->saved_at, verdict);
		cpt_emit(&gen->out, BPF_JMP_A(done));
	}
	cpt_emit_label(&gen->out, done);
}

static void generate_saved_leaves(struct cpt_generator *gen, const struct cpt_bound_expr *expr,
				  struct cpt_place saved)
{
	for (unsigned int i = 0; i < expr->tree.count; i++) {
		const struct cpt_value *value = cpt_leaf_at(expr, i);
		unsigned int done;

		if (!value || value->type.at_end)
			continue;
		if (value->test) {
			generate_saved_test(gen, value, saved);
			continue;
		}
		done = cpt_new_labels(&gen->out, 1);
		if (cpt_saves_failure(value))
			set_word(gen, saved, value->saved_at + 1, true);
		cpt_generate_number(gen, value, done);
		store_word(gen, saved, value->saved_at);
		if (cpt_saves_failure(value))
			set_word(gen, saved, value->saved_at + 1, false);
		cpt_emit_label(&gen->out, done);
	}
}

/* As cpt_plan_begin(), which has to be called after all if this sets CPT_UNREAD_FILTER. */
void cpt_write_begin(struct cpt_generator *gen, const void *data)
{
	unsigned int refused = cpt_new_labels(&gen->out, 1);
	struct cpt_place words = { keep_first_argument(gen), 0 };
	const struct cpt_plan *plan = data;

	if (plan->filter.tree.type.at_end)
		generate_saved_leaves(gen, &plan->filter, words);
	else if (plan->filter.tree.count)
		cpt_generate_filter(gen, &plan->filter, refused);
	cpt_for_each_expr(key, &plan->keys)
		if (key->tree.type.at_end)
			generate_saved_leaves(gen, key, words);
	cpt_for_each_expr(sum, &plan->sums)
		generate_saved_leaves(gen, sum, words);
	words.at = plan->saved_words * sizeof(u64);
	generate_returned_key(gen, &plan->keys, words);
	cpt_emit_label(&gen->out, refused);
	cpt_emit(&gen->out, BPF_MOV64_IMM(VALUE, -1), BPF_EXIT_INSN());
}

/* How many words every key has, if the code can deal with each by itself; else 0. */
unsigned int cpt_fixed_key_words(const struct cpt_plan *plan)
{
	unsigned int words = cpt_keys_max_words(&plan->keys);

	return are_fixed(&plan->keys) && words <= CPT_FIXED_KEY_WORDS_MAX ? words : 0;
}

bool cpt_sums_may_fail(const struct cpt_plan *plan)
{
	cpt_for_each_expr(sum, &plan->sums)
		if (sum->tree.type.may_fail)
			return true;
	return false;
}

static bool has_end_keys(const struct cpt_plan *plan)
{
	cpt_for_each_expr(key, &plan->keys)
		if (key->tree.type.at_end)
			return true;
	return false;
}

static void generate_entry_key(struct cpt_generator *gen, const struct cpt_plan *plan,
			       struct cpt_place entry)
{
	struct cpt_place place = { CURSOR, 0 };
	struct cpt_emitter *out = &gen->out;

	if (gen->at_end) {
		cpt_emit(out, CPT_LOAD(CURSOR, SCOPE, 0, struct cpt_entry, key_words),
			 CPT_LOAD(VALUE, SCOPE, 0, struct cpt_entry, key),
			 BPF_ALU64_IMM(BPF_LSH, CURSOR, 3), BPF_ALU64_REG(BPF_ADD, CURSOR, VALUE));
	} else {
		gen->found = CPT_NEEDS_SCRATCH;
		cpt_emit(out, BPF_MOV64_REG(CURSOR, CPT_REG_SCRATCH),
			 BPF_ALU64_IMM(BPF_ADD, CURSOR, offsetof(struct cpt_scratch, words)),
			 CPT_STORE(entry.reg, entry.at, struct cpt_entry, key, CURSOR));
	}
	place = generate_keys(gen, &plan->keys, place);
	if (!cpt_fixed_key_words(plan))
		cpt_emit(out, CPT_LOAD(VALUE, entry.reg, entry.at, struct cpt_entry, key),
			 BPF_ALU64_REG(BPF_SUB, CURSOR, VALUE),
			 BPF_ALU64_IMM(BPF_ADD, CURSOR, place.at),
			 BPF_ALU64_IMM(BPF_RSH, CURSOR, 3),
			 CPT_STORE(entry.reg, entry.at, struct cpt_entry, key_words, CURSOR));
}

static unsigned int bits_in_word(const struct cpt_bound_expr *key, unsigned int nth)
{
	if (key->padded_size)	/* Its last byte is a NUL. */
		return min(8 * (key->padded_size - 1) - 64 * nth, 64U);
	return nth < key->has_header ? 32 : 8 * key->tree.type.size;
}

/* Say where each word is. A count stores them here, unless the task holds them as they are. */
static void generate_fixed_key(struct cpt_generator *gen, const struct cpt_exprs *keys,
			       struct cpt_key_word *words)
{
	struct cpt_place next = { gen->at_end ? CPT_REG_TASK : BPF_REG_FP,
				  gen->at_end ? 0 : CPT_FRAME(key) };

	for (unsigned int nth = 0; nth < keys->count; nth++) {
		const struct cpt_bound_expr *key = &keys->items[cpt_key_column(keys, nth)];
		struct cpt_key_word word = { next, sizeof(u64) };
		struct cpt_place place = next;

		if (!gen->at_end && (!cpt_expr_is_leaf(&key->tree) ||
				     !cpt_locate_in_task(gen, key->values, &word)))
			generate_key(gen, key, &place);
		for (unsigned int i = 0; i < cpt_key_max_words(key); i++) {
			word.bits = bits_in_word(key, i);
			*words++ = word;
			word.place.at += sizeof(u64);
			next.at += sizeof(u64);
		}
	}
}

static void generate_sum(struct cpt_generator *gen, const struct cpt_bound_expr *sum,
			 struct cpt_place entry, unsigned int stat)
{
	unsigned int unreadable = cpt_new_labels(&gen->out, 1), end;

	cpt_generate_value(gen, sum, unreadable);
	cpt_emit(&gen->out, CPT_STORE(entry.reg, entry.at, struct cpt_entry, values[stat], VALUE));
	if (!sum->tree.type.may_fail)
		return;
	end = begin_detour(gen, unreadable);
	cpt_emit(&gen->out, CPT_LOAD(VALUE, entry.reg, entry.at, struct cpt_entry, unmeasured),
		 BPF_ALU64_IMM(BPF_OR, VALUE, BIT(stat)),
		 CPT_STORE(entry.reg, entry.at, struct cpt_entry, unmeasured, VALUE));
	cpt_emit_label(&gen->out, end);
}

/**
 * cpt_generate_entry() - start a program with the code for cpt_plan_finish()
 * @gen: has no instructions of the writer's yet
 * @plan: of a count, or of a scope that passes its entry as the fifth argument
 * @if_refused: where to go if the filter refuses the hit
 * @words: gets those of a fixed key. For a scope, load the key's address into CPT_REG_TASK
 *
 * Some members are left for the rare code that needs them: those of a fixed key, and a
 * count's switched and, unless a sum may fail, unmeasured.
 *
 * Return: where the entry is.
 */
struct cpt_place cpt_generate_entry(struct cpt_generator *gen, const struct cpt_plan *plan,
				    unsigned int if_refused, struct cpt_key_word *words)
{
	struct cpt_place entry = { BPF_REG_FP, CPT_FRAME(entry) };

	gen->at_end = plan->is_scope;
	if (gen->at_end) {
		cpt_emit(&gen->out, BPF_MOV64_REG(SCOPE, BPF_REG_4));
		entry = (struct cpt_place){ SCOPE, 0 };
	}
	if (plan->filter.tree.count && plan->filter.tree.type.at_end == gen->at_end)
		cpt_generate_filter(gen, &plan->filter, if_refused);
	if (cpt_fixed_key_words(plan))
		generate_fixed_key(gen, &plan->keys, words);
	if (gen->at_end ? has_end_keys(plan) : plan->keys.count && !cpt_fixed_key_words(plan))
		generate_entry_key(gen, plan, entry);
	if (!gen->at_end && cpt_sums_may_fail(plan))
		cpt_emit(&gen->out, CPT_SET(entry.reg, entry.at, struct cpt_entry, unmeasured, 0));
	cpt_for_each_expr(sum, &plan->sums)
		generate_sum(gen, sum, entry, plan->is_scope + (sum - plan->sums.items));
	return entry;
}
