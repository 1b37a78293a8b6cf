// SPDX-License-Identifier: GPL-2.0
#include "stats.h"

#include <stdlib.h>
#include <string.h>

#include "base/util.h"

void books_add_cpu(struct books *books, uint32_t cpu)
{
	books->cpus = xreallocarray(books->cpus, cpu + 1, sizeof(*books->cpus));
	memset(books->cpus + books->nr_cpus, 0, (cpu + 1 - books->nr_cpus) * sizeof(*books->cpus));
	books->nr_cpus = cpu + 1;
}

void books_close(struct books *books, struct snap_event *event)
{
	event->hits += books->hits;
	event->filtered += books->filtered;
	event->count += books->count;
	for (size_t cpu = 0; cpu < books->nr_cpus; cpu++) {
		if (books->cpus[cpu])
			snap_event_add_cpu(event, cpu, books->cpus[cpu]);
	}
	free(books->cpus);
	*books = (struct books){ 0 };
}
