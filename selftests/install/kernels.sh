#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The build goes by what a kernel's headers hold, whatever version they claim.
# shellcheck disable=SC2317

# shellcheck source=../lib/harness.sh
. ../lib/harness.sh
# shellcheck source=../vm/common.sh
. ../vm/common.sh

# Copy the sources, to be built for kernel $1. Headers in "overlay" hide that kernel's own.
use_kernel()
{
	kernel=$1
	"$vm/fetch" "$kernel"
	copy_sources sources Kbuild include module >/dev/null
	mkdir overlay
}

# edit_header HEADER SED-SCRIPT
edit_header()
{
	local original

	original=$(find "$cache/kernels/$kernel/root/usr/src" -path "*/include/$1" -print -quit)
	mkdir -p "overlay/${1%/*}"
	sed -E "$2" "$original" >"overlay/$1"
	! cmp -s "$original" "overlay/$1" || die "the edit left $1 as it was"
}

# claim_version MAJOR MINOR
claim_version()
{
	mkdir -p overlay/linux
	printf '#define %s\n' "LINUX_VERSION_CODE $(($1 << 16 | $2 << 8))" \
		'KERNEL_VERSION(a, b, c) (((a) << 16) + ((b) << 8) + (c))' >overlay/linux/version.h
}

build()
{
	kernel_make "$kernel" -C "$cache/kernels/$kernel/build" M="$PWD/sources" \
		NOSTDINC_FLAGS="-nostdinc -I$PWD/overlay" KCFLAGS=-Werror "$@"
}

# Print the features that were found.
features()
{
	awk '$3 == 1 { print $2 }' sources/cputrace-features.h | xargs
}

test_old_headers_with_a_new_version()
{
	use_kernel 6.1
	claim_version 7 9
	build module/source/uprobe.o
	equal "$(features)" 'CPT_IDLE_TRACED_WITHOUT_RCU CPT_HAVE_UPROBE_FILTER_CONTEXT'
}

test_backports_with_an_old_version()
{
	use_kernel 6.12
	claim_version 5 14
	edit_header linux/uprobes.h '/\(\*handler\)/s/\);/, __u64 *data);/
		/\(\*ret_handler\)/,/;/s/\);/, __u64 *data);/'
	edit_header linux/tracepoint.h 's/^#define TRACEPOINT_DEFAULT_PRIO.*/&\n#define TRACE_EVENT_SYSCALL/'
	edit_header trace/events/task.h '/TP_PROTO/s/unsigned long clone_flags/u64 clone_flags/'
	build module/source/uprobe.o module/dispatch/target_hash.o
	equal "$(features)" \
		'CPT_PROBES_PREEMPTIBLE CPT_HAVE_U64_CLONE_FLAGS CPT_HAVE_UPROBE_HANDLE CPT_HAVE_UPROBE_DATA CPT_HAVE_POOLED_FPROBE'
}

test_an_unknown_interface_stops_the_build()
{
	use_kernel 6.12
	edit_header linux/uprobes.h '/\(\*filter\)/s/\);/, int more);/'
	exits 2 build module/source/uprobe.o
	has err "cputrace does not know this kernel.*s form of .*filter"
}

test_unknown_tracepoint_macros_are_taken_as_preemptible()
{
	use_kernel 6.12
	edit_header linux/tracepoint.h 's/\<__DO_TRACE\>/__RUN_PROBES/'
	build module/lang/lex.o
	equal "$(features)" 'CPT_PROBES_PREEMPTIBLE CPT_HAVE_UPROBE_HANDLE CPT_HAVE_POOLED_FPROBE'
}

test_nothing_tests_the_version()
{
	exits 1 grep -rlE --include='*.[ch]' 'LINUX_VERSION|KERNEL_VERSION' "$top"/{module,include}
}

run_tests
