// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "system.h"

static pid_t tie_to_parent(pid_t child)
{
	if (!child)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return child;
}

pid_t fork_child(void)
{
	return tie_to_parent(must(fork(), "fork"));
}

pid_t fork_with_pid(pid_t pid)
{
	struct clone_args arguments = {
		.exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&pid,
		.set_tid_size = 1,
	};

	return tie_to_parent(must(syscall(SYS_clone3, &arguments, sizeof(arguments)), "clone3"));
}

pid_t fork_held(void)
{
	pid_t child = fork_child();

	if (child)
		await_hold(child);
	else
		hold();
	return child;
}

void hold(void)
{
	kill(getpid(), SIGSTOP);
}

void await_hold(pid_t child)
{
	int status;

	must(waitpid(child, &status, WUNTRACED), "waitpid");
	if (!WIFSTOPPED(status))
		fail("child %d ended early, with status %#x", child, status);
}

void resume(pid_t child)
{
	must(kill(child, SIGCONT), "kill");
}

static bool wait_for_success(pid_t child, int options)
{
	int status;

	if (!must(waitpid(child, &status, options), "waitpid"))
		return false;
	if (status)
		fail("child %d ended with status %#x", child, status);
	return true;
}

void reap(pid_t child)
{
	wait_for_success(child, 0);
}

bool try_reap(pid_t child)
{
	return wait_for_success(child, WNOHANG);
}

void kill_child(pid_t child)
{
	int status;

	must(kill(child, SIGKILL), "kill");
	must(waitpid(child, &status, 0), "waitpid");
	if (WIFEXITED(status) && WEXITSTATUS(status))
		fail("child %d had failed", child);
}

static int exit_at_once(void *unused)
{
	(void)unused;
	_exit(0);
}

void fork_storm(int count)
{
	static _Alignas(16) char stack[16384];
	/* Sharing all that can be shared makes a process several times cheaper. */
	const int flags = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | SIGCHLD;

	while (count--)
		reap(must(clone(exit_at_once, stack + sizeof(stack), flags, NULL), "clone"));
}

pid_t start_hog(int cpu, const char *name)
{
	pid_t child = fork_child();

	if (!child) {
		pin(cpu);
		set_comm(name);
		hold();
		for (;;)
			;
	}
	await_hold(child);
	resume(child);
	return child;
}

const char *run_program(const char *const argv[])
{
	const char *output;
	int ends[2], status;
	pid_t child;

	must(pipe2(ends, O_CLOEXEC), "pipe");
	child = fork_child();
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		dup2(ends[1], STDERR_FILENO);
		must(execvp(argv[0], (char *const *)argv), argv[0]);
	}
	close(ends[1]);
	output = read_all(ends[0]);
	close(ends[0]);
	must(waitpid(child, &status, 0), "waitpid");
	if (status)
		fail("%s ended with status %#x:\n%s", argv[0], status, output);
	return output;
}

void set_comm(const char *name)
{
	must(prctl(PR_SET_NAME, name), "prctl");
}

void *shared_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		fail("no shared memory");
	return memory;
}
