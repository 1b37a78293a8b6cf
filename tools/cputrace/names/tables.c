// SPDX-License-Identifier: GPL-2.0
/*
 * libtraceevent parses the arguments of a print format into trees, but prints
 * only whole records. This evaluates the trees that depend on one field alone.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <traceevent/event-parse.h>

#include "base/util.h"
#include "constants.h"
#include "tables.h"
#include "types.h"

struct binding {
	const struct tep_format_field *field;
	uint64_t value;
	bool used;
};

/* With its quotes, or as far as it goes. */
static size_t literal_length(const char *text)
{
	size_t length = 1;

	while (text[length] && text[length] != *text)
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	return length + !!text[length];
}

/* A cheap test that spares most formats the BTF. @before is the previous sign, with . for ->. */
static bool may_be_enumerator(const char *word, char before)
{
	if (cpt_is_digit(*word) || !strcmp(word, "REC") || before == '.')
		return false;
	return before == '{' || (*word >= 'A' && *word <= 'Z');
}

char *format_resolve_enums(const char *format, struct kernel_types *types)
{
	const char *at = strstr(format, "\nprint fmt:");
	struct buffer resolved = {};
	char before = '\0';

	if (!at || (!strstr(at, "__print_symbolic") && !strstr(at, "__print_flags")))
		return xstrdup(format);
	buffer_add(&resolved, format, at - format);
	while (*at) {
		struct cpt_span rest = cpt_span_of(at);
		size_t length = *at == '"' || *at == '\'' ? literal_length(at) :
							    cpt_span_take_word(&rest).len ?: 1;
		char *token = xstrndup(at, length);
		int64_t value;

		if (cpt_is_word(*token) && may_be_enumerator(token, before) &&
		    kernel_enumerator(types, token, &value))
			buffer_printf(&resolved, "%" PRId64, value);
		else
			buffer_add(&resolved, token, length);
		if (*token == '>' && at[-1] == '-')
			before = '.';
		else if (*token != ' ')
			before = token[length - 1];
		at += length;
		free(token);
	}
	return resolved.data;
}

static bool parse_constant(const char *text, uint64_t *value)
{
	char *end;

	*value = strtoull(text, &end, 0);
	if (end != text)
		return !end[strspn(end, "uUlL")];
	/* A recording comes without BTF, but these are the same on every kernel. */
	*value = tcp_state_number(text);
	return *value;
}

static bool apply(const char *op, uint64_t left, uint64_t right, uint64_t *result)
{
	const struct {
		const char *op;
		uint64_t result;
	} results[] = {
		{ "&", left & right }, { "|", left | right }, { "^", left ^ right },
		{ "+", left + right }, { "-", left - right }, { "*", left * right },
		{ "<<", right < 64 ? left << right : 0 }, { ">>", right < 64 ? left >> right : 0 },
		{ "==", left == right }, { "!=", left != right },
		{ "<", (int64_t)left < (int64_t)right }, { ">", (int64_t)left > (int64_t)right },
		{ "~", ~right }, { "!", !right },
	};

	for (size_t i = 0; i < ARRAY_SIZE(results); i++) {
		if (!strcmp(op, results[i].op)) {
			*result = results[i].result;
			return true;
		}
	}
	return false;
}

static bool evaluate(const struct tep_print_arg *arg, struct binding *binding, uint64_t *result)
{
	uint64_t left, right;

	switch (arg ? (int)arg->type : -1) {
	case TEP_PRINT_NULL:	/* the left side of a unary operator */
		*result = 0;
		return true;
	case TEP_PRINT_ATOM:
		return parse_constant(arg->atom.atom, result);
	case TEP_PRINT_FIELD:
		*result = binding->value;
		binding->used = true;
		return !strcmp(arg->field.name, binding->field->name);
	case TEP_PRINT_TYPE:
		return evaluate(arg->typecast.item, binding, result);
	case TEP_PRINT_OP:
		return evaluate(arg->op.left, binding, &left) &&
		       evaluate(arg->op.right, binding, &right) &&
		       apply(arg->op.op, left, right, result);
	default:
		return false;
	}
}

static bool depends_on_field(const struct tep_print_arg *arg, const struct tep_format_field *field)
{
	struct binding binding = { .field = field };
	uint64_t ignored;

	return evaluate(arg, &binding, &ignored) && binding.used;
}

static bool is_choice(const struct tep_print_arg *arg)
{
	return arg->type == TEP_PRINT_OP && !strcmp(arg->op.op, "?") && arg->op.right &&
	       arg->op.right->type == TEP_PRINT_OP;
}

static const struct tep_print_flag_sym *table_in(const struct tep_print_arg *arg,
						 const struct tep_format_field *field)
{
	if (!arg)
		return NULL;
	if (arg->type == TEP_PRINT_SYMBOL && depends_on_field(arg->symbol.field, field))
		return arg->symbol.symbols;
	if (arg->type == TEP_PRINT_FLAGS && depends_on_field(arg->flags.field, field))
		return arg->flags.flags;
	if (is_choice(arg) && depends_on_field(arg->op.left, field))
		return table_in(arg->op.right->op.left, field) ?:
		       table_in(arg->op.right->op.right, field);
	return NULL;
}

bool field_has_table(const struct tep_format_field *field)
{
	if (field->event->flags & TEP_EVENT_FL_FAILED)
		return false;
	for (const struct tep_print_arg *arg = field->event->print_fmt.args; arg; arg = arg->next)
		if (table_in(arg, field))
			return true;
	return false;
}

static uint64_t field_mask(const struct tep_format_field *field)
{
	return field->size > 0 && field->size < 8 ? (1ULL << 8 * field->size) - 1 : UINT64_MAX;
}

static bool render_symbol(struct buffer *text, const struct tep_print_flag_sym *entry,
			  uint64_t value, uint64_t mask)
{
	for (; entry; entry = entry->next) {
		uint64_t known;

		if (parse_constant(entry->value, &known) && !((known ^ value) & mask)) {
			buffer_printf(text, "%s", entry->str);
			return true;
		}
	}
	return false;
}

static void render_flags(struct buffer *text, const struct tep_print_arg_flags *flags,
			 uint64_t value)
{
	const char *between = "";

	if (!value)
		render_symbol(text, flags->flags, 0, UINT64_MAX);
	for (const struct tep_print_flag_sym *entry = flags->flags; entry; entry = entry->next) {
		uint64_t bits;

		if (!parse_constant(entry->value, &bits) || !bits || (value & bits) != bits)
			continue;
		buffer_printf(text, "%s%s", between, entry->str);
		between = flags->delim ?: "|";
		value &= ~bits;
	}
	if (value)
		buffer_printf(text, "%s0x%" PRIx64, between, value);
}

static bool render(struct buffer *text, const struct tep_print_arg *arg, struct binding *binding)
{
	uint64_t value, mask = field_mask(binding->field);

	if (!arg)
		return false;
	if (arg->type == TEP_PRINT_ATOM) {
		buffer_printf(text, "%s", arg->atom.atom);
		return true;
	}
	if (arg->type == TEP_PRINT_FLAGS && evaluate(arg->flags.field, binding, &value)) {
		render_flags(text, &arg->flags, value & mask);
		return true;
	}
	if (arg->type == TEP_PRINT_SYMBOL && evaluate(arg->symbol.field, binding, &value))
		return render_symbol(text, arg->symbol.symbols, value, mask);
	if (is_choice(arg) && evaluate(arg->op.left, binding, &value))
		return render(text, value ? arg->op.right->op.left : arg->op.right->op.right,
			      binding);
	return false;
}

/* Such as the "+" that follows the state of a preempted task. */
static bool is_postfix(const struct tep_print_arg *arg, const struct tep_format_field *field)
{
	return arg && is_choice(arg) && depends_on_field(arg->op.left, field) &&
	       !table_in(arg, field);
}

char *field_value_name(const struct tep_format_field *field, uint64_t value)
{
	struct binding binding = { .field = field, .value = value };
	struct buffer name = {};
	bool known = true;

	for (const struct tep_print_arg *arg = field->event->print_fmt.args; arg && known;
	     arg = arg->next) {
		struct buffer part = {};

		if (!table_in(arg, field))
			continue;
		known = render(&part, arg, &binding);
		if (is_postfix(arg->next, field))
			render(&part, arg->next, &binding);
		if (part.length)
			buffer_printf(&name, "%s%s", name.length ? "|" : "", part.data);
		free(part.data);
	}
	if (known)
		return name.data;
	free(name.data);
	return NULL;
}

bool field_value_by_name(const struct tep_format_field *field, const char *name, int64_t *value)
{
	char *zero = field_value_name(field, 0);
	bool names_zero = zero && !strcmp(zero, name);

	free(zero);
	*value = 0;
	if (names_zero)
		return true;
	for (const struct tep_print_arg *arg = field->event->print_fmt.args; arg; arg = arg->next) {
		const struct tep_print_flag_sym *entry;
		uint64_t known;

		for (entry = table_in(arg, field); entry; entry = entry->next) {
			if (!strcmp(entry->str, name) && parse_constant(entry->value, &known)) {
				*value = known;
				return true;
			}
		}
	}
	return false;
}
