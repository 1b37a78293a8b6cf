/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An image is something that holds code: a binary, a kernel, a module, or what
 * a JIT compiler wrote. Its symbols are read when an address first falls in it.
 *
 * Images are added by one thread. After that any number may look symbols up.
 */
#ifndef CPUTRACE_SYMBOL_IMAGE_H
#define CPUTRACE_SYMBOL_IMAGE_H

#include <pthread.h>
#include <sys/types.h>

#include "base/index.h"
#include "change.h"
#include "jit_map.h"
#include "kallsyms.h"
#include "lang/unwind_table.h"
#include "lang/walk_end.h"
#include "source.h"
#include "unwind/eh_frame.h"

enum image_kind {
	IMAGE_NONE,		/* for addresses outside every mapping */
	IMAGE_FILE,
	IMAGE_VDSO,
	IMAGE_JIT,		/* anonymous memory, named by perf-PID.map */
	IMAGE_KERNEL,
	IMAGE_MODULE,
	IMAGE_KERNEL_CODE,	/* one function, such as a BPF program */
};

/**
 * struct image_copy - one file that holds an image; each container may have its own
 * @device: as stat() gives it
 * @inode: likewise
 * @modified: likewise
 * @table_fd: keeps the file's unwind table in the module; or -1
 */
struct image_copy {
	dev_t device;
	ino_t inode;
	struct timespec modified;
	int table_fd;
};

/**
 * struct image - one binary, kernel, module or JIT map
 * @images: the set that owns it
 * @kind: where its symbols come from
 * @path: as it was mapped
 * @name: as perf shows it: "libc.so.6", "[kernel.kallsyms]", "[ext4]"
 * @build_id: that the file must have
 * @inode: tells builds apart that have no id; 0 if not known
 * @start: of all that was mapped: a file offset, or else an address
 * @end: likewise
 * @fd: the file itself, if it was caught open; else -1
 * @copies: the files with this content whose unwind tables the module was offered
 * @nr_copies: the length of @copies
 * @pid: of IMAGE_JIT: its process
 * @jit: likewise: its functions
 * @jit_current_ns: for whoever keeps a live @jit: when it last knew that no line was waiting
 * @jit_sought_ns: likewise: when it first looked for the file
 * @jit_has_ended: likewise: the process had gone at the last look
 * @in_use: a mark for images_drop_unused(), which clears it
 *
 * It lives until images_drop_unused() or images_release() frees it.
 */
struct image {
	struct images *images;
	enum image_kind kind;
	char *path;
	char *name;
	struct build_id build_id;
	uint64_t inode;
	uint64_t start, end;
	int fd;
	struct image_copy *copies;
	size_t nr_copies;
	pid_t pid;
	struct jit_map jit;
	uint64_t jit_current_ns, jit_sought_ns;
	bool jit_has_ended, in_use;

	/* private: @loaded and @unwind_loaded are set last, with release order */
	bool loaded, unwind_loaded;
	struct symbol_table table;
	void *unwind_bytes;		/* NULL if there is no @unwind */
	struct cpt_unwind_table unwind;
	/* under images->lock: */
	struct hash_index unnamed;
	bool functions_loaded, source_loaded;
	struct source *source;		/* or NULL */
	struct eh_frame functions;	/* for their ranges; the instructions have gone */
};

/**
 * struct images - the images of one history
 * @search: where to look for files
 * @kernel: what is known of the kernel
 * @kernel_alias: which name of a kernel function to keep
 * @live: the mappings are this machine's, now
 * @recorded: if on this machine: a binary newer than this was rebuilt
 * @nr_open: whoever sets an image's @fd or adds to its @copies adds one
 * @nr_unverified: binaries used without a build id to check them by
 *
 * Set the members up to @recorded before the first lookup; their strings are borrowed.
 */
struct images {
	struct symbol_search search;
	struct kernel_identity kernel;
	enum symbol_alias kernel_alias;
	bool live;
	time_t recorded;

	size_t nr_open;
	size_t nr_unverified;

	/* private: */
	pthread_mutex_t lock;	/* held while loading, and for the unnamed symbols */
	struct hash_index index, known_ids;
	struct image *core;
	struct kallsyms kallsyms;
	bool kallsyms_tried, kallsyms_found;
};

/* Stands for every address that no mapping holds. */
extern struct symbol unmapped_symbol;
/* The root frames of stacks that were cut short, by enum cpt_walk_end. */
extern struct symbol cut_symbols[CPT_NR_WALK_ENDS];

void images_init(struct images *images);
void images_release(struct images *images);
/* A build id for a path, for mappings that bring none. Call it before adding them. */
void images_know_id(struct images *images, const char *path, const struct build_id *id);
/* The same for the kernel, which perf may list under the path of any vmlinux. */
void images_know_kernel_id(struct images *images, const struct build_id *id);
/* Finds or adds the image that a mapping shows. NULL if it shows no code. */
struct image *images_add(struct images *images, const struct change *mapping);
/* Iterates as hash_index_next() does. */
struct image *images_next(const struct images *images, size_t *at);
/* Frees the images that are not marked as in use, but for a few whose symbols were read. */
void images_drop_unused(struct images *images);

/* Whether look-ups in @image take an offset in its file; if not, they take the address. */
bool image_takes_offsets(const struct image *image);
/*
 * Never NULL: a function without a name gets a symbol from its range in .eh_frame, and any other
 * address one of its own. Valid as long as @image.
 */
const struct symbol *image_symbol(struct image *image, uint64_t position);
/*
 * The same with what source_detail asks for. Fills @frames, leaf first, and returns how many there
 * are. If they exceed @room, which is at least 1, the innermost are left out.
 */
size_t image_frames(struct image *image, uint64_t position, const struct symbol **frames,
		    size_t room);
/* NULL unless @image is a file that can be found. Valid as long as @image. */
const struct cpt_unwind_table *image_unwind_table(struct image *image);

bool symbol_in_kernel(const struct symbol *symbol);
/* "name", "name [module]" as the module writes it, or "libfoo.so+0x1234"; to be freed. */
char *symbol_frame_name(const struct symbol *symbol);

#endif
