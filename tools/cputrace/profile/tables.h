/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the module the unwind tables of files, with which it walks user stacks. */
#ifndef CPUTRACE_PROFILE_TABLES_H
#define CPUTRACE_PROFILE_TABLES_H

#include "symbol/image.h"

/**
 * struct tables - a connection for giving tables
 * @device: the module's, or -1 once it has refused all tables
 * @held: descriptors that keep the tables of a program that is about to start
 * @nr_held: the length of @held
 * @warned: of a table that the module refused
 *
 * The caller serializes its use, from tables_open() to tables_close().
 */
struct tables {
	int device;
	int *held;
	size_t nr_held;
	bool warned;
};

void tables_open(struct tables *tables);
void tables_close(struct tables *tables);

/* The table of the file in @mapping, which lasts as long as @image. Gives its inode, or 0. */
ino_t tables_give_mapped(struct tables *tables, struct image *image, const struct change *mapping);
/* The tables of @program, as it was typed, and of its interpreter and libraries. */
void tables_give_program(struct tables *tables, const char *program);

#endif
