// SPDX-License-Identifier: GPL-2.0
/* The module's parameters. Those that add events stand for commands, and fail as commands do. */
#define pr_fmt(format) KBUILD_MODNAME ": " format

#include <linux/mm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "../lang/command.h"
#include "../lib/cpus.h"
#include "../lib/defer_free.h"
#include "../lib/memory.h"
#include "client.h"
#include "parameters.h"

static char *tracepoints, *cpus;
static unsigned int sample_hz;
static bool start = true;

/* As charp, without its limit of 1,024 bytes. */
static int set_text(const char *text, const struct kernel_param *parameter)
{
	char **value = parameter->arg, *copy = kstrdup(text, GFP_KERNEL);

	if (!copy)
		return -ENOMEM;
	kfree(*value);
	*value = copy;
	return 0;
}

static int get_text(char *page, const struct kernel_param *parameter)
{
	return scnprintf(page, PAGE_SIZE, "%s\n", *(char **)parameter->arg ?: "");
}

static void free_text(void *value)
{
	kfree(*(char **)value);
}

static const struct kernel_param_ops text_ops = {
	.set = set_text,
	.get = get_text,
	.free = free_text,
};

static int set_max_mb(const char *text, const struct kernel_param *parameter)
{
	return param_set_uint_minmax(text, parameter, 1, UINT_MAX);
}

static const struct kernel_param_ops max_mb_ops = { .set = set_max_mb, .get = param_get_uint };

/* What was removed or closed before the read is not in the figure. */
static int get_used_bytes(char *page, const struct kernel_param *parameter)
{
	int err;

	/* The wait can be long, and must not hold up the other parameters. */
	kernel_param_unlock(THIS_MODULE);
	err = cpt_wait_for_teardown();
	kernel_param_lock(THIS_MODULE);
	return err ?: sysfs_emit(page, "%zu\n", cpt_memory_used());
}

static int refuse_write(const char *text, const struct kernel_param *parameter)
{
	return -EPERM;
}

static const struct kernel_param_ops used_bytes_ops = {
	.set = refuse_write,
	.get = get_used_bytes,
};

module_param_cb(tracepoints, &text_ops, &tracepoints, 0444);
MODULE_PARM_DESC(tracepoints, "Tracepoints to count: names or globs, with commas between");
module_param(sample_hz, uint, 0444);
MODULE_PARM_DESC(sample_hz, "Profile the kernel by function, with this many samples a second");
module_param_cb(cpus, &text_ops, &cpus, 0444);
MODULE_PARM_DESC(cpus, "The CPUs for those events, as in 0-3,8 (default: all)");
module_param(start, bool, 0444);
MODULE_PARM_DESC(start, "Start counting at once (default: 1)");
module_param_cb(max_mb, &max_mb_ops, &cpt_max_mb, 0644);
MODULE_PARM_DESC(max_mb, "Memory for all sessions, in MiB (default: an eighth of RAM)");
module_param_cb(used_bytes, &used_bytes_ops, NULL, 0444);
MODULE_PARM_DESC(used_bytes, "How much of max_mb is in use (read-only)");

static __printf(3, 4) int run(struct cpt_session *shared, const char *parameter,
			      const char *format, ...)
{
	struct cpt_strbuf reply = {};
	struct cpt_span rest, line;
	va_list args;
	char *command;
	int err;

	va_start(args, format);
	command = kvasprintf(GFP_KERNEL, format, args);
	va_end(args);
	err = command ? cpt_run_at_load(shared, cpt_span_of(command), &reply) : -ENOMEM;

	for (rest = (struct cpt_span){ reply.text, reply.len }; rest.len;) {
		line = cpt_take_line(&rest);
		pr_err("%s=: %.*s\n", parameter, (int)line.len, line.text);
	}
	cpt_strbuf_free(&reply);
	kfree(command);
	/* From insmod, ENOENT would read "Unknown symbol in module". */
	return err == -ENOENT || err == -EEXIST ? -EINVAL : err;
}

/* Even if no event is there to use it. */
static int check_cpus(void)
{
	struct cpt_error *error = kzalloc(sizeof(*error), GFP_KERNEL);
	struct cpumask *mask = error ? cpt_cpus_parse(cpt_span_of(cpus), error) : ERR_PTR(-ENOMEM);

	if (!IS_ERR(mask))
		cpt_free(mask);
	else if (error)
		pr_err("cpus=: %s\n", error->reason);
	kfree(error);
	return PTR_ERR_OR_ZERO(mask);
}

static int add_events(struct cpt_session *shared, const char *cpus_option)
{
	struct cpt_span list = cpt_span_of(tracepoints ?: ""), name;
	int err = 0;

	while (!err && list.len) {
		cpt_span_cut(&list, ',', &name);
		cpt_span_skip_blanks(&name);
		if (name.len)
			err = run(shared, "tracepoints", "count %.*s%s", (int)name.len, name.text,
				  cpus_option);
	}
	if (!err && sample_hz)
		err = run(shared, "sample_hz", "count cpu-clock name=cpu hz=%u by=func%s",
			  sample_hz, cpus_option);
	return err;
}

int cpt_parameters_apply(struct cpt_session *shared)
{
	char *cpus_option = cpus ? kasprintf(GFP_KERNEL, " cpus=%s", cpus) : NULL;
	int err = cpus && !cpus_option ? -ENOMEM : 0;

	if (!cpt_max_mb)
		cpt_max_mb = max(totalram_pages() / 8 >> (20 - PAGE_SHIFT), 1UL);
	if (!err && cpus)
		err = check_cpus();
	if (!err && !start)
		err = run(shared, "start", "stop");
	if (!err)
		err = add_events(shared, cpus_option ?: "");
	kfree(cpus_option);
	return err;
}
