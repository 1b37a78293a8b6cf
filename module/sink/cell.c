// SPDX-License-Identifier: GPL-2.0
/* From the words of a key to what a reader sees. */
#include <linux/in.h>
#include <linux/in6.h>

#include "cell.h"

#define CUT_MARK "...(cut)"

/* Equal names get the same pointer. Gives NULL without memory. */
static const char *name_address(struct cpt_namer *namer, u64 address, bool with_offset)
{
	const u64 key[] = { address, with_offset };
	struct cpt_term *known, *name;

	known = cpt_dictionary_get(&namer->by_address, namer->snapshot, key, sizeof(key));
	if (!known)
		return NULL;
	if (!known->value) {
		cpt_symbol_name(namer->text, address, with_offset);
		name = cpt_dictionary_get(&namer->by_name, namer->snapshot, namer->text,
					  strlen(namer->text) + 1);
		known->value = name ? name->key : NULL;
	}
	return known->value;
}

/*
 * Make keys that look alike equal: addresses become names, a task's name loses
 * its tail, and an unread string the place where it lies.
 */
int cpt_key_normalize(struct cpt_namer *namer, const struct cpt_keys *keys, u64 *words,
		      unsigned int nr_words)
{
	const u64 *end = words + nr_words;

	for (unsigned int nth = 0; words < end; nth++) {
		const struct cpt_value *value = &keys->values[cpt_key_column(keys, nth)];
		unsigned int len = cpt_key_words(value, words);

		if (value->is_padded_comm) {
			size_t used = strnlen((const char *)words, TASK_COMM_LEN);

			memset((char *)words + used, 0, TASK_COMM_LEN - used);
		}
		if (value->may_reread && (words[0] & CPT_KEY_FAULT))
			memset(words + 1, 0, (len - 1) * sizeof(*words));
		for (unsigned int i = cpt_key_has_header(value);
		     cpt_holds_addresses(value) && i < len; i++) {
			bool with_offset = value->style == CPT_STYLE_SYMBOL_OFFSET;

			words[i] = (unsigned long)name_address(namer, words[i], with_offset);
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

/* Gives the length in @out, or 0 if the bytes are neither an address nor a socket's. */
static size_t format_ip(char *out, size_t size, const void *bytes, size_t len)
{
	const struct sockaddr_in *socket = bytes;

	if (len == sizeof(struct in_addr))
		return scnprintf(out, size, "%pI4", bytes);
	if (len == sizeof(struct in6_addr))
		return scnprintf(out, size, "%pI6c", bytes);
	if (len >= sizeof(struct sockaddr_in6) &&
	    (socket->sin_family == AF_INET || socket->sin_family == AF_INET6))
		return scnprintf(out, size, "%pISc", bytes);
	return 0;
}

/* For text that is not in the key as it stands. */
static int make_text(struct cpt_namer *namer, const struct cpt_value *value, const void *bytes,
		     size_t len, bool is_cut, struct cpt_cell *cell)
{
	char *text = namer->text;
	size_t used = 0;

	BUILD_BUG_ON(sizeof(namer->text) < 2 * CPT_STRING_MAX + sizeof(CUT_MARK));
	if (value->shape == CPT_STRING) {
		memcpy(text, bytes, len);
		used = len;
	} else if (value->style == CPT_STYLE_IP) {
		used = format_ip(text, sizeof(namer->text), bytes, len);
	}
	if (!used)
		for (size_t i = 0; i < len; i++)
			used += scnprintf(text + used, 3, "%02x", ((const u8 *)bytes)[i]);
	if (is_cut)
		used += strscpy(text + used, CUT_MARK, sizeof(CUT_MARK));

	*cell = text_cell(cpt_snapshot_copy(namer->snapshot, text, used), used);
	return cell->text ? 0 : -ENOMEM;
}

static int make_number(struct cpt_namer *namer, const struct cpt_value *value, const u64 *word,
		       struct cpt_cell *cell)
{
	const char *name = (const char *)(unsigned long)*word;

	if (value->style == CPT_STYLE_IP)
		return make_text(namer, value, word, sizeof(struct in_addr), false, cell);
	if (cpt_value_is_symbol(value))
		*cell = text_cell(name, strlen(name));
	else if (value->style == CPT_STYLE_HEX)
		*cell = (struct cpt_cell){ CPT_CELL_ADDRESS, .number = *word };
	else
		*cell = (struct cpt_cell){ value->is_signed ? CPT_CELL_SIGNED : CPT_CELL_UNSIGNED,
					   .number = *word };
	return 0;
}

static int make_cell(struct cpt_namer *namer, const struct cpt_value *value, const u64 *words,
		     struct cpt_cell *cell)
{
	u64 header = cpt_key_has_header(value) ? *words++ : 0;
	unsigned int len = header & CPT_KEY_LEN_MASK;
	const char *text = (const char *)words;

	if (header & CPT_KEY_FAULT)
		*cell = text_cell("(fault)", strlen("(fault)"));
	else if (value->shape == CPT_NUMBER)
		return make_number(namer, value, words, cell);
	else if (value->shape == CPT_STACK)
		*cell = (struct cpt_cell){ CPT_CELL_STACK, len, .names = (const void *)words };
	else if (value->shape == CPT_USTACK)
		*cell = (struct cpt_cell){ CPT_CELL_USTACK, len, .addresses = words };
	else if (value->is_padded_comm)
		*cell = text_cell(text, strnlen(text, TASK_COMM_LEN));
	else if (value->shape == CPT_STRING && !(header & CPT_KEY_CUT))
		*cell = text_cell(text, len);
	else
		return make_text(namer, value, words, len, header & CPT_KEY_CUT, cell);
	return 0;
}

/*
 * @words are normalized and last as long as the snapshot. An open scope has no
 * values of the end yet, and those cells stay null.
 */
int cpt_key_to_cells(struct cpt_namer *namer, const struct cpt_keys *keys, const u64 *words,
		     unsigned int nr_words, struct cpt_result_row *row)
{
	const u64 *end = words + nr_words;
	int err = 0;

	row->cells = cpt_snapshot_alloc(namer->snapshot, keys->count * sizeof(*row->cells));
	if (!row->cells)
		return -ENOMEM;
	for (unsigned int nth = 0; !err && words < end; nth++) {
		unsigned int column = cpt_key_column(keys, nth);
		const struct cpt_value *value = &keys->values[column];

		if (value->shape == CPT_USTACK)
			row->ustack_pid = words[0] >> CPT_KEY_PID_SHIFT;
		err = make_cell(namer, value, words, &row->cells[column]);
		words += cpt_key_words(value, words);
	}
	return err;
}

void cpt_namer_free(struct cpt_namer *namer)
{
	cpt_dictionary_free(&namer->by_address);
	cpt_dictionary_free(&namer->by_name);
}
