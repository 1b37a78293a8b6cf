// SPDX-License-Identifier: GPL-2.0
/* cputrace: what happens, how often, on which CPU, for whom and at what cost. */
#include <linux/module.h>

#include "lib/cpus.h"
#include "lib/defer_free.h"
#include "lib/hit_work.h"
#include "lib/perf_set.h"
#include "sink/table.h"
#include "source/ftrace.h"
#include "source/modules.h"
#include "source/symbol_index.h"
#include "source/tap.h"
#include "ui/errors.h"
#include "ui/files.h"
#include "ui/parameters.h"
#include "unwind/user_stack.h"
#include "value/stack.h"

static struct cpt_session *shared_session;

static void shared_session_exit(void)
{
	cpt_session_close(shared_session);
	cpt_errors_exit();
}

static int shared_session_init(void)
{
	int err;

	shared_session = cpt_session_new();
	err = shared_session ? cpt_parameters_apply(shared_session) : -ENOMEM;
	if (err)
		shared_session_exit();
	return err;
}

static int interfaces_init(void)
{
	int err = cpt_device_init(shared_session);

	if (!err)
		cpt_debugfs_init(shared_session);
	return err;
}

/*
 * Started in this order, and stopped in the reverse. Stopping defer_free waits for
 * every closed session to be torn down, which needs all the parts before it.
 */
static const struct {
	int (*init)(void);
	void (*exit)(void);
} parts[] = {
	{ cpt_cpus_init, cpt_cpus_exit },
	{ cpt_scratch_init, cpt_scratch_exit },
	{ cpt_hit_works_init, cpt_hit_works_exit },
	{ cpt_tables_init, cpt_tables_exit },
	{ cpt_perf_sets_init, cpt_perf_sets_exit },
	{ cpt_symbols_init, cpt_symbols_exit },
	{ NULL, cpt_symbol_index_exit },
	{ cpt_stacks_init, cpt_stacks_exit },
	{ cpt_user_stacks_init, cpt_user_stacks_exit },
	{ cpt_direct_tap_init, cpt_modules_exit },
	{ NULL, cpt_typed_tap_exit },
	{ cpt_ftrace_init, cpt_ftrace_exit },
	{ cpt_defer_free_init, cpt_defer_free_exit },
	{ shared_session_init, shared_session_exit },
	{ interfaces_init, cpt_device_exit },
	{ NULL, cpt_debugfs_exit },
};

static void stop_parts(size_t count)
{
	while (count--)
		parts[count].exit();
}

static int __init cputrace_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		int err = parts[i].init ? parts[i].init() : 0;

		if (err) {
			stop_parts(i);
			return err;
		}
	}
	return 0;
}

static void __exit cputrace_exit(void)
{
	stop_parts(ARRAY_SIZE(parts));
}

module_init(cputrace_init);
module_exit(cputrace_exit);

MODULE_DESCRIPTION("Per-CPU counts, profiles and scopes on tracepoints and functions");
MODULE_LICENSE("GPL");
