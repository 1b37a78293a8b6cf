// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "names.h"
#include "perf_events.h"
#include "resolve.h"
#include "unparse.h"

/* The binder of one expression. A leaf's number is its place in @leaves. */
struct binding {
	struct cpt_binder binder;
	struct resolver *resolver;
	enum cpt_side side;
	bool is_address;
	struct plain_leaf *leaves;
	size_t nr_leaves;
};

static struct prototype find_prototype(struct kernel_types *types, const char *source,
				       bool bare_is_function)
{
	const char *name = probe_name(source);
	struct prototype prototype = {};

	if (name_is_among(source, "uprobe:* uretprobe:* usdt:* anchor:* syscalls:*") ||
	    name_is_among(source, "task:runq task:offcpu task:oncpu"))
		return prototype;
	if (name_is_among(source, "kprobe:* kretprobe:*") || (name == source && bare_is_function))
		return prototype_of_function(types, name);
	prototype = prototype_of_tracepoint(types, name);
	return prototype.type.btf || name != source ? prototype :
						      prototype_of_function(types, name);
}

static struct prototype prototype_at(struct resolver *resolver, enum cpt_side side)
{
	if (!resolver->looked_up[side])
		resolver->prototypes[side] = find_prototype(&resolver->names->types,
							    resolver->sources[side],
							    resolver->bare_is_function);
	resolver->looked_up[side] = true;
	return resolver->prototypes[side];
}

static enum cpt_side side_of(const struct binding *binding, const struct cpt_spec *spec)
{
	const char *const *sources = binding->resolver->sources;

	if (spec->base == CPT_BASE_RETVAL || spec->at_end)
		return operand_is_at_end(spec, sources[CPT_BEGIN], sources[CPT_END]);
	return binding->side;
}

static const char *source_of(const struct binding *binding, const struct cpt_spec *spec)
{
	return binding->resolver->sources[side_of(binding, spec)];
}

static const char *declared_as(struct catalog *catalog, const char *source,
			       const struct cpt_spec *spec)
{
	const struct tep_format_field *field = catalog_field(catalog, source, spec->name);

	if (cpt_span_is(spec->name, "rq") && cpt_event_has_request(probe_name(source)))
		return "struct request *";
	return field && spec->base == CPT_BASE_NAME ? field->type : NULL;
}

/* Whether the module would take the operand as it is, but its type could say more. */
static bool profits_from_type(const struct cpt_spec *spec)
{
	bool is_argument = spec->base == CPT_BASE_ARG || spec->base == CPT_BASE_CURRENT;

	/* An int is returned in half a register; without its type, -1 would not be negative. */
	return !spec->cast && !spec->nr_derefs &&
	       (spec->base == CPT_BASE_RETVAL ||
		(is_argument &&
		 (cpt_suffix_yields(spec->suffix) || cpt_suffix_reads_object(spec->suffix))));
}

static int resolve_text(struct resolver *resolver, struct cpt_span text, enum cpt_use use,
			enum cpt_side side, bool is_address, struct plain_line *plain);

/* The module refuses an address within an address, so the recursion ends there. */
static int resolve_address(const struct binding *binding, const struct cpt_spec *spec,
			   struct plain_leaf *leaf)
{
	struct plain_line inner = { .typed = spec->name.text };
	int result = binding->is_address ? 0 :
		     resolve_text(binding->resolver, spec->name, CPT_USE_NUMBER,
				  side_of(binding, spec), true, &inner);

	leaf->address = result > 0 ? no_free_ptr(inner.text.data) :
				     xstrndup(spec->name.text, spec->name.len);
	leaf->is_resolved = result > 0;
	plain_release(&inner);
	return MIN(result, 0);
}

/* Fills in @leaf if the operand needs the kernel's types or symbols. */
static int resolve_leaf(struct binding *binding, const struct cpt_spec *spec,
			struct plain_leaf *leaf)
{
	bool is_required = spec->steps.len || spec->base == CPT_BASE_PARAMETER ||
			   spec->base == CPT_BASE_VARIABLE;
	struct operand_base base = {
		.source = source_of(binding, spec), .in_address = binding->is_address,
	};
	struct resolver *resolver = binding->resolver;
	struct names *names = resolver->names;
	struct user_source *in_program = &resolver->in_program[side_of(binding, spec)];
	struct resolved result;
	int err = 0;

	if (spec->base == CPT_BASE_COMPUTED) {
		err = resolve_address(binding, spec, leaf);
		if (err || !is_required)
			return err;
	}
	if (in_program->probe && user_value_has_base(spec)) {
		in_program->in_address = binding->is_address;
		err = user_value_resolve(&names->user_types, in_program, spec, &result,
					 resolver->error);
		leaf->is_resolved = err > 0;
		if (leaf->is_resolved)
			leaf->resolved = result;
		return err < 0 ? err : 0;
	}
	if (!is_required && !profits_from_type(spec))
		return 0;
	if (spec->base == CPT_BASE_VARIABLE)
		err = kernel_variable_find(&names->variables, spec->name, &base.variable,
					   resolver->error);
	else if (spec->base == CPT_BASE_NAME)
		base.declared = declared_as(&names->catalog, base.source, spec);
	else if (spec->base >= CPT_BASE_ARG && spec->base != CPT_BASE_CURRENT &&
		 !cpt_is_variable(spec))
		base.prototype = prototype_at(resolver, side_of(binding, spec));
	if (!is_required && !base.prototype.type.btf && spec->base != CPT_BASE_CURRENT)
		return 0;
	err = err ?: members_resolve(&names->types, &base, spec, &result, resolver->error);
	if (err)
		return is_required || cpt_suffix_reads_object(spec->suffix) ? err : 0;
	/* A returned pointer stays a number, which a filter can compare with 0. */
	if (!is_required && !result.is_integer && !result.is_object &&
	    result.spec.suffix == spec->suffix)
		return 0;
	leaf->resolved = result;
	leaf->is_resolved = true;
	return 0;
}

static int bind_leaf(struct cpt_binder *binder, const struct cpt_spec *spec, enum cpt_use use,
		     struct cpt_type *type)
{
	struct binding *binding = (struct binding *)binder;
	struct plain_leaf *leaf = &binding->leaves[binding->nr_leaves];
	struct names *names = binding->resolver->names;
	int err;

	leaf->resolved.spec = *spec;
	err = resolve_leaf(binding, spec, leaf) ?:
	      meaning_check(&names->catalog, spec->text, binder->error);
	if (err)
		return err;
	/* The module knows the sign of a static probe's argument, and checks what needs one. */
	type->is_signed = spec->base == CPT_BASE_RETVAL ||
			  (spec->base == CPT_BASE_ARG &&
			   starts_with(source_of(binding, spec), "usdt:"));
	if (!leaf->is_resolved && (spec->base == CPT_BASE_NAME || spec->base == CPT_BASE_TASK))
		*type = type_of_name(&names->catalog, source_of(binding, spec), spec, use);
	err = cpt_type_apply(type, &leaf->resolved.spec, use, binder->error);
	if (leaf->is_resolved && type->shape == CPT_STRING)
		type->array_size = leaf->resolved.array_size;
	leaf->may_be_text = type->is_unknown && use == CPT_USE_STRING && !spec->suffix;
	names->has_user_symbols |= type->style == CPT_STYLE_USER_SYMBOL ||
				   (spec->base == CPT_BASE_NAME && cpt_span_is(spec->name, "sym"));
	return err ?: (int)binding->nr_leaves++;
}

static int bind_test(struct cpt_binder *binder, unsigned int leaf, const struct cpt_test *test)
{
	struct binding *binding = (struct binding *)binder;
	/* For the task's own name, the format stays unread. */
	bool may_name_field = test->is_bare && !cpt_span_is(test->spec->name, "comm");

	binding->leaves[leaf].compares_strings = test->kind == CPT_TEST_STRINGS;
	binding->leaves[leaf].other = test->other;
	test_warn(test, may_name_field && catalog_field(&binding->resolver->names->catalog,
							source_of(binding, test->spec),
							test->operand));
	return 0;
}

static struct meaning meaning_of_leaf(const struct binding *binding, unsigned int number)
{
	const struct plain_leaf *leaf = &binding->leaves[number];
	const struct cpt_spec *spec = &leaf->resolved.spec;

	if (leaf->is_resolved && !spec->suffix)
		return meaning_of_resolved(&leaf->resolved, source_of(binding, spec));
	return meaning_of(&binding->resolver->names->catalog, source_of(binding, spec), spec);
}

static int bind_constant(struct cpt_binder *binder, unsigned int leaf, struct cpt_span word,
			 u64 *number)
{
	const struct binding *binding = (struct binding *)binder;
	struct meaning meaning = meaning_of_leaf(binding, leaf);

	if (meaning.kind || binding->leaves[leaf].may_be_text)
		return meaning_number(&meaning, word, number);
	return catalog_constant(&binding->resolver->names->catalog, word, number);
}

static bool has_names(const struct binding *binding, const struct cpt_expr *expr)
{
	bool found = false;

	for (size_t i = 0; i < binding->nr_leaves; i++)
		found |= binding->leaves[i].is_resolved;
	for (size_t i = 0; i < expr->count; i++)
		found |= expr->nodes[i].is_named;
	return found;
}

static int resolve_text(struct resolver *resolver, struct cpt_span text, enum cpt_use use,
			enum cpt_side side, bool is_address, struct plain_line *plain)
{
	struct cpt_expr expr = { .nodes = xcalloc(cpt_expr_capacity(text), sizeof(*expr.nodes)) };
	struct binding binding = {
		.binder = { bind_leaf, bind_test, bind_constant, resolver->error },
		.resolver = resolver, .side = side, .is_address = is_address,
		.leaves = xcalloc(cpt_expr_capacity(text) / 2, sizeof(*binding.leaves)),
	};
	int result = cpt_expr_parse(&expr, text, use, &binding.binder) ?:
		     meaning_check(&resolver->names->catalog, expr.ending, resolver->error) ?:
		     has_names(&binding, &expr);
	size_t start = plain->text.length;

	if (result > 0)
		unparse(plain, &expr, binding.leaves, use != CPT_USE_FILTER && !is_address);
	else if (!result)
		plain_copy(plain, text);
	if (result > 0 && use == CPT_USE_KEY && cpt_expr_is_leaf(&expr))
		names_learn_key(resolver->names,
				source_of(&binding, &binding.leaves->resolved.spec),
				plain->text.data + start, meaning_of_leaf(&binding, 0));
	for (size_t i = 0; i < cpt_expr_capacity(text) / 2; i++)
		free(binding.leaves[i].address);
	free(binding.leaves);
	free(expr.nodes);
	return result;
}

/* None of these has fields, which could hide func or pc. */
static bool may_hit_user_code(const char *source)
{
	struct perf_event_id id;

	return name_is_among(source, "uprobe:* uretprobe:* usdt:*") ||
	       perf_event_by_name(source, &id);
}

int resolve_expression(struct resolver *resolver, struct cpt_span text, enum cpt_use use,
		       enum cpt_side side, struct plain_line *plain)
{
	struct names *names = resolver->names;

	if (!names->func_means_sym || use != CPT_USE_KEY || !cpt_span_is(text, "func") ||
	    !may_hit_user_code(resolver->sources[side]))
		return resolve_text(resolver, text, use, side, false, plain);
	buffer_printf(&plain->text, "pc.usym");
	names->has_user_symbols = true;
	return 1;
}
