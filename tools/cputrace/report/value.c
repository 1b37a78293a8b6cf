// SPDX-License-Identifier: GPL-2.0
#include "value.h"

struct builtin {
	const char *name;
	enum value_op op;
	uint32_t needs;		/* in sample_type */
	const char *option;	/* of perf record, that sets it */
	struct cpt_type type;
};

#define ID(is_task) { .size = 4, .is_signed = true, .names_task = is_task }
#define WORD(shown) { .size = 8, .style = CPT_STYLE_##shown }

static const struct builtin builtins[] = {
	{ "pid", VALUE_PID, PERF_SAMPLE_TID, NULL, ID(true) },
	{ "tid", VALUE_TID, PERF_SAMPLE_TID, NULL, ID(true) },
	{ "ppid", VALUE_PPID, PERF_SAMPLE_TID, NULL, ID(false) },
	{ "comm", VALUE_COMM, PERF_SAMPLE_TID, NULL, { .shape = CPT_STRING } },
	{ "cgroup", VALUE_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups", WORD(PLAIN) },
	{ "cpu", VALUE_CPU, PERF_SAMPLE_CPU, "--sample-cpu", ID(false) },
	{ "timestamp", VALUE_TIMESTAMP, PERF_SAMPLE_TIME, "-T", WORD(PLAIN) },
	{ "pc", VALUE_PC, PERF_SAMPLE_IP, NULL, WORD(HEX) },
	{ "func", VALUE_FUNC, PERF_SAMPLE_IP, NULL, WORD(SYMBOL) },
	{ "dso", VALUE_DSO, PERF_SAMPLE_IP, NULL, { .shape = CPT_STRING } },
	{ "stack", VALUE_STACK, PERF_SAMPLE_CALLCHAIN, "-g", { .shape = CPT_STACK } },
	{ "ustack", VALUE_USTACK, PERF_SAMPLE_CALLCHAIN, "-g", { .shape = CPT_USTACK } },
	{ "period", VALUE_PERIOD, 0, NULL, WORD(PLAIN) },
	{ "addr", VALUE_ADDR, PERF_SAMPLE_ADDR, "-d", WORD(HEX) },
	{ "weight", VALUE_WEIGHT, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W",
	  WORD(PLAIN) },
};

/* The spellings of tracefs and of perf. */
static const char *const synonyms[][2] = {
	{ "common_pid", "tid" }, { "common_cpu", "cpu" }, { "CPU", "cpu" },
	{ "common_comm", "comm" }, { "COMM", "comm" }, { "common_timestamp", "timestamp" },
	{ "common_stacktrace", "stack" }, { "stacktrace", "stack" }, { "sym", "func" },
};

static bool is_system_call(const struct origin *origin)
{
	return origin->format && !strcmp(origin->format->system, "syscalls");
}

static const struct tep_format_field *find_in(const struct tep_format_field *field,
					      struct cpt_span name)
{
	while (field && !cpt_span_is(name, field->name))
		field = field->next;
	return field;
}

const struct tep_format_field *origin_field(const struct origin *origin, struct cpt_span name)
{
	if (!origin->format || !(origin->event->sample_type & PERF_SAMPLE_RAW))
		return NULL;
	return find_in(origin->format->format.fields, name) ?:
	       find_in(origin->format->format.common_fields, name);
}

static bool bind_field(struct value *value, const struct origin *origin, struct cpt_span name)
{
	const struct tep_format_field *field = origin_field(origin, name);
	unsigned int size;
	bool is_signed;

	if (!field)
		return false;
	size = field->size;
	is_signed = field->flags & TEP_FIELD_IS_SIGNED;
	if (is_system_call(origin) && (size == 4 || size == 8))
		cpt_narrow_syscall_argument(field->type, &size, &is_signed);
	value->op = !(field->flags & TEP_FIELD_IS_DYNAMIC) ? VALUE_FIELD :
		    field->flags & TEP_FIELD_IS_RELATIVE ? VALUE_REL_LOC : VALUE_DATA_LOC;
	value->offset = field->offset;
	value->field_size = field->size;
	value->type = cpt_type_of_field(field->type, size, is_signed);
	/* A recording has only the pointer. */
	value->type.is_char_pointer = false;
	return true;
}

struct value origin_number(const struct origin *origin, const char *name)
{
	struct value value = {};

	if (bind_field(&value, origin, cpt_span_of(name)) && value.type.shape != CPT_NUMBER)
		value.op = VALUE_NONE;
	return value;
}

/* A record lacks the address of a block request, so its device and sector stand for "rq". */
static bool bind_request(struct value *value, const struct origin *origin)
{
	struct value device = origin_number(origin, "dev");
	struct value sector = origin_number(origin, "sector");

	if (device.field_size != sizeof(uint32_t) || sector.field_size != sizeof(uint64_t) ||
	    !cpt_event_has_request(origin->format->name))
		return false;
	value->op = VALUE_REQUEST;
	value->type.style = CPT_STYLE_HEX;
	value->offset = sector.offset;
	value->device_offset = device.offset;
	return true;
}

static int bind_builtin(struct value *value, const struct origin *origin,
			const struct builtin *builtin, struct cpt_error *error)
{
	const char *at = value->spec.name.text;

	if (builtin->op == VALUE_COMM && origin->subject_comm &&
	    bind_field(value, origin, cpt_span_of(origin->subject_comm)))
		return 0;
	if (builtin->needs && !(origin->event->sample_type & builtin->needs))
		return cpt_refuse(error, -EINVAL, at, "the samples of %s in %s hold no '%s'%s%s",
				  origin->event->name, origin->input->recording.name, builtin->name,
				  builtin->option ? "; record again with " : "",
				  builtin->option ?: "");
	if (origin->subject_tid && !origin->subject_runs &&
	    builtin->needs & (PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_CGROUP))
		return cpt_refuse(error, -EINVAL, at,
				  "there is no '%s' here, because the task is not the one running",
				  builtin->name);
	value->op = builtin->op;
	value->type = builtin->type;
	return 0;
}

static int refuse_name(const struct cpt_spec *spec, const struct origin *origin,
		       struct cpt_error *error)
{
	const struct tep_format_field *field = NULL;

	if (origin->format && origin->event->sample_type & PERF_SAMPLE_RAW)
		field = origin->format->format.fields;
	cpt_error_set(error, spec->name.text, "unknown field '%.*s': %s has %s",
		      CPT_QUOTE(spec->name), origin->event->name,
		      field ? "the fields" : "no fields in this recording");
	for (; field; field = field->next)
		cpt_error_add(error, " %s%s", field->name, field->next ? "," : "");
	cpt_error_add(error, "; recordings can also have");
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++)
		cpt_error_add(error, "%s %s", i ? "," : "", builtins[i].name);
	return -EINVAL;
}

static int bind_name(struct value *value, const struct origin *origin, struct cpt_error *error)
{
	struct cpt_span name = value->spec.name;

	if (value->spec.base == CPT_BASE_NAME) {
		if (origin->in_scope && cpt_span_is(name, "time_ns")) {
			value->op = VALUE_DURATION;
			return 0;
		}
		/* The fields of a switch or a wake-up are not those of the task's state. */
		if (!origin->subject_tid && bind_field(value, origin, name))
			return 0;
		if (cpt_span_is(name, "rq") && bind_request(value, origin))
			return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
		if (cpt_span_is(name, synonyms[i][0]))
			name = cpt_span_of(synonyms[i][1]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(builtins); i++) {
		if (cpt_span_is(name, builtins[i].name))
			return bind_builtin(value, origin, &builtins[i], error);
	}
	if (cpt_span_is(name, "argv"))
		return cpt_refuse(error, -EINVAL, name.text,
				  "a recording holds no program's arguments; ask this of a live session");
	return refuse_name(&value->spec, origin, error);
}

/* The arguments of a system call are its fields, after its number. */
static bool bind_argument(struct value *value, const struct origin *origin)
{
	const struct tep_format_field *field = origin->format->format.fields;

	if (value->spec.base == CPT_BASE_RETVAL)
		return bind_field(value, origin, cpt_span_of("ret"));
	if (value->spec.base != CPT_BASE_ARG || !starts_with(origin->format->name, "sys_enter_"))
		return false;
	for (unsigned int i = 0; field && i <= value->spec.arg; i++)
		field = field->next;
	if (!field)
		return false;
	value->op = VALUE_FIELD;
	value->offset = field->offset;
	value->field_size = field->size;
	return field->size == 4 || field->size == 8;
}

static int refuse_pointer(const struct cpt_spec *spec, struct cpt_error *error)
{
	return cpt_refuse(error, -EINVAL, spec->text.text,
			  "a recording holds no memory to follow a pointer into; ask this of a live session");
}

static int refuse_path(const struct cpt_spec *spec, struct cpt_error *error)
{
	return cpt_refuse(error, -EINVAL, spec->text.text,
			  "a recording's samples hold files and cgroups only as numbers, without their paths; ask this of a live session");
}

static int bind_base(struct value *value, const struct origin *origin, struct cpt_error *error)
{
	const struct cpt_spec *spec = &value->spec;

	if (spec->at_end && !origin->in_scope)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "end. is for the keys, sums and filter of a scope");
	if (spec->of_entry || spec->base == CPT_BASE_INSIDE)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "a sample says nothing of the call that it is in; use a scope, or a live session");
	if (cpt_is_variable(spec))
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "a recording holds no kernel variables; ask this of a live session");
	if (spec->base == CPT_BASE_PARAMETER || (spec->steps.len && spec->base >= CPT_BASE_ARG))
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "a recording holds no arguments by name; use the event's fields");
	if (spec->nr_derefs || spec->steps.len || spec->cast >= CPT_CAST_USTRING ||
	    spec->suffix == CPT_SUFFIX_USTRING)
		return refuse_pointer(spec, error);
	if (spec->suffix == CPT_SUFFIX_PATH || spec->suffix == CPT_SUFFIX_DEPTH)
		return refuse_path(spec, error);
	if (spec->base == CPT_BASE_NAME || spec->base == CPT_BASE_TASK)
		return bind_name(value, origin, error);
	if (is_system_call(origin) && bind_argument(value, origin))
		return 0;
	return cpt_refuse(error, -EINVAL, spec->text.text,
			  "the samples of %s hold no '%.*s'; name one of its fields",
			  origin->event->name, CPT_QUOTE(spec->text));
}

int value_bind(struct value *value, const struct cpt_spec *spec, enum cpt_use use,
	       const struct origin *origin, struct cpt_error *error)
{
	int err;

	*value = (struct value){ .spec = *spec, .type.size = sizeof(uint64_t) };
	err = bind_base(value, origin, error);
	if (!err && value->type.pointee && cpt_suffix_reads_object(spec->suffix))
		return refuse_pointer(spec, error);
	if (!err && value->op == VALUE_CGROUP && spec->is_matched)
		return refuse_path(spec, error);
	if (!err && spec->suffix == CPT_SUFFIX_USYM &&
	    !(origin->event->sample_type & PERF_SAMPLE_TID))
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "the samples of %s hold no process, which .usym needs",
				  origin->event->name);
	if (!err && spec->cast == CPT_CAST_STRING && value->type.shape != CPT_STRING)
		return cpt_type_refuse(&value->type, spec->text,
				       "a recording does not hold what it points to", error);
	return err ?: cpt_type_apply(&value->type, spec, use, error);
}
