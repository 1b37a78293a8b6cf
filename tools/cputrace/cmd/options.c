// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "live/measure.h"

static int take_ids(const char *option, const char **ids)
{
	struct strings list = {};
	uint64_t id;
	int err;

	strings_split(&list, optarg, ",");
	err = list.count ? 0 : parse_number(option, optarg, 1, INT_MAX, &id);
	for (size_t i = 0; i < list.count && !err; i++)
		err = parse_number(option, list.items[i], 1, INT_MAX, &id);
	strings_release(&list);
	*ids = optarg;
	return err;
}

static int take_delay(struct measure_options *options)
{
	options->delay_ns = 0;
	options->start_disabled = !strcmp(optarg, "-1");
	if (options->start_disabled || !strcmp(optarg, "0"))
		return 0;
	return parse_duration("-D", optarg, NS_PER_MS, &options->delay_ns);
}

static void take_control(struct measure_options *options, char **argv)
{
	const char *next = argv[optind];

	options->control = optarg ?: "";
	if (!optarg && next && (starts_with(next, "fifo:") || starts_with(next, "fd:")))
		options->control = argv[optind++];
}

int measure_option(struct measure_options *options, int code, char **argv)
{
	switch (code) {
	case 'a':
		options->all = true;
		return 1;
	case 'C':
		if (!*optarg || optarg[strspn(optarg, "0123456789,-")])
			return fail("-C takes a list of CPUs such as 0,2-3, not '%s'", optarg);
		options->cpus = optarg;
		return 1;
	case 'G':
		options->cgroup = optarg;
		return 1;
	case 'p':
		return take_ids("-p", &options->pids) ?: 1;
	case 't':
		return take_ids("-t", &options->tids) ?: 1;
	case 'd':
		return parse_duration("-d", optarg, NS_PER_SECOND, &options->duration_ns) ?: 1;
	case 'I':
		return parse_duration("-I", optarg, NS_PER_MS, &options->interval_ns) ?: 1;
	case 'D':
		return take_delay(options) ?: 1;
	case MEASURE_OPTION_CONTROL:
		take_control(options, argv);
		return 1;
	default:
		return 0;
	}
}

int measure_split_program(struct measure_options *options, int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "--"))
			continue;
		options->program = i + 1 < argc ? &argv[i + 1] : NULL;
		argv[i] = NULL;
		return i;
	}
	return argc;
}

bool measure_follows_program(const struct measure_options *options)
{
	return options->program && !options->all && !options->cpus && !options->pids &&
	       !options->tids && !options->cgroup;
}

bool measure_starts_on_exec(const struct measure_options *options)
{
	return measure_follows_program(options) && !options->start_disabled && !options->delay_ns;
}
