# SPDX-License-Identifier: GPL-2.0
# Usage: awk -v SHARED=shared-options.md -v CODES=FILE -f page.awk -f usage.awk PAGE...
#
# Prints a struct usage (see cmd/options.h) for each page, and writes their declarations and the
# enum of all options to CODES. --help shows a page's synopsis, the first paragraph of its
# description, the first sentence of each option, key and subcommand, and its examples.

function put_line(line) {
	gsub(/`/, "", line)
	gsub(/[\\"]/, "\\\\&", line)
	print "\t\t\"" line "\\n\""
}

# Fills lines of 80 columns. The first one begins with @line, and the others with @indent spaces.
function put_wrapped(line, indent, words,   count, word, i) {
	gsub(/`/, "", words)
	count = split(words, word, " ")
	for (i = 1; i <= count; i++) {
		if (length(line) + length(word[i]) >= 80 || (i == 1 && length(line) >= indent && indent)) {
			put_line(line)
			line = ""
		}
		line = length(line) > indent ? line " " word[i] : sprintf("%-" indent "s%s", line, word[i])
	}
	put_line(line)
}

function put_item(item, indent,   tag, words) {
	tag = tag_of(item)
	gsub(/`/, "", tag)
	words = text_of(item)
	sub(/\.( .*)?$/, "", words)
	if (words ~ /^[A-Z][a-z ]/)
		words = tolower(substr(words, 1, 1)) substr(words, 2)
	put_wrapped((tag ~ /^--/ ? "      " : "  ") tag, indent, words)
}

function put_code(code, first, others,   count, line, i) {
	count = split(code, line, "\n")
	for (i = 1; i <= count; i++)
		put_line((i == 1 ? first : others) line[i])
}

function put_help(   i) {
	for (i = 2; i <= nr_blocks; i++) {
		if (kind[i] == "##" && section[i] ~ /^(Description|Options|Subcommands|Keys|Examples)$/)
			put_line("")
		if (kind[i] == "##" && section[i] ~ /^(Keys|Examples)$/)
			put_line(section[i] ":")
		else if (kind[i] == "code" && section[i] == "Synopsis")
			put_code(text[i], "Usage: ", "       ")
		else if (kind[i] == "code" && section[i] == "Examples")
			put_code(text[i], "  ", "  ")
		else if (kind[i - 1] == "##" && section[i] == "Description" && kind[i] == "paragraph")
			put_wrapped("", 0, text[i])
		else if (kind[i] == "subcommand")
			put_item(text[i], 12)
		else if (kind[i] == "item" && section[i] ~ /^(Options|Keys)$/)
			put_item(text[i], 24)
	}
}

# An option's code is named after its first long name.
function add_option(tag,   count, word, i, argument, code) {
	gsub(/[`,]/, "", tag)
	count = split(tag, word, " ")
	argument = word[count] ~ /^-/ ? 0 : word[count] ~ /^\[/ ? 2 : 1
	code = "OPT" toupper(substr(word[word[1] ~ /^--/ ? 1 : 2], 2))
	gsub(/-/, "_", code)
	if (!(code in known))
		codes = codes "\t" code ",\n"
	known[code] = 1
	for (i = 1; i <= count; i++) {
		if (word[i] ~ /^--/) {
			printf "\t\t{ \"%s\", %d, NULL, %s },\n", substr(word[i], 3), argument, code
		} else if (word[i] ~ /^-/) {
			letters = letters substr(word[i], 2) substr("::", 1, argument)
			letter_codes = letter_codes "['" substr(word[i], 2) "'] = " code ", "
		}
	}
}

function put_usage(name,   i) {
	declarations = declarations "extern const struct usage " name ";\n"
	letters = letter_codes = ""
	print "const struct usage " name " = {\n\t.long_options = (const struct option[]){"
	for (i = 1; i <= nr_blocks; i++)
		if (kind[i] == "item" && section[i] == "Options")
			add_option(tag_of(text[i]))
	print "\t\t{}\n\t},\n\t.letters = \"" letters "\",\n\t.codes = { " letter_codes "},\n\t.help ="
	put_help()
	print "};"
}

BEGIN {
	for (page = 1; page < ARGC; page++) {
		read_page(ARGV[page])
		name = ARGV[page]
		sub(/.*[\/-]/, "", name)
		sub(/\..*/, "", name)
		put_usage("usage_" name)
	}
	printf "enum {\n\tOPT_OPERAND = 1,\n\tOPT_END = 256,\n%s};\n%s", codes, declarations > CODES
}
