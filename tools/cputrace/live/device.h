/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A session of the module, through /dev/cputrace. Commands go as they are;
 * query.h adds targets and names. Failures give -1 or NULL after a message
 * with the cause and the cure.
 */
#ifndef CPUTRACE_LIVE_DEVICE_H
#define CPUTRACE_LIVE_DEVICE_H

#include "base/util.h"
#include "model/snapshot.h"

enum device_session {
	DEVICE_PRIVATE,		/* ends with device_close(), or with the process */
	DEVICE_SHARED,
};

/**
 * struct device - an open descriptor of the module
 * @reply: to the latest write
 * @fd: of /dev/cputrace
 * @open: @fd is valid
 *
 * All zeros is a closed one. One thread uses it, from device_open() to device_close().
 */
struct device {
	struct buffer reply;
	int fd;
	bool open;

	/* private: */
	bool probed, is_old;	/* the module is of release 1.0; see device_has_receipts() */
	bool gives_log;		/* reads give records, until the next write */
};

/* Loads the module if it is missing. */
int device_open(struct device *device, enum device_session session);
/* Does nothing to a closed one. */
void device_close(struct device *device);

/* Writes whole lines, and reads the reply. */
int device_send(struct device *device, const char *commands);
/* The same without a message: 0 or -errno, with the module's reason as the reply. */
int device_try(struct device *device, const char *commands);
/* Prints the message for what device_try() returned. Returns -1. */
int device_explain(const struct device *device, int err);

/* `dump json WORDS`, where @words may be "", "reset", "open", a glob and so on. */
struct snapshot *device_dump(struct device *device, const char *words);

/*
 * Whether the module knows `session receipts` and `session hold`. After an upgrade,
 * one that does not may still be loaded. This may replace the reply.
 */
bool device_has_receipts(struct device *device);
/*
 * Whether the module takes globs and set=, as any that has yet to be loaded does. It needs no
 * session, so that commands can be checked before the module is loaded.
 */
bool module_takes_sets(void);
/* Reads the session's records without waiting. Returns how many bytes, or -1. */
ssize_t device_read_log(struct device *device, char *bytes, size_t size);
/* device_dump(), but a reset is held until device_commit() or device_rollback(). */
struct snapshot *device_dump_held(struct device *device, const char *words);
int device_commit(struct device *device);
/* Says so if the numbers are still in the session. False if only the caller has them now. */
bool device_rollback(struct device *device);

#endif
