// SPDX-License-Identifier: GPL-2.0
/* Reading a session's log through a file. */
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "log_reader.h"
#include "print.h"

/* Records are printed in portions of about this size, between which the log is unlocked. */
#define PORTION SZ_64K

void cpt_log_reader_init(struct cpt_log_reader *reader)
{
	mutex_init(&reader->lock);
}

void cpt_log_reader_free(struct cpt_log_reader *reader)
{
	cpt_strbuf_free(&reader->text);
}

/* Gives less than @size only if that is all there is. */
static ssize_t give(struct cpt_log_reader *reader, struct cpt_log *log, cpt_log_printer print,
		    char __user *buffer, size_t size)
{
	struct cpt_strbuf *text = &reader->text;
	bool has_more = true;
	size_t done = 0;
	int err = 0;

	while (done < size && (has_more || reader->given < text->len)) {
		size_t count = min(size - done, text->len - reader->given);

		if (!count) {
			size_t wanted = min_t(size_t, size - done, PORTION);

			reader->given = 0;
			text->len = 0;
			err = cpt_log_read(log, print, text, wanted);
			has_more = !err && text->len >= wanted;
		} else if (copy_to_user(buffer + done, text->text + reader->given, count)) {
			return done ?: -EFAULT;
		}
		cond_resched();
		reader->given += count;
		done += count;
	}
	return done ?: err;
}

ssize_t cpt_log_reader_read(struct cpt_log_reader *reader, struct cpt_log *log,
			    enum cpt_log_format format, struct file *file, char __user *buffer,
			    size_t size)
{
	static const cpt_log_printer printers[] = {
		[CPT_LOG_TEXT] = cpt_print_log_text,
		[CPT_LOG_JSON] = cpt_print_log_json,
		[CPT_LOG_BINARY] = cpt_print_log_binary,
	};
	ssize_t result = 0;

	while (size && !result) {
		if (mutex_lock_interruptible(&reader->lock))
			return -ERESTARTSYS;
		result = give(reader, log, printers[format], buffer, size);
		mutex_unlock(&reader->lock);
		if (!result)
			result = file->f_flags & O_NONBLOCK ? -EAGAIN : cpt_log_wait(log);
	}
	return result;
}

__poll_t cpt_log_reader_poll(const struct cpt_log_reader *reader, struct cpt_log *log,
			     struct file *file, poll_table *table)
{
	if (cpt_log_poll(log, file, table) ||
	    READ_ONCE(reader->given) < READ_ONCE(reader->text.len))
		return EPOLLIN | EPOLLRDNORM;
	return 0;
}
