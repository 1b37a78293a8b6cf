// SPDX-License-Identifier: GPL-2.0
#include "base/util.h"
#include "subcommand.h"

int usage_hint(const char *argv0)
{
	print_cure("See '%s --help'.", argv0);
	return EXIT_USAGE;
}
