// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "members.h"

/* Where the value of the steps so far lies. */
struct walk {
	struct kernel_types *types;
	struct cpt_error *error;
	const struct cpt_spec *typed;
	struct cpt_span done;		/* the variable and the steps that were taken */
	struct kernel_type type;
	struct cpt_spec *spec;		/* the value; if @in_memory, the base of @offset */
	bool in_memory;
	uint64_t offset;
	bool is_too_deep, is_too_far;	/* for a spec to hold */
};

static const struct btf_type *plain(struct kernel_type type)
{
	const struct btf_type *found = btf__type_by_id(type.btf, type.id);

	while (btf_is_mod(found) || btf_is_typedef(found))
		found = btf__type_by_id(type.btf, found->type);
	return found;
}

static const char *name_at(const struct walk *walk, uint32_t offset)
{
	return btf__name_by_offset(walk->type.btf, offset);
}

static int refuse_argument(struct walk *walk, struct prototype prototype, struct cpt_span name)
{
	struct strings known = {};

	prototype_describe(&known, prototype);
	cpt_error_set(walk->error, name.text - 1, "there is no $%.*s here; there %s",
		      CPT_QUOTE(name), known.count ? "are" : "are no arguments");
	for (size_t i = 0; i < known.count; i++)
		cpt_error_add(walk->error, "%s %s", i ? "," : ":", known.items[i]);
	strings_release(&known);
	return -ENOENT;
}

static int start_at_argument(struct walk *walk, struct prototype prototype, struct cpt_span name)
{
	const struct btf_type *function = btf__type_by_id(prototype.type.btf, prototype.type.id);

	walk->type = (struct kernel_type){ prototype.type.btf, function->type };
	if (cpt_span_is(name, "retval") && function->type && !prototype.hidden)
		return 0;
	for (unsigned int i = prototype.hidden; i < btf_vlen(function); i++) {
		const struct btf_param *parameter = &btf_params(function)[i];
		char numbered[16];

		/* A larger argument takes two registers or the stack, and the numbering slips. */
		if (btf__resolve_size(walk->type.btf, parameter->type) > 8)
			return cpt_refuse(walk->error, -EINVAL, name.text - 1,
					  "$%s does not fit a register; give $argN and offsets",
					  name_at(walk, parameter->name_off));
		snprintf(numbered, sizeof(numbered), "arg%u", i - prototype.hidden + 1);
		if (cpt_span_is(name, name_at(walk, parameter->name_off)) ||
		    cpt_span_is(name, numbered)) {
			walk->type.id = parameter->type;
			walk->spec->base = CPT_BASE_ARG;
			walk->spec->arg = i - prototype.hidden;
			return 0;
		}
	}
	return refuse_argument(walk, prototype, name);
}

static int start(struct walk *walk, struct prototype prototype)
{
	struct cpt_span name = walk->typed->name;
	const char *at = walk->done.text;

	if (!kernel_types_available(walk->types))
		return cpt_refuse(walk->error, -ENOENT, at,
				  "this kernel has no BTF, which names need; set CPUTRACE_BTF to a file that has it, or give $argN and offsets");
	if (cpt_span_is(name, "current")) {
		walk->type = kernel_struct(walk->types, "task_struct");
		walk->in_memory = true;
		return walk->type.btf ? 0 : cpt_refuse(walk->error, -ENOENT, at,
						       "this BTF has no task_struct");
	}
	if (!prototype.type.btf)
		return cpt_refuse(walk->error, -ENOENT, at,
				  "BTF does not describe the arguments of this source; give $argN and offsets, or a field without the $");
	return start_at_argument(walk, prototype, name);
}

/* Makes the spec the value itself. The dereferences that the user typed stay outermost. */
static void load(struct walk *walk)
{
	struct cpt_spec *spec = walk->spec;
	s32 *place = spec->offsets + walk->typed->nr_derefs;

	if (!walk->in_memory)
		return;
	walk->is_too_deep |= spec->nr_derefs == CPT_DEREFS_MAX;
	walk->is_too_far |= walk->offset > INT32_MAX;
	if (!walk->is_too_deep) {
		memmove(place + 1, place,
			(spec->offsets + spec->nr_derefs++ - place) * sizeof(*place));
		*place = walk->offset;
	}
	walk->in_memory = false;
	walk->offset = 0;
}

static void follow_pointer(struct walk *walk)
{
	load(walk);
	walk->in_memory = true;
	walk->type.id = plain(walk->type)->type;
	if (btf_is_fwd(plain(walk->type))) {
		struct kernel_type whole =
			kernel_struct(walk->types, name_at(walk, plain(walk->type)->name_off));

		if (whole.btf)
			walk->type = whole;
	}
}

struct found_member {
	uint32_t type, bit_offset, bit_size;
};

static bool find_member(const struct btf *btf, const struct btf_type *outer, struct cpt_span name,
			struct found_member *found)
{
	for (int i = 0; btf_is_composite(outer) && i < btf_vlen(outer); i++) {
		const struct btf_member *member = &btf_members(outer)[i];

		if (cpt_span_is(name, btf__name_by_offset(btf, member->name_off)))
			*found = (struct found_member){ member->type, 0,
							btf_member_bitfield_size(outer, i) };
		else if (member->name_off ||
			 !find_member(btf, plain((struct kernel_type){ btf, member->type }), name,
				      found))
			continue;
		found->bit_offset += btf_member_bit_offset(outer, i);
		return true;
	}
	return false;
}

static int refuse_type(struct walk *walk, const char *at, const char *problem)
{
	const struct btf_type *type = plain(walk->type);
	struct buffer declared = {};

	type_declare(&declared, walk->type, "");
	if (declared.data[declared.length - 1] == ' ')
		declared.data[declared.length - 1] = '\0';
	cpt_error_set(walk->error, at, "%.*s (%s) %s", CPT_QUOTE(walk->done), declared.data,
		      problem);
	if (btf_is_composite(type) && type->name_off)
		cpt_error_add(walk->error, "; cputrace list 'struct %s' shows its members",
			      name_at(walk, type->name_off));
	free(declared.data);
	return -EINVAL;
}

/* Either of -> and . does for both, which lets a member have the name of a suffix. */
static int step_to_member(struct walk *walk, struct cpt_span name)
{
	struct found_member member;

	if (btf_is_ptr(plain(walk->type)))
		follow_pointer(walk);
	if (!find_member(walk->type.btf, plain(walk->type), name, &member))
		return refuse_type(walk, name.text, "has no such member");
	if (member.bit_size % 8 || member.bit_offset % 8 ||
	    (member.bit_size &&
	     member.bit_size != 8 * btf__resolve_size(walk->type.btf, member.type)))
		return cpt_refuse(walk->error, -EINVAL, name.text,
				  "%.*s is a bit field, %u wide from bit %u of byte %" PRIu64
				  "; fetch that byte by its offset, and test it with &",
				  CPT_QUOTE(name), member.bit_size, member.bit_offset % 8,
				  walk->offset + member.bit_offset / 8);
	if (!walk->in_memory && member.bit_offset)
		return refuse_type(walk, name.text,
				   "lies in a register: only its first member can be read");
	walk->offset += member.bit_offset / 8;
	walk->type.id = member.type;
	return 0;
}

static int step_to_element(struct walk *walk, struct cpt_span digits)
{
	const struct btf_type *type = plain(walk->type);
	long long size;
	u64 index;

	if (!cpt_parse_number(digits, 0, &index) || index >> 24)
		return cpt_refuse(walk->error, -EINVAL, digits.text, "an index is a small number");
	if (!btf_is_ptr(type) && (!btf_is_array(type) || !walk->in_memory))
		return refuse_type(walk, digits.text, "is not an array");
	if (btf_is_array(type) && btf_array(type)->nelems && index >= btf_array(type)->nelems)
		return refuse_type(walk, digits.text, "has no such element");
	if (btf_is_ptr(type))
		follow_pointer(walk);
	else
		walk->type.id = btf_array(type)->type;
	size = btf__resolve_size(walk->type.btf, walk->type.id);
	if (size < 0)
		return refuse_type(walk, digits.text, "has no size");
	walk->offset += index * size;
	return 0;
}

static bool is_character(const struct walk *walk, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(walk->type.btf, id);

	while (btf_is_mod(type))
		type = btf__type_by_id(walk->type.btf, type->type);
	return !strcmp(name_at(walk, type->name_off), "char") ||
	       !strcmp(name_at(walk, type->name_off), "unsigned char");
}

static bool is_dev_t(const char *type)
{
	return !strcmp(type, "dev_t");
}

/* Whether @is_wanted accepts one of the names that the type has through typedefs. */
static bool has_typedef(const struct walk *walk, bool (*is_wanted)(const char *type))
{
	const struct btf_type *type = btf__type_by_id(walk->type.btf, walk->type.id);

	for (; btf_is_mod(type) || btf_is_typedef(type);
	     type = btf__type_by_id(walk->type.btf, type->type))
		if (is_wanted(name_at(walk, type->name_off)))
			return true;
	return false;
}

static bool is_signed(const struct btf_type *type)
{
	if (btf_is_int(type))
		return btf_int_encoding(type) & BTF_INT_SIGNED;
	for (int i = 0; btf_is_enum(type) && i < btf_vlen(type); i++)
		if (btf_enum(type)[i].val < 0)
			return true;
	return false;
}

/* A type or a dereference that the user typed stands. */
static void imply_cast(struct walk *walk, enum cpt_cast cast, unsigned int size)
{
	if (walk->typed->cast || walk->typed->nr_derefs)
		return;
	walk->spec->cast = cast;
	walk->spec->size = size;
}

static int choose_cast(struct walk *walk, struct resolved *result)
{
	const struct cpt_spec *typed = walk->typed;
	const struct btf_type *type = plain(walk->type);
	bool pointer = btf_is_ptr(type), array = btf_is_array(type);
	bool as_declared = !typed->nr_derefs && !typed->cast && !typed->suffix;
	uint32_t inner = array ? btf_array(type)->type : type->type;
	struct kernel_type target = { walk->type.btf, inner };

	if ((!typed->nr_derefs && typed->cast >= CPT_CAST_STRING) ||
	    (as_declared && (pointer || array) && is_character(walk, inner))) {
		if (pointer || (btf_is_int(type) && type->size == 8))
			load(walk);
		walk->in_memory = true;
		imply_cast(walk, CPT_CAST_STRING, 8);
		/* An array of one at the end of a structure is an old way to leave it open. */
		if (array && btf_array(type)->nelems > 1 && is_character(walk, inner))
			result->array_size = btf_array(type)->nelems;
	} else if (pointer) {
		/* A suffix already says how to show it. */
		if (!typed->suffix)
			imply_cast(walk, btf_is_func_proto(plain(target)) ? CPT_CAST_SYMBOL :
									    CPT_CAST_HEX, 8);
	} else if ((btf_is_int(type) || btf_is_any_enum(type)) && type->size <= 8) {
		imply_cast(walk, has_typedef(walk, cpt_type_is_big_endian) ? CPT_CAST_BIG_ENDIAN :
				 is_signed(type) ? CPT_CAST_SIGNED : CPT_CAST_UNSIGNED, type->size);
		result->is_integer = true;
		result->is_device = has_typedef(walk, is_dev_t);
		if (btf_is_enum(type))
			result->enumeration = (struct kernel_type){
				walk->type.btf, btf__resolve_type(walk->type.btf, walk->type.id) };
	} else if (as_declared) {
		return refuse_type(walk, walk->done.text, "is not a number, a pointer or a string");
	}
	return 0;
}

int members_resolve(struct kernel_types *types, struct prototype prototype,
		    const struct cpt_spec *typed, struct resolved *result, struct cpt_error *error)
{
	struct walk walk = {
		.types = types, .error = error, .typed = typed, .spec = &result->spec,
		.done = cpt_span_between(typed->name.text - 1, typed->steps.text),
	};
	struct cpt_span rest = typed->steps, word;
	bool is_index;
	int err;

	*result = (struct resolved){
		.spec = *typed, .last_name = typed->name,
		.is_converted = typed->suffix || typed->nr_derefs || typed->cast > CPT_CAST_SIGNED,
	};
	err = start(&walk, prototype);
	while (!err && cpt_step_take(&rest, &word, &is_index)) {
		err = is_index ? step_to_element(&walk, word) : step_to_member(&walk, word);
		walk.done = cpt_span_between(walk.done.text, rest.text);
		result->last_name = word;
	}
	err = err ?: choose_cast(&walk, result);
	load(&walk);
	if (!err && walk.is_too_deep)
		return cpt_refuse(error, -E2BIG, typed->text.text,
				  "dereferences nest deeper than the limit of %d", CPT_DEREFS_MAX);
	if (!err && walk.is_too_far)
		return cpt_refuse(error, -E2BIG, typed->text.text,
				  "this lies more than 2 GiB from its pointer; use a smaller index");
	return err;
}
