/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little that the parsers need from their surroundings, so that the same
 * files build in the kernel and in user space.
 */
#ifndef CPT_PORTABLE_H
#define CPT_PORTABLE_H

#include <linux/types.h>

#ifdef __KERNEL__

#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/string.h>

#define CPT_FORMAT(text, first) __printf(text, first)

#else

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#define CPT_FORMAT(text, first) __attribute((format(printf, text, first)))

#endif

#endif
