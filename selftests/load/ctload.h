/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of ctload share. */
#ifndef CTLOAD_H
#define CTLOAD_H

#include <linux/types.h>

#include "request.h"

/* One turn of a request. */
struct turn {
	const struct load_request *request;
	u64 key;
	s64 value;
	unsigned int depth;
};

/* Tests follow these offsets with dereferences such as +8(+16($arg1)):string. */
struct load_inner {
	u64 number;			/* +0 */
	char name[16];			/* +8 */
	const char *alias;		/* +24 */
};

struct load_object {
	u64 key;			/* +0 */
	s32 value;			/* +8 */
	const struct load_inner *inner;	/* +16 */
	const void *nothing;		/* +24: NULL */
};

struct noise;

/* actions.c */
void ctload_act(const struct turn *turn);
void ctload_emit_record(const struct load_record *record);
int ctload_gate_waiters(void);
void ctload_gate_release(void);

/* contexts.c */
int ctload_contexts_init(void);
void ctload_contexts_exit(void);
bool ctload_has_context(u32 context);
void ctload_act_in(enum load_context context, const struct turn *turn);
struct noise *ctload_noise_start(const struct load_request *request);
u32 ctload_noise_stop(struct noise *noise);

/* paths.c */
void ctload_walk(u64 path, unsigned int depth);

/* Probed or sampled by name, so global: the compiler keeps their names and arguments. */
long ctload_call(u64 key, s64 value, const struct turn *turn);
long ctload_inspect(const struct load_object *object, long a2, long a3, long a4, long a5, long a6);
void ctload_burn_long(unsigned long turns);
void ctload_burn_short(unsigned long turns);
void ctload_unprobeable(void);

#endif
