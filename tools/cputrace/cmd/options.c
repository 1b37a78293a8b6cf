// SPDX-License-Identifier: GPL-2.0
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "options.h"
#include "usage.inc"

int usage_hint(const char *argv0)
{
	print_cure("See '%s --help'.", argv0);
	return EXIT_USAGE;
}

int parse_options(const struct usage *usage, enum operands operands, int argc, char **argv,
		  int (*take)(void *context, int code, char **argv), void *context)
{
	static const char *const prefixes[] = {
		[OPERANDS_ANYWHERE] = "", [OPERANDS_IN_ORDER] = "-", [OPERANDS_LAST] = "+",
	};
	char letters[3 * ARRAY_SIZE(usage->codes)];
	int code;

	snprintf(letters, sizeof(letters), "%s%s", prefixes[operands], usage->letters);
	while ((code = getopt_long(argc, argv, letters, usage->long_options, NULL)) != -1) {
		if (code > OPT_OPERAND && code < OPT_END)
			code = usage->codes[code];
		if (code == OPT_HELP) {
			fputs(usage->help, stdout);
			return EXIT_SUCCESS;
		}
		/* '?' has no code, and getopt_long() has said what is wrong. */
		if (!code || take(context, code, argv))
			return usage_hint(argv[0]);
	}
	return take(context, OPT_END, argv) ? usage_hint(argv[0]) : OPTIONS_OK;
}

int output_option(struct output_options *options, int code)
{
	switch (code) {
	case OPT_FORMAT:
		return output_format_parse(optarg, &options->format);
	case OPT_TOP:
		return parse_number("--top", optarg, 0, UINT32_MAX, &options->top);
	case OPT_SORT:
		options->sort = optarg;
		break;
	case OPT_TITLE:
		options->title = optarg;
		break;
	case OPT_OUTPUT:
		options->path = optarg;
		break;
	case OPT_PER_CPU:
		options->per_cpu = true;
		break;
	case OPT_WALL_CLOCK:
		options->wall_clock = true;
		break;
	}
	return 0;
}

static int take_ids(const char *option, const char **ids)
{
	uint64_t id = 0;

	*ids = optarg;
	for_each_word(word, optarg, ",")
		if (parse_number(option, word, 1, INT_MAX, &id))
			return -1;
	return id ? 0 : parse_number(option, optarg, 1, INT_MAX, &id);
}

static int take_delay(struct measure_options *options)
{
	options->delay_ns = 0;
	options->start_disabled = !strcmp(optarg, "-1");
	if (options->start_disabled || !strcmp(optarg, "0"))
		return 0;
	return parse_duration("-D", optarg, NS_PER_MS, &options->delay_ns);
}

/* As in perf, the SPEC of --control may be the next word. */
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
	case OPT_ALL_CPUS:
		options->all = true;
		break;
	case OPT_CPU:
		if (!*optarg || optarg[strspn(optarg, "0123456789,-")])
			return fail("-C takes a list of CPUs such as 0,2-3, not '%s'", optarg);
		options->cpus = optarg;
		break;
	case OPT_CGROUP:
		options->cgroup = optarg;
		break;
	case OPT_PID:
		return take_ids("-p", &options->pids);
	case OPT_TID:
		return take_ids("-t", &options->tids);
	case OPT_DURATION:
		return parse_duration("-d", optarg, NS_PER_SECOND, &options->duration_ns);
	case OPT_INTERVAL:
	case OPT_INTERVAL_PRINT:
		return parse_duration("-I", optarg, NS_PER_MS, &options->interval_ns);
	case OPT_DELAY:
		return take_delay(options);
	case OPT_CONTROL:
		take_control(options, argv);
		break;
	}
	return 0;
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
