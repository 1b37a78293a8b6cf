/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the symbols of an image, and refuses those of another build. */
#ifndef CPUTRACE_SYMBOL_LOAD_H
#define CPUTRACE_SYMBOL_LOAD_H

#include "image.h"

/* Fills image->table, or warns and leaves it empty. The caller holds images->lock. */
void image_load(struct image *image);
/* These fill the members that they name, under the same lock, and leave warnings to that one. */
void image_load_functions(struct image *image);
void image_load_source(struct image *image);
void image_load_unwind_table(struct image *image);

#endif
