/* SPDX-License-Identifier: GPL-2.0 */
/* What the running task has mapped at an address. Any context, with preemption off. */
#ifndef CPT_MAPPING_H
#define CPT_MAPPING_H

#include <linux/fs.h>

#include "../lib/compat.h"

/* On PREEMPT_RT the lock of an address space cannot be released in a hit. */
#define CPT_CAN_FIND_MAPPINGS (CPT_VMAS_NEED_NO_LOCK || !IS_ENABLED(CONFIG_PREEMPT_RT))

/**
 * struct cpt_mapping - a copy of what matters in an executable mapping; plain data
 * @start: its address
 * @end: the first address after it
 * @offset: of @start in the file
 * @inode: of a file that is mapped privately, as programs are; else NULL. Nothing pins it, so it
 *	is only for comparing
 * @inode_number: of @inode
 */
struct cpt_mapping {
	unsigned long start, end, offset;
	struct inode *inode;
	u64 inode_number;
};

int cpt_mapping_find(unsigned long address, struct cpt_mapping *mapping);

#endif
