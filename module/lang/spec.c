// SPDX-License-Identifier: GPL-2.0
/* The grammar of one operand of an expression. Builds in user space too. */
#include "spec.h"

/* Without its dot. One that ends with "=" takes a word. */
const char *cpt_suffix_name(enum cpt_suffix suffix)
{
	static const char *const names[CPT_NR_SUFFIXES] = {
		[CPT_SUFFIX_HEX] = "hex",
		[CPT_SUFFIX_SYM] = "sym",
		[CPT_SUFFIX_SYM_OFFSET] = "sym-offset",
		[CPT_SUFFIX_LOG2] = "log2",
		[CPT_SUFFIX_BUCKETS] = "buckets=",
		[CPT_SUFFIX_IP] = "ip",
		[CPT_SUFFIX_USTRING] = "ustring",
		[CPT_SUFFIX_FUNCTION] = "function",
		[CPT_SUFFIX_PORT] = "port",
		[CPT_SUFFIX_PATH] = "path",
		[CPT_SUFFIX_USYM] = "usym",
		[CPT_SUFFIX_TEXT] = "text",
		[CPT_SUFFIX_CAP] = "cap",
		[CPT_SUFFIX_STATUS] = "status",
		[CPT_SUFFIX_ENUM] = "enum=",
		[CPT_SUFFIX_DEPTH] = "depth=",
	};

	return names[suffix];
}

/* Without its colon, and for an integer without its width. */
const char *cpt_cast_name(enum cpt_cast cast)
{
	static const char *const names[CPT_NR_CASTS] = {
		[CPT_CAST_UNSIGNED] = "u",
		[CPT_CAST_SIGNED] = "s",
		[CPT_CAST_HEX] = "x",
		[CPT_CAST_BIG_ENDIAN] = "be",
		[CPT_CAST_SYMBOL] = "symbol",
		[CPT_CAST_STRING] = "string",
		[CPT_CAST_USTRING] = "ustring",
		[CPT_CAST_STRINGS] = "strings",
		[CPT_CAST_BYTES] = "bytes",
		[CPT_CAST_SOCKADDR] = "sockaddr",
		[CPT_CAST_IN6_ADDR] = "in6_addr",
		[CPT_CAST_LOCAL] = "local",
		[CPT_CAST_REMOTE] = "remote",
		[CPT_CAST_FILE] = "file",
		[CPT_CAST_PATH] = "path",
		[CPT_CAST_DENTRY] = "dentry",
	};

	return names[cast];
}

static bool starts_with_one_of(struct cpt_span span, const char *characters)
{
	return span.len && cpt_span_has((struct cpt_span){ span.text, 1 }, characters);
}

static enum cpt_suffix take_suffix(struct cpt_span *rest)
{
	/* Backwards, so that sym-offset is tried before sym. */
	for (int suffix = CPT_NR_SUFFIXES - 1; suffix > CPT_SUFFIX_NONE; suffix--) {
		struct cpt_span after = *rest;

		if (!cpt_span_take(&after, cpt_suffix_name(suffix)))
			continue;
		/* In $hdr.depth==2, the word is a member. */
		if (after.text[-1] == '=' ? starts_with_one_of(after, "=") :
					    after.len && cpt_is_word(*after.text))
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
	if (suffix != CPT_SUFFIX_NONE && suffix != CPT_SUFFIX_IP && suffix != CPT_SUFFIX_FUNCTION &&
	    !cpt_suffix_yields(suffix))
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

/* What @rest has before the first ')' that it has not opened itself. */
static struct cpt_span up_to_closing(struct cpt_span rest)
{
	size_t len = 0;

	for (size_t open = 1; len < rest.len; len++) {
		open += (rest.text[len] == '(') - (rest.text[len] == ')');
		if (!open)
			break;
	}
	return (struct cpt_span){ rest.text, len };
}

/* Within a dereference, whether another comes next and is all that it holds. */
static bool holds_only_dereference(struct cpt_span rest)
{
	struct cpt_span offset;

	cpt_span_cut(&rest, '(', &offset);
	cpt_span_skip(&rest, up_to_closing(rest).len);
	return rest.len < 2 || rest.text[1] == ')';
}

static int parse_offsets(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	while (starts_with_one_of(*rest, "+-") &&
	       (!spec->nr_derefs || holds_only_dereference(*rest))) {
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

/* A bit field, as kprobe events write it: bWIDTH@OFFSET/CONTAINER. An s before it gives a sign. */
static bool take_bit_field(struct cpt_spec *spec, struct cpt_span *rest)
{
	bool is_signed = cpt_span_take(rest, "s");
	u64 width, first, bits;

	if (!cpt_span_take(rest, "b") || !cpt_parse_number(cpt_span_take_word(rest), 10, &width) ||
	    !cpt_span_take(rest, "@") || !cpt_parse_number(cpt_span_take_word(rest), 10, &first) ||
	    !cpt_span_take(rest, "/") || !cpt_parse_number(cpt_span_take_word(rest), 10, &bits) ||
	    (bits != 8 && bits != 16 && bits != 32 && bits != 64) || !width || width > bits ||
	    first > bits - width)
		return false;
	spec->cast = is_signed ? CPT_CAST_SIGNED : CPT_CAST_UNSIGNED;
	spec->size = bits / 8;
	spec->bits = width;
	spec->first_bit = first;
	return true;
}

/* Whether @word names @cast. If so, @bits gets the width. */
static bool is_cast(struct cpt_span word, enum cpt_cast cast, u64 *bits)
{
	*bits = 64;
	if (!cpt_span_take(&word, cpt_cast_name(cast)))
		return false;
	if (cast >= CPT_CAST_SYMBOL)
		return !word.len;
	return cpt_parse_number(word, 10, bits) &&
	       (*bits == 16 || *bits == 32 || *bits == 64 ||
		(*bits == 8 && cast != CPT_CAST_BIG_ENDIAN));
}

/* Step over the type that follows a colon, if there is one. */
static bool take_cast(struct cpt_spec *spec, struct cpt_span *rest, bool in_choice)
{
	struct cpt_span after = *rest, word = cpt_span_take_word(&after);
	enum cpt_cast cast = CPT_CAST_UNSIGNED;
	u64 bits;

	if (starts_with_one_of(after, "@"))
		return take_bit_field(spec, rest);
	while (cast < CPT_NR_CASTS && !is_cast(word, cast, &bits))
		cast++;
	if (cast == CPT_NR_CASTS || (cast == CPT_CAST_BYTES && !starts_with_one_of(after, "(")))
		return false;
	/* In a ? b:file, the word is a field. */
	if (in_choice && cast > CPT_CAST_BYTES && !starts_with_one_of(after, "."))
		return false;
	spec->cast = cast;
	spec->size = bits / 8;
	*rest = after;
	return true;
}

/*
 * With more steps behind it, a word that looks like a suffix is a member of that name. So
 * is one that yields, before a type or where an open parenthesis (@is_enclosed) rules it out.
 */
static bool is_at_suffix(struct cpt_span rest, bool is_enclosed)
{
	enum cpt_suffix suffix = cpt_span_take(&rest, ".") ? take_suffix(&rest) : CPT_SUFFIX_NONE;
	struct cpt_span after = rest;
	struct cpt_spec unused;

	if (cpt_suffix_yields(suffix) &&
	    (is_enclosed || (cpt_span_take(&after, ":") && take_cast(&unused, &after, false))))
		return false;
	return suffix != CPT_SUFFIX_NONE && !cpt_span_take(&rest, "->") &&
	       !starts_with_one_of(rest, ".[");
}

/* Step over one "->member", ".member", "[index]" or ")" of a spec's steps, and give its word. */
enum cpt_step cpt_step_take(struct cpt_span *rest, struct cpt_span *word)
{
	struct cpt_span after = *rest;
	bool is_index = cpt_span_take(&after, "[");

	if (cpt_span_take(rest, ")"))
		return CPT_STEP_CAST;
	if (!is_index && !cpt_span_take(&after, "->") && !cpt_span_take(&after, "."))
		return CPT_STEP_NONE;
	*word = cpt_span_take_word(&after);
	if (!word->len || (is_index && !cpt_span_take(&after, "]")))
		return CPT_STEP_NONE;
	*rest = after;
	return is_index ? CPT_STEP_INDEX : CPT_STEP_MEMBER;
}

/*
 * Step over "((TYPE)", and give TYPE. Only a final star, or two words in a row, tell it
 * from the start of an expression.
 */
bool cpt_c_cast_take(struct cpt_span *rest, struct cpt_span *type)
{
	unsigned int words = 0, stars = 0;
	struct cpt_span after = *rest;

	for (int i = 0; i < 2; i++) {
		if (!cpt_span_take(&after, "("))
			return false;
		cpt_span_skip_blanks(&after);
	}
	type->text = after.text;
	for (; cpt_span_take_word(&after).len; words++)
		cpt_span_skip_blanks(&after);
	for (; cpt_span_take(&after, "*"); stars++)
		cpt_span_skip_blanks(&after);
	type->len = after.text - type->text;
	if (words < (stars ? 1 : 2) || !cpt_span_take(&after, ")"))
		return false;
	cpt_span_skip_blanks(&after);
	*rest = after;
	return true;
}

/* After a field, a dot starts a suffix unless there are steps or casts before it. */
static int parse_steps(struct cpt_spec *spec, struct cpt_span *rest, unsigned int open_casts,
		       struct cpt_error *error)
{
	bool is_name = spec->base == CPT_BASE_NAME || spec->base == CPT_BASE_TASK;
	struct cpt_span word;

	spec->steps.text = rest->text;
	if (is_name && !open_casts && starts_with_one_of(*rest, "."))
		return 0;
	while (!is_at_suffix(*rest, open_casts || spec->nr_derefs) &&
	       (open_casts || !starts_with_one_of(*rest, ")"))) {
		enum cpt_step step = cpt_step_take(rest, &word);

		if (!step)
			break;
		open_casts -= step == CPT_STEP_CAST;
	}
	spec->steps.len = rest->text - spec->steps.text;
	if (open_casts)
		return cpt_refuse(error, -EINVAL, rest->text,
				  "a cast takes one value and then a ')', as in ((struct tcp_sock *)$sk)->srtt_us");
	return 0;
}

static void parse_argument(struct cpt_spec *spec, struct cpt_span *rest)
{
	struct cpt_span digits = cpt_span_take_word(rest);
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
}

static int parse_variable(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	bool is_per_cpu = cpt_span_take(rest, "+");

	spec->name = cpt_span_take_word(rest);
	if (cpt_parse_number(spec->name, 0, &spec->address))
		spec->base = is_per_cpu ? CPT_BASE_PER_CPU : CPT_BASE_ADDRESS;
	else if (!is_per_cpu && spec->name.len && !cpt_is_digit(*spec->name.text))
		spec->base = CPT_BASE_VARIABLE;
	else
		return cpt_refuse(error, -EINVAL, spec->name.text,
				  "a kernel variable's name or address has to follow @, as in @jiffies");
	return 0;
}

static int parse_name(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	struct cpt_span after;

	spec->base = take_qualifier(rest, "task.") ? CPT_BASE_TASK : CPT_BASE_NAME;
	spec->name = cpt_span_take_word(rest);
	after = *rest;
	if (!spec->name.len || cpt_is_digit(*spec->name.text))
		return cpt_refuse(error, -EINVAL, spec->name.text,
				  "a value is expected here: a field, a name such as comm, or $argN");
	if (cpt_span_is(spec->name, "struct") && starts_with_one_of(*rest, " "))
		return cpt_refuse(error, -EINVAL, rest->text + 1,
				  "a cast needs two pairs of parentheses, as in ((struct tcp_sock *)$sk)->srtt_us");
	if (cpt_span_take(&after, ")") && after.len &&
	    (cpt_is_word(*after.text) || starts_with_one_of(after, "$@(")))
		return cpt_refuse(error, -EINVAL, rest->text,
				  "a number's type comes after it, as in $count:u32 or (a - b):s64");
	return 0;
}

/* Step over an expression up to its ')', and with @closes over that too. */
static int take_computed(struct cpt_spec *spec, struct cpt_span *rest, bool closes,
			 struct cpt_error *error)
{
	spec->base = CPT_BASE_COMPUTED;
	spec->name = up_to_closing(*rest);
	if (spec->name.len == rest->len)
		return cpt_refuse(error, -EINVAL, rest->text + rest->len,
				  "the address lacks its closing ')'");
	cpt_span_skip(rest, spec->name.len + closes);
	return 0;
}

static int parse_base(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	unsigned int nr_casts = 0;
	struct cpt_span type;
	int err = 0;

	spec->at_end |= take_qualifier(rest, "end.");
	spec->of_entry |= take_entry(rest);
	if (cpt_span_take(rest, "inside("))
		return parse_inside(spec, rest, error);
	spec->c_casts.text = rest->text;
	while (cpt_c_cast_take(rest, &type))
		nr_casts++;
	spec->c_casts.len = rest->text - spec->c_casts.text;
	spec->at_end |= nr_casts && take_qualifier(rest, "end.");
	spec->of_entry |= nr_casts && take_entry(rest);
	if (nr_casts && cpt_span_take(rest, "("))
		err = take_computed(spec, rest, true, error);
	else if (nr_casts && starts_with_one_of(*rest, "+-"))
		err = take_computed(spec, rest, false, error);
	else if (cpt_span_take(rest, "$"))
		parse_argument(spec, rest);
	else if (cpt_span_take(rest, "@"))
		err = parse_variable(spec, rest, error);
	else
		err = parse_name(spec, rest, error);
	return err ?: parse_steps(spec, rest, nr_casts, error);
}

/* What the innermost dereference holds: one value, or else an expression. */
static int parse_dereferenced(struct cpt_spec *spec, struct cpt_span *rest, struct cpt_error *error)
{
	struct cpt_span inner = up_to_closing(*rest), after = *rest, type;
	struct cpt_spec value = *spec;

	if (!starts_with_one_of(inner, "(+-0123456789") || cpt_c_cast_take(&inner, &type)) {
		int err = parse_base(&value, &after, error);

		if (err || !up_to_closing(after).len || up_to_closing(after).len == after.len) {
			*spec = value;
			*rest = after;
			return err;
		}
	}
	return take_computed(spec, rest, false, error);
}

static int refuse_cast(struct cpt_span rest, struct cpt_error *error)
{
	struct cpt_span word = cpt_span_take_word(&rest);

	cpt_error_set(error, word.text,
		      "unknown type '%.*s': there are u8 to u64, s8 to s64, x8 to x64, be16 to be64, bWIDTH@BIT/SIZE",
		      CPT_QUOTE(word));
	for (int cast = CPT_CAST_SYMBOL; cast < CPT_NR_CASTS; cast++)
		cpt_error_add(error, ", %s%s", cpt_cast_name(cast),
			      cast == CPT_CAST_BYTES ? "(COUNT)" : "");
	return -EINVAL;
}

static int refuse_suffix(const char *at, struct cpt_error *error)
{
	cpt_error_set(error, at, "unknown suffix: there are");
	for (int suffix = CPT_SUFFIX_HEX; suffix < CPT_NR_SUFFIXES; suffix++)
		cpt_error_add(error, " .%s", cpt_suffix_name(suffix));
	return -EINVAL;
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
	if (spec->suffix == CPT_SUFFIX_DEPTH &&
	    (!cpt_parse_number(cpt_span_take_word(rest), 10, &spec->depth) || spec->depth >> 31))
		return cpt_refuse(error, -EINVAL, start,
				  ".depth= needs a number of levels, as in cgroup.depth=2");
	if (spec->suffix != CPT_SUFFIX_ENUM)
		return 0;
	spec->enumeration = cpt_span_take_word(rest);
	if (!spec->enumeration.len)
		return cpt_refuse(error, -EINVAL, start,
				  ".enum= needs an enum's name, or the start of its constants', as in .enum=TCP_");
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
		struct cpt_span type = after;

		if (!take_cast(spec, &after, in_choice))
			return in_choice ? 0 : refuse_cast(type, error);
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
		err = spec->nr_derefs ? parse_dereferenced(spec, rest, error) :
					parse_base(spec, rest, error);
	for (unsigned int i = 0; !err && i < spec->nr_derefs; i++)
		if (!cpt_span_take(rest, ")"))
			err = cpt_refuse(error, -EINVAL, rest->text,
					 "the dereference lacks its closing ')'");
	if (!err)
		err = cpt_spec_parse_ending(spec, rest, in_choice, error);
	spec->text = cpt_span_between(start, rest->text);
	return err;
}

/* For a binder that has no type information: refuse named arguments, variables and members. */
int cpt_spec_expect_plain(const struct cpt_spec *spec, struct cpt_error *error)
{
	if (spec->base == CPT_BASE_PARAMETER)
		return cpt_refuse(error, -EINVAL, spec->name.text - 1,
				  "unknown variable '$%.*s': there are $arg1 to $arg%d, $retval and $current",
				  CPT_QUOTE(spec->name), CPT_ARGS_MAX);
	if (spec->base == CPT_BASE_VARIABLE)
		return cpt_refuse(error, -EINVAL, spec->name.text - 1,
				  "a variable's name needs the kernel's symbols, which 'cputrace run' and 'cputrace ctl' have; or write @ADDRESS");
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
