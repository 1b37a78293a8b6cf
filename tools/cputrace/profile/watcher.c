// SPDX-License-Identifier: GPL-2.0
#include "watcher.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/util.h"
#include "perfdata/sideband.h"

#define RING_SIZE	(256 << 10)
/*
 * Each record wakes the thread, so that a new file is caught open and gets its unwind table at
 * once. After so many wake-ups in one period it sleeps for another, which bounds its cost.
 */
#define WAKEUPS_MAX	8
#define PERIOD_MS	20

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
};

struct watcher {
	change_handler *take;
	tick_handler *tick;
	void *context;
	struct perf_events events;	/* one, which describes the records of every ring */
	struct ring *rings;
	size_t nr_rings, mapped_size;
	int stop_fd;
	pthread_t thread;
	pthread_mutex_t lock;		/* the tails of the rings, and what follows */
	uint64_t lost;
	uint8_t record[RECORD_SIZE_MAX];
};

static void copy_out(const struct ring *ring, uint64_t position, uint8_t *to, size_t size)
{
	const uint8_t *data = (const uint8_t *)ring->page + ring->page->data_offset;
	size_t at = position % ring->page->data_size, first = ring->page->data_size - at;

	first = MIN(first, size);
	memcpy(to, data + at, first);
	memcpy(to + first, data, size - first);
}

static void drain_ring(struct watcher *watcher, const struct ring *ring)
{
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	struct perf_record record;
	struct change change;

	for (uint64_t tail = ring->page->data_tail; tail < head; tail += record.size) {
		copy_out(ring, tail, watcher->record, RECORD_HEADER_SIZE);
		perf_record_at(&record, watcher->record, false);
		copy_out(ring, tail, watcher->record, record.size);
		watcher->lost += perf_record_lost(&record);
		if (perf_record_change(&change, &watcher->events, &record))
			watcher->take(&change, watcher->context);
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

void watcher_catch_up(struct watcher *watcher)
{
	if (!watcher)
		return;
	pthread_mutex_lock(&watcher->lock);
	for (size_t i = 0; i < watcher->nr_rings; i++)
		drain_ring(watcher, &watcher->rings[i]);
	pthread_mutex_unlock(&watcher->lock);
}

static void *watch(void *argument)
{
	struct watcher *watcher = argument;
	struct pollfd *polled AUTO_FREE = xcalloc(watcher->nr_rings + 1, sizeof(*polled));

	polled[0] = (struct pollfd){ .fd = watcher->stop_fd, .events = POLLIN };
	for (size_t i = 0; i < watcher->nr_rings; i++)
		polled[i + 1] = (struct pollfd){ .fd = watcher->rings[i].fd, .events = POLLIN };
	while (!polled[0].revents) {
		uint64_t start_ns = monotonic_ns();

		for (int i = 0; i < WAKEUPS_MAX; i++) {
			poll(polled, watcher->nr_rings + 1, watcher->tick(watcher->context));
			watcher_catch_up(watcher);
		}
		if (monotonic_ns() - start_ns < PERIOD_MS * NS_PER_MS)
			poll(polled, 1, PERIOD_MS);
	}
	return NULL;
}

/* Returns 0 or an errno. */
static int open_ring(struct watcher *watcher, const struct perf_event_attr *attr, int cpu)
{
	struct ring *ring = &watcher->rings[watcher->nr_rings];
	int error;

	ring->fd = syscall(SYS_perf_event_open, attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (ring->fd < 0)
		return errno == ENODEV ? 0 : errno;	/* that CPU is offline */
	ring->page = mmap(NULL, watcher->mapped_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring->fd, 0);
	if (ring->page == MAP_FAILED) {
		error = errno;
		close(ring->fd);
		return error;
	}
	watcher->nr_rings++;
	return 0;
}

static int open_rings(struct watcher *watcher)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .size = sizeof(attr),
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, .sample_id_all = 1,
		.mmap = 1, .mmap2 = 1, .build_id = 1, .comm = 1, .comm_exec = 1, .task = 1,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
		.watermark = 1, .wakeup_watermark = 1,
	};
	struct cursor described = cursor_over(&attr, sizeof(attr), false);
	int nr_cpus = sysconf(_SC_NPROCESSORS_CONF), error = 0;

	perf_events_add(&watcher->events, &described);
	perf_events_seal(&watcher->events);
	watcher->mapped_size = sysconf(_SC_PAGESIZE) + RING_SIZE;
	watcher->rings = xcalloc(nr_cpus, sizeof(*watcher->rings));
	for (int cpu = 0; cpu < nr_cpus && !error; cpu++)
		error = open_ring(watcher, &attr, cpu);
	return error;
}

static int start_thread(struct watcher *watcher)
{
	sigset_t all, before;
	int error;

	watcher->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (watcher->stop_fd < 0)
		return errno;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(&watcher->thread, NULL, watch, watcher);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

static void free_watcher(struct watcher *watcher)
{
	for (size_t i = 0; i < watcher->nr_rings; i++) {
		munmap(watcher->rings[i].page, watcher->mapped_size);
		close(watcher->rings[i].fd);
	}
	close_descriptor(&watcher->stop_fd);
	pthread_mutex_destroy(&watcher->lock);
	perf_events_release(&watcher->events);
	free(watcher->rings);
	free(watcher);
}

struct watcher *watcher_start(change_handler *take, tick_handler *tick, void *context)
{
	struct watcher *watcher = xcalloc(1, sizeof(*watcher));
	int error;

	watcher->take = take;
	watcher->tick = tick;
	watcher->context = context;
	watcher->stop_fd = -1;
	pthread_mutex_init(&watcher->lock, NULL);
	error = open_rings(watcher) ?: start_thread(watcher);
	if (!error)
		return watcher;
	print_warning("cannot watch mappings (%s), so processes that exit early will have no names",
		      strerror(error));
	free_watcher(watcher);
	return NULL;
}

void watcher_stop(struct watcher *watcher)
{
	if (!watcher)
		return;
	eventfd_write(watcher->stop_fd, 1);
	pthread_join(watcher->thread, NULL);
	if (watcher->lost)
		print_warning("missed %" PRIu64 " mappings or forks, so frames may lack names",
			      watcher->lost);
	free_watcher(watcher);
}
