/* SPDX-License-Identifier: GPL-2.0 */
/* Arguments that each site of a probe in a program has in places of its own, from operands=. */
#ifndef CPT_USER_OPERANDS_H
#define CPT_USER_OPERANDS_H

#include "../lang/operand.h"
#include "kind.h"

/**
 * struct cpt_site_operands - where one site has its arguments; constant once parsed
 * @items: by argument
 */
struct cpt_site_operands {
	struct cpt_operand items[CPT_ARGS_MAX];
};

int cpt_user_operands_describe(struct cpt_source_desc *desc, struct cpt_error *error);
void cpt_user_operands_read(const struct cpt_site_operands *operands, unsigned int count,
			    struct cpt_hit *hit);

#endif
