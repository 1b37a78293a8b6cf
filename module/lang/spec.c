// SPDX-License-Identifier: GPL-2.0
/* The grammar of one operand of an expression. Builds in user space too. */
#include "spec.h"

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

/* Before any suffix, "entry" is a field. */
static bool take_entry(struct cpt_span *rest)
{
	struct cpt_span after = *rest;

	if (!cpt_span_take(&after, "entry."))
		return false;
	if (take_suffix(&after) != CPT_SUFFIX_NONE)
		return false;
	*rest = after;
	return true;
}

/* After "inside(". The scope may be a source such as anchor:rx, or have a name in quotes. */
static int parse_inside(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	const char *start = rest->text;
	struct cpt_span name;
	bool is_closed = cpt_span_cut(rest, ')', &name);

	cpt_span_skip_blanks(&name);
	while (name.len && cpt_is_blank(name.text[name.len - 1]))
		name.len--;
	spec->base = CPT_BASE_INSIDE;
	spec->name = cpt_span_bare(name);
	if (!is_closed || !spec->name.len || cpt_span_has(name, " \t,(") || spec->nr_derefs)
		return cpt_refuse(error, -EINVAL, start,
				  "write inside(FUNCTION), or inside(NAME) with the name= of a scope");
	return 0;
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

/* With more steps behind it, a word that looks like a suffix is a member of that name. */
static bool is_at_suffix(struct cpt_span rest)
{
	enum cpt_suffix suffix = cpt_span_take(&rest, ".") ? take_suffix(&rest) : CPT_SUFFIX_NONE;

	return suffix != CPT_SUFFIX_NONE && !cpt_span_take(&rest, "->") &&
	       !cpt_span_take(&rest, ".") && !cpt_span_take(&rest, "[");
}

/* Step over one "->member", ".member" or "[index]" of a spec's steps, and give its word. */
bool cpt_step_take(struct cpt_span *rest, struct cpt_span *word, bool *is_index)
{
	struct cpt_span after = *rest;

	*is_index = cpt_span_take(&after, "[");
	if (!*is_index && !cpt_span_take(&after, "->") && !cpt_span_take(&after, "."))
		return false;
	*word = cpt_span_take_word(&after);
	if (!word->len || (*is_index && !cpt_span_take(&after, "]")))
		return false;
	*rest = after;
	return true;
}

static void parse_variable(struct cpt_spec *spec, struct cpt_span *rest)
{
	struct cpt_span digits = cpt_span_take_word(rest), word;
	bool is_index;
	u64 number;

	spec->name = digits;
	if (cpt_span_is(spec->name, "retval")) {
		spec->base = CPT_BASE_RETVAL;
	} else if (cpt_span_is(spec->name, "current")) {
		spec->base = CPT_BASE_CURRENT;
	} else if (cpt_span_is(spec->name, "comm")) {
		spec->base = CPT_BASE_TASK;
	} else if (cpt_span_take(&digits, "arg") && cpt_parse_number(digits, 10, &number) &&
		   number >= 1 && number <= CPT_ARGS_MAX) {
		spec->base = CPT_BASE_ARG;
		spec->arg = number - 1;
	} else {
		spec->base = CPT_BASE_PARAMETER;
	}
	spec->steps.text = rest->text;
	while (!is_at_suffix(*rest) && cpt_step_take(rest, &word, &is_index))
		spec->steps.len = rest->text - spec->steps.text;
}

static int parse_base(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	spec->at_end |= take_qualifier(rest, "end.");
	spec->of_entry |= take_entry(rest);
	if (cpt_span_take(rest, "inside("))
		return parse_inside(spec, rest, error);
	if (cpt_span_take(rest, "$")) {
		parse_variable(spec, rest);
		return 0;
	}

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
	else if (cpt_span_take(&digits, "be"))
		spec->cast = CPT_CAST_BIG_ENDIAN;

	if (spec->cast == CPT_CAST_NONE ||
	    (digits.len < word.len && !cpt_parse_number(digits, 10, &bits)) ||
	    (bits == 8 && spec->cast == CPT_CAST_BIG_ENDIAN) ||
	    (bits != 8 && bits != 16 && bits != 32 && bits != 64))
		return cpt_refuse(error, -EINVAL, word.text,
				  "unknown type '%.*s': there are u8 to u64, s8 to s64, x8 to x64, be16 to be64, symbol, string and ustring",
				  CPT_QUOTE(word));
	spec->size = bits / 8;
	return 0;
}

static int refuse_suffix(const char *at, struct cpt_error *error)
{
	return cpt_refuse(error, -EINVAL, at,
			  "unknown suffix: there are .hex, .sym, .sym-offset, .log2, .buckets=N, .ip, .ustring and .function");
}

static int parse_suffix(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	const char *start = rest->text;

	spec->suffix = take_suffix(rest);
	if (spec->suffix == CPT_SUFFIX_NONE)
		return refuse_suffix(start, error);
	if (spec->suffix == CPT_SUFFIX_BUCKETS &&
	    (!cpt_parse_number(cpt_span_take_word(rest), 0, &spec->bucket_size) ||
	     !spec->bucket_size || spec->bucket_size >> 63))
		return cpt_refuse(error, -EINVAL, start,
				  ".buckets= needs a size of 1 or more, as in .buckets=4096");
	return 0;
}

/*
 * Parse any cast and suffix at the start of @rest, and step over them. Between the
 * ? and the : of a choice (@in_choice), a colon before anything but a type is the choice's.
 */
int cpt_spec_parse_ending(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice,
			  struct cpt_error *error)
{
	struct cpt_span after = *rest;

	if (cpt_span_take(&after, ":")) {
		int err = parse_cast(spec, cpt_span_take_word(&after), error);

		if (err) {
			spec->cast = CPT_CAST_NONE;
			return in_choice ? 0 : err;
		}
		*rest = after;
	}
	return cpt_span_take(rest, ".") ? parse_suffix(spec, rest, error) : 0;
}

/* Parse the value at the start of @rest, and step over it. */
int cpt_spec_parse(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice,
		   struct cpt_error *error)
{
	const char *start = rest->text;
	int err;

	memset(spec, 0, sizeof(*spec));
	spec->at_end = take_qualifier(rest, "end.");
	spec->of_entry = take_entry(rest);
	err = parse_offsets(spec, rest, error);
	if (!err)
		err = parse_base(spec, rest, error);
	for (unsigned int i = 0; !err && i < spec->nr_derefs; i++)
		if (!cpt_span_take(rest, ")"))
			err = cpt_refuse(error, -EINVAL, rest->text,
					 "the dereference lacks its closing ')'");
	if (!err)
		err = cpt_spec_parse_ending(spec, rest, in_choice, error);
	spec->text = cpt_span_between(start, rest->text);
	return err;
}

/* For a binder that has no type information: refuse named arguments and members. */
int cpt_spec_expect_plain(const struct cpt_spec *spec, struct cpt_error *error)
{
	if (spec->base == CPT_BASE_PARAMETER)
		return cpt_refuse(error, -EINVAL, spec->name.text - 1,
				  "unknown variable '$%.*s': there are $arg1 to $arg%d, $retval and $current",
				  CPT_QUOTE(spec->name), CPT_ARGS_MAX);
	if (spec->steps.len && *spec->steps.text == '.')
		return refuse_suffix(spec->steps.text + 1, error);
	if (spec->steps.len)
		return cpt_refuse(error, -EINVAL, spec->steps.text,
				  "members need the kernel's types, which 'cputrace run' and 'cputrace ctl' have; or write +OFFSET(VALUE)");
	return 0;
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
