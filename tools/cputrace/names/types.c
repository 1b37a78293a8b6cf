// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <glob.h>
#include <stdlib.h>

#include "types.h"

#define BTF_DIRECTORY "/sys/kernel/btf"
#define DECLARATION_WIDTH 55

static void keep(struct kernel_types *types, struct btf *btf)
{
	if (libbpf_get_error(btf))
		return;
	types->btfs = xreallocarray(types->btfs, types->count + 1, sizeof(struct btf *));
	types->btfs[types->count++] = btf;
}

void kernel_types_adopt(struct kernel_types *types, struct btf *btf)
{
	*types = (struct kernel_types){
		.of_program = true, .tried_kernel = true, .tried_modules = true,
	};
	keep(types, btf);
}

bool kernel_types_available(struct kernel_types *types)
{
	if (!types->tried_kernel) {
		const char *path = getenv("CPUTRACE_BTF");

		types->tried_kernel = true;
		types->tried_modules = path;
		libbpf_set_print(NULL);
		keep(types, btf__parse(path ?: BTF_DIRECTORY "/vmlinux", NULL));
	}
	return types->count;
}

static void load_modules(struct kernel_types *types)
{
	glob_t files = {};

	types->tried_modules = true;
	glob(BTF_DIRECTORY "/*", 0, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (strcmp(basename(files.gl_pathv[i]), "vmlinux"))
			keep(types, btf__parse_split(files.gl_pathv[i], types->btfs[0]));
	globfree(&files);
}

void kernel_types_release(struct kernel_types *types)
{
	hash_index_clear(&types->enumerators, free);
	while (types->nr_extensions)
		btf__free(types->extensions[--types->nr_extensions]);
	free(types->extensions);
	while (types->count)
		btf__free(types->btfs[--types->count]);
	free(types->btfs);
	*types = (struct kernel_types){};
}

/* A module's types are numbered on from the kernel's. */
static uint32_t first_own_id(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

/* libbpf's own search would go through the kernel's types again for each module. */
static uint32_t find_own(const struct btf *btf, const char *name, int kind)
{
	for (uint32_t id = first_own_id(btf), end = btf__type_cnt(btf); id < end; id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), name))
			return id;
	}
	return 0;
}

struct kernel_type kernel_type_named(struct kernel_types *types, const char *name, int kind)
{
	for (size_t i = 0; kernel_types_available(types) && i < types->count; i++) {
		uint32_t id = find_own(types->btfs[i], name, kind);

		if (id)
			return (struct kernel_type){ types->btfs[i], id };
		if (!types->tried_modules)
			load_modules(types);
	}
	return (struct kernel_type){};
}

struct kernel_type kernel_struct(struct kernel_types *types, const char *name)
{
	struct kernel_type type = kernel_type_named(types, name, BTF_KIND_STRUCT);

	return type.btf ? type : kernel_type_named(types, name, BTF_KIND_UNION);
}

void kernel_types_consider(struct kernel_types *types, int kind, const char *prefix,
			   struct cpt_nearest *nearest)
{
	for_each_value(btf, types->btfs, types->count) {
		for (uint32_t id = first_own_id(btf); id < btf__type_cnt(btf); id++) {
			const struct btf_type *type = btf__type_by_id(btf, id);
			const char *name = btf__name_by_offset(btf, type->name_off);

			if (btf_kind(type) == kind && starts_with(name, prefix))
				cpt_nearest_consider(nearest, name + strlen(prefix));
		}
	}
}

struct btf *kernel_types_extend(struct kernel_types *types, const struct btf *base)
{
	struct btf *btf = must_have(btf__new_empty_split((struct btf *)(base ?: types->btfs[0])));

	types->extensions = must_grow(types->extensions, types->nr_extensions,
				      sizeof(struct btf *));
	types->extensions[types->nr_extensions++] = btf;
	return btf;
}

struct prototype prototype_of_function(struct kernel_types *types, const char *name)
{
	struct kernel_type type = kernel_type_named(types, name, BTF_KIND_FUNC);

	if (type.btf)
		type.id = btf__type_by_id(type.btf, type.id)->type;
	return (struct prototype){ type, 0 };
}

/* The tracepoint's own typedef has no parameter names, but these generated functions do. */
struct prototype prototype_of_tracepoint(struct kernel_types *types, const char *name)
{
	static const char *const prefixes[] = { "__traceiter_", "__probestub_", "__bpf_trace_" };
	struct prototype prototype = {};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !prototype.type.btf; i++) {
		char *function = xasprintf("%s%s", prefixes[i], name);

		prototype = prototype_of_function(types, function);
		free(function);
	}
	prototype.hidden = 1;
	return prototype;
}

bool prototype_returns_pointer(struct prototype prototype)
{
	const struct btf *btf = prototype.type.btf;
	int result;

	if (!btf)
		return false;
	result = btf__resolve_type(btf, btf__type_by_id(btf, prototype.type.id)->type);
	return result > 0 && btf_is_ptr(btf__type_by_id(btf, result));
}

static void declare_base(struct buffer *text, const struct btf *btf, const struct btf_type *type)
{
	const char *name = btf__name_by_offset(btf, type->name_off);
	const char *tag = "";

	if (btf_is_union(type))
		tag = "union ";
	else if (btf_is_struct(type) || btf_is_fwd(type))
		tag = "struct ";
	else if (btf_is_any_enum(type))
		tag = "enum ";
	else if (btf_is_func_proto(type))
		name = "function";
	else if (btf_is_void(type))
		name = "void";
	buffer_printf(text, "%s%s ", tag, *name ? name : "{...}");
}

void type_declare(struct buffer *text, struct kernel_type start, const char *name)
{
	const struct btf_type *type = btf__type_by_id(start.btf, start.id);
	struct buffer sizes = {};
	unsigned int stars = 0;

	while (btf_is_array(type) || btf_is_ptr(type) || btf_is_mod(type)) {
		if (btf_is_array(type))
			buffer_printf(&sizes, "[%u]", btf_array(type)->nelems);
		stars += btf_is_ptr(type);
		type = btf__type_by_id(start.btf,
				       btf_is_array(type) ? btf_array(type)->type : type->type);
	}
	declare_base(text, start.btf, type);
	while (stars--)
		buffer_add(text, "*", 1);
	buffer_printf(text, "%s%s", name, sizes.data ?: "");
	free(sizes.data);
}

static void describe_argument(struct strings *lines, const struct btf *btf, uint32_t id,
			      const char *name)
{
	char *whole = xasprintf("$%s", name);
	struct buffer text = {};

	type_declare(&text, (struct kernel_type){ btf, id }, whole);
	strings_add(lines, text.data);
	free(whole);
}

void prototype_describe(struct strings *lines, struct prototype prototype)
{
	const struct btf *btf = prototype.type.btf;
	const struct btf_type *type;

	if (!btf)
		return;
	type = btf__type_by_id(btf, prototype.type.id);
	for (unsigned int i = prototype.hidden; i < btf_vlen(type); i++) {
		const struct btf_param *parameter = &btf_params(type)[i];

		if (parameter->type)
			describe_argument(lines, btf, parameter->type,
					  btf__name_by_offset(btf, parameter->name_off));
	}
	if (type->type && !prototype.hidden)
		describe_argument(lines, btf, type->type, "retval");
}

/* @start is the offset of @outer, in bits. The members of an unnamed one count as its own. */
static void describe_members(struct strings *lines, struct kernel_type outer, uint32_t start)
{
	const struct btf_type *type = btf__type_by_id(outer.btf,
						      btf__resolve_type(outer.btf, outer.id));

	for (int i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];
		uint32_t offset = start + btf_member_bit_offset(type, i);
		uint32_t bits = btf_member_bitfield_size(type, i);
		struct kernel_type inner = { outer.btf, member->type };
		auto_buffer declared = {};
		struct buffer line = {};

		if (!member->name_off) {
			describe_members(lines, inner, offset);
			continue;
		}
		type_declare(&declared, inner, btf__name_by_offset(outer.btf, member->name_off));
		if (bits)
			buffer_printf(&declared, ":%u", bits);
		buffer_printf(&line, "%-*s +%u", DECLARATION_WIDTH, declared.data, offset / 8);
		if (bits)
			buffer_printf(&line, ", bit %u", offset % 8);
		strings_add(lines, line.data);
	}
}

void struct_describe(struct strings *lines, struct kernel_type outer)
{
	describe_members(lines, outer, 0);
}

const char *enum_name(struct kernel_type enumeration, int64_t value)
{
	const struct btf_type *type = btf__type_by_id(enumeration.btf, enumeration.id);

	for (int i = 0; value >= INT32_MIN && value <= UINT32_MAX && i < btf_vlen(type); i++)
		if (btf_enum(type)[i].val == (int32_t)value)
			return btf__name_by_offset(enumeration.btf, btf_enum(type)[i].name_off);
	return NULL;
}

bool enum_value(struct kernel_type enumeration, const char *name, int64_t *value)
{
	const struct btf_type *type = btf__type_by_id(enumeration.btf, enumeration.id);

	for (int i = 0; i < btf_vlen(type); i++) {
		if (!strcmp(btf__name_by_offset(enumeration.btf, btf_enum(type)[i].name_off),
			    name)) {
			*value = btf_enum(type)[i].val;
			return true;
		}
	}
	return false;
}

/* Whether most constants start with @prefix, and those do not all go on with the same word. */
static bool has_prefix(const struct btf *btf, const struct btf_type *type, const char *prefix)
{
	size_t length = strlen(prefix), count = 0;
	const char *first = NULL;
	bool is_longer = false;

	for (int i = 0; i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_enum(type)[i].name_off);

		if (!starts_with(name, prefix))
			continue;
		name += length + (name[length] == '_');
		if (!count++) {
			first = name;
			is_longer = strchr(first, '_');
		}
		is_longer = is_longer && !strncmp(name, first, strcspn(first, "_") + 1);
	}
	return 2 * count > btf_vlen(type) && !is_longer;
}

static const char *first_constant(struct kernel_type type)
{
	const struct btf_enum *first = btf_enum(btf__type_by_id(type.btf, type.id));

	return btf__name_by_offset(type.btf, first->name_off);
}

/* Adds the first constant of each enum that fits to @known. Returns the first such enum. */
static struct kernel_type match_enums(const struct kernel_types *types, const char *word,
				      bool is_prefix, struct strings *known)
{
	struct kernel_type found = {};
	int64_t unused;

	for_each_value(btf, types->btfs, types->count) {
		for (uint32_t id = first_own_id(btf); id < btf__type_cnt(btf); id++) {
			const struct btf_type *type = btf__type_by_id(btf, id);
			struct kernel_type one = { btf, id };

			if (!btf_is_enum(type) || !btf_vlen(type) ||
			    !(is_prefix ? has_prefix(btf, type, word) :
			      !strcmp(btf__name_by_offset(btf, type->name_off), word) ||
			      enum_value(one, word, &unused)))
				continue;
			strings_add(known, xstrdup(first_constant(one)));
			found = found.btf ? found : one;
		}
	}
	strings_sort(known);
	return found;
}

struct kernel_type kernel_enum(struct kernel_types *types, struct cpt_span word,
			       struct cpt_error *error)
{
	auto_string name = xstrndup(word.text, word.len);
	struct kernel_type found = {};
	auto_strings known = {};

	if (kernel_types_available(types) && !types->tried_modules)
		load_modules(types);
	for (int is_prefix = 0; is_prefix < 2 && !found.btf; is_prefix++)
		found = match_enums(types, name, is_prefix, &known);
	if (known.count == 1)
		return found;
	if (known.count)
		cpt_error_set(error, word.text,
			      "several enums fit '%s'; name a constant of the one you mean:", name);
	else
		cpt_error_set(error, word.text,
			      "BTF has no enum '%s', and none whose constants start so; a #define is no enum",
			      name);
	for_each_string(constant, &known)
		cpt_error_add(error, " %s", constant);
	return (struct kernel_type){};
}

struct enumerator {
	const char *name;	/* in the BTF */
	int64_t value;
	bool is_ambiguous;
};

static bool enumerator_has_name(const void *enumerator, const void *name)
{
	return !strcmp(((const struct enumerator *)enumerator)->name, name);
}

static struct enumerator *find_enumerator(const struct kernel_types *types, const char *name)
{
	return hash_index_find(&types->enumerators, hash_text(0, name), enumerator_has_name, name);
}

static void index_enum(struct kernel_types *types, const struct btf *btf,
		       const struct btf_type *type)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		const char *name = btf__name_by_offset(btf, btf_enum(type)[i].name_off);
		struct enumerator *known = find_enumerator(types, name);

		if (!known) {
			known = xmalloc(sizeof(*known));
			*known = (struct enumerator){ name, btf_enum(type)[i].val, false };
			hash_index_add(&types->enumerators, hash_text(0, name), known);
		}
		known->is_ambiguous |= known->value != btf_enum(type)[i].val;
	}
}

bool kernel_enumerator(struct kernel_types *types, const char *name, int64_t *value)
{
	const struct enumerator *found;

	if (kernel_types_available(types) && !types->tried_modules)
		load_modules(types);
	while (types->nr_indexed < types->count) {
		const struct btf *btf = types->btfs[types->nr_indexed++];

		for (uint32_t id = first_own_id(btf); id < btf__type_cnt(btf); id++)
			if (btf_is_enum(btf__type_by_id(btf, id)))
				index_enum(types, btf, btf__type_by_id(btf, id));
	}
	found = find_enumerator(types, name);
	if (found)
		*value = found->value;
	return found && !found->is_ambiguous;
}
