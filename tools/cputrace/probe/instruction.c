// SPDX-License-Identifier: GPL-2.0
#include "instruction.h"

#include <Zydis/Zydis.h>
#include <elf.h>
#include <endian.h>
#include <string.h>

#include "base/util.h"

static enum flow x86_flow(const ZydisDecodedInstruction *x86)
{
	if (x86->mnemonic == ZYDIS_MNEMONIC_RET)
		return FLOW_RETURN;
	if (x86->mnemonic == ZYDIS_MNEMONIC_CALL)
		return FLOW_CALL;
	if (x86->mnemonic == ZYDIS_MNEMONIC_JMP)
		return x86->raw.imm[0].is_relative ? FLOW_JUMP : FLOW_INDIRECT;
	if (x86->raw.imm[0].is_relative)
		return FLOW_BRANCH;
	return x86->mnemonic == ZYDIS_MNEMONIC_ADD && !x86->raw.imm[0].size ? FLOW_ADD : FLOW_ON;
}

static bool decode_x86(struct instruction *decoded, bool wide, const uint8_t *code, size_t size)
{
	ZydisDecodedOperand operand;
	ZydisDecodedInstruction x86;
	ZydisDecoderContext context;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code, size, &x86)))
		return false;
	decoded->size = x86.length;
	decoded->flow = x86_flow(&x86);
	decoded->target = decoded->offset + x86.length + x86.raw.imm[0].value.s;
	if ((decoded->flow == FLOW_ADD || decoded->flow == FLOW_INDIRECT) &&
	    ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &x86, &operand, 1)) &&
	    operand.type == ZYDIS_OPERAND_TYPE_REGISTER)
		decoded->reg = operand.reg.value;
	return true;
}

/* Each form has one field: a branch distance in instructions or, if it has 5 bits, a register. */
static bool decode_arm64(struct instruction *decoded, const uint8_t *code, size_t size)
{
	static const struct {
		uint32_t mask, value;
		enum flow flow;
		unsigned int shift, bits;
	} forms[] = {
		{ 0xfffff000, 0xd65f0000, FLOW_RETURN, 0, 5 },		/* ret, retaa, retab */
		{ 0xfefff000, 0xd61f0000, FLOW_INDIRECT, 5, 5 },	/* br and its signed kin */
		{ 0xfefff000, 0xd63f0000, FLOW_CALL, 5, 5 },		/* blr, likewise */
		{ 0xfc000000, 0x94000000, FLOW_CALL, 0, 26 },		/* bl */
		{ 0xfc000000, 0x14000000, FLOW_JUMP, 0, 26 },		/* b */
		{ 0xff000000, 0x54000000, FLOW_BRANCH, 5, 19 },		/* b.cond */
		{ 0x7e000000, 0x34000000, FLOW_BRANCH, 5, 19 },		/* cbz, cbnz */
		{ 0x7e000000, 0x36000000, FLOW_BRANCH, 5, 14 },		/* tbz, tbnz */
		{ 0xff000000, 0x8b000000, FLOW_ADD, 0, 5 },
	};
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	word = le32toh(word);
	decoded->size = sizeof(word);
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		uint64_t sign = 1ULL << (forms[i].bits - 1);
		uint64_t field = word >> forms[i].shift & (2 * sign - 1);

		if ((word & forms[i].mask) != forms[i].value)
			continue;
		decoded->flow = forms[i].flow;
		decoded->reg = 1 + field;
		decoded->target = decoded->offset + ((field ^ sign) - sign) * sizeof(word);
	}
	return true;
}

bool instruction_decode(struct instruction *decoded, int machine, const uint8_t *code, size_t size,
			uint64_t offset)
{
	*decoded = (struct instruction){ .offset = offset };
	if (machine == EM_X86_64 || machine == EM_386)
		return decode_x86(decoded, machine == EM_X86_64, code, size);
	return machine == EM_AARCH64 && decode_arm64(decoded, code, size);
}
