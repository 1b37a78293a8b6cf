/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of a snapshot, and of the records of a log. */
#ifndef CPT_PRINT_H
#define CPT_PRINT_H

#include "../lib/strbuf.h"
#include "../sink/log.h"
#include "../sink/snapshot.h"

void cpt_print_text(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot);
void cpt_print_json(struct cpt_strbuf *out, const struct cpt_snapshot *snapshot);

void cpt_print_log_text(struct cpt_strbuf *out, const struct cpt_log_line *line);
void cpt_print_log_json(struct cpt_strbuf *out, const struct cpt_log_line *line);
void cpt_print_log_binary(struct cpt_strbuf *out, const struct cpt_log_line *line);

#endif
