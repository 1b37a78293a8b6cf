/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The types of values, and how a cast or a suffix changes one. The module, name
 * resolution and "report" all type their values here. Builds in user space too.
 */
#ifndef CPT_TYPE_H
#define CPT_TYPE_H

#include "spec.h"

enum cpt_shape { CPT_NUMBER, CPT_STRING, CPT_BYTES, CPT_STACK, CPT_USTACK };

/* How a key is shown. */
enum cpt_style {
	CPT_STYLE_PLAIN,
	CPT_STYLE_HEX,
	CPT_STYLE_SYMBOL,
	CPT_STYLE_SYMBOL_OFFSET,
	CPT_STYLE_IP,
	CPT_STYLE_USER_SYMBOL,	/* of bytes that hold a struct cpt_user_address */
	CPT_STYLE_TEXT,		/* of bytes */
};

/**
 * struct cpt_user_address - what a key holds for .usym; plain data
 * @address: in that process
 * @pid: as its event's writer sees it; or CPT_IN_KERNEL, and the module names the address
 */
struct cpt_user_address {
	u64 address, pid;
};

#define CPT_IN_KERNEL (~0ULL)

/* How a snapshot shows one, until the command has named it. */
#define CPT_USER_ADDRESS_FORMAT "0x%llx [pid %llu]"

/* What a value is for, which settles whether a char pointer is a string. */
enum cpt_use { CPT_USE_KEY, CPT_USE_MATCH, CPT_USE_NUMBER, CPT_USE_STRING, CPT_USE_FILTER };

/**
 * struct cpt_type - what a value is; plain data
 * @shape: a number, a string and so on
 * @style: how a key is shown
 * @grouping: none, .log2 or .buckets
 * @object: the cast, from CPT_CAST_STRINGS on, that says what is read at its address; or none
 * @pointee: for a pointer, the cast that its declaration implies for .ip, .port and .path
 * @bucket_size: of .buckets
 * @array_size: of the char array that holds a string, or 0
 * @size: of a number in bytes; it is widened to 8 by its sign
 * @bits: the width of a bit field within that number, or 0
 * @first_bit: its lowest bit
 * @is_signed: for a number
 * @is_big_endian: the number's bytes have to be reversed
 * @is_char_pointer: a number that some uses follow to a string
 * @names_task: a thread id, for match=
 * @is_cgroup: a cgroup's id, or as a string its path
 * @is_descriptor: a string that is the path of the file with this number
 * @is_port: a number that is the port of a socket address
 * @may_fail: it can be unreadable
 * @at_end: a scope knows it only at its end
 * @is_unknown: the binder cannot see the field; it is a number unless it is compared with text
 */
struct cpt_type {
	enum cpt_shape shape;
	enum cpt_style style;
	enum cpt_suffix grouping;
	enum cpt_cast object, pointee;
	u64 bucket_size;
	unsigned int array_size;
	u8 size, bits, first_bit;
	bool is_signed, is_big_endian, is_char_pointer, names_task;
	bool is_cgroup, is_descriptor, is_port, may_fail, at_end, is_unknown;
};

struct cpt_type cpt_type_of_field(const char *declared, unsigned int size, bool is_signed);
void cpt_narrow_syscall_argument(const char *declared, unsigned int *size, bool *is_signed);
int cpt_type_apply(struct cpt_type *type, const struct cpt_spec *spec, enum cpt_use use,
		   struct cpt_error *error);
int cpt_type_refuse(const struct cpt_type *type, struct cpt_span text, const char *rule,
		    struct cpt_error *error);
const char *cpt_shape_name(enum cpt_shape shape);
const char *cpt_type_name(const struct cpt_type *type);
enum cpt_cast cpt_cast_of_struct(struct cpt_span tag);
bool cpt_type_is_big_endian(const char *declared);
u64 cpt_key_group(const struct cpt_type *type, u64 value);

static inline bool cpt_is_stack(const struct cpt_type *type)
{
	return type->shape == CPT_STACK || type->shape == CPT_USTACK;
}

static inline bool cpt_is_symbol(const struct cpt_type *type)
{
	return type->style == CPT_STYLE_SYMBOL || type->style == CPT_STYLE_SYMBOL_OFFSET;
}

/* Cut a number to @size bytes, then widen it again by its sign. */
static inline u64 cpt_narrow(u64 value, unsigned int size, bool is_signed)
{
	unsigned int shift = 64 - 8 * size;

	return is_signed ? (u64)((s64)(value << shift) >> shift) : value << shift >> shift;
}

/* As cpt_narrow(), to the type's size or to its bit field. */
static inline u64 cpt_extract(const struct cpt_type *type, u64 value)
{
	unsigned int shift = 64 - (type->bits ?: 8 * type->size);

	value = value >> type->first_bit << shift;
	return type->is_signed ? (u64)((s64)value >> shift) : value >> shift;
}

/* Reverse the lowest @size bytes of a number, and clear the others. */
static inline u64 cpt_swap_bytes(u64 value, unsigned int size)
{
	return __builtin_bswap64(value) >> (64 - 8 * size);
}

#endif
