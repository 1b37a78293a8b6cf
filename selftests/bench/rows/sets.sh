# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Attaching and detaching thousands of functions, in guest time: much of it is waiting.

many='acpi_*,tcp_*,udp*'

now_ms()
{
	echo $((${EPOCHREALTIME/./} / 1000))
}

settle()
{
	cat /sys/module/cputrace/parameters/used_bytes
}

# The newest that Debian has, with its own libraries.
new_bpftrace()
{
	local usr=$XDG_CACHE_HOME/cputrace/roots/bpftrace/usr

	"$usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" --library-path "$usr/lib/x86_64-linux-gnu" \
		"$usr/bin/bpftrace" "$@"
}

# whole_run COMMAND...: prints the milliseconds until all its probes are gone again.
whole_run()
{
	local start

	start=$(now_ms)
	"$@" >/tmp/printed || { tail -n 3 /tmp/printed >&2 && return 1; }
	settle >/dev/null
	echo $(($(now_ms) - start))
}

our_run()
{
	cputrace run "count kprobe:$many" -a -- "$@" 2> >(grep -v ' skipped ' >&2)
}

their_run()
{
	new_bpftrace -e "kprobe:${many//,/,kprobe:} { @[func] = count(); }" -c "$1"
}

# functions_patched COMMAND...: it runs /tmp/patched, which counts them.
functions_patched()
{
	local starts=${many//\*/}

	echo "grep -Ec '^(${starts//,/|})' /sys/kernel/tracing/enabled_functions" >/tmp/patched
	"$@" | grep -x '[0-9]\+'
}

# set_memory COMMAND
set_memory()
(
	local before

	before=$(settle)
	open_session && tell "$1" && calculate "($(settle) - $before) / 1048576"
)

# Prints the milliseconds from the end of a measurement until its uprobes are gone.
uprobes_gone()
{
	local ended

	cputrace run 'count uprobe:libc:*' -a --format json -- date +%s%3N >/tmp/printed 2>/dev/null
	settle >/dev/null
	ended=$(head -n 1 /tmp/printed)
	ended=$(($(now_ms) - ended))
	echo "$(grep -c '"name"' /tmp/printed) functions" >&2
	echo "$ended"
}

bench_sets()
{
	local -x BPFTRACE_MAX_PROBES=5000 BPFTRACE_MAX_BPF_PROGS=5000

	row "functions that count kprobe:$many patches" functions
	ours functions_patched our_run sh /tmp/patched
	rival bpftrace functions_patched their_run '/bin/sh /tmp/patched'
	no_target

	row "attaching and detaching them, around true" ms
	ours whole_run our_run true
	rival bpftrace whole_run their_run /bin/true
	rmmod cputrace && insmod "$CPUTRACE_MODULES/cputrace.ko"
	reference "the first time after loading" whole_run our_run true
	at_most 20 bpftrace

	row "memory of a scope on them, with 2 CPUs" MiB
	ours set_memory "scope $many"
	reference by=comm set_memory "scope $many by=comm"
	reference by=stack set_memory "scope $many by=stack"
	below 32

	row "detaching a uprobe on each function of libc" ms
	ours uprobes_gone
	below 5000
}
