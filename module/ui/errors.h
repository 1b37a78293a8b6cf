/* SPDX-License-Identifier: GPL-2.0 */
/* How a refusal is told, and the latest ones. */
#ifndef CPT_ERRORS_H
#define CPT_ERRORS_H

#include "../lang/lex.h"
#include "../lib/strbuf.h"

size_t cpt_error_offset(const struct cpt_error *error, struct cpt_span line);
void cpt_report_error(struct cpt_strbuf *reply, struct cpt_span line, int err,
		      const struct cpt_error *error);
void cpt_put_latest_errors(struct cpt_strbuf *out);
void cpt_errors_exit(void);

#endif
