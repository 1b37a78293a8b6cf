// SPDX-License-Identifier: GPL-2.0
/* One open descriptor that takes commands and gives replies. */
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../lang/command.h"
#include "client.h"
#include "errors.h"
#include "log_reader.h"
#include "permission.h"
#include "print.h"

struct client {
	/* Covers all below. The first lock of any command. */
	struct mutex lock;
	const struct file *file;	/* NULL for the load parameters */
	struct cpt_session *shared, *own;	/* own is made when first needed */
	bool uses_shared;
	bool has_written;
	bool rewinds;			/* at the next read */
	bool reply_is_public;		/* it only says that the caller may not */
	bool reads_log;			/* in place of the reply, until the next write */
	enum cpt_log_format log_format;
	bool gives_receipts, holds_resets;	/* for the rest of the current write */
	struct cpt_strbuf reply;
	struct cpt_receipts receipts;	/* these go to the reply */
	struct cpt_held_reset *held;	/* or NULL */
	struct cpt_command command;
	struct cpt_error error;

	struct cpt_log_reader log_reader;	/* has a lock of its own */
};

static struct client *new_client(const struct file *file, struct cpt_session *shared,
				 bool starts_shared)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (client) {
		mutex_init(&client->lock);
		cpt_log_reader_init(&client->log_reader);
		client->file = file;
		client->shared = shared;
		client->uses_shared = starts_shared;
		client->receipts.out = &client->reply;
	}
	return client;
}

static struct cpt_session *session_of(struct client *client)
{
	if (client->uses_shared)
		return client->shared;
	if (!client->own)
		client->own = cpt_session_new();
	return client->own;
}

static int commit(struct client *client)
{
	struct cpt_held_reset *held = client->held;

	client->held = NULL;
	return held ? cpt_held_reset_commit(held) : 0;
}

static int rollback(struct client *client)
{
	struct cpt_held_reset *held = client->held;

	client->held = NULL;
	if (held && !cpt_held_reset_rollback(held))
		return cpt_refuse(&client->error, -ESTALE, NULL,
				  "the reset has taken effect already, so only its dump has those numbers");
	return 0;
}

static int execute_session_word(struct client *client, enum cpt_session_word word)
{
	switch (word) {
	case CPT_SESSION_RECEIPTS:
		client->gives_receipts = true;
		return 0;
	case CPT_SESSION_HOLD:
		client->holds_resets = true;
		return 0;
	case CPT_SESSION_COMMIT:
		return commit(client);
	case CPT_SESSION_ROLLBACK:
		return rollback(client);
	case CPT_SESSION_LOG:
		client->reads_log = true;
		client->log_format = client->command.log_format;
		return 0;
	default:
		client->uses_shared = word == CPT_SESSION_SHARED;
		return 0;
	}
}

static int reply_with_snapshot(struct client *client, struct cpt_session *session)
{
	const struct cpt_query *query = &client->command.query;
	int err;

	if (!client->file || !(client->file->f_mode & FMODE_READ))
		return cpt_refuse(&client->error, -EINVAL, NULL,
				  "dump replies on its descriptor, which is not open for reading; open it read-write, or read the profile file");
	/* A descriptor holds one reset at a time. */
	err = query->reset ? commit(client) : 0;
	if (err)
		return err;
	return cpt_session_dump_held(session, query, query->json ? cpt_print_json : cpt_print_text,
				     &client->reply, client->holds_resets ? &client->held : NULL,
				     &client->error);
}

static int execute(struct client *client)
{
	const struct cpt_receipts *receipts = client->gives_receipts ? &client->receipts : NULL;
	struct cpt_command *command = &client->command;
	struct cpt_error *error = &client->error;
	struct cpt_session *session;

	if (command->verb == CPT_VERB_NONE)
		return 0;
	client->reads_log = false;
	if (command->verb == CPT_VERB_SESSION)
		return execute_session_word(client, command->session_word);
	session = session_of(client);
	if (!session)
		return -ENOMEM;

	switch (command->verb) {
	case CPT_VERB_ADD:
		cpt_grant_rights(&command->request, client->file);
		return cpt_session_add(session, &command->request, receipts, error);
	case CPT_VERB_REMOVE:
		return cpt_session_remove(session, command->query.glob, error);
	case CPT_VERB_RESET:
		return cpt_session_reset(session, command->query.glob, error);
	case CPT_VERB_DUMP:
		return reply_with_snapshot(client, session);
	default:
		return cpt_session_run(session, command->query.glob,
				       command->verb == CPT_VERB_START, receipts, error);
	}
}

/* Apply lines until one is refused. The reply keeps the dumps that came before that. */
static int run_lines(struct client *client, struct cpt_span text)
{
	client->gives_receipts = false;
	client->holds_resets = false;
	for (client->receipts.line = 1; ; client->receipts.line++) {
		struct cpt_span line = cpt_take_line(&text);
		int err;

		client->error.reason[0] = '\0';
		client->error.at = NULL;
		err = cpt_command_parse(&client->command, line, &client->error) ?: execute(client);
		if (err && client->gives_receipts)
			cpt_putf(&client->reply, "refused %u %zu\n", client->receipts.line,
				 cpt_error_offset(&client->error, line) + 1);
		if (err)
			cpt_report_error(&client->reply, line, err, &client->error);
		if (err || !text.len)
			return err;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
}

/* Before any text is looked at, so a caller who may not write puts none in the errors file. */
static int admit(struct client *client, size_t size)
{
	int err = cpt_check_permission(client->file, &client->error);

	client->reply_is_public = err;
	if (!err && size > CPT_WRITE_MAX)
		err = cpt_refuse(&client->error, -E2BIG, NULL,
				 "the write is too long: %zu bytes, and the limit is %d; split it between lines",
				 size, CPT_WRITE_MAX);
	if (err)
		cpt_report_error(&client->reply, cpt_span_of(""), err, &client->error);
	return err;
}

static int run_users_lines(struct client *client, const char __user *buffer, size_t size)
{
	char *text = vmemdup_user(buffer, size);
	int err;

	if (IS_ERR(text)) {
		client->error.reason[0] = '\0';
		cpt_report_error(&client->reply, cpt_span_of(""), PTR_ERR(text), &client->error);
		return PTR_ERR(text);
	}
	err = run_lines(client, (struct cpt_span){ text, size });
	kvfree(text);
	return err;
}

ssize_t cpt_client_write(struct file *file, const char __user *buffer, size_t size,
			 loff_t *position)
{
	struct client *client = file->private_data;
	int err;

	if (!size)
		return 0;
	err = mutex_lock_killable(&client->lock);
	if (err)
		return err;
	cpt_strbuf_free(&client->reply);
	client->has_written = true;
	client->reads_log = false;
	*position = 0;
	err = admit(client, size) ?: run_users_lines(client, buffer, size);
	/* A failed write keeps the old position, yet its reply is read from the start. */
	client->rewinds = err;
	client->reads_log &= !err;
	mutex_unlock(&client->lock);
	return err ?: size;
}

static int prepare_reply(struct client *client, loff_t *position)
{
	struct cpt_session *session;
	int err = client->reply_is_public ? 0 : cpt_check_permission(client->file, NULL);

	if (err)
		return err;
	if (client->rewinds)
		*position = 0;
	client->rewinds = false;
	if (client->has_written || *position)
		return 0;
	cpt_strbuf_free(&client->reply);
	session = session_of(client);
	return session ? cpt_session_script(session, &client->reply) : -ENOMEM;
}

/* It lasts as long as the descriptor, so it is used without the client's lock. */
static struct cpt_log *log_of(struct client *client)
{
	struct cpt_session *session = session_of(client);

	return session ? cpt_session_log(session) : NULL;
}

ssize_t cpt_client_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	struct client *client = file->private_data;
	ssize_t result = mutex_lock_killable(&client->lock);
	enum cpt_log_format format;
	struct cpt_log *log = NULL;

	if (result)
		return result;
	result = prepare_reply(client, position);
	format = client->log_format;
	if (!result && client->reads_log) {
		log = log_of(client);
		result = -ENOMEM;
	} else if (!result) {
		result = simple_read_from_buffer(buffer, size, position, client->reply.text,
						 client->reply.len);
	}
	mutex_unlock(&client->lock);
	return log ? cpt_log_reader_read(&client->log_reader, log, format, file, buffer, size) :
		     result;
}

/* A reply never has to be waited for, so once the session has logs this is about those alone. */
__poll_t cpt_client_poll(struct file *file, poll_table *table)
{
	struct client *client = file->private_data;
	struct cpt_log *log;
	bool is_about_log;
	__poll_t records;

	if (cpt_check_permission(file, NULL))
		return DEFAULT_POLLMASK;
	mutex_lock(&client->lock);
	log = log_of(client);
	is_about_log = log && (client->reads_log || cpt_log_has_events(log));
	mutex_unlock(&client->lock);
	records = log ? cpt_log_reader_poll(&client->log_reader, log, file, table) : 0;
	return is_about_log ? EPOLLOUT | EPOLLWRNORM | records : DEFAULT_POLLMASK;
}

int cpt_client_open(struct file *file, struct cpt_session *shared, bool starts_shared)
{
	file->private_data = new_client(file, shared, starts_shared);
	return file->private_data ? 0 : -ENOMEM;
}

int cpt_client_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	rollback(client);
	cpt_session_close(client->own);
	cpt_log_reader_free(&client->log_reader);
	cpt_strbuf_free(&client->reply);
	kfree(client);
	return 0;
}

/* Run a command that a load parameter stands for. The caller frees @reply. */
int cpt_run_at_load(struct cpt_session *shared, struct cpt_span line, struct cpt_strbuf *reply)
{
	struct client *client = new_client(NULL, shared, true);
	int err;

	if (!client)
		return -ENOMEM;
	err = admit(client, line.len) ?: run_lines(client, line);
	cpt_session_close(client->own);
	*reply = client->reply;
	kfree(client);
	return err;
}
