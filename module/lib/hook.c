// SPDX-License-Identifier: GPL-2.0
/* Probes on the kernel's own tracepoints, attached while someone needs them. */
#include <linux/mutex.h>

#include "hook.h"

static DEFINE_MUTEX(hooks_lock);

struct search {
	const char *name;
	struct tracepoint *found;
};

static void compare_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct search *search = data;

	if (!search->found && !strcmp(tracepoint->name, search->name))
		search->found = tracepoint;
}

struct tracepoint *cpt_builtin_tracepoint(const char *name)
{
	struct search search = { .name = name };

	for_each_kernel_tracepoint(compare_tracepoint, &search);
	return search.found;
}

static int get_hook(struct cpt_hook *hook, struct cpt_error *error)
{
	int err = 0;

	lockdep_assert_held(&hooks_lock);
	if (!hook->tracepoint)
		hook->tracepoint = cpt_builtin_tracepoint(hook->name);
	if (!hook->tracepoint)
		return cpt_refuse(error, -ENODEV, NULL,
				  "this needs the tracepoint %s, which this kernel lacks",
				  hook->name);
	if (!hook->users)
		err = tracepoint_probe_register_prio(hook->tracepoint, hook->probe, NULL,
						     hook->priority);
	if (!err)
		hook->users++;
	return err;
}

static void put_hooks(struct cpt_hook *hooks, unsigned int count)
{
	lockdep_assert_held(&hooks_lock);
	while (count--)
		if (!--hooks[count].users)
			tracepoint_probe_unregister(hooks[count].tracepoint, hooks[count].probe,
						    NULL);
}

/* Attaches all the @hooks, in order, or none. */
int cpt_hooks_get(struct cpt_hook *hooks, unsigned int count, struct cpt_error *error)
{
	int err = 0;

	mutex_lock(&hooks_lock);
	for (unsigned int i = 0; i < count && !err; i++) {
		err = get_hook(&hooks[i], error);
		if (err)
			put_hooks(hooks, i);
	}
	mutex_unlock(&hooks_lock);
	return err;
}

/* Probes may still be running afterwards: free what they use through cpt_defer_free(). */
void cpt_hooks_put(struct cpt_hook *hooks, unsigned int count)
{
	mutex_lock(&hooks_lock);
	put_hooks(hooks, count);
	mutex_unlock(&hooks_lock);
}
