#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The manual against the source: its links lead somewhere, its reference has every
# word that the module knows, and its examples have answers.
# shellcheck disable=SC2016,SC2317

# shellcheck source=lib.sh
. ./lib.sh

readonly tested_pages=("$top/README.md" "$top/docs/guide.md")

prose()
{
	awk '/^```/ { fenced = !fenced; next } !fenced' "$1"
}

# The names by which links reach a page's headings.
anchors()
{
	prose "$1" | sed -n 's/^#\+ //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'
}

links()
{
	prose "$1" | sed 's/`[^`]*`//g' | grep -oP '\]\(\K(?![a-z]+:)[^)]+' || :
}

broken_links()
{
	local link file

	for link in $(links "$1"); do
		file=${1%/*}/${link%%#*}
		[[ $link != '#'* ]] || file=$1
		[[ -e $file && ($link != *'#'* || $'\n'$(anchors "$file")$'\n' == *$'\n'${link#*#}$'\n'*) ]] ||
			echo "${1##*/}: $link"
	done
}

# source_of TEXT: the module's files that hold this text, wherever they are.
source_of()
{
	grep -rlF --include='*.[ch]' -- "$1" "$top/module" | xargs -rd '\n' cat
}

# table TEXT: the strings of the initializer whose first line holds this text.
table()
{
	source_of "$1" | START=$1 awk 'index($0, ENVIRON["START"]) { on = 1 } on; /^\t?};/ { on = 0 }' |
		grep -oP '"[^"]+"' | tr -d '"'
}

# documented AT_LEAST PAGE...: each word of the input begins a code span of one of the pages.
# Too few words mean that the source has changed shape, and that this test must follow it.
documented()
{
	local word words missing=()

	mapfile -t words < <(sort -u)
	((${#words[@]} >= $1)) || die "the source gave only: ${words[*]}"
	for word in "${@:2}"; do
		prose "$top/docs/$word.md"
	done | grep -o '`[^`]*`' >spans
	for word in "${words[@]}"; do
		grep -qP "^\`\Q$word\E((?<=[=:/])|(?![\w-]))" spans || missing+=("$word")
	done
	((${#missing[@]} == 0)) || die "not in ${*:2}: ${missing[*]}"
}

test_links()
{
	local page

	for page in "$top"/README.md "$top"/docs/*.md; do
		broken_links "$page"
	done >broken
	equal "$(<broken)" ''
}

test_broken_links_are_seen()
{
	printf '%s\n' '# One `page`?' '[a](#one-page) [b](#one) [c](a.md#one-page) [d](b.md)' >a.md
	equal "$(broken_links ./a.md | xargs)" 'a.md: #one a.md: b.md'
}

# missing_pages PATH...: the pages that those files name, and that do not exist.
missing_pages()
{
	local page

	grep -rIohP '\bdocs/[\w-]+\.md' "$@" | sort -u | while read -r page; do
		[[ -e $top/$page ]] || echo "$page"
	done
}

test_no_file_names_a_missing_page()
{
	printf 'See docs/%s.md.\n' limits nowhere >comment
	equal "$(missing_pages comment)" "$(printf 'docs/%s.md' nowhere)"
	equal "$(missing_pages "$top"/{.ci,Kbuild,Makefile,README.md,debian,dkms.conf,docs,examples} \
		"$top"/{include,module,packaging,selftests,tools})" ''
}

test_the_readme_links_every_page()
{
	local page

	links "$top/README.md" >linked
	for page in "$top"/docs/*.md; do
		grep -qxF "docs/${page##*/}" linked || die "README.md lacks ${page##*/}"
	done
}

test_the_files_that_extending_names_exist()
{
	local path

	grep -oP '`\K(module|tools|selftests)/[^`]*' "$top/docs/extending.md" >paths
	while read -r path; do
		[[ -e $top/$path ]] || die "there is no $path"
	done <paths
}

test_commands_and_options()
{
	table 'verbs[] =' | documented 10 commands
	table 'option_names[CPT_NR_OPTIONS] =' | documented 19 commands scopes
	source_of 'parse_choice(' | grep -oP 'parse_choice\(option, "\K[^"]+' | tr '|' '\n' >choices
	(($(wc -l <choices) >= 8))
	while read -r choice; do
		grep -qF "=$choice\`" "$top"/docs/{commands,scopes}.md || die "no =$choice"
	done <choices
}

test_sources_and_counters()
{
	source_of '.prefixes =' | grep -F '.prefixes =' | grep -oP '"\K\w+:' | documented 4 commands
	table 'sample_kind kinds[] =' | documented 23 commands
	table 'names[CPT_NR_COUNTERS] =' | documented 13 scopes
}

test_values()
{
	table 'builtins[] =' | documented 21 values
	source_of CPT_SUFFIX_ | grep -oP '\[CPT_SUFFIX_\w+\] = "\K[^"]+' | sed 's/^/./' |
		documented 8 values
}

test_parameters_files_and_errors()
{
	source_of MODULE_PARM_DESC | grep -oP 'MODULE_PARM_DESC\(\K\w+' | documented 6 files
	source_of debugfs_create_file | grep -oP 'debugfs_create_file\("\K[^"]+' | documented 4 files
	source_of cpt_refuse | grep -oP 'cpt_refuse\([^,]+, -\KE\w+' | documented 8 files
}

test_json_keys()
{
	{
		source_of cpt_print_json
		cat "$top"/tools/{cputrace/format,lib}/json.c
	} >writers
	{
		grep -oP '\\"\K[a-z]\w*(?=\\": )' writers
		grep -oP '(put|print)_(count|text|member|number|unless_\w+)\(\w+, "\K\w+' writers
	} | documented 42 snapshots logs
	table 'names[CPT_NR_LOSSES] =' | documented 7 snapshots
}

test_the_sample_of_json_is_a_snapshot()
{
	sed -n '/^```json/,/^```$/ { /^```/!p }' "$top/docs/snapshots.md" >sample.json
	exits 0 cputrace dump -i sample.json --format json
	equal "$(jq -S . out)" "$(jq -S . sample.json)"
}

test_subcommands_and_formats()
{
	find "$top/tools/man" -name 'cputrace-*.1.md' | sed 's/.*cputrace-//; s/\..*//' | documented 11 cli
	grep -rhoP '\[FORMAT_\w+\] = \{ "\K\w+' "$top/tools/cputrace/format" | documented 8 formats
}

test_examples_and_answers_agree()
{
	examples check "${tested_pages[@]}"
	diff <(examples list "${tested_pages[@]}") <(sed -n 's/^\$ //p' "$here/examples.answers")
}

test_no_example_escapes()
{
	local page

	for page in '```sh\ncputrace list\n```' '```\ncputrace list\n```' '    cputrace list' \
		'- item\n  ```sh\n  cputrace list\n  ```' '```console\n# cputrace list\n```' \
		'```console\n$ cputrace list --questions\nanother answer\n```'; do
		printf '%b\n' "$page" >page.md
		exits 1 examples check page.md
	done
}

run_tests
