// SPDX-License-Identifier: GPL-2.0
/* The grammar of a VALUE. Builds in user space too. */
#include "spec.h"

#define SIGN_BIT 0x8000000000000000ULL

static enum cpt_suffix take_suffix(struct cpt_span *rest)
{
	static const char *const names[] = {
		[CPT_SUFFIX_HEX] = "hex",
		[CPT_SUFFIX_SYM] = "sym",
		[CPT_SUFFIX_SYM_OFFSET] = "sym-offset",
		[CPT_SUFFIX_LOG2] = "log2",
		[CPT_SUFFIX_BUCKETS] = "buckets=",
		[CPT_SUFFIX_IP] = "ip",
		[CPT_SUFFIX_USTRING] = "ustring",
		[CPT_SUFFIX_FUNCTION] = "function",
	};

	/* Backwards, so that sym-offset is tried before sym. */
	for (int suffix = CPT_SUFFIX_FUNCTION; suffix > CPT_SUFFIX_NONE; suffix--) {
		struct cpt_span after = *rest;

		if (!cpt_span_take(&after, names[suffix]))
			continue;
		if (suffix != CPT_SUFFIX_BUCKETS && after.len && cpt_is_word(*after.text))
			continue;
		*rest = after;
		return suffix;
	}
	return CPT_SUFFIX_NONE;
}

/*
 * Records have fields called "end" and "task", so end.hex is such a field with
 * a suffix. But "ip" and "function" are far more common as fields themselves.
 */
static bool take_qualifier(struct cpt_span *rest, const char *qualifier)
{
	struct cpt_span after = *rest, ahead;
	enum cpt_suffix suffix;

	if (!cpt_span_take(&after, qualifier))
		return false;
	ahead = after;
	suffix = take_suffix(&ahead);
	if (suffix != CPT_SUFFIX_NONE && suffix != CPT_SUFFIX_IP && suffix != CPT_SUFFIX_FUNCTION)
		return false;
	*rest = after;
	return true;
}

static int parse_offsets(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	while (rest->len && (*rest->text == '+' || *rest->text == '-')) {
		const char *start = rest->text;
		bool is_user;
		u64 offset;

		cpt_span_skip(rest, 1);
		is_user = cpt_span_take(rest, "u");
		if (!cpt_parse_number(cpt_span_take_word(rest), 0, &offset) || offset >> 31 ||
		    !cpt_span_take(rest, "("))
			return cpt_refuse(error, -EINVAL, start,
					  "bad dereference: write +OFFSET(VALUE), as in +8($arg1):u32");
		if (spec->nr_derefs == CPT_DEREFS_MAX)
			return cpt_refuse(error, -E2BIG, start,
					  "dereferences nest deeper than the limit of %d",
					  CPT_DEREFS_MAX);
		spec->user_derefs |= is_user << spec->nr_derefs;
		spec->offsets[spec->nr_derefs++] = *start == '-' ? -(s32)offset : (s32)offset;
	}
	return 0;
}

static int parse_variable(struct cpt_spec *spec, struct cpt_span word, struct cpt_error *error)
{
	struct cpt_span digits = word;
	u64 number;

	if (cpt_span_is(word, "retval")) {
		spec->base = CPT_BASE_RETVAL;
	} else if (cpt_span_is(word, "current")) {
		spec->base = CPT_BASE_CURRENT;
	} else if (cpt_span_is(word, "comm")) {
		spec->base = CPT_BASE_TASK;
		spec->name = word;
	} else if (cpt_span_take(&digits, "arg") && cpt_parse_number(digits, 10, &number) &&
		   number >= 1 && number <= CPT_ARGS_MAX) {
		spec->base = CPT_BASE_ARG;
		spec->arg = number - 1;
	} else {
		return cpt_refuse(error, -EINVAL, word.text - 1,
				  "unknown variable '$%.*s': there are $arg1 to $arg%d, $retval and $current",
				  CPT_QUOTE(word), CPT_ARGS_MAX);
	}
	return 0;
}

static int parse_base(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	spec->at_end |= take_qualifier(rest, "end.");
	if (cpt_span_take(rest, "$"))
		return parse_variable(spec, cpt_span_take_word(rest), error);

	spec->base = take_qualifier(rest, "task.") ? CPT_BASE_TASK : CPT_BASE_NAME;
	spec->name = cpt_span_take_word(rest);
	if (!spec->name.len || cpt_is_digit(*spec->name.text))
		return cpt_refuse(error, -EINVAL, spec->name.text,
				  "a value is expected here: a field, a name such as comm, or $argN");
	return 0;
}

static int parse_cast(struct cpt_spec *spec, struct cpt_span word, struct cpt_error *error)
{
	struct cpt_span digits = word;
	u64 bits = 64;

	if (cpt_span_is(word, "string"))
		spec->cast = CPT_CAST_STRING;
	else if (cpt_span_is(word, "ustring"))
		spec->cast = CPT_CAST_USTRING;
	else if (cpt_span_is(word, "symbol"))
		spec->cast = CPT_CAST_SYMBOL;
	else if (cpt_span_take(&digits, "u"))
		spec->cast = CPT_CAST_UNSIGNED;
	else if (cpt_span_take(&digits, "s"))
		spec->cast = CPT_CAST_SIGNED;
	else if (cpt_span_take(&digits, "x"))
		spec->cast = CPT_CAST_HEX;
	else if (cpt_span_take(&digits, "be") && !cpt_span_is(digits, "8"))
		spec->cast = CPT_CAST_BIG_ENDIAN;

	if (spec->cast == CPT_CAST_NONE ||
	    (digits.len < word.len && !cpt_parse_number(digits, 10, &bits)) ||
	    (bits != 8 && bits != 16 && bits != 32 && bits != 64))
		return cpt_refuse(error, -EINVAL, word.text,
				  "unknown type '%.*s': there are u8 to u64, s8 to s64, x8 to x64, be16 to be64, symbol, string and ustring",
				  CPT_QUOTE(word));
	spec->size = bits / 8;
	return 0;
}

static int parse_suffix(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	const char *start = rest->text;

	spec->suffix = take_suffix(rest);
	if (spec->suffix == CPT_SUFFIX_NONE)
		return cpt_refuse(error, -EINVAL, start,
				  "unknown suffix: there are .hex, .sym, .sym-offset, .log2, .buckets=N, .ip, .ustring and .function");
	if (spec->suffix == CPT_SUFFIX_BUCKETS &&
	    (!cpt_parse_number(cpt_span_take_word(rest), 0, &spec->bucket_size) ||
	     !spec->bucket_size || spec->bucket_size >= SIGN_BIT))
		return cpt_refuse(error, -EINVAL, start,
				  ".buckets= needs a size of 1 or more, as in .buckets=4096");
	return 0;
}

/* Parse the value at the start of @rest, and step over it. */
int cpt_spec_parse(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	const char *start = rest->text;
	int err;

	memset(spec, 0, sizeof(*spec));
	spec->at_end = take_qualifier(rest, "end.");
	err = parse_offsets(spec, rest, error);
	if (!err)
		err = parse_base(spec, rest, error);
	for (unsigned int i = 0; !err && i < spec->nr_derefs; i++)
		if (!cpt_span_take(rest, ")"))
			err = cpt_refuse(error, -EINVAL, rest->text,
					 "the dereference lacks its closing ')'");
	if (!err && cpt_span_take(rest, ":"))
		err = parse_cast(spec, cpt_span_take_word(rest), error);
	if (!err && cpt_span_take(rest, "."))
		err = parse_suffix(spec, rest, error);
	spec->text = cpt_span_between(start, rest->text);
	return err;
}

/* Whether a C type, given by its name, is a number in network byte order. */
bool cpt_type_is_big_endian(const char *type)
{
	struct cpt_span name = cpt_span_of(type);

	cpt_span_take(&name, "const ");
	return cpt_span_is(name, "__be16") || cpt_span_is(name, "__be32") ||
	       cpt_span_is(name, "__be64");
}

/*
 * Whether the tracepoint of that name has the value "rq". A hit follows its first
 * argument as a struct request without a check, so no pattern will do here.
 */
bool cpt_event_has_request(const char *name)
{
	static const char *const names[] = {
		"block_rq_insert", "block_rq_issue", "block_rq_merge", "block_rq_requeue",
		"block_rq_complete", "block_rq_error", "block_io_start", "block_io_done", NULL,
	};

	for (size_t i = 0; names[i]; i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

/* What stands for @value in a key: its lowest neighbour for .buckets, its bound for .log2. */
u64 cpt_key_group(enum cpt_suffix suffix, u64 bucket_size, u64 value, bool is_signed)
{
	bool negative = is_signed && value >= SIGN_BIT;
	u64 size = negative ? -value : value;

	if (suffix == CPT_SUFFIX_LOG2) {
		/* The next power of two might not fit the type. */
		if (!negative && size > (is_signed ? SIGN_BIT / 2 : SIGN_BIT))
			return is_signed ? SIGN_BIT - 1 : ~0ULL;
		size = size <= 1 ? 1 : 1ULL << (64 - __builtin_clzll(size - 1));
	} else if (suffix == CPT_SUFFIX_BUCKETS) {
		if (negative)
			size += bucket_size - 1;
		size -= size % bucket_size;
		if (negative && size > SIGN_BIT)
			size = SIGN_BIT;
	}
	return negative ? -size : size;
}
