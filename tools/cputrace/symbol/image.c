// SPDX-License-Identifier: GPL-2.0
#include "image.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "load.h"
#include "unwind/ends.h"

#define KERNEL_NAME	"[kernel.kallsyms]"
#define DELETED		" (deleted)"
/* Programs such as a compiler are run again and again, and reading their symbols is slow. */
#define UNUSED_MAX	16

struct known_id {
	struct build_id id;
	char path[];
};

static struct image no_image = { .kind = IMAGE_NONE, .name = "[unknown]" };

struct symbol unmapped_symbol = { .name = "[unknown]", .image = &no_image };

struct symbol cut_symbols[CPT_NR_WALK_ENDS] = {
	[CPT_END_NO_TABLE] = { .name = CUT_MARK_START "no_table]", .image = &no_image },
	[CPT_END_NO_RULE] = { .name = CUT_MARK_START "no_rule]", .image = &no_image },
	[CPT_END_UNREADABLE] = { .name = CUT_MARK_START "unreadable]", .image = &no_image },
	[CPT_END_BAD_FRAME] = { .name = CUT_MARK_START "bad_frame]", .image = &no_image },
	[CPT_END_BUSY] = { .name = CUT_MARK_START "busy]", .image = &no_image },
	[CPT_END_TOO_DEEP] = { .name = CUT_MARK_START "too_deep]", .image = &no_image },
};

void images_init(struct images *images)
{
	*images = (struct images){ .kernel_alias = ALIAS_FIRST };
	pthread_mutex_init(&images->lock, NULL);
}

static void free_unnamed(void *item)
{
	struct symbol *symbol = item;

	free(symbol->name);
	free(symbol);
}

static void free_image(void *item)
{
	struct image *image = item;

	symbol_table_release(&image->table);
	jit_map_release(&image->jit);
	hash_index_clear(&image->unnamed, free_unnamed);
	if (image->fd >= 0) {
		close(image->fd);
		image->images->nr_open--;
	}
	for_each_item(copy, image->copies, image->nr_copies)
		close_descriptor(&copy->table_fd);
	image->images->nr_open -= image->nr_copies;
	free(image->copies);
	source_close(image->source);
	eh_frame_release(&image->functions);
	free(image->unwind_bytes);
	free(image->path);
	free(image->name);
	free(image);
}

void images_release(struct images *images)
{
	hash_index_clear(&images->index, free_image);
	hash_index_clear(&images->known_ids, free);
	kallsyms_release(&images->kallsyms);
	pthread_mutex_destroy(&images->lock);
}

struct image *images_next(const struct images *images, size_t *at)
{
	return hash_index_next(&images->index, at);
}

static bool is_worth_keeping(const struct image *image)
{
	return image->loaded && image->kind != IMAGE_JIT;
}

void images_drop_unused(struct images *images)
{
	struct hash_index kept = {};
	size_t nr_unused = 0;
	struct image *image;

	hash_index_for_each(image, &images->index)
		nr_unused += !image->in_use && is_worth_keeping(image);
	hash_index_for_each(image, &images->index) {
		if (image->in_use || (is_worth_keeping(image) && nr_unused <= UNUSED_MAX)) {
			image->in_use = false;
			hash_index_add(&kept, hash_text(image->inode, image->path), image);
		} else {
			free_image(image);
		}
	}
	hash_index_clear(&images->index, NULL);
	images->index = kept;
}

static bool id_is_for(const void *item, const void *path)
{
	return !strcmp(((const struct known_id *)item)->path, path);
}

static const struct known_id *find_id(const struct images *images, const char *path)
{
	return hash_index_find(&images->known_ids, hash_text(0, path), id_is_for, path);
}

void images_know_id(struct images *images, const char *path, const struct build_id *id)
{
	size_t size = strlen(path) + 1;
	struct known_id *known;

	if (find_id(images, path))
		return;
	known = xmalloc(sizeof(*known) + size);
	known->id = *id;
	memcpy(known->path, path, size);
	hash_index_add(&images->known_ids, hash_text(0, path), known);
}

void images_know_kernel_id(struct images *images, const struct build_id *id)
{
	images_know_id(images, KERNEL_NAME, id);
}

static bool is_anonymous(const char *path)
{
	return !*path || !strcmp(path, "//anon") || !strcmp(path, "[heap]") ||
	       starts_with(path, "[stack") || starts_with(path, "[anon") ||
	       starts_with(path, "/dev/zero") || starts_with(path, "/anon_hugepage") ||
	       starts_with(path, "/memfd:") || starts_with(path, "/SYSV");
}

static enum image_kind kind_of(const struct change *mapping)
{
	const char *path = mapping->name;

	if (mapping->kind == CHANGE_KERNEL_CODE)
		return IMAGE_KERNEL_CODE;
	if (mapping->kind == CHANGE_KERNEL_MAP) {
		if (starts_with(path, KERNEL_NAME) || strstr(path, "vmlinux"))
			return IMAGE_KERNEL;
		return *path == '/' || *path == '[' ? IMAGE_MODULE : IMAGE_NONE;
	}
	if (is_anonymous(path))
		return IMAGE_JIT;
	return strcmp(path, "[vdso]") ? IMAGE_FILE : IMAGE_VDSO;
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *path)
{
	const char *base = basename(path);
	char *name;

	if (*base == '[')
		return xstrdup(base);
	name = xasprintf("[%.*s]", (int)strcspn(base, "."), base);
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static char *short_name(const struct image *image, const struct change *mapping)
{
	switch (image->kind) {
	case IMAGE_KERNEL:
		return xstrdup(KERNEL_NAME);
	case IMAGE_MODULE:
		return module_name(image->path);
	case IMAGE_JIT:
		return xasprintf("[JIT] tid %" PRId32, mapping->pid);
	default:
		return xstrdup(basename(image->path));
	}
}

static bool same_image(const void *item, const void *wanted)
{
	const struct image *a = item, *b = wanted;

	return a->kind == b->kind && !strcmp(a->path, b->path) && a->inode == b->inode &&
	       build_id_equal(&a->build_id, &b->build_id) &&
	       (a->kind != IMAGE_KERNEL_CODE || a->start == b->start);
}

static void describe(struct image *image, const struct change *mapping)
{
	size_t length = strlen(mapping->name);
	const struct known_id *known;

	if (image->kind == IMAGE_JIT) {
		image->path = xasprintf("/tmp/perf-%" PRId32 ".map", mapping->pid);
		image->pid = mapping->pid;
		return;
	}
	if (length > strlen(DELETED) && ends_with(mapping->name, DELETED))
		length -= strlen(DELETED);
	image->path = xstrndup(mapping->name, length);
	known = find_id(image->images, image->kind == IMAGE_KERNEL ? KERNEL_NAME : image->path);
	image->build_id = known && !mapping->build_id.size ? known->id : mapping->build_id;
	image->inode = image->build_id.size ? 0 : mapping->inode;
	image->start = image_takes_offsets(image) ? mapping->offset : mapping->start;
	image->end = image->start + mapping->size;
}

/* The kernel's mapping is named "[kernel.kallsyms]_text", and its offset is where that was. */
static void note_kernel(struct images *images, struct image *image, const struct change *mapping)
{
	const char *bracket = strchr(image->path, ']');

	images->core = image;
	images->kernel.build_id = image->build_id;
	images->kernel.anchor = bracket ? bracket + 1 : "_text";
	images->kernel.address = mapping->offset;
}

struct image *images_add(struct images *images, const struct change *mapping)
{
	struct image wanted = { .images = images, .kind = kind_of(mapping), .fd = -1 }, *image;
	uint64_t hash;

	if (wanted.kind == IMAGE_NONE)
		return NULL;
	describe(&wanted, mapping);
	/* The vDSO of a 32-bit process has the same name as the native one, but other code. */
	if (wanted.kind == IMAGE_VDSO)
		wanted.inode = mapping->start <= UINT32_MAX;
	hash = hash_text(wanted.inode, wanted.path);
	image = hash_index_find(&images->index, hash, same_image, &wanted);
	if (image) {
		free(wanted.path);
		image->start = MIN(image->start, wanted.start);
		image->end = MAX(image->end, wanted.end);
		return image;
	}
	image = xcopy(&wanted, sizeof(wanted));
	image->name = short_name(image, mapping);
	hash_index_add(&images->index, hash, image);
	if (image->kind == IMAGE_KERNEL && !images->core)
		note_kernel(images, image, mapping);
	return image;
}

bool image_takes_offsets(const struct image *image)
{
	return image->kind == IMAGE_FILE || image->kind == IMAGE_VDSO;
}

static bool starts_at(const void *item, const void *position)
{
	return ((const struct symbol *)item)->start == *(const uint64_t *)position;
}

static const struct symbol *unnamed_symbol(struct image *image, uint64_t position)
{
	const struct fde *function;
	struct symbol *symbol;
	uint64_t hash;

	pthread_mutex_lock(&image->images->lock);
	if (!image->functions_loaded)
		image_load_functions(image);
	image->functions_loaded = true;
	function = eh_frame_find(&image->functions, position);
	position = function ? function->start : position;
	hash = hash_number(0, position);
	symbol = hash_index_find(&image->unnamed, hash, starts_at, &position);
	if (!symbol) {
		symbol = xmalloc(sizeof(*symbol));
		*symbol = (struct symbol){
			.start = position, .end = function ? function->end : position + 1,
			.image = image,
			.name = xasprintf("0x%" PRIx64, position), .flags = SYMBOL_UNNAMED,
		};
		hash_index_add(&image->unnamed, hash, symbol);
	}
	pthread_mutex_unlock(&image->images->lock);
	return symbol;
}

static inline void load_once(struct image *image, bool *loaded, void (*load)(struct image *image))
{
	if (__atomic_load_n(loaded, __ATOMIC_ACQUIRE))
		return;
	pthread_mutex_lock(&image->images->lock);
	if (!*loaded)
		load(image);
	__atomic_store_n(loaded, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&image->images->lock);
}

const struct cpt_unwind_table *image_unwind_table(struct image *image)
{
	load_once(image, &image->unwind_loaded, image_load_unwind_table);
	return image->unwind_bytes ? &image->unwind : NULL;
}

const struct symbol *image_symbol(struct image *image, uint64_t position)
{
	load_once(image, &image->loaded, image_load);
	return (image->kind == IMAGE_JIT ? jit_map_find(&image->jit, position) :
					   symbol_table_find(&image->table, position)) ?:
	       unnamed_symbol(image, position);
}

size_t image_frames(struct image *image, uint64_t position, const struct symbol **frames,
		    size_t room)
{
	const struct symbol *function = image_symbol(image, position);
	const struct source_frames *found = NULL;

	if (source_detail) {
		pthread_mutex_lock(&image->images->lock);
		if (!image->source_loaded)
			image_load_source(image);
		image->source_loaded = true;
		if (image->source)
			found = source_find(image->source, function, position);
		pthread_mutex_unlock(&image->images->lock);
	}
	frames[0] = function;
	if (!found)
		return 1;
	room = MIN(room, found->count);
	for (size_t i = 0; i < room; i++)
		frames[i] = &found->symbols[found->count - room + i];
	return room;
}

bool symbol_in_kernel(const struct symbol *symbol)
{
	return symbol->image->kind >= IMAGE_KERNEL;
}

char *symbol_frame_name(const struct symbol *symbol)
{
	const struct image *image = symbol->image;

	if (image->kind == IMAGE_MODULE)
		return xasprintf("%s %s", symbol->name, image->name);
	if (symbol->flags & SYMBOL_UNNAMED && image_takes_offsets(image))
		return xasprintf("%s+%s", image->name, symbol->name);
	return symbol_demangle(symbol->name);
}
