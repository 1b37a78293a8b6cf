// SPDX-License-Identifier: GPL-2.0
#include <cputrace.h>

#include "plugin.h"

int plugin_work(void)
{
	int error = cputrace_start() ?: cputrace_listen();

	CPUTRACE_SCOPE("in the plugin", CPUTRACE_CONTEXT_SWITCHES);
	return error;
}

char *plugin_dump(void)
{
	return cputrace_dump_string(CPUTRACE_JSON, NULL, NULL);
}
