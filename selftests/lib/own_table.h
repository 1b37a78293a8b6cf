/* SPDX-License-Identifier: GPL-2.0 */
/* For a static test that gives the module its own unwind table. It is built with own_table.mk. */
#ifndef SELFTESTS_OWN_TABLE_H
#define SELFTESTS_OWN_TABLE_H

#include <sys/auxv.h>
#include <sys/ioctl.h>

#include "harness.h"
#include "unwind/maker.h"

struct table {
	void *bytes;
	size_t size;
};

static inline int open_self(void)
{
	return must(open("/proc/self/exe", O_RDONLY), "this program");
}

static inline struct table own_table(void)
{
	struct table table;

	elf_version(EV_CURRENT);
	table.bytes = unwind_table_make(elf_begin(open_self(), ELF_C_READ, NULL), false,
					&table.size);
	return table;
}

/* Returns the descriptor that holds the table, or a negative errno. */
static inline int offer(int fd, struct table table)
{
	struct cpt_unwind_request request = { fd, table.size, (uintptr_t)table.bytes };
	int device = open_private(), held = ioctl(device, CPT_IOC_UNWIND_TABLE, &request);

	held = held < 0 ? -errno : held;
	close(device);
	return held;
}

static inline int give(int fd, struct table table)
{
	int held = offer(fd, table);

	skip_unless(held != -EOPNOTSUPP, "PREEMPT_RT needs Linux 6.12 for unwind tables");
	if (held < 0)
		fail("the table was refused: %s", strerror(-held));
	return held;
}

static inline void give_tables(void)
{
	Elf64_Ehdr *vdso = (Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size = vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr);
	struct table table;

	give(open_self(), own_table());
	table.bytes = unwind_table_make(elf_memory(memcpy(malloc(size), vdso, size), size), true,
					&table.size);
	give(CPT_UNWIND_VDSO, table);
}

/* The hits of an event whose walks had that end. */
static inline long long ends(const json_t *hits, const char *end)
{
	const json_t *each;
	long long total = 0;

	for (int i = 0; (each = nth_row(hits, i)); i++)
		if (lookup(each, "ustack_end") && !strcmp(string(each, "ustack_end"), end))
			total += count(each);
	return total;
}

#endif
