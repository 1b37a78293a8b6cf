/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a session's log through a file. */
#ifndef CPT_LOG_READER_H
#define CPT_LOG_READER_H

#include <linux/mutex.h>

#include "../lang/record.h"
#include "../sink/log.h"

/**
 * struct cpt_log_reader - one open file's place in a log
 * @lock: covers the rest. It is not held while waiting for records
 * @text: records that have left the log
 * @given: how much of @text was read
 */
struct cpt_log_reader {
	struct mutex lock;	/* covers the rest */
	struct cpt_strbuf text;
	size_t given;
};

void cpt_log_reader_init(struct cpt_log_reader *reader);
void cpt_log_reader_free(struct cpt_log_reader *reader);

/* The caller keeps @log alive. */
ssize_t cpt_log_reader_read(struct cpt_log_reader *reader, struct cpt_log *log,
			    enum cpt_log_format format, struct file *file, char __user *buffer,
			    size_t size);
__poll_t cpt_log_reader_poll(const struct cpt_log_reader *reader, struct cpt_log *log,
			     struct file *file, poll_table *table);

#endif
