/* SPDX-License-Identifier: GPL-2.0 */
/* What perf notes about a recording beside its records. */
#ifndef CPUTRACE_PERFDATA_FEATURES_H
#define CPUTRACE_PERFDATA_FEATURES_H

#include "symbol/build_id.h"
#include "event.h"

struct perf_build_id {
	char *path;
	struct build_id id;
	bool of_kernel;		/* and not of one of its modules */
};

/* The text of one tracepoint's `format` file. */
struct perf_format {
	char *system, *text;
	char *name;		/* "system:name" */
	uint64_t id;
};

/* All zeros is an empty set; what the file does not have stays NULL or 0. */
struct perf_features {
	char *hostname, *os_release, *perf_version, *arch, *cpu_description, *cpu_id, *command;
	uint32_t cpus_available, cpus_online;
	uint64_t memory_kb;
	uint32_t zstd_level;
	bool directory;

	struct perf_build_id *build_ids;
	size_t nr_build_ids;
	struct perf_format *formats;
	size_t nr_formats;
	unsigned int long_size;		/* in the kernel that the formats describe */
};

bool perf_feature_is_known(uint64_t feature);
/* False if @body is malformed. Whatever came before the fault is kept. */
bool perf_features_read(struct perf_features *features, struct perf_events *events,
			uint64_t feature, struct cursor body);
bool perf_features_add_build_id(struct perf_features *features, const struct perf_record *record);
/* NULL unless @event is a tracepoint whose format was recorded. */
const struct perf_format *perf_features_format(const struct perf_features *features,
					       const struct perf_event *event);
void perf_features_release(struct perf_features *features);

#endif
