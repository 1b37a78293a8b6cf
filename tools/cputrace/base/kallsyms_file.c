// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "kallsyms_file.h"

/* "ffffffffc0a01000 t name\t[module]" */
static bool parse_line(struct kallsyms_line *line, char *text)
{
	const char *type, *start = text;

	line->address = strtoull(start, &text, 16);
	if (text == start)
		return false;
	type = strtok_r(text, " \t", &text);
	line->is_code = type && strchr("tTwW", *type);
	line->name = strtok_r(NULL, " \t", &text);
	line->module = strtok_r(NULL, "[] \t", &text);
	return line->name;
}

int kallsyms_file_read(const char *path, void (*visit)(const struct kallsyms_line *, void *),
		       void *context)
{
	auto_buffer text = {};
	struct kallsyms_line line;
	int err = buffer_read_text(&text, path);
	char *rest = err ? NULL : text.data;

	if (rest && starts_with(rest, UTF8_BOM))
		rest += strlen(UTF8_BOM);
	while (rest) {
		if (parse_line(&line, strsep(&rest, "\r\n")))
			visit(&line, context);
	}
	return err;
}
