// SPDX-License-Identifier: GPL-2.0
/* A kprobe or a kretprobe on one address. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/slab.h>
#ifdef CONFIG_X86
#include <asm/text-patching.h>
#endif

#include "../lib/compat.h"
#include "../lib/memory.h"
#include "ftrace.h"
#include "kprobe_hazards.h"
#include "kprobe_site.h"
#include "pool_switch.h"

/* So many share a grace period when they are unregistered. */
#define BATCH_MAX 128

const char cpt_function_is_gone[] = {
	"the function was unloaded; remove the event and add it again"
};

static const char switched_off[] =
	"kprobes are switched off; write 1 to /sys/kernel/debug/kprobes/enabled";

static __always_inline struct cpt_kprobe *probe_of(struct kretprobe_instance *call)
{
	struct kretprobe *kernel = get_kretprobe(call);

	return kernel ? container_of(kernel, struct cpt_kprobe, kernel) : NULL;
}

/* On x86 a breakpoint runs as an NMI, but a probe through ftrace or a jump does not. */
static __always_inline void describe_entry(struct cpt_hit *hit, struct kprobe *kprobe,
					   struct pt_regs *regs)
{
	hit->regs = regs;
	hit->trapped = IS_ENABLED(CONFIG_X86) && unlikely(in_nmi()) && !kprobe_ftrace(kprobe);
}

static int on_entry(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct cpt_kprobe *probe = container_of(kprobe, struct cpt_kprobe, kernel.kp);
	struct cpt_hit hit __uninitialized;

	describe_entry(&hit, kprobe, regs);
	cpt_fanout_emit(probe->entries, &hit);
	return 0;
}

static int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct cpt_kprobe *probe = probe_of(call);
	struct cpt_hit hit __uninitialized;

	hit.regs = regs;
	hit.trapped = false;
	hit.call = (unsigned long)call;
	if (probe)
		cpt_fanout_emit(probe->returns, &hit);
	return 0;
}

/* A call that opens no scope keeps its return address, and costs nothing more. */
static int on_call(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct cpt_kprobe *probe = probe_of(call);
	struct cpt_hit hit __uninitialized;

	if (!probe)
		return 1;
	describe_entry(&hit, &probe->kernel.kp, regs);
	hit.call = (unsigned long)call;
	hit.wants_return = false;
	cpt_fanout_deliver(probe->entries, &hit);
	return !hit.wants_return;
}

static int on_call_until_switch(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return cpt_pool_has_switched() || on_call(call, regs);
}

static int on_call_after_switch(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return !cpt_pool_has_switched() || on_call(call, regs);
}

static int decline_call(struct kretprobe_instance *call, struct pt_regs *regs)
{
	return 1;
}

static void free_probe(struct cpt_kprobe *probe)
{
	cpt_uncharge_for(CPT_FOR_OPEN, probe->charged);
	cpt_free(probe);
}

static int register_returns(struct cpt_kprobe *probe, unsigned int calls)
{
	size_t size = cpt_pool_footprint(cpt_pool_count(calls), sizeof(struct kretprobe_instance));

	if (cpt_charge_for(CPT_FOR_OPEN, size))
		return -ENOMEM;
	probe->charged = size;
	probe->kernel.maxactive = cpt_pool_count(calls);
	probe->kernel.entry_handler = probe->entries ? on_call : NULL;
	probe->kernel.handler = on_return;
	return register_kretprobe(&probe->kernel);
}

/* Gives a probe that is still disabled, or an ERR_PTR. */
static struct cpt_kprobe *register_probe(const struct cpt_kprobe_place *place)
{
	struct cpt_kprobe *probe = cpt_alloc(sizeof(*probe));
	int err;

	if (!probe)
		return ERR_PTR(-ENOMEM);
	probe->entries = place->entries;
	probe->returns = place->returns;
	probe->kernel.kp = (struct kprobe){
		.addr = (kprobe_opcode_t *)place->address,
		.symbol_name = place->address ? NULL : place->name,
		.offset = place->offset,
		.pre_handler = place->returns ? NULL : on_entry,
		.flags = KPROBE_FLAG_DISABLED,
	};
	err = place->returns ? register_returns(probe, place->calls) :
			       register_kprobe(&probe->kernel.kp);
	probe->kernel.kp.symbol_name = NULL;
	if (err)
		free_probe(probe);
	return err ? ERR_PTR(err) : probe;
}

/* @symbol has KSYM_SYMBOL_LEN bytes. */
static struct cpt_kprobe *add_probe(const struct cpt_kprobe_place *place, char *symbol,
				    struct cpt_error *error)
{
	const char *hazard = NULL;
	struct cpt_kprobe *probe;

	if (place->address && cpt_kprobe_overruns(place->address, symbol))
		return ERR_PTR(cpt_refuse(error, -EINVAL, NULL,
					  "'%s' cannot be probed safely: the kernel would read past the end of its module; try its caller",
					  place->name));
	probe = register_probe(place);
	if (probe == ERR_PTR(-ENOENT))
		cpt_error_set(error, NULL,
			      "no such function '%s': it is missing from /proc/kallsyms, so it is inlined, misspelled or in a module that is not loaded",
			      place->name);
	else if (IS_ERR(probe) && probe != ERR_PTR(-ENOMEM))
		cpt_error_set(error, NULL,
			      "'%s' cannot be probed (%pe): it is on the kprobe blacklist, is not code, or the offset does not suit; try its caller",
			      place->name, probe);
	if (IS_ERR(probe))
		return probe;

	snprintf(symbol, KSYM_SYMBOL_LEN, "%ps", probe->kernel.kp.addr);
	*strchrnul(symbol, ' ') = '\0';
	hazard = cpt_kprobe_hazard(&probe->kernel.kp, symbol, place->returns);
	if (!hazard)
		return probe;
	cpt_kprobes_remove(probe);
	return ERR_PTR(cpt_refuse(error, -EINVAL, NULL,
				  "'%s' cannot be probed safely: %s; try its caller", place->name,
				  hazard));
}

/* Gives a disabled probe on a place that the kernel and the hazards allow, or an ERR_PTR. */
struct cpt_kprobe *cpt_kprobe_add(const struct cpt_kprobe_place *place, struct cpt_error *error)
{
	char *symbol = kmalloc(KSYM_SYMBOL_LEN, GFP_KERNEL);
	struct cpt_kprobe *probe = symbol ? add_probe(place, symbol, error) : ERR_PTR(-ENOMEM);

	kfree(symbol);
	return probe;
}

/* The switch that disarms all kprobes is not exported, so look at the probed code. */
static bool is_armed(const struct kprobe *kprobe)
{
	kprobe_opcode_t now;

	if (copy_from_kernel_nofault(&now, kprobe->addr, sizeof(now)))
		return true;
#ifdef CONFIG_X86
	if (now == INT3_INSN_OPCODE || now == JMP32_INSN_OPCODE)
		return true;
	return (kprobe->flags & KPROBE_FLAG_FTRACE) && now == CALL_INSN_OPCODE;
#else
	return now != kprobe->opcode;
#endif
}

/* After a failure too, the probe has to be disabled and removed. */
int cpt_kprobe_enable(struct cpt_kprobe *probe, const char *name, struct cpt_error *error)
{
	struct kprobe *kprobe = &probe->kernel.kp;
	int err = kprobe_ftrace(kprobe) ? cpt_ftrace_hold() : 0;

	if (err == -EBUSY)
		return cpt_refuse(error, err, NULL, CPT_FTRACE_IS_OFF, name);
	probe->holds_ftrace = !err && kprobe_ftrace(kprobe);
	err = err ?: enable_kprobe(kprobe);
	probe->is_enabled = !err;
	if (err && err != -ENOMEM)
		cpt_error_set(error, NULL,
			      "the kernel cannot set a probe on '%s' (%pe); its log may say why",
			      name, ERR_PTR(err));
	if (!err && (kprobe_disabled(kprobe) || !is_armed(kprobe)))
		return cpt_refuse(error, -EBUSY, NULL, "%s", switched_off);
	return err;
}

/*
 * Unregistering does not say when it fails, as it does once ftrace has broken
 * down, but disabling does. The kernel then keeps the probe on its lists for
 * good, so it is only cut off from this module, and never freed.
 */
void cpt_kprobe_disable(struct cpt_kprobe *probe)
{
	struct kprobe *kprobe = &probe->kernel.kp;

	if (probe->is_enabled && disable_kprobe(kprobe)) {
		probe->is_stuck = true;
		WRITE_ONCE(kprobe->pre_handler, NULL);
		WRITE_ONCE(probe->kernel.handler, NULL);
		pr_warn("the kernel cannot remove the probe at %pS; it stays until the next boot\n",
			kprobe->addr);
	}
	WRITE_ONCE(probe->is_enabled, false);
}

/* Gives a probe with a larger pool, which has taken over from @old; or an ERR_PTR. Keep both. */
struct cpt_kprobe *cpt_kprobe_enlarge(struct cpt_kprobe *old, unsigned int calls)
{
	const struct cpt_kprobe_place place = {
		.address = (unsigned long)old->kernel.kp.addr, .calls = calls,
		.entries = old->entries, .returns = old->returns,
	};
	/* The function may be gone, and other code in its place. */
	struct cpt_kprobe *new = cpt_kprobe_failure(old) ? ERR_PTR(-ENOENT) :
							   register_probe(&place);
	int err;

	if (IS_ERR(new))
		return new;
	cpt_pool_switch_begin();
	WRITE_ONCE(old->kernel.entry_handler, on_call_until_switch);
	new->kernel.entry_handler = on_call_after_switch;
	err = cpt_kprobe_failure(old) ? -ENOENT : enable_kprobe(&new->kernel.kp);
	if (!err) {
		new->is_enabled = true;
		cpt_pool_switch();
		WRITE_ONCE(old->kernel.entry_handler, decline_call);
		old->final_missed = cpt_kprobe_missed(old);
		/* Pairs with cpt_kprobe_missed(). */
		smp_store_release(&old->is_retired, true);
		cpt_kprobe_disable(old);
	}
	WRITE_ONCE((err ? old : new)->kernel.entry_handler, on_call);
	cpt_pool_switch_end();
	if (err)
		cpt_kprobes_remove(new);
	return err ? ERR_PTR(err) : new;
}

static void unregister_batch(void **batch, int count, bool with_returns)
{
	if (with_returns)
		unregister_kretprobes((struct kretprobe **)batch, count);
	else
		unregister_kprobes((struct kprobe **)batch, count);
}

static void unregister_all(struct cpt_kprobe *list, bool with_returns)
{
	void *batch[BATCH_MAX];
	int count = 0;

	BUILD_BUG_ON(offsetof(struct kretprobe, kp));
	for (struct cpt_kprobe *probe = list; probe; probe = probe->next) {
		if (!probe->is_stuck && !!probe->returns == with_returns)
			batch[count++] = &probe->kernel;
		if (count == BATCH_MAX || !probe->next) {
			unregister_batch(batch, count, with_returns);
			count = 0;
		}
	}
}

/* Unregisters and frees a @list of disabled probes. No handler of theirs runs afterwards. */
void cpt_kprobes_remove(struct cpt_kprobe *list)
{
	unregister_all(list, false);
	unregister_all(list, true);
	while (list) {
		struct cpt_kprobe *probe = list;

		list = probe->next;
		if (probe->holds_ftrace)
			cpt_ftrace_release();
		if (!probe->is_stuck)
			free_probe(probe);
	}
}

/* Adds up the hits inside another kprobe's handler, and those at an empty pool. */
u64 cpt_kprobe_missed(const struct cpt_kprobe *probe)
{
	/* Pairs with cpt_kprobe_enlarge(). */
	if (smp_load_acquire(&probe->is_retired))
		return probe->final_missed;
	return READ_ONCE(probe->kernel.kp.nmissed) + (u32)READ_ONCE(probe->kernel.nmissed);
}

/* Why it gives no more hits, or NULL. */
const char *cpt_kprobe_failure(const struct cpt_kprobe *probe)
{
	if (READ_ONCE(probe->kernel.kp.flags) & KPROBE_FLAG_GONE)
		return cpt_function_is_gone;
	return READ_ONCE(probe->is_enabled) && !is_armed(&probe->kernel.kp) ? switched_off : NULL;
}
