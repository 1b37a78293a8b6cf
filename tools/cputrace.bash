# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for cputrace. Subcommands and options come from the program's own help.

_cputrace_offer()
{
	mapfile -t -O ${#COMPREPLY[@]} COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# The last item of a comma list, where bash breaks words at colons too.
_cputrace_events()
{
	local last=${cur##*,}

	mapfile -t COMPREPLY < <(compgen -P "${cur%"$last"}" \
		-W "$("${words[0]}" list 2>/dev/null)" -- "$last")
	__ltrim_colon_completions "$cur"
}

_cputrace_subcommands()
{
	_cputrace_offer "$("${words[0]}" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
}

_cputrace_help()
{
	"${words[0]}" "${words[1]}" --help 2>/dev/null
}

# Completes by the name that the help gives to the argument of option $1. Fails if it has none.
_cputrace_argument_of()
{
	local argument text

	[[ $1 =~ ^-[-A-Za-z]+$ ]] || return
	read -r argument text < <(_cputrace_help | sed -nE "s/^ {2,6}(-\S+, )*$1(, -\S+)* ([A-Z])/\3/p")
	case $argument in
	'') return 1 ;;
	FORMAT) _cputrace_offer "${text//@(,| or )/ }" ;;
	BY) _cputrace_offer 'count key time_ns time_ns.avg time_ns.max time_ns.p99' ;;
	COLUMNS) _cputrace_offer 'comm pid tid cpu dso sym' ;;
	EVENT* | GLOB) _cputrace_events ;;
	PIDS | TIDS) _pids ;;
	FILE) _filedir ;;
	FOLDER) _filedir -d ;;
	CGROUP*) mapfile -t COMPREPLY < <(cd /sys/fs/cgroup 2>/dev/null && compgen -d -- "$cur") ;;
	esac
	return 0
}

_cputrace_operand_of()
{
	case $1 in
	help) _cputrace_subcommands ;;
	list) _cputrace_events ;;
	run | ctl | top | export)
		_cputrace_offer "$("${words[0]}" list --questions | cut -d ' ' -f 1)"
		[[ $1 != ctl ]] || _cputrace_offer 'start stop reset dump'
		;;
	stat | profile) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
	tell)
		if ((cword == 2)); then
			_pids
		else
			_cputrace_offer 'start stop reset dump json'
		fi
		;;
	*) _filedir ;;
	esac
}

_cputrace()
{
	local cur prev words cword i

	_init_completion -n : || return
	if ((cword == 1)); then
		_cputrace_subcommands
		[[ $cur != -* ]] || _cputrace_offer '--help --version'
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done
	_cputrace_argument_of "$prev" && return
	if [[ $cur == -* ]]; then
		_cputrace_offer "$(_cputrace_help | grep -Eo '^ {2,6}(-\S+, )*--[a-z-]+' |
			grep -Eo -- '--[a-z-]+')"
	else
		_cputrace_operand_of "${words[1]}"
	fi
}

complete -F _cputrace cputrace
