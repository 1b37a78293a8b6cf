/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that are a pointer and a count. The macros evaluate their arguments more than once. */
#ifndef CPUTRACE_BASE_ARRAY_H
#define CPUTRACE_BASE_ARRAY_H

#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))

/* -1, 0 or 1, as qsort() and bsearch() want it. */
#define COMPARE(a, b) ({ __auto_type a_ = (a); __auto_type b_ = (b); (a_ > b_) - (a_ < b_); })

/* Adds a zeroed element to an array that only must_grow() allocates, and points to it. */
#define APPEND(array, count) \
	((array) = (array) && (count) & ((count) - 1) ? (array) :	\
		   must_grow(array, count, sizeof(*(array))),		\
	 (typeof(array))memset(&(array)[(count)++], 0, sizeof(*(array))))

/* Unlike qsort(), this accepts NULL for an empty array. */
#define SORT(array, count, compare) \
	((count) ? qsort(array, count, sizeof(*(array)), compare) : (void)0)

/* Both declare @item: as a pointer to each element, or as a copy. The array must not move. */
#define for_each_item(item, array, count) \
	for (__auto_type item = (array); item && item < &(array)[count]; item++)
#define for_each_value(item, array, count) \
	for (typeof((array)[0]) item, *item##_at = (array); \
	     item##_at && item##_at < &(array)[count] && (item = *item##_at, true); item##_at++)

/*
 * A binary search for the first index from @first up to @end at which @is_before, an expression
 * of the variable @index, is false; or @end. It must be true for all elements before that one.
 */
#define PARTITION_POINT(index, first, end, is_before) ({	\
	size_t low_ = (first), high_ = (end);			\
								\
	while (low_ < high_) {					\
		size_t index = low_ + (high_ - low_) / 2;	\
								\
		if (is_before)					\
			low_ = index + 1;			\
		else						\
			high_ = index;				\
	}							\
	low_;							\
})

#define for_each_string(text, list) for_each_value(text, (list)->items, (list)->count)
/*
 * Declares @word, each non-empty piece of @text between any of @separators. The pieces lie in a
 * copy of @text, which is freed when the loop ends.
 */
#define for_each_word(word, text, separators) \
	for (char *word##_copy CLEANUP(free_pointer) = xstrdup(text), *word##_rest = word##_copy, \
	     *word; (word = strtok_r(word##_rest, separators, &word##_rest));)

#endif
