/* SPDX-License-Identifier: GPL-2.0 */
/* The DWARF of a program or library: its functions by offset, and its types by name. */
#ifndef CPUTRACE_NAMES_DWARF_FILE_H
#define CPUTRACE_NAMES_DWARF_FILE_H

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/index.h"
#include "symbol/elf_file.h"

/* A damaged file can nest anything in itself, so every descent stops at this depth. */
#define DWARF_DEPTH_MAX 32

/**
 * struct dwarf_file - an open file, for one thread; its entries last until it is closed
 * @path: of the program or library
 * @machine: as in ELF's header; EM_NONE for a 32-bit file
 * @dwarf: from that file or its separate debug file; NULL if there is none
 */
struct dwarf_file {
	char *path;
	int machine;
	Dwarf *dwarf;
	/* private: */
	struct elf_file file, debug;
	struct hash_index definitions;	/* the outcome of each search of the whole file */
};

/* Always gives a file, to be closed. */
struct dwarf_file *dwarf_file_open(const char *path);
void dwarf_file_close(struct dwarf_file *file);

/* Finds the function whose code is at @offset in the file, and the @address of that. */
bool dwarf_file_function(const struct dwarf_file *file, uint64_t offset, Dwarf_Die *function,
			 Dwarf_Addr *address);
/*
 * Finds a type in the unit of @near, which may be all zeros, or else the one that all units agree
 * on. @tag is that of a structure, a union, an enum or a typedef; a class is a structure.
 */
bool dwarf_file_type(struct dwarf_file *file, Dwarf_Die *near, int tag, const char *name,
		     Dwarf_Die *type);
/* Replaces a type that is only declared with its definition. False if there is none, or several. */
bool dwarf_file_define(struct dwarf_file *file, Dwarf_Die *type);

/* Declares @child, each entry directly below @parent. */
#define for_each_child(child, parent) \
	for (Dwarf_Die child##_, *child = dwarf_child(parent, &child##_) ? NULL : &child##_; \
	     child; child = dwarf_siblingof(child, child) ? NULL : child)

/* These also look in the entries that @die completes. The first is false for void. */
bool die_type(Dwarf_Die *die, Dwarf_Die *type);
bool die_flag(Dwarf_Die *die, unsigned int attribute);
/* False if the attribute is missing, or is no constant. */
bool die_number(Dwarf_Die *die, unsigned int attribute, Dwarf_Word *number);
/* Whether @type is a union of pointers such as connect() takes, whose members GCC leaves out. */
bool die_is_transparent_union(Dwarf_Die *type);
/* Whether @die takes room in its structure: a member that is not static, or a base class. */
bool die_is_stored(Dwarf_Die *die);
/* Where such a one starts. False if only the running program knows. */
bool die_bit_offset(Dwarf_Die *member, Dwarf_Word *offset);
/* The number of elements in one dimension of an array, 0 if it is open. False if it varies. */
bool die_count(Dwarf_Die *subrange, Dwarf_Word *count);

#endif
