// SPDX-License-Identifier: GPL-2.0
/*
 * Generated code against the evaluator. Each random question is added three times, with
 * the kernel's JIT off, on and hardened, and all three must make the same rows of one load.
 *
 * With FUZZ_SECONDS in the environment, the tests share that time, with new seeds.
 */
#include <stdint.h>
#include <time.h>

#include "harness.h"

#define JIT_ENABLE	"/proc/sys/net/core/bpf_jit_enable"
#define JIT_HARDEN	"/proc/sys/net/core/bpf_jit_harden"
#define QUESTIONS	40
#define RANDOM_TESTS	6

/* The runner's own limit still ends a short run that hangs. */
#define RANDOM_TEST(name) TEST_F_TIMEOUT(module, name, 86400)

enum { JIT_OFF, JIT_ON, JIT_HARDENED, MODES };

/* Lists end with NULL. */
struct subject {
	const char *start;
	const char *const *numbers, *const *strings;
	void (*load)(void);
};

static unsigned int seed;

static const char *const constants[] = {
	"0", "1", "2", "3", "7", "31", "32", "63", "64", "65", "255", "1000", "4KiB", "0x7fffffff",
	"0x80000000", "0xffffffff", "0x100000000", "0x7fffffffffffffff", "0x8000000000000000",
	"0xffffffffffffffff", "(-1)", "(-2)", "(-128)", "(-2147483648)", "(-9223372036854775808)",
	NULL,
};

static const char *const operators[] = {
	"+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "==", "!=", "<", "<=", ">", ">=", "&&",
	"||", NULL,
};

static const char *const casts[] = {
	":u8", ":s8", ":u16", ":s16", ":u32", ":s32", ":u64", ":s64", ":x32", ":be16", ":be32",
	":be64", NULL,
};

static const char *const texts[] = {
	"", "a", "odd", "ab", "seven77", "eight888", "fifteen-letters", "sixteen--letters",
	"inner-name", "generated", NULL,
};

static const char *any(const char *const *list)
{
	int count = 0;

	while (list[count])
		count++;
	return list[random_below(&seed, count)];
}

static bool one_in(unsigned int n)
{
	return !random_below(&seed, n);
}

/* Mostly near a power of two, where widths, signs and buckets change. */
static uint64_t any_number(void)
{
	uint64_t bits = (uint64_t)random_below(&seed, 1 << 24) << 40 | random_below(&seed, 1 << 24);
	uint64_t near = (1ULL << random_below(&seed, 64)) + random_below(&seed, 5) - 2;

	if (one_in(3))
		return (int)random_below(&seed, 9) - 4;
	return one_in(4) ? bits * 0x9e3779b97f4a7c15 : one_in(3) ? -near : near;
}

static void put_test(FILE *out, const struct subject *subject)
{
	fprintf(out, "(%s ", any(subject->strings));
	if (one_in(5))
		fprintf(out, "%s (%s))", one_in(2) ? "==" : "!=", any(subject->strings));
	else if (one_in(4))
		fprintf(out, "~ \"%.2s*\")", any(texts));
	else
		fprintf(out, "%s \"%s\")", one_in(2) ? "==" : "!=", any(texts));
}

/* In the pattern, N is a further number and O an operator. */
static void put_number(FILE *out, const struct subject *subject, int depth)
{
	static const char *const patterns[] = {
		"(N O N)", "(N O N)", "(N O N)", "(N O N)", "(N O C)", "(N O C)", "(N O C)",
		"(N ? N : N)", "(!N)", "(~N)", "(- N)", "abs(N)", "min(N, N)", "max(N, C)", "(N)T",
		NULL,
	};

	if (!depth || one_in(4)) {
		if (one_in(8))
			put_test(out, subject);
		else
			fputs(any(one_in(8) ? constants : subject->numbers), out);
		return;
	}
	for (const char *pattern = any(patterns); *pattern; pattern++) {
		if (*pattern == 'N')
			put_number(out, subject, depth - 1);
		else if (strchr("OCT", *pattern))
			fputs(any(*pattern == 'O' ? operators :
				  *pattern == 'C' ? constants :
						    casts),
			      out);
		else
			fputc(*pattern, out);
	}
}

static void put_values(FILE *out, const struct subject *subject, const char *option, int count)
{
	static const char *const suffixes[] = { ".log2", ".buckets=10", ".hex", NULL };
	bool is_key = *option == 'b';

	for (int i = 0; i < count; i++) {
		fprintf(out, i ? "," : " %s=", option);
		if (is_key && one_in(4)) {
			fputs(any(subject->strings), out);
		} else {
			fputc('(', out);
			put_number(out, subject, random_below(&seed, 4));
			fprintf(out, ")%s", is_key && one_in(4) ? any(suffixes) : "");
		}
		fprintf(out, " as %s%d", option, i);
	}
}

/* Copy pieces of the text over others. Most results are refused, and the rest are odd. */
static void mutate(char *text)
{
	unsigned int length = strlen(text);

	for (int i = 0; length > 8 && i <= (int)random_below(&seed, 2); i++)
		memmove(text + random_below(&seed, length - 4),
			text + random_below(&seed, length - 4), 1 + random_below(&seed, 4));
}

static char *any_options(const struct subject *subject, bool mutated)
{
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	put_values(out, subject, "by", one_in(10) ? 8 : random_below(&seed, 4));
	put_values(out, subject, "sum", random_below(&seed, 3));
	put_values(out, subject, "hist", one_in(3));
	if (!ftell(out) || one_in(2)) {
		fputs(" if ", out);
		put_number(out, subject, 1 + random_below(&seed, 4));
	}
	fclose(out);
	if (mutated)
		mutate(text);
	return text;
}

static int try_question(int session, const struct subject *subject, int nth, int mode,
			const char *options)
{
	return try_command(session,
			   format("%s name=%d-%d %s\n", subject->start, nth, mode, options));
}

/* The rows by their keys, without what depends on time. */
static json_t *outcome(const json_t *snapshot, int nth, int mode)
{
	const json_t *one = event(snapshot, format("%d-%d", nth, mode));
	json_t *rows = json_object(), *row;

	if (json_is_true(lookup(one, "jit")) == !mode || !number(one, "hits"))
		fail("question %d in mode %d has no hits, or the wrong kind of code", nth, mode);
	for (int i = 0; (row = nth_row(one, i)); i++) {
		json_object_del(row, "switched");
		json_object_del(lookup(row, "values"), "time_ns");
		json_object_set(rows, key_text(row), row);
	}
	return json_pack("{so sO sO sO sO}", "rows", rows, "hits", lookup(one, "hits"), "filtered",
			 lookup(one, "filtered"), "lost", lookup(one, "lost"), "unmatched",
			 lookup(one, "unmatched"));
}

static void compare_modes(const json_t *snapshot, int nth, const char *options)
{
	json_t *expected = outcome(snapshot, nth, JIT_OFF);

	for (int mode = JIT_ON; mode < MODES; mode++) {
		json_t *got = outcome(snapshot, nth, mode);

		if (!json_equal(expected, got))
			fail("mode %d differs on%s\nevaluated: %.3000s\ngenerated: %.3000s", mode,
			     options, json_dumps(expected, JSON_SORT_KEYS),
			     json_dumps(got, JSON_SORT_KEYS));
		json_decref(got);
	}
	json_decref(expected);
}

static void check_round(const struct subject *subject)
{
	int session = open_private();
	char *options[QUESTIONS];
	json_t *snapshot;

	for (int mode = JIT_OFF; mode < MODES; mode++) {
		write_file(JIT_ENABLE, mode == JIT_OFF ? "0" : "1");
		write_file(JIT_HARDEN, mode == JIT_HARDENED ? "2" : "0");
		for (int i = 0; i < QUESTIONS; i++) {
			for (int tries = 0; mode == JIT_OFF; tries++) {
				options[i] = any_options(subject, i % 4 == 0);
				if (!try_question(session, subject, i, mode, options[i]))
					break;
				if (tries == 1000)
					fail("every question is refused: %s", reply(session));
				free(options[i]);
			}
			if (mode != JIT_OFF && try_question(session, subject, i, mode, options[i]))
				fail("only the evaluator takes%s", options[i]);
		}
	}
	subject->load();
	snapshot = finish(session);
	for (int i = 0; i < QUESTIONS; i++) {
		compare_modes(snapshot, i, options[i]);
		free(options[i]);
	}
	json_decref(snapshot);
	close(session);
}

static void check(struct subject subject)
{
	const char *seconds = getenv("FUZZ_SECONDS");
	long long end = now_ns() + (seconds ? atoll(seconds) * SECOND / RANDOM_TESTS : 0);

	skip_unless(exists(JIT_ENABLE), "needs a kernel with a BPF JIT");
	change_setting(JIT_ENABLE, 1);
	change_setting(JIT_HARDEN, 0);
	set_max_mb(1024);
	set_comm("generated");
	pin(0);
	seed = seconds ? time(NULL) : 1;
	do {
		note("seed %u", seed);
		check_round(&subject);
	} while (now_ns() < end);
}

/* Each hit comes twice, since the first of a row or a bucket takes another path. */
static void load_action(enum load_action action)
{
	for (int i = 0; i < 16; i++)
		run(action, 2, .key = any_number(), .keys = 1, .value = any_number(),
		    .depth = action == LOAD_CALL && i % 4 == 1, .sleep_us = i % 4 == 0);
}

static void load_hits(void) { load_action(LOAD_HIT); }
static void load_objects(void) { load_action(LOAD_OBJECT); }
static void load_pairs(void) { load_action(LOAD_PAIR); }
static void load_calls(void) { load_action(LOAD_CALL); }

static void load_records(void)
{
	for (int i = 0; i < 16; i++) {
		struct load_record record = {
			.u64v = any_number(),
			.s64v = any_number(),
			.u32v = any_number(),
			.s32v = any_number(),
			.u16v = any_number(),
			.s16v = any_number(),
			.u8v = any_number(),
			.s8v = any_number(),
			.address = one_in(2) ? any_number() : 0,
		};
		const char *text = any(texts);

		/* What follows the end of a string must not tell two rows apart. */
		for (int tail = 'x'; tail <= 'y'; tail++) {
			memset(record.text, tail, 32);
			strcpy(record.text, text);
			emit(&record);
		}
	}
}

#define LIST(...) ((const char *const []){ __VA_ARGS__, NULL })

RANDOM_TEST(random_arguments)
{
	static const char *const numbers[] = {
		"$arg1", "$arg2:s64", "$arg1:u8", "$arg1:s8", "$arg2:s16", "$arg2:u16", "$arg1:s32",
		"$arg2:u32", "$arg1:be32", "pid", "tid:s8", "uid", "cpu", "cgroup", "$current",
		NULL,
	};

	check((struct subject){ "count " HIT, numbers, LIST("comm"), load_hits });
}

RANDOM_TEST(random_fields)
{
	static const char *const numbers[] = {
		"u8v", "s8v", "u16v", "s16v", "u32v", "s32v", "u64v", "s64v", "be16v", "be32v",
		"be64v", "s64v:s8", "s8v:s32", "u32v:be16", "+0(label):u8", "+1(pointer):s16",
		"ppid", "period", "common_type", NULL,
	};
	const char *const *strings = LIST("comm", "fixed", "fixed", "dynamic", "relative", "label");

	check((struct subject){ "count " RECORD, numbers, strings, load_records });
}

RANDOM_TEST(random_dereferences)
{
	static const char *const numbers[] = {
		"+0($arg1)", "+8($arg1):s32", "+9($arg1):s8", "+2($arg1):be16",
		"+0(+16($arg1)):u32", "+0(+24($arg1)):u16", "+0($arg6):u8", "+u0($arg1)", "$arg2",
		"$arg5", "$arg6:s64", "+0($arg1 + ($arg2 & 7)):u8", "+0(+16($arg1) + 1):s8",
		"+0($arg1 + ($arg2 > 3 ? 8 / ($arg5 & 3) : ($arg6 & 1) + ($arg5 & 2))):u8",
		"+0($arg1 + (1 & ($arg2 + ($arg5 + ($arg6 + $arg2))))):u8", NULL,
	};
	const char *const *strings = LIST("comm", "+8(+16($arg1)):string", "+0(+24($arg1)):string");

	check((struct subject){ "count kprobe:ctload_inspect", numbers, strings, load_objects });
}

RANDOM_TEST(random_pairs)
{
	static const char *const numbers[] = {
		"$arg1", "$arg2:s32", "end.$arg1:u16", "end.$arg2:s64", "pid", "end.tid",
		"+0($arg1):u8", "(time_ns > 0)", NULL,
	};
	const char *const *strings = LIST("comm", "end.comm", "$arg2:string");

	check((struct subject){ "scope " PAIR, numbers, strings, load_pairs });
}

RANDOM_TEST(random_matched_pairs)
{
	const char *const *numbers = LIST("key", "value", "end.key:u8", "end.value", "tid");
	const char *start = "scope " PAIR " match=key,(value/2)";

	check((struct subject){ start, numbers, LIST("comm"), load_pairs });
}

RANDOM_TEST(random_calls)
{
	const char *const *numbers = LIST("$arg1", "$arg2:s32", "$retval", "$retval:u8", "cpu");
	const char *const *strings = LIST("comm", "end.comm");

	check((struct subject){ "scope ctload_call", numbers, strings, load_calls });
}

/* The longest line makes more instructions than a program may have. */
MODULE_TEST(a_very_long_filter_is_evaluated)
{
	int session = session_with("count " HIT " if $arg1%s == 0\n", repeat("/pid", 1000));
	const json_t *counted;

	run(LOAD_HIT, 10, .key = 5);
	counted = finish_one(session);
	EXPECT_EQ(10, count(counted));
	EXPECT_TRUE(json_is_false(lookup(counted, "jit")));
}

TEST_HARNESS_MAIN
