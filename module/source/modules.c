// SPDX-License-Identifier: GPL-2.0
/* The loaded modules that have tracepoints. */
#include <linux/slab.h>
#include <linux/trace_events.h>
#include <linux/tracepoint.h>

#include "modules.h"

struct known_module {
	struct list_head node;
	struct module *module;
};

DEFINE_MUTEX(cpt_modules_lock);		/* covers the list too */
static LIST_HEAD(known_modules);
static void (*notify_subscriber)(struct module *module, bool comes);

struct tracepoint *cpt_module_tracepoint(const struct module *module, const char *system,
					 const char *name)
{
	lockdep_assert_held(&cpt_modules_lock);
	for (unsigned int i = 0; *system && i < module->num_trace_events; i++) {
		const struct trace_event_call *call = module->trace_events[i];

		if ((call->flags & TRACE_EVENT_FL_TRACEPOINT) && !strcmp(call->tp->name, name) &&
		    !strcmp(call->class->system, system))
			return call->tp;
	}
	for (unsigned int i = 0; !*system && i < module->num_tracepoints; i++) {
		struct tracepoint *tracepoint = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (!strcmp(tracepoint->name, name))
			return tracepoint;
	}
	return NULL;
}

struct module *cpt_module_with_tracepoint(const char *system, const char *name)
{
	const struct known_module *known;

	list_for_each_entry(known, &known_modules, node)
		if (cpt_module_tracepoint(known->module, system, name))
			return known->module;
	return NULL;
}

static void add_module(struct module *module)
{
	/* The load cannot be refused, and a module that is not listed would go uncounted. */
	struct known_module *known = kmalloc(sizeof(*known), GFP_KERNEL | __GFP_NOFAIL);

	known->module = module;
	list_add_tail(&known->node, &known_modules);
	notify_subscriber(module, true);
}

static void remove_module(struct module *module)
{
	struct known_module *known;

	list_for_each_entry(known, &known_modules, node) {
		if (known->module == module) {
			list_del(&known->node);
			kfree(known);
			notify_subscriber(module, false);
			return;
		}
	}
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct tp_module *listed = data;

	mutex_lock(&cpt_modules_lock);
	if (state == MODULE_STATE_COMING)
		add_module(listed->mod);
	else if (state == MODULE_STATE_GOING)
		remove_module(listed->mod);
	mutex_unlock(&cpt_modules_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_subscriber = { .notifier_call = on_module };

/* The kernel replays the modules that are loaded already, here and on exit. */
int cpt_modules_init(void (*handler)(struct module *module, bool comes))
{
	notify_subscriber = handler;
	return register_tracepoint_module_notifier(&module_subscriber);
}

void cpt_modules_exit(void)
{
	unregister_tracepoint_module_notifier(&module_subscriber);
}
