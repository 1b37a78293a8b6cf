// SPDX-License-Identifier: GPL-2.0
/*
 * The entries of kernel functions, through ftrace. One ftrace_ops serves all functions, and
 * its callback finds their sites by address. With an ops for each function, a kernel without
 * trampolines would walk them all at a hit, and each removal would wait for RCU Tasks.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/ftrace.h>
#include <linux/hashtable.h>
#include <linux/module.h>
#include <linux/reboot.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../lib/compat.h"
#include "../lib/memory.h"
#include "ftrace.h"

/**
 * struct cpt_ftrace_site - one source's probe on one function
 * @node: in the table, which hits read with preemption off; unhashed once the code is gone
 * @ip: the address of the function's call to ftrace
 * @fanout: gets the hits
 * @missed: calls that a hit's own handler made, and that so could not be delivered
 * @deferred: for freeing it, a grace period after cpt_ftrace_remove()
 */
struct cpt_ftrace_site {
	struct hlist_node node;
	unsigned long ip;
	struct cpt_fanout *fanout;
	atomic64_t missed;
	struct cpt_deferred deferred;
};

/* Covers changes to the table, and the variables after it. Only ftrace's own locks nest inside. */
static DEFINE_MUTEX(sites_lock);
static DEFINE_HASHTABLE(sites, 12);
static unsigned int holders;	/* see cpt_ftrace_hold() */
static struct ftrace_ops *ops;	/* registered while there are holders */
static bool is_stuck;		/* an ops could not be unregistered during unloading */

/* One more than the cpt_context() of the innermost handler that is running, or 0. */
static DEFINE_PER_CPU(unsigned int, handler_context);

/* Functions start at multiples of 16 bytes on x86, and seldom closer together elsewhere. */
static __always_inline struct hlist_head *bucket_of(unsigned long ip)
{
	return &sites[(ip >> 4) % HASH_SIZE(sites)];
}

/* Newer kernels hide the members of struct ftrace_regs behind this. */
#ifndef arch_ftrace_regs
#define arch_ftrace_regs(saved) (saved)
#endif

#ifdef CONFIG_X86

static unsigned long call_address(const struct kprobe *place)
{
	return place->flags & KPROBE_FLAG_FTRACE ? (unsigned long)place->addr : 0;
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
static unsigned long call_address(const struct kprobe *place)
{
	u32 code[2];
	bool has_pad;

	if (place->offset || copy_from_kernel_nofault(code, place->addr, sizeof(code)))
		return 0;
	has_pad = code[0] == INSN_BTI_C;
	return code[has_pad] == INSN_MOV_X9_LR ? (unsigned long)(place->addr + has_pad + 1) : 0;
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
	unsigned int outer = this_cpu_read(handler_context);
	struct cpt_ftrace_site *site;

	hlist_for_each_entry_rcu_notrace(site, bucket_of(ip), node) {
		if (site->ip != ip)
			continue;
		if (unlikely(outer) && outer == cpt_context() + 1) {
			atomic64_inc(&site->missed);
		} else if (cpt_fanout_count(site->fanout)) {
			this_cpu_write(handler_context, cpt_context() + 1);
			deliver(site->fanout, ip, saved);
			this_cpu_write(handler_context, outer);
		}
	}
}

/*
 * Older kernels trace parts of the idle loop where RCU is not watching. Their tracepoints
 * use SRCU there, for which cpt_synchronize_hits() waits, so do the same. SRCU's own
 * functions can be probed, hence the handler_context around them.
 */
static noinline void emit_in_idle(unsigned long ip, struct ftrace_regs *saved)
{
#if CPT_IDLE_TRACED_WITHOUT_RCU
	int index;

	this_cpu_write(handler_context, 1);
	index = srcu_read_lock_notrace(&tracepoint_srcu);
	this_cpu_write(handler_context, 0);
	emit(ip, saved);
	this_cpu_write(handler_context, 1);
	srcu_read_unlock_notrace(&tracepoint_srcu, index);
	this_cpu_write(handler_context, 0);
#endif
}

static void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		     struct ftrace_regs *saved)
{
	preempt_disable_notrace();
	if (CPT_IDLE_TRACED_WITHOUT_RCU && unlikely(is_idle_task(current)) && !cpt_context() &&
	    !this_cpu_read(handler_context))
		emit_in_idle(ip, saved);
	else
		emit(ip, saved);
	preempt_enable_notrace();
}

/* An empty filter would mean every function, so ours always has one that is seldom called. */
#define PLACEHOLDER ((unsigned long)kernel_halt)

static bool is_wanted(unsigned long ip)
{
	const struct cpt_ftrace_site *site;

	hlist_for_each_entry(site, bucket_of(ip), node)
		if (site->ip == ip)
			return true;
	/* The placeholder's call to ftrace is among its first three instructions. */
	return ip - PLACEHOLDER <= 8;
}

static void unhash_site(struct cpt_ftrace_site *site)
{
	lockdep_assert_held(&sites_lock);
	hash_del_rcu(&site->node);
	if (!is_wanted(site->ip))
		ftrace_set_filter_ip(ops, site->ip, 1, 0);
}

/*
 * An address can leave the filter only while ftrace knows it, so drop a module's sites
 * before their code is freed: after MODULE_STATE_LIVE for init code, and GOING for the rest.
 */
static int on_module(struct notifier_block *block, unsigned long state, void *module)
{
	struct cpt_ftrace_site *site;
	struct hlist_node *next;
	unsigned int i;

	mutex_lock(&sites_lock);
	hash_for_each_safe(sites, i, next, site, node)
		if (state == MODULE_STATE_GOING ? within_module(site->ip, module) :
		    state == MODULE_STATE_LIVE && within_module_init(site->ip, module))
			unhash_site(site);
	mutex_unlock(&sites_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_subscriber = { .notifier_call = on_module };

static void free_ops(void)
{
	ftrace_free_filter(ops);
	kfree(ops);
}

static int register_ops(void)
{
	int err;

	ops = kzalloc(sizeof(*ops), GFP_KERNEL);
	if (!ops)
		return -ENOMEM;
	ops->func = on_entry;
	ops->flags = FTRACE_OPS_FL_PERMANENT;
	if (!IS_ENABLED(CONFIG_DYNAMIC_FTRACE_WITH_ARGS))
		ops->flags |= FTRACE_OPS_FL_SAVE_REGS;
	err = ftrace_set_filter_ip(ops, PLACEHOLDER, 0, 0) ?: register_ftrace_function(ops);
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
void cpt_ftrace_release(void)
{
	mutex_lock(&sites_lock);
	if (!--holders && !unregister_ftrace_function(ops)) {
		free_ops();
	} else if (!holders) {
		pr_warn("ftrace has broken down, so this module stays until the next boot\n");
		is_stuck = !try_module_get(THIS_MODULE);
	}
	mutex_unlock(&sites_lock);
}

/*
 * Emits the entries of the function at @place into @fanout. @place is a registered kprobe,
 * which is only read. Gives NULL if ftrace cannot do that, for whatever reason.
 */
struct cpt_ftrace_site *cpt_ftrace_add(const struct kprobe *place, struct cpt_fanout *fanout)
{
	unsigned long ip = call_address(place);
	struct cpt_ftrace_site *site = ip ? cpt_alloc(sizeof(*site)) : NULL;
	int err;

	if (!site || cpt_ftrace_hold()) {
		cpt_free(site);
		return NULL;
	}
	site->ip = ip;
	site->fanout = fanout;
	mutex_lock(&sites_lock);
	/* Kprobes hear of a module's going before on_module() does. */
	err = place->flags & KPROBE_FLAG_GONE ? -ENOENT : 0;
	if (!err && !is_wanted(ip))
		err = ftrace_set_filter_ip(ops, ip, 0, 0);
	if (!err)
		hlist_add_head_rcu(&site->node, bucket_of(ip));
	mutex_unlock(&sites_lock);
	if (!err)
		return site;
	cpt_ftrace_remove(site);
	return NULL;
}

static void free_site(struct cpt_deferred *deferred)
{
	cpt_free(container_of(deferred, struct cpt_ftrace_site, deferred));
}

/* Hits may reach the site's fanout for another grace period. */
void cpt_ftrace_remove(struct cpt_ftrace_site *site)
{
	mutex_lock(&sites_lock);
	if (hash_hashed(&site->node))
		unhash_site(site);
	mutex_unlock(&sites_lock);
	cpt_ftrace_release();
	cpt_defer_free(&site->deferred, free_site);
}

u64 cpt_ftrace_missed(const struct cpt_ftrace_site *site)
{
	return atomic64_read(&site->missed);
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
