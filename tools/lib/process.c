// SPDX-License-Identifier: GPL-2.0
/* What happens at launch, fork and exit, and what the environment asks for then. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host.h"
#include "listen.h"
#include "registry.h"

#define DUMP_VARIABLE "CPUTRACE_DUMP"
#define LISTEN_VARIABLE "CPUTRACE_LISTEN"

/* Before the program's own constructors and after its destructors, when linked statically too. */
#define AT_LAUNCH __attribute__((constructor(101)))
#define AT_EXIT __attribute__((destructor(101)))

static struct {
	char *directory;	/* at launch; NULL unless @path is relative */
	char *path;		/* may hold %p; "-" is standard error */
	unsigned int format;
	pid_t launched;
} exit_dump;

static void before_fork(void)
{
	listen_before_fork();
	registry_before_fork();
}

static void in_parent(void)
{
	registry_after_fork(false);
	listen_after_fork(false);
}

static void in_child(void)
{
	registry_after_fork(true);
	listen_after_fork(true);
}

static bool skip_prefix(const char **text, const char *prefix)
{
	if (strncmp(*text, prefix, strlen(prefix)))
		return false;
	*text += strlen(prefix);
	return true;
}

static unsigned int take_format(const char **setting)
{
	const char *suffix = strrchr(*setting, '.');

	if (skip_prefix(setting, "text:"))
		return CPUTRACE_TEXT;
	if (skip_prefix(setting, "json:") || (suffix && !strcmp(suffix, ".json")))
		return CPUTRACE_JSON;
	return CPUTRACE_TEXT;
}

static bool is_stderr(const char *path)
{
	return !strcmp(path, "-");
}

/* The program may change its directory and its environment before it ends. */
static int plan_exit_dump(const char *setting)
{
	exit_dump.format = take_format(&setting);
	exit_dump.launched = getpid();
	if (*setting != '/' && !is_stderr(setting)) {
		exit_dump.directory = getcwd(NULL, 0);
		if (!exit_dump.directory)
			return -errno;
	}
	exit_dump.path = strdup(setting);
	return exit_dump.path ? cputrace_start() : -ENOMEM;
}

static char *expand_path(void)
{
	char *path = NULL;
	size_t length;
	FILE *stream = open_memstream(&path, &length);

	if (!stream)
		return NULL;
	if (exit_dump.directory)
		fprintf(stream, "%s/", exit_dump.directory);
	for (const char *at = exit_dump.path; *at;) {
		if (skip_prefix(&at, "%p"))
			fprintf(stream, "%d", getpid());
		else
			fputc(skip_prefix(&at, "%%") ? '%' : *at++, stream);
	}
	fclose(stream);
	return path;
}

/* A FIFO that nobody reads must not keep the program from ending. */
static int dump_to_file(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
	FILE *stream = fd < 0 || fcntl(fd, F_SETFL, 0) ? NULL : fdopen(fd, "w");
	int error = stream ? cputrace_dump(stream, exit_dump.format, NULL, NULL) : -errno;

	if (stream && fclose(stream) && !error)
		error = -errno;
	if (!stream && fd >= 0)
		close(fd);
	return error;
}

/* Through a string, since standard error would take a write for each few bytes. */
static int dump_to_stderr(void)
{
	char *text = cputrace_dump_string(exit_dump.format, NULL, NULL);

	if (!text)
		return -errno;
	fputs(text, stderr);
	fflush(stderr);
	free(text);
	return 0;
}

static void write_exit_dump(void)
{
	char *path = NULL;
	int error;

	/* A child would overwrite its parent's file. */
	if (getpid() != exit_dump.launched && !strstr(exit_dump.path, "%p"))
		return;
	if (is_stderr(exit_dump.path)) {
		error = dump_to_stderr();
	} else {
		path = expand_path();
		error = path ? dump_to_file(path) : -ENOMEM;
	}
	if (error)
		host_warn(error, DUMP_VARIABLE ": cannot write %s: %s", path ?: exit_dump.path,
			  error_text(-error));
	free(path);
}

static void apply_listen_setting(const char *setting)
{
	int error;

	if (!strcmp(setting, "0"))
		return;
	error = strcmp(setting, "1") ? -EINVAL : cputrace_listen();
	if (error)
		host_warn(error, LISTEN_VARIABLE "=%s: %s", setting,
			  error == -EINVAL ? "it must be 0 or 1" : error_text(-error));
}

static AT_LAUNCH void launch(void)
{
	const char *dump = host_setting(DUMP_VARIABLE), *listen = host_setting(LISTEN_VARIABLE);
	int saved_errno = errno;
	int error;

	pthread_atfork(before_fork, in_parent, in_child);
	error = dump ? plan_exit_dump(dump) : 0;
	if (error)
		host_warn(error, DUMP_VARIABLE "=%s: %s", dump, error_text(-error));
	if (listen)
		apply_listen_setting(listen);
	errno = saved_errno;
}

/*
 * Other threads may still be inside scopes, so their memory stays. The shared
 * library is never unloaded, but a plugin that holds the static one can be.
 */
static AT_EXIT void finish(void)
{
	struct host_state host;

	/* A signal handler has called exit() in the middle of the library. */
	if (registry_lock())
		return;
	registry_unlock();
	cputrace_unlisten();
	if (exit_dump.path) {
		host_protect(&host);
		write_exit_dump();
		host_restore(&host);
	}
	free(exit_dump.directory);
	free(exit_dump.path);
	registry_unload();
}
