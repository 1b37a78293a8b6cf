/* SPDX-License-Identifier: GPL-2.0 */
/* One open descriptor that takes commands and gives replies. */
#ifndef CPT_CLIENT_H
#define CPT_CLIENT_H

#include <linux/fs.h>

#include "../core/session.h"

/* For file_operations. @shared must outlive every call but the release. */
int cpt_client_open(struct file *file, struct cpt_session *shared, bool starts_shared);
ssize_t cpt_client_read(struct file *file, char __user *buffer, size_t size, loff_t *position);
ssize_t cpt_client_write(struct file *file, const char __user *buffer, size_t size,
			 loff_t *position);
__poll_t cpt_client_poll(struct file *file, poll_table *table);
int cpt_client_release(struct inode *inode, struct file *file);

int cpt_run_at_load(struct cpt_session *shared, struct cpt_span line, struct cpt_strbuf *reply);

#endif
