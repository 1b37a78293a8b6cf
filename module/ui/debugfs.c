// SPDX-License-Identifier: GPL-2.0
/* The files under debugfs. A document makes its whole text when it is opened. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "client.h"
#include "errors.h"
#include "files.h"
#include "log_reader.h"
#include "permission.h"
#include "print.h"

struct document {
	struct cpt_strbuf text;
	struct cpt_error error;
};

struct stream {
	struct cpt_log_reader reader;
	struct cpt_log *log;		/* of the shared session */
	enum cpt_log_format format;
};

static struct dentry *folder;

static int release_document(struct inode *inode, struct file *file)
{
	struct document *document = file->private_data;

	cpt_strbuf_free(&document->text);
	kfree(document);
	return 0;
}

/* Holds the shared session as @print has it or, without a printer, the latest errors. */
static int open_document(struct inode *inode, struct file *file, cpt_printer print)
{
	const struct cpt_query everything = {};
	struct document *document;
	int err = cpt_check_permission(file, NULL);

	if (err)
		return err;
	document = kzalloc(sizeof(*document), GFP_KERNEL_ACCOUNT);
	if (!document)
		return -ENOMEM;
	file->private_data = document;
	if (print)
		err = cpt_session_dump(inode->i_private, &everything, print, &document->text,
				       &document->error);
	else
		cpt_put_latest_errors(&document->text);
	if (document->text.failed)
		err = -ENOMEM;
	if (err)
		release_document(inode, file);
	return err;
}

static ssize_t read_document(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	const struct document *document = file->private_data;
	int err = cpt_check_permission(file, NULL);

	if (err)
		return err;
	return simple_read_from_buffer(buffer, size, position, document->text.text,
				       document->text.len);
}

static int open_profile(struct inode *inode, struct file *file)
{
	return open_document(inode, file, cpt_print_text);
}

static int open_profile_json(struct inode *inode, struct file *file)
{
	return open_document(inode, file, cpt_print_json);
}

static int open_errors(struct inode *inode, struct file *file)
{
	return open_document(inode, file, NULL);
}

static int open_control(struct inode *inode, struct file *file)
{
	return cpt_client_open(file, inode->i_private, true);
}

static int open_stream(struct inode *inode, struct file *file, enum cpt_log_format format)
{
	int err = cpt_check_permission(file, NULL);
	struct stream *stream;

	if (err)
		return err;
	stream = kzalloc(sizeof(*stream), GFP_KERNEL_ACCOUNT);
	if (!stream)
		return -ENOMEM;
	cpt_log_reader_init(&stream->reader);
	stream->log = cpt_session_log(inode->i_private);
	stream->format = format;
	file->private_data = stream;
	return stream_open(inode, file);
}

static int open_log(struct inode *inode, struct file *file)
{
	return open_stream(inode, file, CPT_LOG_TEXT);
}

static int open_log_json(struct inode *inode, struct file *file)
{
	return open_stream(inode, file, CPT_LOG_JSON);
}

static ssize_t read_stream(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	struct stream *stream = file->private_data;

	return cpt_check_permission(file, NULL) ?:
	       cpt_log_reader_read(&stream->reader, stream->log, stream->format, file, buffer,
				   size);
}

static __poll_t poll_stream(struct file *file, poll_table *table)
{
	const struct stream *stream = file->private_data;

	if (cpt_check_permission(file, NULL))
		return EPOLLERR;
	return cpt_log_reader_poll(&stream->reader, stream->log, file, table);
}

static int release_stream(struct inode *inode, struct file *file)
{
	struct stream *stream = file->private_data;

	cpt_log_reader_free(&stream->reader);
	kfree(stream);
	return 0;
}

#define STREAM_FOPS(opener) {				\
	.owner = THIS_MODULE,				\
	.open = (opener),				\
	.read = read_stream,				\
	.poll = poll_stream,				\
	.release = release_stream,			\
}

#define DOCUMENT_FOPS(opener) {				\
	.owner = THIS_MODULE,				\
	.open = (opener),				\
	.read = read_document,				\
	.llseek = default_llseek,			\
	.release = release_document,			\
}

static const struct file_operations profile_fops = DOCUMENT_FOPS(open_profile);
static const struct file_operations profile_json_fops = DOCUMENT_FOPS(open_profile_json);
static const struct file_operations errors_fops = DOCUMENT_FOPS(open_errors);
static const struct file_operations log_fops = STREAM_FOPS(open_log);
static const struct file_operations log_json_fops = STREAM_FOPS(open_log_json);

static const struct file_operations control_fops = {
	.owner = THIS_MODULE,
	.open = open_control,
	.read = cpt_client_read,
	.write = cpt_client_write,
	.poll = cpt_client_poll,
	.llseek = default_llseek,
	.release = cpt_client_release,
};

/* A kernel without debugfs is no error: the device serves alone. */
void cpt_debugfs_init(struct cpt_session *shared)
{
	folder = debugfs_create_dir("cputrace", NULL);
	if (IS_ERR(folder)) {
		pr_info("debugfs is missing (CONFIG_DEBUG_FS) or switched off; use /dev/cputrace\n");
		return;
	}
	debugfs_create_file("profile", 0400, folder, shared, &profile_fops);
	debugfs_create_file("profile.json", 0400, folder, shared, &profile_json_fops);
	debugfs_create_file("log", 0400, folder, shared, &log_fops);
	debugfs_create_file("log.json", 0400, folder, shared, &log_json_fops);
	debugfs_create_file("errors", 0400, folder, NULL, &errors_fops);
	debugfs_create_file("control", 0600, folder, shared, &control_fops);
}

void cpt_debugfs_exit(void)
{
	debugfs_remove(folder);
}
