// SPDX-License-Identifier: GPL-2.0
#include "features.h"

#include <endian.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

#define BUILD_ID_FIELD_SIZE	24	/* the id, its size and padding */

static const char tracing_magic[] = "\x17\x08\x44tracing";

static void read_text(char **text, struct cursor *body)
{
	free(*text);
	*text = xstrdup(cursor_sized_string(body));
}

static void read_command(struct perf_features *features, struct cursor *body)
{
	uint32_t count = cursor_u32(body);
	size_t size;
	FILE *line;

	free(features->command);
	line = must_have(open_memstream(&features->command, &size));
	for (uint32_t i = 0; i < count && !body->overrun; i++)
		fprintf(line, "%s%s", i ? " " : "", cursor_sized_string(body));
	fclose(line);
}

/* The descriptions are in the order of the attrs. */
static void read_event_names(struct perf_events *events, struct cursor *body)
{
	uint32_t count = cursor_u32(body);
	uint32_t attr_size = cursor_u32(body);

	for (uint32_t i = 0; i < count && i < events->count && !body->overrun; i++) {
		uint32_t nr_ids;

		cursor_take(body, attr_size, 1);
		nr_ids = cursor_u32(body);
		perf_event_rename(&events->list[i], cursor_sized_string(body));
		cursor_take(body, nr_ids, sizeof(uint64_t));
	}
}

bool perf_features_add_build_id(struct perf_features *features, const struct perf_record *record)
{
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct cursor body = perf_record_body(record);
	struct perf_build_id *entry;
	const uint8_t *id;
	const char *path;

	cursor_u32(&body);
	id = cursor_take(&body, BUILD_ID_FIELD_SIZE, 1);
	path = cursor_string(&body);
	if (!id || body.overrun)
		return false;
	if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER)
		return true;

	entry = APPEND(features->build_ids, features->nr_build_ids);
	entry->path = xstrdup(path);
	entry->of_kernel = mode == PERF_RECORD_MISC_KERNEL && strstr(basename(path), "vmlinux") &&
			   !strstr(basename(path), ".ko");
	build_id_set(&entry->id, id,
		     record->misc & MISC_BUILD_ID_SIZE ? id[BUILD_ID_MAX] : BUILD_ID_MAX);
	return true;
}

static void read_build_ids(struct perf_features *features, struct cursor *body)
{
	struct perf_record record;

	while (body->left >= RECORD_HEADER_SIZE && !body->overrun) {
		perf_record_at(&record, body->at, body->swap);
		if (record.size < RECORD_HEADER_SIZE || !cursor_take(body, record.size, 1) ||
		    !perf_features_add_build_id(features, &record))
			body->overrun = true;
	}
}

/* The text begins "name: NAME\nID: NUMBER\n". */
static void identify_format(struct perf_format *format)
{
	const char *name = strchrnul(format->text, ' '), *id = strstr(format->text, "\nID: ");

	name += !!*name;
	format->name = xasprintf("%s:%.*s", format->system, (int)strcspn(name, "\n"), name);
	format->id = id ? strtoull(id + strlen("\nID: "), NULL, 10) : UINT64_MAX;
}

static void read_formats(struct perf_features *features, const char *system, struct cursor *body)
{
	for (uint32_t count = cursor_u32(body); count; count--) {
		struct cursor text = cursor_split(body, cursor_u64(body));
		struct perf_format *format;

		if (body->overrun)
			return;
		format = APPEND(features->formats, features->nr_formats);
		format->system = xstrndup(system, NAME_MAX);
		format->text = xstrndup((const char *)text.at, text.left);
		identify_format(format);
	}
}

static void read_tracing_data(struct perf_features *features, struct cursor *body)
{
	const uint8_t *magic = cursor_take(body, sizeof(tracing_magic) - 1, 1), *machine;

	cursor_string(body);			/* the version */
	machine = cursor_take(body, 2, 1);	/* big-endian or not, and the size of a long */
	if (!magic || !machine || memcmp(magic, tracing_magic, sizeof(tracing_magic) - 1)) {
		body->overrun = true;
		return;
	}
	body->swap = !!machine[0] != (BYTE_ORDER == BIG_ENDIAN);
	features->long_size = machine[1];
	cursor_u32(body);			/* the size of a page */
	for (int i = 0; i < 2; i++) {		/* header_page and header_event */
		cursor_string(body);
		cursor_take(body, cursor_u64(body), 1);
	}
	read_formats(features, "ftrace", body);
	for (uint32_t count = cursor_u32(body); count && !body->overrun; count--)
		read_formats(features, cursor_string(body), body);
}

bool perf_feature_is_known(uint64_t feature)
{
	return (feature >= FEATURE_TRACING_DATA && feature <= FEATURE_EVENT_DESC) ||
	       feature == FEATURE_DIR_FORMAT || feature == FEATURE_COMPRESSED;
}

bool perf_features_read(struct perf_features *features, struct perf_events *events,
			uint64_t feature, struct cursor body)
{
	char **const texts[] = {
		[FEATURE_HOSTNAME] = &features->hostname,
		[FEATURE_OSRELEASE] = &features->os_release,
		[FEATURE_VERSION] = &features->perf_version,
		[FEATURE_ARCH] = &features->arch,
		[FEATURE_CPUDESC] = &features->cpu_description,
		[FEATURE_CPUID] = &features->cpu_id,
	};

	/* Perf leaves a section empty when it has nothing to say, as of the model of some CPUs. */
	if (!body.left && feature != FEATURE_DIR_FORMAT)
		return true;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		read_tracing_data(features, &body);
		break;
	case FEATURE_BUILD_ID:
		read_build_ids(features, &body);
		break;
	case FEATURE_NRCPUS:
		features->cpus_available = cursor_u32(&body);
		features->cpus_online = cursor_u32(&body);
		break;
	case FEATURE_TOTAL_MEM:
		features->memory_kb = cursor_u64(&body);
		break;
	case FEATURE_CMDLINE:
		read_command(features, &body);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(events, &body);
		break;
	case FEATURE_DIR_FORMAT:
		features->directory = true;
		break;
	case FEATURE_COMPRESSED:
		cursor_take(&body, 2, sizeof(uint32_t));	/* version and method */
		features->zstd_level = cursor_u32(&body);
		break;
	default:
		if (feature < ARRAY_SIZE(texts) && texts[feature])
			read_text(texts[feature], &body);
	}
	return !body.overrun;
}

const struct perf_format *perf_features_format(const struct perf_features *features,
					       const struct perf_event *event)
{
	for (size_t i = 0; event->type == PERF_TYPE_TRACEPOINT && i < features->nr_formats; i++) {
		if (features->formats[i].id == event->config)
			return &features->formats[i];
	}
	return NULL;
}

void perf_features_release(struct perf_features *features)
{
	free(features->hostname);
	free(features->os_release);
	free(features->perf_version);
	free(features->arch);
	free(features->cpu_description);
	free(features->cpu_id);
	free(features->command);
	for (size_t i = 0; i < features->nr_build_ids; i++)
		free(features->build_ids[i].path);
	free(features->build_ids);
	for (size_t i = 0; i < features->nr_formats; i++) {
		free(features->formats[i].system);
		free(features->formats[i].text);
		free(features->formats[i].name);
	}
	free(features->formats);
	*features = (struct perf_features){ 0 };
}
