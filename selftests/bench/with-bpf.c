// SPDX-License-Identifier: GPL-2.0
/*
 * with-bpf OBJECT JOB COMMAND...
 *
 * Run a command with one job of rivals.bpf.c attached, then print "counted N".
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool belongs_to(const struct bpf_program *program, const char *job)
{
	const char *name = bpf_program__name(program);
	size_t length = strlen(job);

	return !strncmp(name, job, length) && (!name[length] || !strncmp(name + length, "__", 2));
}

/* The links last until this process ends. */
static struct bpf_object *attach_job(const char *path, const char *job)
{
	struct bpf_object *object = bpf_object__open(path);
	struct bpf_program *program;

	if (!object)
		err(1, "%s", path);
	bpf_object__for_each_program(program, object)
		bpf_program__set_autoload(program, belongs_to(program, job));
	if (bpf_object__load(object))
		err(1, "cannot load %s", job);
	bpf_object__for_each_program(program, object) {
		if (belongs_to(program, job) && !bpf_program__attach(program))
			err(1, "cannot attach %s", bpf_program__name(program));
	}
	return object;
}

static unsigned long long sum_counts(const struct bpf_map *map)
{
	int fd = bpf_map__fd(map), cpus = libbpf_num_possible_cpus();
	unsigned long long *counts = calloc(cpus, bpf_map__value_size(map)), sum = 0;
	size_t words = bpf_map__value_size(map) / sizeof(*counts);
	void *key = malloc(bpf_map__key_size(map));

	if (!counts || !key)
		err(1, "out of memory");
	for (void *previous = NULL; !bpf_map_get_next_key(fd, previous, key); previous = key) {
		if (bpf_map_lookup_elem(fd, key, counts))
			err(1, "cannot read %s", bpf_map__name(map));
		for (int cpu = 0; cpu < cpus; cpu++)
			sum += counts[cpu * words];
	}
	free(key);
	free(counts);
	return sum;
}

static int count_record(void *count, void *record, size_t size)
{
	++*(unsigned long long *)count;
	return 0;
}

int main(int argc, char **argv)
{
	unsigned long long counted = 0;
	struct bpf_object *object;
	struct bpf_map *map;
	pid_t child;
	int status;

	if (argc < 4)
		errx(2, "usage: with-bpf OBJECT JOB COMMAND...");
	object = attach_job(argv[1], argv[2]);

	errno = posix_spawnp(&child, argv[3], NULL, NULL, argv + 3, environ);
	if (errno)
		err(1, "%s", argv[3]);
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", argv[3]);

	bpf_object__for_each_map(map, object) {
		if (bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_ARRAY ||
		    bpf_map__type(map) == BPF_MAP_TYPE_PERCPU_HASH)
			counted += sum_counts(map);
		if (bpf_map__type(map) == BPF_MAP_TYPE_RINGBUF)
			ring_buffer__consume(ring_buffer__new(bpf_map__fd(map), count_record,
							      &counted, NULL));
	}
	printf("counted %llu\n", counted);
	return 0;
}
