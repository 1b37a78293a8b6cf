// SPDX-License-Identifier: GPL-2.0
/*
 * Each type is given its number when it is first referred to, and is added to the BTF when
 * its turn comes, so types that refer to each other need no recursion. A structure that the
 * operand does not enter stays a declaration, which keeps the work small in any program.
 */
#include <bpf/btf.h>
#include <string.h>

#include "dwarf_btf.h"

/* BTF has 16 bits for the number of members, and 24 for an offset beside bit fields. */
#define MEMBERS_MAX 0xffff
#define SIZE_WITH_BITS_MAX (1 << 21)

/* A cast can name these, whether or not the program uses them. They come first. */
static const struct integer {
	const char *name;
	int size, encoding;
} integers[] = {
	{ "int", 4, BTF_INT_SIGNED }, { "unsigned int", 4, 0 },
	{ "char", 1, BTF_INT_SIGNED }, { "unsigned char", 1, 0 },
	{ "short", 2, BTF_INT_SIGNED }, { "unsigned short", 2, 0 },
	{ "long", 8, BTF_INT_SIGNED }, { "unsigned long", 8, 0 },
};

#define INT_ID 1

struct request {
	Dwarf_Die die;
	bool is_entered;
	unsigned int dimension;	/* of an array, which takes a type for each */
	uint32_t id;
};

struct conversion {
	struct dwarf_file *file;
	struct cpt_span operand;
	struct btf *btf;
	struct request **requests;	/* in the order of their numbers */
	size_t count;
	struct hash_index index;	/* owns them */
	unsigned int members_left;	/* for the present structure */
};

static bool is_same_request(const void *item, const void *other)
{
	const struct request *a = item, *b = other;

	return a->die.addr == b->die.addr && a->is_entered == b->is_entered &&
	       a->dimension == b->dimension;
}

static uint32_t request_type(struct conversion *conversion, struct request wanted)
{
	uint64_t hash = hash_number(wanted.dimension, (uintptr_t)wanted.die.addr);
	struct request *known = hash_index_find(&conversion->index, hash, is_same_request, &wanted);

	if (known)
		return known->id;
	wanted.id = ARRAY_SIZE(integers) + 1 + conversion->count;
	known = xcopy(&wanted, sizeof(wanted));
	hash_index_add(&conversion->index, hash, known);
	conversion->requests = must_grow(conversion->requests, conversion->count,
					 sizeof(struct request *));
	conversion->requests[conversion->count++] = known;
	return wanted.id;
}

/* The number of the type that @die has or refers to. One that is made of itself is void. */
static uint32_t request_type_of(struct conversion *conversion, Dwarf_Die *die, bool is_entered)
{
	Dwarf_Die type, inner;
	int depth = 0;

	if (!die_type(die, &type))
		return 0;
	for (inner = type; die_type(&inner, &inner);)
		if (++depth > DWARF_DEPTH_MAX)
			return 0;
	return request_type(conversion, (struct request){ type, is_entered, 0, 0 });
}

static bool has_word(struct cpt_span text, const char *word)
{
	while (text.len) {
		if (cpt_span_is(cpt_span_take_word(&text), word))
			return true;
		cpt_span_skip(&text, !!text.len);
	}
	return false;
}

/* The members of unnamed members and of base classes come last, so that others hide them. */
static void add_members(struct conversion *conversion, Dwarf_Die *outer, Dwarf_Word start,
			bool takes_bits, int depth)
{
	for (int unnamed = 0; unnamed <= 1; unnamed++) {
		for_each_child(member, outer) {
			const char *name = dwarf_diename(member);
			Dwarf_Word offset, bits = 0;
			Dwarf_Die inner;

			if (!die_is_stored(member) || (unnamed ? !!name : !name) ||
			    !conversion->members_left || !die_bit_offset(member, &offset))
				continue;
			conversion->members_left--;
			offset += start;
			die_number(member, DW_AT_bit_size, &bits);
			if (offset > UINT32_MAX || bits > 64 ||
			    (!takes_bits && (bits || offset % 8)))
				continue;
			if (name)
				btf__add_field(conversion->btf, name,
					       request_type_of(conversion, member,
							       has_word(conversion->operand, name)),
					       offset, bits);
			else if (depth < DWARF_DEPTH_MAX && die_type(member, &inner) &&
				 !dwarf_peel_type(&inner, &inner) &&
				 dwarf_file_define(conversion->file, &inner))
				add_members(conversion, &inner, offset, takes_bits, depth + 1);
		}
	}
}

static int add_structure(struct conversion *conversion, Dwarf_Die *die, const char *name)
{
	Dwarf_Word size;
	int id;

	if (!dwarf_file_define(conversion->file, die) || !die_number(die, DW_AT_byte_size, &size) ||
	    size > UINT32_MAX)
		return -1;
	id = dwarf_tag(die) == DW_TAG_union_type ? btf__add_union(conversion->btf, name, size) :
						   btf__add_struct(conversion->btf, name, size);
	conversion->members_left = MEMBERS_MAX;
	if (id > 0)
		add_members(conversion, die, 0, size < SIZE_WITH_BITS_MAX, 0);
	return id;
}

static int add_array(struct conversion *conversion, struct request *request)
{
	struct request inner = *request;
	unsigned int dimensions = 0;
	Dwarf_Word count = 0;

	for_each_child(range, &request->die)
		if (dimensions++ == request->dimension &&
		    (!die_count(range, &count) || count > UINT32_MAX))
			return -1;
	inner.dimension++;
	return btf__add_array(conversion->btf, INT_ID,
			      inner.dimension < dimensions ? request_type(conversion, inner) :
			      request_type_of(conversion, &request->die, request->is_entered),
			      count);
}

static bool is_signed(Dwarf_Die *die)
{
	Dwarf_Word encoding = 0;

	die_number(die, DW_AT_encoding, &encoding);
	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static int add_enum(struct btf *btf, Dwarf_Die *die, const char *name)
{
	int size = dwarf_bytesize(die), id;
	Dwarf_Word value;

	/* Names are kept only for numbers of 32 bits, as the kernel's are. */
	for_each_child(constant, die)
		if (size == 8 && die_number(constant, DW_AT_const_value, &value) &&
		    value != (Dwarf_Word)(int32_t)value)
			return btf__add_int(btf, name ?: "enum", size,
					    is_signed(die) ? BTF_INT_SIGNED : 0);
	id = btf__add_enum(btf, name, size);
	for_each_child(constant, die)
		if (id > 0 && die_number(constant, DW_AT_const_value, &value))
			btf__add_enum_value(btf, dwarf_diename(constant), (int32_t)value);
	return id;
}

static int add_base_type(struct btf *btf, Dwarf_Die *die, const char *name)
{
	Dwarf_Word encoding = 0;

	die_number(die, DW_AT_encoding, &encoding);
	if (is_signed(die))
		return btf__add_int(btf, name, dwarf_bytesize(die), BTF_INT_SIGNED);
	if (encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
	    encoding == DW_ATE_boolean || encoding == DW_ATE_UTF)
		return btf__add_int(btf, name, dwarf_bytesize(die), 0);
	return btf__add_float(btf, name, dwarf_bytesize(die));
}

/* Adds one type, or gives a negative number. */
static int add_type(struct conversion *conversion, struct request *request)
{
	Dwarf_Die copy = request->die, *die = &copy;
	const char *name = dwarf_diename(die);
	struct btf *btf = conversion->btf;

	switch (dwarf_tag(die)) {
	case DW_TAG_base_type:
		return add_base_type(btf, die, name);
	case DW_TAG_enumeration_type:
		dwarf_file_define(conversion->file, die);
		return add_enum(btf, die, name);
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		return btf__add_ptr(btf, request_type_of(conversion, die, request->is_entered));
	case DW_TAG_typedef:
		/* A program's dev_t is not encoded as the kernel's, so it must not be named. */
		return btf__add_typedef(btf, name && !strcmp(name, "dev_t") ? "user_dev_t" : name,
					request_type_of(conversion, die, request->is_entered));
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return btf__add_const(btf, request_type_of(conversion, die, request->is_entered));
	case DW_TAG_array_type:
		return add_array(conversion, request);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		if (die_is_transparent_union(die))
			return btf__add_ptr(btf, 0);
		return request->is_entered ? add_structure(conversion, die, name) : -1;
	case DW_TAG_subroutine_type:
		/* A pointer to one of BTF's functions would be shown as a kernel symbol. */
		return btf__add_typedef(btf, "function", 0);
	default:
		return -1;
	}
}

/* Gives the number of a class that a cast names without "struct", as in C++; else 0. */
static uint32_t request_cast(struct conversion *conversion, Dwarf_Die *function,
			     struct cpt_span cast, char **name)
{
	struct request wanted = { .is_entered = true };
	int tag = DW_TAG_typedef;

	for (struct cpt_span word; !*name && (word = cpt_span_take_word(&cast)).len;) {
		cpt_span_skip_blanks(&cast);
		if (span_is_among(word, "struct union enum"))
			tag = *word.text == 's' ? DW_TAG_structure_type :
			      *word.text == 'u' ? DW_TAG_union_type : DW_TAG_enumeration_type;
		else if (!span_is_among(word, "const volatile void char short int long *signed"))
			*name = xstrndup(word.text, word.len);
	}
	if (*name && dwarf_file_type(conversion->file, function, tag, *name, &wanted.die))
		request_type(conversion, wanted);
	else if (*name && tag == DW_TAG_typedef &&
		 dwarf_file_type(conversion->file, function, DW_TAG_structure_type, *name,
				 &wanted.die))
		return request_type(conversion, wanted);
	return 0;
}

/* Adds the types that were requested, and those that they request. */
static void add_requested(struct conversion *conversion, size_t *done)
{
	for (; *done < conversion->count; ++*done) {
		struct request *request = conversion->requests[*done];
		const char *name = dwarf_diename(&request->die);

		if (add_type(conversion, request) < 0 &&
		    btf__add_fwd(conversion->btf, name && *name ? name : "{...}",
				 BTF_FWD_STRUCT) < 0)
			must_have(NULL);
	}
}

/* Keeps the numbering in step for a type that is added without a request. */
static void skip_number(struct conversion *conversion, size_t *done, int id)
{
	must_have(id > 0 ? conversion : NULL);
	conversion->requests = must_grow(conversion->requests, conversion->count++,
					 sizeof(struct request *));
	++*done;
}

struct kernel_type dwarf_btf_make(struct kernel_types *types, struct dwarf_file *file,
				  const struct cpt_spec *spec, struct arguments *arguments,
				  struct argument *start)
{
	struct conversion conversion = { file, spec->text, .btf = must_have(btf__new_empty()) };
	struct cpt_span casts = spec->c_casts, cast;
	size_t done = 0;
	int id = 0;

	for_each_item(integer, integers, ARRAY_SIZE(integers))
		btf__add_int(conversion.btf, integer->name, integer->size, integer->encoding);
	/* A cast finds the first type of its name, so these go before all others. */
	while (cpt_c_cast_take(&casts, &cast)) {
		auto_string name = NULL;
		uint32_t class = request_cast(&conversion, &arguments->function, cast, &name);

		add_requested(&conversion, &done);
		if (class)
			skip_number(&conversion, &done,
				    btf__add_typedef(conversion.btf, name, class));
	}
	if (start)
		id = request_type_of(&conversion, &start->die, spec->steps.len || spec->suffix);
	add_requested(&conversion, &done);
	if (!start || start->is_by_reference)
		id = btf__add_ptr(conversion.btf, id);
	must_have(id >= 0 ? types : NULL);
	hash_index_clear(&conversion.index, free);
	free(conversion.requests);
	kernel_types_adopt(types, conversion.btf);
	return (struct kernel_type){ conversion.btf, id };
}
