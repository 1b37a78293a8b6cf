#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In a freshly booted guest with cputrace installed: what its administrator would do.
# The tests run in the order of their names. The guest boots 6.12 first, and then 6.1.
# shellcheck disable=SC2317

# shellcheck source=../lib/harness.sh
. ./harness.sh

folder=/etc/cputrace.d
clone=/root/cputrace

events()
{
	cputrace dump --format json | jq -r '[.events[].name] | join(" ")'
}

count_of()
{
	cputrace dump --format json | jq ".events[] | select(.name == \"$1\") | .count"
}

unload()
{
	[[ ! -d /sys/module/cputrace ]] || await rmmod cputrace
}

# Run sync, whose call nothing else here makes, so many times.
make_syncs()
{
	local left=$1

	while ((left--)); do
		sync -f /run
	done
}

test_1_the_folder_was_applied_at_boot()
{
	equal "$(events)" 'syncs runq last'
	make_syncs 3
	equal "$(count_of syncs)" 3
	journalctl -b -u cputrace -o cat >journal
	has journal "unknown event 'sched:sched_swich'"
	has journal "$folder/30-bad.conf:3: "
	exits 0 systemctl is-failed cputrace
}

test_2_the_module_is_this_kernels_and_signed_with_the_key_of_dkms()
{
	has <(modinfo -n cputrace) "/$(uname -r | sed 's/+/./')/updates/dkms/"
	equal "$(modinfo -F sig_key cputrace | tr -d ':\n\t')" \
		"$(openssl x509 -inform DER -in /var/lib/dkms/mok.pub -noout -serial | cut -d= -f2)"
}

test_3_the_unit_replaces_only_its_own_events()
{
	mv $folder/30-bad.conf{,.disabled}
	cputrace ctl 'count irq:softirq_entry name=by_hand'
	systemctl restart cputrace
	equal "$(events)" 'by_hand syncs runq last'
	systemctl stop cputrace
	equal "$(events)" by_hand

	unload
	mkdir aside
	mv $folder/* aside
	systemctl start cputrace
	mv aside/* $folder
	mv $folder/30-bad.conf{.disabled,}
	[[ ! -d /sys/module/cputrace ]] || die "an empty folder has loaded the module"
}

test_4_the_examples_of_the_readme()
{
	unload
	"$here/examples" run "$here/README.md"
}

test_5_the_command_loads_the_module()
{
	unload
	exits 1 setpriv --reuid 65534 cputrace dump
	has err 'only root can load it'
	echo 'blacklist cputrace' >/etc/modprobe.d/test.conf
	exits 1 cputrace dump
	rm /etc/modprobe.d/test.conf
	has err blacklist
	exits 0 env PATH=/usr/local/bin:/usr/bin cputrace stat -x, -e syscalls:sys_enter_syncfs \
		sync -f /run
	has err '^1,'
}

test_6_the_export_unit()
{
	local metrics=/var/lib/prometheus/node-exporter/cputrace.prom

	unload
	mkdir -p /etc/cputrace "${metrics%/*}"
	# shellcheck disable=SC2016 # a dereference, which needs a capability of its own
	printf '%s\n' 'count syscalls:sys_enter_syncfs name=syncs' \
		'count sched:sched_process_exec by=$p->pid' >/etc/cputrace/export.conf
	systemctl start cputrace-export
	await test -s $metrics
	make_syncs 2
	systemctl stop cputrace-export
	has $metrics '^cputrace_hits_total\{event="syncs"\} 2$'
	rm -r /etc/cputrace /var/lib/prometheus
}

test_7_programs_and_modules_built_with_the_installed_headers()
{
	CPUTRACE_DUMP=out.json /root/examples/library/service 3
	equal "$(jq '.events[] | select(.name == "checksum") | .count' out.json)" 3
	cputrace ctl 'scope anchor:my_driver_rx name=work wait'
	insmod "/root/examples/anchor-$(uname -r)/anchor_example.ko"
	echo 5 >/sys/module/anchor_example/parameters/receive
	rmmod anchor_example
	equal "$(count_of work)" 5
}

# Neither setting can be taken back.
test_8_lockdown_and_an_untrusted_key()
{
	cputrace ctl 'remove *'
	echo integrity >/sys/kernel/security/lockdown
	exits 1 tee /sys/kernel/debug/cputrace/control <<<reset
	exits 1 systemctl restart cputrace
	equal "$(events)" 'syncs runq last'
	make_syncs 2
	equal "$(count_of syncs)" 2

	unload
	echo 1 >/sys/module/module/parameters/sig_enforce
	exits 1 cputrace dump
	has err 'signed with a key that the kernel trusts'
	has err 'mokutil --import'
}

nothing_is_left()
{
	[[ ! -d /sys/module/cputrace ]] || die "the module is still loaded"
	equal "$(systemctl list-units --plain --no-legend 'cputrace*')" ''
	equal "$(find /run /dev -maxdepth 1 -name '*cputrace*')" ''
	equal "$(dkms status)" ''
	lacks <(cat /lib/modules/*/modules.dep; ldconfig -p) cputrace
	diff <(grep -vxFf "$here/by-booting" "$here/untouched") \
		<("$here/list-files" | grep -vxFf "$here/by-booting")
}

test_8_removal_leaves_only_the_administrators_files()
{
	# systemd makes a few files of its own at the first boot.
	"$here/list-files" | comm -3 "$here/unbooted" - | tr -d '\t' | sed /cputrace/d \
		>"$here/by-booting"
	mkdir -p /etc/cputrace /var/lib/prometheus/node-exporter
	echo 'count sched:sched_switch' >/etc/cputrace/export.conf
	rm $folder/30-bad.conf
	systemctl restart cputrace
	systemctl enable --now cputrace-export
	await test -s /var/lib/prometheus/node-exporter/cputrace.prom

	if [[ -d $clone ]]; then
		make -C $clone uninstall
	else
		dpkg --purge cputrace-dkms cputrace libcputrace-dev libcputrace1
	fi
	equal "$(cd $folder && echo *)" '10-syncs.conf 20-windows.conf 40-last'
	rm -r $folder /etc/cputrace /var/lib/prometheus
	nothing_is_left
}

# The clone holds what was built for this kernel, and -o keeps make from building it again.
test_9_without_dkms()
{
	exits 0 make -C $clone -o module -o tools install DKMS=no
	has out "installed for Linux $(uname -r) only"
	modprobe cputrace tracepoints=syscalls:sys_enter_syncfs
	make_syncs 2
	equal "$(count_of syscalls:sys_enter_syncfs)" 2
	make -C $clone uninstall
	nothing_is_left
}

if [[ $(uname -r) == 6.12.* ]]; then
	unset -f test_8_removal_leaves_only_the_administrators_files test_9_without_dkms
else
	unset -f test_8_lockdown_and_an_untrusted_key
	[[ -d $clone ]] || unset -f test_9_without_dkms
fi
run_tests
