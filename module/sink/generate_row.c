// SPDX-License-Identifier: GPL-2.0
/*
 * Generating the code that puts an entry into its row: the usual case of cpt_buffer_add().
 * For the others, such as a new row, the code calls that function before it changes anything.
 * A log's entry is made in the same way, and always handed over.
 */
#include <linux/math64.h>
#include <linux/random.h>

#include "../value/generate.h"
#include "table_sink.h"

/* Once the entry is complete, the hit gives up its registers. The row is where a result goes. */
#define ROW	BPF_REG_0
#define BUFFER	CPT_REG_BUFFER
#define HASH	BPF_REG_2
#define VALUE	BPF_REG_3
#define TEMP	CPT_REG_TEMP
#define KEY	CPT_REG_TASK	/* a count has the task there, and a scope the address of its key */

/* For each histogram, the address of the bucket. The hash and the key are done with by then. */
static const u8 bucket_regs[CPT_HISTS_MAX] = { HASH, KEY };

/* eBPF cannot count leading zeros. Larger values are shifted down into this table. */
#define BUCKET_SHIFT 8
static u8 small_buckets[4 << BUCKET_SHIFT];

struct update {
	struct cpt_emitter *out;
	const struct cpt_plan *plan;
	const struct cpt_layout *layout;
	struct cpt_place entry;
	unsigned int key_words;		/* of a fixed key, else 0 */
	int totals;			/* their offset from the register ROW */
	u64 seed, factor;		/* for the hash */
	struct cpt_key_word words[CPT_FIXED_KEY_WORDS_MAX];
	unsigned int unusual;		/* the label of the call to cpt_buffer_add() */
};

#define LOAD_ENTRY(update, to, member) \
	CPT_LOAD(to, (update)->entry.reg, (update)->entry.at, struct cpt_entry, member)
#define STORE_ENTRY(update, member, from) \
	CPT_STORE((update)->entry.reg, (update)->entry.at, struct cpt_entry, member, from)
#define SET_ENTRY(update, member, number) \
	CPT_SET((update)->entry.reg, (update)->entry.at, struct cpt_entry, member, number)

static void emit_address(struct cpt_emitter *out, u8 to, struct cpt_place place)
{
	cpt_emit(out, BPF_MOV64_REG(to, place.reg));
	if (place.at)
		cpt_emit(out, BPF_ALU64_IMM(BPF_ADD, to, place.at));
}

static void emit_increment(struct cpt_emitter *out, u8 base, int at)
{
	cpt_emit(out, BPF_LDX_MEM(BPF_DW, TEMP, base, at), BPF_ALU64_IMM(BPF_ADD, TEMP, 1),
		 BPF_STX_MEM(BPF_DW, base, TEMP, at));
}

static void load_word(const struct update *update, u8 to, unsigned int nth)
{
	const struct cpt_key_word *word = &update->words[nth];

	cpt_emit_load(update->out, to, word->place.reg, word->place.at, word->size,
		      word->is_signed);
}

/*
 * A random multiplier that spreads a run of numbers about as evenly as the golden ratio
 * does: a fraction whose continued expansion has only ones and twos.
 */
static u64 random_factor(void)
{
	const u64 one = BIT_ULL(62);
	u64 terms = get_random_u64(), fraction = one / 2;

	for (int i = 0; i < 64; i++)
		fraction = mul_u64_u64_div_u64(one, one, (one << (terms >> i & 1)) + fraction);
	return fraction << 2 | 1;
}

static u64 random_word(const struct update *update, unsigned int nth)
{
	return cpt_hash_words(update->seed, (const u64[]){ nth, 0 }, 2);
}

static s32 hash_constant(const struct update *update, unsigned int nth)
{
	return random_word(update, nth) >> 33 | 1;
}

/*
 * Tasks choose keys, so the hash has constants that they cannot know. Each later word adds a
 * product. A change to the top bits of a whole word would be lost in one, so it is halved.
 */
static void generate_hash(const struct update *update)
{
	struct cpt_emitter *out = update->out;

	if (update->plan->is_scope)
		cpt_emit(out, LOAD_ENTRY(update, KEY, key));
	load_word(update, HASH, 0);
	for (unsigned int i = 1; i < update->key_words; i++) {
		struct cpt_place place = update->words[i].place;

		if (update->words[i].bits <= 32) {
			load_word(update, VALUE, i);
			cpt_emit(out, BPF_ALU64_IMM(BPF_MUL, VALUE, hash_constant(update, 2 * i)));
		} else if (update->words[i].bits < 64) {
			load_word(update, VALUE, i);
			cpt_emit(out, BPF_LD_IMM64(TEMP, random_word(update, 2 * i) | 1),
				 BPF_ALU64_REG(BPF_MUL, VALUE, TEMP));
		} else {
			cpt_emit(out, BPF_LDX_MEM(BPF_W, VALUE, place.reg, place.at),
				 BPF_LDX_MEM(BPF_W, TEMP, place.reg, place.at + 4),
				 BPF_ALU32_IMM(BPF_ADD, VALUE, hash_constant(update, 2 * i)),
				 BPF_ALU32_IMM(BPF_ADD, TEMP, hash_constant(update, 2 * i + 1)),
				 BPF_ALU64_REG(BPF_MUL, VALUE, TEMP));
		}
		cpt_emit(out, BPF_ALU64_REG(BPF_ADD, HASH, VALUE));
	}
	cpt_emit(out, BPF_LD_IMM64(VALUE, update->factor), BPF_ALU64_REG(BPF_MUL, HASH, VALUE));
}

/* @next is the label of code that goes on along the chain, and then to @next + 1. */
static void generate_fixed_search(struct update *update, unsigned int next)
{
	struct cpt_emitter *out = update->out;

	generate_hash(update);
	cpt_emit(out, CPT_LOAD(ROW, BUFFER, 0, struct cpt_buffer, store),
		 CPT_LOAD(TEMP, ROW, 0, struct cpt_store, hash_shift),
		 BPF_ALU64_REG(BPF_RSH, HASH, TEMP), BPF_ALU64_IMM(BPF_LSH, HASH, 3),
		 BPF_ALU64_REG(BPF_ADD, ROW, HASH),
		 CPT_LOAD(ROW, ROW, 0, struct cpt_store, heads[0]));
	cpt_emit_label(out, next + 1);
	cpt_emit(out, BPF_JMP_IMM(BPF_JEQ, ROW, 0, update->unusual));
	for (unsigned int i = 0; i < update->key_words; i++) {
		load_word(update, TEMP, i);
		cpt_emit(out, CPT_LOAD(VALUE, ROW, 0, struct cpt_row, key[i]),
			 BPF_JMP_REG(BPF_JNE, VALUE, TEMP, next));
	}
}

/* Gives the entry its hash too. */
static void generate_find(const struct update *update)
{
	cpt_emit(update->out, CPT_SPILL(buffer, BUFFER));
	emit_address(update->out, BPF_REG_2, update->entry);
	cpt_emit_call(update->out, cpt_buffer_find);
	cpt_emit(update->out, CPT_RELOAD(BUFFER, buffer));
}

static void generate_search(struct update *update, unsigned int next)
{
	struct cpt_emitter *out = update->out;

	if (update->key_words) {
		generate_fixed_search(update, next);
		return;
	}
	if (update->plan->keys.count)
		generate_find(update);
	else
		cpt_emit(out, CPT_LOAD(ROW, BUFFER, 0, struct cpt_buffer, other));
	cpt_emit(out, BPF_JMP_IMM(BPF_JEQ, ROW, 0, update->unusual));
}

/* As cpt_bucket_index(), into the register @index. */
static void generate_bucket_index(const struct update *update, unsigned int stat, u8 index)
{
	struct cpt_emitter *out = update->out;
	unsigned int large = cpt_new_labels(out, 3), sized = large + 1, small = large + 2;

	for (size_t i = 0; i < ARRAY_SIZE(small_buckets); i++)
		WRITE_ONCE(small_buckets[i], cpt_bucket_of(i));
	cpt_emit(out, LOAD_ENTRY(update, VALUE, values[stat]), BPF_MOV64_IMM(index, 0),
		 BPF_JMP_IMM(BPF_JLT, VALUE, ARRAY_SIZE(small_buckets), small));
	if (update->layout->is_signed & BIT(stat))
		cpt_emit(out, BPF_JMP_IMM(BPF_JSGE, VALUE, 0, large),
			 BPF_ALU64_IMM(BPF_NEG, VALUE, 0),
			 BPF_MOV64_IMM(index, CPT_NEGATIVE_BUCKETS), BPF_JMP_A(sized));
	cpt_emit_label(out, large);
	cpt_emit(out, BPF_ALU64_IMM(BPF_RSH, VALUE, BUCKET_SHIFT),
		 BPF_ALU64_IMM(BPF_ADD, index, 4 * BUCKET_SHIFT));
	cpt_emit_label(out, sized);
	cpt_emit(out, BPF_JMP_IMM(BPF_JGE, VALUE, ARRAY_SIZE(small_buckets), large));
	cpt_emit_label(out, small);
	cpt_emit_number(out, TEMP, (unsigned long)small_buckets);
	cpt_emit(out, BPF_ALU64_REG(BPF_ADD, TEMP, VALUE), BPF_LDX_MEM(BPF_B, VALUE, TEMP, 0),
		 BPF_ALU64_REG(BPF_ADD, index, VALUE));
}

/* As find_buckets(). Gives the bucket's offset from its register. */
static int generate_bucket(const struct update *update, unsigned int nth)
{
	const struct cpt_layout *layout = update->layout;
	const struct cpt_hist_layout *hist = &layout->hists[nth];
	struct cpt_emitter *out = update->out;
	u8 bucket = bucket_regs[nth];

	generate_bucket_index(update, hist->stat, bucket);
	/* The only row has all its chunks, in order, right behind it. */
	if (!layout->max_rows) {
		cpt_emit(out, BPF_ALU64_IMM(BPF_LSH, bucket, 3),
			 BPF_ALU64_REG(BPF_ADD, bucket, ROW));
		return cpt_row_size(layout, 0) + nth * layout->hists[0].nr_chunks * CPT_CHUNK_SIZE;
	}
	cpt_emit(out, BPF_MOV64_REG(VALUE, bucket),
		 BPF_ALU64_IMM(BPF_RSH, VALUE, ilog2(CPT_CHUNK_BUCKETS)),
		 BPF_ALU64_IMM(BPF_LSH, VALUE, 2), BPF_ALU64_REG(BPF_ADD, VALUE, ROW),
		 BPF_LDX_MEM(BPF_W, VALUE, VALUE, update->totals + hist->table),
		 BPF_JMP_IMM(BPF_JEQ, VALUE, 0, update->unusual));
	cpt_emit(out, BPF_ALU64_IMM(BPF_AND, bucket, CPT_CHUNK_BUCKETS - 1),
		 BPF_ALU64_IMM(BPF_LSH, bucket, 3), BPF_ALU64_REG(BPF_ADD, bucket, VALUE),
		 BPF_ALU64_REG(BPF_ADD, bucket, ROW));
	return update->totals;
}

static void generate_stat(const struct update *update, unsigned int nth)
{
	int at = update->totals + offsetof(struct cpt_totals, stats) +
		 nth * sizeof(struct cpt_stat);
	bool is_signed = update->layout->is_signed & BIT(nth);
	struct cpt_emitter *out = update->out;
	unsigned int not_least = cpt_new_labels(out, 2), not_most = not_least + 1;

	cpt_emit(out, LOAD_ENTRY(update, VALUE, values[nth]),
		 CPT_LOAD(TEMP, ROW, at, struct cpt_stat, sum), BPF_ALU64_REG(BPF_ADD, TEMP, VALUE),
		 CPT_STORE(ROW, at, struct cpt_stat, sum, TEMP));
	cpt_emit(out, CPT_LOAD(TEMP, ROW, at, struct cpt_stat, min),
		 BPF_JMP_REG(is_signed ? BPF_JSGE : BPF_JGE, VALUE, TEMP, not_least),
		 CPT_STORE(ROW, at, struct cpt_stat, min, VALUE));
	cpt_emit_label(out, not_least);
	cpt_emit(out, CPT_LOAD(TEMP, ROW, at, struct cpt_stat, max),
		 BPF_JMP_REG(is_signed ? BPF_JSLE : BPF_JLE, VALUE, TEMP, not_most),
		 CPT_STORE(ROW, at, struct cpt_stat, max, VALUE));
	cpt_emit_label(out, not_most);
}

/* x86 keeps stores in order. Elsewhere the only barrier that eBPF has is an exchange. */
static void emit_write_barrier(struct cpt_emitter *out)
{
	if (!IS_ENABLED(CONFIG_X86))
		cpt_emit(out, BPF_ATOMIC_OP(BPF_DW, BPF_XCHG, BPF_REG_FP, TEMP, CPT_FRAME(loaded)));
}

/* As add_totals(). */
static void generate_totals(struct update *update)
{
	const struct cpt_layout *layout = update->layout;
	bool is_variable = layout->max_rows && !update->key_words;
	struct cpt_emitter *out = update->out;
	u8 row = is_variable ? CPT_REG_CURSOR : ROW;
	int buckets[CPT_HISTS_MAX];

	if (cpt_sums_may_fail(update->plan) ||
	    layout->nr_stats > update->plan->is_scope + update->plan->sums.count)
		cpt_emit(out, LOAD_ENTRY(update, VALUE, unmeasured),
			 BPF_JMP_IMM(BPF_JNE, VALUE, 0, update->unusual));
	cpt_emit(out, CPT_LOAD(VALUE, ROW, 0, struct cpt_row, updating),
		 BPF_JMP_IMM(BPF_JNE, VALUE, 0, update->unusual));
	/* The totals follow the key, so ROW moves by as much as that varies. */
	if (is_variable)
		cpt_emit(out, BPF_MOV64_REG(row, ROW), LOAD_ENTRY(update, VALUE, key_words),
			 BPF_ALU64_IMM(BPF_LSH, VALUE, 3), BPF_ALU64_REG(BPF_ADD, ROW, VALUE));
	update->totals = offsetof(struct cpt_row, key) + update->key_words * sizeof(u64);
	for (unsigned int i = 0; i < layout->nr_hists; i++)
		buckets[i] = generate_bucket(update, i);

	cpt_emit(out, CPT_SET(row, 0, struct cpt_row, updating, (s8)CPT_UPDATING));
	emit_write_barrier(out);
	if (update->plan->is_scope) {
		unsigned int stayed = cpt_new_labels(out, 1);

		cpt_emit(out, LOAD_ENTRY(update, VALUE, switched),
			 BPF_JMP_IMM(BPF_JEQ, VALUE, 0, stayed));
		emit_increment(out, ROW, update->totals + offsetof(struct cpt_totals, switched));
		cpt_emit_label(out, stayed);
	}
	for (unsigned int i = 0; i < layout->nr_stats; i++)
		generate_stat(update, i);
	for (unsigned int i = 0; i < layout->nr_hists; i++)
		emit_increment(out, bucket_regs[i], buckets[i]);
	emit_write_barrier(out);
	if (is_variable)
		cpt_emit(out, BPF_MOV64_REG(ROW, row));
}

/* Put a fixed key into the entry, which cpt_generate_entry() has not done. */
static void generate_whole_key(struct update *update)
{
	struct cpt_emitter *out = update->out;

	/* A task's name can change at any time, so a row's hash must be that of a copy. */
	for (unsigned int i = 0; !update->plan->is_scope && i < update->key_words; i++) {
		load_word(update, VALUE, i);
		cpt_emit(out, CPT_SPILL(key[i], VALUE));
		update->words[i].place = (struct cpt_place){ BPF_REG_FP, CPT_FRAME(key[i]) };
		update->words[i].size = sizeof(u64);
	}
	if (update->key_words && !update->plan->is_scope) {
		emit_address(out, VALUE, update->words[0].place);
		cpt_emit(out, STORE_ENTRY(update, key, VALUE));
	}
	if (update->key_words)
		cpt_emit(out, SET_ENTRY(update, key_words, update->key_words));
}

/* Fill in the rest of what cpt_generate_entry() has left out, and hand the entry over. */
static void generate_unusual(struct update *update)
{
	struct cpt_emitter *out = update->out;

	generate_whole_key(update);
	if (update->plan->keys.count) {
		/* An array with something after its NUL finds its row only now. */
		cpt_emit(out, CPT_SPILL(buffer, BUFFER), LOAD_ENTRY(update, BPF_REG_2, key),
			 LOAD_ENTRY(update, BPF_REG_3, key_words));
		cpt_emit_number(out, BPF_REG_1, (unsigned long)&update->plan->keys);
		cpt_emit_call(out, cpt_key_pad);
		cpt_emit(out, CPT_RELOAD(BUFFER, buffer));
	}
	if (update->key_words) {
		generate_hash(update);
		cpt_emit(out, STORE_ENTRY(update, hash, HASH));
	} else if (update->plan->keys.count) {
		generate_find(update);
	}
	if (!update->plan->is_scope)
		cpt_emit(out, SET_ENTRY(update, switched, 0));
	if (!update->plan->is_scope && !cpt_sums_may_fail(update->plan))
		cpt_emit(out, SET_ENTRY(update, unmeasured, 0));
	cpt_emit_number(out, BPF_REG_2, (unsigned long)update->layout);
	emit_address(out, BPF_REG_3, update->entry);
	cpt_emit_call(out, cpt_buffer_add);
	cpt_emit(out, BPF_EXIT_INSN());
}

static void reload_buffer(struct cpt_generator *gen)
{
	if (gen->needs == CPT_NEEDS_SCRATCH)
		cpt_emit(&gen->out, CPT_RELOAD(BUFFER, buffer));
}

static void generate_refused(struct cpt_generator *gen, unsigned int label)
{
	cpt_emit_label(&gen->out, label);
	reload_buffer(gen);
	emit_address(&gen->out, BPF_REG_0,
		     (struct cpt_place){ BUFFER, offsetof(struct cpt_buffer, stats.filtered) });
	cpt_emit(&gen->out, BPF_EXIT_INSN());
}

/* As cpt_table_sink_evaluate(), for a struct cpt_table_sink whose layout is finished. */
void cpt_write_row_update(struct cpt_generator *gen, const void *data)
{
	const struct cpt_table_sink *sink = data;
	struct cpt_emitter *out = &gen->out;
	unsigned int refused = cpt_new_labels(out, 1), next = cpt_new_labels(out, 2);
	struct update update = {
		.out = out, .plan = &sink->plan, .layout = &sink->table.layout,
		.key_words = cpt_fixed_key_words(&sink->plan),
		.seed = get_random_u64(),
		.factor = random_factor(),
		.unusual = cpt_new_labels(out, 1),
	};

	update.entry = cpt_generate_entry(gen, &sink->plan, refused, update.words);
	reload_buffer(gen);
	generate_search(&update, next);
	BUILD_BUG_ON(offsetof(struct cpt_row, count));
	if (update.layout->nr_stats)
		generate_totals(&update);
	cpt_emit(out, BPF_EXIT_INSN());

	if (update.key_words) {
		cpt_emit_label(out, next);
		cpt_emit(out, CPT_LOAD(ROW, ROW, 0, struct cpt_row, next), BPF_JMP_A(next + 1));
	}
	cpt_emit_label(out, update.unusual);
	generate_unusual(&update);
	generate_refused(gen, refused);
}

/* The same for a struct cpt_table_sink with a log. */
void cpt_write_log_record(struct cpt_generator *gen, const void *data)
{
	const struct cpt_table_sink *sink = data;
	struct cpt_emitter *out = &gen->out;
	unsigned int refused = cpt_new_labels(out, 1);
	struct update update = {
		.out = out, .plan = &sink->plan, .key_words = cpt_fixed_key_words(&sink->plan),
	};

	update.entry = cpt_generate_entry(gen, &sink->plan, refused, update.words);
	reload_buffer(gen);
	generate_whole_key(&update);
	cpt_emit_number(out, BPF_REG_2, (unsigned long)sink->log);
	emit_address(out, BPF_REG_3, update.entry);
	cpt_emit_call(out, cpt_log_write);
	cpt_emit(out, BPF_EXIT_INSN());
	generate_refused(gen, refused);
}
