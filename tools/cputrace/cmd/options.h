/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The command line. Each subcommand's options are written once, in its page under tools/man.
 * From that the build makes the manual page, a struct usage named usage_SUBCOMMAND, and a code
 * for each option, such as OPT_DRY_RUN for --dry-run. A subcommand only says what the codes do.
 */
#ifndef CPUTRACE_CMD_OPTIONS_H
#define CPUTRACE_CMD_OPTIONS_H

#include <getopt.h>

#include "format/output.h"
#include "live/measure.h"

/**
 * struct usage - the constant description of a subcommand's command line
 * @help: what --help prints
 * @long_options: for getopt_long(), with the codes as values
 * @letters: the short options, for getopt_long()
 * @codes: the code of each short option, by its letter
 */
struct usage {
	const char *help;
	const struct option *long_options;
	const char *letters;
	short codes[128];
};

#include "option_codes.inc"

/* Where operands may stand. Those that are not handed over are left from argv[optind] on. */
enum operands {
	OPERANDS_ANYWHERE,
	OPERANDS_IN_ORDER,	/* handed over as OPT_OPERAND, up to any "--" */
	OPERANDS_LAST,		/* the first one ends the options */
};

#define OPTIONS_OK (-1)

/*
 * Calls @take for each option, with its argument in optarg, and then with OPT_END. @take returns
 * 0, or -1 after a message. The result is OPTIONS_OK, or else the status to exit with: --help
 * has been printed, or the command line is wrong.
 */
int parse_options(const struct usage *usage, enum operands operands, int argc, char **argv,
		  int (*take)(void *context, int code, char **argv), void *context);
/* To follow a message about the command line: points to --help, and returns EXIT_USAGE. */
int usage_hint(const char *argv0);

/* The shared options. Both ignore a code that is not theirs, and return as @take does. */
int output_option(struct output_options *options, int code);
int measure_option(struct measure_options *options, int code, char **argv);
/* Takes "-- PROGRAM..." off the end, before parse_options(). Returns the argc that is left. */
int measure_split_program(struct measure_options *options, int argc, char **argv);

#endif
