// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <traceevent/event-parse.h>
#include <unistd.h>

#include "cgroup.h"
#include "constants.h"
#include "meaning.h"
#include "tables.h"
#include "tracefs.h"

/* Inside the kernel, unlike in stat(). */
#define MINOR_BITS 20
/* Numbers that every event has, and that stand for nothing else. */
#define PLAIN_BUILTINS "pid tid ppid uid cpu timestamp"

struct known_cgroup {
	uint64_t id;
	char path[];
};

struct catalog catalog_of_recording(struct tep_handle *formats, const char *arch)
{
	struct utsname here;

	return (struct catalog){
		.formats = formats,
		.recorded = true,
		.foreign = uname(&here) || strcmp(arch, here.machine),
	};
}

void catalog_release(struct catalog *catalog)
{
	if (catalog->formats && !catalog->recorded)
		tep_free(catalog->formats);
	hash_index_clear(&catalog->cgroups, free);
}

/* Our probes in programs, and the systems in which tracefs and perf probe put theirs. */
static bool is_in_user_space(const char *source)
{
	struct cpt_span system = { source, strcspn(source, ":/") };

	return source[system.len] &&
	       span_is_among(system, "uprobe uretprobe usdt uprobes probe_* sdt_*");
}

static struct meaning meaning_of_result(const char *source)
{
	bool is_user = is_in_user_space(source);

	return (struct meaning){ .kind = is_user ? MEANS_USER_RESULT : MEANS_ERROR };
}

static bool returns_pointer(const struct catalog *catalog, const char *source)
{
	struct cpt_span function = cpt_span_of(source);

	if (!cpt_span_take(&function, "kprobe:"))
		cpt_span_take(&function, "kretprobe:");
	return catalog->types && !cpt_span_has(function, ":/") &&
	       prototype_returns_pointer(prototype_of_function(catalog->types, function.text));
}

/* Errors, signals and system calls have no types of their own, but the kernel names them alike. */
static struct meaning meaning_by_name(const char *source, struct cpt_span name)
{
	bool raw_syscall = name_is_among(source + strcspn(source, ":/"),
					 "[:/]sys_enter [:/]sys_exit") ||
			   name_is_among(source, "sys_enter sys_exit");

	if (span_is_among(name, "ret retval error err errno rc res result status"))
		return meaning_of_result(source);
	if (span_is_among(name, "sig signr signo signal exit_signal"))
		return (struct meaning){ .kind = MEANS_SIGNAL };
	if (cpt_span_is(name, "__syscall_nr") ||
	    (raw_syscall && span_is_among(name, "id orig_ax syscallno")))
		return (struct meaning){ .kind = MEANS_SYSCALL };
	return (struct meaning){};
}

const struct tep_format_field *catalog_field(struct catalog *catalog, const char *source,
					     struct cpt_span name)
{
	const struct tep_format_field *field = NULL;
	struct tep_event *event;

	if (!catalog->formats && !catalog->recorded)
		catalog->formats = tracefs_new_formats();
	event = catalog->formats ? tracefs_event(catalog->formats, source, catalog->types) : NULL;
	for (field = event ? event->format.fields : NULL; field; field = field->next)
		if (cpt_span_is(name, field->name))
			break;
	return field;
}

struct cpt_type type_of_name(struct catalog *catalog, const char *source,
			     const struct cpt_spec *spec, enum cpt_use use)
{
	/* A number of this type passes every check, which leaves the checks to the module. */
	struct cpt_type type = {
		.size = spec->suffix == CPT_SUFFIX_IP ? 4 : 8,
		.pointee = spec->suffix == CPT_SUFFIX_PORT ? CPT_CAST_SOCKADDR : CPT_CAST_NONE,
		.is_signed = true,
		.is_cgroup = cpt_span_is(spec->name, "cgroup"),
	};
	const struct tep_format_field *field = NULL;
	struct cpt_type declared;

	if (span_is_among(spec->name, "comm COMM common_comm"))
		return (struct cpt_type){ .shape = CPT_STRING };
	/* Reading a format takes time, and only a comparison with a word depends on it. */
	if (use == CPT_USE_STRING && spec->base == CPT_BASE_NAME)
		field = catalog_field(catalog, source, spec->name);
	if (!field && use == CPT_USE_STRING && cpt_span_is(spec->name, "argv"))
		return (struct cpt_type){ .shape = CPT_STRING };
	if (!field) {
		type.is_unknown = !span_is_among(spec->name, PLAIN_BUILTINS " time_ns");
		return type;
	}
	declared = cpt_type_of_field(field->type, field->size, true);
	return declared.shape == CPT_STRING || declared.is_char_pointer ? declared : type;
}

/* TCP's states are the same on every kernel, and many other enums share their prefix. */
static struct meaning meaning_of_enum(struct catalog *catalog, struct cpt_span word,
				      struct cpt_error *error)
{
	struct kernel_type found = {};

	if (cpt_span_is(word, "TCP_"))
		return (struct meaning){ .kind = MEANS_TCP_STATE };
	if (!catalog->types)
		cpt_error_set(error, word.text,
			      "a recording holds no enums, so only .enum=TCP_ works here; leave the suffix out");
	else if (!kernel_types_available(catalog->types))
		cpt_error_set(error, word.text,
			      "this kernel has no BTF, which .enum= needs; set CPUTRACE_BTF to a file that has it");
	else
		found = kernel_enum(catalog->types, word, error);
	return (struct meaning){ found.btf ? MEANS_ENUM : MEANS_NOTHING, .enumeration = found };
}

static struct meaning meaning_of_suffix(struct catalog *catalog, const struct cpt_spec *spec)
{
	struct cpt_error unused;

	switch (spec->suffix) {
	case CPT_SUFFIX_CAP:
		return (struct meaning){ .kind = MEANS_CAPABILITY };
	case CPT_SUFFIX_STATUS:
		return (struct meaning){ .kind = MEANS_WAIT_STATUS };
	case CPT_SUFFIX_ENUM:
		return meaning_of_enum(catalog, spec->enumeration, &unused);
	case CPT_SUFFIX_DEPTH:
		return (struct meaning){ .kind = MEANS_CGROUP };
	default:
		return (struct meaning){};
	}
}

/* Only the suffix is filled in, if the text ends with one. */
static struct cpt_spec last_suffix(struct cpt_span text)
{
	const char *dot = text.len ? memrchr(text.text, '.', text.len) : NULL;
	struct cpt_spec spec = {};
	struct cpt_error unused;
	struct cpt_span rest;

	if (!dot)
		return spec;
	rest = cpt_span_between(dot, text.text + text.len);
	if (cpt_spec_parse_ending(&spec, &rest, false, &unused) || rest.len)
		spec.suffix = CPT_SUFFIX_NONE;
	return spec;
}

struct meaning meaning_of_ending(struct catalog *catalog, struct cpt_span expression)
{
	const char *closer = memrchr(expression.text, ')', expression.len);
	struct cpt_spec spec = {};

	/* In (a):u8+b.cap, the suffix is not that of the whole. */
	if (closer)
		expression = cpt_span_between(closer + 1, expression.text + expression.len);
	if (closer && !cpt_span_has(expression, "+-*/%<>&|^?!"))
		spec = last_suffix(expression);
	return meaning_of_suffix(catalog, &spec);
}

int meaning_check(struct catalog *catalog, struct cpt_span expression, struct cpt_error *error)
{
	struct cpt_spec spec = last_suffix(expression);

	if (spec.suffix != CPT_SUFFIX_ENUM ||
	    meaning_of_enum(catalog, spec.enumeration, error).kind)
		return 0;
	return -EINVAL;
}

struct meaning meaning_of(struct catalog *catalog, const char *source, const struct cpt_spec *spec)
{
	const struct tep_format_field *field = NULL;

	if (spec->suffix)
		return meaning_of_suffix(catalog, spec);
	if (spec->nr_derefs || spec->steps.len || spec->bits || spec->cast > CPT_CAST_SIGNED)
		return (struct meaning){};
	if (spec->base == CPT_BASE_RETVAL && !spec->cast && returns_pointer(catalog, source))
		return (struct meaning){ .kind = MEANS_POINTER };
	if (spec->base == CPT_BASE_RETVAL)
		return meaning_of_result(source);
	/* The usual keys are plain numbers or text, field or not; the format can stay unread. */
	if (!spec->name.len || span_is_among(spec->name, PLAIN_BUILTINS " comm"))
		return (struct meaning){};
	if (spec->base == CPT_BASE_NAME)
		field = catalog_field(catalog, source, spec->name);

	if (!field && cpt_span_is(spec->name, "cgroup"))
		return (struct meaning){ .kind = MEANS_CGROUP };
	if (field &&
	    field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_POINTER | TEP_FIELD_IS_STRING))
		return (struct meaning){};
	/* A format's tables take the field as it is stored, which is not how it is shown. */
	if (field && cpt_type_is_big_endian(field->type) && !spec->cast)
		return (struct meaning){};
	if (field && !strcmp(field->type, "dev_t"))
		return (struct meaning){ .kind = MEANS_DEVICE };
	if (field && field_has_table(field))
		return (struct meaning){ .kind = MEANS_TABLE, .field = field };
	return meaning_by_name(source, spec->name);
}

struct meaning meaning_of_resolved(const struct resolved *resolved, const char *source)
{
	if (resolved->is_converted || !resolved->is_integer)
		return (struct meaning){};
	if (resolved->enumeration.btf)
		return (struct meaning){ .kind = MEANS_ENUM, .enumeration = resolved->enumeration };
	if (resolved->is_device)
		return (struct meaning){ .kind = MEANS_DEVICE };
	return meaning_by_name(source, resolved->last_name);
}

static bool cgroup_has_id(const void *item, const void *id)
{
	return ((const struct known_cgroup *)item)->id == *(const uint64_t *)id;
}

static const struct known_cgroup *find_cgroup(const struct catalog *catalog, uint64_t id)
{
	return hash_index_find(&catalog->cgroups, hash_number(0, id), cgroup_has_id, &id);
}

static void note_cgroup(void *context, uint64_t id, const char *path)
{
	struct known_cgroup *cgroup = xmalloc(sizeof(*cgroup) + strlen(path) + 1);

	cgroup->id = id;
	memcpy(cgroup->path, path, strlen(path) + 1);
	hash_index_add(context, hash_number(0, id), cgroup);
}

static char *cgroup_name(struct catalog *catalog, uint64_t id)
{
	const struct known_cgroup *cgroup = find_cgroup(catalog, id);

	/* Starting afresh keeps an exporter from collecting every cgroup there ever was. */
	if (!cgroup && !catalog->cgroups_are_fresh) {
		hash_index_clear(&catalog->cgroups, free);
		cgroup_walk(note_cgroup, &catalog->cgroups);
		catalog->cgroups_are_fresh = true;
		cgroup = find_cgroup(catalog, id);
	}
	return cgroup ? xstrdup(cgroup->path) : NULL;
}

static char *device_name(const struct catalog *catalog, uint32_t device)
{
	char *numbers = xasprintf("%u:%u", device >> MINOR_BITS, device & ((1 << MINOR_BITS) - 1));
	char *link = xasprintf("/sys/dev/block/%s", numbers);
	char target[PATH_MAX] = {};
	bool known = !catalog->recorded && readlink(link, target, sizeof(target) - 1) > 0;

	free(link);
	if (!known)
		return numbers;
	free(numbers);
	return xstrdup(basename(target));
}

char *meaning_name(struct catalog *catalog, const struct meaning *meaning, int64_t number)
{
	const char *name = NULL;

	switch (meaning->kind) {
	case MEANS_NOTHING:
	case MEANS_USER_RESULT:
		break;
	case MEANS_POINTER:
		name = error_name(number);
		if (!name)
			return xasprintf("0x%" PRIx64, number);
		break;
	case MEANS_ERROR:
		name = error_name(number);
		break;
	case MEANS_SYSCALL:
		name = catalog->foreign ? NULL : syscall_name(number);
		break;
	case MEANS_SIGNAL:
		name = signal_name(number);
		break;
	case MEANS_ENUM:
		name = enum_name(meaning->enumeration, number);
		break;
	case MEANS_TCP_STATE:
		name = tcp_state_name(number);
		break;
	case MEANS_CAPABILITY:
		name = capability_name(number);
		break;
	case MEANS_WAIT_STATUS:
		name = wait_status_name(number);
		break;
	case MEANS_DEVICE:
		return device_name(catalog, number);
	case MEANS_CGROUP:
		return catalog->recorded ? NULL : cgroup_name(catalog, number);
	case MEANS_TABLE:
		return field_value_name(meaning->field, number);
	}
	return name ? xstrdup(name) : NULL;
}

static bool constant_number(const char *(*name_of)(int64_t), const char *name, int64_t *number)
{
	for (*number = -CONSTANT_MAX; *number <= CONSTANT_MAX; ++*number)
		if (!strcmp(name_of(*number) ?: "", name))
			return true;
	return false;
}

static bool wait_status_number(const char *name, int64_t *number)
{
	for (*number = 0; *number <= WAIT_STATUS_MAX; ++*number)
		if (!strcmp(wait_status_name(*number) ?: "", name))
			return true;
	return false;
}

static bool device_number(const char *name, int64_t *number)
{
	char *path = xasprintf("/sys/class/block/%s/dev", basename(name));
	struct buffer file = {};
	struct cpt_span minor = cpt_span_of(buffer_read_file(&file, path) ? name : file.data),
			major;
	u64 high, low;
	bool known = cpt_span_cut(&minor, ':', &major) && cpt_parse_number(major, 10, &high) &&
		     cpt_parse_number(cpt_span_take_word(&minor), 10, &low);

	if (known)
		*number = high << MINOR_BITS | low;
	free(file.data);
	free(path);
	return known;
}

static bool cgroup_number(const char *name, int64_t *number)
{
	char *inner = cgroup_normal_path(name);
	char *path = xasprintf("%s%s", cgroup_mount() ?: "", inner);
	struct stat status;
	bool known = cgroup_mount() && !stat(path, &status);

	if (known)
		*number = status.st_ino;
	free(path);
	free(inner);
	return known;
}

static bool find_number(const struct meaning *meaning, const char *name, int64_t *number)
{
	switch (meaning->kind) {
	case MEANS_ERROR:
	case MEANS_USER_RESULT:
	case MEANS_POINTER:
		return constant_number(error_name, name + (name[0] == '-' && name[1]), number);
	case MEANS_SYSCALL:
		return constant_number(syscall_name, name, number);
	case MEANS_SIGNAL:
		return constant_number(signal_name, name, number);
	case MEANS_ENUM:
		return enum_value(meaning->enumeration, name, number);
	case MEANS_TCP_STATE:
		return constant_number(tcp_state_name, name, number);
	case MEANS_CAPABILITY:
		return constant_number(capability_name, name, number);
	case MEANS_WAIT_STATUS:
		return wait_status_number(name, number);
	case MEANS_DEVICE:
		return device_number(name, number);
	case MEANS_CGROUP:
		return cgroup_number(name, number);
	case MEANS_TABLE:
		return field_value_by_name(meaning->field, name, number);
	default:
		return false;
	}
}

bool meaning_number(const struct meaning *meaning, struct cpt_span word, u64 *number)
{
	char *name = xstrndup(word.text, word.len);
	int64_t found;
	bool is_known = *name && find_number(meaning, name, &found);

	if (is_known)
		*number = found;
	free(name);
	return is_known;
}

bool catalog_constant(struct catalog *catalog, struct cpt_span word, u64 *number)
{
	auto_string name = xstrndup(word.text, word.len);
	int64_t found;

	/* Most words here are values, for which the kernel's types can stay unread. */
	if (!span_is_among(word, "[A-Z]*_* __[A-Z]*"))
		return false;
	if (!constant_number(capability_name, name, &found) &&
	    !constant_number(tcp_state_name, name, &found) &&
	    !(catalog->types && kernel_enumerator(catalog->types, name, &found)))
		return false;
	*number = found;
	return true;
}
