/* SPDX-License-Identifier: GPL-2.0 */
/* The server side of perf's --control protocol. */
#ifndef CPUTRACE_LIVE_CONTROL_H
#define CPUTRACE_LIVE_CONTROL_H

#include <stdbool.h>
#include <stddef.h>

/**
 * struct control_ops - how --control switches and lists events
 * @enable: starts or stops the event of that name, or all for NULL. Returns 0, 1 if there is no
 *     such event, or -1 after a message
 * @list: prints the names of the events on standard error
 * @context: for both, valid until the measurement ends
 *
 * Either function may be NULL. Both are called on the main thread.
 */
struct control_ops {
	int (*enable)(void *context, bool on, const char *name);
	void (*list)(void *context);
	void *context;
};

struct control {
	int command_fd, ack_fd;		/* or -1 */
	bool ignores_stop;		/* and snapshot, as perf stat does */
	bool stop_requested;
	char *directory;		/* of the FIFOs that a bare --control made */
};

/*
 * @spec is "fifo:CTL[,ACK]", "fd:CTL[,ACK]", NULL for no control, or "" to make
 * FIFOs and name them in the environment. Call control_close() even on failure.
 */
int control_open(struct control *control, const char *spec);
/* Serves one command; for when command_fd is readable. Returns 0, or -1 after a message. */
int control_serve(struct control *control, const struct control_ops *ops);
/* Starts or stops all events and says so, as the commands do. */
int control_switch(const struct control_ops *ops, bool on);
void control_close(struct control *control);

#endif
