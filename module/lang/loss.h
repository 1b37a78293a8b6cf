/* SPDX-License-Identifier: GPL-2.0 */
/* Why a hit that reached an event is in none of its rows. */
#ifndef CPT_LOSS_H
#define CPT_LOSS_H

enum cpt_loss {
	CPT_LOST_NESTED,
	CPT_LOST_MEMORY,
	CPT_LOST_ABANDONED,
	CPT_LOST_REPLACED,
	CPT_LOST_FULL,
	CPT_LOST_BUSY,
	CPT_LOST_STOPPED,
	CPT_NR_LOSSES
};

#endif
