// SPDX-License-Identifier: GPL-2.0
/*
 * Probes on the functions and static probes of programs. Their handlers start out preemptible.
 *
 * The kernel's return probe replaces the return address on the program's stack,
 * which exceptions, Go and setjmp() do not survive. So a command can list the
 * instructions that return, and they get plain breakpoints instead.
 *
 * A breakpoint slows every process that has it. Each event therefore has probes
 * of its own, which are set only in its target's processes and only while it runs.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mman.h>
#include <linux/slab.h>

#include "../lib/call_in_worker.h"
#include "../lib/compat.h"
#include "../lib/memory.h"
#include "arrivals.h"
#include "function.h"
#include "uprobe_file.h"
#include "user_call.h"
#include "user_operands.h"

#ifdef CONFIG_UPROBES

/* What a breakpoint is for. One instruction can have several roles. */
enum {
	ROLE_ENTRY = BIT(0),
	ROLE_RETURN = BIT(1),
	ROLE_RETURN_PROBE = BIT(2),	/* the kernel's, which reports the return later */
};

struct site {
	loff_t offset, semaphore;
	const struct cpt_site_operands *operands;	/* or NULL */
	unsigned int roles;
};

/*
 * The sites of a probe, registered with the kernel. A hit may still be at one
 * after they are removed, so they are never used again, and freed a grace period later.
 */
struct breakpoints {
	struct cpt_deferred deferred;
	unsigned int count;
	struct breakpoint {
		struct cpt_uprobe uprobe;
		struct probe *probe;
		const struct cpt_site_operands *operands;
		unsigned int roles;
	} items[];
};

struct probe {
	struct cpt_source source;

	/* Constant between attach and release: */
	struct cpt_uprobe_file *file;
	const struct cpt_target *target;
	struct cpt_fanout *entries, *returns;	/* where those hits go, or NULL */
	struct cpt_pending_calls *pending;	/* if no scope pairs them */
	bool is_go;
	struct site *sites;			/* entries first */
	unsigned int nr_sites;
	struct cpt_site_operands *operands;	/* of the entries, or NULL */
	unsigned int nr_args;			/* how many of those a hit reads */
	struct cpt_arrivals arrivals;

	/* Written under @lock or while attaching. All but @set are read without the lock. */
	struct mutex lock;
	struct breakpoints *set;		/* while it runs */
	bool running, has_run, had_arrivals, is_incomplete;
	const struct mm_struct *tester;		/* see test_sites() */
	loff_t refused;				/* the latest offset that the kernel refused */
};

struct probe_args {
	const struct cpt_source_desc *desc;	/* whose variant is the offset */
	struct cpt_uprobe_file *file;
};

static struct probe *probe_of(const struct cpt_source *source)
{
	return container_of(source, struct probe, source);
}

static const struct breakpoint *breakpoint_of(const struct uprobe_consumer *consumer)
{
	return container_of(consumer, const struct breakpoint, uprobe.consumer);
}

static void emit(struct cpt_fanout *fanout, struct cpt_hit *hit)
{
	preempt_disable();
	cpt_fanout_emit(fanout, hit);
	preempt_enable();
}

static void enter(const struct probe *probe, struct cpt_hit *hit)
{
	struct pt_regs *regs = hit->regs, as_c __uninitialized;

	if (probe->pending)
		cpt_pending_add(probe->pending, hit);
	if (!probe->entries)
		return;
	if (probe->is_go) {
		cpt_go_arguments(&as_c, regs);
		hit->regs = &as_c;
	}
	emit(probe->entries, hit);
	hit->regs = regs;
}

static void leave(const struct probe *probe, struct cpt_hit *hit)
{
	if (!probe->pending || cpt_pending_take(probe->pending, hit))
		emit(probe->returns, hit);
}

/* Values and stacks are those of just after the return, as with the kernel's return probe. */
static void leave_early(const struct probe *probe, struct cpt_hit *hit, struct cpt_user_frame frame)
{
	struct pt_regs *regs = hit->regs;
	struct cpt_user_frame now = { instruction_pointer(regs), regs->sp };

	instruction_pointer_set(regs, frame.ip);
	regs->sp = frame.sp;
	leave(probe, hit);
	instruction_pointer_set(regs, now.ip);
	regs->sp = now.sp;
}

static bool wants_breakpoint(const struct probe *probe, const struct mm_struct *mm)
{
	return READ_ONCE(probe->running) && cpt_target_may_use_mm(probe->target, mm);
}

/* A process can have a breakpoint from its parent, or from before it left the cgroup. */
static int on_breakpoint(struct uprobe_consumer *consumer, CPT_UPROBE_ARGS(struct pt_regs *regs))
{
	unsigned int roles = breakpoint_of(consumer)->roles;
	const struct probe *probe = breakpoint_of(consumer)->probe;
	struct cpt_hit hit = { .regs = regs };
	struct cpt_user_frame frame = {};

	if (!wants_breakpoint(probe, current->mm))
		return UPROBE_HANDLER_REMOVE;
	cpt_uprobe_file_seen(probe->file);
	if (probe->returns) {
		frame = cpt_user_frame_of(regs);
		cpt_user_call_identify(&hit, frame, probe->is_go);
	}
	if ((roles & ROLE_ENTRY) && probe->operands)
		cpt_user_operands_read(breakpoint_of(consumer)->operands, probe->nr_args, &hit);
	if (roles & ROLE_ENTRY)
		enter(probe, &hit);
	if (probe->returns && (roles & ROLE_RETURN))
		leave_early(probe, &hit, frame);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function,
		     CPT_UPROBE_ARGS(struct pt_regs *regs))
{
	struct cpt_user_frame frame = { instruction_pointer(regs), user_stack_pointer(regs) };
	struct cpt_hit hit = { .regs = regs };

	cpt_user_call_identify(&hit, frame, false);
	leave(breakpoint_of(consumer)->probe, &hit);
	return 0;
}

/* The kernel asks this about each process that has the file mapped, or is mapping it. */
static bool filter_process(CPT_UPROBE_FILTER_ARGS(consumer, mm))
{
	const struct probe *probe = breakpoint_of(consumer)->probe;

	if (mm == READ_ONCE(probe->tester))
		return true;
	if (!wants_breakpoint(probe, mm) || cpt_uprobe_file_failure(probe->file))
		return false;
	cpt_uprobe_file_seen(probe->file);
	return true;
}

static void free_breakpoints(struct cpt_deferred *deferred)
{
	kvfree(container_of(deferred, struct breakpoints, deferred));
}

/* Entries go first, so that no call is seen without its return. Ignores NULL. */
static int remove_breakpoints(void *data)
{
	struct breakpoints *set = data;

	if (!set)
		return 0;
	for (; set->count; cond_resched())
		cpt_uprobe_unregister(&set->items[--set->count].uprobe);
	cpt_defer_free(&set->deferred, free_breakpoints);
	return 0;
}

/* Gives the registered set, or an ERR_PTR. Without @with_roles, its breakpoints report no hits. */
static struct breakpoints *set_breakpoints(struct probe *probe, bool with_roles)
{
	struct breakpoints *set = kvzalloc(struct_size(set, items, probe->nr_sites),
					   CPT_GFP_MODEST);

	if (!set)
		return ERR_PTR(-ENOMEM);
	for (; set->count < probe->nr_sites; set->count++) {
		const struct site *site = &probe->sites[probe->nr_sites - 1 - set->count];
		struct breakpoint *breakpoint = &set->items[set->count];
		int err;

		breakpoint->probe = probe;
		breakpoint->roles = with_roles ? site->roles : 0;
		breakpoint->operands = site->operands;
		breakpoint->uprobe.inode = probe->file->inode;
		breakpoint->uprobe.offset = site->offset;
		breakpoint->uprobe.semaphore = site->semaphore;
		breakpoint->uprobe.consumer.handler = on_breakpoint;
		breakpoint->uprobe.consumer.filter = filter_process;
		if (breakpoint->roles & ROLE_RETURN_PROBE)
			breakpoint->uprobe.consumer.ret_handler = on_return;
		err = cpt_uprobe_register(&breakpoint->uprobe);
		if (err) {
			probe->refused = site->offset;
			remove_breakpoints(set);
			return ERR_PTR(err);
		}
		cond_resched();
	}
	return set;
}

/*
 * Has the kernel ask the filter about every process again. It does so only when a
 * consumer is registered, so add a second set and remove it: the breakpoints that the
 * running set wants then stay.
 */
static int offer_breakpoints(void *probe)
{
	struct breakpoints *set = set_breakpoints(probe, false);

	return IS_ERR(set) ? PTR_ERR(set) : remove_breakpoints(set);
}

static int start_probe(void *data)
{
	struct probe *probe = data;
	struct breakpoints *set = set_breakpoints(probe, true);

	probe->set = IS_ERR(set) ? NULL : set;
	return PTR_ERR_OR_ZERO(set);
}

static void run_probe(struct cpt_source *source, bool run)
{
	struct probe *probe = probe_of(source);

	mutex_lock(&probe->lock);
	WRITE_ONCE(probe->running, run);
	WRITE_ONCE(probe->has_run, true);
	if (run)
		WRITE_ONCE(probe->is_incomplete, cpt_call_in_worker(start_probe, probe));
	else
		cpt_call_in_worker(remove_breakpoints, probe->set);
	mutex_unlock(&probe->lock);
}

static void on_arrivals(struct work_struct *work)
{
	struct probe *probe = container_of(work, struct probe, arrivals.work);

	mutex_lock(&probe->lock);
	if (probe->running && probe->set) {
		WRITE_ONCE(probe->had_arrivals, true);
		if (offer_breakpoints(probe))
			WRITE_ONCE(probe->is_incomplete, true);
	}
	mutex_unlock(&probe->lock);
}

static void add_site(struct probe *probe, u64 offset, unsigned int roles)
{
	struct site *site = probe->sites;

	while (site < probe->sites + probe->nr_sites && site->offset != offset)
		site++;
	probe->nr_sites += !site->roles;
	site->offset = offset;
	site->roles |= roles;
}

/* The parser has checked the @list. */
static void add_listed_sites(struct probe *probe, struct cpt_span list, unsigned int roles)
{
	while (list.len) {
		struct cpt_span item;
		u64 offset;

		cpt_span_cut(&list, ',', &item);
		cpt_parse_number(item, 0, &offset);
		add_site(probe, offset, roles);
	}
}

static unsigned int count_items(struct cpt_span list, char separator)
{
	unsigned int count = !!list.len;

	for (size_t i = 0; i < list.len; i++)
		count += list.text[i] == separator;
	return count;
}

/* Gives the entries, the only sites so far, their semaphores and operands. The last repeats. */
static int describe_entries(struct probe *probe, const struct cpt_source_desc *desc,
			    struct cpt_error *error)
{
	struct cpt_span semaphores = desc->request->semaphores[desc->side], item;
	struct cpt_span operands = desc->request->operands[desc->side];
	unsigned int nr_operands = count_items(operands, '/'), latest = 0;
	u64 semaphore = 0;

	if (!semaphores.text && !operands.text)
		return 0;
	if (probe->nr_sites != 1 + count_items(desc->request->entries[desc->side], ',') ||
	    probe->nr_sites < max(nr_operands, count_items(semaphores, ',')))
		return cpt_refuse(error, -EINVAL, NULL,
				  "semaphores= and operands= have at most one part for each offset, and no offset may repeat");
	if (nr_operands) {
		probe->operands = cpt_alloc(nr_operands * sizeof(*probe->operands));
		if (!probe->operands)
			return -ENOMEM;
		probe->nr_args = desc->caps.args_used;
	}
	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		if (semaphores.len) {
			cpt_span_cut(&semaphores, ',', &item);
			cpt_parse_number(item, 0, &semaphore);
		}
		if (semaphore % sizeof(u16) || semaphore >= probe->file->size)
			return cpt_refuse(error, -EINVAL, NULL,
					  "a semaphore needs an even offset within the file, and 0x%llx is none",
					  semaphore);
		if (operands.len && cpt_operands_take(&operands, probe->operands[i].items, error))
			latest = i;
		probe->sites[i].semaphore = semaphore;
		probe->sites[i].operands = nr_operands ? &probe->operands[latest] : NULL;
	}
	return 0;
}

static int make_sites(struct probe *probe, const struct cpt_source_desc *desc,
		      struct cpt_error *error)
{
	struct cpt_span entries = desc->request->entries[desc->side];
	struct cpt_span returns = desc->request->returns[desc->side];
	struct cpt_span jumps = desc->request->jumps[desc->side];
	unsigned int at_entry = ROLE_ENTRY;
	int err;

	/* An offset in a list takes at least a digit and a comma, but for the last of each. */
	probe->sites = cpt_alloc((4 + (entries.len + returns.len + jumps.len) / 2) *
				 sizeof(*probe->sites));
	if (!probe->sites)
		return -ENOMEM;
	if (probe->returns && !returns.text)
		at_entry |= ROLE_RETURN_PROBE;
	add_site(probe, desc->variant, at_entry);
	add_listed_sites(probe, entries, at_entry);
	err = describe_entries(probe, desc, error);
	add_listed_sites(probe, returns, ROLE_RETURN);
	add_listed_sites(probe, jumps, ROLE_RETURN_PROBE);
	return err;
}

/* The kernel takes a vector instruction for the jump or the nop that has the same opcode byte. */
static bool is_misread(struct file *file, loff_t offset)
{
	u8 code[5] = {}, opcode;

	if (!IS_ENABLED(CONFIG_X86) || kernel_read(file, code, sizeof(code), &offset) <= 0)
		return false;
	opcode = code[0] == 0xc5 ? code[2] : code[0] == 0xc4 ? code[3] :
		 code[0] == 0x62 ? code[4] : 0;
	return (opcode & 0xf0) == 0x70 || opcode == 0x90 || opcode == 0xe8 || opcode == 0xe9 ||
	       opcode == 0xeb;
}

/*
 * The kernel looks at an instruction only when it first sets the breakpoint, and
 * tells nobody if that is in a later mmap(). So the caller maps the code for a
 * moment, and is the one process that gets the breakpoints.
 *
 * The kernel lowers no semaphore at munmap(). If a running event covers the caller, and
 * the caller runs this file, its own copy stays raised, which only costs it some time.
 */
static int test_sites(struct probe *probe, struct file *file)
{
	loff_t first = LLONG_MAX, last = 0;
	unsigned long address = -ENODEV;
	int err;

	for (unsigned int i = 0; i < probe->nr_sites; i++) {
		probe->refused = probe->sites[i].offset;
		if (is_misread(file, probe->refused))
			return -EOPNOTSUPP;
		first = min_t(loff_t, first, round_down(probe->refused, PAGE_SIZE));
		last = max(last, probe->refused);
	}
	if (current->mm)
		address = vm_mmap(file, 0, last + 1 - first, PROT_READ, MAP_PRIVATE, first);
	WRITE_ONCE(probe->tester, current->mm);
	err = address == -ENOMEM ? -ENOMEM : cpt_call_in_worker(offer_breakpoints, probe);
	WRITE_ONCE(probe->tester, NULL);
	if (!IS_ERR_VALUE(address))
		vm_munmap(address, last + 1 - first);
	return err;
}

static int check_sites(struct probe *probe, const char *name, struct cpt_error *error)
{
	const struct path *path = &probe->file->path;
	struct file *file;
	int err;

	for (unsigned int i = 0; i < probe->nr_sites; i++)
		if (!d_is_reg(path->dentry) || (u64)probe->sites[i].offset >= probe->file->size)
			return cpt_refuse(error, -EINVAL, NULL,
					  "'%s' is not a regular file that reaches the offset 0x%llx",
					  name, probe->sites[i].offset);
	file = dentry_open(path, O_RDONLY | O_LARGEFILE, current_cred());
	if (IS_ERR(file))
		return cpt_refuse(error, PTR_ERR(file), NULL, "'%s' cannot be read (%pe)", name,
				  file);
	err = test_sites(probe, file);
	fput(file);
	if (err && err != -ENOMEM)
		cpt_error_set(error, NULL,
			      "'%s' cannot be probed at 0x%llx (%pe): the kernel cannot step over that instruction, or none starts there%s; try another",
			      name, probe->refused, ERR_PTR(err),
			      err == -EINVAL ? ", or it has a probe with another semaphore" : "");
	/* The kernel's own "not supported" means nothing to user space. */
	return err < -EHWPOISON ? -EOPNOTSUPP : err;
}

static int attach_probe(struct cpt_source *source, const void *data, struct cpt_error *error)
{
	const struct probe_args *args = data;
	const struct cpt_source_desc *desc = args->desc;
	struct probe *probe = probe_of(source);
	int err;

	mutex_init(&probe->lock);
	probe->file = args->file;
	probe->target = desc->target;
	probe->is_go = desc->request->is_go[desc->side];
	if (cpt_function_part(desc) != CPT_AT_RETURN)
		probe->entries = &source->fanout;
	if (cpt_function_part(desc) != CPT_AT_ENTRY)
		probe->returns = probe->entries ? source->second : &source->fanout;
	if (!probe->entries && desc->request->returns[desc->side].text) {
		probe->pending = cpt_alloc(sizeof(*probe->pending));
		if (!probe->pending)
			return -ENOMEM;
	}
	err = make_sites(probe, desc, error) ?:
	      cpt_arrivals_watch(&probe->arrivals, probe->target, on_arrivals, error) ?:
	      check_sites(probe, desc->name, error);
	if (err)
		cpt_arrivals_unwatch(&probe->arrivals);
	else
		cpt_source_hold(&probe->file->source);
	return err;
}

/* The event has stopped, which has removed its breakpoints. */
static void release_probe(struct cpt_source *source)
{
	struct probe *probe = probe_of(source);

	cpt_arrivals_unwatch(&probe->arrivals);
	cpt_source_put(&probe->file->source);
}

static void free_probe(struct cpt_source *source)
{
	struct probe *probe = probe_of(source);

	cpt_arrivals_free(&probe->arrivals);
	cpt_free(probe->pending);
	cpt_free(probe->operands);
	cpt_free(probe->sites);
}

static u64 count_skipped(const struct cpt_source *source)
{
	const struct probe *probe = probe_of(source);

	return probe->pending ? atomic64_read(&probe->pending->dropped) : 0;
}

static const char *probe_failure(const struct cpt_source *source)
{
	const struct probe *probe = probe_of(source);

	if (READ_ONCE(probe->is_incomplete))
		return "a process could not be given its breakpoints; stop and start the event";
	return cpt_uprobe_file_failure(probe->file);
}

static const char arrivals_note[] = {
	"processes were moved into the cgroup, and calls in the moment before they got their breakpoints are not counted"
};

static const char *probe_note(const struct cpt_source *source)
{
	const struct probe *probe = probe_of(source);
	const char *note = READ_ONCE(probe->has_run) ? cpt_uprobe_file_note(probe->file) : NULL;

	if (!note && READ_ONCE(probe->had_arrivals))
		return arrivals_note;
	return note;
}

static const struct cpt_source_ops probe_ops = {
	.size = sizeof(struct probe),
	.has_second_fanout = true,
	.attach = attach_probe,
	.release = release_probe,
	.free = free_probe,
	.run = run_probe,
	.skipped = count_skipped,
	.failure = probe_failure,
	.note = probe_note,
};

static struct cpt_source *get_function(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	struct probe_args args = { desc, cpt_uprobe_file_get(desc->name, desc->target, error) };
	struct cpt_source *source;

	if (IS_ERR(args.file))
		return ERR_CAST(args.file);
	source = cpt_source_get(&probe_ops, &args, error, NULL);
	cpt_source_put(&args.file->source);
	return source;
}

static int describe_operands(struct cpt_source_desc *desc, struct cpt_error *error)
{
	int err;

	if (!desc->request->operands[desc->side].text)
		return 0;
	err = cpt_user_operands_describe(desc, error);
	/* A return has them only as entry.$argN. */
	if (cpt_function_part(desc) == CPT_AT_RETURN) {
		desc->caps.nr_entry_args = desc->caps.nr_args;
		desc->caps.nr_args = 0;
	}
	return err;
}

#else

static int describe_operands(struct cpt_source_desc *desc, struct cpt_error *error)
{
	return 0;
}

static struct cpt_source *get_function(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return ERR_PTR(cpt_refuse(error, -EOPNOTSUPP, NULL,
				  "uprobes need a kernel with CONFIG_UPROBES"));
}

#endif

static int find_in_file(struct cpt_source_desc *desc, unsigned int nr_args, struct cpt_error *error)
{
	if (!desc->prefix)
		return CPT_OTHER_KIND;
	if (!strchr(desc->name, ':') || !cpt_function_take_offset(desc, ':'))
		return cpt_refuse(error, -EINVAL, desc->at,
				  "write %sPATH:OFFSET; the cputrace command finds offsets by name",
				  desc->prefix);
	return cpt_function_describe(desc, CPT_MODE_USER, nr_args, error) ?:
	       describe_operands(desc, error);
}

static int find_function(struct cpt_source_desc *desc, struct cpt_error *error)
{
	return find_in_file(desc, IS_ENABLED(CONFIG_X86) ? 6 : 8, error);
}

/* A static probe is anywhere in its function, and has only the arguments that operands= gives. */
static int find_static_probe(struct cpt_source_desc *desc, struct cpt_error *error)
{
	int err;

	if (desc->prefix && desc->is_whole_scope)
		return cpt_refuse(error, -EINVAL, desc->at,
				  "a static probe has no end; count it, or write scope BEGIN..END");
	err = find_in_file(desc, 0, error);
	if (!err)
		desc->caps.at_entry = false;
	return err;
}

static int check_function(struct cpt_source_desc *desc, struct cpt_error *error)
{
	const struct cpt_request *request = desc->request;
	const char *returns = request->returns[desc->side].text;
	const char *jumps = request->jumps[desc->side].text;
	enum cpt_function_part part = cpt_function_part(desc);

	if ((returns || jumps) && part == CPT_AT_ENTRY)
		return cpt_refuse(error, -EINVAL, returns ?: jumps,
				  "returns= and jumps= are for a scope on a function, and for uretprobe:");
	if (jumps && !returns)
		return cpt_refuse(error, -EINVAL, jumps,
				  "jumps= needs returns=, which may be none");
	if (request->is_go[desc->side] && part != CPT_AT_ENTRY && (!returns || jumps))
		return cpt_refuse(error, -EINVAL, request->word[CPT_OPT_ABI].text,
				  "the kernel's return probe kills Go programs; give returns=, and no jumps=");
	/* A breakpoint in the middle of an instruction changes what any program does. */
	if (!request->may_rewrite_programs)
		return cpt_refuse(error, -EPERM, desc->at,
				  "uprobes rewrite programs, so both the opener and the caller need CAP_SYS_ADMIN; run as root");
	/* The kernel's return probe gives up on deeply nested calls, and keeps no count of that. */
	desc->knows_missed = part != CPT_AT_RETURN || returns;
	return 0;
}

const struct cpt_source_kind cpt_uprobe_kind = {
	.prefixes = { "uprobe:", "uretprobe:" },
	.options = BIT(CPT_OPT_ENTRIES),
	.find = find_function,
	.find_end = cpt_function_find_end,
	.is_function = true,
	.check = check_function,
	.get = get_function,
};

const struct cpt_source_kind cpt_usdt_kind = {
	.prefixes = { "usdt:" },
	.options = BIT(CPT_OPT_ENTRIES),
	.find = find_static_probe,
	.is_function = true,
	.check = check_function,
	.get = get_function,
};
