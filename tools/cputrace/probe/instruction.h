/* SPDX-License-Identifier: GPL-2.0 */
/* Where a machine instruction passes control to, for x86 and arm64. */
#ifndef CPUTRACE_PROBE_INSTRUCTION_H
#define CPUTRACE_PROBE_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum flow {
	FLOW_ON,		/* to the next instruction */
	FLOW_ADD,		/* likewise, having added a register to @reg */
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_JUMP,		/* to @target */
	FLOW_BRANCH,		/* to @target, or on */
	FLOW_INDIRECT,		/* to the address in @reg, or if that is 0 to one in memory */
};

struct instruction {
	uint64_t offset, target;
	enum flow flow;
	unsigned int size;
	unsigned int reg;	/* a number of the decoder's own, from 1 */
};

/* Decodes what lies at @offset. @machine is ELF's. False if @code holds no valid instruction. */
bool instruction_decode(struct instruction *decoded, int machine, const uint8_t *code, size_t size,
			uint64_t offset);

#endif
