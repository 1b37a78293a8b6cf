// SPDX-License-Identifier: GPL-2.0
/* Arguments that each site of a probe in a program has in places of its own, from operands=. */
#include <linux/uaccess.h>

#include "../lang/type.h"
#include "user_operands.h"

/* Stands for an unread argument. No offset from it, and no tag in it, makes a user's address. */
#define NO_ADDRESS 0x7f7f000000000000UL

#ifdef CONFIG_X86

#define NR_REGISTERS 16
#define AT(name) offsetof(struct pt_regs, name)

static unsigned long numbered_register(const struct pt_regs *regs, unsigned int id)
{
	static const u8 offsets[NR_REGISTERS] = {
		AT(ax), AT(dx), AT(cx), AT(bx), AT(si), AT(di), AT(bp), AT(sp),
		AT(r8), AT(r9), AT(r10), AT(r11), AT(r12), AT(r13), AT(r14), AT(r15),
	};

	return *(const unsigned long *)((const u8 *)regs + offsets[id]);
}

#else

#define NR_REGISTERS 32

static unsigned long numbered_register(const struct pt_regs *regs, unsigned int id)
{
	return id < ARRAY_SIZE(regs->regs) ? regs->regs[id] : regs->sp;
}

#endif

static bool is_unknown(unsigned int id)
{
	return id >= NR_REGISTERS && id < CPT_REGISTER_PC;
}

/* Notes what the sites offer as $argN, and refuses a register that this machine lacks. */
int cpt_user_operands_describe(struct cpt_source_desc *desc, struct cpt_error *error)
{
	struct cpt_span sites = desc->request->operands[desc->side];
	struct cpt_source_caps *caps = &desc->caps;
	struct cpt_site_operands site = {};
	u16 known = 0;

	caps->args = CPT_ARGS_IN_HIT;
	caps->nr_args = 0;
	while (sites.len) {
		const char *at = sites.text;
		int count = cpt_operands_take(&sites, site.items, error);

		if (count < 0)
			return count;
		caps->nr_args = max_t(unsigned int, caps->nr_args, count);
		for (unsigned int i = 0; i < CPT_ARGS_MAX; i++) {
			const struct cpt_operand *operand = &site.items[i];

			if (is_unknown(operand->base) || is_unknown(operand->index))
				return cpt_refuse(error, -EINVAL, at,
						  "this machine's registers are r0 to r%d, and pc",
						  NR_REGISTERS - 1);
			known |= !!operand->size << i;
			caps->signed_args |= operand->is_signed << i;
			caps->fallible_args |= (operand->in_memory || !operand->size) << i;
		}
	}
	caps->absent_args = ~known;
	return 0;
}

/* In a uprobe's handler, the program counter is the address of the site. */
static unsigned long register_value(struct pt_regs *regs, unsigned int id)
{
	if (id == CPT_REGISTER_NONE)
		return 0;
	return id == CPT_REGISTER_PC ? instruction_pointer(regs) : numbered_register(regs, id);
}

static bool read_operand(const struct cpt_operand *operand, struct pt_regs *regs,
			 unsigned long *value)
{
	unsigned long sum;

	if (!operand->size)
		return false;
	sum = register_value(regs, operand->base) + operand->offset +
	      register_value(regs, operand->index) * operand->scale;
	*value = operand->is_high_byte ? sum >> 8 : sum;
	if (operand->in_memory &&
	    copy_from_user_nofault(value, (const void __user *)sum, operand->size))
		return false;
	*value = cpt_narrow(*value, operand->size, operand->is_signed);
	return true;
}

/* Fills in the first @count arguments of a hit that starts zeroed, but for its registers. */
void cpt_user_operands_read(const struct cpt_site_operands *operands, unsigned int count,
			    struct cpt_hit *hit)
{
	for (unsigned int i = 0; i < count; i++) {
		if (!read_operand(&operands->items[i], hit->regs, &hit->args[i])) {
			hit->args[i] = NO_ADDRESS;
			hit->unread_args |= BIT(i);
		}
	}
}
