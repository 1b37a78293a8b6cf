// SPDX-License-Identifier: GPL-2.0
#include "cut_stack.h"

#include <inttypes.h>
#include <string.h>

#include "unwind/ends.h"

void mark_cut_stack(struct snap_event *event, size_t column, struct snap_key *key, const char *end)
{
	auto_string mark = NULL;

	if (!end || !strcmp(end, cpt_walk_end_name(CPT_END_COMPLETE)) ||
	    key->type != SNAP_KEY_STACK || !snap_key_is_ustack(event, column))
		return;
	mark = xasprintf(CUT_MARK, end);
	key->frames = xreallocarray(key->frames, key->nr_frames + 1, sizeof(*key->frames));
	key->frames[key->nr_frames++] = snapshot_intern(event->snapshot, mark);
}

char *frame_text(uint64_t word, size_t index)
{
	if (index && word > CPT_END_COMPLETE && word < CPT_NR_WALK_ENDS)
		return xasprintf(CUT_MARK, cpt_walk_end_name(word));
	return xasprintf("0x%" PRIx64, word);
}
