// SPDX-License-Identifier: GPL-2.0
/*
 * A made-up machine forks, execs, maps and exits at random. Its history is pruned
 * after each interval, and must stay small and name addresses as the machine's
 * own page tables do.
 */
#include <stdlib.h>

#include "base/util.h"
#include "kselftest_harness.h"
#include "symbol/prune.h"

#define PIDS		40
#define PAGES		32
#define PAGE		4096
#define INTERVALS	300
#define CHANGES		200

struct page {
	unsigned int file;	/* 0 if nothing is mapped */
	uint64_t offset;
};

struct process {
	bool alive;
	unsigned int name;
	struct page pages[PAGES];
};

static struct process processes[PIDS];
static struct history history;
static unsigned int nr_names;
static uint64_t now = 1000;

static bool exists(int32_t pid)
{
	return processes[pid].alive;
}

/* Paths without a slash are never opened, so each address is named by its offset. */
static void note(struct change change, const char *prefix, unsigned int number)
{
	char *name = xasprintf("%s%u", prefix, number);

	change.time = ++now;
	change.tid = change.pid;
	change.parent_tid = change.parent_pid;
	change.name = name;
	history_note(&history, &change);
	free(name);
}

static void map_file(int32_t pid)
{
	unsigned int first = rand() % PAGES, count = 1 + rand() % (PAGES - first);
	unsigned int file = rand() % 2 ? 1 + rand() % 3U : 4 + nr_names++;
	uint64_t offset = (rand() % 2 ? first : rand() % 4U) * PAGE;

	for (unsigned int i = 0; i < count; i++)
		processes[pid].pages[first + i] = (struct page){ file, offset + i * PAGE };
	note((struct change){
		.kind = CHANGE_MAP, .pid = pid, .start = first * PAGE, .size = count * PAGE,
		.offset = offset,
	}, "file", file);
}

static void exec_program(int32_t pid)
{
	processes[pid] = (struct process){ .alive = true, .name = ++nr_names };
	note((struct change){ .kind = CHANGE_EXEC, .pid = pid }, "task", nr_names);
}

/* Process 1 never exits. A process that has exited keeps its pages here, to be checked. */
static void change_something(void)
{
	int32_t pid = 1 + rand() % (PIDS - 1), parent = 1 + rand() % (PIDS - 1);

	if (!exists(pid)) {
		parent = exists(parent) ? parent : 1;
		processes[pid] = processes[parent];
		note((struct change){ .kind = CHANGE_FORK, .pid = pid, .parent_pid = parent },
		     "", 0);
	} else if (pid > PIDS / 4 && !(rand() % 4)) {
		processes[pid].alive = false;
	} else if (!(rand() % 16)) {
		exec_program(pid);
	} else {
		map_file(pid);
	}
}

static void check_process(struct __test_metadata *_metadata, int32_t pid)
{
	const struct task_state *state = history_task_called(&history, pid, NULL);
	struct time_span span;

	ASSERT_NE(NULL, state);
	ASSERT_EQ(processes[pid].name, strtoul(state->comm + strlen("task"), NULL, 10));
	for (unsigned int i = 0; i < PAGES; i++) {
		const struct symbol *symbol = space_symbol(state->space, i * PAGE + 5, now, &span);
		const struct page *page = &processes[pid].pages[i];

		if (!page->file)
			continue;
		ASSERT_EQ(page->file, strtoul(symbol->image->name + strlen("file"), NULL, 10));
		ASSERT_EQ(page->offset + 5, symbol->start);
	}
}

static void prune_before(uint64_t time)
{
	history_note_exits(&history, ++now, exists);
	history_prune(&history, time);
}

TEST(names_stay_right_and_the_history_small)
{
	history_init(&history);
	exec_program(1);
	for (int interval = 0; interval < INTERVALS; interval++) {
		uint64_t start = now;
		bool ran[PIDS] = { 0 };

		for (int i = 0; i < CHANGES; i++) {
			change_something();
			for (int32_t pid = 1; pid < PIDS; pid++)
				ran[pid] |= exists(pid);
		}
		history_replay(&history);
		for (int32_t pid = 1; pid < PIDS; pid++) {
			if (ran[pid])
				check_process(_metadata, pid);
		}
		prune_before(start);
		ASSERT_LE(history.nr_notes, PIDS * (PAGES + 2) + CHANGES);
		ASSERT_LE(history.comms.nr_items, PIDS + CHANGES);
		ASSERT_LE(history.images.index.nr_items, PIDS * PAGES + CHANGES);
	}
	history_release(&history);
}

TEST(a_task_is_kept_until_the_time_of_its_exit)
{
	uint64_t before_exit;

	history_init(&history);
	exec_program(2);
	map_file(2);
	processes[2].alive = false;
	before_exit = now;
	for (int i = 0; i < 3; i++) {
		history_replay(&history);
		check_process(_metadata, 2);
		prune_before(before_exit);
	}
	history_replay(&history);
	prune_before(now);
	EXPECT_EQ(0, history.nr_notes);
	history_release(&history);
}

TEST(the_pieces_of_a_jit_compiler_do_not_pile_up)
{
	history_init(&history);
	exec_program(2);
	for (uint64_t piece = 1; piece <= 1000; piece++)
		note((struct change){
			.kind = CHANGE_MAP, .pid = 2, .start = 3 * PAGE * piece, .size = PAGE,
		}, "[anon", 0);
	history_replay(&history);
	EXPECT_EQ(now - 10, history_time_of_last(&history, 10));
	prune_before(now);
	EXPECT_EQ(2, history.nr_notes);

	processes[2].alive = false;
	for (int i = 0; i < 2; i++) {
		history_replay(&history);
		prune_before(now);
	}
	EXPECT_EQ(0, history.images.index.nr_items);
	history_release(&history);
}

TEST_HARNESS_MAIN
