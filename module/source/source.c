// SPDX-License-Identifier: GPL-2.0
/* The life of sources, and the table through which events share them. */
#include <linux/hashtable.h>
#include <linux/slab.h>
#include <linux/stringhash.h>

#include "../lib/memory.h"
#include "source.h"

/* Taken after a session's lock, and before every lock that attaching needs. */
static DEFINE_MUTEX(sources_lock);
static DEFINE_HASHTABLE(sources, 9);

static u32 hash_of(const char *key)
{
	return full_name_hash(NULL, key, strlen(key));
}

static void free_source(struct cpt_deferred *deferred)
{
	struct cpt_source *source = container_of(deferred, struct cpt_source, deferred);

	if (source->ops->free)
		source->ops->free(source);
	if (source->second)
		cpt_fanout_free(source->second);
	cpt_fanout_free(&source->fanout);
	cpt_free(source->note);
	cpt_free(source);
}

/* One allocation holds the source, its second fanout and its key. */
static struct cpt_source *add_source(const struct cpt_source_ops *ops, const char *key,
				     const void *args, struct cpt_error *error)
{
	size_t key_at = ops->size + (ops->has_second_fanout ? sizeof(struct cpt_fanout) : 0);
	size_t key_size = key ? strlen(key) + 1 : 0;
	struct cpt_source *source = cpt_alloc(key_at + key_size);
	int err;

	if (!source)
		return ERR_PTR(-ENOMEM);
	source->ops = ops;
	refcount_set(&source->users, 1);
	err = cpt_fanout_init(&source->fanout);
	if (!err && ops->has_second_fanout) {
		source->second = (void *)source + ops->size;
		err = cpt_fanout_init(source->second);
	}
	if (key)
		source->key = memcpy((void *)source + key_at, key, key_size);
	err = err ?: ops->attach(source, args, error);
	if (err) {
		cpt_defer_free(&source->deferred, free_source);
		return ERR_PTR(err);
	}
	if (key)
		hash_add(sources, &source->node, hash_of(key));
	return source;
}

static struct cpt_source *find_source(const struct cpt_source_ops *ops, const char *key)
{
	struct cpt_source *source;

	hash_for_each_possible(sources, source, node, hash_of(key))
		if (source->ops == ops && !strcmp(source->key, key) &&
		    !(ops->failure && ops->failure(source)))
			return source;
	return NULL;
}

/* Finds the source with these @ops and this key, or attaches one. A NULL key is never shared. */
struct cpt_source *cpt_source_get(const struct cpt_source_ops *ops, const void *args,
				  struct cpt_error *error, const char *key_format, ...)
{
	struct cpt_source *source;
	va_list values;
	char *key;

	va_start(values, key_format);
	key = key_format ? kvasprintf(GFP_KERNEL, key_format, values) : NULL;
	va_end(values);
	if (key_format && !key)
		return ERR_PTR(-ENOMEM);
	mutex_lock(&sources_lock);
	source = key ? find_source(ops, key) : NULL;
	source = source ? cpt_source_hold(source) : add_source(ops, key, args, error);
	mutex_unlock(&sources_lock);
	kfree(key);
	return source;
}

/* As cpt_source_put(), but what many sources can do together waits in @batch. */
void cpt_source_put_into(struct cpt_source *source, struct list_head *batch)
{
	if (IS_ERR_OR_NULL(source) || !refcount_dec_and_mutex_lock(&source->users, &sources_lock))
		return;
	hash_del(&source->node);
	if (source->ops->detach)
		source->ops->detach(source);
	mutex_unlock(&sources_lock);
	if (source->ops->release)
		source->ops->release(source);
	if (source->ops->release_batch)
		list_add_tail(&source->batch, batch);
	else
		cpt_defer_free(&source->deferred, free_source);
}

/* Leaves @batch empty. */
void cpt_sources_release(struct list_head *batch)
{
	struct cpt_source *source, *next;

	if (list_empty(batch))
		return;
	list_first_entry(batch, struct cpt_source, batch)->ops->release_batch(batch);
	list_for_each_entry_safe(source, next, batch, batch)
		cpt_defer_free(&source->deferred, free_source);
	INIT_LIST_HEAD(batch);
}

/* The caller must have stopped and left the source's fanouts. Ignores NULL and errors. */
void cpt_source_put(struct cpt_source *source)
{
	LIST_HEAD(batch);

	cpt_source_put_into(source, &batch);
	cpt_sources_release(&batch);
}
