// SPDX-License-Identifier: GPL-2.0
/* The tests of an expression: comparisons of strings, symbols, addresses and sets of CPUs. */
#include <linux/cpumask.h>

#include "../lib/memory.h"
#include "compare.h"
#include "symbol.h"

/* Make @value stand for @test. Free value->test even after a failure. */
int cpt_compare_bind(struct cpt_value *value, const struct cpt_test *test, struct cpt_error *error)
{
	struct cpt_compare *compare = cpt_alloc(sizeof(*compare));

	if (!compare)
		return -ENOMEM;
	value->test = compare;
	compare->kind = test->kind;
	compare->relation = test->relation;
	compare->network = test->network;
	if (test->kind == CPT_TEST_NETWORK)
		return 0;
	if (test->kind == CPT_TEST_CPUS) {
		compare->cpus = cpt_alloc(cpumask_size());
		if (!compare->cpus)
			return -ENOMEM;
		return cpt_parse_cpus(test->operand, compare->cpus, nr_cpu_ids, error);
	}
	compare->operand = (struct cpt_span){ cpt_copy_span(test->operand), test->operand.len };
	if (!compare->operand.text)
		return -ENOMEM;
	if (value->type.shape == CPT_STRING)
		return 0;
	compare->symbol = cpt_alloc(sizeof(*compare->symbol));
	if (!compare->symbol)
		return -ENOMEM;
	cpt_symbol_test_init(compare->symbol, compare->relation, compare->operand);
	return 0;
}

void cpt_compare_free(struct cpt_compare *compare)
{
	if (!compare)
		return;
	if (compare->symbol)
		cpt_holder_remove(&compare->symbol->holder);
	cpt_free(compare->symbol);
	cpt_free(compare->cpus);
	cpt_free(compare->operand.text);
	cpt_free(compare);
}

/* A number stands for the set that holds that CPU alone. */
static enum cpt_verdict compare_cpus(const struct cpt_value *value, const struct cpt_hit *hit,
				     struct cpt_scratch *scratch)
{
	bool is_number = value->type.shape == CPT_NUMBER, shared = false, equal = true;
	const struct cpt_compare *test = value->test;
	struct cpt_span mask = {};
	u64 number = 0;

	if (is_number ? !cpt_fetch_number(value, hit, scratch, &number) :
			!cpt_fetch_bytes(value, hit, scratch, cpumask_size(), &mask))
		return CPT_UNREADABLE;
	if (is_number && number >= nr_cpu_ids)
		return CPT_FALSE;
	for (unsigned int i = 0; i < BITS_TO_LONGS(nr_cpu_ids); i++) {
		unsigned long word = is_number && i == BIT_WORD(number) ? BIT_MASK(number) : 0;

		if ((i + 1) * sizeof(word) <= mask.len)
			word = cpt_load_field(mask.text + i * sizeof(word), sizeof(word));
		shared |= word & test->cpus[i];
		equal &= word == test->cpus[i];
	}
	return test->relation == CPT_BIT_AND ? shared : equal == (test->relation == CPT_EQUAL);
}

/* Both architectures are little-endian, so a number's first bytes are the address in memory. */
static enum cpt_verdict compare_address(const struct cpt_value *value, const struct cpt_hit *hit,
					struct cpt_scratch *scratch)
{
	u64 number = 0;
	struct cpt_span address = { (const char *)&number, CPT_IPV4_SIZE };

	if (value->type.shape == CPT_NUMBER ?
	    !cpt_fetch_number(value, hit, scratch, &number) :
	    !cpt_fetch_bytes(value, hit, scratch, CPT_SOCKADDR_SIZE, &address))
		return CPT_UNREADABLE;
	return cpt_network_has(&value->test->network, address) ==
	       (value->test->relation == CPT_EQUAL);
}

static enum cpt_verdict compare_strings(const struct cpt_value *value, const struct cpt_hit *hit,
					struct cpt_scratch *scratch)
{
	struct cpt_span string, operand = value->test->operand;

	if (value->test->kind == CPT_TEST_STRINGS) {
		if (!cpt_fetch_bytes(value + 1, hit, scratch, CPT_COMPARE_MAX, &operand))
			return CPT_UNREADABLE;
		operand.text = memcpy(scratch->first_text, operand.text, operand.len);
	}
	if (likely(cpt_fetch_bytes(value, hit, scratch, CPT_COMPARE_MAX, &string)))
		return cpt_string_relates(string, value->test->relation, operand);
	if (value->may_reread)
		scratch->unread |= CPT_UNREAD_FILTER;
	return CPT_UNREADABLE;
}

/* Gives an enum cpt_verdict, as a whole word for the sake of generated code. */
u64 cpt_compare_run(const struct cpt_value *value, const struct cpt_hit *hit,
		    struct cpt_scratch *scratch)
{
	u64 address;

	if (value->test->cpus)
		return compare_cpus(value, hit, scratch);
	if (value->test->kind == CPT_TEST_NETWORK)
		return compare_address(value, hit, scratch);
	if (!value->test->symbol)
		return compare_strings(value, hit, scratch);
	if (!cpt_fetch_number(value, hit, scratch, &address))
		return CPT_UNREADABLE;
	return cpt_symbol_passes(value->test->symbol, address, scratch);
}
