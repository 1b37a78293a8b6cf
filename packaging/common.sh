# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts of this folder share. They run at the top of the sources.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
umask 022
PATH=$PATH:/usr/sbin:/sbin
# shellcheck disable=SC2034 # for the scripts that source this file
version=$(sed -n 's/^PACKAGE_VERSION=//p' dkms.conf)

die()
{
	echo "cputrace: $*" >&2
	exit 1
}

# copy_sources FOLDER PATH...: without what building has left among them.
copy_sources()
{
	mkdir -p "$1"
	tar -c --exclude='*.[os]' --exclude='*.ko' --exclude='*.classes' --exclude='.*' \
		--exclude='*~' "${@:2}" | tar -x -C "$1" --no-same-owner --no-same-permissions
	chmod -R u=rwX,go=rX "$1"
}
