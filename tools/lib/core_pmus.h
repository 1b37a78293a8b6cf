/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The PMUs of a CPU with several kinds of core, such as cpu_core and cpu_atom.
 * A hardware event counts on one of them alone. The command includes this too.
 */
#ifndef LIBCPUTRACE_CORE_PMUS_H
#define LIBCPUTRACE_CORE_PMUS_H

#include <dirent.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CORE_PMUS_MAX 8
/* Below PATH_MAX, since the library runs on the small stacks of other programs. */
#define CORE_PMU_PATH_MAX 512
/* A generic event names its PMU by that PMU's type, in the upper half of its config. */
#define CORE_PMU_CONFIG(pmu) ((uint64_t)(pmu)->type << 32)

/**
 * struct core_pmu - the PMU of one kind of core
 * @name: such as cpu_atom
 * @type: for perf_event_attr
 * @cpus: the cores of that kind
 */
struct core_pmu {
	char name[64];
	uint32_t type;
	cpu_set_t cpus;
};

static inline FILE *core_pmu_open(const char *devices, const char *name, const char *file)
{
	char path[CORE_PMU_PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/%s/%s", devices, name, file);

	return length < (int)sizeof(path) ? fopen(path, "re") : NULL;
}

/* Only the PMU of a kind of core has the file "cpus", which holds a list such as 0-7,16. */
static inline bool core_pmu_read(struct core_pmu *pmu, const char *devices, const char *name)
{
	FILE *file = core_pmu_open(devices, name, "cpus");
	unsigned int first, last;
	bool known;

	if (!file)
		return false;
	CPU_ZERO(&pmu->cpus);
	while (fscanf(file, "%u", &first) == 1) {
		if (fscanf(file, "-%u", &last) != 1)
			last = first;
		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, &pmu->cpus);
		fgetc(file);
	}
	fclose(file);
	file = core_pmu_open(devices, name, "type");
	if (!file)
		return false;
	known = fscanf(file, "%u", &pmu->type) == 1;
	fclose(file);
	return known && snprintf(pmu->name, sizeof(pmu->name), "%s", name) < (int)sizeof(pmu->name);
}

/*
 * Fills @pmus in the order of their names, and returns their number: 0 unless
 * there are several. As for perf, SYSFS_PATH may name a folder in place of /sys.
 */
static inline int core_pmus_find(struct core_pmu pmus[CORE_PMUS_MAX])
{
	struct dirent **entries = NULL;
	int nr_entries, count = 0;
	char devices[CORE_PMU_PATH_MAX];

	snprintf(devices, sizeof(devices), "%s/bus/event_source/devices",
		 secure_getenv("SYSFS_PATH") ?: "/sys");
	nr_entries = scandir(devices, &entries, NULL, alphasort);
	for (int i = 0; i < nr_entries; i++) {
		if (count < CORE_PMUS_MAX)
			count += core_pmu_read(&pmus[count], devices, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return count > 1 ? count : 0;
}

#endif
