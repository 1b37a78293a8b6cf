// SPDX-License-Identifier: GPL-2.0
/*
 * A filter bound to its sources. A test on memory that cannot be read is false.
 *
 * What a scope's begin leaves for its end are the verdicts: a bit for each test.
 * If a string could not be read and so the filter is deferred, a second bitmap follows,
 * of the tests that wait, and then a struct cpt_reread for each of the strings.
 */
#include <linux/cpumask.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "condition.h"
#include "symbol.h"

enum test_kind { TEST_NUMBER, TEST_STRING, TEST_SYMBOL, TEST_CPUS };

struct cpt_test {
	struct cpt_value value;
	enum test_kind kind;
	enum cpt_relation relation;
	u16 next[2];
	u8 reread;		/* with value.may_reread: the string's number */
	u64 constant;
	struct cpt_span operand;
	struct cpt_symbol_test *symbol;
	unsigned long *cpus;
};

static int compile_cpus(struct cpt_test *test, const struct cpt_predicate *predicate,
			struct cpt_error *error)
{
	if (test->relation != CPT_EQUAL && test->relation != CPT_UNEQUAL &&
	    test->relation != CPT_SHARES_BITS)
		return cpt_refuse(error, -EINVAL, predicate->relation_at,
				  "type mismatch: CPUS{} goes with &, == or !=");
	test->kind = TEST_CPUS;
	test->cpus = cpt_alloc(cpumask_size());
	if (!test->cpus)
		return -ENOMEM;
	return cpt_parse_cpus(predicate->operand, test->cpus, nr_cpu_ids, error);
}

static int compile_text(struct cpt_test *test, const struct cpt_predicate *predicate,
			struct cpt_error *error)
{
	int err = cpt_predicate_expect_string(predicate, error);

	if (err)
		return err;
	test->operand = (struct cpt_span){ cpt_copy_span(predicate->operand),
					   predicate->operand.len };
	if (!test->operand.text)
		return -ENOMEM;
	test->kind = test->value.shape == CPT_STRING ? TEST_STRING : TEST_SYMBOL;
	if (test->kind == TEST_SYMBOL) {
		test->symbol = cpt_alloc(sizeof(*test->symbol));
		if (!test->symbol)
			return -ENOMEM;
		cpt_symbol_test_init(test->symbol, test->relation, test->operand);
	}
	return 0;
}

static int compile_test(struct cpt_test *test, const struct cpt_predicate *predicate,
			const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	const struct cpt_spec *spec = &predicate->value;
	const struct cpt_value *value = &test->value;
	bool numeral = cpt_predicate_is_numeral(predicate);
	int err = cpt_value_compile(&test->value, spec, both_caps,
				    numeral ? CPT_USE_NUMBER : CPT_USE_STRING, error);

	if (err)
		return err;
	test->relation = predicate->relation;
	memcpy(test->next, predicate->next, sizeof(test->next));

	if (value->grouping || value->style == CPT_STYLE_IP)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "this suffix shapes keys; leave it out in a filter");
	if (value->shape == CPT_STRING ||
	    (value->shape == CPT_NUMBER && cpt_value_is_symbol(value) && !numeral))
		return compile_text(test, predicate, error);
	if (predicate->kind == CPT_OPERAND_CPUS &&
	    (value->shape == CPT_NUMBER || value->shape == CPT_BYTES))
		return compile_cpus(test, predicate, error);
	if (value->shape != CPT_NUMBER)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "type mismatch: '%.*s' is %s, and a filter compares numbers and strings",
				  CPT_QUOTE(spec->text), cpt_shape_name(value->shape));
	return cpt_predicate_expect_number(predicate, value->size, value->is_signed,
					   &test->constant, error);
}

/* Tests on one string share its number. */
static void number_reread(struct cpt_condition *condition, struct cpt_test *test)
{
	for (const struct cpt_test *earlier = condition->tests; earlier < test; earlier++) {
		if (earlier->value.may_reread && !strcmp(earlier->value.name, test->value.name)) {
			test->reread = earlier->reread;
			return;
		}
	}
	if (condition->nr_rereads < CPT_FILTER_REREADS_MAX)
		test->reread = condition->nr_rereads++;
	else
		test->value.may_reread = false;
}

/* @error is only room to write in, and is left empty. */
static int keep_warning(struct cpt_condition *condition, const struct cpt_test *test,
			const struct cpt_predicate *predicate, struct cpt_error *error)
{
	size_t array_size = test->value.op == CPT_OP_RECORD_ARRAY ? test->value.field_size : 0;

	if (condition->warning || !test->operand.text ||
	    !cpt_predicate_has_warning(predicate, predicate->value.text, array_size, error))
		return 0;
	condition->warning = cpt_copy_span(cpt_span_of(error->reason));
	error->reason[0] = '\0';
	error->at = NULL;
	return condition->warning ? 0 : -ENOMEM;
}

/* @condition starts zeroed; free it even after a failure. */
int cpt_condition_compile(struct cpt_condition *condition, struct cpt_span text,
			  const struct cpt_scope_caps *both_caps, struct cpt_error *error)
{
	struct cpt_predicate *predicates;
	int count, err = 0;

	predicates = kvcalloc(cpt_filter_capacity(text), sizeof(*predicates), GFP_KERNEL);
	if (!predicates)
		return -ENOMEM;
	count = cpt_filter_parse(text, predicates, error);
	if (count > 0)
		condition->tests = cpt_alloc(count * sizeof(*condition->tests));
	if (!condition->tests)
		err = count < 0 ? count : -ENOMEM;

	while (!err && condition->count < count) {
		const struct cpt_predicate *predicate = &predicates[condition->count];
		struct cpt_test *test = &condition->tests[condition->count++];

		err = compile_test(test, predicate, both_caps, error) ?:
		      keep_warning(condition, test, predicate, error);
		condition->at_end |= test->value.at_end;
		if (!err && test->value.may_reread)
			number_reread(condition, test);
	}
	kvfree(predicates);
	return err;
}

void cpt_condition_free(struct cpt_condition *condition)
{
	for (unsigned int i = 0; i < condition->count; i++) {
		struct cpt_test *test = &condition->tests[i];

		if (test->symbol)
			cpt_holder_remove(&test->symbol->holder);
		cpt_free(test->symbol);
		cpt_free(test->cpus);
		cpt_free(test->operand.text);
		cpt_value_free(&test->value);
	}
	cpt_free(condition->tests);
	cpt_free(condition->warning);
}

/* A number stands for the set that holds that CPU alone. */
static noinline bool relates_to_cpus(const struct cpt_test *test, const struct cpt_hit *hit,
				     struct cpt_scratch *scratch)
{
	bool is_number = test->value.shape == CPT_NUMBER, shared = false, equal = true;
	struct cpt_span mask = {};
	u64 number = 0;

	if (is_number ? !cpt_fetch_number(&test->value, hit, scratch, &number) :
			!cpt_fetch_bytes(&test->value, hit, scratch, cpumask_size(), &mask))
		return false;
	if (is_number && number >= nr_cpu_ids)
		return false;
	for (unsigned int i = 0; i < BITS_TO_LONGS(nr_cpu_ids); i++) {
		unsigned long word = is_number && i == BIT_WORD(number) ? BIT_MASK(number) : 0;

		if ((i + 1) * sizeof(word) <= mask.len)
			word = cpt_load_field(mask.text + i * sizeof(word), sizeof(word));
		shared |= word & test->cpus[i];
		equal &= word == test->cpus[i];
	}
	return test->relation == CPT_SHARES_BITS ? shared : equal == (test->relation == CPT_EQUAL);
}

static __always_inline bool passes(const struct cpt_test *test, const struct cpt_hit *hit,
				   struct cpt_scratch *scratch)
{
	const struct cpt_value *value = &test->value;
	struct cpt_span string;
	u64 number;

	switch (test->kind) {
	case TEST_NUMBER:
		return cpt_fetch_number(value, hit, scratch, &number) &&
		       cpt_number_relates(number, test->relation, test->constant, value->is_signed);
	case TEST_STRING:
		if (likely(cpt_fetch_bytes(value, hit, scratch, CPT_COMPARE_MAX, &string)))
			return cpt_string_relates(string, test->relation, test->operand);
		if (value->may_reread)
			scratch->unread |= CPT_UNREAD_FILTER;
		return false;
	case TEST_SYMBOL:
		return cpt_fetch_number(value, hit, scratch, &number) &&
		       cpt_symbol_passes(test->symbol, number, scratch);
	default:
		return relates_to_cpus(test, hit, scratch);
	}
}

static unsigned long *waiting_in(const struct cpt_condition *condition, unsigned long *verdicts)
{
	return verdicts + BITS_TO_LONGS(condition->count);
}

static struct cpt_reread *rereads_in(const struct cpt_condition *condition, unsigned long *verdicts)
{
	return (struct cpt_reread *)(verdicts + 2 * BITS_TO_LONGS(condition->count));
}

/* The most of scratch->verdicts that a scope keeps from its begin to its end. */
unsigned int cpt_condition_begin_words(const struct cpt_condition *condition)
{
	if (condition->nr_rereads)
		return 2 * BITS_TO_LONGS(condition->count) +
		       condition->nr_rereads * CPT_REREAD_WORDS;
	return condition->at_end ? BITS_TO_LONGS(condition->count) : 0;
}

/* For a condition that the end decides: note in scratch->verdicts what the begin knows. */
void cpt_condition_begin(const struct cpt_condition *condition, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch)
{
	for (unsigned int i = 0; i < condition->count; i++)
		if (!condition->tests[i].value.at_end)
			__assign_bit(i, scratch->verdicts,
				     passes(&condition->tests[i], hit, scratch));
}

/* Note the verdict of the @nth test in scratch->verdicts, or else say that it waits. */
static bool judge_or_wait(const struct cpt_condition *condition, unsigned int nth,
			  const struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	const struct cpt_test *test = &condition->tests[nth];
	struct cpt_reread reread;

	scratch->unread = 0;
	__assign_bit(nth, scratch->verdicts, !test->value.at_end && passes(test, hit, scratch));
	if (!scratch->unread || !cpt_reread_prepare(&reread, &test->value, hit, scratch))
		return false;
	rereads_in(condition, scratch->verdicts)[test->reread] = reread;
	__set_bit(nth, waiting_in(condition, scratch->verdicts));
	return true;
}

/*
 * Judge a scope's begin anew, after a test has set CPT_UNREAD_FILTER. That stays set
 * if the end is to decide. Gives false if the begin has decided against the hit.
 */
bool cpt_condition_defer(const struct cpt_condition *condition, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch)
{
	bool is_deferred = condition->at_end;
	unsigned int i = 0;

	bitmap_zero(waiting_in(condition, scratch->verdicts), condition->count);
	/* Follow the jumps while they can decide. After that, the end may need any later test. */
	while (i < condition->count) {
		is_deferred |= judge_or_wait(condition, i, hit, scratch);
		i = is_deferred ? i + 1 : condition->tests[i].next[test_bit(i, scratch->verdicts)];
	}
	scratch->unread = is_deferred ? CPT_UNREAD_FILTER : 0;
	return i != CPT_FILTER_REJECT;
}

/* At the end of a deferred scope: settle the tests that have waited for a string. */
void cpt_condition_reread(const struct cpt_condition *condition, struct cpt_scratch *scratch,
			  unsigned long *begin_verdicts)
{
	const struct cpt_reread *rereads = rereads_in(condition, begin_verdicts);
	const unsigned long *waiting = waiting_in(condition, begin_verdicts);

	for (unsigned int i = 0; i < condition->count; i++) {
		const struct cpt_test *test = &condition->tests[i];
		struct cpt_span string;

		if (test_bit(i, waiting) &&
		    cpt_reread_string(&rereads[test->reread], &test->value, scratch,
				      CPT_COMPARE_MAX, &string) &&
		    cpt_string_relates(string, test->relation, test->operand))
			__set_bit(i, begin_verdicts);
	}
}

/* Needs at least one test. @begin_verdicts is NULL except at the end of a scope. */
bool cpt_condition_holds(const struct cpt_condition *condition, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch, const unsigned long *begin_verdicts)
{
	unsigned int i = 0;

	while (i < CPT_FILTER_REJECT) {
		const struct cpt_test *test = &condition->tests[i];

		if (begin_verdicts && !test->value.at_end)
			i = test->next[test_bit(i, begin_verdicts)];
		else
			i = test->next[passes(test, hit, scratch)];
	}
	return i == CPT_FILTER_ACCEPT;
}
