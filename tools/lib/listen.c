// SPDX-License-Identifier: GPL-2.0
#include <pthread.h>

#include "host.h"
#include "listen.h"
#include "registry.h"
#include "server.h"
#include "session.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static bool listening;
/* Set if the program closed the socket while the thread slept on it, so nothing can wake it. */
static bool thread_stuck;
/*
 * Set in the child of a listening process, which starts its thread at its first scope: a child that
 * only execs must not get one. Read without the lock.
 */
static bool resume_wanted;

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "cputrace");
	server_run();
	return NULL;
}

/* Starts the thread with all signals blocked, so that it takes none of the program's. */
static int start_thread(void)
{
	sigset_t all, before;
	int error;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&thread, NULL, serve, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return -error;
}

static void cancel_resume(void)
{
	if (__atomic_exchange_n(&resume_wanted, false, __ATOMIC_RELAXED) && !registry_lock()) {
		session_force_entry(false);
		registry_unlock();
	}
}

static int start_listening(void)
{
	int error;

	if (thread_stuck)
		return -EBADF;
	if (listening)
		return 0;
	error = server_open();
	if (error)
		return error;
	error = start_thread();
	if (error)
		server_close();
	listening = !error;
	return error;
}

static int stop_listening(void)
{
	if (!listening || thread_stuck)
		return 0;
	if (server_interrupt())
		pthread_join(thread, NULL);
	else
		thread_stuck = pthread_tryjoin_np(thread, NULL);
	if (thread_stuck)
		return -EBADF;
	server_close();
	listening = false;
	return 0;
}

static int change(int (*how)(void))
{
	struct host_state host;
	int error;

	host_protect(&host);
	cancel_resume();
	pthread_mutex_lock(&mutex);
	error = how();
	pthread_mutex_unlock(&mutex);
	host_restore(&host);
	return error;
}

int cputrace_listen(void)
{
	return change(start_listening);
}

int cputrace_unlisten(void)
{
	return change(stop_listening);
}

void listen_resume(void)
{
	int error;

	/* The lock fails for a scope in a malloc() that the library called; resume later then. */
	if (!load_relaxed(&resume_wanted) || registry_lock())
		return;
	registry_unlock();
	error = cputrace_listen();
	if (error)
		host_warn(error, "cannot listen after fork: %s", error_text(-error));
}

void listen_before_fork(void)
{
	pthread_mutex_lock(&mutex);
	server_freeze();
}

void listen_after_fork(bool in_child)
{
	server_thaw();
	if (in_child && listening) {
		server_close();
		listening = false;
		thread_stuck = false;
		resume_wanted = true;
		/* The child has no other thread to lock out. */
		session_force_entry(true);
	}
	pthread_mutex_unlock(&mutex);
}
