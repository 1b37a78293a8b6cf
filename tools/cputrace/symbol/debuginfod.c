// SPDX-License-Identifier: GPL-2.0
/* The library brings curl and TLS, which take long to load, so it is opened only if wanted. */
#include "debuginfod.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include "base/util.h"

#define LIBRARY "libdebuginfod.so.1"

/* Covers what follows. The client lasts until exit, and keeps its connections. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool tried;
static void *client;
static int (*find_debuginfo)(void *client, const unsigned char *id, int size, char **path);

static void start_client(void)
{
	void *library = dlopen(LIBRARY, RTLD_NOW);
	void *(*begin)(void) = library ? dlsym(library, "debuginfod_begin") : NULL;

	tried = true;
	find_debuginfo = library ? dlsym(library, "debuginfod_find_debuginfo") : NULL;
	if (begin && find_debuginfo)
		client = begin();
	if (!client)
		print_warning("DEBUGINFOD_URLS is set, but %s cannot be used; install libdebuginfod1",
			      LIBRARY);
}

char *debuginfod_fetch(const struct build_id *id)
{
	char *path = NULL;
	auto_fd fd = -1;

	if (!id->size || !*(secure_getenv("DEBUGINFOD_URLS") ?: ""))
		return NULL;
	pthread_mutex_lock(&lock);
	if (!tried)
		start_client();
	if (client && find_debuginfo)
		fd = find_debuginfo(client, id->bytes, id->size, &path);
	pthread_mutex_unlock(&lock);
	return fd < 0 ? NULL : path;
}
