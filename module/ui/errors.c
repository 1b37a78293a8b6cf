// SPDX-License-Identifier: GPL-2.0
/* How a refusal is told, and the latest ones. */
#include <linux/err.h>
#include <linux/mutex.h>

#include "../lang/bounds.h"
#include "errors.h"
#include "escape.h"

#define ERRORS_KEPT 16
#define OVERLONG_LINE_SHOWN 120

/* Covers the two below. Nothing is taken under it. */
static DEFINE_MUTEX(errors_lock);
static struct cpt_strbuf latest[ERRORS_KEPT];
static unsigned int oldest;

/* A tab is as wide as a space here, or the caret would not line up. */
static size_t put_command(struct cpt_strbuf *out, struct cpt_span text)
{
	size_t width = 0;

	while (text.len) {
		const char *tab = memchr(text.text, '\t', text.len);
		struct cpt_span run = tab ? cpt_span_between(text.text, tab) : text;

		width += cpt_put_escaped(out, run) + !!tab;
		cpt_put_repeated(out, ' ', !!tab);
		cpt_span_skip(&text, run.len + !!tab);
	}
	return width;
}

/* The bytes of @line before the fault; 0 if the fault has no place in it. */
size_t cpt_error_offset(const struct cpt_error *error, struct cpt_span line)
{
	const char *at = error->at;

	return at && at >= line.text && at <= line.text + line.len ? at - line.text : 0;
}

static void put_error(struct cpt_strbuf *out, struct cpt_span line, int err,
		      const struct cpt_error *error)
{
	const char *at;
	size_t column;

	cpt_puts(out, "error: ");
	if (*error->reason)
		cpt_put_escaped(out, cpt_span_of(error->reason));
	else if (err == -ENOMEM)
		cpt_puts(out, "not enough memory; nothing was changed or lost");
	else
		cpt_putf(out, "the kernel refused this (%pe)", ERR_PTR(err));

	if (line.len > CPT_LINE_MAX)
		line.len = OVERLONG_LINE_SHOWN;
	at = line.text + cpt_error_offset(error, line);
	cpt_puts(out, "\n  ");
	column = put_command(out, cpt_span_between(line.text, at));
	put_command(out, cpt_span_between(at, line.text + line.len));
	cpt_putf(out, "\n  %*s^\n", (int)column, "");
}

/* Add the reason, the command and a caret to @reply, and keep them for the errors file. */
void cpt_report_error(struct cpt_strbuf *reply, struct cpt_span line, int err,
		      const struct cpt_error *error)
{
	put_error(reply, line, err, error);
	mutex_lock(&errors_lock);
	cpt_strbuf_cut(&latest[oldest], 0);
	put_error(&latest[oldest], line, err, error);
	oldest = (oldest + 1) % ERRORS_KEPT;
	mutex_unlock(&errors_lock);
}

/* Oldest first. */
void cpt_put_latest_errors(struct cpt_strbuf *out)
{
	mutex_lock(&errors_lock);
	for (unsigned int i = 0; i < ERRORS_KEPT; i++) {
		const struct cpt_strbuf *entry = &latest[(oldest + i) % ERRORS_KEPT];

		cpt_put(out, entry->text, entry->len);
	}
	mutex_unlock(&errors_lock);
}

void cpt_errors_exit(void)
{
	for (unsigned int i = 0; i < ERRORS_KEPT; i++)
		cpt_strbuf_free(&latest[i]);
}
