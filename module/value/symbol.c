// SPDX-License-Identifier: GPL-2.0
/*
 * Addresses are counted as they are and named when read. The next module may
 * be loaded where the last one was, so before any is freed the holders replace
 * their addresses in it with CPT_ADDRESS_UNLOADED.
 */
#include <linux/hash.h>
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/rwsem.h>

#include "../lib/compat.h"
#include "symbol.h"

/* Held for writing while holders forget, and for reading while addresses are named. */
static DECLARE_RWSEM(symbols_lock);

/* Covers the list. Taken inside symbols_lock. */
static DEFINE_MUTEX(holders_lock);
static LIST_HEAD(holders);

bool cpt_is_leaving(const struct cpt_leaving *leaving, unsigned long address)
{
	return within_module_init(address, leaving->module) ||
	       (!leaving->init_only && within_module_core(address, leaving->module));
}

void cpt_holder_add(struct cpt_address_holder *holder)
{
	mutex_lock(&holders_lock);
	list_add(&holder->node, &holders);
	mutex_unlock(&holders_lock);
}

/* Does nothing for a holder whose forget() was never set, or that is removed already. */
void cpt_holder_remove(struct cpt_address_holder *holder)
{
	if (!holder->forget)
		return;
	mutex_lock(&holders_lock);
	list_del_init(&holder->node);
	mutex_unlock(&holders_lock);
}

void cpt_symbols_lock(void)
{
	down_read(&symbols_lock);
}

void cpt_symbols_unlock(void)
{
	up_read(&symbols_lock);
}

/* @name has room for KSYM_SYMBOL_LEN. An address without a symbol is given in hex. */
void cpt_symbol_name(char *name, unsigned long address, bool with_offset)
{
	if (address == CPT_ADDRESS_USER)
		strscpy(name, "[user]", KSYM_SYMBOL_LEN);
	else if (address == CPT_ADDRESS_UNLOADED)
		strscpy(name, "[unloaded]", KSYM_SYMBOL_LEN);
	else if (!IS_ENABLED(CONFIG_KALLSYMS))
		scnprintf(name, KSYM_SYMBOL_LEN, "0x%lx", address);
	else if (with_offset)
		sprint_symbol(name, address);
	else
		sprint_symbol_no_offset(name, address);
}

static void forget_verdicts(struct cpt_address_holder *holder, const struct cpt_leaving *leaving)
{
	struct cpt_symbol_test *test = container_of(holder, struct cpt_symbol_test, holder);

	for (size_t i = 0; i < ARRAY_SIZE(test->verdicts); i++)
		WRITE_ONCE(test->verdicts[i], 0);
}

/* @operand must outlive the test, which ends with cpt_holder_remove(). */
void cpt_symbol_test_init(struct cpt_symbol_test *test, enum cpt_operator relation,
			  struct cpt_span operand)
{
	test->relation = relation;
	test->operand = operand;
	test->holder.forget = forget_verdicts;
	cpt_holder_add(&test->holder);
}

/*
 * No export finds a symbol by name, so name the address instead. That takes no
 * lock but is slow, hence the cache. A module's tag is not part of the name.
 */
bool cpt_symbol_passes(struct cpt_symbol_test *test, unsigned long address,
		       struct cpt_scratch *scratch)
{
	unsigned long *entry = &test->verdicts[hash_long(address,
							 ilog2(ARRAY_SIZE(test->verdicts)))];
	unsigned long verdict = READ_ONCE(*entry);
	struct cpt_span name;

	BUILD_BUG_ON(sizeof(scratch->text) < KSYM_SYMBOL_LEN);
	if (!verdict || (verdict & ~1UL) != address << 1) {
		cpt_symbol_name(scratch->text, address, false);
		name = cpt_span_between(scratch->text, strchrnul(scratch->text, ' '));
		verdict = address << 1 | cpt_string_relates(name, test->relation, test->operand);
		WRITE_ONCE(*entry, verdict);
	}
	return verdict & 1;
}

static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	struct cpt_leaving leaving = { module, state == MODULE_STATE_LIVE };
	struct cpt_address_holder *holder;
	bool must_wait = false;

	if (state == MODULE_STATE_COMING)
		return NOTIFY_DONE;
	down_write(&symbols_lock);
	mutex_lock(&holders_lock);
	list_for_each_entry(holder, &holders, node) {
		if (holder->forget_early)
			holder->forget_early(holder, &leaving);
		must_wait |= !!holder->forget_early;
	}
	if (must_wait)
		cpt_synchronize_hits();
	list_for_each_entry(holder, &holders, node) {
		holder->forget(holder, &leaving);
		cond_resched();
	}
	mutex_unlock(&holders_lock);
	up_write(&symbols_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_subscriber = { .notifier_call = on_module };

int cpt_symbols_init(void)
{
	return register_module_notifier(&module_subscriber);
}

void cpt_symbols_exit(void)
{
	unregister_module_notifier(&module_subscriber);
}
