// SPDX-License-Identifier: GPL-2.0
/*
 * Probes on the kernel's functions. One name may stand for several. Each gets a kprobe, by
 * which the kernel checks the place and follows its module. Where only entries are wanted
 * and ftrace can give them, that kprobe is never enabled.
 */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/kprobes.h>
#ifdef CONFIG_X86
#include <asm/text-patching.h>
#endif

#include "../lib/call_in_worker.h"
#include "../lib/compat.h"
#include "../lib/memory.h"
#include "../lib/strbuf.h"
#include "ftrace.h"
#include "function.h"
#include "kallsyms.h"
#include "kprobe_hazards.h"
#include "tracefs.h"

#ifdef CONFIG_KRETPROBES

/* One address. It is registered with the kernel for as long as it is on its probe's list. */
struct site {
	struct kretprobe returns;	/* for CPT_AT_ENTRY, only its kp is in use */
	struct cpt_fanout *entry_fanout, *return_fanout;
	struct cpt_ftrace_site *traced;	/* if ftrace gives the hits */
	struct site *next;
	size_t charged;
	bool holds_ftrace;
};

/* Constant between attach and release. */
struct probe {
	struct cpt_source source;
	enum cpt_function_part part;
	struct site *sites;
};

/* The state of one attach, which a worker carries out. */
struct attempt {
	struct probe *probe;
	const struct cpt_source_desc *desc;	/* whose variant is the offset */
	const struct cpt_namesakes *found;
	struct cpt_error *error;
	unsigned int nr_probed, nr_refused;
	const struct cpt_namesake *left_out;	/* one of those that are not the same function */
	char symbol[KSYM_SYMBOL_LEN];
};

static __always_inline struct site *site_of(struct kretprobe_instance *call)
{
	struct kretprobe *returns = get_kretprobe(call);

	return returns ? container_of(returns, struct site, returns) : NULL;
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
	struct site *site = container_of(kprobe, struct site, returns.kp);
	struct cpt_hit hit __uninitialized;

	describe_entry(&hit, kprobe, regs);
	cpt_fanout_emit(site->entry_fanout, &hit);
	return 0;
}

static int on_return(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct site *site = site_of(call);
	struct cpt_hit hit __uninitialized;

	hit.regs = regs;
	hit.trapped = false;
	hit.call = (unsigned long)call;
	if (site)
		cpt_fanout_emit(site->return_fanout, &hit);
	return 0;
}

/* A call that opens no scope keeps its return address, and costs nothing more. */
static int on_call(struct kretprobe_instance *call, struct pt_regs *regs)
{
	struct site *site = site_of(call);
	struct cpt_hit hit __uninitialized;

	if (!site)
		return 1;
	describe_entry(&hit, &site->returns.kp, regs);
	hit.call = (unsigned long)call;
	hit.wants_return = false;
	cpt_fanout_deliver(site->entry_fanout, &hit);
	return !hit.wants_return;
}

/*
 * Sizes the kernel's pool of kretprobe instances, and charges for it. The pool is a little
 * larger than max_open, so that a full table shows as lost.full and not as missed. It is never
 * small, since a dead task's instances come back only after a grace period. Newer kernels
 * also give each CPU a ring with room for all instances.
 */
static int reserve_calls(struct site *site, const struct cpt_source_desc *desc)
{
	unsigned int max_calls = desc->is_whole_scope ? cpt_request_max_open(desc->request) : 0;
	unsigned int count = max_t(unsigned int, max_calls, CPT_OPEN_DEFAULT) +
			     4 * num_possible_cpus();
	size_t size = count * roundup_pow_of_two(sizeof(struct kretprobe_instance)) +
		      roundup_pow_of_two(count) * sizeof(void *) * num_possible_cpus();

	if (cpt_charge(size))
		return -ENOMEM;
	site->charged = size;
	site->returns.maxactive = count;
	return 0;
}

static void free_site(struct site *site)
{
	cpt_uncharge(site->charged);
	cpt_free(site);
}

/*
 * Unregistering does not say when it fails, as it does once ftrace has broken
 * down, but disabling does. The kernel then keeps the probe on its lists for
 * good, so it is only cut off from this module, and its site is never freed.
 */
static void remove_site(struct site *site, enum cpt_function_part part)
{
	struct kprobe *kprobe = &site->returns.kp;
	bool is_stuck = disable_kprobe(kprobe);

	if (site->traced)
		cpt_ftrace_remove(site->traced);
	if (is_stuck) {
		WRITE_ONCE(kprobe->pre_handler, NULL);
		WRITE_ONCE(site->returns.handler, NULL);
		pr_warn("the kernel cannot remove the probe at %pS; it stays until the next boot\n",
			kprobe->addr);
	} else if (part == CPT_AT_ENTRY) {
		unregister_kprobe(kprobe);
	} else {
		unregister_kretprobe(&site->returns);
	}
	if (site->holds_ftrace)
		cpt_ftrace_release();
	if (!is_stuck)
		free_site(site);
}

static int remove_sites(void *data)
{
	struct probe *probe = data;

	while (probe->sites) {
		struct site *site = probe->sites;

		probe->sites = site->next;
		remove_site(site, probe->part);
	}
	return 0;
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

static const char switched_off[] =
	"kprobes are switched off; write 1 to /sys/kernel/debug/kprobes/enabled";

/* The probe is registered, which has given it its address, but it is still disabled. */
static int arm_site(struct attempt *attempt, struct site *site)
{
	struct kprobe *kprobe = &site->returns.kp;
	const char *name = attempt->desc->name, *hazard;
	int err;

	snprintf(attempt->symbol, sizeof(attempt->symbol), "%ps", kprobe->addr);
	*strchrnul(attempt->symbol, ' ') = '\0';
	hazard = cpt_kprobe_hazard(kprobe, attempt->symbol, attempt->probe->part != CPT_AT_ENTRY);
	if (hazard)
		return cpt_refuse(attempt->error, -EINVAL, NULL,
				  "'%s' cannot be probed safely: %s; try its caller", name, hazard);

	if (attempt->probe->part == CPT_AT_ENTRY)
		site->traced = cpt_ftrace_add(kprobe, site->entry_fanout);
	if (site->traced)
		return 0;
	err = kprobe_ftrace(kprobe) ? cpt_ftrace_hold() : 0;
	if (err == -EBUSY)
		return cpt_refuse(attempt->error, err, NULL,
				  "ftrace is switched off, so '%s' would count nothing; set the sysctl kernel.ftrace_enabled to 1",
				  name);
	site->holds_ftrace = !err && kprobe_ftrace(kprobe);
	err = err ?: enable_kprobe(kprobe);
	if (err && err != -ENOMEM)
		cpt_error_set(attempt->error, NULL,
			      "the kernel cannot set a probe on '%s' (%pe); its log may say why",
			      name, ERR_PTR(err));
	if (!err && (kprobe_disabled(kprobe) || !is_armed(kprobe)))
		return cpt_refuse(attempt->error, -EBUSY, NULL, "%s", switched_off);
	return err;
}

static int register_site(const struct attempt *attempt, struct site *site)
{
	const struct cpt_source_desc *desc = attempt->desc;
	enum cpt_function_part part = attempt->probe->part;
	struct kretprobe *returns = &site->returns;
	int err;

	if (part == CPT_AT_ENTRY) {
		returns->kp.pre_handler = on_entry;
		err = register_kprobe(&returns->kp);
	} else {
		returns->entry_handler = part == CPT_WHOLE_CALL ? on_call : NULL;
		returns->handler = on_return;
		err = reserve_calls(site, desc) ?: register_kretprobe(returns);
	}
	if (err == -ENOENT)
		cpt_error_set(attempt->error, NULL,
			      "no such function '%s': it is missing from /proc/kallsyms, so it is inlined, misspelled or in a module that is not loaded",
			      desc->name);
	else if (err && err != -ENOMEM)
		cpt_error_set(attempt->error, NULL,
			      "'%s' cannot be probed (%pe): it is on the kprobe blacklist, is not code, or the offset does not suit; try its caller",
			      desc->name, ERR_PTR(err));
	return err;
}

/* Without an @address, the kernel looks the name up. */
static int add_site(struct attempt *attempt, unsigned long address)
{
	struct probe *probe = attempt->probe;
	struct site *site;
	int err;

	if (address && cpt_kprobe_overruns(address, attempt->symbol))
		return cpt_refuse(attempt->error, -EINVAL, NULL,
				  "'%s' cannot be probed safely: the kernel would read past the end of its module; try its caller",
				  attempt->desc->name);
	site = cpt_alloc(sizeof(*site));
	if (!site)
		return -ENOMEM;
	site->entry_fanout = &probe->source.fanout;
	site->return_fanout = probe->part == CPT_WHOLE_CALL ? probe->source.second :
							      site->entry_fanout;
	site->returns.kp.addr = (kprobe_opcode_t *)address;
	site->returns.kp.symbol_name = address ? NULL : attempt->desc->name;
	site->returns.kp.offset = attempt->desc->variant;
	site->returns.kp.flags = KPROBE_FLAG_DISABLED;
	err = register_site(attempt, site);
	if (err) {
		free_site(site);
		return err;
	}
	site->returns.kp.symbol_name = NULL;
	err = arm_site(attempt, site);
	if (err) {
		remove_site(site, probe->part);
		return err;
	}
	site->next = probe->sites;
	probe->sites = site;
	attempt->nr_probed++;
	return 0;
}

static bool uses_values(const struct cpt_source_desc *desc)
{
	return desc->caps.args_used || desc->caps.retval_used;
}

/* An offset is right for only one function, and $argN or $retval for no altered copy. */
static bool is_wanted(const struct attempt *attempt, const struct cpt_namesake *function)
{
	if (attempt->desc->variant)
		return function->kind == CPT_CLONE_NONE && !attempt->nr_probed;
	return function->kind <= (uses_values(attempt->desc) ? CPT_CLONE_RENAMED :
							       CPT_CLONE_ALTERED);
}

static const char *why_left_out(const struct attempt *attempt)
{
	if (attempt->desc->variant)
		return "the offset is for one function";
	if (attempt->left_out->kind == CPT_CLONE_PART)
		return "it is only the function's later part, for callers that inlined the rest";
	return "the compiler may have changed that copy's arguments and result";
}

/* Notes what the name stands for, unless that is just one function. */
static int write_note(const struct attempt *attempt)
{
	struct cpt_strbuf note = {};

	if (attempt->nr_probed > 1)
		cpt_putf(&note, "; %u functions or copies have this name, and are counted together",
			 attempt->nr_probed);
	if (attempt->nr_refused)
		cpt_putf(&note, "; %u more of this name cannot be probed", attempt->nr_refused);
	if (attempt->left_out)
		cpt_putf(&note, "; calls of %ps are left out: %s",
			 (void *)attempt->left_out->address, why_left_out(attempt));
	if (!note.len && !note.failed)
		return 0;
	if (!note.failed)
		attempt->probe->source.note = cpt_printf("%.*s", (int)note.len - 2, note.text + 2);
	cpt_strbuf_free(&note);
	return attempt->probe->source.note ? 0 : -ENOMEM;
}

static int add_namesakes(struct attempt *attempt)
{
	int err = 0;

	for (unsigned int i = 0; i < attempt->found->count; i++) {
		const struct cpt_namesake *function = &attempt->found->items[i];

		if (!is_wanted(attempt, function)) {
			attempt->left_out = function;
			continue;
		}
		err = add_site(attempt, function->address);
		if (err && err != -EINVAL && err != -EILSEQ)
			return err;
		attempt->nr_refused += !!err;
	}
	if (attempt->nr_probed)
		return 0;
	/* The kernel knows names that the search does not, such as aliases. */
	err = err ?: add_site(attempt, 0);
	if (err == -ENOENT && attempt->left_out)
		return cpt_refuse(attempt->error, -EINVAL, NULL,
				  "the kernel has '%s' only as %ps, and %s; name that symbol to probe it as it is",
				  attempt->desc->name, (void *)attempt->left_out->address,
				  why_left_out(attempt));
	return err;
}

static int add_sites(void *data)
{
	struct attempt *attempt = data;
	int err = add_namesakes(attempt) ?: write_note(attempt);

	if (err)
		remove_sites(attempt->probe);
	return err;
}

static int attach_probe(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	const struct cpt_source_desc *desc = data;
	struct cpt_namesakes *found = cpt_namesakes_get(desc->name);
	struct attempt attempt = {
		container_of(source, struct probe, source), desc, found, error
	};
	int err = PTR_ERR_OR_ZERO(found);

	if (err == -E2BIG)
		cpt_error_set(error, NULL,
			      "over %d functions are called '%s'; write MODULE:%s, or try a caller",
			      CPT_NAMESAKES_MAX, desc->name, desc->name);
	if (err)
		return err;
	attempt.probe->part = cpt_function_part(desc);
	err = cpt_call_in_worker(add_sites, &attempt);
	cpt_namesakes_put(found);
	return err;
}

static void release_probe(struct cpt_source *source)
{
	cpt_call_in_worker(remove_sites, container_of(source, struct probe, source));
}

/* Adds up the hits inside another handler, of a kprobe or of ftrace, and those at an empty pool. */
static u64 count_skipped(const struct cpt_source *source)
{
	const struct probe *probe = container_of(source, const struct probe, source);
	u64 total = 0;

	for (const struct site *site = probe->sites; site; site = site->next)
		total += READ_ONCE(site->returns.kp.nmissed) +
			 (u32)READ_ONCE(site->returns.nmissed) +
			 (site->traced ? cpt_ftrace_missed(site->traced) : 0);
	return total;
}

static const char *probe_failure(const struct cpt_source *source)
{
	const struct probe *probe = container_of(source, const struct probe, source);

	for (const struct site *site = probe->sites; site; site = site->next) {
		if (READ_ONCE(site->returns.kp.flags) & KPROBE_FLAG_GONE)
			return "the function was unloaded; remove the event and add it again";
		if (!site->traced && !is_armed(&site->returns.kp))
			return switched_off;
	}
	return NULL;
}

static const struct cpt_source_ops probe_ops = {
	.size = sizeof(struct probe),
	.has_second_fanout = true,
	.attach = attach_probe,
	.release = release_probe,
	.skipped = count_skipped,
	.failure = probe_failure,
};

/* A scope's source is not shared, since its pool of instances is sized for that scope. */
static struct cpt_source *get_probe(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (desc->is_whole_scope)
		return cpt_source_get(&probe_ops, desc, error, NULL);
	return cpt_source_get(&probe_ops, desc, error, "%d %d %s+%llu", cpt_function_part(desc),
			      uses_values(desc), desc->name, desc->variant);
}

#else

static struct cpt_source *get_probe(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return ERR_PTR(cpt_refuse(error, -EOPNOTSUPP, NULL,
				  "probing the function '%s' needs a kernel with CONFIG_KPROBES and CONFIG_KRETPROBES",
				  desc->name));
}

#endif

static int find_function(struct cpt_source_desc *desc, struct cpt_error *error)
{
	if (cpt_is_glob(cpt_span_of(desc->name)))
		return cpt_refuse(error, -EINVAL, desc->at,
				  "the module takes one function at a time; the cputrace command expands globs over functions");
	if (!desc->prefix && !desc->is_whole_scope &&
	    cpt_source_desc_set_label(desc, kasprintf(GFP_KERNEL, "kprobe:%s", desc->name)))
		return -ENOMEM;
	if (!cpt_function_take_offset(desc, '+') || desc->variant > INT_MAX)
		return cpt_refuse(error, -EINVAL, desc->at, "write %sFUNCTION, or FUNCTION+OFFSET",
				  desc->prefix ?: "kprobe:");
	/* On x86 the later arguments are read from the kernel's stack. */
	return cpt_function_describe(desc, CPT_MODE_KERNEL,
				     IS_ENABLED(CONFIG_X86) ? CPT_ARGS_MAX : 8, error);
}

/* A bare word that names no function may have been meant as any kind of source. */
static struct cpt_source *get_function(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	struct cpt_source *source = get_probe(desc, error);
	int err = desc->prefix || desc->is_whole_scope ? 0 : PTR_ERR_OR_ZERO(source);

	if (err == -ENOENT)
		cpt_error_set(error, NULL,
			      "unknown event '%s': it is no perf event or tracepoint, and no function that is not inlined",
			      desc->name);
	if (err == -ENOENT || err == -EOPNOTSUPP)
		cpt_suggest_event(cpt_span_of(desc->name), error);
	return source;
}

const struct cpt_source_kind cpt_kprobe_kind = {
	.prefixes = { "kprobe:", "kretprobe:" },
	.find = find_function,
	.find_end = cpt_function_find_end,
	.get = get_function,
};
