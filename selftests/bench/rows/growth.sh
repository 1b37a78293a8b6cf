# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Tables and pools that have to grow under their load.

# The hits of a million keys that are in (other), which is the last row.
keys_in_other()
(
	open_session && tell "count syscalls:sys_enter_close by=fd pid=$BASHPID if comm == crowd" &&
		crowd keys 1000000 10 && tell 'dump' || exit
	awk '$1 == "syscalls:sys_enter_close" { all = $2 } $2 == "(other)" { other = $1 }
		END { if (all < 1000000) exit 1; print other + 0 }' <&3
)

# reads_lost SCOPE
reads_lost()
(
	open_session && tell "scope $1 pid=$BASHPID if comm == crowd" &&
		crowd sleepers 10000 1000 && tell 'dump json vfs_read' || exit
	jq '.events[0] | select(.hits + .missed >= 11000) | .hits + .missed - .filtered - .count' <&3
)

bench_growth()
{
	row "hits in (other), of a million keys in ten seconds" hits
	ours keys_in_other
	below 10000

	row "reads that scope vfs_read loses beside 10,000 sleepers" reads
	ours reads_lost vfs_read
	reference "scope vfs_*" reads_lost 'vfs_*'
	below 0
}
