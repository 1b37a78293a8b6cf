// SPDX-License-Identifier: GPL-2.0
/*
 * Generating the code for an expression. It goes through the nodes in order, as the
 * evaluator does. A condition gives no number, but jumps to where its truth leads.
 */
#include "generate.h"

#define VALUE	CPT_REG_VALUE
#define TEMP	CPT_REG_TEMP

struct walk {
	struct cpt_generator *gen;
	const struct cpt_bound_expr *expr;
	const struct cpt_node *nodes;
	bool is_filter;
	unsigned int first_waiting;	/* the operands below this depth are another expression's */
	u16 *if_true, *if_false;	/* for its nodes, within the generator's */
	unsigned int before;		/* plus a node's index: the label before its code */
	unsigned int if_unreadable;	/* for a node without a catcher */
};

static bool is_condition(const struct walk *walk, unsigned int nth)
{
	if (walk->nodes[nth].parent == CPT_NO_NODE)
		return walk->is_filter;
	return cpt_is_condition(&walk->expr->tree, nth);
}

static bool is_boolean(enum cpt_operator op)
{
	return cpt_is_comparison(op) || cpt_is_logical(op);
}

static bool takes_two_numbers(enum cpt_operator op)
{
	return op > CPT_OR && op != CPT_CHOICE;
}

/* Whether the @nth node is an operator whose right operand goes into its instruction. */
static bool has_constant(const struct walk *walk, unsigned int nth)
{
	return takes_two_numbers(walk->nodes[nth].op) && walk->nodes[nth - 1].op == CPT_CONSTANT;
}

/* Choose where the @nth node leads, once that is known of its parent. */
static void choose_targets(const struct walk *walk, unsigned int nth)
{
	u16 *if_true = walk->if_true, *if_false = walk->if_false;
	unsigned int up = walk->nodes[nth].parent, next = walk->before + nth + 1;
	const struct cpt_node *parent;

	if (!is_condition(walk, nth) && is_boolean(walk->nodes[nth].op)) {
		if_true[nth] = cpt_new_labels(&walk->gen->out, 2);
		if_false[nth] = if_true[nth] + 1;
	}
	if (up == CPT_NO_NODE || !is_condition(walk, nth))
		return;
	parent = &walk->nodes[up];
	if (parent->op == CPT_CHOICE) {
		if_true[nth] = next;
		if_false[nth] = walk->before + parent->middle + 1;
		return;
	}
	if_true[nth] = parent->op == CPT_AND && nth == parent->left ? next : if_true[up];
	if_false[nth] = parent->op == CPT_OR && nth == parent->left ? next : if_false[up];
	if (parent->op == CPT_NOT)
		swap(if_true[nth], if_false[nth]);
}

/* Bring the left operand into VALUE. Gives an instruction that has only the right one. */
static struct bpf_insn load_operands(const struct walk *walk, unsigned int nth, bool in_register)
{
	struct cpt_emitter *out = &walk->gen->out;
	const struct cpt_node *node = &walk->nodes[nth];
	u64 constant = node[-1].number;

	if (node->op == CPT_SHIFT_LEFT || node->op == CPT_SHIFT_RIGHT)
		constant %= 64;
	if (!has_constant(walk, nth))
		cpt_emit(out, BPF_MOV64_REG(TEMP, VALUE),
			 CPT_RELOAD(VALUE, waiting[walk->first_waiting + node->depth]));
	else if (in_register || constant != (s32)constant)
		cpt_emit_number(out, TEMP, constant);
	else
		return BPF_RAW_INSN(BPF_K, VALUE, 0, 0, constant);
	return BPF_RAW_INSN(BPF_X, VALUE, TEMP, 0, 0);
}

static void emit_with(struct cpt_emitter *out, struct bpf_insn operands, u8 code,
		      unsigned int label)
{
	operands.code |= code;
	operands.off = label;
	cpt_emit(out, operands);
}

static void generate_division(const struct walk *walk, unsigned int nth, unsigned int if_zero)
{
	const struct cpt_node *node = &walk->nodes[nth];
	struct bpf_insn operands = load_operands(walk, nth, true);
	struct cpt_emitter *out = &walk->gen->out;

	if (!has_constant(walk, nth) || !node[-1].number)
		cpt_emit(out, BPF_JMP_IMM(BPF_JEQ, TEMP, 0, if_zero));
	if (!node->operands_signed) {
		emit_with(out, operands, BPF_ALU64 | (node->op == CPT_DIVIDE ? BPF_DIV : BPF_MOD),
			  0);
		return;
	}
	/* Older kernels have no signed division, and on x86 it can trap. */
	cpt_generate_spill(walk->gen);
	cpt_emit(out, BPF_MOV64_IMM(BPF_REG_1, node->op), BPF_MOV64_IMM(BPF_REG_2, true),
		 BPF_MOV64_REG(BPF_REG_3, VALUE));
	BUILD_BUG_ON(TEMP != BPF_REG_4);
	cpt_generate_pure_call(walk->gen, cpt_operate);
}

/* Says whether it has jumped, rather than left a number. */
static bool generate_binary(const struct walk *walk, unsigned int nth)
{
	/* For unsigned and for signed operands. min() and max() jump if they keep the left. */
	static const u8 codes[][2] = {
		[CPT_EQUAL] = { BPF_JEQ, BPF_JEQ }, [CPT_UNEQUAL] = { BPF_JNE, BPF_JNE },
		[CPT_LESS] = { BPF_JLT, BPF_JSLT }, [CPT_LESS_EQUAL] = { BPF_JLE, BPF_JSLE },
		[CPT_GREATER] = { BPF_JGT, BPF_JSGT }, [CPT_GREATER_EQUAL] = { BPF_JGE, BPF_JSGE },
		[CPT_MULTIPLY] = { BPF_MUL, BPF_MUL }, [CPT_ADD] = { BPF_ADD, BPF_ADD },
		[CPT_SUBTRACT] = { BPF_SUB, BPF_SUB }, [CPT_SHIFT_LEFT] = { BPF_LSH, BPF_LSH },
		[CPT_SHIFT_RIGHT] = { BPF_RSH, BPF_ARSH }, [CPT_BIT_AND] = { BPF_AND, BPF_AND },
		[CPT_BIT_XOR] = { BPF_XOR, BPF_XOR }, [CPT_BIT_OR] = { BPF_OR, BPF_OR },
		[CPT_MIN] = { BPF_JLT, BPF_JSLT }, [CPT_MAX] = { BPF_JGT, BPF_JSGT },
	};
	const struct cpt_node *node = &walk->nodes[nth];
	struct bpf_insn operands = load_operands(walk, nth, false);
	u8 code = codes[node->op][node->operands_signed];
	struct cpt_emitter *out = &walk->gen->out;
	unsigned int done;

	if (cpt_is_comparison(node->op)) {
		emit_with(out, operands, BPF_JMP | code, walk->if_true[nth]);
		cpt_emit(out, BPF_JMP_A(walk->if_false[nth]));
		return true;
	}
	if (node->op == CPT_MIN || node->op == CPT_MAX) {
		done = cpt_new_labels(out, 1);
		emit_with(out, operands, BPF_JMP | code, done);
		emit_with(out, operands, BPF_ALU64 | BPF_MOV, 0);
		cpt_emit_label(out, done);
	} else {
		emit_with(out, operands, BPF_ALU64 | code, 0);
	}
	return false;
}

static void generate_unary(struct cpt_emitter *out, const struct cpt_node *node)
{
	unsigned int done;

	if (node->op == CPT_CAST) {
		cpt_emit_narrow(out, VALUE, VALUE, node->size, node->is_signed);
	} else if (node->op == CPT_SWAP) {
		cpt_emit(out, BPF_ENDIAN(BPF_TO_BE, VALUE, 8 * node->size));
	} else if (node->op == CPT_COMPLEMENT) {
		cpt_emit(out, BPF_ALU64_IMM(BPF_XOR, VALUE, -1));
	} else if (node->op == CPT_NEGATE) {
		cpt_emit(out, BPF_ALU64_IMM(BPF_NEG, VALUE, 0));
	} else if (node->operands_signed) {
		done = cpt_new_labels(out, 1);
		cpt_emit(out, BPF_JMP_IMM(BPF_JSGE, VALUE, 0, done),
			 BPF_ALU64_IMM(BPF_NEG, VALUE, 0));
		cpt_emit_label(out, done);
	}
}

/* Says whether the code has jumped to the node's targets, rather than left a number. */
static bool generate_node(const struct walk *walk, unsigned int nth)
{
	const struct cpt_node *node = &walk->nodes[nth];
	const struct cpt_value *leaf = cpt_leaf_at(walk->expr, nth);
	struct cpt_generator *gen = walk->gen;
	unsigned int if_unreadable = node->catcher == CPT_NO_NODE ? walk->if_unreadable :
								    walk->if_false[node->catcher];

	if (node->op == CPT_CONSTANT)
		cpt_emit_number(&gen->out, VALUE, node->number);
	else if (node->op == CPT_LEAF)
		cpt_generate_number(gen, leaf, if_unreadable);
	else if (node->op == CPT_TEST)
		cpt_generate_test(gen, leaf, walk->if_true[nth], walk->if_false[nth],
				  if_unreadable);
	else if (node->op == CPT_DIVIDE || node->op == CPT_REMAINDER)
		generate_division(walk, nth, if_unreadable);
	else if (node->op == CPT_BYTES_AT)
		load_operands(walk, nth, true);
	else if (takes_two_numbers(node->op))
		return generate_binary(walk, nth);
	else if (node->op < CPT_NOT)
		generate_unary(&gen->out, node);
	return is_boolean(node->op);
}

/* Hand the @nth node's result to its parent, in the form that the parent takes. */
static void deliver(const struct walk *walk, unsigned int nth, bool has_jumped)
{
	const struct cpt_node *node = &walk->nodes[nth], *parent;
	struct cpt_generator *gen = walk->gen;
	struct cpt_emitter *out = &gen->out;

	if (is_condition(walk, nth)) {
		if (!has_jumped)
			cpt_emit(out, BPF_JMP_IMM(BPF_JNE, VALUE, 0, walk->if_true[nth]),
				 BPF_JMP_A(walk->if_false[nth]));
		return;
	}
	if (has_jumped) {
		unsigned int done = cpt_new_labels(out, 1);

		cpt_emit_label(out, walk->if_true[nth]);
		cpt_emit(out, BPF_MOV64_IMM(VALUE, 1), BPF_JMP_A(done));
		cpt_emit_label(out, walk->if_false[nth]);
		cpt_emit(out, BPF_MOV64_IMM(VALUE, 0));
		cpt_emit_label(out, done);
	}
	if (node->parent == CPT_NO_NODE)
		return;
	parent = &walk->nodes[node->parent];
	if (parent->op == CPT_CHOICE && nth == parent->middle)
		cpt_emit(out, BPF_JMP_A(walk->before + node->parent));
	else if (takes_two_numbers(parent->op) && nth == parent->left &&
		 !has_constant(walk, node->parent))
		cpt_emit(out, CPT_SPILL(waiting[walk->first_waiting + node->depth], VALUE));
}

static void generate(struct walk *walk, unsigned int first_node)
{
	unsigned int count = walk->expr->tree.count;
	struct cpt_emitter *out = &walk->gen->out;

	walk->nodes = walk->expr->tree.nodes;
	walk->if_true = walk->gen->if_true + first_node;
	walk->if_false = walk->gen->if_false + first_node;
	walk->before = cpt_new_labels(out, count);
	for (unsigned int i = count; i--;)
		choose_targets(walk, i);
	for (unsigned int i = 0; i < count; i++) {
		cpt_emit_label(out, walk->before + i);
		if (i + 1 == count || !has_constant(walk, i + 1))
			deliver(walk, i, generate_node(walk, i));
	}
}

/* As cpt_bound_expr_evaluate(). A :bytes() gives its address, and its count in CPT_REG_TEMP. */
void cpt_generate_value(struct cpt_generator *gen, const struct cpt_bound_expr *expr,
			unsigned int if_unreadable)
{
	generate(&(struct walk){ .gen = gen, .expr = expr, .if_unreadable = if_unreadable }, 0);
}

/*
 * The address of a leaf, in the middle of another expression. A line has room for the nodes of
 * both, so these go last. Gives false, without code, if too many operands would have to wait.
 */
bool cpt_generate_address(struct cpt_generator *gen, const struct cpt_bound_expr *expr,
			  unsigned int if_unreadable)
{
	bool at_end = gen->at_end;

	for (unsigned int i = 0; i < expr->tree.count; i++)
		if (expr->tree.nodes[i].depth >= CPT_ADDRESS_OPERANDS)
			return false;
	/* Its leaves are all of the hit at hand, and never saved ones. */
	gen->at_end = false;
	generate(&(struct walk){
		.gen = gen, .expr = expr, .first_waiting = CPT_OPERANDS_MAX,
		.if_unreadable = if_unreadable,
	}, ARRAY_SIZE(gen->if_true) - expr->tree.count);
	gen->at_end = at_end;
	return true;
}

/* The code goes on if the filter holds. */
void cpt_generate_filter(struct cpt_generator *gen, const struct cpt_bound_expr *filter,
			 unsigned int if_refused)
{
	unsigned int holds = cpt_new_labels(&gen->out, 1);

	gen->if_true[filter->tree.count - 1] = holds;
	gen->if_false[filter->tree.count - 1] = if_refused;
	generate(&(struct walk){ .gen = gen, .expr = filter, .is_filter = true }, 0);
	cpt_emit_label(&gen->out, holds);
}
