#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# make install and make uninstall under DESTDIR, where they touch files and nothing else.
# shellcheck disable=SC2317

# shellcheck source=../lib/harness.sh
. ../lib/harness.sh

# shellcheck source=/dev/null
. "$top/dkms.conf"

sources=$top

make_in_root()
{
	MAKEFLAGS='' make -s -C "$sources" DESTDIR="$PWD/a root" "$@"
}

paths()
{
	find 'a root' | sort
}

test_with_dkms()
{
	local shipped_sources="a root/usr/src/cputrace-$PACKAGE_VERSION"

	mkdir -p 'a root/opt/x/bin' 'a root/etc'
	paths >before
	(umask 077 && make_in_root install DKMS=yes PREFIX=/opt/x)
	equal "$('a root/opt/x/bin/cputrace' --version)" "cputrace $PACKAGE_VERSION"
	equal "$(find 'a root' ! -perm -o=r)" ''
	diff -r -x '*.[os]' -x '.*' "$top/module" "$shipped_sources/module"
	cmp "$top/Kbuild" "$shipped_sources/Kbuild"
	cmp "$top/include/linux/cputrace.h" 'a root/opt/x/include/cputrace/linux/cputrace.h'
	has 'a root/opt/x/lib/systemd/system/cputrace.service' '^ExecStart=/opt/x/bin/cputrace ctl'
	equal "$(groff -man -ww -z 'a root/opt/x/share/man/man5/cputrace.d.5' 2>&1)" ''
	equal "$(grep -rlF "$PWD" 'a root' || :)" ''

	make_in_root install DKMS=yes PREFIX=/opt/x
	make_in_root uninstall PREFIX=/opt/x
	paths | diff before -
}

# The stand-in for the module is an object file that names a kernel.
test_without_dkms()
{
	sources=$PWD/sources
	mkdir sources 'a root'
	cp -r "$top"/{Makefile,dkms.conf,packaging} sources
	ln -s "$top"/{include,tools} sources
	cc -c -x c - -o sources/cputrace.ko \
		<<<'const char info[] __attribute__((section(".modinfo"))) = "vermagic=6.9.9-x SMP";'

	exits 0 make_in_root -o module install DKMS=no
	has out 'installed for Linux 6.9.9-x only'
	cmp sources/cputrace.ko 'a root/lib/modules/6.9.9-x/updates/cputrace.ko'
	[[ -x 'a root/usr/local/bin/cputrace' && ! -e 'a root/usr/src' ]]
	make_in_root uninstall
	equal "$(paths)" 'a root'
}

test_the_users_files_stay()
{
	make_in_root install DKMS=yes
	echo 'count a:b' | tee 'a root/etc/cputrace.d/mine' \
		>'a root/usr/local/share/cputrace/questions/mine.cputrace'
	exits 0 make_in_root uninstall
	has out 'etc/cputrace.d is yours, and stays'
	equal "$(find 'a root' ! -type d -printf '%f\n' | sort | xargs)" 'mine mine.cputrace'
}

test_the_tools_alone()
{
	mkdir 'a root'
	make_in_root install-tools
	equal "$(echo 'a root'/* 'a root'/usr/*)" 'a root/usr a root/usr/local'
	make_in_root uninstall
	equal "$(paths)" 'a root'
}

test_mistakes_change_nothing()
{
	mkdir 'a root'
	exits 2 make_in_root install DKMS=maybe
	has err 'say yes or no'
	exits 2 make_in_root install DKMS=yes PREFIX=relative
	has err 'must be an absolute path'
	exits 2 make_in_root install DKMS=no KDIR=/nonexistent
	has err 'No kernel headers'
	exits 0 make_in_root uninstall
	has out 'Nothing is installed'
	equal "$(paths)" 'a root'
}

test_dkms_passes_over_old_kernels()
{
	equal "$(printf '%s\n' 4.19.0 5.16.1 6.0.12 6.1.0-9 6.10.1 6.12.3+deb12 7.0.1 10.0.0 |
		grep -E "$BUILD_EXCLUSIVE_KERNEL" | xargs)" '6.1.0-9 6.10.1 6.12.3+deb12 7.0.1 10.0.0'
}

run_tests
