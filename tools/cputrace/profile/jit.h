/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Follows the maps of running JIT compilers. Their lines have no times, so code that is replaced
 * can keep its name only if the rows are read soon after the replacement is seen.
 * The caller serializes these calls with all other use of @images.
 */
#ifndef CPUTRACE_PROFILE_JIT_H
#define CPUTRACE_PROFILE_JIT_H

#include "symbol/image.h"

#define JIT_PERIOD_MS 20

enum jit_state { JIT_NONE, JIT_RUNNING, JIT_REPLACED };

/* Opens and reads a map as soon as its process has generated code. @is_old: that was long ago. */
void jit_follow(struct image *image, bool is_old);
/* Reads what the maps have gained, and says the most that any has to. For each JIT_PERIOD_MS. */
enum jit_state jit_poll(struct images *images);
/*
 * Around the naming of an interval. With @is_prompt, intervals end at JIT_REPLACED, so a fresh
 * replacement belongs to the next. Any other takes effect first, marked as SYMBOL_REPLACES.
 */
void jit_begin_naming(struct images *images, bool is_prompt);
void jit_end_naming(struct images *images);

#endif
