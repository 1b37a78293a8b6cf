// SPDX-License-Identifier: GPL-2.0
/* One open descriptor that takes commands and gives replies. */
#include <linux/capability.h>
#include <linux/sched/signal.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "client.h"
#include "command.h"
#include "errors.h"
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
	struct cpt_strbuf reply;
	struct cpt_command command;
	struct cpt_error error;
};

static struct client *new_client(const struct file *file, struct cpt_session *shared,
				 bool starts_shared)
{
	struct client *client = kzalloc(sizeof(*client), GFP_KERNEL_ACCOUNT);

	if (client) {
		mutex_init(&client->lock);
		client->file = file;
		client->shared = shared;
		client->uses_shared = starts_shared;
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

/* The opener counts too, or a privileged program could be tricked into writing a command. */
static int check_permission(struct client *client)
{
	const struct file *file = client->file;

	if (file && (!perfmon_capable() || !(file_ns_capable(file, &init_user_ns, CAP_PERFMON) ||
					     file_ns_capable(file, &init_user_ns, CAP_SYS_ADMIN))))
		return cpt_refuse(&client->error, -EPERM, NULL,
				  "permission denied: both the opener and the caller need CAP_PERFMON or CAP_SYS_ADMIN; run as root");
	if (security_locked_down(LOCKDOWN_PERF))
		return cpt_refuse(&client->error, -EPERM, NULL,
				  "the kernel is in confidentiality lockdown, which forbids tracing; boot with lockdown=integrity");
	return 0;
}

static int reply_with_snapshot(struct client *client, struct cpt_session *session)
{
	const struct cpt_query *query = &client->command.query;

	if (!client->file || !(client->file->f_mode & FMODE_READ))
		return cpt_refuse(&client->error, -EINVAL, NULL,
				  "dump replies on its descriptor, which is not open for reading; open it read-write, or read the profile file");
	return cpt_session_dump(session, query, query->json ? cpt_print_json : cpt_print_text,
				&client->reply, &client->error);
}

static int execute(struct client *client)
{
	const struct cpt_command *command = &client->command;
	struct cpt_error *error = &client->error;
	struct cpt_session *session;

	if (command->verb == CPT_VERB_SESSION)
		client->uses_shared = command->shared;
	if (command->verb == CPT_VERB_SESSION || command->verb == CPT_VERB_NONE)
		return 0;
	session = session_of(client);
	if (!session)
		return -ENOMEM;

	switch (command->verb) {
	case CPT_VERB_ADD:
		return cpt_session_add(session, &command->request, error);
	case CPT_VERB_REMOVE:
		return cpt_session_remove(session, command->query.glob, error);
	case CPT_VERB_RESET:
		return cpt_session_reset(session, command->query.glob, error);
	case CPT_VERB_DUMP:
		return reply_with_snapshot(client, session);
	default:
		return cpt_session_run(session, command->query.glob,
				       command->verb == CPT_VERB_START, error);
	}
}

/* Apply lines until one is refused. The reply keeps the dumps that came before that. */
static int run_lines(struct client *client, struct cpt_span text)
{
	struct cpt_span line = cpt_take_line(&text);
	int err = check_permission(client);

	client->reply_is_public = err;
	while (!err) {
		client->error.reason[0] = '\0';
		client->error.at = NULL;
		err = cpt_command_parse(&client->command, line, &client->error) ?: execute(client);
		if (err || !text.len)
			break;
		if (fatal_signal_pending(current))
			return -EINTR;
		line = cpt_take_line(&text);
		cond_resched();
	}
	if (err)
		cpt_report_error(&client->reply, line, err, &client->error);
	return err;
}

static int refuse_size(struct client *client, size_t size)
{
	client->reply_is_public = true;
	cpt_error_set(&client->error, NULL,
		      "the write is too long: %zu bytes, and the limit is %d; split it between lines",
		      size, CPT_WRITE_MAX);
	cpt_report_error(&client->reply, cpt_span_of(""), -E2BIG, &client->error);
	return -E2BIG;
}

ssize_t cpt_client_write(struct file *file, const char __user *buffer, size_t size,
			 loff_t *position)
{
	struct client *client = file->private_data;
	char *text = NULL;
	int err;

	if (!size)
		return 0;
	if (size <= CPT_WRITE_MAX)
		text = vmemdup_user(buffer, size);
	if (IS_ERR(text))
		return PTR_ERR(text);
	err = mutex_lock_killable(&client->lock);
	if (!err) {
		cpt_strbuf_free(&client->reply);
		client->has_written = true;
		*position = 0;
		err = text ? run_lines(client, (struct cpt_span){ text, size }) :
			     refuse_size(client, size);
		/* A failed write keeps the old position, yet its reply is read from the start. */
		client->rewinds = err;
		mutex_unlock(&client->lock);
	}
	kvfree(text);
	return err ?: size;
}

static int prepare_reply(struct client *client, loff_t *position)
{
	struct cpt_session *session;
	int err = client->reply_is_public ? 0 : check_permission(client);

	if (client->rewinds)
		*position = 0;
	client->rewinds = false;
	if (err || client->has_written || *position)
		return err;
	cpt_strbuf_free(&client->reply);
	session = session_of(client);
	return session ? cpt_session_script(session, &client->reply) : -ENOMEM;
}

ssize_t cpt_client_read(struct file *file, char __user *buffer, size_t size, loff_t *position)
{
	struct client *client = file->private_data;
	ssize_t result = mutex_lock_killable(&client->lock);

	if (result)
		return result;
	result = prepare_reply(client, position);
	if (!result)
		result = simple_read_from_buffer(buffer, size, position, client->reply.text,
						 client->reply.len);
	mutex_unlock(&client->lock);
	return result;
}

int cpt_client_open(struct file *file, struct cpt_session *shared, bool starts_shared)
{
	file->private_data = new_client(file, shared, starts_shared);
	return file->private_data ? 0 : -ENOMEM;
}

int cpt_client_release(struct inode *inode, struct file *file)
{
	struct client *client = file->private_data;

	cpt_session_close(client->own);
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
	err = run_lines(client, line);
	*reply = client->reply;
	kfree(client);
	return err;
}
