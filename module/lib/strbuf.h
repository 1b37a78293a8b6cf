/* SPDX-License-Identifier: GPL-2.0 */
/* Text that grows. Once memory runs out it drops what is added, so check only at the end. */
#ifndef CPT_STRBUF_H
#define CPT_STRBUF_H

#include <linux/types.h>

/**
 * struct cpt_strbuf - a growing string, which starts zeroed and has no lock
 * @text: not terminated
 * @len: bytes in use
 * @size: bytes allocated
 * @failed: some text was dropped for lack of memory
 */
struct cpt_strbuf {
	char *text;
	size_t len, size;
	bool failed;
};

void cpt_put(struct cpt_strbuf *out, const char *text, size_t len);
void *cpt_strbuf_extend(struct cpt_strbuf *out, size_t len);
void cpt_puts(struct cpt_strbuf *out, const char *text);
void cpt_putf(struct cpt_strbuf *out, const char *format, ...) __printf(2, 3);
void cpt_put_repeated(struct cpt_strbuf *out, char c, ssize_t count);
void cpt_strbuf_cut(struct cpt_strbuf *out, size_t len);
void cpt_strbuf_free(struct cpt_strbuf *out);

#endif
