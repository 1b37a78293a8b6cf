// SPDX-License-Identifier: GPL-2.0
/* perf stat's three layouts, column for column: scripts depend on them. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/escape.h"
#include "stat.h"

#define METRIC_WIDTH 35
#define INTERVALS_PER_HEADING 25

struct line {
	const struct stat_event *event;
	const char *time;	/* of the interval, or NULL */
	int cpu;		/* or -1 */
	const char *missing;	/* what stands in place of the value, or NULL */
	const char *unit;
	int decimals;
	double value, noise, percent_running;
	uint64_t running_ns;
	bool with_cgroup;
	struct metric metric;
};

static void average_add(struct average *average, double value)
{
	double distance = value - average->mean;

	average->mean += distance / ++average->count;
	average->squares += distance * (value - average->mean);
}

/* The standard error of the mean. */
static double average_error(const struct average *average)
{
	return average->count < 2 ? 0 :
				    sqrt(average->squares / (average->count - 1) / average->count);
}

static double average_noise(const struct average *average)
{
	return average->mean ? 100 * average_error(average) / average->mean : 0;
}

void display_take(struct stat_display *display, struct stat_run *run, uint64_t wall_ns)
{
	average_add(&display->wall_ns, wall_ns);
	for_each_stat_event(event, run) {
		for_each_item(cell, event->cells, stat_nr_cells(run)) {
			const struct counter_value *now = &cell->now, *shown = &cell->shown;

			average_add(&cell->value, now->value - shown->value);
			average_add(&cell->enabled_ns, now->enabled_ns - shown->enabled_ns);
			average_add(&cell->running_ns, now->running_ns - shown->running_ns);
			cell->shown = cell->now;
		}
	}
}

static void print_text(const struct stat_display *display, const struct line *line)
{
	FILE *out = display->stream;
	int used = 0;

	if (line->time)
		fprintf(out, "%16s ", line->time);
	if (line->cpu >= 0)
		fprintf(out, "CPU%-3d ", line->cpu);
	if (line->missing)
		fprintf(out, "%18s ", line->missing);
	else
		fprintf(out, "%'18.*f ", line->decimals, line->value);
	fprintf(out, "%-4s %-32s", line->unit, line->event->name);
	if (line->with_cgroup) {
		fputc(' ', out);
		put_text(out, line->event->cgroup ?: "");
	}
	if (*line->metric.unit)
		used = fprintf(out, " # %s %s", line->metric.text, line->metric.unit);
	fprintf(out, "%*s", used < METRIC_WIDTH ? METRIC_WIDTH - used : 0, "");
	if (line->noise)
		fprintf(out, "  ( +-%6.2f%% )", line->noise);
	if (line->percent_running < 100)
		fprintf(out, "  (%.2f%%)", line->percent_running);
	fputc('\n', out);
}

static void print_separated(const struct stat_display *display, const struct line *line)
{
	const char *metric = line->metric.text + strspn(line->metric.text, " ");
	const char *sep = display->separator;
	FILE *out = display->stream;

	if (line->time)
		fprintf(out, "%s%s", line->time, sep);
	if (line->cpu >= 0)
		fprintf(out, "CPU%d%s", line->cpu, sep);
	if (line->missing)
		fputs(line->missing, out);
	else
		fprintf(out, "%.*f", line->decimals, line->value);
	fprintf(out, "%s%s%s%s", sep, line->unit, sep, line->event->name);
	if (line->with_cgroup) {
		fputs(sep, out);
		put_text(out, line->event->cgroup ?: "");
	}
	if (display->repeated)
		fprintf(out, "%s%.2f%%", sep, line->noise);
	fprintf(out, "%s%" PRIu64 "%s%.2f", sep, line->running_ns, sep, line->percent_running);
	fprintf(out, "%s%.*s%s%s\n", sep, (int)strcspn(metric, " %"), metric, sep,
		line->metric.unit);
}

static void print_json_text(FILE *out, const char *key, const char *text)
{
	if (!text)
		return;
	fprintf(out, ", \"%s\" : ", key);
	put_json_string(out, text);
}

static void print_json(const struct stat_display *display, const struct line *line)
{
	FILE *out = display->stream;

	fputc('{', out);
	if (line->time)
		fprintf(out, "\"interval\" : %s, ", line->time);
	if (line->cpu >= 0)
		fprintf(out, "\"cpu\" : \"%d\", ", line->cpu);
	if (line->missing)
		fprintf(out, "\"counter-value\" : \"%s\", ", line->missing);
	else
		fprintf(out, "\"counter-value\" : \"%f\", ", line->value);
	fprintf(out, "\"unit\" : \"%s\"", line->unit);
	print_json_text(out, "event", line->event->name);
	print_json_text(out, "cgroup", line->with_cgroup ? line->event->cgroup ?: "" : NULL);
	if (display->repeated)
		fprintf(out, ", \"variance\" : %.2f", line->noise);
	fprintf(out, ", \"event-runtime\" : %" PRIu64 ", \"pcnt-running\" : %.2f", line->running_ns,
		line->percent_running);
	fprintf(out, ", \"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"", line->metric.value,
		line->metric.unit);
	/* perf has no such keys. `cputrace diff` needs them to tell a fall from a broken count. */
	if (line->event->dropped)
		fprintf(out, ", \"lost\" : %" PRIu64, line->event->dropped);
	print_json_text(out, "error", line->event->error);
	print_json_text(out, "note", line->event->note);
	fputs("}\n", out);
}

static double percent_of(uint64_t running_ns, uint64_t enabled_ns)
{
	return running_ns < enabled_ns ? 100.0 * running_ns / enabled_ns : 100;
}

static void print_cell(const struct stat_display *display, const struct stat_run *run,
		       struct line line, size_t index)
{
	const struct stat_cell *cell = &line.event->cells[index];

	line.cpu = run->per_cpu ? (int)run->cpus[index] : -1;
	line.value = cell->value.mean;
	line.noise = average_noise(&cell->value);
	line.running_ns = cell->running_ns.mean;
	line.percent_running = percent_of(line.running_ns, cell->enabled_ns.mean);
	if (line.event->unsupported)
		line.missing = "<not supported>";
	else if (!line.value && (!line.running_ns || line.event->error))
		line.missing = "<not counted>";
	else
		stat_find_metric(&line.metric, run, line.event, index, display->wall_ns.mean);
	if (stat_is_clock(line.event)) {
		line.value /= NS_PER_MS;
		line.unit = "msec";
		line.decimals = 2;
	}

	if (display->json)
		print_json(display, &line);
	else if (display->separator)
		print_separated(display, &line);
	else
		print_text(display, &line);
}

static void print_events(const struct stat_display *display, const struct stat_run *run,
			 const char *time)
{
	struct line line = { .time = time, .unit = "" };

	for (size_t i = 0; i < run->events.count; i++)
		line.with_cgroup |= !!run->events.items[i].cgroup;
	for (size_t i = 0; i < run->events.count; i++) {
		line.event = &run->events.items[i];
		for (size_t cell = 0; cell < stat_nr_cells(run); cell++)
			if (!run->per_cpu || stat_covers_cpu(line.event, run->cpus[cell]))
				print_cell(display, run, line, cell);
	}
}

static void forget_averages(struct stat_display *display, struct stat_run *run)
{
	display->wall_ns = (struct average){};
	for_each_stat_event(event, run) {
		for_each_item(cell, event->cells, stat_nr_cells(run)) {
			cell->value = (struct average){};
			cell->enabled_ns = (struct average){};
			cell->running_ns = (struct average){};
		}
	}
}

static bool is_text(const struct stat_display *display)
{
	return !display->json && !display->separator;
}

void display_interval(struct stat_display *display, struct stat_run *run, uint64_t time_ns)
{
	char time[32];

	snprintf(time, sizeof(time), "%llu.%09llu", time_ns / NS_PER_SECOND,
		 time_ns % NS_PER_SECOND);
	if (is_text(display) && display->intervals % INTERVALS_PER_HEADING == 0)
		fprintf(display->stream, "#%15s%s %18s unit events\n", "time",
			run->per_cpu ? " CPU   " : "", "counts");
	display->intervals++;
	print_events(display, run, time);
	forget_averages(display, run);
}

static void print_target(FILE *out, const struct measure_options *options)
{
	if (options->pids || options->tids) {
		fprintf(out, "%s id '%s'", options->pids ? "process" : "thread",
			options->pids ?: options->tids);
	} else if (options->cpus && !options->all) {
		fprintf(out, "'CPU(s) %s'", options->cpus);
	} else if (measure_follows_program(options)) {
		for (char **word = options->program; *word; word++) {
			fputc(word == options->program ? '\'' : ' ', out);
			put_text(out, *word);
		}
		fputc('\'', out);
	} else {
		fputs("'system wide'", out);
	}
}

static double seconds(struct timeval time)
{
	return time.tv_sec + time.tv_usec / 1e6;
}

static void print_times(const struct stat_display *display, const struct stat_run *run)
{
	const struct program *program = &run->measure.program;
	double mean = display->wall_ns.mean / NS_PER_SECOND;
	double error = average_error(&display->wall_ns) / NS_PER_SECOND;
	FILE *out = display->stream;

	if (error) {
		int decimals = error < 1 ? 2 + (int)ceil(-log10(error)) : 2;

		fprintf(out, "\n %17.*f +- %.*f seconds time elapsed  ( +-%6.2f%% )\n\n", decimals,
			mean, decimals, error, average_noise(&display->wall_ns));
		return;
	}
	fprintf(out, "\n %17.9f seconds time elapsed\n\n", mean);
	if (measure_follows_program(&run->options) && program->ended)
		fprintf(out, " %17.9f seconds user\n %17.9f seconds sys\n\n\n",
			seconds(program->usage.ru_utime), seconds(program->usage.ru_stime));
}

void display_totals(struct stat_display *display, struct stat_run *run)
{
	if (is_text(display)) {
		fputs("\n Performance counter stats for ", display->stream);
		print_target(display->stream, &run->options);
		if (display->wall_ns.count > 1)
			fprintf(display->stream, " (%" PRIu64 " runs)", display->wall_ns.count);
		fputs(":\n\n", display->stream);
	}
	print_events(display, run, NULL);
	if (is_text(display))
		print_times(display, run);
	forget_averages(display, run);
}
