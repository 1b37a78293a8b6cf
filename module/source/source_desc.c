// SPDX-License-Identifier: GPL-2.0
/* Splitting the text of a SOURCE, and finding the kind that recognises it. */
#include "source_desc.h"

#define LIST_KIND(name) &cpt_##name##_kind,
static const struct cpt_source_kind *const kinds[] = { CPT_SOURCE_KINDS(LIST_KIND) };

/* Gives the kind that has a prefix of @text, and that prefix; or NULL. */
static const struct cpt_source_kind *find_prefix(struct cpt_span text, const char **prefix)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(kinds[i]->prefixes); j++) {
			*prefix = kinds[i]->prefixes[j];
			if (*prefix && cpt_span_take(&text, *prefix))
				return kinds[i];
		}
	}
	*prefix = NULL;
	return NULL;
}

/* Names the missing option, where the events would otherwise just be unknown. */
static int check_system(struct cpt_span system, const char *at, struct cpt_error *error)
{
	if (!IS_ENABLED(CONFIG_FTRACE_SYSCALLS) && cpt_span_is(system, "syscalls"))
		return cpt_refuse(error, -EOPNOTSUPP, at,
				  "syscalls:* need a kernel with CONFIG_FTRACE_SYSCALLS; count raw_syscalls:sys_enter by=id");
	return 0;
}

/* Gives 1 with the events that a glob stands for, 0 if @text is no glob, or a negative errno. */
int cpt_expand_source(struct cpt_name_list *matches, struct cpt_span text, struct cpt_error *error)
{
	struct cpt_span system, name = text;
	const char *prefix;
	int err;

	if (!cpt_is_glob(text) || find_prefix(text, &prefix))
		return 0;
	if (!cpt_span_cut(&name, cpt_span_has(text, ":") ? ':' : '/', &system)) {
		name = system;
		system = cpt_span_of("*");
	}
	err = check_system(system, text.text, error) ?:
	      cpt_list_events(matches, system, name, error);
	if (!err && !matches->count)
		return cpt_refuse(error, -ENOENT, text.text,
				  "the glob '%.*s' matches no tracepoint; 'cputrace list' shows them, and those of a module that is not loaded need full names and 'wait'",
				  CPT_QUOTE(text));
	return err ?: 1;
}

static int split_name(struct cpt_source_desc *desc, struct cpt_error *error)
{
	char *separator = strpbrk(desc->words, ":/");

	if (cpt_is_glob(cpt_span_of(desc->words)))
		return cpt_refuse(error, -EINVAL, desc->at,
				  "a scope takes a glob only over functions, and a pair takes none");
	if (!separator)
		return 0;
	desc->label[separator - desc->words] = ':';
	*separator = '\0';
	desc->system = desc->words;
	desc->name = separator + 1;
	return check_system(cpt_span_of(desc->system), desc->at, error);
}

static int find_desc(struct cpt_source_desc *desc, struct cpt_span text, struct cpt_error *error)
{
	int err;

	desc->words = kmalloc(text.len + 1, GFP_KERNEL);
	if (!desc->words)
		return -ENOMEM;
	text = (struct cpt_span){ desc->words, cpt_span_unquote(desc->words, text) };
	err = cpt_source_desc_set_label(desc, kstrdup(desc->words, GFP_KERNEL));
	if (err)
		return err;

	desc->kind = find_prefix(text, &desc->prefix);
	desc->name = desc->words + strlen(desc->prefix ?: "");
	if (desc->set)
		desc->kind = &cpt_kprobe_kind;
	if (desc->kind)
		return desc->kind->find(desc, error);
	err = split_name(desc, error) ?: CPT_OTHER_KIND;
	for (size_t i = 0; err == CPT_OTHER_KIND && i < ARRAY_SIZE(kinds); i++) {
		desc->kind = kinds[i];
		err = desc->kind->find(desc, error);
	}
	return err;
}

/* @text is the request's first source, or one match of its glob. */
int cpt_source_descs_find(struct cpt_source_descs *descs, const struct cpt_request *request,
			  struct cpt_span text, struct cpt_error *error)
{
	struct cpt_source_desc *begin = &descs->sides[CPT_BEGIN], *end = &descs->sides[CPT_END];
	int err;

	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		descs->sides[side].request = request;
		descs->sides[side].side = side;
		descs->sides[side].at = request->source[side].text ?: begin->at;
		descs->sides[side].caps.may_dereference = request->may_dereference;
	}
	begin->is_whole_scope = request->is_scope && !request->source[CPT_END].text;
	err = find_desc(begin, text, error);
	if (err || !request->is_scope)
		return err;

	descs->is_pair = !begin->is_whole_scope || begin->kind->ends_apart;
	if (!begin->is_whole_scope)
		return find_desc(end, request->source[CPT_END], error);
	end->kind = begin->kind;
	return cpt_source_desc_set_label(end, kstrdup(begin->label, GFP_KERNEL)) ?:
	       end->kind->find_end(end, begin, error);
}

void cpt_source_descs_free(struct cpt_source_descs *descs)
{
	for (int side = CPT_BEGIN; side <= CPT_END; side++) {
		struct cpt_source_desc *desc = &descs->sides[side];

		cpt_trace_event_put(&desc->event);
		kfree(desc->caps.fields);
		kfree(desc->label);
		kfree(desc->words);
	}
}
