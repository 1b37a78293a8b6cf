// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "arguments.h"
#include "base/escape.h"
#include "dwarf_btf.h"
#include "lang/clone.h"
#include "user_values.h"

static const char no_dwarf[] = {
	"the file has no DWARF, which names need: install its debug symbols, or build it with -g"
};

static const char several[] = {
	"the name stands for several functions, whose arguments may differ; write the symbol of one"
};

static const char is_static[] = {
	"a static probe's arguments have no names or types: add a cast, as in ((struct TAG *)$arg1)->MEMBER"
};

/* The function that a probe is on. */
struct function {
	struct dwarf_file *file;
	struct arguments arguments;
	const char *unfit;	/* why its arguments have no names; or NULL */
};

void user_types_release(struct user_types *types)
{
	for_each_item(made, types->types, types->nr_types)
		kernel_types_release(made);
	for_each_value(file, types->files, types->nr_files)
		dwarf_file_close(file);
	free(types->types);
	free(types->files);
	*types = (struct user_types){};
}

static struct dwarf_file *file_at(struct user_types *types, const char *path)
{
	for_each_value(file, types->files, types->nr_files)
		if (!strcmp(file->path, path))
			return file;
	types->files = must_grow(types->files, types->nr_files, sizeof(struct dwarf_file *));
	types->files[types->nr_files] = dwarf_file_open(path);
	return types->files[types->nr_files++];
}

/* A bare offset may lie anywhere in its function, and a compiler's copy has its own arguments. */
static bool is_as_declared(const struct probe *probe)
{
	size_t length;

	return probe->label &&
	       cpt_clone_of(strrchr(probe->label, ':'), &length) <= CPT_CLONE_RENAMED;
}

/* The probe's source is KIND:PATH:OFFSET. Free the function's arguments. */
static struct function find_function(struct user_types *types, const struct probe *probe)
{
	const char *first = strchr(probe->source, ':') + 1, *last = strrchr(probe->source, ':');
	auto_string path = xstrndup(first, last - first);
	struct function function = { .file = file_at(types, path) };
	u64 offset = 0;

	cpt_parse_number(cpt_span_of(last + 1), 0, &offset);
	if (probe->options[PROBE_ABI])
		function.unfit = "Go's arguments have no names here";
	else if (!function.file->dwarf)
		function.unfit = no_dwarf;
	else if (!arguments_find(&function.arguments, function.file, offset, is_as_declared(probe)))
		function.unfit = "the file's DWARF does not describe this function";
	else if (probe->options[PROBE_ENTRIES])
		function.unfit = several;
	if (starts_with(probe->source, "usdt:"))
		function.unfit = is_static;
	return function;
}

static char *declare(const struct function *function, struct argument *argument)
{
	auto_string name = xasprintf("$%s", argument->name);
	struct kernel_types made = {};
	auto_buffer text = {};

	type_declare(&text, dwarf_btf_make(&made, function->file, &(struct cpt_spec){}, NULL,
					   &(struct argument){ .die = argument->die }), name);
	kernel_types_release(&made);
	return escape_text(text.data, NULL);
}

void user_values_describe(struct user_types *types, const struct probe *probe,
			  struct strings *lines)
{
	struct function function = find_function(types, probe);
	struct arguments *arguments = &function.arguments;
	Dwarf_Die type;

	for (size_t i = 0; !function.unfit && i <= arguments->count; i++) {
		struct argument *argument = i < arguments->count ? &arguments->items[i] :
								   &arguments->result;
		auto_string declaration = declare(&function, argument);

		if (*argument->name && die_type(&argument->die, &type) &&
		    dwarf_tag(&type) != DW_TAG_unspecified_type)
			strings_add(lines, xasprintf("%s%s%s", declaration,
						     argument->unfit ? ", which " : "",
						     argument->unfit ?: ""));
	}
	free(arguments->items);
}

/* $argN is a register, so it means the argument that starts in that one. */
static struct argument *find_argument(struct arguments *arguments, const struct cpt_spec *spec)
{
	if (spec->base == CPT_BASE_RETVAL)
		return &arguments->result;
	for_each_item(argument, arguments->items, arguments->count)
		if (spec->base == CPT_BASE_ARG ?
		    !argument->unfit && argument->first == spec->arg + 1U :
		    cpt_span_is(spec->name, argument->name))
			return argument;
	return NULL;
}

static int refuse_name(struct function *function, const struct cpt_spec *spec,
		       struct cpt_error *error)
{
	struct arguments *arguments = &function->arguments;
	struct cpt_nearest nearest = { .typed = spec->name };
	const char *separator = ":";

	for_each_item(argument, arguments->items, arguments->count)
		cpt_nearest_consider(&nearest, argument->name);
	cpt_error_set(error, spec->name.text - 1, "there is no $%.*s here", CPT_QUOTE(spec->name));
	cpt_nearest_suggest(&nearest, "$", error);
	cpt_error_add(error, "; there are%s", arguments->count ? "" : " no arguments");
	for_each_item(argument, arguments->items, arguments->count) {
		auto_string declaration = declare(function, argument);

		cpt_error_add(error, "%s %s", separator, declaration);
		separator = ",";
	}
	return -ENOENT;
}

/* @argument is NULL if the operand starts with a cast of a plain $argN or $retval. */
static int walk_from(struct user_types *types, struct user_source *source,
		     struct function *function, struct argument *argument,
		     const struct cpt_spec *spec, struct resolved *result, struct cpt_error *error)
{
	struct kernel_types *made = APPEND(types->types, types->nr_types);
	struct operand_base base = {
		.source = source->probe->source, .in_address = source->in_address,
	};
	struct operand_place place = { .arg = spec->arg };

	place.type = dwarf_btf_make(made, function->file, spec, &function->arguments, argument);
	if (argument) {
		place.on_stack = !argument->first;
		place.arg = place.on_stack ? CPT_ARGS_MAX - 1 : argument->first - 1;
		place.second_arg = argument->second ? argument->second - 1 : 0;
		place.offset = place.on_stack ? argument->stack_offset : 0;
	}
	if (place.on_stack)
		source->operands = arguments_stack_operands(function->file);
	base.place = &place;
	return members_resolve(made, &base, spec, result, error);
}

static int resolve_in(struct user_types *types, struct user_source *source,
		      struct function *function, const struct cpt_spec *spec,
		      struct resolved *result, struct cpt_error *error)
{
	const char *at = spec->name.text - 1;
	struct argument *argument;

	/* A cast says all that has to be known, whatever the function is. */
	if (spec->base != CPT_BASE_PARAMETER && spec->steps.len && *spec->steps.text == ')')
		return walk_from(types, source, function, NULL, spec, result, error);
	if (function->unfit)
		return cpt_refuse(error, -ENOENT, at, "%s; or give $argN and offsets",
				  function->unfit);
	argument = find_argument(&function->arguments, spec);
	if (!argument)
		return refuse_name(function, spec, error);
	if (argument->unfit)
		return cpt_refuse(error, -EINVAL, at, "$%.*s %s", CPT_QUOTE(spec->name),
				  argument->unfit);
	return walk_from(types, source, function, argument, spec, result, error);
}

bool user_value_has_base(const struct cpt_spec *spec)
{
	return spec->base == CPT_BASE_ARG || spec->base == CPT_BASE_RETVAL ||
	       spec->base == CPT_BASE_PARAMETER || spec->base == CPT_BASE_COMPUTED;
}

/*
 * An int is returned in half a register, so a plain $retval takes its type too. Not so in a glob,
 * whose functions share their table only while their values are the same.
 */
int user_value_resolve(struct user_types *types, struct user_source *source,
		       const struct cpt_spec *spec, struct resolved *result,
		       struct cpt_error *error)
{
	bool is_required = spec->steps.len || spec->base == CPT_BASE_PARAMETER;
	bool is_bare = !is_required && !spec->cast && !spec->nr_derefs;
	bool may_name_member = cpt_suffix_yields(spec->suffix) ||
			       cpt_suffix_reads_object(spec->suffix);
	struct function function;
	int err;

	if (!is_required &&
	    !(is_bare && (may_name_member ||
			  (spec->base == CPT_BASE_RETVAL && !source->is_from_glob))))
		return 0;
	function = find_function(types, source->probe);
	err = resolve_in(types, source, &function, spec, result, error);
	free(function.arguments.items);
	if (is_required)
		return err ?: 1;
	if (spec->base == CPT_BASE_RETVAL && function.arguments.result.is_float &&
	    !source->has_warned) {
		print_warning("%s returns a float, which a probe cannot read, so its $retval means nothing",
			      source->probe->label ?: source->probe->source);
		source->has_warned = true;
	}
	return !err && (result->is_object || result->spec.suffix != spec->suffix ||
			(result->is_integer && result->spec.size < 8));
}
