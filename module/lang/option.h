/* SPDX-License-Identifier: GPL-2.0 */
/* The options of "count" and "scope". Builds in user space too. */
#ifndef CPT_OPTION_H
#define CPT_OPTION_H

#include "request.h"

int cpt_option_parse(struct cpt_request *request, struct cpt_span word, struct cpt_error *error);
int cpt_options_check(const struct cpt_request *request, struct cpt_error *error);
int cpt_counter_named(struct cpt_span name);

#endif
