// SPDX-License-Identifier: GPL-2.0
/*
 * User stacks by unwind tables, taken in samples, NMIs, the scheduler and the allocator, while
 * threads map and unmap code, processes exec and exit, and tables come and go. It runs for a tenth
 * of TORTURE_SECONDS.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "own_table.h"

#define PAGE 4096L

/* Calls its argument, and so puts a caller into memory that another thread is changing. */
#ifdef __x86_64__
static const uint8_t call_code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
static const uint32_t call_code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif

static struct table table;
static bool stopping;
static char *shared_code;

static bool goes_on(void)
{
	return !__atomic_load_n(&stopping, __ATOMIC_RELAXED);
}

static char *map_code(int fd, char *where)
{
	char *code = mmap(where, 3 * PAGE, PROT_READ | PROT_EXEC,
			  MAP_PRIVATE | (where ? MAP_FIXED : 0), fd, 0);

	must(code == MAP_FAILED ? -1 : 0, "mapping code");
	return code;
}

static int make_code_file(void)
{
	int fd = must(memfd_create("code", MFD_CLOEXEC), "a file");

	must(pwrite(fd, call_code, sizeof(call_code), PAGE), "writing code");
	must(ftruncate(fd, 3 * PAGE), "sizing the file");
	return fd;
}

/* Each file, its table and its mapping end in another order. */
static void *replace_code(void *unused)
{
	for (unsigned int seed = gettid(); goes_on();) {
		int fd = make_code_file(), held = give(fd, table);

		map_code(fd, shared_code);
		close(fd);
		mprotect(shared_code + random_below(&seed, 2) * 2 * PAGE, PAGE, PROT_READ);
		sleep_ms(random_below(&seed, 4));
		close(held);
	}
	return NULL;
}

static void take_hits(void)
{
	run(LOAD_HIT, 2, .context = HAVE_NMI ? LOAD_NMI : LOAD_IRQ);
	sched_yield();
}

static void *run_code(void *unused)
{
	while (goes_on())
		((void (*)(void (*)(void)))(shared_code + PAGE))(take_hits);
	return NULL;
}

static void *start_processes(void *unused)
{
	while (goes_on()) {
		pid_t child = fork_child();

		if (!child)
			must(execlp("true", "true", NULL), "true");
		reap(child);
		fork_storm(2);
	}
	return NULL;
}

TEST_F_TIMEOUT(module, walks_amid_changing_mappings_and_tables, 3600)
{
	static void *(*const jobs[])(void *) = {
		replace_code, replace_code, run_code, start_processes,
	};
	static const char *const sources[] = {
		"cpu-clock hz=250", HIT, "sched:sched_switch", "kmem:kmem_cache_free",
		"sched:sched_process_fork",
	};
	long long length = atoll(getenv("TORTURE_SECONDS") ?: "300") * SECOND / 10;
	long long complete[COUNT_OF(sources)] = {}, before = settled_bytes(), start = now_ns();
	int own = give(open_self(), table = own_table()), session = open_private();
	pthread_t threads[COUNT_OF(jobs)];

	shared_code = map_code(make_code_file(), NULL);
	take_hits();
	for (int i = 0; i < COUNT_OF(sources); i++)
		command(session, "count %s name=%c by=ustack rows=256", sources[i], 'a' + i);
	for (int i = 0; i < COUNT_OF(jobs); i++)
		pthread_create(&threads[i], NULL, jobs[i], NULL);
	while (now_ns() < start + length || !complete[0] || !complete[1] || !complete[2]) {
		json_t *snapshot;

		sleep_ms(500);
		snapshot = dump(session, "reset");
		for (int i = 0; i < COUNT_OF(sources); i++)
			complete[i] += ends(event(snapshot, (char[]){ 'a' + i, 0 }), "complete");
		json_decref(snapshot);
		keep_waiting(start + length, "whole stacks");
	}
	__atomic_store_n(&stopping, true, __ATOMIC_RELAXED);
	for (int i = 0; i < COUNT_OF(jobs); i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < COUNT_OF(sources); i++)
		note("%s: %lld whole stacks", sources[i], complete[i]);
	close(session);
	close(own);
	EXPECT_EQ(before, settled_bytes());
}

TEST_HARNESS_MAIN
