// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "session.h"
#include "snapshot.h"

static size_t string_length(const char *quoted)
{
	size_t i = 1;

	while (quoted[i] && quoted[i] != '"')
		i += quoted[i] == '\\' && quoted[i + 1] ? 2 : 1;
	return i + !!quoted[i];
}

static bool is_huge(const char *token, size_t size)
{
	static const char largest[] = "9223372036854775807";

	if (strspn(token, "0123456789") != size)
		return false;
	return size == strlen(largest) ? strncmp(token, largest, size) > 0 : size > strlen(largest);
}

/* jansson has no unsigned integers. */
static json_t *parse_with_huge_numbers(const char *text, json_error_t *error)
{
	char *quoted = calloc(2, strlen(text) + 1);
	char *end = quoted;
	json_t *parsed;

	if (!quoted)
		abort();
	while (*text) {
		size_t size = *text == '"' ? string_length(text) : strspn(text, "-.0123456789");

		if (is_huge(text, size))
			end += sprintf(end, "\"%.*s\"", (int)size, text);
		else
			end = mempcpy(end, text, size ?: 1);
		text += size ?: 1;
	}
	parsed = json_loads(quoted, JSON_REJECT_DUPLICATES, error);
	free(quoted);
	return parsed;
}

static json_t *parse_json(const char *text)
{
	json_error_t error;
	json_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES, &error);

	if (!parsed && json_error_code(&error) == json_error_numeric_overflow)
		parsed = parse_with_huge_numbers(text, &error);
	if (!parsed)
		fail("bad JSON at byte %d: %s", error.position, error.text);
	return parsed;
}

json_t *parse_snapshot(const char *text, bool exact)
{
	json_t *snapshot = parse_json(text);

	check_invariants(snapshot, exact);
	return snapshot;
}

json_t *dump(int session, const char *arguments)
{
	const char *text = ask(session, format("dump json %s", arguments));
	const char *words = format(" %s ", arguments);

	/* There, rows are the scopes that "open" counts, not those in "count". */
	if (has(words, " open "))
		return parse_json(text);
	return parse_snapshot(text, has(words, " reset "));
}

json_t *finish(int session)
{
	command(session, "stop");
	return dump(session, "");
}

json_t *finish_one(int session)
{
	json_t *snapshot = finish(session);

	if (length(snapshot, "events") != 1)
		fail("expected one event, got: %s", event_names(snapshot));
	return lookup(snapshot, "events/0");
}

json_t *peek(int session, const char *name)
{
	return event(dump(session, name), name);
}

long long count_now(int session, const char *name)
{
	json_t *snapshot = dump(session, name);
	long long result = count(event(snapshot, name));

	json_decref(snapshot);
	return result;
}

json_t *event(const json_t *snapshot, const char *name)
{
	json_t *item;
	size_t i;

	json_array_foreach(lookup(snapshot, "events"), i, item)
		if (!strcmp(string(item, "name"), name))
			return item;
	fail("no event is named %s", name);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *sorted_list(const json_t *array, const char *(*describe)(const json_t *))
{
	size_t size = json_array_size(array);
	char **words = calloc(size + 1, sizeof(*words));
	const char *list = "";

	if (!words)
		abort();
	for (size_t i = 0; i < size; i++)
		words[i] = strdup(describe(json_array_get(array, i)));
	qsort(words, size, sizeof(*words), compare_strings);
	for (size_t i = 0; i < size; i++) {
		list = format("%s%s%s", list, i ? " " : "", words[i]);
		free(words[i]);
	}
	free(words);
	/* Tests compare two lists, and making the second would recycle the first. */
	return repeat(list, 1);
}

static const char *describe_event(const json_t *event)
{
	return string(event, "name");
}

const char *event_names(const json_t *snapshot)
{
	return sorted_list(lookup(snapshot, "events"), describe_event);
}

json_t *lookup(const json_t *object, const char *path)
{
	for (;;) {
		size_t size = strcspn(path, "/");
		json_t *member = json_is_array(object) ? json_array_get(object, atoi(path)) :
							 json_object_getn(object, path, size);

		if (!member || !path[size])
			return member;
		object = member;
		path += size + 1;
	}
}

static noreturn void fail_to_find(const json_t *object, const char *path, const char *type)
{
	fail("no %s at %s in %.1500s", type, path,
	     object ? json_dumps(object, JSON_ENCODE_ANY) : "nothing");
}

long long number(const json_t *object, const char *path)
{
	const json_t *member = lookup(object, path);

	if (!json_is_integer(member))
		fail_to_find(object, path, "integer");
	return json_integer_value(member);
}

double real(const json_t *object, const char *path)
{
	const json_t *member = lookup(object, path);

	if (!json_is_number(member))
		fail_to_find(object, path, "number");
	return json_number_value(member);
}

const char *string(const json_t *object, const char *path)
{
	const json_t *member = lookup(object, path);

	if (!json_is_string(member))
		fail_to_find(object, path, "string");
	return json_string_value(member);
}

int length(const json_t *object, const char *path)
{
	const json_t *member = lookup(object, path);

	if (json_is_object(member))
		return json_object_size(member);
	if (!json_is_array(member))
		fail_to_find(object, path, "array");
	return json_array_size(member);
}

long long count(const json_t *event_or_row)
{
	return number(event_or_row, "count");
}

long long on_cpu(const json_t *event, int cpu)
{
	return number(event, format("cpus/%d", cpu));
}

long long lost(const json_t *event, const char *reason)
{
	return json_integer_value(lookup(event, format("lost/%s", reason)));
}

long long lost_in_all(const json_t *event)
{
	const json_t *amount;
	long long total = 0;
	const char *reason;

	json_object_foreach(lookup(event, "lost"), reason, amount)
		total += json_integer_value(amount);
	return total;
}

static void print_key_part(FILE *out, const json_t *part)
{
	const json_t *frame;
	size_t i;

	if (json_is_integer(part))
		fprintf(out, "%lld", json_integer_value(part));
	else if (json_is_string(part))
		fputs(json_string_value(part), out);
	json_array_foreach(part, i, frame)
		fprintf(out, "%s%s", i ? ";" : "", json_string_value(frame));
}

const char *key_text(const json_t *row)
{
	json_t *key = lookup(row, "key");
	const char *name, *result;
	const json_t *part;
	int parts = 0;
	size_t size;
	char *text;
	FILE *out;

	if (json_is_null(key))
		return "(other)";
	out = open_memstream(&text, &size);
	json_object_foreach(key, name, part) {
		fputs(parts++ ? "," : "", out);
		print_key_part(out, part);
	}
	fclose(out);
	result = format("%s", text);
	free(text);
	return result;
}

json_t *nth_row(const json_t *event, int index)
{
	return json_array_get(json_object_get(event, "rows"), index);
}

json_t *find_row(const json_t *event, const char *key)
{
	/* The key may come from format(), which key_text() recycles. */
	const char *wanted = strdupa(key);
	json_t *candidate;

	for (int i = 0; (candidate = nth_row(event, i)); i++)
		if (!strcmp(key_text(candidate), wanted))
			break;
	return candidate;
}

json_t *row(const json_t *event, const char *key)
{
	const char *wanted = strdupa(key);
	json_t *found = find_row(event, wanted);

	if (!found)
		fail("no row \"%s\" among: %.2000s", wanted, rows(event));
	return found;
}

long long count_with(const json_t *event, const char *part)
{
	const char *wanted = strdupa(part);
	const json_t *candidate;
	long long total = 0;

	for (int i = 0; (candidate = nth_row(event, i)); i++)
		if (has(key_text(candidate), wanted))
			total += count(candidate);
	return total;
}

static const char *describe_row(const json_t *row)
{
	return format("%s=%lld", key_text(row), count(row));
}

const char *rows(const json_t *event)
{
	return sorted_list(lookup(event, "rows"), describe_row);
}
