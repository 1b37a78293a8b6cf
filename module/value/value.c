// SPDX-License-Identifier: GPL-2.0
/* Giving a typed VALUE its meaning for one source. */
#include <linux/pid_namespace.h>
#include <linux/trace_events.h>

#include "../lib/memory.h"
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
	{ "uid", CPT_OP_UID, 4 },
	{ "cgroup", CPT_OP_CGROUP, 8 },
	{ "cpu", CPT_OP_CPU, 4, true },
	{ "timestamp", CPT_OP_TIMESTAMP, 8 },
	{ "pc", CPT_OP_PC, 8, .style = CPT_STYLE_HEX },
	{ "func", CPT_OP_FUNC, 8, .style = CPT_STYLE_SYMBOL },
	{ "stack", CPT_OP_STACK, .shape = CPT_STACK },
	{ "ustack", CPT_OP_USTACK, .shape = CPT_USTACK },
	{ "period", CPT_OP_PERIOD, 8 },
#define NR_LISTED_BUILTINS 13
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
	struct cpt_source_caps *caps;
	enum cpt_use use;
	bool is_char_pointer;
	bool is_big_endian;
	struct cpt_error *error;
};

const char *cpt_shape_name(enum cpt_shape shape)
{
	static const char *const names[] = {
		[CPT_NUMBER] = "a number", [CPT_STRING] = "a string", [CPT_BYTES] = "an array",
		[CPT_STACK] = "a stack", [CPT_USTACK] = "a stack",
	};

	return names[shape];
}

static int refuse_type(const struct binding *binding, const char *rule)
{
	return cpt_refuse(binding->error, -EINVAL, binding->spec->text.text,
			  "type mismatch: '%.*s' is %s, and %s", CPT_QUOTE(binding->spec->text),
			  cpt_shape_name(binding->value->shape), rule);
}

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

/* The kernel keeps a field's type only as text. */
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
	bool is_pointer = strchr(field->type, '*');
	bool is_char = strstr(field->type, "char") && !strstr(field->type, "unsigned char");
	struct cpt_value *value = binding->value;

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

	if (strstr(field->type, "__data_loc")) {
		value->op = CPT_OP_RECORD_DATA_LOC;
	} else if (strstr(field->type, "__rel_loc")) {
		value->op = CPT_OP_RECORD_REL_LOC;
	} else if (strchr(field->type, '[') || field->size > 8 || !is_power_of_2(field->size)) {
		value->op = CPT_OP_RECORD_ARRAY;
	} else {
		value->size = field->size;
		value->is_signed = field->is_signed && !is_pointer;
		value->style = is_pointer ? CPT_STYLE_HEX : CPT_STYLE_PLAIN;
		value->names_task = !strcmp(field->type, "pid_t");
		binding->is_big_endian = cpt_type_is_big_endian(field->type);
		binding->is_char_pointer = is_char && is_pointer &&
					   strchr(field->type, '*') == strrchr(field->type, '*');
		return;
	}
	value->shape = is_char && !is_pointer ? CPT_STRING : CPT_BYTES;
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
			return true;
		}
	}
	return false;
}

static int bind_builtin(struct binding *binding, const struct builtin *builtin)
{
	struct pid_namespace *pid_ns = task_active_pid_ns(current);
	const struct cpt_source_caps *caps = binding->caps;
	struct cpt_value *value = binding->value;
	enum cpt_op op = builtin->op;

	value->op = op;
	value->size = builtin->size;
	value->is_signed = builtin->is_signed;
	value->shape = builtin->shape;
	value->style = builtin->style;
	value->names_task = op == CPT_OP_TID || op == CPT_OP_PID;
	value->is_padded_comm = op == CPT_OP_COMM && binding->use == CPT_USE_KEY;

	/* Pairing compares with record fields, which hold global ids. */
	if ((op == CPT_OP_PID || op == CPT_OP_TID || op == CPT_OP_PPID || op == CPT_OP_USTACK) &&
	    !builtin->global && binding->use != CPT_USE_MATCH && pid_ns != &init_pid_ns)
		value->pid_ns = get_pid_ns(pid_ns);

	if (op == CPT_OP_PERIOD && !caps->has_period) {
		value->op = CPT_OP_CONSTANT;
		value->position = 1;
	} else if (op == CPT_OP_PERIOD && caps->period_needs_record) {
		use_record(binding);
	}
	if (op == CPT_OP_CGROUP && !IS_ENABLED(CONFIG_CGROUPS))
		return cpt_refuse(binding->error, -EOPNOTSUPP, binding->spec->text.text,
				  "'cgroup' needs a kernel with CONFIG_CGROUPS");
	if (caps->subject_is_elsewhere &&
	    (op == CPT_OP_PC || op == CPT_OP_FUNC || op == CPT_OP_STACK || op == CPT_OP_USTACK))
		return cpt_refuse(binding->error, -EINVAL, binding->spec->text.text,
				  "%s has no '%s' here, because its task is not the one running; task:offcpu has",
				  caps->name, builtin->name);
	return 0;
}

static int refuse_name(const struct binding *binding)
{
	const struct cpt_source_caps *caps = binding->caps;
	struct cpt_error *error = binding->error;

	cpt_error_set(error, binding->spec->name.text, "unknown field '%.*s': %s has %s",
		      CPT_QUOTE(binding->spec->name), caps->name,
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
			binding->value->at_end = true;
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
	binding->value->op = caps->args == CPT_ARGS_IN_HIT ? CPT_OP_ARG : CPT_OP_REGS_ARG;
	binding->value->position = spec->arg;
	use_arg(binding, spec->arg);
	return 0;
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
		value->is_signed = true;
		binding->caps->retval_used = true;
		return 0;
	case CPT_BASE_CURRENT:
		value->op = CPT_OP_CURRENT;
		value->style = CPT_STYLE_HEX;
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
	bool makes_string = binding->value->shape == CPT_NUMBER && !binding->is_char_pointer &&
			    (is_ustring || spec->cast == CPT_CAST_STRING);

	if ((spec->nr_derefs || makes_string) && !binding->caps->may_dereference)
		return cpt_refuse(binding->error, -EPERM, spec->text.text,
				  "'%.*s' can read any memory, so both the opener and the caller need CAP_BPF or CAP_SYS_ADMIN; run as root",
				  CPT_QUOTE(spec->text));
	BUILD_BUG_ON(BITS_PER_TYPE(binding->value->user_reads) < CPT_DEREFS_MAX);
	if (binding->caps->user_pointers && spec->base != CPT_BASE_CURRENT)
		binding->value->user_reads = U8_MAX;
	else
		binding->value->user_reads = spec->user_derefs | is_ustring;
	return 0;
}

static int apply_derefs_and_cast(struct binding *binding)
{
	const struct cpt_spec *spec = binding->spec;
	struct cpt_value *value = binding->value;

	if (!spec->nr_derefs && spec->cast == CPT_CAST_NONE)
		return 0;
	if (value->shape == CPT_STRING && !spec->nr_derefs && spec->cast == CPT_CAST_STRING)
		return 0;
	if (value->shape != CPT_NUMBER)
		return refuse_type(binding, "only a number can be dereferenced or given a type");

	binding->is_char_pointer = false;
	binding->is_big_endian = spec->cast == CPT_CAST_BIG_ENDIAN;
	value->names_task = false;
	value->nr_derefs = spec->nr_derefs;
	memcpy(value->offsets, spec->offsets, sizeof(value->offsets));
	value->size = spec->size ?: 8;
	value->is_signed = spec->cast == CPT_CAST_SIGNED;
	value->style = spec->cast == CPT_CAST_HEX ? CPT_STYLE_HEX :
		       spec->cast == CPT_CAST_SYMBOL ? CPT_STYLE_SYMBOL_OFFSET : CPT_STYLE_PLAIN;
	if (spec->cast == CPT_CAST_STRING || spec->cast == CPT_CAST_USTRING)
		value->shape = CPT_STRING;
	return 0;
}

static int apply_suffix(const struct binding *binding)
{
	static const enum cpt_style styles[] = {
		[CPT_SUFFIX_HEX] = CPT_STYLE_HEX,
		[CPT_SUFFIX_SYM] = CPT_STYLE_SYMBOL,
		[CPT_SUFFIX_SYM_OFFSET] = CPT_STYLE_SYMBOL_OFFSET,
		[CPT_SUFFIX_IP] = CPT_STYLE_IP,
		[CPT_SUFFIX_FUNCTION] = CPT_STYLE_SYMBOL,
	};
	enum cpt_suffix suffix = binding->spec->suffix;
	struct cpt_value *value = binding->value;
	bool is_number = value->shape == CPT_NUMBER;

	if (suffix == CPT_SUFFIX_NONE) {
		if (binding->is_char_pointer &&
		    (binding->use == CPT_USE_KEY || binding->use == CPT_USE_STRING))
			value->shape = CPT_STRING;
		return 0;
	}
	if (suffix == CPT_SUFFIX_IP && value->shape != CPT_BYTES &&
	    !(is_number && value->size == 4))
		return refuse_type(binding, ".ip needs a byte array or a number of 32 bits");
	if (!is_number && !(value->shape == CPT_BYTES &&
			    (suffix == CPT_SUFFIX_IP || suffix == CPT_SUFFIX_HEX)))
		return refuse_type(binding, "this suffix needs a number");

	value->style = styles[suffix];
	if (suffix == CPT_SUFFIX_USTRING)
		value->shape = CPT_STRING;
	if (suffix == CPT_SUFFIX_HEX)
		value->is_signed = false;
	if (suffix == CPT_SUFFIX_LOG2 || suffix == CPT_SUFFIX_BUCKETS) {
		value->grouping = suffix;
		value->bucket_size = binding->spec->bucket_size;
	}
	return 0;
}

static bool is_pointed_string(const struct cpt_value *value)
{
	return value->shape == CPT_STRING && value->op != CPT_OP_COMM &&
	       value->op != CPT_OP_RECORD_ARRAY && value->op != CPT_OP_RECORD_DATA_LOC &&
	       value->op != CPT_OP_RECORD_REL_LOC;
}

static enum cpt_access choose_access(const struct binding *binding)
{
	const struct cpt_value *value = binding->value;

	/* .ip shows the bytes in the order that they have in memory. */
	if (binding->is_big_endian && value->style != CPT_STYLE_IP)
		return CPT_ACCESS_SWAPPED;
	if (value->nr_derefs)
		return CPT_ACCESS_MEMORY;
	if (value->op == CPT_OP_RECORD)
		return CPT_ACCESS_FIELD;
	return value->op == CPT_OP_ARG ? CPT_ACCESS_ARG : CPT_ACCESS_BASE;
}

/* Runs in the writer's context. @value starts zeroed; free it even after a failure. */
int cpt_value_compile(struct cpt_value *value, const struct cpt_spec *spec,
		      const struct cpt_scope_caps *both_caps, enum cpt_use use,
		      struct cpt_error *error)
{
	bool at_end = spec->at_end || (both_caps->end && spec->base == CPT_BASE_RETVAL);
	struct binding binding = {
		.value = value, .spec = spec, .use = use, .error = error,
		.caps = at_end ? both_caps->end : both_caps->begin,
	};
	int err;

	if (!binding.caps)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "end. is for the keys, sums and filter of a scope");
	value->size = 8;
	value->at_end = at_end;
	value->at_entry = binding.caps->at_entry;
	value->of_subject = binding.caps->has_subject;
	err = bind_base(&binding, both_caps->end) ?: confine_reads(&binding) ?:
	      apply_derefs_and_cast(&binding) ?: apply_suffix(&binding);
	if (err)
		return err;
	value->may_reread = both_caps->end && !value->at_end && is_pointed_string(value);
	value->access = choose_access(&binding);
	value->mask = cpt_narrow(U64_MAX, value->size ?: 8, false);
	value->sign_bit = value->is_signed ? value->mask / 2 + 1 : 0;
	value->name = cpt_copy_span(spec->text);
	return value->name ? 0 : -ENOMEM;
}

void cpt_value_free(struct cpt_value *value)
{
	if (value->pid_ns)
		put_pid_ns(value->pid_ns);
	cpt_free(value->name);
}
