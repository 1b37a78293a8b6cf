// SPDX-License-Identifier: GPL-2.0
/* Giving an operand its meaning for one source. */
#include <linux/cgroup.h>
#include <linux/nsproxy.h>
#include <linux/pid_namespace.h>
#include <linux/trace_events.h>

#include "../lang/nearest.h"
#include "value.h"

struct builtin {
	const char *name;
	enum cpt_op op;
	u8 size;
	bool is_signed;
	bool global;	/* an id as tracefs has it, whatever the writer's namespace */
	enum cpt_shape shape;
	enum cpt_style style;
};

/* Those that errors list come first; the rest are tracefs's spellings. */
static const struct builtin builtins[] = {
	{ "pid", CPT_OP_PID, 4, true },
	{ "tid", CPT_OP_TID, 4, true },
	{ "ppid", CPT_OP_PPID, 4, true },
	{ "comm", CPT_OP_COMM, .shape = CPT_STRING },
	{ "argv", CPT_OP_ARGV, .shape = CPT_STRING },
	{ "uid", CPT_OP_UID, 4 },
	{ "cgroup", CPT_OP_CGROUP, 8 },
	{ "cpu", CPT_OP_CPU, 4, true },
	{ "timestamp", CPT_OP_TIMESTAMP, 8 },
	{ "pc", CPT_OP_PC, 8, .style = CPT_STYLE_HEX },
	{ "func", CPT_OP_FUNC, 8, .style = CPT_STYLE_SYMBOL },
	{ "sym", CPT_OP_PC, 8, .shape = CPT_BYTES, .style = CPT_STYLE_USER_SYMBOL },
	{ "stack", CPT_OP_STACK, .shape = CPT_STACK },
	{ "ustack", CPT_OP_USTACK, .shape = CPT_USTACK },
	{ "period", CPT_OP_PERIOD, 8 },
#define NR_LISTED_BUILTINS 15
	{ "common_pid", CPT_OP_TID, 4, true, .global = true },
	{ "common_cpu", CPT_OP_CPU, 4, true },
	{ "CPU", CPT_OP_CPU, 4, true },
	{ "common_comm", CPT_OP_COMM, .shape = CPT_STRING },
	{ "COMM", CPT_OP_COMM, .shape = CPT_STRING },
	{ "common_timestamp", CPT_OP_TIMESTAMP, 8 },
	{ "common_stacktrace", CPT_OP_STACK, .shape = CPT_STACK },
	{ "stacktrace", CPT_OP_STACK, .shape = CPT_STACK },
};

/* One value on its way from a spec. */
struct binding {
	struct cpt_value *value;
	const struct cpt_spec *spec;
	const struct cpt_scope_caps *both_caps;
	struct cpt_source_caps *caps;
	enum cpt_use use;
	struct cpt_error *error;
};

static void use_record(const struct binding *binding)
{
	if (!binding->caps->record_used_at)
		binding->caps->record_used_at = binding->spec->text.text;
}

/* @index counts from 0. */
static void use_arg(const struct binding *binding, unsigned int index)
{
	struct cpt_source_caps *caps = binding->caps;

	caps->args_used = max(caps->args_used, index + 1);
	if (!caps->args_used_at)
		caps->args_used_at = binding->spec->text.text;
}

static void bind_field(struct binding *binding, const struct cpt_field *field)
{
	static const enum cpt_op ops[] = {
		[CPT_IN_RECORD] = CPT_OP_RECORD,
		[CPT_IN_ARGS] = CPT_OP_ARG,
		[CPT_IN_PLACE] = CPT_OP_CONSTANT,
		[CPT_IN_SYSCALL_NUMBER] = CPT_OP_SYSCALL_NUMBER,
		[CPT_IN_SYSCALL_RESULT] = CPT_OP_SYSCALL_RESULT,
		[CPT_IN_RECORD_OR_REQUEST] = CPT_OP_RECORD,
	};
	struct cpt_value *value = binding->value;

	value->type = cpt_type_of_field(field->type, field->size, field->is_signed);
	value->op = ops[field->home];
	value->position = field->position;
	value->field_size = field->size;
	if (field->home == CPT_IN_RECORD_OR_REQUEST && binding->caps->avoids_record) {
		value->op = CPT_OP_REQUEST_DISK;
		use_arg(binding, 0);
	} else if (value->op == CPT_OP_RECORD) {
		use_record(binding);
	} else if (value->op == CPT_OP_ARG) {
		use_arg(binding, field->position);
	}

	if (strstr(field->type, "__data_loc"))
		value->op = CPT_OP_RECORD_DATA_LOC;
	else if (strstr(field->type, "__rel_loc"))
		value->op = CPT_OP_RECORD_REL_LOC;
	else if (value->type.shape != CPT_NUMBER)
		value->op = CPT_OP_RECORD_ARRAY;
}

static bool bind_common_field(struct binding *binding)
{
	const struct cpt_field fields[] = {
		{ "common_type", "u16", CPT_IN_PLACE, binding->caps->event_id, 2 },
		{ "common_flags", "u8", CPT_IN_RECORD, offsetof(struct trace_entry, flags), 1 },
		{ "common_preempt_count", "u8", CPT_IN_RECORD,
		  offsetof(struct trace_entry, preempt_count), 1 },
	};

	for (size_t i = 0; binding->caps->event_id && i < ARRAY_SIZE(fields); i++) {
		if (cpt_span_is(binding->spec->name, fields[i].name)) {
			bind_field(binding, &fields[i]);
			binding->caps->header_used |= fields[i].home == CPT_IN_RECORD;
			return true;
		}
	}
	return false;
}

/* Paths and depths start at the root of the writer's cgroup namespace. */
static int bind_cgroup(const struct binding *binding)
{
#ifdef CONFIG_CGROUPS
	const struct cgroup *root = current->nsproxy->cgroup_ns->root_cset->dfl_cgrp;
	struct cpt_value *value = binding->value;

	value->type.is_cgroup = true;
	value->view.cgroup_id = cgroup_id(root);
	if (binding->spec->suffix == CPT_SUFFIX_DEPTH) {
		value->op = CPT_OP_CGROUP_ANCESTOR;
		value->position = root->level + binding->spec->depth;
	}
	return 0;
#else
	return cpt_refuse(binding->error, -EOPNOTSUPP, binding->spec->text.text,
			  "'cgroup' needs a kernel with CONFIG_CGROUPS");
#endif
}

/* A task's state is seen from another task at its begin, at its end, or at both. */
static int refuse_elsewhere(const struct binding *binding, const char *name)
{
	const struct cpt_scope_caps *both_caps = binding->both_caps;
	const char *side = binding->caps == both_caps->end ? "end" : "begin";

	cpt_error_set(binding->error, binding->spec->text.text,
		      "%s has no '%s' at its %s, because its task is not the one running; ",
		      both_caps->begin->name, name, side);
	if (!both_caps->begin->subject_is_elsewhere)
		cpt_error_add(binding->error, "write %s, which is taken at the begin", name);
	else if (both_caps->end && !both_caps->end->subject_is_elsewhere)
		cpt_error_add(binding->error, "write end.%s, which is taken at the end", name);
	else
		cpt_error_add(binding->error, "task:offcpu has it");
	return -EINVAL;
}

static int bind_builtin(struct binding *binding, const struct builtin *builtin)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	const struct cpt_source_caps *caps = binding->caps;
	struct cpt_value *value = binding->value;
	enum cpt_op op = builtin->op;

	value->op = op;
	value->type = (struct cpt_type){
		.shape = builtin->shape, .style = builtin->style, .size = builtin->size,
		.is_signed = builtin->is_signed, .names_task = op == CPT_OP_TID || op == CPT_OP_PID,
		.may_fail = op == CPT_OP_ARGV,
		.array_size = builtin->shape == CPT_BYTES ? sizeof(struct cpt_user_address) : 0,
	};

	/* Pairing compares with record fields, which hold global ids. */
	if ((op == CPT_OP_PID || op == CPT_OP_TID || op == CPT_OP_PPID || op == CPT_OP_USTACK) &&
	    !builtin->global && binding->use != CPT_USE_MATCH && pid_ns != &init_pid_ns)
		value->pid_ns = get_pid_ns(pid_ns);

	if (op == CPT_OP_USTACK)
		value->position = current->tgid;

	if (op == CPT_OP_PERIOD && !caps->has_period) {
		value->op = CPT_OP_CONSTANT;
		value->position = 1;
	} else if (op == CPT_OP_PERIOD && caps->period_needs_record) {
		use_record(binding);
	}
	if (caps->subject_is_elsewhere &&
	    (op == CPT_OP_PC || op == CPT_OP_FUNC || op == CPT_OP_STACK || op == CPT_OP_USTACK ||
	     op == CPT_OP_ARGV))
		return refuse_elsewhere(binding, builtin->name);
	return op == CPT_OP_CGROUP ? bind_cgroup(binding) : 0;
}

static int refuse_name(const struct binding *binding)
{
	const struct cpt_source_caps *caps = binding->caps;
	struct cpt_nearest nearest = { .typed = binding->spec->name };
	struct cpt_error *error = binding->error;

	for (unsigned int i = 0; i < caps->nr_fields; i++)
		cpt_nearest_consider(&nearest, caps->fields[i].name);
	for (unsigned int i = 0; i < NR_LISTED_BUILTINS; i++)
		cpt_nearest_consider(&nearest, builtins[i].name);
	cpt_error_set(error, nearest.typed.text, "unknown field '%.*s'", CPT_QUOTE(nearest.typed));
	cpt_nearest_suggest(&nearest, "", error);
	cpt_error_add(error, ": %s has %s", caps->name,
		      caps->nr_fields ? "the fields" : "no fields");
	for (unsigned int i = 0; i < caps->nr_fields; i++)
		cpt_error_add(error, "%s %s", i ? "," : "", caps->fields[i].name);
	cpt_error_add(error, "; every event has");
	for (unsigned int i = 0; i < NR_LISTED_BUILTINS; i++)
		cpt_error_add(error, "%s %s", i ? "," : "", builtins[i].name);
	return -EINVAL;
}

static int bind_name(struct binding *binding, bool is_scope)
{
	const struct cpt_source_caps *caps = binding->caps;
	const struct cpt_spec *spec = binding->spec;

	if (spec->base == CPT_BASE_NAME) {
		if (is_scope && cpt_span_is(spec->name, "time_ns")) {
			binding->value->op = CPT_OP_TIME;
			return 0;
		}
		for (unsigned int i = 0; i < caps->nr_fields; i++) {
			if (cpt_span_is(spec->name, caps->fields[i].name)) {
				bind_field(binding, &caps->fields[i]);
				return 0;
			}
		}
		if (bind_common_field(binding))
			return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		if (cpt_span_is(spec->name, builtins[i].name))
			return bind_builtin(binding, &builtins[i]);
	return refuse_name(binding);
}

static int bind_arg(const struct binding *binding)
{
	const struct cpt_source_caps *caps = binding->caps;
	const struct cpt_spec *spec = binding->spec;

	if (!caps->nr_args)
		return cpt_refuse(binding->error, -EINVAL, spec->text.text,
				  "%s has no arguments here; a scope takes them at its begin",
				  caps->name);
	if (spec->arg >= caps->nr_args)
		return cpt_refuse(binding->error, -EINVAL, spec->text.text,
				  "%s has no argument after $arg%u that can be read", caps->name,
				  caps->nr_args);
	if (caps->absent_args & BIT(spec->arg))
		return cpt_refuse(binding->error, -EOPNOTSUPP, spec->text.text,
				  "%s has $arg%u in a form that cannot be read; 'cputrace list -v' shows its operands",
				  caps->name, spec->arg + 1);
	binding->value->may_be_unread = caps->fallible_args & BIT(spec->arg);
	binding->value->type.may_fail = binding->value->may_be_unread;
	binding->value->type.is_signed = caps->signed_args & BIT(spec->arg);
	binding->value->op = caps->args == CPT_ARGS_IN_HIT ? CPT_OP_ARG : CPT_OP_REGS_ARG;
	binding->value->position = spec->arg;
	use_arg(binding, spec->arg);
	return 0;
}

static int bind_inside(const struct binding *binding)
{
	struct cpt_scope_finder *finder = binding->both_caps->finder;
	const struct cpt_inside *inside;

	if (!finder)
		return cpt_refuse(binding->error, -EINVAL, binding->spec->text.text,
				  "inside() is for keys, sums and filters, not for match=");
	inside = finder->find(finder, binding->spec->name, binding->error);
	binding->value->op = CPT_OP_INSIDE;
	binding->value->position = (unsigned long)inside;
	return PTR_ERR_OR_ZERO(inside);
}

static int bind_base(struct binding *binding, bool is_scope)
{
	const struct cpt_source_caps *caps = binding->caps;
	struct cpt_value *value = binding->value;

	switch (binding->spec->base) {
	case CPT_BASE_ARG:
		return bind_arg(binding);
	case CPT_BASE_RETVAL:
		if (caps->retval == CPT_ARGS_NONE)
			return cpt_refuse(binding->error, -EINVAL, binding->spec->text.text,
					  "%s has no $retval; a kretprobe, a uretprobe, a system call's exit and a scope on a function do",
					  caps->name);
		value->op = caps->retval == CPT_ARGS_IN_HIT ? CPT_OP_ARG : CPT_OP_REGS_RETVAL;
		value->type.is_signed = true;
		binding->caps->retval_used = true;
		return 0;
	case CPT_BASE_INSIDE:
		return bind_inside(binding);
	case CPT_BASE_COMPUTED:
		value->op = CPT_OP_COMPUTED;
		value->position = (unsigned long)value->computed;
		return 0;
	case CPT_BASE_CURRENT:
		value->op = CPT_OP_CURRENT;
		value->type.style = CPT_STYLE_HEX;
		return 0;
	case CPT_BASE_ADDRESS:
	case CPT_BASE_PER_CPU:
		value->op = binding->spec->base == CPT_BASE_ADDRESS ? CPT_OP_CONSTANT :
								      CPT_OP_PER_CPU;
		value->position = binding->spec->address;
		return 0;
	default:
		return bind_name(binding, is_scope);
	}
}

/*
 * Any task can pass a kernel address where a user's is expected, so what is
 * known or said to be user memory is read as nothing else.
 */
static int confine_reads(const struct binding *binding)
{
	const struct cpt_spec *spec = binding->spec;
	bool is_ustring = spec->cast == CPT_CAST_USTRING || spec->suffix == CPT_SUFFIX_USTRING;
	const struct cpt_computed *computed = binding->value->computed;
	const struct cpt_type *base = &binding->value->type;
	bool makes_string = base->shape == CPT_NUMBER && !base->is_char_pointer &&
			    (is_ustring || spec->cast == CPT_CAST_STRING);
	/* A field's pointer to a file may be stale, and the walk would follow what is there now. */
	bool makes_object = spec->cast >= CPT_CAST_STRINGS ||
			    (base->pointee >= CPT_CAST_FILE && spec->suffix == CPT_SUFFIX_PATH);

	if ((spec->nr_derefs || makes_string || makes_object) && !binding->caps->may_dereference)
		return cpt_refuse(binding->error, -EPERM, spec->text.text,
				  "'%.*s' can read any memory, so both the opener and the caller need CAP_BPF or CAP_SYS_ADMIN; run as root",
				  CPT_QUOTE(spec->text));
	BUILD_BUG_ON(BITS_PER_TYPE(binding->value->user_reads) < CPT_DEREFS_MAX);
	if (binding->caps->user_pointers && spec->base != CPT_BASE_CURRENT &&
	    !cpt_is_variable(spec) && !(computed && computed->is_in_kernel))
		binding->value->user_reads = U8_MAX;
	else
		binding->value->user_reads = spec->user_derefs | is_ustring;
	return 0;
}

/* Some types need to know more of the writer, or cannot be had from this source. */
static int bind_object(const struct binding *binding)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	struct cpt_span text = binding->spec->text;
	struct cpt_value *value = binding->value;
	const struct cpt_type *type = &value->type;

	if (type->object >= CPT_CAST_LOCAL && value->user_reads & 1)
		return cpt_refuse(binding->error, -EINVAL, text.text,
				  "'%.*s' is a task's pointer, and :%s is for the kernel's; a descriptor's number takes .path, and a socket address :sockaddr",
				  CPT_QUOTE(text), cpt_cast_name(type->object));
	if ((type->object >= CPT_CAST_FILE || type->is_descriptor) &&
	    !cpt_path_view_init(&value->view))
		return cpt_refuse(binding->error, -EOPNOTSUPP, text.text,
				  "this kernel lays its mounts out in an unknown way, so it has no .path; use ->d_name.name");
	if (type->style == CPT_STYLE_USER_SYMBOL && !value->pid_ns && pid_ns != &init_pid_ns)
		value->pid_ns = get_pid_ns(pid_ns);
	value->is_result = binding->spec->base == CPT_BASE_RETVAL ||
			   cpt_span_is(binding->spec->name, "ret");
	return 0;
}

/* $retval is that of a scope's end, unless only its begin has one. */
static bool returns_at_end(const struct cpt_scope_caps *both_caps)
{
	return both_caps->end && (both_caps->end->retval || !both_caps->begin->retval);
}

static int bind_spec(struct cpt_value *value, const struct cpt_spec *spec,
		     const struct cpt_scope_caps *both_caps, enum cpt_use use,
		     struct cpt_error *error)
{
	bool at_end = spec->at_end || (spec->base == CPT_BASE_RETVAL && returns_at_end(both_caps));
	struct binding binding = {
		.value = value, .spec = spec, .use = use, .error = error, .both_caps = both_caps,
		.caps = at_end ? both_caps->end : both_caps->begin,
	};
	int err;

	if (!binding.caps)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "end. is for the keys, sums and filter of a scope");
	value->type.size = 8;
	value->at_entry = binding.caps->at_entry;
	value->of_subject = binding.caps->has_subject;
	value->nr_derefs = spec->nr_derefs;
	memcpy(value->offsets, spec->offsets, sizeof(value->offsets));
	err = cpt_spec_expect_plain(spec, error) ?: bind_base(&binding, both_caps->end) ?:
	      confine_reads(&binding);
	value->type.at_end = at_end || value->op == CPT_OP_TIME;
	return err ?: cpt_type_apply(&value->type, spec, use, error) ?: bind_object(&binding);
}

/* Runs in the writer's context. @value starts zeroed; free it even after a failure. */
int cpt_value_bind(struct cpt_value *value, const struct cpt_spec *spec,
		   const struct cpt_scope_caps *both_caps, enum cpt_use use,
		   struct cpt_error *error)
{
	struct cpt_spec plain = *spec;

	/* The memory at an address is the innermost dereference, of that constant. */
	if (cpt_is_variable(spec) && plain.nr_derefs++ == CPT_DEREFS_MAX)
		return cpt_refuse(error, -E2BIG, spec->text.text,
				  "dereferences nest deeper than the limit of %d", CPT_DEREFS_MAX);
	return bind_spec(value, &plain, both_caps, use, error);
}

void cpt_value_free(struct cpt_value *value)
{
	if (value->pid_ns)
		put_pid_ns(value->pid_ns);
}
