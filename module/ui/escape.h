/* SPDX-License-Identifier: GPL-2.0 */
/* Printing what tasks and users chose, so that it stays text; and what both formats share. */
#ifndef CPT_ESCAPE_H
#define CPT_ESCAPE_H

#include "../snapshot.h"
#include "../strbuf.h"

size_t cpt_put_escaped(struct cpt_strbuf *out, struct cpt_span text);
void cpt_put_json_string(struct cpt_strbuf *out, struct cpt_span text);
void cpt_put_number(struct cpt_strbuf *out, u64 number, bool is_signed);
void cpt_put_average(struct cpt_strbuf *out, u64 sum, u64 count, bool is_signed);
void cpt_put_overflow_note(struct cpt_strbuf *out, const struct cpt_result *result);

#endif
