// SPDX-License-Identifier: GPL-2.0
/* From the words of a key to what a reader sees. */
#include "../value/stack.h"
#include "cell.h"

#define CUT_MARK "...(cut)"

/* Equal names get the same pointer. Gives NULL without memory. */
static const char *name_address(struct cpt_symbolizer *symbolizer, u64 address, bool with_offset)
{
	const u64 key[] = { address, with_offset };
	struct cpt_term *known, *name;

	known = cpt_dictionary_get(&symbolizer->by_address, symbolizer->snapshot, key, sizeof(key));
	if (!known)
		return NULL;
	if (!known->value) {
		cpt_symbol_name(symbolizer->text, address, with_offset);
		name = cpt_dictionary_get(&symbolizer->by_name, symbolizer->snapshot,
					  symbolizer->text, strlen(symbolizer->text) + 1);
		known->value = name ? name->key : NULL;
	}
	return known->value;
}

/* Of the @len words of one value, the place after the last kernel address. */
static unsigned int end_of_addresses(const struct cpt_type *type, const u64 *words,
				     unsigned int len)
{
	if (type->style == CPT_STYLE_USER_SYMBOL)
		return len > 1 && words[len - 1] == CPT_IN_KERNEL ? len - 1 : 0;
	return cpt_holds_addresses(type) ? len : 0;
}

/*
 * Make keys that look alike equal: addresses become names, an array loses
 * its tail, and an unread string the place where it lies.
 */
int cpt_key_normalize(struct cpt_symbolizer *symbolizer, const struct cpt_exprs *keys, u64 *words,
		      unsigned int nr_words)
{
	const u64 *end = words + nr_words;

	cpt_key_pad(keys, words, nr_words);
	for (unsigned int nth = 0; words < end; nth++) {
		const struct cpt_bound_expr *key = &keys->items[cpt_key_column(keys, nth)];
		unsigned int len = cpt_key_words(key, words);
		unsigned int named = end_of_addresses(&key->tree.type, words, len);

		if (cpt_key_may_reread(key) && (words[0] & CPT_KEY_FAULT))
			memset(words + 1, 0, (len - 1) * sizeof(*words));
		for (unsigned int i = key->has_header; i < named; i++) {
			bool with_offset = key->tree.type.style == CPT_STYLE_SYMBOL_OFFSET;

			words[i] = (unsigned long)name_address(symbolizer, words[i], with_offset);
			if (!words[i])
				return -ENOMEM;
		}
		words += len;
	}
	return 0;
}

static struct cpt_cell text_cell(const char *text, size_t len)
{
	return (struct cpt_cell){ CPT_CELL_TEXT, len, .text = text };
}

/* Gives the length in @out, or 0 if the bytes are neither an address nor a family. */
static size_t format_ip(char *out, size_t size, const void *bytes, size_t len)
{
	if (len == CPT_IPV4_SIZE)
		return scnprintf(out, size, "%pI4", bytes);
	if (len == CPT_IPV6_SIZE)
		return scnprintf(out, size, "%pI6c", bytes);
	return len == CPT_FAMILY_SIZE ? cpt_family_label(out, size, bytes) : 0;
}

/* Readers take text to end at a NUL, so that alone is spelt out here. */
static size_t format_text(char *out, const char *bytes, size_t len)
{
	size_t used = 0;

	for (size_t i = 0; i < len; i++) {
		if (!bytes[i])
			out[used++] = '\\';
		out[used++] = bytes[i] ?: '0';
	}
	return used;
}

/* For text that is not in the key as it stands. */
static int make_text(struct cpt_symbolizer *symbolizer, const struct cpt_type *type,
		     const void *bytes, size_t len, bool is_cut, struct cpt_cell *cell)
{
	const struct cpt_user_address *user = bytes;
	char *text = symbolizer->text;
	size_t used = 0;

	BUILD_BUG_ON(sizeof(symbolizer->text) < 2 * CPT_STRING_MAX + sizeof(CUT_MARK));
	if (type->shape == CPT_STRING || type->style == CPT_STYLE_TEXT)
		used = format_text(text, bytes, len);
	else if (type->style == CPT_STYLE_IP)
		used = format_ip(text, sizeof(symbolizer->text), bytes, len);
	else if (type->style == CPT_STYLE_USER_SYMBOL && user->pid == CPT_IN_KERNEL)
		used = scnprintf(text, sizeof(symbolizer->text), "%s", (const char *)user->address);
	else if (type->style == CPT_STYLE_USER_SYMBOL)
		used = scnprintf(text, sizeof(symbolizer->text), CPT_USER_ADDRESS_FORMAT,
				 user->address, user->pid);
	if (!used)
		for (size_t i = 0; i < len; i++)
			used += scnprintf(text + used, 3, "%02x", ((const u8 *)bytes)[i]);
	if (is_cut)
		used += strscpy(text + used, CUT_MARK, sizeof(CUT_MARK));

	*cell = text_cell(cpt_snapshot_copy(symbolizer->snapshot, text, used), used);
	return cell->text ? 0 : -ENOMEM;
}

static int make_number(struct cpt_symbolizer *symbolizer, const struct cpt_type *type,
		       const u64 *word, struct cpt_cell *cell)
{
	const char *name = (const char *)(unsigned long)*word;

	if (type->style == CPT_STYLE_IP)
		return make_text(symbolizer, type, word, CPT_IPV4_SIZE, false, cell);
	if (cpt_is_symbol(type))
		*cell = text_cell(name, strlen(name));
	else if (type->style == CPT_STYLE_HEX)
		*cell = (struct cpt_cell){ CPT_CELL_ADDRESS, .number = *word };
	else
		*cell = (struct cpt_cell){ type->is_signed ? CPT_CELL_SIGNED : CPT_CELL_UNSIGNED,
					   .number = *word };
	return 0;
}

static int make_cell(struct cpt_symbolizer *symbolizer, const struct cpt_bound_expr *key,
		     const u64 *words, struct cpt_cell *cell)
{
	const struct cpt_type *type = &key->tree.type;
	u64 header = key->has_header ? *words++ : 0;
	unsigned int len = header & CPT_KEY_LEN_MASK;
	const char *text = (const char *)words;

	if (header & CPT_KEY_FAULT)
		*cell = text_cell("(fault)", strlen("(fault)"));
	else if (type->shape == CPT_NUMBER)
		return make_number(symbolizer, type, words, cell);
	else if (type->shape == CPT_STACK)
		*cell = (struct cpt_cell){ CPT_CELL_STACK, len, .names = (const void *)words };
	else if (type->shape == CPT_USTACK)
		*cell = (struct cpt_cell){ CPT_CELL_USTACK, len, .addresses = words };
	else if (key->padded_size)
		*cell = text_cell(text, strnlen(text, key->padded_size));
	else if (type->shape == CPT_STRING && !(header & CPT_KEY_CUT))
		*cell = text_cell(text, len);
	else
		return make_text(symbolizer, type, words, len, header & CPT_KEY_CUT, cell);
	return 0;
}

/*
 * @words are normalized and last as long as the snapshot. An open scope has no
 * values of the end yet, and those cells stay null.
 */
int cpt_key_to_cells(struct cpt_symbolizer *symbolizer, const struct cpt_exprs *keys,
		     const u64 *words, unsigned int nr_words, struct cpt_result_row *row)
{
	const u64 *end = words + nr_words;
	int err = 0;

	row->cells = cpt_snapshot_alloc(symbolizer->snapshot, keys->count * sizeof(*row->cells));
	if (!row->cells)
		return -ENOMEM;
	for (unsigned int nth = 0; !err && words < end; nth++) {
		unsigned int column = cpt_key_column(keys, nth);
		const struct cpt_bound_expr *key = &keys->items[column];

		if (key->tree.type.shape == CPT_USTACK) {
			const union cpt_ustack_header header = { .word = words[0] };

			row->ustack_pid = header.pid;
			row->ustack_end = max_t(unsigned int, row->ustack_end, header.end);
			row->ustack_files += header.files;
		}
		err = make_cell(symbolizer, key, words, &row->cells[column]);
		words += cpt_key_words(key, words);
	}
	return err;
}

void cpt_symbolizer_free(struct cpt_symbolizer *symbolizer)
{
	cpt_dictionary_free(&symbolizer->by_address);
	cpt_dictionary_free(&symbolizer->by_name);
}
