# SPDX-License-Identifier: GPL-2.0
# Usage: awk -v SHARED=shared-options.md -f page.awk -f roff.awk NAME.SECTION.md
# Prints the manual page.

# Keeps ASCII as it is, so that it can be searched for and pasted into a shell.
function literal(s) {
	gsub(/\\/, "\\e", s)
	gsub(/-/, "\\-", s)
	gsub(/'/, "\\(aq", s)
	gsub(/~/, "\\(ti", s)
	return s
}

# Sets code spans, and the names of other pages, in bold.
function prose(s,   out, found, bold) {
	while (match(s, /`[^`]*`|[A-Za-z][A-Za-z0-9_.-]*\([1-8]\)/)) {
		out = out substr(s, 1, RSTART - 1)
		found = substr(s, RSTART, RLENGTH)
		s = substr(s, RSTART + RLENGTH)
		gsub(/`/, "", found)
		bold = length(found) - (found ~ /\([1-8]\)$/ ? 3 : 0)
		out = out "\\fB\\%" literal(substr(found, 1, bold)) "\\fR" substr(found, bold + 1)
	}
	return "\\&" out s
}

function print_block(kind, text,   colon) {
	colon = index(text, ": ")
	if (kind == "#")
		print ".SH NAME\n" literal(substr(text, 1, colon - 1)) " \\- " substr(text, colon + 2)
	else if (kind == "##")
		print ".SH " toupper(text)
	else if (kind == "###")
		print ".SS " text
	else if (kind == "code")
		print ".PP\n.EX\n" literal(text) "\n.EE"
	else if (kind == "paragraph")
		print ".PP\n" prose(text)
	else if (kind == "subcommand")
		print ".TP\n" prose("cputrace-" substr(text, 2, colon - 3) "(1)") "\n" text_of(text)
	else
		print ".TP\n" prose(tag_of(text)) "\n" prose(text_of(text))
}

BEGIN {
	read_page(ARGV[1])
	name = ARGV[1]
	gsub(/.*\/|\.md$/, "", name)
	printf ".TH %s %s \"\" cputrace \"cputrace manual\"\n.nr HY 0\n.nh\n",
	       toupper(substr(name, 1, length(name) - 2)), substr(name, length(name))
	for (i = 1; i <= nr_blocks; i++)
		print_block(kind[i], text[i])
}
