// SPDX-License-Identifier: GPL-2.0
/*
 * An address means something only at a time, since programs and libraries take each other's places.
 * Few rows have a timestamp. For the others, the time is one at which the files at the stack's
 * addresses were those that the module saw. Failing that, it is the latest, with a warning.
 */
#include "stack_names.h"

#include <stdlib.h>
#include <string.h>

#include "lang/bounds.h"

/* A full stack has the mark of its cut besides. */
#define NAMES_MAX	(CPT_FRAMES_MAX + 1)
/* How many earlier states of a row's mappings are tried. */
#define TIMES_MAX	1024

/* What one frame means in one address space, for a while. Stacks share most of their frames. */
struct frame {
	const char *text;		/* interned */
	const struct space *space;
	bool is_caller;

	uint64_t address, file_hash;
	struct time_span span;
	const struct symbol *function;	/* NULL until it is named */
	const char **names;		/* interned, leaf first: those inlined, then @function's */
	size_t nr_names;
	uint64_t hits, doubtful_hits;	/* that have not been passed on to the gaps */
};

struct namer {
	struct snapshot *snap;
	const struct history *history;
	uint64_t since_ns;
	struct gaps *gaps;
	struct hash_index frames;
	/* The frames of the last stack whose files were summed, which is mostly named next. */
	const struct snap_key *summed;
	struct frame *summed_frames[NAMES_MAX];
};

/* When a row's stacks were taken. */
struct moment {
	const struct space *space;	/* NULL if the process is not known */
	uint64_t time;
	bool is_sure;
};

static void forget_name(const struct namer *namer, struct frame *frame)
{
	if (frame->hits)
		gaps_count_frame(namer->gaps, frame->function, frame->hits, false);
	if (frame->doubtful_hits)
		gaps_count_frame(namer->gaps, frame->function, frame->doubtful_hits,
				 frame->space && space_was_reused(frame->space, frame->address,
								  frame->span.from,
								  namer->since_ns));
	frame->hits = 0;
	frame->doubtful_hits = 0;
	frame->function = NULL;
	free(no_free_ptr(frame->names));
}

static bool is_same_frame(const void *item, const void *wanted)
{
	const struct frame *a = item, *b = wanted;

	return a->text == b->text && a->space == b->space && a->is_caller == b->is_caller;
}

static bool is_address(const char *text)
{
	return text[0] == '0' && text[1] == 'x';
}

/* The @nth frame of @stack, which is an address. */
static inline struct frame *frame_at(struct namer *namer, const struct snap_key *stack, size_t nth,
				     const struct moment *moment)
{
	const char *text = stack->frames[nth];
	uint64_t hash = hash_number((uintptr_t)moment->space << 16, (uintptr_t)text);
	struct frame wanted, *frame;

	wanted.text = text;
	wanted.space = moment->space;
	wanted.is_caller = nth;
	frame = hash_index_find(&namer->frames, hash, is_same_frame, &wanted);
	if (!frame) {
		frame = xmalloc(sizeof(*frame));
		/* A return address follows a call, which may be the end of its function. */
		*frame = (struct frame){
			.text = text, .space = moment->space, .is_caller = nth,
			.address = strtoull(text, NULL, 16) - !!nth,
		};
		hash_index_add(&namer->frames, hash, frame);
	}
	if (moment->time < frame->span.from || moment->time >= frame->span.until) {
		forget_name(namer, frame);
		frame->file_hash = space_file_hash(frame->space, frame->address, moment->time,
						   &frame->span);
	}
	return frame;
}

static void name_frame(const struct namer *namer, struct frame *frame, uint64_t time)
{
	const struct symbol *symbols[SOURCE_FRAMES_MAX];

	frame->nr_names = space_frames(frame->space, frame->address, time, symbols,
				       ARRAY_SIZE(symbols));
	frame->function = symbols[frame->nr_names - 1];
	frame->names = xcalloc(frame->nr_names, sizeof(*frame->names));
	for (size_t i = 0; i < frame->nr_names; i++) {
		auto_string name = symbol_frame_name(symbols[i]);

		frame->names[i] = snapshot_intern(namer->snap, name);
	}
}

static bool is_user_stack(const struct snap_event *event, const struct snap_row *row, size_t key)
{
	return row->keys[key].type == SNAP_KEY_STACK && row->keys[key].nr_frames &&
	       row->keys[key].nr_frames <= NAMES_MAX && snap_key_is_ustack(event, key);
}

/* What the module would give as "ustack_files" at @moment. Raises *@from to when that began. */
static uint32_t files_at(struct namer *namer, const struct snap_event *event,
			 const struct snap_row *row, const struct moment *moment, uint64_t *from)
{
	uint32_t files = 0;

	for (size_t key = 0; key < event->nr_keys; key++) {
		const struct snap_key *stack = &row->keys[key];
		size_t depth = is_user_stack(event, row, key) ? stack->nr_frames : 0;
		uint64_t sum = 0;

		for (size_t i = 0; i < depth && is_address(stack->frames[i]); i++) {
			struct frame *frame = frame_at(namer, stack, i, moment);

			namer->summed = stack;
			namer->summed_frames[i] = frame;
			sum += frame->file_hash;
			*from = MAX(*from, frame->span.from);
		}
		files += cpt_files_of_sum(sum);
	}
	return files;
}

static struct moment moment_in(const struct task_state *state, uint64_t time, bool is_sure)
{
	return state ? (struct moment){ state->space, MIN(time, state->span.until - 1), is_sure } :
		       (struct moment){};
}

static struct moment moment_of(struct namer *namer, const struct snap_event *event,
			       const struct snap_row *row)
{
	int stamp = event->scope ? -1 : snap_event_timestamp_key(event), comm;
	const struct task_state *state;
	uint64_t time = UINT64_MAX;

	if (stamp >= 0 && row->keys[stamp].type == SNAP_KEY_NUMBER && row->keys[stamp].number) {
		time = row->keys[stamp].number;
		return moment_in(history_task(namer->history, row->ustack_pid, time), time, true);
	}
	for (int tries = 0; row->ustack_files && tries < TIMES_MAX; tries++) {
		struct moment moment;
		uint64_t from;

		state = history_task(namer->history, row->ustack_pid, time);
		moment = moment_in(state, time, true);
		from = state ? state->span.from : 0;
		if (moment.space &&
		    files_at(namer, event, row, &moment, &from) == row->ustack_files)
			return moment;
		if (!from)
			break;
		time = from - 1;
	}
	/* Its name may still tell which of a process's programs the row belongs to. */
	comm = snap_event_find_builtin(event, "comm");
	state = history_task_called(namer->history, row->ustack_pid,
				    comm >= 0 && row->keys[comm].type == SNAP_KEY_TEXT ?
				    row->keys[comm].text : NULL);
	return moment_in(state, UINT64_MAX, false);
}

/* Without a space, the frames stay addresses and are only counted. */
static void name_stack(struct namer *namer, const struct moment *moment, struct snap_key *stack,
		       uint64_t hits)
{
	const char *root = stack->frames[stack->nr_frames - 1], *names[NAMES_MAX];
	size_t limit = MAX(stack->nr_frames, CPT_FRAMES_MAX), count = 0, i;
	bool is_summed = moment->is_sure && namer->summed == stack;

	gaps_count_stack(namer->gaps, root, hits);
	for (i = 0; i < stack->nr_frames && is_address(stack->frames[i]); i++) {
		struct frame *frame = is_summed ? namer->summed_frames[i] :
						  frame_at(namer, stack, i, moment);
		size_t room = limit - count - (stack->nr_frames - i - 1);

		if (!frame->function)
			name_frame(namer, frame, moment->time);
		/* The module could not see that frame pointers had led it outside the code. */
		if (i && frame->function == &unmapped_symbol &&
		    walk_end_of_mark(root) == CPT_END_BUSY)
			break;
		*(moment->is_sure ? &frame->hits : &frame->doubtful_hits) += hits;
		for (size_t j = frame->nr_names - MIN(room, frame->nr_names); j < frame->nr_names;
		     j++)
			names[count++] = frame->names[j];
	}
	if (!moment->space || !count)
		return;
	if (i < stack->nr_frames)
		names[count++] = root;
	if (count > stack->nr_frames)
		stack->frames = xreallocarray(stack->frames, count, sizeof(*names));
	memcpy(stack->frames, names, count * sizeof(*names));
	stack->nr_frames = count;
}

/* Returns whether the row's process is known. If not, its addresses stay, and so must its pid. */
static bool name_row(struct namer *namer, const struct snap_event *event, struct snap_row *row)
{
	struct moment moment;

	namer->summed = NULL;
	moment = moment_of(namer, event, row);
	for (size_t key = 0; key < event->nr_keys; key++)
		if (is_user_stack(event, row, key))
			name_stack(namer, &moment, &row->keys[key], row->count);
	row->ustack_files = 0;
	if (moment.space)
		row->ustack_pid = 0;
	return moment.space;
}

bool name_user_stacks(struct snapshot *snap, const struct history *history, uint64_t since_ns,
		      struct gaps *gaps)
{
	struct namer namer = {
		.snap = snap, .history = history, .since_ns = since_ns, .gaps = gaps,
	};
	bool knows_scopes = true;
	struct frame *frame;

	for_each_event(event, snap) {
		bool any = false;

		for_each_row(row, event) {
			if (!row->ustack_pid || !row->keys)
				continue;
			knows_scopes &= name_row(&namer, event, row) || !event->scope;
			any = true;
		}
		if (any)
			snap_event_regroup(event);
	}
	hash_index_for_each(frame, &namer.frames)
		forget_name(&namer, frame);
	hash_index_clear(&namer.frames, free);
	return knows_scopes;
}
