// SPDX-License-Identifier: GPL-2.0
/* The typed tap. No class of trace events has a typed probe yet, so tap=auto passes on to perf. */
#include "tap.h"

static int check_tap(const struct cpt_source_desc *desc, struct cpt_error *error)
{
	return cpt_refuse(error, -EOPNOTSUPP, desc->request->word[CPT_OPT_TAP].text,
			  "%s has no typed tap on this kernel; drop tap=typed", desc->label);
}

const struct cpt_tap_ops cpt_typed_tap = { check_tap };
