// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "host.h"

static const int write_signals[] = { SIGPIPE, SIGXFSZ };

void host_protect(struct host_state *state)
{
	sigset_t block;

	state->saved_errno = errno;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state->cancel_state);
	sigemptyset(&block);
	for (size_t i = 0; i < ARRAY_SIZE(write_signals); i++)
		sigaddset(&block, write_signals[i]);
	pthread_sigmask(SIG_BLOCK, &block, &state->blocked);
	sigpending(&state->pending);
}

void host_restore(const struct host_state *state)
{
	static const struct timespec at_once;
	sigset_t pending, raised;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(write_signals); i++) {
		/* One that was pending before is the program's own. */
		if (!sigismember(&pending, write_signals[i]) ||
		    sigismember(&state->pending, write_signals[i]))
			continue;
		sigemptyset(&raised);
		sigaddset(&raised, write_signals[i]);
		sigtimedwait(&raised, NULL, &at_once);
	}
	pthread_sigmask(SIG_SETMASK, &state->blocked, NULL);
	pthread_setcancelstate(state->cancel_state, NULL);
	errno = state->saved_errno;
}

int host_warn(int error, const char *format, ...)
{
	char text[PATH_MAX + 256];
	struct host_state host;
	va_list arguments;

	host_protect(&host);
	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	fprintf(stderr, "libcputrace: %s\n", text);
	host_restore(&host);
	return error;
}

const char *error_text(int number)
{
#ifdef __GLIBC__
	static __thread char unknown[32];

	return strerror_r(number, unknown, sizeof(unknown));
#else
	return strerror(number);
#endif
}

const char *host_setting(const char *variable)
{
	const char *value = secure_getenv(variable);

	return value && *value ? value : NULL;
}
