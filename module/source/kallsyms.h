/* SPDX-License-Identifier: GPL-2.0 */
/* All the kernel code that goes by one function's name. */
#ifndef CPT_KALLSYMS_H
#define CPT_KALLSYMS_H

#include <linux/module.h>

#include "../lang/clone.h"

#define CPT_NAMESAKES_MAX 512

/**
 * struct cpt_namesakes - the functions of one name, and the compiler's copies of them
 * @count: how many there are. A symbol that shares its address with another may be missing
 * @items: each one's address, kind, and the module that holds it, or NULL
 *
 * The modules are pinned until cpt_namesakes_put(), so the addresses stay good.
 * cputrace's own functions are left out.
 */
struct cpt_namesakes {
	unsigned int count;
	struct cpt_namesake {
		unsigned long address;
		enum cpt_clone kind;
		struct module *module;
	} items[CPT_NAMESAKES_MAX];
};

struct cpt_namesakes *cpt_namesakes_get(const char *name);
void cpt_namesakes_put(struct cpt_namesakes *found);

void cpt_kallsyms_exit(void);

#endif
