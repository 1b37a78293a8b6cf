// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "program.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_KILLED 128

/*
 * The child waits for a byte on @gate. If exec fails it sends errno back; else exec closes @gate.
 */
static void wait_and_exec(int gate, char **argv, const sigset_t *mask)
{
	char go;
	int err;

	sigprocmask(SIG_SETMASK, mask, NULL);
	if (read(gate, &go, 1) != 1)
		_exit(STATUS_CANNOT_RUN);
	execvp(argv[0], argv);
	err = errno;
	send(gate, &err, sizeof(err), MSG_NOSIGNAL);
	_exit(err == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int program_hold(struct program *program, char **argv, const sigset_t *mask)
{
	int gate[2];
	pid_t pid;

	/* If SIGCHLD was inherited as ignored, the kernel would discard the child's status. */
	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		return fail("cannot start '%s': %s", argv[0], strerror(errno));
	pid = fork();
	if (!pid) {
		close(gate[0]);
		wait_and_exec(gate[1], argv, mask);
	}
	close(gate[1]);
	if (pid < 0) {
		print_error("cannot start '%s': %s", argv[0], strerror(errno));
		close(gate[0]);
		return -1;
	}
	*program = (struct program){ .pid = pid, .name = argv[0], .gate = gate[0] };
	return 0;
}

static void collect(struct program *program, int flags)
{
	int status;

	if (wait4(program->pid, &status, flags, &program->usage) != program->pid)
		return;
	program->ended = true;
	program->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	program->status = program->signal ? STATUS_KILLED + program->signal : WEXITSTATUS(status);
}

int program_release(struct program *program)
{
	ssize_t got;
	int err;

	program->ran = true;
	send(program->gate, "", 1, MSG_NOSIGNAL);
	got = read(program->gate, &err, sizeof(err));
	close(program->gate);
	if (got != sizeof(err))
		return 0;
	collect(program, 0);
	return fail("cannot run '%s': %s", program->name, strerror(err));
}

void program_cancel(struct program *program)
{
	if (!program->pid || program->ran)
		return;
	close(program->gate);
	collect(program, 0);
}

bool program_runs(struct program *program)
{
	if (!program->ran)
		return false;
	if (!program->ended)
		collect(program, WNOHANG);
	return !program->ended;
}
