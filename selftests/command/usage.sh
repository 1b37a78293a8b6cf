#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Help, manual pages, completion, installation, and wrong command lines.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

subcommands=$(cputrace --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')

test_every_subcommand_is_there()
{
	equal "$(sort <<<"$subcommands" | xargs)" \
		'ctl diff dump export list profile report run stat tell top'
}

test_help_has_examples_and_the_manual_has_every_option()
{
	local name option short

	for name in $subcommands; do
		exits 0 cputrace "$name" --help
		has out "^Usage: cputrace $name"
		has out '^Examples:'
		groff -man -ww -Tascii -P-cbou -rLL=500n "$top/build/tools/man/cputrace-$name.1" >page 2>err
		equal "$(<err)" ''
		sed -nE 's/^ +((-.), )?(--[a-z-]+).*/\3 \2/p' out | while read -r option short; do
			[[ $option == --help ]] || grep -Eq -- "$option${short:+|^ +(-., )*$short\b}" page ||
				die "cputrace-$name.1 lacks $option"
		done
		has "$top/build/tools/man/cputrace.1" "cputrace.*-$name"
	done
}

# wrong REASON ARGUMENT...
wrong()
{
	exits 2 cputrace "${@:2}"
	has err "$1"
	has err 'See .cputrace.* --help'
}

test_wrong_command_lines()
{
	wrong 'not a subcommand' count
	wrong 'no commands' run -- true
	wrong 'no commands' ctl
	wrong 'in quotes' run count sched:sched_switch
	wrong 'program goes after --' run syscalls ls
	wrong 'cannot read absent' run -f absent
	wrong 'time above zero' run syscalls -d 0
	wrong 'time above zero' run syscalls -I soon
	wrong 'whole number' run syscalls -p 1,x
	wrong 'list of CPUs' run syscalls -C 'all'
	wrong 'not an event' stat -e sched_switch true
	wrong 'closing brace' stat -e '{cs,faults' true
	wrong 'must follow' stat --filter 'fd == 1' true
	wrong 'is for tracepoints' stat -e a:b,cs --filter 'fd == 1' true
	wrong 'needs -a or -C' stat -A true
	wrong 'more cgroups' stat -e cs -G a,b
	wrong 'cannot be combined' stat -j -x, true
	wrong 'unrecognized option' stat --bogus
}

test_nothing_runs_after_a_wrong_command()
{
	exits 1 cputrace run 'count a:b by=' -- touch ran
	has err 'by= needs a value'
	exits 1 cputrace run syscalls --control=pipe:x -- touch ran
	has err 'takes fifo:CTL'
	[[ ! -e ran ]]
}

# offers EXPECTED LINE
offers()
{
	local COMP_LINE=$2 COMP_POINT=${#2} COMP_WORDS COMP_CWORD COMPREPLY=()

	read -ra COMP_WORDS <<<"$2"
	[[ $2 != *' ' ]] || COMP_WORDS+=('')
	COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
	_cputrace || :
	equal "$(printf '%s\n' "${COMPREPLY[@]}" | sort | paste -sd ' ')" "$1"
}

test_completion()
{
	local name

	# shellcheck source=/dev/null
	. /usr/share/bash-completion/bash_completion || :
	# shellcheck source=/dev/null
	. "$top/tools/cputrace.bash"
	offers 'report run' 'cputrace r'
	offers '--interval-count --interval-print' 'cputrace stat --int'
	offers 'syscall-errors syscalls syscount' 'cputrace run sys'
	offers 'pprof prometheus' 'cputrace dump --format p'
	offers 'csv folded json text' 'cputrace diff --format '
	offers 'count' 'cputrace diff --sort c'
	offers '' 'cputrace stat --timeout '
	offers 'syscall-errors syscalls syscount' 'cputrace top -n sys'
	: >some.json
	offers some.json 'cputrace report -D so'
	offers some.json 'cputrace top -i so'
	offers some.json 'cputrace diff so'
	for name in $subcommands; do
		offers --help "cputrace $name --hel"
	done
}

test_installation()
{
	local file

	MAKEFLAGS='' make -s -C "$top" install-tools DESTDIR="$PWD/root" PREFIX=/usr
	cd root/usr
	for file in include/cputrace.h share/man/man1/cputrace{,-stat}.1 \
		share/bash-completion/completions/cputrace; do
		[[ -s $file ]] || die "$file was not installed"
	done
	echo 'count a:b' >share/cputrace/questions/local.cputrace
	equal "$(bin/cputrace ctl --dry-run local)" 'count a:b'
}

run_tests
