/* SPDX-License-Identifier: GPL-2.0 */
/* The members of json-c's objects as a snapshot's types. One of another type fails the scanner. */
#ifndef CPUTRACE_MODEL_READ_MEMBERS_H
#define CPUTRACE_MODEL_READ_MEMBERS_H

#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "scanner.h"
#include "snapshot.h"

static inline struct lh_entry *first_member(struct json_object *object)
{
	return object ? lh_table_head(json_object_get_object(object)) : NULL;
}

#define name_of(entry) ((const char *)lh_entry_k(entry))
#define value_of(entry) ((struct json_object *)lh_entry_v(entry))

/* NULL if @value is null or of another type; the last is a failure. */
static inline struct json_object *to_type(struct scanner *in, struct json_object *value,
					  const char *name, enum json_type type)
{
	if (!value || json_object_is_type(value, type))
		return value;
	scanner_fail(in, "\"%s\" must be of type %s", name, json_type_to_name(type));
	return NULL;
}

/* As to_type(), and NULL if the member is absent. */
static inline struct json_object *member(struct scanner *in, struct json_object *object,
					 const char *name, enum json_type type)
{
	return to_type(in, json_object_object_get(object, name), name, type);
}

static inline __int128 to_number(struct scanner *in, struct json_object *value, const char *name)
{
	if (!value)
		return 0;
	if (json_object_is_type(value, json_type_int)) {
		int64_t number = json_object_get_int64(value);

		return number < 0 ? number : (__int128)json_object_get_uint64(value);
	}
	/* Tools such as jq rewrite large integers with an exponent. */
	if (json_object_is_type(value, json_type_double)) {
		double number = json_object_get_double(value);

		if (number >= -0x1p63 && number < 0x1p64 && number == floor(number))
			return number;
	}
	scanner_fail(in, "\"%s\" must be a whole number of up to 64 bits", name);
	return 0;
}

static inline uint64_t to_count(struct scanner *in, struct json_object *value, const char *name)
{
	__int128 number = to_number(in, value, name);

	if (number < 0)
		scanner_fail(in, "\"%s\" must not be negative", name);
	return number;
}

static inline __int128 get_number(struct scanner *in, struct json_object *object, const char *name)
{
	return to_number(in, json_object_object_get(object, name), name);
}

static inline uint64_t get_count(struct scanner *in, struct json_object *object, const char *name)
{
	return to_count(in, json_object_object_get(object, name), name);
}

static inline bool is_null(struct json_object *object, const char *name)
{
	struct json_object *value;

	return json_object_object_get_ex(object, name, &value) && !value;
}

static inline bool get_flag(struct scanner *in, struct json_object *object, const char *name)
{
	return json_object_get_boolean(member(in, object, name, json_type_boolean));
}

static inline const char *intern_raw(struct snapshot *snap, const char *escaped)
{
	auto_string raw = strchr(escaped, '\\') ? unescape_text(escaped) : NULL;

	return snapshot_intern(snap, raw ?: escaped);
}

static inline const char *to_text(struct scanner *in, struct snapshot *snap,
				  struct json_object *value, const char *name)
{
	if (json_object_is_type(value, json_type_string))
		return intern_raw(snap, json_object_get_string(value));
	scanner_fail(in, "\"%s\" must hold strings", name);
	return "";
}

static inline const char *get_text(struct scanner *in, struct snapshot *snap,
				   struct json_object *object, const char *name)
{
	struct json_object *value = member(in, object, name, json_type_string);

	return value ? to_text(in, snap, value, name) : NULL;
}

static inline bool room_for_name(struct scanner *in, size_t nr_names)
{
	if (nr_names >= SNAP_NAMES_MAX)
		scanner_fail(in, "more than %d keys, values or reasons in one event",
			     SNAP_NAMES_MAX);
	return !in->failed;
}

#endif
