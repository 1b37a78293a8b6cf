// SPDX-License-Identifier: GPL-2.0
/*
 * A module with two anchors. It loads whether cputrace is loaded or not.
 *
 *	insmod anchor_example.ko
 *	cputrace ctl 'scope anchor:my_driver_rx counters=context-switches' \
 *		     'scope anchor:my_driver_checksum'
 *	echo 100 > /sys/module/anchor_example/parameters/receive
 *	cputrace dump
 */
#include <linux/cputrace.h>
#include <linux/delay.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

CPUTRACE_DEFINE_ANCHOR(my_driver_rx);
CPUTRACE_DEFINE_ANCHOR(my_driver_checksum);

/* Writes to a parameter take turns, which covers these. */
static u8 packet[1500];
static u32 checksum;

static void receive_packet(void)
{
	CPUTRACE_ANCHOR_SCOPE(my_driver_rx);

	usleep_range(50, 100);

	cputrace_anchor_begin(my_driver_checksum);
	checksum = jhash(packet, sizeof(packet), checksum);
	cputrace_anchor_end(my_driver_checksum);
}

static int receive(const char *text, const struct kernel_param *parameter)
{
	unsigned int count;
	int err = kstrtouint(text, 10, &count);

	while (!err && count--) {
		receive_packet();
		if (signal_pending(current))
			err = -EINTR;
	}
	return err;
}

static const struct kernel_param_ops receive_ops = { .set = receive };
module_param_cb(receive, &receive_ops, NULL, 0200);
MODULE_PARM_DESC(receive, "Write a number to pretend to receive that many packets");

MODULE_DESCRIPTION("An example of cputrace's anchors");
MODULE_LICENSE("GPL");
