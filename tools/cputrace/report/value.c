// SPDX-License-Identifier: GPL-2.0
#include "value.h"

struct builtin {
	const char *name;
	enum value_op op;
	uint32_t needs;		/* in sample_type */
	const char *option;	/* of perf record, that sets it */
	uint8_t size;		/* signed if 4 */
	enum value_shape shape;
	enum value_style style;
};

static const struct builtin builtins[] = {
	{ "pid", VALUE_PID, PERF_SAMPLE_TID, .size = 4 },
	{ "tid", VALUE_TID, PERF_SAMPLE_TID, .size = 4 },
	{ "ppid", VALUE_PPID, PERF_SAMPLE_TID, .size = 4 },
	{ "comm", VALUE_COMM, PERF_SAMPLE_TID, .shape = SHAPE_STRING },
	{ "cgroup", VALUE_CGROUP, PERF_SAMPLE_CGROUP, "--all-cgroups", .size = 8 },
	{ "cpu", VALUE_CPU, PERF_SAMPLE_CPU, "--sample-cpu", .size = 4 },
	{ "timestamp", VALUE_TIMESTAMP, PERF_SAMPLE_TIME, "-T", .size = 8 },
	{ "pc", VALUE_PC, PERF_SAMPLE_IP, .size = 8, .style = SHOWN_HEX },
	{ "func", VALUE_FUNC, PERF_SAMPLE_IP, .size = 8, .style = SHOWN_SYMBOL },
	{ "dso", VALUE_DSO, PERF_SAMPLE_IP, .shape = SHAPE_STRING },
	{ "stack", VALUE_STACK, PERF_SAMPLE_CALLCHAIN, "-g", .shape = SHAPE_STACK },
	{ "ustack", VALUE_USTACK, PERF_SAMPLE_CALLCHAIN, "-g", .shape = SHAPE_STACK },
	{ "period", VALUE_PERIOD, .size = 8 },
	{ "addr", VALUE_ADDR, PERF_SAMPLE_ADDR, "-d", .size = 8, .style = SHOWN_HEX },
	{ "weight", VALUE_WEIGHT, PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, "-W", .size = 8 },
};

/* The spellings of tracefs and of perf. */
static const char *const synonyms[][2] = {
	{ "common_pid", "tid" }, { "common_cpu", "cpu" }, { "CPU", "cpu" },
	{ "common_comm", "comm" }, { "COMM", "comm" }, { "common_timestamp", "timestamp" },
	{ "common_stacktrace", "stack" }, { "stacktrace", "stack" }, { "sym", "func" },
};

/* A system call's record gives every argument eight unsigned bytes, whatever its type. */
static const struct {
	const char *types;
	uint8_t size;
	bool is_signed;
} argument_types[] = {
	{ "|int|pid_t|clockid_t|timer_t|mqd_t|key_t|key_serial_t|rwf_t|s32|__s32|", 4, true },
	{ "|unsigned int|unsigned|u32|__u32|uint32_t|uid_t|gid_t|qid_t|", 4, false },
	{ "|long|off_t|loff_t|ssize_t|", 8, true },
	{ "|umode_t|", 2, false },
};

bool spec_at_end(const struct cpt_spec *spec)
{
	return spec->at_end || spec->base == CPT_BASE_RETVAL ||
	       (spec->base == CPT_BASE_NAME && cpt_span_is(spec->name, "time_ns"));
}

int value_mismatch(const struct value *value, const char *rule, struct cpt_error *error)
{
	static const char *const shapes[] = { "a number", "a string", "an array", "a stack" };

	return cpt_refuse(error, -EINVAL, value->spec->text.text,
			  "type mismatch: '%.*s' is %s, and %s", CPT_QUOTE(value->spec->text),
			  shapes[value->shape], rule);
}

static bool is_system_call(const struct origin *origin)
{
	return origin->format && !strcmp(origin->format->system, "syscalls");
}

static void narrow_argument(struct value *value, const char *type)
{
	char wanted[64];

	if (starts_with(type, "const "))
		type += strlen("const ");
	snprintf(wanted, sizeof(wanted), "|%s|", type);
	for (size_t i = 0; i < ARRAY_SIZE(argument_types); i++) {
		if (strstr(argument_types[i].types, wanted)) {
			value->size = argument_types[i].size;
			value->is_signed = argument_types[i].is_signed;
		}
	}
}

static void bind_field(struct value *value, const struct origin *origin,
		       const struct tep_format_field *field)
{
	bool is_pointer = strchr(field->type, '*');
	bool is_char = strstr(field->type, "char") && !strstr(field->type, "unsigned char");

	value->op = VALUE_FIELD;
	value->offset = field->offset;
	value->field_size = field->size;
	if (field->flags & TEP_FIELD_IS_DYNAMIC)
		value->op = field->flags & TEP_FIELD_IS_RELATIVE ? VALUE_REL_LOC : VALUE_DATA_LOC;
	if (field->flags & (TEP_FIELD_IS_DYNAMIC | TEP_FIELD_IS_ARRAY) ||
	    (field->size != 1 && field->size != 2 && field->size != 4 && field->size != 8)) {
		value->shape = is_char && !is_pointer ? SHAPE_STRING : SHAPE_BYTES;
		return;
	}
	value->size = field->size;
	value->is_signed = field->flags & TEP_FIELD_IS_SIGNED && !is_pointer;
	value->style = is_pointer ? SHOWN_HEX : SHOWN_PLAIN;
	value->names_task = !strcmp(field->type, "pid_t");
	value->is_big_endian = cpt_type_is_big_endian(field->type);
	if (is_system_call(origin))
		narrow_argument(value, field->type);
}

static const struct tep_format_field *find_in(const struct tep_format_field *field,
					      struct cpt_span name)
{
	while (field && !cpt_span_is(name, field->name))
		field = field->next;
	return field;
}

static bool bind_named_field(struct value *value, const struct origin *origin, struct cpt_span name)
{
	const struct tep_format_field *field;

	if (!origin->format || !(origin->event->sample_type & PERF_SAMPLE_RAW))
		return false;
	field = find_in(origin->format->format.fields, name) ?:
		find_in(origin->format->format.common_fields, name);
	if (field)
		bind_field(value, origin, field);
	return field;
}

bool value_of_field(struct value *value, const struct origin *origin, const char *name)
{
	*value = (struct value){ 0 };
	return bind_named_field(value, origin, cpt_span_of(name));
}

/* A record lacks the address of a block request, so its device and sector stand for "rq". */
static bool bind_request(struct value *value, const struct origin *origin)
{
	struct value device, sector;

	if (!value_of_field(&device, origin, "dev") || !value_of_field(&sector, origin, "sector") ||
	    device.field_size != sizeof(uint32_t) || sector.field_size != sizeof(uint64_t) ||
	    !cpt_event_has_request(origin->format->name))
		return false;
	value->op = VALUE_REQUEST;
	value->style = SHOWN_HEX;
	value->offset = sector.offset;
	value->device_offset = device.offset;
	return true;
}

static int bind_builtin(struct value *value, const struct origin *origin,
			const struct builtin *builtin, struct cpt_error *error)
{
	const char *at = value->spec->name.text;

	if (builtin->op == VALUE_COMM && origin->subject_comm &&
	    bind_named_field(value, origin, cpt_span_of(origin->subject_comm)))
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
	value->size = builtin->size;
	value->is_signed = builtin->size == 4;
	value->shape = builtin->shape;
	value->style = builtin->style;
	value->names_task = builtin->op == VALUE_TID || builtin->op == VALUE_PID;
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
	struct cpt_span name = value->spec->name;

	if (value->spec->base == CPT_BASE_NAME) {
		if (origin->in_scope && cpt_span_is(name, "time_ns")) {
			value->op = VALUE_DURATION;
			return 0;
		}
		/* The fields of a switch or a wake-up are not those of the task's state. */
		if (!origin->subject_tid && bind_named_field(value, origin, name))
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
	return refuse_name(value->spec, origin, error);
}

/* The arguments of a system call are its fields, after its number. */
static bool bind_argument(struct value *value, const struct origin *origin)
{
	const struct tep_format_field *field = origin->format->format.fields;

	if (value->spec->base == CPT_BASE_RETVAL)
		return bind_named_field(value, origin, cpt_span_of("ret"));
	if (value->spec->base != CPT_BASE_ARG || !starts_with(origin->format->name, "sys_enter_"))
		return false;
	for (unsigned int i = 0; field && i <= value->spec->arg; i++)
		field = field->next;
	if (!field)
		return false;
	value->op = VALUE_FIELD;
	value->offset = field->offset;
	value->field_size = field->size;
	return field->size == 4 || field->size == 8;
}

static int bind_base(struct value *value, const struct origin *origin, struct cpt_error *error)
{
	const struct cpt_spec *spec = value->spec;

	if (spec->nr_derefs || spec->cast == CPT_CAST_USTRING || spec->suffix == CPT_SUFFIX_USTRING)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "a recording holds no memory to follow a pointer into; ask this of a live session");
	if (spec->base == CPT_BASE_NAME || spec->base == CPT_BASE_TASK)
		return bind_name(value, origin, error);
	if (is_system_call(origin) && bind_argument(value, origin))
		return 0;
	return cpt_refuse(error, -EINVAL, spec->text.text,
			  "the samples of %s hold no '%.*s'; name one of its fields",
			  origin->event->name, CPT_QUOTE(spec->text));
}

static int apply_cast(struct value *value, struct cpt_error *error)
{
	enum cpt_cast cast = value->spec->cast;

	if (cast == CPT_CAST_NONE || (cast == CPT_CAST_STRING && value->shape == SHAPE_STRING))
		return 0;
	if (cast == CPT_CAST_STRING)
		return value_mismatch(value, "a recording does not hold what it points to", error);
	if (value->shape != SHAPE_NUMBER)
		return value_mismatch(value, "only a number can be given a type", error);
	value->names_task = false;
	value->size = value->spec->size;
	value->is_signed = cast == CPT_CAST_SIGNED;
	value->is_big_endian = cast == CPT_CAST_BIG_ENDIAN;
	value->style = cast == CPT_CAST_HEX ? SHOWN_HEX :
		       cast == CPT_CAST_SYMBOL ? SHOWN_SYMBOL_OFFSET : SHOWN_PLAIN;
	return 0;
}

static int apply_suffix(struct value *value, struct cpt_error *error)
{
	enum cpt_suffix suffix = value->spec->suffix;
	bool is_number = value->shape == SHAPE_NUMBER, is_bytes = value->shape == SHAPE_BYTES;

	switch (suffix) {
	case CPT_SUFFIX_NONE:
		return 0;
	case CPT_SUFFIX_IP:
		value->style = SHOWN_IP;
		value->is_big_endian = false;	/* its bytes are shown in the order of memory */
		return is_bytes || (is_number && value->size == 4) ? 0 :
		       value_mismatch(value, ".ip needs a byte array or a number of 32 bits",
				      error);
	case CPT_SUFFIX_HEX:
		value->style = SHOWN_HEX;
		value->is_signed = false;
		is_number |= is_bytes;
		break;
	case CPT_SUFFIX_SYM:
	case CPT_SUFFIX_FUNCTION:
		value->style = SHOWN_SYMBOL;
		break;
	case CPT_SUFFIX_SYM_OFFSET:
		value->style = SHOWN_SYMBOL_OFFSET;
		break;
	default:
		value->style = SHOWN_PLAIN;
	}
	return is_number ? 0 : value_mismatch(value, "this suffix needs a number", error);
}

int value_compile(struct value *value, const struct cpt_spec *spec, const struct origin *origin,
		  struct cpt_error *error)
{
	*value = (struct value){ .spec = spec, .size = sizeof(uint64_t) };
	if (spec->at_end && !origin->in_scope)
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "end. is for the keys, sums and filter of a scope");
	return bind_base(value, origin, error) ?: apply_cast(value, error) ?:
	       apply_suffix(value, error);
}
