// SPDX-License-Identifier: GPL-2.0
#include "jit.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/util.h"
#include "procfs.h"

/* A replacement that may be older than this has too many samples of the new code behind it. */
#define FRESH_NS	(250 * NS_PER_MS)
/* For so long, a map that has not appeared yet is worth waking up for. */
#define EXPECTED_NS	(8 * NS_PER_SECOND)

static struct image *next_jit(const struct images *images, size_t *at)
{
	struct image *image;

	do {
		image = images_next(images, at);
	} while (image && image->kind != IMAGE_JIT);
	return image;
}

#define for_each_jit(image, images) for (size_t at_ = 0; ((image) = next_jit(images, &at_));)

static void update(struct image *image, uint64_t now)
{
	struct stat status;
	int fd = -1;

	image->jit_has_ended = kill(image->pid, 0) && errno == ESRCH;
	/* A compiler may first delete the map that an earlier process of its id has left. */
	if (image->fd < 0 || (!fstat(image->fd, &status) && !status.st_nlink))
		fd = procfs_open_jit_map(image->pid);
	if (fd >= 0) {
		image->images->nr_open += image->fd < 0;
		close_descriptor(&image->fd);
		image->fd = fd;
	}
	if (image->fd >= 0)
		jit_map_read(&image->jit, image->fd, image, image->jit_has_ended);
	if (!image->jit.nr_waiting)
		image->jit_current_ns = now;
}

void jit_follow(struct image *image, bool is_old)
{
	if (image->jit_sought_ns && !image->jit_has_ended)
		return;
	image->jit_sought_ns = monotonic_ns();
	update(image, image->jit_sought_ns);
	image->jit_current_ns = image->jit_sought_ns;
	jit_map_replace(&image->jit, !is_old);
}

/* Most processes with generated code never write a map, so it is sought ever more seldom. */
static bool is_due(const struct image *image, uint64_t now)
{
	return image->fd >= 0 || now - image->jit_current_ns > (now - image->jit_sought_ns) / 8;
}

enum jit_state jit_poll(struct images *images)
{
	enum jit_state state = JIT_NONE;
	uint64_t now = monotonic_ns();
	struct image *image;

	for_each_jit(image, images) {
		if (!image->jit_sought_ns || image->jit_has_ended)
			continue;
		if (is_due(image, now))
			update(image, now);
		if (image->jit.nr_waiting)
			state = JIT_REPLACED;
		else if (!state && (image->fd >= 0 || now - image->jit_sought_ns < EXPECTED_NS))
			state = JIT_RUNNING;
	}
	return state;
}

void jit_begin_naming(struct images *images, bool is_prompt)
{
	uint64_t now = monotonic_ns();
	struct image *image;

	for_each_jit(image, images) {
		update(image, now);
		if (!is_prompt || now - image->jit_current_ns > FRESH_NS)
			jit_map_replace(&image->jit, true);
	}
}

void jit_end_naming(struct images *images)
{
	struct image *image;

	for_each_jit(image, images) {
		jit_map_clear_marks(&image->jit);
		jit_map_replace(&image->jit, false);
		image->jit_current_ns = monotonic_ns();
	}
}
