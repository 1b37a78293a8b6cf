/* SPDX-License-Identifier: GPL-2.0 */
/* Printing what tasks and users chose, so that it stays text. */
#ifndef CPT_ESCAPE_H
#define CPT_ESCAPE_H

#include "../lang/lex.h"
#include "../lib/strbuf.h"

size_t cpt_put_escaped(struct cpt_strbuf *out, struct cpt_span text);
void cpt_put_json_string(struct cpt_strbuf *out, struct cpt_span text);

#endif
