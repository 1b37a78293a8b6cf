/* SPDX-License-Identifier: GPL-2.0 */
/* The device and the debugfs files. @shared must stay until the matching exit. */
#ifndef CPT_FILES_H
#define CPT_FILES_H

#include "../core/session.h"

int cpt_device_init(struct cpt_session *shared);
void cpt_device_exit(void);
void cpt_debugfs_init(struct cpt_session *shared);
void cpt_debugfs_exit(void);

#endif
