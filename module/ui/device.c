// SPDX-License-Identifier: GPL-2.0
/* /dev/cputrace, which works where lockdown has closed debugfs. */
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "client.h"
#include "files.h"

static struct cpt_session *shared_session;

static int open_device(struct inode *inode, struct file *file)
{
	return cpt_client_open(file, shared_session, false);
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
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
