// SPDX-License-Identifier: GPL-2.0
/* Finds the subcommand and runs it. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/subcommand.h"
#include "format/outfile.h"
#include "release.inc"

static const struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
} subcommands[] = {
	{ "ctl", cmd_ctl }, { "diff", cmd_diff }, { "dump", cmd_dump }, { "export", cmd_export },
	{ "list", cmd_list }, { "profile", cmd_profile }, { "report", cmd_report },
	{ "run", cmd_run }, { "stat", cmd_stat }, { "tell", cmd_tell }, { "top", cmd_top }, {}
};

static void print_help(FILE *stream)
{
	fprintf(stream, "%s\n'cputrace SUBCOMMAND --help' and cputrace(1) say more.\n",
		usage_cputrace.help);
}

static int run_subcommand(int argc, char **argv)
{
	static char title[32];

	for (const struct subcommand *sub = subcommands; sub->name; sub++) {
		if (strcmp(sub->name, argv[0]))
			continue;
		snprintf(title, sizeof(title), "cputrace %s", sub->name);
		argv[0] = title;
		return sub->run(argc, argv);
	}
	print_error("'%s' is not a subcommand", argv[0]);
	return usage_hint("cputrace");
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "help") && argc > 2)
		return run_subcommand(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "version") || !strcmp(argv[1], "--version")) {
		puts("cputrace " RELEASE);
		return EXIT_SUCCESS;
	}
	return run_subcommand(argc - 1, argv + 1);
}

static void ignore_signal(int number)
{
}

/* Unlike SIG_IGN, a handler is not passed on to the programs that are measured. */
static void catch_and_ignore(int number)
{
	if (signal(number, ignore_signal) == SIG_IGN)
		signal(number, SIG_IGN);
}

/*
 * If a standard descriptor is closed, the next file to be opened gets its number,
 * and results would be written to the module. These stand-ins fail each write.
 */
static void reserve_standard_descriptors(void)
{
	auto_fd fd = -1;

	do
		fd = open("/", O_PATH | O_CLOEXEC);
	while (fd >= 0 && fd <= STDERR_FILENO);
}

/* stdio does not keep the reason for a failed write. */
static bool stdout_reader_left(void)
{
	struct pollfd output = { .fd = STDOUT_FILENO };

	return poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP));
}

int main(int argc, char **argv)
{
	bool unwritten;
	int status;

	reserve_standard_descriptors();
	catch_and_ignore(SIGPIPE);
	catch_and_ignore(SIGXFSZ);
	status = dispatch(argc, argv);
	unwritten = (fflush(stdout) || ferror(stdout)) && !status;
	/* Now that all is cleaned up, end as any other tool does in a pipeline. */
	if (outfile_reader_left() || (unwritten && stdout_reader_left())) {
		signal(SIGPIPE, SIG_DFL);
		raise(SIGPIPE);
		return 128 + SIGPIPE;
	}
	if (unwritten) {
		print_error("cannot write to standard output: %s", strerror(errno));
		return EXIT_FAILURE;
	}
	return status;
}
