/* SPDX-License-Identifier: GPL-2.0 */
/* The unwind tables that commands have given, by the file that each is for. */
#ifndef CPT_STORE_H
#define CPT_STORE_H

#include <linux/fs.h>

#include "../lang/unwind_table.h"

#define CPT_MACHINE (IS_ENABLED(CONFIG_X86) ? CPT_X86_64 : CPT_ARM64)

int cpt_unwind_store_add(const struct cpt_unwind_request *request);
bool cpt_unwind_store_serves(pid_t process);
const struct cpt_unwind_table *cpt_unwind_store_find(const struct inode *inode, u64 *first_key);

#endif
