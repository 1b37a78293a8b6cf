# SPDX-License-Identifier: GPL-2.0
#
# Reads the source of a manual page, for roff.awk and usage.awk. The source is a little Markdown:
#
#   # NAME, ...: SUMMARY   the first heading; ## and ### begin sections
#   four spaces            a line of code
#   - `TAG`: TEXT          an item; further lines are indented by two
#   @include NAME...       the items of shared-options.md for these long options
#   @subcommands NAME...   an item for each of these subcommands, from the heading of its page
#
# The items under "Options" are the subcommand's options. Their tags read as in
# `-v, --verbose, --alias ARGUMENT`, and an argument in brackets is optional.

function die(message) {
	print message > "/dev/stderr"
	exit 1
}

function add_block(its_kind, its_text) {
	kind[++nr_blocks] = its_kind
	section[nr_blocks] = current_section
	text[nr_blocks] = its_text
}

# An item's text begins with its tag.
function tag_of(item) {
	return substr(item, 1, index(item, "`: "))
}

function text_of(item) {
	return substr(item, index(item, "`: ") + 3)
}

function summary_of(file,   line) {
	while ((getline line < file) > 0 && line !~ /^# /)
		continue
	close(file)
	return substr(line, index(line, ": ") + 2)
}

function add_directive(line, folder,   count, words, i) {
	count = split(line, words)
	for (i = 2; i <= count; i++) {
		if (words[1] == "@subcommands")
			add_block("subcommand", "`" words[i] "`: " \
				  summary_of(folder "cputrace-" words[i] ".1.md"))
		else if (words[i] in shared)
			add_block("item", shared[words[i]])
		else
			die("shared-options.md has no --" words[i])
	}
}

function read_blocks(file, folder,   line, last, status) {
	nr_blocks = 0
	while ((status = getline line < file) > 0) {
		if (line ~ /^## /)
			current_section = substr(line, 4)
		if (line ~ /^#/)
			add_block(substr(line, 1, index(line, " ") - 1), substr(line, index(line, " ") + 1))
		else if (line ~ /^@/)
			add_directive(line, folder)
		else if (line ~ /^- /)
			add_block("item", substr(line, 3))
		else if (line ~ /^    / && kind[nr_blocks] == "code")
			text[nr_blocks] = text[nr_blocks] (last == "" ? "\n\n" : "\n") substr(line, 5)
		else if (line ~ /^    /)
			add_block("code", substr(line, 5))
		else if (line ~ /^  / || (line != "" && last != "" && kind[nr_blocks] == "paragraph"))
			text[nr_blocks] = text[nr_blocks] " " substr(line, line ~ /^ / ? 3 : 1)
		else if (line != "" && line !~ /^<!--/)
			add_block("paragraph", line)
		last = line
	}
	if (status < 0)
		die("cannot read " file)
	close(file)
}

# Fills kind[], section[] and text[] from 1 to nr_blocks. SHARED is the path of shared-options.md.
function read_page(file,   folder, i) {
	read_blocks(SHARED)
	for (i = 1; i <= nr_blocks; i++)
		if (kind[i] == "item" && match(text[i], /--[a-z-]+/))
			shared[substr(text[i], RSTART + 2, RLENGTH - 2)] = text[i]
	folder = file
	sub(/[^\/]*$/, "", folder)
	read_blocks(file, folder)
}
