// SPDX-License-Identifier: GPL-2.0
#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/util.h"
#include "format/label.h"
#include "format/remarks.h"
#include "screen.h"

#define FIGURE_WIDTH 10
#define SHORTEST_INTERVAL_NS (100 * NS_PER_MS)
#define LONGEST_INTERVAL_NS (64 * NS_PER_SECOND)
#define ESCAPE_DELAY_MS 50
#define CTRL_L '\f'

/* Screen lines. The heading follows the warnings, and the last line lists the keys. */
enum { LINE_TITLE, LINE_FIRST_WARNING };

int display_check(void)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return 0;
	print_error("top needs a terminal");
	print_cure("For a file or a pipe, use: cputrace run -I 1000 COMMAND");
	return -1;
}

/* A message on the alternate screen would vanish with it. */
static void hold_messages(struct display *display)
{
	int fd = memfd_create("messages", MFD_CLOEXEC);

	display->messages = fd < 0 ? NULL : fdopen(fd, "r");
	display->real_stderr = dup(STDERR_FILENO);
	if (display->messages && display->real_stderr >= 0)
		dup2(fd, STDERR_FILENO);
}

static void release_messages(struct display *display)
{
	char line[256];

	if (display->real_stderr >= 0) {
		dup2(display->real_stderr, STDERR_FILENO);
		close(display->real_stderr);
	}
	if (!display->messages)
		return;
	rewind(display->messages);
	while (fgets(line, sizeof(line), display->messages))
		fputs(line, stderr);
	fclose(display->messages);
}

int display_open(struct display *display)
{
	setlocale(LC_CTYPE, "");
	display->terminal = newterm(NULL, stdout, stdin);
	if (!display->terminal)
		return fail("unknown type of terminal '%s'; try TERM=xterm", getenv("TERM") ?: "");
	hold_messages(display);
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return 0;
}

void display_close(struct display *display)
{
	if (!display->terminal)
		return;
	endwin();
	delscreen(display->terminal);
	display->terminal = NULL;
	release_messages(display);
}

void display_resize(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
	clearok(curscr, true);
}

/* Cuts the text at @width columns or at the edge, so that it never wraps. */
static void put(int line, int column, int width, attr_t attributes, const char *escaped)
{
	bool utf8 = !strcmp(nl_langinfo(CODESET), "UTF-8");
	auto_buffer shown = {};

	width = MIN(width, COLS - column);
	if (width <= 0 || line >= LINES || !*escaped)
		return;
	for (const unsigned char *at = (const unsigned char *)escaped; *at; at++) {
		if (utf8 || *at < 0x80)
			buffer_add(&shown, (const char *)at, 1);
		else
			buffer_printf(&shown, "\\x%02x", *at);
	}
	attrset(attributes);
	mvaddnstr(line, column, shown.data, text_fit(shown.data, width));
	attrset(A_NORMAL);
}

static void put_figure(int line, enum view_order column, attr_t attributes, const char *text)
{
	int length = strlen(text);

	put(line, (column + 1) * FIGURE_WIDTH - length - 1, length, attributes, text);
}

static struct figure compact(double number)
{
	const char *suffix = " kMGTPEZY";
	struct figure figure;

	if (fabs(number) < 1e7) {
		snprintf(figure.text, sizeof(figure.text), "%.*f",
			 fabs(number) < 100 && number != floor(number), number);
		return figure;
	}
	for (; fabs(number) >= 1000 && suffix[1]; suffix++)
		number /= 1000;
	snprintf(figure.text, sizeof(figure.text), "%.1f%c", number, *suffix);
	return figure;
}

static struct figure value_figure(const struct view_line *line, double number)
{
	if (!line->value || isnan(number))
		return (struct figure){ "-" };
	return is_time(line->value) && fabs(number) < 1e16 ? duration(number) : compact(number);
}

static int page_height(const struct display *display)
{
	return LINES > display->heading_line + 2 ? LINES - display->heading_line - 2 : 0;
}

static void keep_page_full(struct display *display)
{
	size_t height = page_height(display), nr_lines = display->view.nr_lines;

	if (display->first_line + height > nr_lines)
		display->first_line = nr_lines > height ? nr_lines - height : 0;
}

struct columns {
	int event, event_width, label;
};

static struct columns place_columns(const struct view *view)
{
	int start = (view->has_values ? ORDER_NAME : ORDER_SUM) * FIGURE_WIDTH + 1;
	int most = view->kind == VIEW_EVENTS ? COLS : (COLS - start) * 3 / 5;
	int width = strlen("EVENT");

	for (size_t i = 0; view->now && i < view->now->nr_events; i++) {
		auto_string name = escape_text(view->now->events[i]->name, NULL);
		int own = text_width(name);

		if (own > width && most > width)
			width = own < most ? own : most;
	}
	return (struct columns){ start, width, start + width + 2 };
}

static void draw_heading(const struct view *view, const struct columns *columns, int at)
{
	static const char *const figures[] = { "RATE/s", "TOTAL", "SUM/s", "AVG" };
	static const char *const labels[] = { "", "KEY", "CPU" };
	enum view_order end = view->has_values ? ORDER_NAME : ORDER_SUM;

	mvhline(at, 0, ' ' | A_REVERSE, COLS);
	for (enum view_order column = 0; column < end; column++)
		put_figure(at, column, A_REVERSE | (column == view->order ? A_BOLD : 0),
			   figures[column]);
	put(at, columns->event, columns->event_width,
	    A_REVERSE | (view->order == ORDER_NAME ? A_BOLD : 0), "EVENT");
	put(at, columns->label, COLS, A_REVERSE, labels[view->kind]);
}

static void draw_line(const struct view *view, const struct columns *columns, int at,
		      const struct view_line *line)
{
	attr_t attributes = line->rate ? A_NORMAL : A_DIM;
	auto_string name = escape_text(line->event->name, NULL);

	put_figure(at, ORDER_RATE, attributes, compact(line->rate).text);
	put_figure(at, ORDER_TOTAL, attributes, compact(line->total).text);
	if (view->has_values) {
		put_figure(at, ORDER_SUM, attributes, value_figure(line, line->sum_rate).text);
		put_figure(at, ORDER_AVG, attributes, value_figure(line, line->avg).text);
	}
	put(at, columns->event, columns->event_width, attributes, name);
	put(at, columns->label, COLS, attributes, line->label);
}

static void draw_title(const struct display *display)
{
	static const char *const kinds[] = { "events", "keys", "CPUs" };
	static const char *const orders[] = { "rate", "total", "sum", "average", "name" };
	const struct view *view = &display->view;
	auto_string origin = escape_text(display->origin, NULL);
	auto_string title = xasprintf("%s%s by %s%s, %zu lines, every %s - %s",
				      display->paused ? "PAUSED  " : "", kinds[view->kind],
				      orders[view->order], view->reversed ? " (reversed)" : "",
				      view->nr_lines, duration(display->interval_ns).text, origin);

	put(LINE_TITLE, 0, COLS, A_BOLD, title);
}

/* Draws the warnings, on up to a third of the screen. Returns the line for the heading. */
static int draw_warnings(const struct display *display)
{
	const struct snapshot *snap = display->view.now;
	size_t room = LINES / 3 ?: 1, shown;
	auto_strings lines = {};

	if (display->warning)
		strings_add(&lines, escape_text(display->warning, NULL));
	for (size_t i = 0; snap && i < snap->nr_events; i++) {
		char *trouble = describe_trouble(snap->events[i]);

		if (trouble)
			strings_add(&lines, trouble);
	}
	shown = lines.count < room ? lines.count : room;
	if (lines.count > room && room > 1) {
		free(lines.items[room - 1]);
		lines.items[room - 1] = xasprintf("and %zu more warnings", lines.count - room + 1);
	}
	for (size_t i = 0; i < shown; i++)
		put(LINE_FIRST_WARNING + i, 0, COLS, A_NORMAL, lines.items[i]);
	return LINE_FIRST_WARNING + (shown ?: 1);
}

void display_draw(struct display *display)
{
	const struct view *view = &display->view;
	struct columns columns = place_columns(view);
	size_t height;

	erase();
	draw_title(display);
	display->heading_line = draw_warnings(display);
	height = page_height(display);
	keep_page_full(display);
	draw_heading(view, &columns, display->heading_line);
	for (size_t i = 0; i < height && display->first_line + i < view->nr_lines; i++)
		draw_line(view, &columns, display->heading_line + 1 + i,
			  &view->lines[display->first_line + i]);
	if (height)
		put(LINES - 1, 0, COLS - 1, A_DIM,
		    "e events  k keys  c CPUs  s sort  r reverse  p pause  +/- interval  q quit");
	refresh();
}

static bool take_scroll_key(struct display *display, int key)
{
	size_t step = key == KEY_UP || key == KEY_DOWN ? 1 :
		      key == KEY_PPAGE || key == KEY_NPAGE ? (size_t)page_height(display) :
		      display->view.nr_lines;

	if (key == KEY_UP || key == KEY_PPAGE || key == KEY_HOME)
		display->first_line -= step < display->first_line ? step : display->first_line;
	else if (key == KEY_DOWN || key == KEY_NPAGE || key == KEY_END)
		display->first_line += step;
	else
		return false;
	keep_page_full(display);
	return true;
}

static void take_view_key(struct display *display, int key)
{
	struct view *view = &display->view;

	switch (key) {
	case 'e':
		view->kind = VIEW_EVENTS;
		break;
	case 'k':
		view->kind = VIEW_KEYS;
		break;
	case 'c':
		view->kind = VIEW_CPUS;
		break;
	case '\t':
		view->kind = (view->kind + 1) % NR_VIEW_KINDS;
		break;
	case 's':
		view->order = (view->order + 1) % NR_VIEW_ORDERS;
		if (!view->has_values && (view->order == ORDER_SUM || view->order == ORDER_AVG))
			view->order = ORDER_NAME;
		break;
	case 'r':
		view->reversed = !view->reversed;
		break;
	default:
		return;
	}
	display->first_line = 0;
	view_rebuild(view);
}

bool display_take_keys(struct display *display)
{
	struct pollfd input = { .fd = STDIN_FILENO };
	int key;

	/* Under nohup no signal tells that the terminal has gone. */
	if (poll(&input, 1, 0) > 0)
		return false;
	while ((key = getch()) != ERR) {
		if (key == 'q' || key == 'Q')
			return false;
		if (key == 'p' || key == ' ')
			display->paused = !display->paused;
		else if (key == '+' && 2 * display->interval_ns <= LONGEST_INTERVAL_NS)
			display->interval_ns *= 2;
		else if (key == '-' && display->interval_ns / 2 >= SHORTEST_INTERVAL_NS)
			display->interval_ns /= 2;
		else if (key == CTRL_L)
			clearok(curscr, true);
		else if (!take_scroll_key(display, key))
			take_view_key(display, key);
	}
	return true;
}
