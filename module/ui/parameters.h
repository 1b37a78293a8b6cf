/* SPDX-License-Identifier: GPL-2.0 */
/* The module's parameters. */
#ifndef CPT_PARAMETERS_H
#define CPT_PARAMETERS_H

#include "../core/session.h"

int cpt_parameters_apply(struct cpt_session *shared);

#endif
