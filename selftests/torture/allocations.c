// SPDX-License-Identifier: GPL-2.0
/*
 * Each allocation of a command, an open or the module's load fails in turn. The
 * act then works whole, or gives ENOMEM and changes nothing. Most tables are
 * small, which keeps the rounds few.
 */
#include <sys/resource.h>

#include "harness.h"
#include "injection.h"
#include "leaks.h"

#define ALLOCATION_TEST(name)	TEST_F_TIMEOUT(module, name, 900)

/* What the shared session holds beforehand. No other event's name starts with an o. */
#define OLD_EVENTS \
	"count " OTHER " name=old_plain\n" \
	"count " OTHER " name=old_keyed by=$arg1,func,stack hist=$arg2 rows=4\n" \
	"scope anchor:ctload_block name=old_scope by=comm rows=2 max_open=8\n"
#define NEW_EVENTS	"[!o]*"

/* One act, and what is expected of it. */
struct trial {
	const char *line;
	/* Checks what an act that succeeded did, and undoes it. */
	void (*after_success)(const struct trial *trial, const char *text);
	const char *reference;	/* what the act gives when nothing fails */
	const char *failure;	/* which allocation is failing */
	int session;
};

static long (*probed_function)(long argument) = user_function;

static void hit_everything(void)
{
	static const enum load_action actions[] = {
		LOAD_HIT, LOAD_OTHER, LOAD_PAIR, LOAD_CALL, LOAD_ANCHOR, LOAD_BLOCK, LOAD_OBJECT,
	};

	for (int i = 0; i < COUNT_OF(actions); i++)
		run(actions[i], 3, .keys = 3, .step = 100);
	call_getppid(1);
	probed_function(1);
	sleep_ms(1);
}

static void fill_old_events(int session)
{
	command(session, "start");
	hit_everything();
	command(session, "stop");
}

static int prepare_session(void)
{
	int session = open_shared();

	command(session, OLD_EVENTS);
	fill_old_events(session);
	allow_failures(0);
	return session;
}

static const char *script(void)
{
	return read_file(DEBUGFS "control");
}

/* All that can be seen of a stopped session. The caller frees it. */
static char *state_of(int session)
{
	const char *commands = script();

	return strdup(format("%s%s", commands, ask(session, "dump json")));
}

static void expect_text(const struct trial *trial, const char *expected, const char *got)
{
	if (strcmp(expected, got))
		fail("'%s' with %s: expected\n%s\nbut got\n%s", trial->line, trial->failure,
		     expected, got);
}

/* EFAULT: the copy from or to the caller was what failed. */
static void expect_shortage(const struct trial *trial, int err, bool struck)
{
	if (!struck || (err != ENOMEM && err != EFAULT))
		fail("'%s' with %s gave %s", trial->line, trial->failure, strerror(err));
}

static void expect_bytes(const struct trial *trial, long long bytes)
{
	for (long long since = now_ns(); used_bytes() != bytes;)
		keep_waiting(since, format("used_bytes to return to %lld after '%s' with %s", bytes,
					   trial->line, trial->failure));
}

/* Returns whether the write got as far as the nth allocation. */
static bool write_failing(struct trial *trial, int nth, enum shortage shortage, int *errors)
{
	char *before = state_of(trial->session), *text, *after;
	bool struck;
	int err;

	trial->failure = repeat(describe_failure(nth, shortage), 1);
	remember_command(trial->line);
	fail_from(nth, shortage);
	err = write(trial->session, trial->line, strlen(trial->line)) < 0 ? errno : 0;
	struck = !stop_failing();
	text = strdup(reply(trial->session));
	if (err) {
		expect_shortage(trial, err, struck);
		after = state_of(trial->session);
		expect_text(trial, before, after);
		free(after);
		++*errors;
	} else {
		trial->after_success(trial, text);
	}
	free(text);
	free(before);
	return struck;
}

static void try_each_allocation(struct trial *trial)
{
	/* A failed "dump reset" keeps its numbers, and their memory, until one succeeds. */
	bool keeps_buffers = starts_with(trial->line, "dump") && has(trial->line, "reset");
	long long bytes = used_bytes(), since = now_ns();
	int rounds = 0, errors = 0;

	for (int shortage = ONCE; shortage < SHORTAGES; shortage++) {
		for (int nth = 1; write_failing(trial, nth, shortage, &errors); nth++, rounds++)
			if (!keeps_buffers)
				expect_bytes(trial, bytes);
		expect_bytes(trial, bytes);
	}
	note("%3d failures, %3d errors, %2lld s: %.70s", rounds, errors,
	     (now_ns() - since) / SECOND, trial->line);
	if (!errors)
		fail("'%s' never failed", trial->line);
}

static bool all_have_hits(int session)
{
	json_t *snapshot = dump(session, NEW_EVENTS);
	bool all = true;

	for (int i = 0; i < length(snapshot, "events"); i++)
		all = all && number(snapshot, format("events/%d/hits", i));
	json_decref(snapshot);
	return all;
}

/* An event that got over a failure must be all there, and must hear its source. */
static void after_add(const struct trial *trial, const char *text)
{
	long long since = now_ns();

	expect_text(trial, trial->reference, script());
	if (!has(trial->line, " wait") && !has(trial->line, " on_exec")) {
		command(trial->session, "start " NEW_EVENTS);
		for (hit_everything(); !all_have_hits(trial->session); hit_everything())
			keep_waiting(since, format("hits of '%s' with %s", trial->line,
						   trial->failure));
	}
	command(trial->session, "remove " NEW_EVENTS);
}

static void try_adding(int session, const char *line)
{
	struct trial trial = { .line = strdupa(line), .after_success = after_add };

	trial.session = session;
	command(session, "%s", trial.line);
	trial.reference = strdupa(script());
	command(session, "remove " NEW_EVENTS);
	settled_bytes();
	try_each_allocation(&trial);
}

ALLOCATION_TEST(tracepoints)
{
	int session = prepare_session();

	try_adding(session, "count " HIT);
	try_adding(session, "count ctload:ctload_[be]*");
	try_adding(session, "count " PLUG " wait name=waiting");
	try_adding(session, "count syscalls:sys_enter_getppid by=pid rows=1");
	try_adding(session, "count " HIT " by=pid cpus=0");
	try_adding(session, "count " HIT " by=key,stack hist=value sum=cpu rows=2 "
		   "if key < 9 && (func != x || comm ~ \"a*\") && cpu & CPUS{0-1}");
}

ALLOCATION_TEST(targets)
{
	int session = prepare_session();

	try_adding(session, format("count " HIT " tid=%d cgroup=/ cpus=0-1 mode=kernel", gettid()));
	try_adding(session, format("count " HIT " pid=%d on_exec", getpid()));
}

ALLOCATION_TEST(an_address_that_is_worked_out)
{
	try_adding(prepare_session(), "count " HIT " by=+0($current + pid % 8):u8 rows=2");
}

ALLOCATION_TEST(samples)
{
	int session = prepare_session();

	/* So that one CPU's perf event can fail after another's was made. */
	set_cpu(1, true);
	try_adding(session, "count cpu-clock hz=200 by=func rows=2");
	try_adding(session, "count context-switches period=1");
}

/* Another's probe on the function spares each round the slow work of ftrace. */
static void share_function(const char *function)
{
	add_dynamic_event("kprobe_events", "cttorture/keeper", function);
	change_setting(event_file("cttorture:keeper", "enable"), 1);
}

ALLOCATION_TEST(kernel_functions)
{
	int session = prepare_session();

	share_function("ctload_call");
	try_adding(session, "count kprobe:ctload_call");
	try_adding(session, "count kretprobe:ctload_call");
	try_adding(session, "scope ctload_call rows=1 max_open=4");
	try_adding(session, "count cttorture:keeper");
}

ALLOCATION_TEST(sets_and_logs)
{
	int session = prepare_session();

	share_function("ctload_call");
	try_adding(session, "count kprobe:ctload_call,ctload_inspect by=$arg2:u8 rows=2");
	try_adding(session, "scope ctload_call,ctload_inspect rows=1 max_open=4");
	try_adding(session, "log " HIT " show=comm,func ring_kb=64");
}

/* Marks the workers of high priority that are bound to no CPU, among which are the module's. */
static void mark_workers(const char *mark)
{
	for (int pid = 2; pid < 32768; pid++) {
		char name[32] = "";
		int fd;

		errno = 0;
		if (getpriority(PRIO_PROCESS, pid) != -20 || errno)
			continue;
		fd = open(format("/proc/%d/comm", pid), O_RDONLY);
		if (read(fd, name, sizeof(name) - 1) > 0 && starts_with(name, "kworker/u"))
			try_write_file(format("/proc/%d/make-it-fail", pid), mark);
		close(fd);
	}
}

ALLOCATION_TEST(growth_that_fails_at_random_loses_nothing)
{
	int session = session_with("count " HIT " by=$arg1:u64");
	long long made = 0, seen = 0, unplaced = 0;

	allow_failures(0);
	change_setting("/sys/kernel/debug/failslab/probability", 60);
	mark_workers("1");
	for (int round = 0; round < 12; round++) {
		json_t *snapshot;

		set_cpu(1, round % 2);
		for (int part = 0; part < 4; part++) {
			made += run(LOAD_HIT, 500, .key = made, .keys = 500);
			sleep_ms(20);
		}
		snapshot = dump(session, "reset");
		seen += count(event(snapshot, HIT));
		unplaced += count_with(event(snapshot, HIT), "(other)");
		json_decref(snapshot);
		if (round % 2)
			command(session, "reset\nreset");
	}
	mark_workers("0");
	note("%lld of %lld hits found no row", unplaced, made);
	EXPECT_EQ(made, seen);
	EXPECT_GT(unplaced, 0);
}

/*
 * Makes probed_function a copy in a file of tmpfs, and gives its place. The module reads
 * the file, and a guest's 9p never recovers from a failed allocation.
 */
static const char *copy_user_function(void)
{
	char *original = strdup(user_place(user_function)), *offset = strrchr(original, ':');
	char *text;
	int fd;

	*offset++ = '\0';
	run_program((const char *[]){ "cp", original, SCRATCH "/program", NULL });
	fd = must(open(SCRATCH "/program", O_RDONLY), "open");
	text = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (text == MAP_FAILED)
		fail("cannot map the copy: %s", strerror(errno));
	probed_function = (void *)(text + strtol(offset, NULL, 0));
	return strdup(format(SCRATCH "/program:%s", offset));
}

ALLOCATION_TEST(user_functions)
{
	const char *place = copy_user_function();
	int session = prepare_session();

	try_adding(session, format("count uprobe:%s", place));
	try_adding(session, format("scope uprobe:%s rows=1 max_open=4", place));
	try_adding(session, format("count uretprobe:%s returns=none jumps=%s cgroup=/", place,
				   strrchr(place, ':') + 1));
}

ALLOCATION_TEST(scopes)
{
	int session = prepare_session();

	try_adding(session, "scope " PAIR " match=$arg1 by=end.cpu rows=2 max_open=4");
	try_adding(session, "scope anchor:ctload_region rows=1 max_open=4 "
		   "counters=cpu-time,cycles,page-faults");
	try_adding(session, "scope task:runq rows=1 max_open=64");
}

static void after_dump(const struct trial *trial, const char *text)
{
	expect_text(trial, trial->reference, text);
}

static void after_reset(const struct trial *trial, const char *text)
{
	json_t *snapshot = dump(trial->session, "");

	for (int i = 0; i < length(snapshot, "events"); i++)
		if (number(snapshot, format("events/%d/hits", i)))
			fail("'%s' with %s left hits", trial->line, trial->failure);
	json_decref(snapshot);
	fill_old_events(trial->session);
}

ALLOCATION_TEST(dumps)
{
	static const char *const lines[] = {
		"dump", "dump json", "dump open", "dump json open", "dump old_k* counter=$arg2",
	};
	struct trial trial = { .session = prepare_session(), .after_success = after_dump };

	command(trial.session, "scope " PAIR " by=$arg1 rows=4 max_open=8\nstart");
	run(LOAD_BEGIN, 1);
	command(trial.session, "stop");
	for (int i = 0; i < COUNT_OF(lines); i++) {
		trial.line = lines[i];
		trial.reference = strdupa(ask(trial.session, lines[i]));
		try_each_allocation(&trial);
	}
}

ALLOCATION_TEST(resets)
{
	static const char *const lines[] = { "reset", "dump reset", "dump json reset" };
	struct trial trial = { .session = prepare_session(), .after_success = after_reset };

	for (int i = 0; i < COUNT_OF(lines); i++) {
		trial.line = lines[i];
		try_each_allocation(&trial);
	}
}

ALLOCATION_TEST(dump_with_reset_of_a_running_event_loses_nothing)
{
	static const char line[] = "dump json reset";
	int session = session_with("count " HIT " by=$arg1,func hist=$arg1 rows=4");
	long long made = 0, seen = 0;

	allow_failures(0);
	for (int shortage = ONCE; shortage < SHORTAGES; shortage++) {
		for (int nth = 1, left = 0; !left; nth++) {
			ssize_t written;

			made += run(LOAD_HIT, 100, .keys = 10);
			fail_from(nth, shortage);
			written = write(session, line, strlen(line));
			left = stop_failing();
			if (written > 0)
				seen += count(event(parse_snapshot(reply(session), true), HIT));
		}
	}
	EXPECT_GT(made, 800);
	EXPECT_EQ(made, seen);
}

/* Its reference is the script afterwards, and the commands below put the session back. */
static void after_steering(const struct trial *trial, const char *text)
{
	expect_text(trial, trial->reference, script());
	command(trial->session, "session shared\nremove *\nstop\n" OLD_EVENTS);
}

ALLOCATION_TEST(other_verbs)
{
	static const char *const lines[] = {
		"start", "start old_k*", "stop", "remove old_k*", "remove *", "session shared",
	};
	struct trial trial = { .session = prepare_session(), .after_success = after_steering };

	for (int i = 0; i < COUNT_OF(lines); i++) {
		trial.line = lines[i];
		command(trial.session, "%s", lines[i]);
		trial.reference = strdupa(script());
		after_steering(&trial, "");
		settled_bytes();
		try_each_allocation(&trial);
	}
}

/* Opens the file, writes the line if there is one, and reads. Returns 0 or an errno. */
static int use_file(const char *path, const char *line, char *text, size_t size)
{
	int fd = open(path, line ? O_RDWR : O_RDONLY), err;
	ssize_t got = fd;

	if (got >= 0 && line)
		got = write(fd, line, strlen(line));
	if (got >= 0)
		got = read(fd, text, size - 1);
	err = got < 0 ? errno : 0;
	text[err ? 0 : got] = '\0';
	if (fd >= 0)
		close(fd);
	return err;
}

static void try_using_file(const char *path, const char *line)
{
	static char reference[65536], text[65536];
	struct trial trial = { .line = path };
	long long bytes = used_bytes();
	int errors = 0;

	if (use_file(path, line, reference, sizeof(reference)))
		must(-1, path);
	for (int shortage = ONCE; shortage < SHORTAGES; shortage++) {
		for (int nth = 1, left = 0; !left; nth++) {
			int err;

			fail_from(nth, shortage);
			err = use_file(path, line, text, sizeof(text));
			left = stop_failing();
			trial.failure = describe_failure(nth, shortage);
			errors += !!err;
			if (err)
				expect_shortage(&trial, err, !left);
			else
				expect_text(&trial, reference, text);
		}
	}
	expect_bytes(&trial, bytes);
	note("%3d errors: %s", errors, path);
	if (!errors)
		fail("%s never failed", path);
}

ALLOCATION_TEST(files)
{
	int session = prepare_session();
	const char *before = state_of(session);

	EXPECT_TRUE(refused(session, "count nothing:at_all", ENOENT, "unknown"));
	try_using_file(DEBUGFS "errors", NULL);
	try_using_file(DEBUGFS "profile", NULL);
	try_using_file(DEBUGFS "profile.json", NULL);
	try_using_file(DEBUGFS "control", NULL);
	try_using_file(DEVICE, NULL);
	try_using_file(DEVICE, "session shared\ndump");
	try_using_file(DEBUGFS "control", "session private\nstop");
	EXPECT_STREQ(before, state_of(session));
}

/* The kernel's convention is to go on without debugfs files that it could not make. */
static void check_loaded(const struct trial *trial)
{
	int session = session_with("session shared");

	expect_text(trial, trial->reference, event_names(dump(session, "")));
	command(session, "remove *");
	expect_bytes(trial, 0);
	close(session);
	unload_module("cputrace");
}

/* From the last allocation back to the module's first: those before it are the loader's own. */
static void try_loading(const char *parameters, const char *names, enum shortage shortage)
{
	struct trial trial = { .line = parameters, .reference = names };
	int inits = open_tracepoint_counter("module:module_load");
	int last = allocations_of_load(parameters), errors = 0, nth = last;

	for (long long before = -1; read_counter(inits) != before; nth--) {
		int left, err;

		before = read_counter(inits);
		err = load_failing(parameters, nth, shortage, &left);
		trial.failure = repeat(describe_failure(nth, shortage), 1);
		errors += !!err;
		if (!err)
			check_loaded(&trial);
		else if (read_counter(inits) != before)
			expect_shortage(&trial, err, !left);
		if (module_is_loaded("cputrace") || exists(DEVICE) || exists(DEBUGFS))
			fail("a load with %s left something behind", trial.failure);
	}
	note("%3d failures, %3d errors: %s", last - nth, errors, parameters);
	if (errors < 10)
		fail("the module's own allocations were not reached");
}

ALLOCATION_TEST(load)
{
	static const char parameters[] =
		"tracepoints=ctload:ctload_[h]* sample_hz=10 cpus=0 start=0 max_mb=64";

	reload("");
	unload_module("cputrace");
	/* The loader's many single pages would shift the numbering from one load to the next. */
	allow_failures(3);
	for (int shortage = ONCE; shortage < SHORTAGES; shortage++)
		try_loading(parameters, "cpu " HIT, shortage);
}

/*
 * Their texts are copied before the init, and the bad max_mb ends the load right
 * after that. It comes first, since the loader gives the last parameter's error.
 */
ALLOCATION_TEST(text_parameters)
{
	static const char parameters[] = "max_mb=0 tracepoints=" HIT " cpus=0";
	int shortages = 0, left;

	reload("");
	unload_module("cputrace");
	allow_failures(3);
	for (int nth = allocations_of_load(parameters); nth && shortages < 2; nth--) {
		int err = load_failing(parameters, nth, ONCE, &left);

		ASSERT_TRUE(err == EINVAL || err == ENOMEM);
		shortages += err == ENOMEM;
	}
	EXPECT_EQ(2, shortages);
}

ALLOCATION_TEST(nothing_leaked)
{
	expect_no_leaks();
}

TEST_HARNESS_MAIN
