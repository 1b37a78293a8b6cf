#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The command loads the module when it is missing, or says why it cannot.
# selftests/install does the same with a module that is really installed.
# shellcheck disable=SC2317

# shellcheck source=lib.sh
. ./lib.sh

# with_modprobe SCRIPT: unload the module, and put a stand-in for modprobe on the path.
with_modprobe()
{
	[[ ! -d /sys/module/cputrace ]] || await rmmod cputrace
	printf '#!/bin/sh\necho "$*" >>calls\n%s\n' "$1" >modprobe
	chmod +x modprobe
	PATH=$PWD:$PATH
}

test_it_is_loaded_once()
{
	with_modprobe "insmod $CPUTRACE_MODULES/cputrace.ko"
	exits 0 cputrace stat -x, -e "$getppid" workload calls 4
	has err '^4,'
	cputrace ctl reset
	equal "$(<calls)" '--use-blacklist cputrace'
}

test_it_is_not_loaded_without_need_or_leave()
{
	with_modprobe true
	mkdir d
	echo '# Nothing yet' >d/1
	cputrace ctl --dir d --state state
	cputrace ctl --dry-run "count $getppid"
	cputrace list "$getppid"
	exits 1 env CPUTRACE_AUTOLOAD=0 cputrace dump
	has err 'not loaded, and CPUTRACE_AUTOLOAD is 0'
	cp "$shipped" copy
	exits 1 setpriv --reuid 65534 ./copy dump
	has err 'not loaded, and only root can load it'
	[[ ! -e calls ]]
}

# An unload is too quick to catch, so a folder mounted over sysfs's tells of one.
test_an_unload_is_waited_for()
{
	with_modprobe "umount /sys/module && insmod $CPUTRACE_MODULES/cputrace.ko"
	mkdir -p modules/cputrace
	echo going >modules/cputrace/initstate
	mount --bind modules /sys/module
	cputrace stat -x, -e "$getppid" workload calls 4 2>err &
	await grep -q 'waiting for the cputrace module' err || ! umount /sys/module
	rm -r modules/cputrace
	wait $!
	has err '^4,'
}

test_it_is_not_installed()
{
	with_modprobe 'exec /run/bin/modprobe "$@"'
	exits 1 cputrace run "count $getppid" -- touch ran
	grep -F "not installed for Linux $(uname -r)" err
	has err 'dkms autoinstall'
	[[ ! -e ran ]]
}

# refused REASON EXPECTED
refused()
{
	with_modprobe "echo \"modprobe: ERROR: could not insert 'cputrace': $1\" >&2; exit 1"
	exits 1 cputrace dump
	has err "$2"
}

test_the_kernel_refuses_it()
{
	refused 'Key was rejected by service' 'mokutil --import'
	refused 'Operation not permitted' CAP_SYS_MODULE
	refused 'Exec format error' 'not loaded, and modprobe: .*Exec format error'
}

need_guest
unset CPUTRACE_AUTOLOAD
run_tests
