# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Places and small helpers that the scripts of this folder share.
#
# The cache holds:
#   apt/SUITE-ARCH/      private package lists
#   source/              kselftest and checkpatch, from the kernel's source package
#   roots/NAME/          unpacked packages: QEMU, arm64 programs, the newest kernel's compiler
#   kernels/NAME/        image, initramfs, build (the headers) and root (its modules)
#   trees/ID/NAME/       a copy of one checkout, built for one kernel
#   tsc/                 tsc-khz.c, compiled

vm=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
top=$(realpath "$vm/../..")
cache=$(realpath -m "${XDG_CACHE_HOME:-$HOME/.cache}/cputrace")
PATH=$PATH:/usr/sbin:/sbin

# shellcheck disable=SC2034 # for the scripts that source this file
test_module_folders=(selftests/load selftests/bench/module examples/anchor)
# shellcheck disable=SC2034 # likewise
fatal_warnings=(W=1 KCFLAGS=-Werror)

say()
{
	echo "${0##*/}: $*" >&2
}

die()
{
	say "$@"
	exit 2
}

# Print the comment that follows the calling script's licence line.
usage()
{
	sed -n '3,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# Print what follows the name of kernel $1 in the list of kernels.
describe_kernel()
{
	awk -v name="$1" '!/^#/ && $1 == name "" { print $2, $3, $4 }' "$vm/kernels"
}

check_kernel_name()
{
	[[ $(describe_kernel "$1") ]] ||
		die "no kernel is called '$1': choose from $(awk '!/^#/ { print $1 }' "$vm/kernels" | xargs)"
}

is_arm64()
{
	[[ $(describe_kernel "$1") == arm64* ]]
}

# Print the names in the given package lists, which may have comments.
package_names()
{
	sed 's/#.*//' "$@" | tr -s ' \t\r' '\n' | sed '/^$/d' | sort -u
}

# once FOLDER RECIPE COMMAND...: fill a folder of the cache, unless the same recipe already did.
once()
{
	local folder=$cache/$1 recipe=$2

	shift 2
	mkdir -p "${folder%/*}"
	(
		flock 9
		[[ -e $folder/recipe && $(<"$folder/recipe") == "$recipe" ]] && exit
		say "preparing $folder"
		rm -rf "$folder"
		mkdir "$folder"
		cd "$folder" || exit
		"$@" >&2 9>&-
		echo "$recipe" >recipe
	) 9>"$folder.lock"
}

checksum()
{
	cat "$@" | sha256sum
}

# Print where this checkout is built for kernel $1.
tree_of()
{
	echo "$cache/trees/$(sha256sum <<<"$top" | cut -c-12)/$1"
}

# copy_sources FOLDER PATH...: make FOLDER a copy of the sources under the given
# paths. Only files that differ are touched, and their names are printed.
copy_sources()
{
	local copy=$1 path paths=()

	shift
	for path; do
		[[ -e $top/$path ]] && paths+=("$top/./$path")
	done
	mkdir -p "$copy"
	((${#paths[@]})) || return 0
	rsync -rlpR --checksum --delete --out-format=%n --exclude=.git \
		--exclude-from="$top/.gitignore" --filter='dir-merge,- .gitignore' \
		"${paths[@]}" "$copy"
}

# Run a command in the newest kernel's own distribution, with the cache in place.
in_trixie()
{
	local as_root=()

	((EUID == 0)) || as_root=(--map-root-user)
	# shellcheck disable=SC2016 # the inner shell expands these
	unshare --mount "${as_root[@]}" sh -ec '
		root=$1 cache=$2
		shift 2
		mkdir -p "$root$cache"
		for dir in "$cache" /proc /dev; do
			mount --rbind "$dir" "$root$dir"
		done
		LC_ALL=C exec chroot "$root" "$@"' - "$cache/roots/trixie" "$cache" "$@"
}

# kernel_make KERNEL ARGUMENT...: run make with the compiler for that kernel.
kernel_make()
{
	local make=(make)

	[[ $1 != newest ]] || make=(in_trixie make)
	! is_arm64 "$1" || make+=(ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu-)
	MAKEFLAGS='' "${make[@]}" -s -j"${JOBS:-$(nproc)}" "${@:2}"
}

# kbuild KERNEL FOLDER [MAKE ARGUMENT...]: build the modules in a folder of the cache.
# Debug information would slow the compiler, and make cputrace.ko 20 times as large to load.
kbuild()
{
	kernel_make "$1" -C "$cache/kernels/$1/build" M="$2" \
		CONFIG_DEBUG_INFO= CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0 \
		"${@:3}" modules
}
