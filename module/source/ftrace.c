// SPDX-License-Identifier: GPL-2.0
/*
 * The entries of kernel functions, through ftrace. One ftrace_ops serves all functions, and
 * its callback finds their sites by address. With an ops for each function, a kernel without
 * trampolines would walk them all at a hit, and each removal would wait for RCU Tasks.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../lib/compat.h"
#include "../lib/memory.h"
#include "ftrace.h"

/* So many addresses enter or leave the filter at once. Each time, ftrace copies all of it. */
#define BATCH_MAX 8192

struct entry_ops {
	struct ftrace_ops ftrace;
	unsigned long ips[BATCH_MAX];
};

/* Covers changes to the table, and the variables after it. Only ftrace's own locks nest inside. */
static DEFINE_MUTEX(sites_lock);
struct hlist_head cpt_ftrace_sites[CPT_SITE_BUCKETS];
static unsigned int holders;	/* see cpt_ftrace_hold() */
static struct entry_ops *ops;	/* registered while there are holders */
static bool is_stuck;		/* an ops could not be unregistered during unloading */

DEFINE_PER_CPU(unsigned int, cpt_handler_context);

#ifdef CONFIG_X86

#define NOP5 "\x0f\x1f\x44"

/*
 * Where the function would have its call to ftrace, or 0. After any landing pad, that is a
 * call or a nop of five bytes. Other code can look the same: see cpt_ftrace_check().
 */
unsigned long cpt_ftrace_call_of(unsigned long function)
{
	u8 code[7];
	size_t at;

	if (copy_from_kernel_nofault(code, (const void *)function, sizeof(code)))
		return 0;
	at = IS_ENABLED(CONFIG_X86_KERNEL_IBT) && code[0] != 0xe8 && memcmp(code, NOP5, 3) ? 4 : 0;
	return code[at] == 0xe8 || !memcmp(code + at, NOP5, 3) ? function + at : 0;
}

/* Ftrace saves all the registers that values and unwinders read. The ip is as for a kprobe. */
static __always_inline void deliver(struct cpt_fanout *fanout, unsigned long ip,
				    struct ftrace_regs *saved)
{
	struct pt_regs *regs = &arch_ftrace_regs(saved)->regs;
	struct cpt_hit hit __uninitialized;
	unsigned long resume_at = regs->ip;

	regs->ip = ip + 1;
	hit.regs = regs;
	hit.trapped = false;
	cpt_fanout_deliver(fanout, &hit);
	regs->ip = resume_at;
}

#else

#define INSN_BTI_C	0xd503245f
#define INSN_MOV_X9_LR	0xaa1e03e9

/* After any landing pad, a function that ftrace knows saves its link register and then calls. */
unsigned long cpt_ftrace_call_of(unsigned long function)
{
	u32 code[2];
	bool has_pad;

	if (copy_from_kernel_nofault(code, (const void *)function, sizeof(code)))
		return 0;
	has_pad = code[0] == INSN_BTI_C;
	return code[has_pad] == INSN_MOV_X9_LR ? function + (has_pad + 1) * sizeof(*code) : 0;
}

/*
 * What ftrace saves differs between kernels, but always starts with the arguments. Its
 * trampoline has made frame records for the function and for its caller, so the unwinder
 * needs only the address that the first of them holds.
 */
static __always_inline void deliver(struct cpt_fanout *fanout, unsigned long ip,
				    struct ftrace_regs *saved)
{
	struct pt_regs regs __uninitialized;
	struct cpt_hit hit __uninitialized;

	memcpy(regs.regs, arch_ftrace_regs(saved), 8 * sizeof(regs.regs[0]));
	regs.regs[29] = 0;
	regs.regs[30] = 0;
	regs.pc = ip + AARCH64_INSN_SIZE;
	regs.pstate = PSR_MODE_EL1h;
	hit.regs = &regs;
	hit.trapped = false;
	cpt_fanout_deliver(fanout, &hit);
}

#endif

/*
 * A handler may itself call a probed function. To end that recursion, a call in the
 * handler's own context is only counted as missed. An interrupt's calls are delivered.
 */
static __always_inline void emit(unsigned long ip, struct ftrace_regs *saved)
{
	unsigned int outer = this_cpu_read(cpt_handler_context);
	struct cpt_ftrace_site *site;

	hlist_for_each_entry_rcu_notrace(site, cpt_ftrace_bucket(ip), node) {
		if (site->entry_ip != ip)
			continue;
		if (unlikely(outer) && outer == cpt_context() + 1) {
			atomic64_inc(&site->missed);
		} else if (cpt_fanout_count(site->entries)) {
			this_cpu_write(cpt_handler_context, cpt_context() + 1);
			deliver(site->entries, ip, saved);
			this_cpu_write(cpt_handler_context, outer);
		}
	}
}

/*
 * Older kernels trace parts of the idle loop where RCU is not watching. Their tracepoints
 * use SRCU there, for which cpt_synchronize_hits() waits, so do the same. SRCU's own
 * functions can be probed, hence the cpt_handler_context around them.
 */
static noinline void emit_in_idle(unsigned long ip, struct ftrace_regs *saved)
{
#if CPT_IDLE_TRACED_WITHOUT_RCU
	int index;

	this_cpu_write(cpt_handler_context, 1);
	index = srcu_read_lock_notrace(&tracepoint_srcu);
	this_cpu_write(cpt_handler_context, 0);
	emit(ip, saved);
	this_cpu_write(cpt_handler_context, 1);
	srcu_read_unlock_notrace(&tracepoint_srcu, index);
	this_cpu_write(cpt_handler_context, 0);
#endif
}

static void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		     struct ftrace_regs *saved)
{
	preempt_disable_notrace();
	if (CPT_IDLE_TRACED_WITHOUT_RCU && unlikely(is_idle_task(current)) && !cpt_context() &&
	    !this_cpu_read(cpt_handler_context))
		emit_in_idle(ip, saved);
	else
		emit(ip, saved);
	preempt_enable_notrace();
}

/* Marks all sites for the entries at @ip, and says whether there is any. */
static bool mark_armed(unsigned long ip, bool is_armed)
{
	struct cpt_ftrace_site *site;
	bool found = false;

	lockdep_assert_held(&sites_lock);
	hlist_for_each_entry(site, cpt_ftrace_bucket(ip), node) {
		if (site->entry_ip == ip) {
			site->is_armed = is_armed;
			found = true;
		}
	}
	return found;
}

/* The placeholder's call to ftrace is among its first three instructions. */
static bool is_placeholder(unsigned long ip)
{
	return ip - CPT_FTRACE_PLACEHOLDER <= 8;
}

/* Gives how many of ops->ips are in use afterwards: @count were, to be taken out of the filter. */
static unsigned int unhash_site(struct cpt_ftrace_site *site, unsigned int count)
{
	if (cpt_ftrace_is_gone(site))
		return count;
	hlist_del_init_rcu(&site->node);
	if (site->is_armed && !mark_armed(site->ip, true) && !is_placeholder(site->ip))
		ops->ips[count++] = site->ip;
	if (count < BATCH_MAX)
		return count;
	ftrace_set_filter_ips(&ops->ftrace, ops->ips, count, 1, 0);
	return 0;
}

/*
 * An address can leave the filter only while ftrace knows it, so drop a module's sites
 * before their code is freed: after MODULE_STATE_LIVE for init code, and GOING for the rest.
 */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	struct cpt_ftrace_site *site;
	struct hlist_node *next;
	unsigned int count = 0;

	mutex_lock(&sites_lock);
	for (unsigned int i = 0; holders && i < CPT_SITE_BUCKETS; i++)
		hlist_for_each_entry_safe(site, next, &cpt_ftrace_sites[i], node)
			if (state == MODULE_STATE_GOING ? within_module(site->ip, module) :
			    state == MODULE_STATE_LIVE && within_module_init(site->ip, module))
				count = unhash_site(site, count);
	if (count)
		ftrace_set_filter_ips(&ops->ftrace, ops->ips, count, 1, 0);
	mutex_unlock(&sites_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_subscriber = { .notifier_call = on_module };

static void free_ops(void)
{
	ftrace_free_filter(&ops->ftrace);
	kvfree(ops);
}

static int register_ops(void)
{
	int err;

	ops = kvzalloc(sizeof(*ops), CPT_GFP_MODEST);
	if (!ops)
		return -ENOMEM;
	ops->ftrace.func = on_entry;
	ops->ftrace.flags = FTRACE_OPS_FL_PERMANENT;
	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS))
		ops->ftrace.flags |= FTRACE_OPS_FL_SAVE_REGS;
	err = ftrace_set_filter_ip(&ops->ftrace, CPT_FTRACE_PLACEHOLDER, 0, 0) ?:
	      register_ftrace_function(&ops->ftrace);
	if (err)
		free_ops();
	return err;
}

/*
 * Keeps ftrace switched on until cpt_ftrace_release().
 *
 * While kernel.ftrace_enabled is 0, nothing is counted through ftrace, and removing a
 * kprobe that uses it leaves ftrace in a state that it later finds broken, for good. The
 * kernel refuses that setting while a permanent ftrace_ops is registered, as for live patches.
 *
 * Gives -EBUSY if the setting is 0 already, and -ENODEV if ftrace has broken down.
 */
int cpt_ftrace_hold(void)
{
	int err;

	mutex_lock(&sites_lock);
	err = holders ? 0 : register_ops();
	if (!err)
		holders++;
	mutex_unlock(&sites_lock);
	return err;
}

/* An ftrace that has broken down may call on_entry() for good, so the module must then stay. */
static void release_holds(unsigned int count)
{
	holders -= count;
	if (holders)
		return;
	if (!unregister_ftrace_function(&ops->ftrace)) {
		free_ops();
		return;
	}
	pr_warn("ftrace has broken down, so this module stays until the next boot\n");
	is_stuck = !try_module_get(THIS_MODULE);
}

void cpt_ftrace_release(void)
{
	mutex_lock(&sites_lock);
	release_holds(1);
	mutex_unlock(&sites_lock);
}

/* Zeroes the @ips that ftrace does not know. It refuses a whole list for one, so try parts. */
int cpt_ftrace_check(unsigned long *ips, unsigned int count)
{
	struct ftrace_ops *unregistered = kzalloc(sizeof(*unregistered), GFP_KERNEL);
	unsigned int step = 256;
	int err = 0;

	if (!unregistered)
		return -ENOMEM;
	while (count && err != -ENOMEM) {
		step = min(step, count);
		err = ftrace_set_filter_ips(unregistered, ips, step, 0, 1);
		if (err && step > 1) {
			step /= 2;
			continue;
		}
		if (err)
			*ips = 0;
		ips += step;
		count -= step;
		step *= 2;
		cond_resched();
	}
	ftrace_free_filter(unregistered);
	kfree(unregistered);
	return err == -ENOMEM ? err : 0;
}

/*
 * Put @site into the table; it gets hits once it, or its fprobe, is armed. Its module must be
 * pinned until then. Fails as cpt_ftrace_hold() does, or with -EEXIST if the fprobe has a site
 * on that function.
 */
int cpt_ftrace_add(struct cpt_ftrace_site *site)
{
	const struct cpt_ftrace_site *other;
	int err = cpt_ftrace_hold();

	if (err)
		return err;
	site->entry_ip = site->fprobe ? 0 : site->ip;
	site->is_armed = is_placeholder(site->entry_ip);
	mutex_lock(&sites_lock);
	hlist_for_each_entry(other, cpt_ftrace_bucket(site->ip), node) {
		if (other->ip != site->ip || other->fprobe != site->fprobe)
			continue;
		site->is_armed = other->is_armed;
		err = site->fprobe ? -EEXIST : 0;
	}
	if (err)
		release_holds(1);
	else
		hlist_add_head_rcu(&site->node, cpt_ftrace_bucket(site->ip));
	mutex_unlock(&sites_lock);
	return err;
}

/* Arms sites for entries from the front of @batch, and takes them off it. Repeat until empty. */
int cpt_ftrace_arm(struct list_head *batch)
{
	unsigned int count = 0;
	int err;

	mutex_lock(&sites_lock);
	while (!list_empty(batch) && count < BATCH_MAX) {
		struct cpt_ftrace_site *site = list_first_entry(batch, typeof(*site), batch);

		list_del(&site->batch);
		if (!site->is_armed && mark_armed(site->ip, true))
			ops->ips[count++] = site->ip;
	}
	err = count ? ftrace_set_filter_ips(&ops->ftrace, ops->ips, count, 0, 0) : 0;
	while (err && count)
		mark_armed(ops->ips[--count], false);
	mutex_unlock(&sites_lock);
	return err;
}

/* Removes all sites of @batch, which stays as it is. Hits may reach them for a grace period. */
void cpt_ftrace_remove(struct list_head *batch)
{
	unsigned int count = 0, nr_sites = 0;
	struct cpt_ftrace_site *site;

	list_for_each_entry(site, batch, batch)
		nr_sites++;
	if (!nr_sites)
		return;
	mutex_lock(&sites_lock);
	list_for_each_entry(site, batch, batch) {
		/* The last holders take the whole filter with them. */
		site->is_armed &= nr_sites < holders;
		count = unhash_site(site, count);
	}
	if (count)
		ftrace_set_filter_ips(&ops->ftrace, ops->ips, count, 1, 0);
	release_holds(nr_sites);
	mutex_unlock(&sites_lock);
}

int cpt_ftrace_init(void)
{
	return register_module_notifier(&module_subscriber);
}

void cpt_ftrace_exit(void)
{
	unregister_module_notifier(&module_subscriber);
	/* Unloading can no longer be refused, so it must never end. */
	while (is_stuck)
		schedule_timeout_idle(MAX_SCHEDULE_TIMEOUT);
}
