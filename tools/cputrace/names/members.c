// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>
#include <inttypes.h>
#include <stdlib.h>

#include "declared.h"
#include "lang/network.h"
#include "members.h"

#define TRACEPOINT_PREFIX "__traceiter_"

/* Where the value of the steps so far lies. */
struct walk {
	struct kernel_types *types;
	struct cpt_error *error;
	struct cpt_spec *typed;		/* a copy, as its suffix may turn out to be a member */
	struct cpt_span done;		/* the variable and the steps that were taken */
	struct kernel_type type;
	struct cpt_spec *spec;		/* the value; if @in_memory, the base of @offset */
	bool in_memory;
	bool is_address;		/* a pointer to that place, rather than what is there */
	uint64_t offset;
	unsigned int bits, first_bit;	/* of a bit field, from the byte at @offset */
	unsigned int second_arg;	/* has the second word of a structure in registers; or 0 */
	unsigned int nr_casts;		/* of the typed ones, that are still to be applied */
	bool keeps_pointers;		/* one to characters is not followed to a string */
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
	struct cpt_nearest nearest = { .typed = name };
	struct strings known = {};

	prototype_describe(&known, prototype);
	for_each_string(declaration, &known)
		cpt_nearest_consider(&nearest, strchr(declaration, '$') + 1);
	cpt_error_set(walk->error, name.text - 1, "there is no $%.*s here", CPT_QUOTE(name));
	cpt_nearest_suggest(&nearest, "$", walk->error);
	cpt_error_add(walk->error, "; there %s", known.count ? "are" : "are no arguments");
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

/* A source that BTF does not know is more often mistyped than left out of it. */
static int refuse_source(struct walk *walk, const char *source)
{
	const char *name = source + strcspn(source, ":/");
	struct cpt_nearest nearest = { .typed = cpt_span_of(*name ? name + 1 : source) };

	if (!name_is_among(source, "u*probe:* usdt:* anchor:* syscalls:* task:*")) {
		if (!*name || name_is_among(source, "kprobe:* kretprobe:*"))
			kernel_types_consider(walk->types, BTF_KIND_FUNC, "", &nearest);
		if (!name_is_among(source, "kprobe:* kretprobe:*"))
			kernel_types_consider(walk->types, BTF_KIND_FUNC, TRACEPOINT_PREFIX,
					      &nearest);
	}
	if (!nearest.name)
		return cpt_refuse(walk->error, -ENOENT, walk->done.text,
				  "BTF does not describe the arguments of this source; give $argN and offsets, or a field without the $");
	cpt_error_set(walk->error, walk->done.text, "no function or tracepoint '%.*s' is known",
		      CPT_QUOTE(nearest.typed));
	cpt_nearest_suggest(&nearest, "", walk->error);
	cpt_error_add(walk->error, "; for one that BTF leaves out, give $argN and offsets");
	return -ENOENT;
}

static int start_as(struct walk *walk, const char *declared)
{
	return declared_type(walk->types, cpt_span_of(declared), walk->done.text, &walk->type,
			     walk->error);
}

/* A cast that comes before any other step says all that has to be known of the base. */
static bool starts_with_cast(struct cpt_span steps)
{
	return cpt_span_take(&steps, ")");
}

static int start_at_field(struct walk *walk, const struct operand_base *base)
{
	if (starts_with_cast(walk->typed->steps))
		return start_as(walk, "void *");
	if (!base->declared)
		return cpt_refuse(walk->error, -ENOENT, walk->typed->name.text,
				  "%s has no field '%.*s' whose type is known; an argument's name starts with $",
				  base->source, CPT_QUOTE(walk->typed->name));
	if (strchr(base->declared, '['))
		return cpt_refuse(walk->error, -EINVAL, walk->typed->steps.text,
				  "%.*s (%s) lies in the record, and can be read only as a whole",
				  CPT_QUOTE(walk->typed->name), base->declared);
	if (!strchr(base->declared, '*'))
		return cpt_refuse(walk->error, -EINVAL, walk->typed->steps.text,
				  "%.*s (%s) is no pointer; if it holds an address, add a cast",
				  CPT_QUOTE(walk->typed->name), base->declared);
	return start_as(walk, base->declared);
}

static int start_at_place(struct walk *walk, const struct operand_place *place)
{
	walk->type = place->type;
	walk->in_memory = place->on_stack;
	walk->offset = place->offset;
	walk->second_arg = place->second_arg;
	walk->spec->arg = place->arg;
	if (walk->spec->base == CPT_BASE_PARAMETER)
		walk->spec->base = CPT_BASE_ARG;
	return 0;
}

static int start(struct walk *walk, const struct operand_base *base)
{
	const struct cpt_spec *typed = walk->typed;
	const char *at = walk->done.text;

	if (base->place)
		return start_at_place(walk, base->place);
	if (!kernel_types_available(walk->types))
		return cpt_refuse(walk->error, -ENOENT, at,
				  "this kernel has no BTF, which names need; set CPUTRACE_BTF to a file that has it, or give $argN and offsets");
	if (cpt_is_variable(typed))
		return walk->type.btf ? 0 : start_as(walk, "unsigned long");
	if (typed->base == CPT_BASE_NAME || typed->base == CPT_BASE_TASK)
		return start_at_field(walk, base);
	if (typed->base == CPT_BASE_CURRENT) {
		walk->type = kernel_struct(walk->types, "task_struct");
		walk->in_memory = true;
		return walk->type.btf ? 0 : cpt_refuse(walk->error, -ENOENT, at,
						       "this BTF has no task_struct");
	}
	if (typed->base != CPT_BASE_PARAMETER && starts_with_cast(typed->steps))
		return start_as(walk, "void *");
	if (!base->prototype.type.btf)
		return refuse_source(walk, base->source);
	return start_at_argument(walk, base->prototype, typed->name);
}

static int take_index(struct walk *walk, struct cpt_span digits, u64 *index)
{
	if (!cpt_parse_number(digits, 0, index) || *index >> 24)
		return cpt_refuse(walk->error, -EINVAL, digits.text, "an index is a small number");
	return 0;
}

/*
 * BTF has the types of per-CPU variables, and seldom of others. One without a type holds
 * words, or numbers of the type that was given, and any first index of @steps is taken here.
 */
static int locate_variable(struct walk *walk, const struct kernel_variable *variable,
			   struct cpt_span *steps)
{
	const struct cpt_spec *typed = walk->typed;
	auto_string name = xstrndup(typed->name.text, typed->name.len);
	bool is_integer = typed->cast && typed->cast < CPT_CAST_SYMBOL && !typed->nr_derefs;
	unsigned int size = is_integer && !typed->c_casts.len ? typed->size : 8;
	struct cpt_span after = *steps, digits;
	u64 index = 0;

	walk->in_memory = true;
	if (typed->base == CPT_BASE_VARIABLE) {
		walk->spec->base = variable->is_per_cpu ? CPT_BASE_PER_CPU : CPT_BASE_ADDRESS;
		walk->spec->address = variable->address;
	}
	if (variable->is_per_cpu)
		walk->type = kernel_type_named(walk->types, name, BTF_KIND_VAR);
	if (walk->type.btf) {
		walk->type.id = btf__type_by_id(walk->type.btf, walk->type.id)->type;
		return 0;
	}
	if (cpt_step_take(&after, &digits) == CPT_STEP_INDEX) {
		if (take_index(walk, digits, &index))
			return -EINVAL;
		*steps = after;
	}
	walk->offset = index * size;
	if (steps->len && !starts_with_cast(*steps))
		return cpt_refuse(walk->error, -EINVAL, steps->text,
				  "BTF has no type for @%s; give one, as in ((struct TAG)@%s).MEMBER, or for a pointer ((struct TAG *)@%s)->MEMBER",
				  name, name, name);
	if (typed->base != CPT_BASE_VARIABLE || typed->c_casts.len ||
	    typed->cast >= CPT_CAST_STRING || walk->offset + size <= variable->room)
		return 0;
	return cpt_refuse(walk->error, -EINVAL, typed->name.text,
			  "@%s has at most %" PRIu64 " bytes, and this reads up to byte %" PRIu64
			  "; give a smaller index, or a type such as :s32",
			  name, variable->room, walk->offset + size);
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
	if (!walk->is_address)
		load(walk);
	walk->is_address = false;
	walk->in_memory = true;
	walk->type.id = plain(walk->type)->type;
	if (btf_is_fwd(plain(walk->type)) && !walk->types->of_program) {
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

static void consider_members(const struct btf *btf, const struct btf_type *outer,
			     struct cpt_nearest *nearest)
{
	for (int i = 0; btf_is_composite(outer) && i < btf_vlen(outer); i++) {
		const struct btf_member *member = &btf_members(outer)[i];

		if (member->name_off)
			cpt_nearest_consider(nearest, btf__name_by_offset(btf, member->name_off));
		else
			consider_members(btf, plain((struct kernel_type){ btf, member->type }),
					 nearest);
	}
}

static void add_members_of_program(struct walk *walk, const struct btf_type *type)
{
	if (btf_is_fwd(type) && walk->done.text + walk->done.len < walk->error->at)
		cpt_error_add(walk->error, "; DWARF has no definition of it, or several");
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++)
		cpt_error_add(walk->error, "%s %s", i ? "," : "; it has",
			      name_at(walk, btf_members(type)[i].name_off));
}

/* @nearest may be NULL. */
static int refuse_suggesting(struct walk *walk, const char *at, const char *problem,
			     const struct cpt_nearest *nearest)
{
	const struct btf_type *type = plain(walk->type);
	struct buffer declared = {};

	type_declare(&declared, walk->type, "");
	if (declared.data[declared.length - 1] == ' ')
		declared.data[declared.length - 1] = '\0';
	cpt_error_set(walk->error, at, "%.*s (%s) %s", CPT_QUOTE(walk->done), declared.data,
		      problem);
	if (nearest)
		cpt_nearest_suggest(nearest, "", walk->error);
	if (walk->types->of_program)
		add_members_of_program(walk, type);
	else if (btf_is_composite(type) && type->name_off)
		cpt_error_add(walk->error, "; cputrace list 'struct %s' shows its members",
			      name_at(walk, type->name_off));
	free(declared.data);
	return -EINVAL;
}

static int refuse_type(struct walk *walk, const char *at, const char *problem)
{
	return refuse_suggesting(walk, at, problem, NULL);
}

/* A program's small structure is in one register or two, and a member is some bits of one. */
static int step_in_registers(struct walk *walk, struct cpt_span name, struct found_member member)
{
	const struct btf_type *type = plain((struct kernel_type){ walk->type.btf, member.type });
	bool is_integer = (btf_is_int(type) || btf_is_any_enum(type)) && type->size <= 8;
	unsigned int bit = member.bit_offset % 64;

	if ((member.bit_offset >= 64 && !walk->second_arg) ||
	    (!is_integer && (bit || (!btf_is_ptr(type) && !btf_is_composite(type)))))
		return cpt_refuse(walk->error, -EINVAL, name.text,
				  "%.*s is passed in registers, where its member %.*s cannot be read",
				  CPT_QUOTE(walk->done), CPT_QUOTE(name));
	if (member.bit_offset >= 64)
		walk->spec->arg = walk->second_arg;
	walk->first_bit = bit;
	walk->bits = member.bit_size ?: bit ? 8 * type->size : 0;
	walk->type.id = member.type;
	return 0;
}

/* Either of -> and . does for both, which lets a member have the name of a suffix. */
static int step_to_member(struct walk *walk, struct cpt_span name)
{
	struct cpt_nearest nearest = { .typed = name };
	struct found_member member;

	if (btf_is_ptr(plain(walk->type)))
		follow_pointer(walk);
	if (btf_is_void(plain(walk->type)))
		return cpt_refuse(walk->error, -EINVAL, name.text,
				  "%.*s points to void; add a cast, as in ((struct TAG *)%.*s)->%.*s",
				  CPT_QUOTE(walk->done), CPT_QUOTE(walk->done), CPT_QUOTE(name));
	if (!find_member(walk->type.btf, plain(walk->type), name, &member)) {
		consider_members(walk->type.btf, plain(walk->type), &nearest);
		return refuse_suggesting(walk, name.text, "has no such member", &nearest);
	}
	if (!walk->in_memory && walk->types->of_program)
		return step_in_registers(walk, name, member);
	if (!walk->in_memory && member.bit_offset)
		return refuse_type(walk, name.text,
				   "lies in a register: only its first member can be read");
	walk->offset += member.bit_offset / 8;
	walk->first_bit = member.bit_offset % 8;
	walk->bits = member.bit_size;
	if (!walk->first_bit && walk->bits == 8 * btf__resolve_size(walk->type.btf, member.type))
		walk->bits = 0;
	walk->type.id = member.type;
	return 0;
}

static int step_to_element(struct walk *walk, struct cpt_span digits)
{
	const struct btf_type *type = plain(walk->type);
	long long size;
	u64 index;

	if (take_index(walk, digits, &index))
		return -EINVAL;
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

/*
 * A cast to a pointer takes a word for its value, and a structure or an array for its
 * address. A cast to a structure takes the same memory as that.
 */
static int step_through_cast(struct walk *walk)
{
	const struct btf_type *from = plain(walk->type), *to;
	bool is_whole = btf_is_composite(from) || btf_is_array(from);
	struct cpt_span casts = walk->typed->c_casts, text = {};
	struct kernel_type type;

	for (unsigned int i = 0; i < walk->nr_casts; i++)
		cpt_c_cast_take(&casts, &text);
	walk->nr_casts--;
	if (declared_type(walk->types, text, text.text, &type, walk->error))
		return -ENOENT;
	to = plain(type);
	if (!btf_is_ptr(to) && !btf_is_composite(to))
		return cpt_refuse(walk->error, -EINVAL, text.text,
				  "a cast is to a pointer or a structure; for a number write VALUE:u32 or the like");
	if (btf_is_composite(to) && (!walk->in_memory || walk->is_address || walk->bits))
		return refuse_type(walk, text.text, "is not in memory; cast it to a pointer");
	if (btf_is_ptr(to) && !btf_is_ptr(from) &&
	    (is_whole ? !walk->in_memory : from->size != 8 || walk->bits))
		return refuse_type(walk, text.text, "cannot be taken as a pointer");
	walk->is_address |= btf_is_ptr(to) && is_whole;
	walk->type = type;
	return 0;
}

static int take_steps(struct walk *walk, struct cpt_span steps, struct resolved *result)
{
	struct cpt_span word;
	enum cpt_step step;
	int err = 0;

	while (!err && (step = cpt_step_take(&steps, &word))) {
		err = step == CPT_STEP_CAST ? step_through_cast(walk) :
		      step == CPT_STEP_INDEX ? step_to_element(walk, word) :
					       step_to_member(walk, word);
		/* Messages quote the opening of the casts once all of them are closed. */
		if (step == CPT_STEP_CAST && !walk->nr_casts)
			walk->done.text = walk->typed->c_casts.text;
		walk->done = cpt_span_between(walk->done.text, steps.text);
		if (step != CPT_STEP_CAST)
			result->last_name = word;
	}
	return err;
}

/* Where the walk would stand after following its pointer, if it has one. */
static struct walk past_pointer(const struct walk *walk, struct cpt_spec *scratch)
{
	struct walk ahead = *walk;

	*scratch = *walk->spec;
	ahead.spec = scratch;
	if (btf_is_ptr(plain(ahead.type)))
		follow_pointer(&ahead);
	return ahead;
}

/* In $request.status, the word is a suffix only if the structure has no such member. */
static int take_suffix_as_member(struct walk *walk, struct resolved *result)
{
	struct cpt_spec *typed = walk->typed, scratch;
	struct found_member member;
	struct cpt_span ending;
	struct walk ahead;

	if (!cpt_suffix_yields(typed->suffix) || typed->cast || typed->nr_derefs)
		return 0;
	ahead = past_pointer(walk, &scratch);
	if (!find_member(ahead.type.btf, plain(ahead.type),
			 cpt_span_of(cpt_suffix_name(typed->suffix)), &member))
		return 0;
	ending = cpt_span_between(typed->steps.text + typed->steps.len,
				  typed->text.text + typed->text.len);
	typed->suffix = CPT_SUFFIX_NONE;
	walk->spec->suffix = CPT_SUFFIX_NONE;
	return take_steps(walk, ending, result);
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

/* Whether the first member, or its first and so on, is a structure with that tag. */
static bool begins_with(struct kernel_type type, const char *tag)
{
	for (const struct btf_type *outer = plain(type); btf_is_composite(outer) && btf_vlen(outer);
	     outer = plain((struct kernel_type){ type.btf, btf_members(outer)->type }))
		if (!strcmp(btf__name_by_offset(type.btf, outer->name_off), tag))
			return true;
	return false;
}

static int refuse_object(struct walk *walk, struct kernel_type object)
{
	const char *problem = "is no IP address or socket address";

	if (walk->typed->suffix == CPT_SUFFIX_PATH)
		problem = "is no file, path, dentry or descriptor";
	else if (begins_with(object, "sock_common"))
		problem = "has two addresses; write :local or :remote before .ip or .port";
	return refuse_type(walk, walk->done.text + walk->done.len, problem);
}

/* For .ip, .port and .path on anything but a number: the type says what is to be read. */
static int choose_object(struct walk *walk, struct resolved *result)
{
	struct cpt_spec scratch;
	struct walk ahead = past_pointer(walk, &scratch);
	const struct btf_type *type = plain(ahead.type);
	const char *tag = name_at(&ahead, type->name_off);
	enum cpt_cast cast = cpt_cast_of_struct(cpt_span_of(tag));
	long long size = btf__resolve_size(ahead.type.btf, ahead.type.id);
	bool is_bytes = btf_is_array(type) || (btf_is_union(type) && !*tag) ||
			!strcmp(tag, "in_addr");

	if (is_bytes && walk->typed->suffix != CPT_SUFFIX_PATH)
		cast = size == CPT_IPV4_SIZE ? CPT_CAST_UNSIGNED :
		       size == CPT_IPV6_SIZE ? CPT_CAST_IN6_ADDR :
		       size >= CPT_SOCKADDR_SIZE ? CPT_CAST_SOCKADDR : CPT_CAST_NONE;
	if (!cast || (!ahead.in_memory && cast != CPT_CAST_UNSIGNED))
		return refuse_object(walk, ahead.type);
	if (btf_is_ptr(plain(walk->type)))
		follow_pointer(walk);
	imply_cast(walk, cast, cast == CPT_CAST_UNSIGNED ? CPT_IPV4_SIZE : 8);
	result->is_object = true;
	return 0;
}

/* The module reads whatever it is given as a socket or a file, so check what can be checked. */
static int check_object(struct walk *walk)
{
	enum cpt_cast cast = walk->typed->cast;
	struct cpt_spec scratch;
	struct walk ahead;

	if (cast < CPT_CAST_LOCAL || walk->typed->nr_derefs)
		return 0;
	ahead = past_pointer(walk, &scratch);
	if (!btf_is_composite(plain(ahead.type)) ||
	    begins_with(ahead.type, cast < CPT_CAST_FILE ? "sock_common" : cpt_cast_name(cast)))
		return 0;
	return refuse_type(walk, walk->done.text + walk->done.len,
			   cast < CPT_CAST_FILE ? "is no struct sock" : "is not of that type");
}

/* The bits are read in the smallest number that holds them. */
static int choose_bits(struct walk *walk)
{
	unsigned int size = 1;

	if (walk->typed->cast || walk->typed->nr_derefs || walk->first_bit + walk->bits > 64)
		return refuse_type(walk, walk->done.text,
				   "is a bit field, which has its own type and spans at most 8 bytes; put it in parentheses to give it another");
	while (8 * size < walk->first_bit + walk->bits)
		size *= 2;
	imply_cast(walk, is_signed(plain(walk->type)) ? CPT_CAST_SIGNED : CPT_CAST_UNSIGNED, size);
	walk->spec->bits = walk->bits;
	walk->spec->first_bit = walk->first_bit;
	return 0;
}

static int choose_integer(struct walk *walk, struct resolved *result)
{
	const struct btf_type *type = plain(walk->type);

	imply_cast(walk, has_typedef(walk, cpt_type_is_big_endian) ? CPT_CAST_BIG_ENDIAN :
			 is_signed(type) ? CPT_CAST_SIGNED : CPT_CAST_UNSIGNED, type->size);
	result->is_integer = true;
	result->is_device = has_typedef(walk, is_dev_t);
	if (btf_is_enum(type))
		result->enumeration = (struct kernel_type){
			walk->type.btf, btf__resolve_type(walk->type.btf, walk->type.id) };
	return walk->bits ? choose_bits(walk) : 0;
}

static int choose_cast(struct walk *walk, struct resolved *result)
{
	const struct cpt_spec *typed = walk->typed;
	const struct btf_type *type = plain(walk->type);
	bool pointer = btf_is_ptr(type), array = btf_is_array(type);
	bool is_untouched = !typed->nr_derefs && !typed->cast;
	bool as_declared = is_untouched && !typed->suffix;
	bool may_be_text = array || (pointer && !walk->keeps_pointers);
	uint32_t inner = array ? btf_array(type)->type : type->type;
	struct kernel_type target = { walk->type.btf, inner };

	if (!walk->bits && ((!typed->nr_derefs && typed->cast >= CPT_CAST_STRING) ||
			    (as_declared && may_be_text && is_character(walk, inner)))) {
		if (!walk->is_address && (pointer || (btf_is_int(type) && type->size == 8)))
			load(walk);
		walk->in_memory = true;
		imply_cast(walk, CPT_CAST_STRING, 8);
		/* An array of one at the end of a structure is an old way to leave it open. */
		if (array && btf_array(type)->nelems > 1 && is_character(walk, inner) &&
		    walk->spec->cast <= CPT_CAST_USTRING)
			result->array_size = btf_array(type)->nelems;
	} else if ((btf_is_int(type) || btf_is_any_enum(type)) && type->size <= 8) {
		return choose_integer(walk, result);
	} else if (is_untouched && cpt_suffix_reads_object(typed->suffix)) {
		return choose_object(walk, result);
	} else if (walk->is_address) {
		return refuse_type(walk, walk->done.text, "needs a member or an index after it");
	} else if (pointer) {
		/* A suffix already says how to show it. */
		if (!typed->suffix)
			imply_cast(walk, btf_is_func_proto(plain(target)) ? CPT_CAST_SYMBOL :
									    CPT_CAST_HEX, 8);
	} else if (as_declared || (is_untouched && cpt_suffix_yields(typed->suffix))) {
		return refuse_type(walk, walk->done.text, "is not a number, a pointer or a string");
	}
	return 0;
}

static int walk_typed(struct walk *walk, const struct operand_base *base, struct cpt_span steps,
		      struct resolved *result)
{
	struct cpt_span casts = walk->typed->c_casts, unused;

	while (cpt_c_cast_take(&casts, &unused))
		walk->nr_casts++;
	return start(walk, base) ?: take_steps(walk, steps, result) ?:
	       take_suffix_as_member(walk, result) ?: check_object(walk) ?:
	       choose_cast(walk, result);
}

int members_resolve(struct kernel_types *types, const struct operand_base *base,
		    const struct cpt_spec *typed, struct resolved *result, struct cpt_error *error)
{
	struct cpt_spec copy = *typed, *spec = &result->spec;
	bool is_name = typed->base == CPT_BASE_NAME || typed->base == CPT_BASE_TASK;
	struct walk walk = {
		.types = types, .error = error, .typed = &copy, .spec = spec,
		.keeps_pointers = base->in_address,
		.done = cpt_span_between(typed->name.text - !is_name, typed->steps.text),
	};
	struct cpt_span steps = typed->steps;
	int err = 0;

	*result = (struct resolved){ .spec = *typed, .last_name = typed->name };
	if (cpt_is_variable(typed))
		err = locate_variable(&walk, &base->variable, &steps);
	/* A variable without a type, and without a cast, needs no BTF. */
	if (!err && (!cpt_is_variable(typed) || walk.type.btf || steps.len))
		err = walk_typed(&walk, base, steps, result);
	result->is_converted = copy.suffix || copy.nr_derefs || copy.cast > CPT_CAST_SIGNED;
	load(&walk);
	if (!err && walk.is_too_deep)
		return cpt_refuse(error, -E2BIG, typed->text.text,
				  "dereferences nest deeper than the limit of %d", CPT_DEREFS_MAX);
	if (!err && walk.is_too_far)
		return cpt_refuse(error, -E2BIG, typed->text.text,
				  "this lies more than 2 GiB from its pointer; use a smaller index");
	/* An address stands for the memory there, which is the innermost dereference. */
	if (!err && cpt_is_variable(spec))
		spec->address += spec->offsets[--spec->nr_derefs];
	return err;
}
