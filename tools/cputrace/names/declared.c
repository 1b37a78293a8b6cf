// SPDX-License-Identifier: GPL-2.0
#include <bpf/btf.h>

#include "declared.h"

/* The words of a declaration, in whatever order they came. */
struct declaration {
	struct cpt_span name;		/* a tag or a typedef; or empty */
	int kind;			/* of that name, in BTF */
	unsigned int size;		/* of an integer that C's own words name; or 0 */
	unsigned int stars;
	bool is_unsigned;
};

static void take_word(struct declaration *declaration, struct cpt_span word)
{
	if (span_is_among(word, "const volatile __user __rcu __percpu void"))
		return;
	if (span_is_among(word, "struct union enum")) {
		declaration->kind = *word.text == 's' ? BTF_KIND_STRUCT :
				    *word.text == 'u' ? BTF_KIND_UNION : BTF_KIND_ENUM;
	} else if (span_is_among(word, "char short long")) {
		declaration->size = *word.text == 'c' ? 1 : *word.text == 's' ? 2 : 8;
	} else if (span_is_among(word, "int signed unsigned")) {
		declaration->size = declaration->size ?: 4;
		declaration->is_unsigned |= *word.text == 'u';
	} else if (!declaration->name.len) {
		declaration->name = word;
	}
}

static struct declaration parse(struct cpt_span text)
{
	struct declaration declaration = { .kind = BTF_KIND_TYPEDEF };

	while (text.len) {
		struct cpt_span word = cpt_span_take_word(&text);

		if (word.len) {
			take_word(&declaration, word);
			continue;
		}
		declaration.stars += *text.text == '*';
		cpt_span_skip(&text, 1);
	}
	return declaration;
}

/* Compilers spell integers differently in BTF: GCC's way comes first, and then Clang's. */
static struct kernel_type find_integer(struct kernel_types *types,
				       const struct declaration *declaration)
{
	static const char *const names[][2][2] = {
		{ { "char", "char" }, { "unsigned char", "unsigned char" } },
		{ { "short int", "short" }, { "short unsigned int", "unsigned short" } },
		{ { "int", "int" }, { "unsigned int", "unsigned int" } },
		{ { "long int", "long" }, { "long unsigned int", "unsigned long" } },
	};
	const char *const *name = names[__builtin_ctz(declaration->size)][declaration->is_unsigned];
	struct kernel_type found = kernel_type_named(types, name[0], BTF_KIND_INT);

	return found.btf ? found : kernel_type_named(types, name[1], BTF_KIND_INT);
}

int declared_type(struct kernel_types *types, struct cpt_span text, const char *at,
		  struct kernel_type *found, struct cpt_error *error)
{
	struct declaration declaration = parse(text);
	struct kernel_type base = {};
	struct btf *btf;
	int id;

	if (declaration.name.len) {
		auto_string name = xstrndup(declaration.name.text, declaration.name.len);

		base = kernel_type_named(types, name, declaration.kind);
	} else if (declaration.size) {
		base = find_integer(types, &declaration);
	}
	if ((declaration.name.len || declaration.size) && !base.btf) {
		struct cpt_nearest nearest = {
			.typed = declaration.name.len ? declaration.name : text,
		};

		if (types->of_program)
			return cpt_refuse(error, -ENOENT, at,
					  "the file has no DWARF for a type '%.*s', or has several that differ; check the name, and its debug symbols",
					  CPT_QUOTE(nearest.typed));
		cpt_error_set(error, at, "BTF has no type '%.*s'", CPT_QUOTE(nearest.typed));
		kernel_types_consider(types, declaration.kind, "", &nearest);
		cpt_nearest_suggest(&nearest, "", error);
		cpt_error_add(error, "; if it is a module's, load that module");
		return -ENOENT;
	}
	/* BTF has only those pointers that the kernel's code happens to use. */
	btf = kernel_types_extend(types, base.btf);
	id = base.id;
	while (id >= 0 && declaration.stars--)
		id = btf__add_ptr(btf, id);
	*found = (struct kernel_type){ must_have(id >= 0 ? btf : NULL), id };
	return 0;
}
