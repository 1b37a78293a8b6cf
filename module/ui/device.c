// SPDX-License-Identifier: GPL-2.0
/* /dev/cputrace, which works where lockdown has closed debugfs. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "../unwind/mapping.h"
#include "../unwind/store.h"
#include "client.h"
#include "files.h"
#include "permission.h"

static struct cpt_session *shared_session;

static int open_device(struct inode *inode, struct file *file)
{
	return cpt_client_open(file, shared_session, false);
}

static long control_device(struct file *file, unsigned int command, unsigned long argument)
{
	struct cpt_unwind_request request;
	int err;

	if (command != CPT_IOC_UNWIND_TABLE)
		return -ENOTTY;
	err = cpt_check_permission(file, NULL);
	if (err)
		return err;
	if (!CPT_CAN_FIND_MAPPINGS)
		return -EOPNOTSUPP;
	if (copy_from_user(&request, (const void __user *)argument, sizeof(request)))
		return -EFAULT;
	return cpt_unwind_store_add(&request);
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = control_device,
	.compat_ioctl = compat_ptr_ioctl,
	.open = open_device,
	.read = cpt_client_read,
	.write = cpt_client_write,
	.poll = cpt_client_poll,
	.llseek = default_llseek,
	.release = cpt_client_release,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "cputrace",
	.mode = 0600,
	.fops = &device_fops,
};

int cpt_device_init(struct cpt_session *shared)
{
	shared_session = shared;
	return misc_register(&device);
}

void cpt_device_exit(void)
{
	misc_deregister(&device);
}
