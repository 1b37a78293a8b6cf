// SPDX-License-Identifier: GPL-2.0
/*
 * What expressions come to, and where wrong ones are refused. Where the language is C's,
 * the compiler gives the answer. ../report/questions.py tries random ones.
 */
#include <arpa/inet.h>

#include "lang/command.h"
#include "promises.h"

#include "kselftest_harness.h"

#pragma GCC diagnostic ignored "-Wparentheses"

/* As bind_any() types them: s8, u8, s32 and two of s64. Reading h fails. */
static const s64 a = -3, b = 200, e = 1000, g = -77, g2 = 5;

static bool fetch(void *context, unsigned int leaf, u64 *number)
{
	const struct cpt_node *node = ((const struct cpt_expr *)context)->nodes;

	while (node->op != CPT_LEAF || node->number != leaf)
		node++;
	*number = cpt_span_is(node->text, "a") ? a : cpt_span_is(node->text, "b") ? b :
		  cpt_span_is(node->text, "e") ? e : cpt_span_is(node->text, "g") ? g : g2;
	return !cpt_span_is(node->text, "h");
}

/* The type and the result, "unreadable", or the refusal from the place that it points at. */
static const char *outcome(const char *text, enum cpt_use use)
{
	static char answer[2 * CPT_LINE_MAX];
	struct cpt_error error;
	struct cpt_expr expr;
	u64 result;

	if (parse_any(&expr, cpt_span_of(text), use, &error))
		snprintf(answer, sizeof(answer), "%s: %s", error.at, error.reason);
	else if (!cpt_expr_evaluate(&expr, fetch, &expr, &result))
		snprintf(answer, sizeof(answer), "unreadable");
	else
		snprintf(answer, sizeof(answer), expr.type.is_signed ? "%s %lld" : "%s %llu",
			 cpt_type_name(&expr.type), result);
	free(expr.nodes);
	return answer;
}

static bool is_refused_with(const char *start, const char *text)
{
	const char *got = outcome(text, CPT_USE_KEY);

	ksft_print_msg("%s\n", got);
	return !strncmp(got, start, strlen(start));
}

#define EXPECT_AS_IN_C(expression) \
	EXPECT_EQ((s64)(expression), \
		  strtoll(strchr(outcome(#expression, CPT_USE_KEY), ' '), NULL, 10))
#define EXPECT_KEY(wanted, text) EXPECT_STREQ(wanted, outcome(text, CPT_USE_KEY))
#define EXPECT_FILTER(passes, text) \
	EXPECT_STREQ((passes) ? "u64 1" : "u64 0", outcome(text, CPT_USE_FILTER))
#define EXPECT_REFUSED(start, text) EXPECT_TRUE(is_refused_with(start, text))

TEST(operators_bind_and_round_as_in_c)
{
	EXPECT_AS_IN_C(a + b * e - g);
	EXPECT_AS_IN_C(e - b - a);
	EXPECT_AS_IN_C(e / b / g2 + g / g2 * 100 + g % g2);
	EXPECT_AS_IN_C(b << 2 + 1 | e >> 1 ^ g & 0x70);
	EXPECT_AS_IN_C(g >> 2);
	EXPECT_AS_IN_C(-a * ~b - -g);
	EXPECT_AS_IN_C(a > 0 ? 1 : b > e ? 2 : g ? 3 : 4);
	EXPECT_AS_IN_C(a || b && !e);
	EXPECT_AS_IN_C((a < b) + (g >= e) * 2 + (e != b * g2) * 4 + (a + 8 == g2) * 8);
}

TEST(functions_and_types)
{
	EXPECT_KEY("s64 -77", "min(b, g)");
	EXPECT_KEY("s64 200", "max(b, g)");
	EXPECT_KEY("s64 77", "abs(g)");
	EXPECT_KEY("u64 18446744073709551615", "(b - 201)");
	EXPECT_KEY("s64 -1", "(b - 201):s64");
	EXPECT_KEY("u8 232", "(e + 0):u8");
	EXPECT_KEY("u16 59395", "(e):be16");
	EXPECT_KEY("s64 -9223372036854775808", "-9223372036854775808 / -1");
}

TEST(units)
{
	EXPECT_KEY("u64 1002003004", "1s + 2ms + 3us + 4ns");
	EXPECT_KEY("u64 1075842048", "1GiB + 2MiB + 3KiB");
	EXPECT_KEY("u64 1500", "1.5us");
	EXPECT_REFUSED("1.5ns: type mismatch", "e + 1.5ns");
	EXPECT_REFUSED("1KB: type mismatch", "e + 1KB");
	EXPECT_REFUSED("99999999999s: type mismatch", "99999999999s");
}

TEST(only_a_plain_constant_is_cut_to_the_width_of_a_value)
{
	EXPECT_FILTER(true, "b == 456");
	EXPECT_FILTER(false, "b == (456)");
	EXPECT_FILTER(true, "e < 5s");
	EXPECT_FILTER(true, "a < b && g < e");
	EXPECT_FILTER(true, "a != ENOENT && a + 1 == -2");
}

TEST(what_is_unreadable_fails_a_key_and_is_false_in_a_filter)
{
	EXPECT_KEY("unreadable", "h + 1");
	EXPECT_KEY("unreadable", "e / (a + 3)");
	EXPECT_KEY("s64 1000", "b ? e : h");
	EXPECT_KEY("u64 0", "!b && h");
	EXPECT_FILTER(false, "h == 0 || h != 0 || e % 0 == 0");
	EXPECT_FILTER(true, "!(h + 1 > 0) && !h");
}

TEST(refusals_point_at_their_cause)
{
	EXPECT_REFUSED("& 3 == 1: it is unclear", "e & 3 == 1");
	EXPECT_REFUSED("< e: it is unclear", "a < b < e");
	EXPECT_REFUSED("s + 1: type mismatch: 's' is a string", "s + 1");
	EXPECT_REFUSED("-1: type mismatch: 'b' is unsigned", "b > -1");
	EXPECT_REFUSED("e.log2 + 1: this suffix shapes keys", "e.log2 + 1");
	EXPECT_REFUSED("): the value needs ','", "min(a)");
	EXPECT_REFUSED(": the value needs ':'", "a ? b");
	EXPECT_REFUSED(": the value needs ')'", "(a + b");
	EXPECT_REFUSED("e): type mismatch: write STRING == (STRING)", "s == (e)");
}

TEST(bytes_are_a_whole_key)
{
	struct cpt_error error;
	struct cpt_expr expr;
	u64 address, count;

	ASSERT_EQ(0, parse_any(&expr, cpt_span_of("g2:bytes(min(b, e) + 1).text"), CPT_USE_KEY,
			       &error));
	ASSERT_TRUE(cpt_expr_evaluate_bytes(&expr, fetch, &expr, &address, &count));
	EXPECT_EQ(g2, address);
	EXPECT_EQ(b + 1, count);
	free(expr.nodes);
	EXPECT_REFUSED("e:bytes(4): :bytes() is a whole key", "1 + e:bytes(4)");
	EXPECT_REFUSED(" + 1: :bytes() is a whole key", "e:bytes(4) + 1");
	EXPECT_REFUSED("bytes: unknown type", "e:bytes");
	EXPECT_REFUSED("b9@0/8: unknown type", "e:b9@0/8");
	EXPECT_REFUSED("b2@7/8: unknown type", "e:b2@7/8");
}

TEST(addresses_are_read_as_the_c_library_reads_them)
{
	static const char *const pieces[] = {
		":", ":", "::", ".", "0", "1", "01", "255", "256", "ffff", "fffff", "g", "1.2.3.4",
		"1:2:3:", "a:b:c",
	};
	unsigned int seed = 1, valid = 0;

	for (int i = 0; i < 200000; i++) {
		struct cpt_network network;
		u8 wanted[CPT_IPV6_SIZE];
		struct cpt_error error;
		char text[80] = "";
		bool is_valid;

		for (int count = rand_r(&seed) % 9; count >= 0; count--)
			strcat(text, pieces[rand_r(&seed) % ARRAY_SIZE(pieces)]);
		is_valid = inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, wanted);
		ASSERT_EQ(is_valid, !cpt_network_parse(&network, cpt_span_of(text), &error))
			TH_LOG("%s", text);
		ASSERT_TRUE(!is_valid || !memcmp(wanted, network.bytes, network.size));
		valid += is_valid;
	}
	EXPECT_GT(valid, 1000);
}

TEST(a_network_has_the_addresses_that_share_its_bits)
{
	struct cpt_network network;
	struct cpt_error error;
	char text[32];

	for (int bits = 0; bits <= 32; bits++) {
		snprintf(text, sizeof(text), "10.20.30.40/%d", bits);
		ASSERT_EQ(0, cpt_network_parse(&network, cpt_span_of(text), &error));
		for (int flipped = 0; flipped < 32; flipped++) {
			u32 address = htonl(0x0a141e28 ^ 0x80000000U >> flipped);
			struct cpt_span bytes = { (char *)&address, sizeof(address) };

			ASSERT_EQ(flipped >= bits, cpt_network_has(&network, bytes));
		}
	}
	EXPECT_REFUSED("10.0.0.0/33: '10.0.0.0/33' is no address", "e.ip == 10.0.0.0/33");
	EXPECT_REFUSED("< 10.0.0.1: type mismatch", "e.ip < 10.0.0.1");
}

#define EXPECT_SPAN(wanted, span) EXPECT_TRUE(cpt_span_is(span, wanted))

TEST(as_names_a_column)
{
	const char *line =
		"count x by=min(a, b) as low,as,e.log2 as \"a, b\" sum=(a + b) as n rows=9";
	static struct cpt_command command;
	struct cpt_request *request = &command.request;
	struct cpt_error error;

	ASSERT_EQ(0, cpt_command_parse(&command, cpt_span_of(line), &error));
	ASSERT_EQ(3, request->nr_keys);
	EXPECT_SPAN("min(a, b)", request->keys[0].text);
	EXPECT_SPAN("low", request->keys[0].name);
	EXPECT_SPAN("as", request->keys[1].name);
	EXPECT_SPAN("a, b", request->keys[2].name);
	EXPECT_SPAN("(a + b)", request->sums[0].text);
	EXPECT_SPAN("n", request->sums[0].name);
	EXPECT_EQ(9, request->rows);
}

TEST(a_name_is_given_once)
{
	static const char *const lines[][2] = {
		{ "count x by=a as n,b as n", "n" }, { "count x by=a as", "" },
		{ "count x by=a as b-c", "b-c" }, { "scope x sum=a as time_ns", "time_ns" },
		{ "count x sum=a as n hist=b as n", "n hist=b as n" },
	};
	static struct cpt_command command;
	struct cpt_error error;

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		ASSERT_EQ(-EINVAL, cpt_command_parse(&command, cpt_span_of(lines[i][0]), &error));
		EXPECT_STREQ(lines[i][1], error.at);
	}
}

TEST_HARNESS_MAIN
