/* SPDX-License-Identifier: GPL-2.0 */
/* A set of CPUs, from a list such as 0-3,8. */
#ifndef CPUTRACE_BASE_CPU_BITS_H
#define CPUTRACE_BASE_CPU_BITS_H

#include <stdint.h>

#include "lang/lex.h"

/* Above what any kernel supports. It also bounds what a file can make us allocate. */
#define CPUS_MAX 16384
#define CPUS_PER_WORD (8 * sizeof(long))

/**
 * struct cpu_bits - a set of CPUs
 * @words: a bit for each CPU
 * @count: the bits that are set
 *
 * It is read-only once parsed, and its owner frees it.
 */
struct cpu_bits {
	unsigned long words[CPUS_MAX / CPUS_PER_WORD];
	unsigned int count;
};

/* Returns 0, or a negative errno with @error. Either way the set is to be freed. */
int cpu_bits_parse(struct cpu_bits **cpus, struct cpt_span list, struct cpt_error *error);
bool cpu_bits_has(const struct cpu_bits *cpus, uint64_t cpu);

#endif
