// SPDX-License-Identifier: GPL-2.0
#include "key.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#define WORD		sizeof(uint64_t)
#define LENGTH_SHIFT	8

/* A part is a word with its type and its length in bytes, and then those bytes. */
enum part_type {
	PART_FAULT, PART_UNSIGNED, PART_SIGNED, PART_HEX, PART_TEXT, PART_CUT_TEXT, PART_BYTES,
	PART_IP, PART_FUNCTION, PART_STACK,
};

static size_t words_for(size_t length)
{
	return (length + WORD - 1) / WORD;
}

static inline void add_part(struct key *key, enum part_type type, const void *bytes, size_t length)
{
	uint64_t *part = key->words + key->nr_words;

	part[words_for(length)] = 0;
	part[0] = type | length << LENGTH_SHIFT;
	memcpy(part + 1, bytes, length);
	key->nr_words += 1 + words_for(length);
}

static void add_symbol_offset(struct key *key, const struct hit *hit, uint64_t address)
{
	const struct symbol *symbol = hit_kernel_symbol(hit, address);
	bool in_module = symbol->image->kind == IMAGE_MODULE;
	char text[CPT_STRING_MAX];

	if (symbol == &unmapped_symbol || symbol->flags & SYMBOL_UNNAMED) {
		add_part(key, PART_HEX, &address, WORD);
		return;
	}
	snprintf(text, sizeof(text), "%s+0x%" PRIx64 "/0x%" PRIx64 "%s%s", symbol->name,
		 address - symbol->start, MIN(symbol->end, symbol->image->end) - symbol->start,
		 in_module ? " " : "", in_module ? symbol->image->name : "");
	add_part(key, PART_TEXT, text, strlen(text));
}

/* @leaf is NULL for a number that was computed. */
static void add_number(struct key *key, const struct cpt_type *type, const struct value *leaf,
		       const struct hit *hit, uint64_t number)
{
	const struct function *function;
	uint32_t address;

	switch (type->style) {
	case CPT_STYLE_PLAIN:
		if (type->grouping)
			number = cpt_key_group(type, number);
		add_part(key, type->is_signed ? PART_SIGNED : PART_UNSIGNED, &number, WORD);
		break;
	case CPT_STYLE_IP:
		/* In the recorded memory it is in network order. */
		address = hit->sample.swap ? bswap_32(number) : number;
		add_part(key, PART_IP, &address, sizeof(address));
		break;
	case CPT_STYLE_SYMBOL_OFFSET:
		add_symbol_offset(key, hit, number);
		break;
	default:
		function = cpt_is_symbol(type) ? value_function(leaf, hit, number) : NULL;
		if (function)
			add_part(key, PART_FUNCTION, &function, sizeof(struct function *));
		else
			add_part(key, PART_HEX, &number, WORD);
	}
}

static void add_bytes(struct key *key, const struct value *value, struct cpt_span bytes)
{
	enum part_type type = value->type.style == CPT_STYLE_IP ? PART_IP : PART_BYTES;

	if (type == PART_IP)
		bytes = cpt_ip_within(bytes);
	if (value->type.shape == CPT_STRING)
		type = bytes.len > CPT_STRING_MAX ? PART_CUT_TEXT : PART_TEXT;
	add_part(key, type, bytes.text, bytes.len > CPT_STRING_MAX ? CPT_STRING_MAX : bytes.len);
}

static void add_user_symbol(struct key *key, const struct value *value, const struct hit *hit)
{
	const struct function *function;
	char text[CPT_STRING_MAX];
	u64 address;

	if (!value_number(value, hit, &address)) {
		add_part(key, PART_FAULT, "", 0);
		return;
	}
	function = user_function(hit, address);
	if (function)
		add_part(key, PART_FUNCTION, &function, sizeof(struct function *));
	else
		add_part(key, PART_TEXT, text, snprintf(text, sizeof(text), CPT_USER_ADDRESS_FORMAT,
							address, (u64)hit->sample.pid));
}

static void add_stack(struct key *key, const struct value *value, const struct hit *hit)
{
	size_t depth = hit_stack(hit, value->op == VALUE_USTACK ? FRAMES_USER : FRAMES_KERNEL,
				 key->frames);

	add_part(key, PART_STACK, key->frames,
		 (depth < CPT_FRAMES_MAX ? depth : CPT_FRAMES_MAX) * sizeof(struct function *));
}

void key_add(struct key *key, const struct evaluation *evaluation)
{
	const struct cpt_expr *tree = &evaluation->expressions[CPT_BEGIN]->tree;
	enum cpt_side side = tree->type.at_end ? CPT_END : CPT_BEGIN;
	const struct expression *own = evaluation->expressions[side];
	const struct value *leaf = cpt_expr_is_leaf(&own->tree) ? own->leaves : NULL;
	const struct cpt_type *type = &own->tree.type;
	const struct hit *hit = evaluation->hits[side];
	struct cpt_span bytes;
	u64 number;

	if (type->shape == CPT_NUMBER && evaluate(evaluation, &number))
		add_number(key, type, leaf, hit, number);
	else if (type->style == CPT_STYLE_USER_SYMBOL)
		add_user_symbol(key, own->leaves, hit);
	else if (cpt_is_stack(type))
		add_stack(key, own->leaves, hit);
	else if (type->shape != CPT_NUMBER && value_bytes(own->leaves, hit, &bytes))
		add_bytes(key, own->leaves, bytes);
	else
		add_part(key, PART_FAULT, "", 0);
}

static char *bytes_text(const uint8_t *bytes, size_t length)
{
	char *text = xcalloc(2 * length + 1, 1);

	for (size_t i = 0; i < length; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

static char *address_text(const uint8_t *bytes, size_t length)
{
	char text[INET6_ADDRSTRLEN];

	if (length == CPT_IPV4_SIZE || length == CPT_IPV6_SIZE)
		inet_ntop(length == CPT_IPV4_SIZE ? AF_INET : AF_INET6, bytes, text, sizeof(text));
	else if (length == CPT_FAMILY_SIZE)
		cpt_family_label(text, sizeof(text), (const char *)bytes);
	else
		return bytes_text(bytes, length);
	return xstrdup(text);
}

static const struct function *function_at(const uint64_t *payload, size_t index)
{
	const struct function *function;

	memcpy(&function, (const char *)payload + index * sizeof(struct function *),
	       sizeof(struct function *));
	return function;
}

static char *part_text(enum part_type type, const uint64_t *payload, size_t length)
{
	switch (type) {
	case PART_HEX:
		return xasprintf("0x%" PRIx64, *payload);
	case PART_TEXT:
	case PART_CUT_TEXT:
		return xasprintf("%.*s%s", (int)length, (const char *)payload,
				 type == PART_CUT_TEXT ? "...(cut)" : "");
	case PART_BYTES:
		return bytes_text((const uint8_t *)payload, length);
	case PART_IP:
		return address_text((const uint8_t *)payload, length);
	case PART_FUNCTION:
		return xstrdup(function_at(payload, 0)->frame);
	default:
		return xstrdup("(fault)");
	}
}

/* Its text or its array of frames is to be freed. */
static struct snap_key decode_part(enum part_type type, const uint64_t *payload, size_t length)
{
	struct snap_key key = { .type = SNAP_KEY_NUMBER };

	if (type == PART_SIGNED) {
		key.number = (int64_t)*payload;
	} else if (type == PART_UNSIGNED) {
		key.number = *payload;
	} else if (type == PART_STACK) {
		key.type = SNAP_KEY_STACK;
		key.nr_frames = length / sizeof(struct function *);
		key.frames = xcalloc(key.nr_frames + 1, sizeof(*key.frames));
		for (size_t i = 0; i < key.nr_frames; i++)
			key.frames[i] = function_at(payload, i)->frame;
	} else {
		key.type = SNAP_KEY_TEXT;
		key.text = part_text(type, payload, length);
	}
	return key;
}

struct snap_row *key_row(struct snap_event *event, const uint64_t *words)
{
	struct snap_key keys[CPT_KEYS_MAX] = { 0 };
	size_t count = event->nr_keys;
	struct snap_row *row;

	for (size_t i = 0; i < count; i++) {
		size_t length = words[0] >> LENGTH_SHIFT;

		keys[i] = decode_part((uint8_t)words[0], words + 1, length);
		words += 1 + words_for(length);
	}
	row = snap_event_row(event, keys, 0);
	for (size_t i = 0; i < count; i++) {
		if (keys[i].type == SNAP_KEY_TEXT)
			free((char *)keys[i].text);
		if (keys[i].type == SNAP_KEY_STACK)
			free(keys[i].frames);
	}
	return row;
}
