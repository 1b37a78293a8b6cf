// SPDX-License-Identifier: GPL-2.0
/* Text that grows. */
#include <linux/slab.h>

#include "memory.h"
#include "strbuf.h"

static bool make_room(struct cpt_strbuf *out, size_t more)
{
	size_t size;
	char *text;

	if (out->failed || out->size - out->len > more)
		return !out->failed;
	size = max(PAGE_SIZE, 2 * (out->len + more));
	text = size <= INT_MAX ? kvmalloc(size, CPT_GFP_READER) : NULL;
	if (!text) {
		out->failed = true;
		return false;
	}
	if (out->len)
		memcpy(text, out->text, out->len);
	kvfree(out->text);
	out->text = text;
	out->size = size;
	return true;
}

void cpt_put(struct cpt_strbuf *out, const char *text, size_t len)
{
	if (len && make_room(out, len)) {
		memcpy(out->text + out->len, text, len);
		out->len += len;
	}
}

/* Gives @len more bytes to fill in before the next call, or NULL. */
void *cpt_strbuf_extend(struct cpt_strbuf *out, size_t len)
{
	if (unlikely(out->failed || out->size - out->len <= len) && !make_room(out, len))
		return NULL;
	out->len += len;
	return out->text + out->len - len;
}

void cpt_puts(struct cpt_strbuf *out, const char *text)
{
	cpt_put(out, text, strlen(text));
}

void cpt_putf(struct cpt_strbuf *out, const char *format, ...)
{
	size_t len = 0;
	va_list args;

	while (make_room(out, len)) {
		va_start(args, format);
		len = vsnprintf(out->text + out->len, out->size - out->len, format, args);
		va_end(args);
		if (len < out->size - out->len) {
			out->len += len;
			return;
		}
	}
}

void cpt_put_repeated(struct cpt_strbuf *out, char c, ssize_t count)
{
	if (count > 0 && make_room(out, count)) {
		memset(out->text + out->len, c, count);
		out->len += count;
	}
}

/* Go back to an earlier length, and forget any failure since. */
void cpt_strbuf_cut(struct cpt_strbuf *out, size_t len)
{
	out->len = len;
	out->failed = false;
}

void cpt_strbuf_free(struct cpt_strbuf *out)
{
	kvfree(out->text);
	*out = (struct cpt_strbuf){};
}
