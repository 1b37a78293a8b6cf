// SPDX-License-Identifier: GPL-2.0
/* /dev/ctload: makes hits on request, in the calling task and on its CPU. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "ctload.h"

static bool distrust_tsc;
module_param(distrust_tsc, bool, 0400);
MODULE_PARM_DESC(distrust_tsc, "on x86, mark the TSC as unstable until the next boot");

static int run_turns(const struct load_request *request)
{
	struct turn turn = { .request = request, .depth = request->depth };
	u64 i;

	for (i = 0; i < request->count; i++) {
		turn.key = request->key + i % request->keys;
		turn.value = request->value + i * request->step;
		ctload_act_in(request->context, &turn);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

static noinline long run_request(struct load_request __user *argument)
{
	struct load_request request;
	struct noise *noise = NULL;
	int err;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.action >= LOAD_ACTIONS ||
	    request.depth > (request.action == LOAD_PATH ? LOAD_MAX_PATH : LOAD_MAX_RECURSION))
		return -EINVAL;
	if (!ctload_has_context(request.context) || !ctload_has_context(request.noise) ||
	    !ctload_has_context(request.interrupt))
		return -EOPNOTSUPP;
	request.keys = request.keys ?: 1;

	if (request.noise) {
		noise = ctload_noise_start(&request);
		if (!noise)
			return -ENOMEM;
	}
	err = run_turns(&request);
	request.noise_count = noise ? ctload_noise_stop(noise) : 0;
	return err ?: put_user(request.noise_count, &argument->noise_count);
}

static long emit_record(const struct load_record __user *argument)
{
	struct load_record record;

	if (copy_from_user(&record, argument, sizeof(record)))
		return -EFAULT;
	record.text[LOAD_TEXT_MAX - 1] = '\0';
	if (!record.address)
		record.address = (unsigned long)ctload_inspect + 8;
	ctload_emit_record(&record);
	return 0;
}

static long ctload_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	switch (command) {
	case LOAD_RUN:
		return run_request((void __user *)argument);
	case LOAD_RECORD:
		return emit_record((void __user *)argument);
	case LOAD_WAITERS:
		return ctload_gate_waiters();
	case LOAD_RELEASE:
		ctload_gate_release();
		return 0;
	default:
		return -ENOTTY;
	}
}

static const struct file_operations ctload_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = ctload_ioctl,
};

static struct miscdevice ctload_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ctload",
	.fops = &ctload_fops,
	.mode = 0600,
};

static int __init ctload_init(void)
{
	int err = ctload_contexts_init();

	if (err)
		return err;
#ifdef CONFIG_X86
	if (distrust_tsc)
		mark_tsc_unstable("a test");
#endif
	err = misc_register(&ctload_device);
	if (err)
		ctload_contexts_exit();
	return err;
}
module_init(ctload_init);

static void __exit ctload_exit(void)
{
	misc_deregister(&ctload_device);
	ctload_contexts_exit();
}
module_exit(ctload_exit);

MODULE_DESCRIPTION("Known loads for the cputrace tests");
MODULE_LICENSE("GPL");
