/* SPDX-License-Identifier: GPL-2.0 */
/* What unload.c loads: linked once with the shared library, and once with the static one. */
#ifndef PLUGIN_H
#define PLUGIN_H

/* Starts, listens, and passes through one scope. */
int plugin_work(void);
char *plugin_dump(void);

#endif
