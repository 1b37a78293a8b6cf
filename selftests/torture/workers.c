// SPDX-License-Identifier: GPL-2.0
/* The workers, and whether each still gets anywhere. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "torture.h"

/* For one step. An emulated debug kernel on a busy host can be a thousand times slower. */
#define STALL_SECONDS	600
#define FAILURES_MAX	50

struct worker {
	const struct job *job;	/* NULL in a free place */
	pid_t pid;
	long long since_ns;
	char doing[256];
};

/* Only one process at a time starts or stops workers. */
static struct pool {
	struct worker workers[24];
	int failures;
} *pool;

/* A worker's children report in its name. */
static struct worker *self;

void open_pool(void)
{
	pool = shared_memory(sizeof(*pool));
}

pid_t fork_tied(void)
{
	pid_t parent = getpid(), child = fork_child();

	/* The parent died before the child had asked to die with it. */
	if (!child && getppid() != parent)
		_exit(0);
	return child;
}

void progress(const char *next)
{
	__atomic_store_n(&self->since_ns, now_ns(), __ATOMIC_RELAXED);
	snprintf(self->doing, sizeof(self->doing), "%s", next);
}

static struct worker *find_worker(pid_t pid)
{
	for (int i = 0; i < COUNT_OF(pool->workers); i++)
		if (pool->workers[i].pid == pid)
			return &pool->workers[i];
	fail("no place in the crew has the id %d", pid);
}

static void vacate(struct worker *worker)
{
	worker->pid = 0;
	worker->job = NULL;
}

pid_t start_worker(const struct job *job, unsigned int *seed)
{
	unsigned int own_seed = random_below(seed, 1 << 24);
	struct worker *worker = find_worker(0);
	pid_t child;

	/* Taken before the fork, since the child may start workers at once. */
	worker->since_ns = now_ns();
	worker->job = job;
	worker->pid = -1;
	child = fork_tied();
	if (child) {
		worker->pid = child;
		return child;
	}
	for (self = worker;;) {
		progress("");
		job->step(&own_seed);
	}
}

void count_failure(const char *what)
{
	note("FAILURE: %s", what);
	__atomic_add_fetch(&pool->failures, 1, __ATOMIC_RELAXED);
}

static void count_death(const struct worker *worker, int status)
{
	count_failure(format("%s ended with status %#x at: %s", worker->job->name, status,
			     worker->doing));
	if (failures() > FAILURES_MAX)
		fail("too many failures");
}

void stop_workers(const struct job *jobs, int nr_jobs)
{
	for (int i = 0; i < COUNT_OF(pool->workers); i++) {
		struct worker *worker = &pool->workers[i];
		int status;

		if (worker->job < jobs || worker->job >= jobs + nr_jobs)
			continue;
		must(kill(worker->pid, SIGKILL), "kill");
		must(waitpid(worker->pid, &status, 0), "waitpid");
		if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
			count_death(worker, status);
		vacate(worker);
	}
}

/* A long run is worth more if it goes on, to show whether a failure comes again. */
void replace_failed_workers(unsigned int *seed)
{
	int status;
	pid_t child;

	while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
		struct worker *worker = find_worker(child);
		const struct job *job = worker->job;

		count_death(worker, status);
		vacate(worker);
		start_worker(job, seed);
	}
}

int failures(void)
{
	return pool->failures;
}

static long long idle_seconds(const struct worker *worker)
{
	return (now_ns() - __atomic_load_n(&worker->since_ns, __ATOMIC_RELAXED)) / SECOND;
}

long long longest_step(void)
{
	long long longest = 0;

	for (int i = 0; i < COUNT_OF(pool->workers); i++)
		if (pool->workers[i].job && idle_seconds(&pool->workers[i]) > longest)
			longest = idle_seconds(&pool->workers[i]);
	return longest;
}

const char *first_workers_step(void)
{
	return format("%.80s", pool->workers[0].doing);
}

bool worker_has_stalled(void)
{
	return longest_step() > STALL_SECONDS;
}

void print_workers(void)
{
	for (int i = 0; i < COUNT_OF(pool->workers); i++) {
		const struct worker worker = pool->workers[i];
		char stack[1024] = "";
		int fd;

		if (!worker.job)
			continue;
		fd = open(format("/proc/%d/stack", worker.pid), O_RDONLY);
		note("%s (%d), for %lld s: %s\n%s", worker.job->name, worker.pid,
		     idle_seconds(&worker), worker.doing,
		     read(fd, stack, sizeof(stack) - 1) > 0 ? stack : "");
		close(fd);
	}
}
