// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <sanitizer/lsan_interface.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "check.h"

int64_t figure_of(json_object *object, const char *path)
{
	json_object *found;

	if (!object || json_pointer_get(object, path, &found))
		return NO_FIGURE;
	return found ? json_object_get_int64(found) : NULL_FIGURE;
}

static void require(bool condition, json_object *event, const char *rule)
{
	if (!condition)
		errx(1, "%s does not hold in %s", rule, json_object_to_json_string(event));
}

static int64_t sum_members(json_object *event, const char *key)
{
	struct json_object_iter member;
	int64_t sum = 0;

	require(json_object_object_get(event, key), event, key);
	json_object_object_foreachC(json_object_object_get(event, key), member)
		sum += json_object_get_int64(member.val);
	return sum;
}

static void check_time(json_object *event, json_object *time, int64_t count)
{
	static const char *const rising[] = { "/min", "/p50", "/p90", "/p99", "/max", "/sum" };
	json_object *buckets = json_object_object_get(time, "hist");
	int64_t calls = 0, lowest = 0, highest = 0;

	for (size_t i = 0; i < json_object_array_length(buckets); i++) {
		json_object *bucket = json_object_array_get_idx(buckets, i);

		calls += figure_of(bucket, "/count");
		lowest += figure_of(bucket, "/count") * figure_of(bucket, "/min");
		highest += figure_of(bucket, "/count") * figure_of(bucket, "/max");
	}
	require(calls == count, event, "count = sum(hist)");
	require(lowest <= figure_of(time, "/sum") && figure_of(time, "/sum") <= highest, event,
		"the histogram brackets the sum");
	for (int i = 0; i < 5; i++)
		require(figure_of(time, rising[i]) <= figure_of(time, rising[i + 1]), event,
			"min <= percentiles <= max <= sum");
}

bool hits_add_up(json_object *event)
{
	return figure_of(event, "/hits") == figure_of(event, "/count") +
	       figure_of(event, "/filtered") + figure_of(event, "/open") +
	       sum_members(event, "lost");
}

static void check_invariants(json_object *event)
{
	int64_t count = figure_of(event, "/count");
	json_object *time;

	require(hits_add_up(event), event, "the hits equation");
	require(count == sum_members(event, "cpus"), event, "count = sum(cpus)");
	require(figure_of(event, "/rows/0/count") == (count ?: NO_FIGURE), event, "count = row");
	if (!json_pointer_get(event, VALUES "time_ns", &time))
		check_time(event, time, count);
}

json_object *parse_dump(const char *text)
{
	json_tokener *tokener = json_tokener_new();
	json_object *dump, *events;

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	dump = text ? json_tokener_parse_ex(tokener, text, strlen(text)) : NULL;
	json_tokener_free(tokener);
	if (figure_of(dump, "/version") != 1 || !json_object_object_get_ex(dump, "events", &events))
		errx(1, "not a dump: %s", text ?: "(none)");
	for (size_t i = 0; i < json_object_array_length(events); i++)
		check_invariants(json_object_array_get_idx(events, i));
	return dump;
}

json_object *take_dump(unsigned int flags, const char *glob)
{
	char *text = cputrace_dump_string(CPUTRACE_JSON | flags, glob, NULL);
	json_object *dump = parse_dump(text);

	free(text);
	return dump;
}

json_object *find_event(json_object *dump, const char *name)
{
	json_object *events = json_object_object_get(dump, "events");

	for (size_t i = 0; i < json_object_array_length(events); i++) {
		json_object *event = json_object_array_get_idx(events, i);

		if (!strcmp(json_object_get_string(json_object_object_get(event, "name")), name))
			return event;
	}
	return NULL;
}

int64_t figure(const char *scope, const char *path)
{
	json_object *dump = take_dump(0, scope);
	int64_t number = figure_of(find_event(dump, scope), path);

	json_object_put(dump);
	return number;
}

bool dump_holds(unsigned int format, const char *text)
{
	char *dump = cputrace_dump_string(format, NULL, NULL);
	bool holds = dump && strstr(dump, text);

	free(dump);
	return holds;
}

void pass_through(const char *name, unsigned int flags)
{
	CPUTRACE_SCOPE_DYNAMIC(name, flags);
}

void nap(void)
{
	struct rusage before, after;

	getrusage(RUSAGE_THREAD, &before);
	do {
		usleep(2000);
		getrusage(RUSAGE_THREAD, &after);
	} while (after.ru_nvcsw == before.ru_nvcsw);
}

int64_t clock_now(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000 * MS + now.tv_nsec;
}

int count_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	if (!folder)
		err(1, "/proc/self/fd");
	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

int count_perf_pages(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[512];
	int count = 0;

	if (!maps)
		err(1, "/proc/self/maps");
	while (fgets(line, sizeof(line), maps))
		count += !!strstr(line, "[perf_event]");
	fclose(maps);
	return count;
}

size_t heap_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

bool leaked(void)
{
#ifdef __SANITIZE_ADDRESS__
	return __lsan_do_recoverable_leak_check();
#else
	return false;
#endif
}

pthread_t start_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, argument);
	if (errno)
		err(1, "pthread_create");
	return thread;
}

void run_thread(void *(*function)(void *), void *argument)
{
	pthread_join(start_thread(function, argument), NULL);
}

int wait_for_child(pid_t child)
{
	int status;

	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "fork or waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	if (!file || fputs(text, file) < 0 || fclose(file))
		err(1, "%s", path);
}

void forbid_system_call(int number, int error)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K,
			 error ? SECCOMP_RET_ERRNO | error : SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(1, "seccomp");
}

/* A machine without a usable vDSO makes these two for any program. */
static bool is_counted_entry(pid_t child)
{
	struct __ptrace_syscall_info call = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call);
	if (call.op != PTRACE_SYSCALL_INFO_ENTRY || call.entry.nr == SYS_getcpu ||
	    call.entry.nr == SYS_exit_group)
		return false;
	return call.entry.nr != SYS_clock_gettime || call.entry.args[0] != CLOCK_MONOTONIC;
}

int count_system_calls(void (*function)(void))
{
	pid_t child = fork();
	int status, count = 0;

	if (!child) {
		function();
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		kill(getpid(), SIGSTOP);
		function();
		_exit(0);
	}
	if (waitpid(child, &status, WUNTRACED) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL))
		err(1, "ptrace");
	while (WIFSTOPPED(status) && (WSTOPSIG(status) == SIGSTOP || WSTOPSIG(status) & 0x80)) {
		count += is_counted_entry(child);
		ptrace(PTRACE_SYSCALL, child, NULL, NULL);
		waitpid(child, &status, 0);
	}
	if (status)
		errx(1, "the traced child ended with status %#x", status);
	return count;
}
