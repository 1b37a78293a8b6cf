/* SPDX-License-Identifier: GPL-2.0 */
/* Kernel addresses and their names, in a kernel whose modules come and go. */
#ifndef CPT_SYMBOL_H
#define CPT_SYMBOL_H

#include <linux/list.h>

#include "../lang/expr.h"
#include "scratch.h"

/* Stand-ins, which no machine has as addresses. */
#define CPT_ADDRESS_USER	0x8000000000000001ULL
#define CPT_ADDRESS_UNLOADED	0x8000000000000002ULL

/* Memory that is about to be freed: a whole module, or its init sections. */
struct cpt_leaving {
	const struct module *module;
	bool init_only;
};

bool cpt_is_leaving(const struct cpt_leaving *leaving, unsigned long address);

/* Whatever stores addresses to name them later. */
struct cpt_address_holder {
	struct list_head node;
	/* Must stop taking leaving addresses for what they were. May sleep. */
	void (*forget)(struct cpt_address_holder *holder, const struct cpt_leaving *leaving);
	/* Optional: the same, a grace period earlier, where hits copy addresses from. */
	void (*forget_early)(struct cpt_address_holder *holder, const struct cpt_leaving *leaving);
};

/* Remembers which addresses passed one test on their names. */
struct cpt_symbol_test {
	struct cpt_address_holder holder;
	enum cpt_operator relation;
	struct cpt_span operand;
	unsigned long verdicts[256];	/* an address, shifted up to make room for its verdict */
};

int cpt_symbols_init(void);
void cpt_symbols_exit(void);

void cpt_holder_add(struct cpt_address_holder *holder);
void cpt_holder_remove(struct cpt_address_holder *holder);

/* In between, each stored address still means what it did. */
void cpt_symbols_lock(void);
void cpt_symbols_unlock(void);
void cpt_symbol_name(char *name, unsigned long address, bool with_offset);

void cpt_symbol_test_init(struct cpt_symbol_test *test, enum cpt_operator relation,
			  struct cpt_span operand);
bool cpt_symbol_passes(struct cpt_symbol_test *test, unsigned long address,
		       struct cpt_scratch *scratch);

#endif
