// SPDX-License-Identifier: GPL-2.0
/* The types of values. Builds in user space too. */
#include "network.h"
#include "type.h"

#define SIGN_BIT 0x8000000000000000ULL

/* Whether a C type, given by its name, is a number in network byte order. */
bool cpt_type_is_big_endian(const char *declared)
{
	struct cpt_span name = cpt_span_of(declared);

	cpt_span_take(&name, "const ");
	return cpt_span_is(name, "__be16") || cpt_span_is(name, "__be32") ||
	       cpt_span_is(name, "__be64");
}

/* The cast that reads the structure with this tag for .ip, .port or .path; or none. */
enum cpt_cast cpt_cast_of_struct(struct cpt_span tag)
{
	static const enum cpt_cast casts[] = {
		CPT_CAST_IN6_ADDR, CPT_CAST_FILE, CPT_CAST_PATH, CPT_CAST_DENTRY, CPT_CAST_NONE,
	};
	const enum cpt_cast *cast = casts;

	cpt_span_take(&tag, "__kernel_");
	if (cpt_span_take(&tag, "sockaddr"))
		return CPT_CAST_SOCKADDR;
	while (*cast && !cpt_span_is(tag, cpt_cast_name(*cast)))
		cast++;
	return *cast;
}

static enum cpt_cast pointee_of(const char *declared)
{
	struct cpt_span rest = cpt_span_of(strstr(declared, "struct ") ?: "");

	cpt_span_take(&rest, "struct ");
	return cpt_cast_of_struct(cpt_span_take_word(&rest));
}

/* The type of a record's field. The kernel keeps its declaration only as text. */
struct cpt_type cpt_type_of_field(const char *declared, unsigned int size, bool is_signed)
{
	const char *star = strchr(declared, '*');
	bool is_char = strstr(declared, "char") && !strstr(declared, "unsigned char");
	bool has_one_star = star && !strchr(star + 1, '*');
	bool is_dynamic = strstr(declared, "__data_loc") || strstr(declared, "__rel_loc");

	if (is_dynamic || strchr(declared, '[') || !size || size > 8 || size & (size - 1))
		return (struct cpt_type){
			.shape = is_char && !star ? CPT_STRING : CPT_BYTES,
			.array_size = is_dynamic ? 0 : size,
			.may_fail = is_dynamic,
		};
	return (struct cpt_type){
		.size = size,
		.is_signed = is_signed && !star,
		.style = star ? CPT_STYLE_HEX : CPT_STYLE_PLAIN,
		.is_big_endian = cpt_type_is_big_endian(declared),
		.is_char_pointer = is_char && has_one_star,
		.pointee = has_one_star ? pointee_of(declared) : CPT_CAST_NONE,
		.names_task = !strcmp(declared, "pid_t"),
	};
}

/*
 * A system call's record holds each argument as an unsigned long, whatever the caller
 * left in its top half. Changes @size and @is_signed if the @declared type has others.
 */
void cpt_narrow_syscall_argument(const char *declared, unsigned int *size, bool *is_signed)
{
	static const struct {
		const char *names;
		unsigned int size;
		bool is_signed;
	} types[] = {
		{ "int,pid_t,s32,__s32,clockid_t,timer_t,mqd_t,key_t,key_serial_t,rwf_t", 4, true },
		{ "unsigned int,unsigned,u32,__u32,uint32_t,uid_t,gid_t,qid_t", 4, false },
		{ "long,off_t,loff_t,ssize_t", 8, true },
		{ "umode_t", 2, false }, {},
	};
	struct cpt_span wanted = cpt_span_of(declared);

	cpt_span_take(&wanted, "const ");
	for (size_t i = 0; types[i].names; i++) {
		struct cpt_span rest = cpt_span_of(types[i].names), name;

		while (rest.len) {
			cpt_span_cut(&rest, ',', &name);
			if (cpt_spans_equal(name, wanted)) {
				*size = types[i].size;
				*is_signed = types[i].is_signed;
			}
		}
	}
}

const char *cpt_shape_name(enum cpt_shape shape)
{
	static const char *const names[] = {
		[CPT_NUMBER] = "a number", [CPT_STRING] = "a string", [CPT_BYTES] = "an array",
		[CPT_STACK] = "a stack", [CPT_USTACK] = "a stack",
	};

	return names[shape];
}

/* As a snapshot's "columns" have it. */
const char *cpt_type_name(const struct cpt_type *type)
{
	static const char *const shapes[] = {
		[CPT_STRING] = "string", [CPT_BYTES] = "bytes", [CPT_STACK] = "stack",
		[CPT_USTACK] = "ustack",
	};
	static const char *const numbers[][4] = {
		{ "u8", "u16", "u32", "u64" }, { "s8", "s16", "s32", "s64" },
		{ "x8", "x16", "x32", "x64" },
	};

	if (type->style == CPT_STYLE_IP)
		return "ip";
	if (type->style == CPT_STYLE_USER_SYMBOL)
		return "usymbol";
	if (type->shape != CPT_NUMBER)
		return shapes[type->shape];
	if (cpt_is_symbol(type))
		return "symbol";
	return numbers[type->style == CPT_STYLE_HEX ? 2 : type->is_signed]
		      [__builtin_ctz(type->size | 8)];
}

/* Describe a value, typed as @text, that breaks @rule. Gives -EINVAL. */
int cpt_type_refuse(const struct cpt_type *type, struct cpt_span text, const char *rule,
		    struct cpt_error *error)
{
	return cpt_refuse(error, -EINVAL, text.text, "type mismatch: '%.*s' is %s, and %s",
			  CPT_QUOTE(text), cpt_shape_name(type->shape), rule);
}

static void follow_to_string(struct cpt_type *type)
{
	*type = (struct cpt_type){ .shape = CPT_STRING, .may_fail = true, .at_end = type->at_end };
}

/* @object is a cast from CPT_CAST_SOCKADDR on, or CPT_CAST_STRINGS. */
static void follow_to_object(struct cpt_type *type, enum cpt_cast object)
{
	follow_to_string(type);
	type->object = object;
	if (object >= CPT_CAST_SOCKADDR && object <= CPT_CAST_REMOTE) {
		type->shape = CPT_BYTES;
		type->style = CPT_STYLE_IP;
		type->array_size = CPT_IPV6_SIZE;
	}
}

static int apply_cast(struct cpt_type *type, const struct cpt_spec *spec, struct cpt_error *error)
{
	enum cpt_cast cast = spec->cast;

	if (!spec->nr_derefs &&
	    (cast == CPT_CAST_NONE || (cast == CPT_CAST_STRING && type->shape == CPT_STRING)))
		return 0;
	if (type->shape != CPT_NUMBER)
		return cpt_type_refuse(type, spec->text,
				       "only a number can be dereferenced or given a type", error);
	*type = (struct cpt_type){
		.size = spec->size ?: 8,
		.bits = spec->bits,
		.first_bit = spec->first_bit,
		.is_signed = cast == CPT_CAST_SIGNED,
		.is_big_endian = cast == CPT_CAST_BIG_ENDIAN,
		.style = cast == CPT_CAST_HEX ? CPT_STYLE_HEX :
			 cast == CPT_CAST_SYMBOL ? CPT_STYLE_SYMBOL_OFFSET : CPT_STYLE_PLAIN,
		.may_fail = type->may_fail || spec->nr_derefs,
		.at_end = type->at_end,
	};
	if (cast == CPT_CAST_STRING || cast == CPT_CAST_USTRING)
		follow_to_string(type);
	else if (cast == CPT_CAST_BYTES)
		type->object = cast;
	else if (cast >= CPT_CAST_STRINGS)
		follow_to_object(type, cast);
	return 0;
}

static int apply_port(struct cpt_type *type, struct cpt_span text, struct cpt_error *error)
{
	bool is_short = type->object ? type->object == CPT_CAST_IN6_ADDR :
				       type->array_size && type->array_size < CPT_SOCKADDR_SIZE;

	if (type->shape != CPT_BYTES || is_short)
		return cpt_type_refuse(type, text,
				       ".port needs a socket address; write :sockaddr.port after a pointer to one, or :local.port or :remote.port after a struct sock",
				       error);
	*type = (struct cpt_type){
		.object = type->object, .size = 2, .is_port = true, .may_fail = true,
		.at_end = type->at_end,
	};
	return 0;
}

/* The number keeps its size, since it is still what has to be fetched. */
static int apply_path(struct cpt_type *type, struct cpt_span text, struct cpt_error *error)
{
	if (type->object >= CPT_CAST_FILE)
		return 0;
	if (type->shape != CPT_NUMBER || type->style != CPT_STYLE_PLAIN)
		return cpt_type_refuse(type, text,
				       ".path needs a descriptor's number or a typed pointer; write :file, :path or :dentry after any other pointer",
				       error);
	type->shape = CPT_STRING;
	type->is_descriptor = !type->is_cgroup;
	type->may_fail = true;
	return 0;
}

static int apply_suffix(struct cpt_type *type, const struct cpt_spec *spec, struct cpt_error *error)
{
	static const enum cpt_style styles[CPT_NR_SUFFIXES] = {
		[CPT_SUFFIX_HEX] = CPT_STYLE_HEX,
		[CPT_SUFFIX_SYM] = CPT_STYLE_SYMBOL,
		[CPT_SUFFIX_SYM_OFFSET] = CPT_STYLE_SYMBOL_OFFSET,
		[CPT_SUFFIX_IP] = CPT_STYLE_IP,
		[CPT_SUFFIX_FUNCTION] = CPT_STYLE_SYMBOL,
		[CPT_SUFFIX_USYM] = CPT_STYLE_USER_SYMBOL,
	};
	bool is_number = type->shape == CPT_NUMBER, is_bytes = type->shape == CPT_BYTES;
	enum cpt_suffix suffix = spec->suffix;

	if (suffix == CPT_SUFFIX_PORT)
		return apply_port(type, spec->text, error);
	if (suffix == CPT_SUFFIX_PATH)
		return apply_path(type, spec->text, error);
	if (suffix == CPT_SUFFIX_TEXT)
		return cpt_type_refuse(type, spec->text, ".text follows only :bytes(COUNT)", error);
	if (suffix == CPT_SUFFIX_DEPTH && !type->is_cgroup)
		return cpt_type_refuse(type, spec->text, ".depth= follows only cgroup", error);
	if (suffix == CPT_SUFFIX_IP && !is_bytes && !(is_number && type->size == 4))
		return cpt_type_refuse(type, spec->text,
				       ".ip needs a byte array or a number of 32 bits; after a pointer write :sockaddr.ip or :in6_addr.ip, or for a struct sock :local.ip or :remote.ip",
				       error);
	if (!is_number && !(is_bytes && suffix == CPT_SUFFIX_IP) &&
	    !(is_bytes && suffix == CPT_SUFFIX_HEX && !type->object))
		return cpt_type_refuse(type, spec->text, "this suffix needs a number", error);

	type->style = styles[suffix];
	type->is_signed &= suffix != CPT_SUFFIX_HEX;
	/* .ip shows the bytes in the order that they have in memory. */
	type->is_big_endian &= suffix != CPT_SUFFIX_IP;
	if (suffix == CPT_SUFFIX_USTRING)
		follow_to_string(type);
	if (suffix == CPT_SUFFIX_USYM) {
		type->shape = CPT_BYTES;
		type->array_size = sizeof(struct cpt_user_address);
	}
	if (suffix == CPT_SUFFIX_LOG2 || suffix == CPT_SUFFIX_BUCKETS) {
		type->grouping = suffix;
		type->bucket_size = spec->bucket_size;
	}
	return 0;
}

/* From the @type of a value's base to that of all of @spec: dereferences, cast and suffix. */
int cpt_type_apply(struct cpt_type *type, const struct cpt_spec *spec, enum cpt_use use,
		   struct cpt_error *error)
{
	int err;

	if (type->style == CPT_STYLE_USER_SYMBOL && (spec->nr_derefs || spec->cast || spec->suffix))
		return cpt_refuse(error, -EINVAL, spec->text.text,
				  "sym takes no type or suffix; its address is pc");
	err = apply_cast(type, spec, error);
	if (err)
		return err;
	if (type->pointee && cpt_suffix_reads_object(spec->suffix))
		follow_to_object(type, type->pointee);
	if (spec->suffix != CPT_SUFFIX_NONE)
		err = apply_suffix(type, spec, error);
	if (!err && type->is_cgroup && spec->is_matched && type->shape == CPT_NUMBER)
		return apply_path(type, spec->text, error);
	if (err || spec->suffix != CPT_SUFFIX_NONE)
		return err;
	if (type->is_char_pointer && (use == CPT_USE_KEY || use == CPT_USE_STRING))
		follow_to_string(type);
	return 0;
}

/* What stands for @value in a key: its lowest neighbour for .buckets, its bound for .log2. */
u64 cpt_key_group(const struct cpt_type *type, u64 value)
{
	bool negative = type->is_signed && value >= SIGN_BIT;
	u64 size = negative ? -value : value;

	if (type->grouping == CPT_SUFFIX_LOG2) {
		/* The next power of two might not fit the type. */
		if (!negative && size > (type->is_signed ? SIGN_BIT / 2 : SIGN_BIT))
			return type->is_signed ? SIGN_BIT - 1 : ~0ULL;
		size = size <= 1 ? 1 : 1ULL << (64 - __builtin_clzll(size - 1));
	} else if (type->grouping == CPT_SUFFIX_BUCKETS) {
		if (negative)
			size += type->bucket_size - 1;
		size -= size % type->bucket_size;
		if (negative && size > SIGN_BIT)
			size = SIGN_BIT;
	}
	return negative ? -size : size;
}
