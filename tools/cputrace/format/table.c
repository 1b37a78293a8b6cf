// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/util.h"
#include "table.h"

#define GAP 2
/* One very long name must not push every other line's columns off the screen. */
#define WIDEST_COLUMN 60

struct table_cell {
	char *text;		/* NULL ends a line, and gives that line's style */
	unsigned int width;
	unsigned char align, style;
};

void style_begin(const struct outfile *file, enum style style)
{
	static const char *const codes[] = {
		[STYLE_HEADING] = "1", [STYLE_FAINT] = "2", [STYLE_BAR] = "36",
		[STYLE_WARNING] = "33",
	};

	if (file->colour && style != STYLE_PLAIN)
		fprintf(file->stream, "\033[%sm", codes[style]);
}

void style_end(const struct outfile *file, enum style style)
{
	if (file->colour && style != STYLE_PLAIN)
		fputs("\033[0m", file->stream);
}

void print_styled(const struct outfile *file, enum style style, const char *format, ...)
{
	va_list arguments;

	style_begin(file, style);
	va_start(arguments, format);
	vfprintf(file->stream, format, arguments);
	va_end(arguments);
	style_end(file, style);
	putc('\n', file->stream);
}

void table_take(struct table *table, enum align align, char *text)
{
	size_t width = text_width(text), column = table->column++;

	if (column == table->nr_columns)
		*APPEND(table->widths, table->nr_columns) = 0;
	if (align != ALIGN_FREE && width <= WIDEST_COLUMN && width > table->widths[column])
		table->widths[column] = width;
	*APPEND(table->cells, table->nr_cells) = (struct table_cell){ text, width, .align = align };
}

void table_add(struct table *table, enum align align, const char *text)
{
	table_take(table, align, xstrdup(text));
}

void table_end_line(struct table *table, enum style style)
{
	*APPEND(table->cells, table->nr_cells) = (struct table_cell){ .style = style };
	table->column = 0;
}

static void print_line(const struct table *table, const struct table_cell *cells, size_t nr_cells,
		       FILE *stream)
{
	int pending = 0;	/* spaces wait for text, so that none end a line */

	for (size_t i = 0; i < nr_cells; i++) {
		size_t room = table->widths[i];
		int spare = room > cells[i].width ? room - cells[i].width : 0;

		pending += cells[i].align == ALIGN_RIGHT ? spare : 0;
		if (*cells[i].text) {
			fprintf(stream, "%*s%s", pending, "", cells[i].text);
			pending = 0;
		}
		pending += GAP + (cells[i].align == ALIGN_RIGHT ? 0 : spare);
	}
}

void table_print(struct table *table, const struct outfile *file)
{
	for (size_t first = 0, end = 0; end < table->nr_cells; end++) {
		if (table->cells[end].text)
			continue;
		style_begin(file, table->cells[end].style);
		print_line(table, &table->cells[first], end - first, file->stream);
		style_end(file, table->cells[end].style);
		putc('\n', file->stream);
		first = end + 1;
	}
	for (size_t i = 0; i < table->nr_cells; i++)
		free(table->cells[i].text);
	free(table->cells);
	free(table->widths);
	*table = (struct table){};
}
