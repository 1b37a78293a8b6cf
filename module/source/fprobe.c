// SPDX-License-Identifier: GPL-2.0
/*
 * The calls and returns of a set of functions, through an fprobe. Its handlers find their
 * sites in ftrace.c's table. A site that is removed gets no more hits, but its function
 * stays patched until the last one goes.
 *
 * Until Linux 6.13 an fprobe keeps its calls in a pool. Later ones use a stack in each task.
 */
#include <linux/fprobe.h>
#include <linux/slab.h>

#include "../lib/memory.h"
#include "fprobe.h"
#include "pool_switch.h"

#if CPT_HAVE_FPROBE

#if CPT_HAVE_POOLED_FPROBE
#define SAVED_REGS struct pt_regs
#else
#define SAVED_REGS struct ftrace_regs
#endif

/* What the kernel keeps for a call. Its address identifies the call. */
struct call {
	unsigned long sp, bp;
};

struct registration {
	struct fprobe kernel;
	struct cpt_fprobe *owner;
	struct registration *older;	/* with a smaller pool, which takes no more calls */
	unsigned long missed_before;	/* by all the older ones */
	size_t charged;
};

struct cpt_fprobe {
	refcount_t users;
	unsigned int calls;		/* that the newest pool is for */
	struct registration *newest;	/* published once registered */
	struct cpt_deferred deferred;
};

static __always_inline struct cpt_ftrace_site *find_site(struct fprobe *kernel, unsigned long ip)
{
	const struct cpt_fprobe *owner = container_of(kernel, struct registration, kernel)->owner;
	struct cpt_ftrace_site *site;

	hlist_for_each_entry_rcu_notrace(site, cpt_ftrace_bucket(ip), node)
		if (site->ip == ip && site->fprobe == owner)
			break;
	return site;
}

static __always_inline struct pt_regs *entry_regs(SAVED_REGS *saved)
{
#if CPT_HAVE_POOLED_FPROBE
	return saved;
#else
	return &arch_ftrace_regs(saved)->regs;
#endif
}

/* Says whether the return is wanted. The ip is as for a kprobe. */
static __always_inline bool enter(struct cpt_ftrace_site *site, struct pt_regs *regs,
				  struct call *call)
{
	unsigned int outer = raw_cpu_read(cpt_handler_context);
	unsigned long resume_at = regs->ip;
	struct cpt_hit hit __uninitialized;

	if (unlikely(outer) && outer == cpt_context() + 1) {
		atomic64_inc(&site->missed);
		return false;
	}
	if (CPT_HAVE_GRAPH_FPROBE)
		*call = (struct call){ regs->sp, regs->bp };
	if (!site->entries)
		return true;
	raw_cpu_write(cpt_handler_context, cpt_context() + 1);
	regs->ip = site->ip + 1;
	hit.regs = regs;
	hit.trapped = false;
	hit.call = (unsigned long)call;
	hit.wants_return = false;
	cpt_fanout_deliver(site->entries, &hit);
	regs->ip = resume_at;
	raw_cpu_write(cpt_handler_context, outer);
	return hit.wants_return;
}

static int on_call(struct fprobe *kernel, unsigned long ip, unsigned long return_ip,
		   SAVED_REGS *saved, void *call)
{
	struct cpt_ftrace_site *site;
	bool wants_return;

	preempt_disable_notrace();
	site = find_site(kernel, ip);
	wants_return = site && enter(site, entry_regs(saved), call);
	preempt_enable_notrace();
	return !wants_return;
}

static void on_return(struct fprobe *kernel, unsigned long ip, unsigned long return_ip,
		      SAVED_REGS *saved, void *data)
{
	struct cpt_hit hit __uninitialized;
	struct cpt_ftrace_site *site;
	unsigned int outer;
#if CPT_HAVE_POOLED_FPROBE
	hit.regs = saved;
#else
	/* The kernel saves little but the result, so the rest is as the call found it. */
	const struct call *call = data;
	struct pt_regs regs __uninitialized;

	regs.ax = ftrace_regs_get_return_value(saved);
	regs.ip = return_ip;
	regs.sp = call->sp + sizeof(long);
	regs.bp = call->bp;
	regs.cs = __KERNEL_CS;
	hit.regs = &regs;
#endif
	hit.trapped = false;
	hit.call = (unsigned long)data;
	preempt_disable_notrace();
	outer = raw_cpu_read(cpt_handler_context);
	raw_cpu_write(cpt_handler_context, cpt_context() + 1);
	site = find_site(kernel, ip);
	if (site)
		cpt_fanout_emit(site->returns, &hit);
	raw_cpu_write(cpt_handler_context, outer);
	preempt_enable_notrace();
}

/* Stores the addresses of at most @room sites that are left, and gives their number. */
static unsigned int list_sites(const struct cpt_fprobe *fprobe, unsigned long *ips,
			       unsigned int room)
{
	const struct cpt_ftrace_site *site;
	unsigned int count = 0;

	rcu_read_lock();
	for (unsigned int i = 0; i < CPT_SITE_BUCKETS; i++)
		hlist_for_each_entry_rcu(site, &cpt_ftrace_sites[i], node)
			if (site->fprobe == fprobe && count < room)
				ips[count++] = site->ip;
	rcu_read_unlock();
	return count;
}

static int register_sites(struct registration *new)
{
	unsigned int room = refcount_read(&new->owner->users);
	unsigned long *ips = kvmalloc_array(room, sizeof(*ips), CPT_GFP_MODEST);
	int err = ips ? cpt_charge_for(CPT_FOR_OPEN, new->charged) : -ENOMEM;

	if (!err) {
		err = register_fprobe_ips(&new->kernel, ips, list_sites(new->owner, ips, room));
		if (err)
			cpt_uncharge_for(CPT_FOR_OPEN, new->charged);
	}
	kvfree(ips);
	return err;
}

static int add_registration(struct cpt_fprobe *fprobe, unsigned int calls, fprobe_entry_cb handler)
{
	struct registration *new = cpt_alloc(sizeof(*new));
	int err;

	if (!new)
		return -ENOMEM;
	new->owner = fprobe;
	new->older = fprobe->newest;
	new->kernel.entry_handler = handler;
	new->kernel.exit_handler = on_return;
	new->kernel.entry_data_size = sizeof(struct call);
#if CPT_HAVE_POOLED_FPROBE
	new->kernel.nr_maxactive = cpt_pool_count(calls);
	new->charged = cpt_pool_footprint(cpt_pool_count(calls),
					  sizeof(struct rethook_node) + 2 * sizeof(struct call));
#endif
	err = register_sites(new);
	if (err) {
		cpt_free(new);
		return err;
	}
	if (new->older)
		new->missed_before = cpt_fprobe_missed(fprobe);
	fprobe->calls = calls;
	/* Pairs with cpt_fprobe_missed(). */
	smp_store_release(&fprobe->newest, new);
	return 0;
}

/* Gives an fprobe without sites, or NULL. Its pool will have room for so many @calls. */
struct cpt_fprobe *cpt_fprobe_new(unsigned int calls)
{
	struct cpt_fprobe *fprobe = cpt_alloc(sizeof(*fprobe));

	if (fprobe) {
		refcount_set(&fprobe->users, 1);
		fprobe->calls = calls;
	}
	return fprobe;
}

/* Call once, when all sites are added. */
int cpt_fprobe_arm(struct cpt_fprobe *fprobe)
{
	if (refcount_read(&fprobe->users) == 1)
		return 0;
	return add_registration(fprobe, fprobe->calls, on_call);
}

#if CPT_HAVE_POOLED_FPROBE

static int on_call_until_switch(struct fprobe *kernel, unsigned long ip, unsigned long return_ip,
				struct pt_regs *regs, void *call)
{
	return cpt_pool_has_switched() || on_call(kernel, ip, return_ip, regs, call);
}

static int on_call_after_switch(struct fprobe *kernel, unsigned long ip, unsigned long return_ip,
				struct pt_regs *regs, void *call)
{
	return !cpt_pool_has_switched() || on_call(kernel, ip, return_ip, regs, call);
}

static int decline_call(struct fprobe *kernel, unsigned long ip, unsigned long return_ip,
			struct pt_regs *regs, void *call)
{
	return 1;
}

/* The caller serialises this. Unregistering the old probe would drop the returns of its calls. */
int cpt_fprobe_reserve(struct cpt_fprobe *fprobe, unsigned int calls)
{
	struct fprobe *old = fprobe->newest ? &fprobe->newest->kernel : NULL;
	int err;

	if (!old || calls <= fprobe->calls)
		return 0;
	cpt_pool_switch_begin();
	WRITE_ONCE(old->entry_handler, on_call_until_switch);
	err = add_registration(fprobe, calls, on_call_after_switch);
	if (!err) {
		cpt_pool_switch();
		WRITE_ONCE(old->entry_handler, decline_call);
		ftrace_set_filter_ip(&old->ops, CPT_FTRACE_PLACEHOLDER, 0, 1);
	}
	WRITE_ONCE(fprobe->newest->kernel.entry_handler, on_call);
	cpt_pool_switch_end();
	return err;
}

#else

int cpt_fprobe_reserve(struct cpt_fprobe *fprobe, unsigned int calls)
{
	return 0;
}

#endif

/* The calls of any of its functions that found the pool empty, or came inside another handler. */
u64 cpt_fprobe_missed(const struct cpt_fprobe *fprobe)
{
	/* Pairs with add_registration(). */
	const struct registration *newest = smp_load_acquire(&fprobe->newest);

	return newest ? newest->missed_before + READ_ONCE(newest->kernel.nmissed) : 0;
}

struct cpt_fprobe *cpt_fprobe_hold(struct cpt_fprobe *fprobe)
{
	refcount_inc(&fprobe->users);
	return fprobe;
}

static void free_fprobe(struct cpt_deferred *deferred)
{
	struct cpt_fprobe *fprobe = container_of(deferred, struct cpt_fprobe, deferred);

	while (fprobe->newest) {
		struct registration *registration = fprobe->newest;

		fprobe->newest = registration->older;
		cpt_uncharge_for(CPT_FOR_OPEN, registration->charged);
		cpt_free(registration);
	}
	cpt_free(fprobe);
}

/* Ignores NULL. What a broken ftrace will not give back is never freed. */
void cpt_fprobe_put(struct cpt_fprobe *fprobe)
{
	int err = 0;

	if (!fprobe || !refcount_dec_and_test(&fprobe->users))
		return;
	for (struct registration *each = fprobe->newest; each; each = each->older)
		err |= unregister_fprobe(&each->kernel);
	if (!err)
		cpt_defer_free(&fprobe->deferred, free_fprobe);
}

#endif
