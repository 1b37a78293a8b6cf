/* SPDX-License-Identifier: GPL-2.0 */
/* Adds what a user wrote after a question's name to one of the question's commands. */
#ifndef CPUTRACE_LIVE_AMEND_H
#define CPUTRACE_LIVE_AMEND_H

/*
 * Both replace *@command, which is from the heap. They leave alone one that adds no event, or that
 * is wrong and will be refused later.
 */

/* by=, show= and sum= lengthen the command's own list. Any other option replaces its own. */
void amend_option(char **command, const char *option);
/* Both filters must hold. In @filter, the name that "as" gave a column stands for its value. */
void amend_filter(char **command, const char *filter);

#endif
