// SPDX-License-Identifier: GPL-2.0
/*
 * Only what a walk needs is followed: the CFA, the return address, the frame pointer and rbx. The
 * few DWARF expressions that compilers and libraries use are recognised whole. Any other gives a
 * rule that ends the walk, since a guess could give a wrong frame.
 */
#include "cfi.h"

#include <dwarf.h>

#include "base/util.h"

#define REMEMBERED_MAX	16
#define PLT_ENTRY_SIZE	16
#define ARM64_PLT_PUSH	16
#define OPCODE_MASK	0xc0
/* Where struct rt_sigframe of x86-64 has the stack pointer, from the trampoline's own. */
#define SIGNAL_SP	160

struct state {
	struct cpt_unwind_rule rule;	/* whose kind is that of the CFA alone */
	uint8_t plt_pushed;		/* if the CFA is the PLT's expression */
	bool has_sp_rule;		/* the caller's stack pointer is not the CFA */
	bool is_outermost;
};

struct program {
	struct unwind_rows *rows;
	const struct cie *cie;
	bool is_x86;
	uint32_t position, end;
	struct state now, initial, remembered[REMEMBERED_MAX];
	unsigned int nr_remembered;
};

void cfi_add_plt(struct unwind_rows *rows, uint32_t start, uint32_t end, unsigned int pushed)
{
	struct cpt_unwind_rule rule = cpt_entry_rule(CPT_X86_64);

	for (uint64_t at = start; at < end;) {
		unsigned int inside = at % PLT_ENTRY_SIZE;

		rule.offset = inside < pushed ? 8 : 16;
		unwind_rows_add(rows, at, &rule);
		at += (inside < pushed ? pushed : PLT_ENTRY_SIZE) - inside;
	}
}

/*
 * glibc's lazy binding on arm64 leaves out of its frame the 16 bytes that the PLT has pushed, which
 * shows in a return address above the CFA.
 */
static struct cpt_unwind_rule with_plt_push(struct cpt_unwind_rule rule)
{
	if (rule.kind == CPT_RULE_PLAIN && rule.places[CPT_SAVED_PC] == CPT_PLACE_AT_CFA &&
	    rule.offsets[CPT_SAVED_PC] == 8 && rule.places[CPT_SAVED_FP] == CPT_PLACE_SAME &&
	    rule.offset < INT32_MAX - ARM64_PLT_PUSH) {
		rule.offset += ARM64_PLT_PUSH;
		rule.offsets[CPT_SAVED_PC] -= ARM64_PLT_PUSH;
	}
	return rule;
}

static struct cpt_unwind_rule rule_of(const struct program *program)
{
	const struct state *now = &program->now;

	if (now->is_outermost)
		return (struct cpt_unwind_rule){ .kind = CPT_RULE_OUTERMOST };
	if (program->cie->is_signal && program->is_x86 && now->rule.kind == CPT_RULE_INDIRECT &&
	    now->rule.base == CPT_X86_SP && now->rule.offset == SIGNAL_SP)
		return (struct cpt_unwind_rule){ .kind = CPT_RULE_SIGNAL };
	if (program->cie->is_signal || now->has_sp_rule || now->rule.kind == CPT_RULE_UNKNOWN)
		return (struct cpt_unwind_rule){ .kind = CPT_RULE_UNKNOWN };
	return program->is_x86 ? now->rule : with_plt_push(now->rule);
}

/* The present state holds for the next @size bytes. */
static void advance(struct program *program, uint64_t size)
{
	uint32_t until = program->position + MIN(size, program->end - program->position);
	struct cpt_unwind_rule rule = rule_of(program);

	if (until == program->position)
		return;
	if (program->now.plt_pushed)
		cfi_add_plt(program->rows, program->position, until, program->now.plt_pushed);
	else
		unwind_rows_add(program->rows, program->position, &rule);
	program->position = until;
}

static bool fits_offset(uint64_t offset)
{
	return (int64_t)offset == (int32_t)offset;
}

/* The enum cpt_saved of a register, or -1. */
static int saved_as(const struct program *program, uint64_t reg)
{
	if (reg == program->cie->return_column)
		return CPT_SAVED_PC;
	if (reg == (program->is_x86 ? CPT_X86_BP : CPT_ARM64_FP))
		return CPT_SAVED_FP;
	return program->is_x86 && reg == CPT_X86_BX ? CPT_SAVED_BX : -1;
}

static bool is_sp(const struct program *program, uint64_t reg)
{
	return reg == (program->is_x86 ? CPT_X86_SP : CPT_ARM64_SP);
}

static void set_place(struct program *program, uint64_t reg, enum cpt_place place, uint64_t offset)
{
	int which = saved_as(program, reg);
	struct state *now = &program->now;

	if (is_sp(program, reg))
		now->has_sp_rule = true;
	if (which < 0)
		return;
	if (which == CPT_SAVED_PC) {
		now->is_outermost = false;
		if (place == CPT_PLACE_SAME) {
			place = CPT_PLACE_REGISTER;
			offset = reg;
		}
	}
	if (!fits_offset(offset) || (place == CPT_PLACE_REGISTER && offset >= CPT_UNWIND_REGS))
		place = CPT_PLACE_LOST;
	now->rule.places[which] = place;
	now->rule.offsets[which] = place == CPT_PLACE_LOST ? 0 : offset;
}

static void restore_place(struct program *program, uint64_t reg)
{
	const struct state *initial = &program->initial;
	int which = saved_as(program, reg);

	if (is_sp(program, reg))
		program->now.has_sp_rule = initial->has_sp_rule;
	if (which >= 0)
		set_place(program, reg, initial->rule.places[which], initial->rule.offsets[which]);
	if (which == CPT_SAVED_PC)
		program->now.is_outermost = initial->is_outermost;
}

/* A compiler that realigns the stack saves registers at "rbp + N". */
static void set_place_by_expression(struct program *program, uint64_t reg, struct reader code)
{
	bool at_fp = program->is_x86 && reader_accept(&code, DW_OP_breg0 + CPT_X86_BP);
	uint64_t offset = read_sleb(&code);

	at_fp &= !code.failed && !reader_has_more(&code);
	set_place(program, reg, at_fp ? CPT_PLACE_AT_FP : CPT_PLACE_LOST, offset);
}

static void set_cfa(struct state *state, enum cpt_rule_kind kind, uint64_t base, uint64_t offset)
{
	bool fits = base < CPT_UNWIND_REGS && fits_offset(offset);

	state->rule.kind = fits ? kind : CPT_RULE_UNKNOWN;
	state->rule.base = fits ? base : 0;
	state->rule.offset = fits ? offset : 0;
	state->rule.index = 0;
	state->rule.addend = 0;
	state->plt_pushed = 0;
}

/*
 * Changes half of a CFA that is a register and an offset. After an expression this is not valid
 * DWARF, so the other half is not known.
 */
static void change_cfa(struct state *state, uint64_t base, uint64_t offset)
{
	set_cfa(state, state->rule.kind == CPT_RULE_PLAIN ? CPT_RULE_PLAIN : CPT_RULE_UNKNOWN, base,
		offset);
}

/* "rsp + 8 + ((rip & 15) >= N) << 3". Gives N, or 0 for another expression. */
static uint8_t match_plt(struct reader code)
{
	static const uint8_t head[] = { DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and };
	static const uint8_t tail[] = { DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus };
	uint8_t pushed;

	if (code.end - code.at != sizeof(head) + 1 + sizeof(tail) ||
	    memcmp(code.at, head, sizeof(head)) ||
	    memcmp(code.end - sizeof(tail), tail, sizeof(tail)))
		return 0;
	pushed = code.at[sizeof(head)] - DW_OP_lit0;
	return pushed < PLT_ENTRY_SIZE ? pushed : 0;
}

/* "base + N", or "*(base + N [+ index * 8]) [+ addend]" as in OpenSSL's assembly. */
static void set_cfa_by_expression(struct program *program, struct reader code)
{
	uint8_t plt_pushed = program->is_x86 ? match_plt(code) : 0;
	uint8_t base = read_byte(&code) - DW_OP_breg0, index = 0;
	uint64_t offset = read_sleb(&code), addend = 0;
	enum cpt_rule_kind kind = CPT_RULE_PLAIN;
	bool understood = true;

	if (reader_accept(&code, DW_OP_deref)) {
		kind = CPT_RULE_INDIRECT;
	} else if (reader_has_more(&code)) {
		kind = CPT_RULE_INDEXED;
		index = read_byte(&code) - DW_OP_breg0;
		understood = index < CPT_UNWIND_REGS && reader_accept(&code, 0) &&
			     reader_accept(&code, DW_OP_lit8) && reader_accept(&code, DW_OP_mul) &&
			     reader_accept(&code, DW_OP_plus) && reader_accept(&code, DW_OP_deref);
	}
	if (reader_accept(&code, DW_OP_plus_uconst))
		addend = read_uleb(&code);
	understood &= !code.failed && !reader_has_more(&code) && addend <= UINT8_MAX;
	set_cfa(&program->now, understood ? kind : CPT_RULE_UNKNOWN, base, offset);
	program->now.rule.index = index;
	program->now.rule.addend = addend;
	program->now.plt_pushed = plt_pushed;
}

/* The instructions whose first operand is a register. False for any other. */
static bool run_on_register(struct program *program, uint8_t opcode, struct reader *code)
{
	uint64_t reg = read_uleb(code), factor = program->cie->data_factor;

	switch (opcode) {
	case DW_CFA_offset_extended:
		set_place(program, reg, CPT_PLACE_AT_CFA, read_uleb(code) * factor);
		break;
	case DW_CFA_offset_extended_sf:
		set_place(program, reg, CPT_PLACE_AT_CFA, read_sleb(code) * factor);
		break;
	case DW_CFA_GNU_negative_offset_extended:
		set_place(program, reg, CPT_PLACE_AT_CFA, -read_uleb(code) * factor);
		break;
	case DW_CFA_restore_extended:
		restore_place(program, reg);
		break;
	case DW_CFA_undefined:
		set_place(program, reg, CPT_PLACE_LOST, 0);
		program->now.is_outermost |= reg == program->cie->return_column;
		break;
	case DW_CFA_same_value:
		set_place(program, reg, CPT_PLACE_SAME, 0);
		break;
	case DW_CFA_register:
		set_place(program, reg, CPT_PLACE_REGISTER, read_uleb(code));
		break;
	case DW_CFA_expression:
		set_place_by_expression(program, reg, read_block(code));
		break;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_place(program, reg, CPT_PLACE_LOST, read_uleb(code));
		break;
	case DW_CFA_val_expression:
		read_block(code);
		set_place(program, reg, CPT_PLACE_LOST, 0);
		break;
	case DW_CFA_def_cfa:
		set_cfa(&program->now, CPT_RULE_PLAIN, reg, read_uleb(code));
		break;
	case DW_CFA_def_cfa_sf:
		set_cfa(&program->now, CPT_RULE_PLAIN, reg, read_sleb(code) * factor);
		break;
	case DW_CFA_def_cfa_register:
		change_cfa(&program->now, reg, program->now.rule.offset);
		break;
	default:
		return false;
	}
	return true;
}

/* The instructions that have no operand in their opcode. False for one that cannot be run. */
static bool run_extended(struct program *program, uint8_t opcode, struct reader *code)
{
	const struct cie *cie = program->cie;
	struct state *now = &program->now;

	switch (opcode) {
	case DW_CFA_nop:
	case DW_CFA_AARCH64_negate_ra_state:	/* a walk strips signatures anyway */
		return true;
	case DW_CFA_GNU_args_size:
		read_uleb(code);
		return true;
	case DW_CFA_advance_loc1 ... DW_CFA_advance_loc4:
		advance(program,
			read_fixed(code, 1 << (opcode - DW_CFA_advance_loc1)) * cie->code_factor);
		return true;
	case DW_CFA_remember_state:
		if (program->nr_remembered == REMEMBERED_MAX)
			return false;
		program->remembered[program->nr_remembered++] = *now;
		return true;
	case DW_CFA_restore_state:
		if (!program->nr_remembered)
			return false;
		*now = program->remembered[--program->nr_remembered];
		return true;
	case DW_CFA_def_cfa_offset:
		change_cfa(now, now->rule.base, read_uleb(code));
		return true;
	case DW_CFA_def_cfa_offset_sf:
		change_cfa(now, now->rule.base, read_sleb(code) * cie->data_factor);
		return true;
	case DW_CFA_def_cfa_expression:
		set_cfa_by_expression(program, read_block(code));
		return true;
	default:
		return run_on_register(program, opcode, code);
	}
}

static bool run(struct program *program, struct reader code)
{
	const struct cie *cie = program->cie;

	while (reader_has_more(&code)) {
		uint8_t opcode = read_byte(&code), operand = opcode & ~OPCODE_MASK;

		if ((opcode & OPCODE_MASK) == DW_CFA_advance_loc)
			advance(program, operand * cie->code_factor);
		else if ((opcode & OPCODE_MASK) == DW_CFA_offset)
			set_place(program, operand, CPT_PLACE_AT_CFA,
				  read_uleb(&code) * cie->data_factor);
		else if ((opcode & OPCODE_MASK) == DW_CFA_restore)
			restore_place(program, operand);
		else if (!run_extended(program, opcode, &code))
			return false;
	}
	return !code.failed;
}

void cfi_add_function(struct unwind_rows *rows, enum cpt_machine machine,
		      const struct eh_frame *frame, const struct fde *fde)
{
	struct program program = {
		.rows = rows, .cie = &frame->cies[fde->cie], .is_x86 = machine == CPT_X86_64,
		.position = fde->start, .end = fde->end, .now.rule.kind = CPT_RULE_UNKNOWN,
	};
	bool ran;

	set_place(&program, program.cie->return_column, CPT_PLACE_SAME, 0);
	ran = run(&program, program.cie->instructions);
	program.initial = program.now;
	if (!ran || !run(&program, fde->instructions))
		program.now = (struct state){ .rule.kind = CPT_RULE_UNKNOWN };
	advance(&program, UINT64_MAX);
}
