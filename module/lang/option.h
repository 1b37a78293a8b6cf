/* SPDX-License-Identifier: GPL-2.0 */
/* The options of "count" and "scope". Builds in user space too. */
#ifndef CPT_OPTION_H
#define CPT_OPTION_H

#include "request.h"

bool cpt_option_take_values(struct cpt_span *rest, struct cpt_span *word);
int cpt_option_parse(struct cpt_request *request, struct cpt_span word, struct cpt_error *error);
int cpt_options_check(const struct cpt_request *request, struct cpt_error *error);
int cpt_counter_named(struct cpt_span name);

#endif
