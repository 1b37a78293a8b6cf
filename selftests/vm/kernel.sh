# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The ways to fill the current folder with a kernel, and with what it takes to boot it.

: "${cache:?source common.sh and apt.sh first}" "${vm:?}"

# Unpack the parts of the kernel's source that match the given globs into the current folder.
unpack_source()
{
	apt_select bookworm amd64
	unpack "$PWD/package" linux-source-6.12
	xz -dc -T0 package/usr/src/linux-source-6.12.tar.xz |
		tar -x --no-same-owner --strip-components=1 --wildcards "${@/#/linux-source-6.12/}"
	rm -r package
}

# Drop the drivers for hardware that no guest has, and index the rest.
index_modules()
{
	local modules=(root/lib/modules/*)

	rm -rf "${modules[0]}"/kernel/{sound,drivers/net/*/}
	find "${modules[0]}" -maxdepth 3 -path '*/kernel/drivers/*' \
		! -name block ! -name char ! -name net ! -name vhost ! -name virtio \
		-exec rm -r {} +
	depmod -b root "${modules[0]##*/}" 2>/dev/null
	echo "${modules[0]##*/}" >release
}

# debian_kernel SUITE ARCH FLAVOUR: unpack the image and headers that a meta package names.
debian_kernel()
{
	local packages headers

	apt_select "$1" "$2"
	mapfile -t packages < <({
		kernel_packages "linux-image-$3"
		kernel_packages "linux-headers-$3"
	} | sort -u)
	make_skeleton root
	unpack "$PWD/root" "${packages[@]}"
	if [[ $2 != amd64 ]]; then
		# The build's own programs must be the kind that this machine runs.
		apt_select "$1" amd64
		unpack "$PWD/root" "$(printf '%s\n' "${packages[@]}" | grep ^linux-kbuild)"
	fi

	headers=$(echo root/usr/src/linux-headers-*-"$2")
	sed -Ei "s|([ =])/usr/src/|\1$PWD/root/usr/src/|" "$headers/Makefile"
	ln -s "$headers" build
	ln -s "$(find root -type f -name 'vmlinuz*' -print -quit)" image
	index_modules
}

# check_options FILE: Kconfig silently drops an option whose dependencies are not met.
check_options()
{
	local option

	grep ^CONFIG "$1" | while read -r option; do
		case $option in
		*=n) ! grep -q "^${option%n}" .config ;;
		*) grep -qxF "$option" .config ;;
		esac || die "the kernel did not take $option from $1"
	done
}

# source_kernel NAME: build the kernel that NAME.config describes.
source_kernel()
{
	local name=$1 arch=x86 image=bzImage

	! is_arm64 "$name" || arch=arm64 image=Image
	say "building the $name kernel, which takes up to 15 minutes of CPU time"
	mkdir build
	(
		cd build || exit
		unpack_source '*'
		kernel_make "$name" KCONFIG_ALLCONFIG="$vm/$name.config" allnoconfig
		check_options "$vm/$name.config"
		kernel_make "$name" "$image" modules
		kernel_make "$name" INSTALL_MOD_PATH=../root modules_install
		# Keep only what it takes to build modules.
		rm -rf Documentation block crypto drivers fs net sound .tmp_* vmlinux.o
		find arch -mindepth 1 -maxdepth 1 ! -name "$arch" -exec rm -r {} +
		find . -name '*.o' ! -path './scripts/*' ! -path './tools/*' -delete
	)
	ln -s "build/arch/$arch/boot/$image" image
	index_modules
}

# Print the files of the modules that a guest needs to reach the host, in loading order.
boot_modules()
{
	modprobe -d "$1/root" -S "$(<"$1/release")" -C /dev/null --show-depends -a \
		virtio_pci virtio_console 9pnet_virtio 9p | awk '$1 == "insmod" && !seen[$2]++ { print $2 }'
}

# make_boot_files KERNEL ARCH: what QEMU loads, all uncompressed, since emulated code is slow.
make_boot_files()
{
	local kernel=$cache/kernels/$1 file count=10

	[[ $2 == arm64 ]] || "$cache/source/scripts/extract-vmlinux" "$kernel/image" >vmlinux

	apt_select bookworm "$2"
	unpack "$PWD/package" busybox-static
	mkdir -p files/boot/modules
	cp package/bin/busybox files/boot/
	for file in $(boot_modules "$kernel"); do
		count=$((count + 1))
		xz -dcf "$file" >"files/boot/modules/$count.ko"
	done
	cp -r "$vm/quirks" .
	kbuild "$1" "$PWD/quirks"
	cp quirks/*.ko files/boot/modules/
	(cd files && find . | cpio --quiet -o -H newc -R 0:0) >initramfs
	rm -r package files quirks
}
