#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What is installed, and the header and the examples as users would build them.

# shellcheck source=common.sh
. ./common.sh

examples=$top/examples/library
root=$shared/root
lib=$root/opt/x/lib
MAKEFLAGS='' make -s -C "$top/tools/lib" O="$here/lib/plain" DESTDIR="$root" PREFIX=/opt/x install ||
	exit
export PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_PATH=$lib/pkgconfig LD_LIBRARY_PATH=$lib
include=-I$root/opt/x/include
strict=(-O2 -Wall -Wextra -Wshadow -Wundef -Wconversion -Werror "$include")

mapped_symbols()
{
	sed -n 's/^\t*\(cputrace_.*\);/\1/p' "$top/tools/lib/libcputrace.map" | sort
}

test_only_the_interface_is_exported()
{
	equal "$(nm -D --defined-only "$lib/libcputrace.so" | awk '$2 != "A" { print $3 }' |
		sed -n 's/@@LIBCPUTRACE_1\..*//p' | sort)" "$(mapped_symbols)"
	equal "$(nm -g --defined-only "$lib/libcputrace.a" | awk 'NF == 3 { print $3 }' | sort)" \
		"$(mapped_symbols)"
}

test_the_header_has_the_version_of_the_release()
{
	equal "PACKAGE_VERSION=$(pkg-config --modversion cputrace)" \
		"$(grep ^PACKAGE_VERSION= "$top/dkms.conf")"
}

test_it_needs_only_libc_and_cannot_end_its_host()
{
	readelf -d "$lib/libcputrace.so" >dynamic
	grep 'SONAME.*\[libcputrace.so.1\]' dynamic
	equal "$(awk '/NEEDED/ && !/ld-linux|libpthread/ { print $NF }' dynamic)" '[libc.so.6]'
	equal "$(nm -u "$lib/libcputrace.a" | grep -Ew '_?exit|abort|errx?|__assert_fail|raise')" ''
}

test_every_function_has_a_clean_manual_page()
{
	local pages=$root/opt/x/share/man/man3 name

	for name in $(grep -oE '\bcputrace_[a-z_]*[a-z]\(' "$top/include/cputrace.h" | tr -d '(' |
		grep -vE '_sized$|_enter|_leave$' | sort -u) CPUTRACE_SCOPE CPUTRACE_SCOPE_DYNAMIC; do
		grep -qw "$name" "$pages/$name.3"
	done
	equal "$(groff -man -ww -z "$pages"/*.3 2>&1)" ''
}

test_examples_through_pkg_config()
{
	MAKEFLAGS='' make -s -f "$examples/Makefile" VPATH="$examples"
	CPUTRACE_DUMP=out.json ./service 30
	equal "$(counts <out.json)" checksum=30,flush=10,request.get=20,request.put=10
	# One call in ten throws.
	./parser >out.json
	equal "$(counts <out.json)" parse=1000,recover=100
	equal "$(jq '[.events[].open] | add' out.json)" 0
	./sort | grep 'page faults'
}

test_static_link()
{
	# shellcheck disable=SC2046 # the flags are words
	cc -static "$examples/service.c" $(pkg-config --static --cflags --libs cputrace) -o service \
		-Wl,--fatal-warnings
	CPUTRACE_DUMP=out.json CPUTRACE_LISTEN=1 ./service 3
	equal "$(counts <out.json)" checksum=3,flush=1,request.get=2,request.put=1
}

test_disabled_scopes_leave_no_trace()
{
	cc "${strict[@]}" -DCPUTRACE_DISABLE "$examples/service.c" -o service
	cc "${strict[@]}" -DCPUTRACE_DISABLE "$examples/sort.c" -o sort
	equal "$(grep -ac 'cputrace\|request\.get' service)" 0
	./service 3
	./sort
}

test_the_header_suits_old_and_new_compilers()
{
	local compiler switch

	cat >use.c <<-'END'
		#include <cputrace.h>
		void use(const char *name, unsigned int flags)
		{
			CPUTRACE_SCOPE("one", flags); CPUTRACE_SCOPE(__func__, 0);
			CPUTRACE_SCOPE_DYNAMIC(name, CPUTRACE_CYCLES | CPUTRACE_CPU_TIME);
			{ CPUTRACE_SCOPE("inner", 0); }
		}
	END
	for compiler in 'gcc -std=c99' 'gcc -std=c17' 'g++ -std=c++11' 'g++ -std=c++20' \
		'clang -std=c11' 'clang++ -x c++ -std=c++17'; do
		for switch in -U -D; do
			$compiler "${strict[@]}" -pedantic "$switch"CPUTRACE_DISABLE -fsyntax-only use.c
		done
	done
}

test_a_changing_name_needs_the_dynamic_macro()
{
	printf '#include <cputrace.h>\nvoid use(const char *name) { CPUTRACE_SCOPE(name, 0); }\n' >use.c
	refused 1 constant gcc "$include" -fsyntax-only use.c
	refused 1 constant g++ "$include" -fsyntax-only use.c
}

run_tests
