/* SPDX-License-Identifier: GPL-2.0 */
/* The terminal of `top`: draws a view, and lets keys change it. */
#ifndef CPUTRACE_TOP_SCREEN_H
#define CPUTRACE_TOP_SCREEN_H

#include <stdio.h>

#include "view.h"

/**
 * struct display - the terminal and what it shows
 * @view: the lines
 * @origin: of the numbers, for the title
 * @warning: about the target, unescaped; or NULL
 * @interval_ns: keys change it
 * @paused: refreshing is suspended
 *
 * Only the main thread uses it. The subcommand owns @view and the strings.
 */
struct display {
	struct view view;
	const char *origin;
	const char *warning;
	uint64_t interval_ns;
	bool paused;

	/* private: */
	struct screen *terminal;
	size_t first_line;
	int heading_line;		/* below the title and the warnings */
	FILE *messages;
	int real_stderr;
};

/* Both return 0, or -1 after a message. */
int display_check(void);
/* Messages are held back from now until display_close(), which does nothing if it failed. */
int display_open(struct display *display);
void display_close(struct display *display);

void display_draw(struct display *display);
void display_resize(void);
/* For when standard input is readable. Returns false to quit. */
bool display_take_keys(struct display *display);

#endif
