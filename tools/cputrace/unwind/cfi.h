/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the call-frame instructions of a function, and turns each state into a rule. */
#ifndef CPUTRACE_UNWIND_CFI_H
#define CPUTRACE_UNWIND_CFI_H

#include "eh_frame.h"
#include "rows.h"

/* Adds rows from the start of @fde to its end, but not the one that ends it. */
void cfi_add_function(struct unwind_rows *rows, enum cpt_machine machine,
		      const struct eh_frame *frame, const struct fde *fde);
/* The same for x86-64 PLT entries of 16 bytes, which push a word in their first @pushed bytes. */
void cfi_add_plt(struct unwind_rows *rows, uint32_t start, uint32_t end, unsigned int pushed);

#endif
