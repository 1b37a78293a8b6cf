/* SPDX-License-Identifier: GPL-2.0 */
/* Who may use a descriptor, and for what. docs/security.md gives the reasons. */
#ifndef CPT_PERMISSION_H
#define CPT_PERMISSION_H

#include <linux/fs.h>

#include "../lang/request.h"

/* Without a @file these are about the load parameters, whose author could load a module. */
int cpt_check_permission(const struct file *file, struct cpt_error *error);
void cpt_grant_rights(struct cpt_request *request, const struct file *file);

#endif
