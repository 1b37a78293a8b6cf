# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# libcputrace where there is no PMU. library_pmu.sh has the rows that need one.

# library_figure NAME [PROGRAM]: from one run, which is kept until its file is removed.
library_figure()
{
	local figures=/tmp/${2:-library}.figures

	[[ -s $figures ]] || "${2:-library}" >"$figures" || return
	sed -n "s/^$1 //p" "$figures"
}

# library_row DESCRIPTION NAME [PROGRAM]
library_row()
{
	row "library, $(uname -m): $1" instructions
	ours library_figure "${@:2}"
}

library_stopped_rows()
{
	library_row "a stopped scope" stopped
	below 10
	library_row "a stopped scope, and the stack protector that it brings" stopped library-protected
	no_target
}

library_baselines()
{
	reference "locked group read" library_figure locked-group-read
	reference "opened per scope" library_figure opened-per-scope
}

bench_library()
{
	library_stopped_rows
	library_row "a scope with time alone" time-only
	no_target
	library_row "a scope with context switches" running
	library_baselines
	at_most 20 "locked group read"

	row "library: memory for a thread and scope" bytes
	ours library_figure bytes-per-thread-and-scope
	below 4096
	row "library: memory for a name" bytes
	ours library_figure bytes-per-name
	no_target
}
