// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own look-up by name gives only the first symbol of that exact spelling, and
 * its walk over all symbols is not exported. So read kallsyms, in a private mount of proc.
 *
 * Where that hides addresses, sprint_symbol() gives the size of the symbol at an address,
 * which leads to the next one. That walk finds only one of the names that share an address.
 */
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "../lib/call_in_worker.h"
#include "../lib/memory.h"
#include "../lib/strbuf.h"
#include "symbol_index.h"

/* Every compiled function has a symbol for its padding, which the walk can step over. */
#ifdef CONFIG_CALL_PADDING
#define PADDING CONFIG_FUNCTION_PADDING_BYTES
#else
#define PADDING 0
#endif

#define ADDRESS_DIGITS 16

static DEFINE_MUTEX(index_lock);	/* covers making it */
static struct cpt_symbol_index index;

struct draft {
	struct cpt_strbuf entries, names;
	bool is_whole;
	char text[SZ_16K];
};

static void add_entry(struct draft *draft, struct cpt_span name, unsigned long address)
{
	const struct cpt_index_entry entry = {
		cpt_index_hash(name), draft->names.len, address - CPT_INDEX_ANCHOR
	};

	cpt_put(&draft->entries, (const char *)&entry, sizeof(entry));
	cpt_put(&draft->names, name.text, name.len);
	cpt_put(&draft->names, "", 1);
}

/* A line is "ADDRESS TYPE NAME". Says whether more are wanted. */
static bool take_line(struct draft *draft, struct cpt_span line)
{
	struct cpt_span name = line, rest;
	u64 address;

	if (line.len <= ADDRESS_DIGITS + 3)
		return false;
	cpt_span_skip(&name, ADDRESS_DIGITS + 3);
	rest = name;
	draft->is_whole = cpt_span_is(name, "_etext");
	if (draft->is_whole || !strchr("tTwW", line.text[ADDRESS_DIGITS + 1]) ||
	    cpt_span_take(&rest, "__pfx_") || cpt_span_take(&rest, "__cfi_"))
		return !draft->is_whole;
	if (!cpt_parse_number((struct cpt_span){ line.text, ADDRESS_DIGITS }, 16, &address) ||
	    !address)
		return false;
	add_entry(draft, name, address);
	return true;
}

/* The file has no read_iter, which kernel_read() demands, but it is a seq_file. */
static void read_lines(struct draft *draft, struct file *file)
{
	struct cpt_span rest = { draft->text, 0 };
	struct kiocb position;

	init_sync_kiocb(&position, file);
	for (;;) {
		struct kvec room = { draft->text + rest.len, sizeof(draft->text) - rest.len };
		struct iov_iter iter;
		const char *end;
		ssize_t got;

		memmove(draft->text, rest.text, rest.len);
		iov_iter_kvec(&iter, ITER_DEST, &room, 1, room.iov_len);
		got = seq_read_iter(&position, &iter);
		if (got <= 0)
			return;
		rest = (struct cpt_span){ draft->text, rest.len + got };
		while ((end = memchr(rest.text, '\n', rest.len))) {
			if (!take_line(draft, cpt_span_between(rest.text, end)))
				return;
			cpt_span_skip(&rest, end + 1 - rest.text);
		}
		cond_resched();
	}
}

/* For a worker, whose credentials may see addresses. */
static int read_kallsyms(void *draft)
{
	/* This pins no module: proc is always built in. */
	struct file_system_type *type = IS_ENABLED(CONFIG_PROC_FS) ? get_fs_type("proc") : NULL;
	struct vfsmount *mount = type ? vfs_kern_mount(type, SB_KERNMOUNT, "proc", NULL) : NULL;
	struct file *file;

	if (IS_ERR_OR_NULL(mount))
		return PTR_ERR_OR_ZERO(mount);
	file = file_open_root_mnt(mount, "kallsyms", O_RDONLY, 0);
	if (!IS_ERR(file)) {
		read_lines(draft, file);
		fput(file);
	}
	mntput(mount);
	return PTR_ERR_OR_ZERO(file);
}

/* Says whether @address is in a symbol of the kernel proper. If so, @name is its name. */
static bool look_up(char *name, unsigned long address, unsigned long *start, unsigned long *size)
{
	char *numbers;

	cond_resched();
	sprint_symbol(name, address);
	numbers = strchr(name, '+');
	if (!numbers || strchr(numbers, '['))
		return false;
	*numbers++ = '\0';
	if (kstrtoul(strsep(&numbers, "/"), 16, start) || !numbers || kstrtoul(numbers, 16, size))
		return false;
	*start = address - *start;
	return *size;
}

/* Goes down and up from the anchor. If another symbol hides _etext, _ctype is the end. */
static void walk_symbols(struct draft *draft)
{
	unsigned long address = CPT_INDEX_ANCHOR - 1, start, size;
	char *name = draft->text;

	cpt_strbuf_cut(&draft->entries, 0);
	cpt_strbuf_cut(&draft->names, 0);
	for (; look_up(name, address - PADDING, &start, &size); address = start - 1)
		add_entry(draft, cpt_span_of(name), start);
	for (address = CPT_INDEX_ANCHOR;
	     address < (unsigned long)_ctype && look_up(name, address, &start, &size) &&
	     strcmp(name, "_etext");
	     address = start + size + PADDING)
		add_entry(draft, cpt_span_of(name), start);
}

static int build_index(void)
{
	struct draft *draft = kvzalloc(sizeof(*draft), CPT_GFP_MODEST);
	char *memory = NULL;
	int err;

	if (!draft)
		return -ENOMEM;
	err = cpt_call_in_worker(read_kallsyms, draft);
	if (err != -ENOMEM && !draft->is_whole)
		walk_symbols(draft);
	if (err != -ENOMEM && !draft->entries.failed && !draft->names.failed)
		memory = kvmalloc(draft->entries.len + draft->names.len + 1, CPT_GFP_MODEST);
	if (memory) {
		index.count = draft->entries.len / sizeof(*index.entries);
		index.entries = memcpy(memory, draft->entries.text, draft->entries.len);
		index.names = memcpy(memory + draft->entries.len, draft->names.text,
				     draft->names.len);
	}
	cpt_strbuf_free(&draft->entries);
	cpt_strbuf_free(&draft->names);
	kvfree(draft);
	return memory ? 0 : -ENOMEM;
}

/* Gives NULL without memory. */
const struct cpt_symbol_index *cpt_symbol_index_get(void)
{
	int err;

	mutex_lock(&index_lock);
	err = index.entries ? 0 : build_index();
	mutex_unlock(&index_lock);
	return err ? NULL : &index;
}

void cpt_symbol_index_exit(void)
{
	kvfree(index.entries);
}
