/* SPDX-License-Identifier: GPL-2.0 */
/* From the words of a key to what a reader sees. */
#ifndef CPT_CELL_H
#define CPT_CELL_H

#include <linux/kallsyms.h>

#include "../value/key.h"
#include "dictionary.h"

/* Starts zeroed, but for the snapshot. Use it under cpt_symbols_lock(). */
struct cpt_symbolizer {
	struct cpt_snapshot *snapshot;
	struct cpt_dictionary by_address, by_name;
	char text[KSYM_SYMBOL_LEN];
};

int cpt_key_normalize(struct cpt_symbolizer *symbolizer, const struct cpt_exprs *keys, u64 *words,
		      unsigned int nr_words);
int cpt_key_to_cells(struct cpt_symbolizer *symbolizer, const struct cpt_exprs *keys,
		     const u64 *words, unsigned int nr_words, struct cpt_result_row *row);
void cpt_symbolizer_free(struct cpt_symbolizer *symbolizer);

#endif
