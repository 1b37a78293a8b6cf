/* SPDX-License-Identifier: GPL-2.0 */
/* The limits that docs/limits.md promises. */
#ifndef CPT_BOUNDS_H
#define CPT_BOUNDS_H

#define CPT_EVENTS_MAX		16384
#define CPT_LINE_MAX		4096
#define CPT_WRITE_MAX		1048576
#define CPT_NAME_MAX		255
#define CPT_FILTER_DEPTH_MAX	32
#define CPT_OPERANDS_MAX	16
#define CPT_FILTER_TEXT_MAX	255
#define CPT_STRING_MAX		256
#define CPT_COMPARE_MAX		1024
#define CPT_FRAMES_MAX		127
#define CPT_KEYS_MAX		8
#define CPT_SUMS_MAX		4
#define CPT_MATCH_MAX		4
#define CPT_DEREFS_MAX		8
#define CPT_ARGS_MAX		12
#define CPT_FOLLOWED_MAX	65536

#define CPT_ROWS_DEFAULT	1024
#define CPT_ROWS_MAX		1048576
#define CPT_OPEN_DEFAULT	4096
#define CPT_OPEN_MATCH_DEFAULT	16384
#define CPT_OPEN_MAX		4194304
#define CPT_HZ_DEFAULT		99
#define CPT_HZ_MAX		100000

#endif
