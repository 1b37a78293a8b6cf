/* SPDX-License-Identifier: GPL-2.0 */
/* Debug files from the servers that the user has named in $DEBUGINFOD_URLS. */
#ifndef CPUTRACE_SYMBOL_DEBUGINFOD_H
#define CPUTRACE_SYMBOL_DEBUGINFOD_H

#include "build_id.h"

/*
 * The path of the file in libdebuginfod's cache, to be freed; or NULL. Without that variable,
 * nothing is loaded or asked. Any thread may call it, and it may wait for the network.
 */
char *debuginfod_fetch(const struct build_id *id);

#endif
