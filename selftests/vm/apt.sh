# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Debian packages of any suite and architecture, unpacked rather than installed.
# The package lists are private, so the machine's own apt state is left alone.

: "${cache:?source common.sh first}"

# Print the address from which this machine's apt gets its own release, with suffix $1.
mirror()
{
	local release

	release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v suite="$release$1" '$1 == suite && !seen++ { print $2 }'
}

# apt_select SUITE ARCH: aim the functions below at fresh lists of that suite.
apt_select()
{
	local suite=$1 arch=$2 main security
	local state=$cache/apt/$suite-$arch
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"

	main=${DEBIAN_MIRROR:-$(mirror '')}
	security=${DEBIAN_SECURITY_MIRROR:-$(mirror -security)}
	[[ $main && $security ]] ||
		die "apt names no Debian mirror: set DEBIAN_MIRROR and DEBIAN_SECURITY_MIRROR"

	mkdir -p "$state"/{lists,archives}/partial "$state/none"
	: >"$state/status"
	{
		echo "$deb $main $suite main"
		case $suite in
		bookworm) echo "$deb $security $suite-security main" ;;
		trixie) echo "$deb $main $suite-backports main" ;;
		esac
	} >"$state/sources.$BASHPID"
	# Another fetch may be reading the list.
	mv "$state/sources.$BASHPID" "$state/sources.list"
	apt_options=(-o Dir::Etc::sourcelist="$state/sources.list"
		-o Dir::Etc::sourceparts="$state/none" -o Dir::Etc::preferencesparts="$state/none"
		-o Dir::State::lists="$state/lists" -o Dir::State::status="$state/status"
		-o Dir::Cache="$state" -o Dir::Cache::pkgcache=pkgcache.bin
		-o APT::Architecture="$arch" -o APT::Architectures="$arch"
		-o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none
		-o Acquire::Retries=3 -o Debug::NoLocking=1)
	flock "$state" apt-get "${apt_options[@]}" -qq --error-on=any update
}

# Print package $1 (NAME or NAME/SUITE) and the kernel packages that it needs, each likewise.
kernel_packages()
{
	local suffix=${1#"${1%/*}"} name

	echo "$1"
	apt-cache "${apt_options[@]}" depends --important "$1" |
		sed -En 's/^ *\|?Depends: (linux-(image|binary|modules|headers|kbuild|base)-.*)/\1/p' |
		sed '/-unsigned$/d' |
		while read -r name; do
			kernel_packages "$name$suffix"
		done
}

# unpack FOLDER PACKAGE...
unpack()
{
	local folder=$1 debs deb

	shift
	mkdir -p "$folder"
	debs=$(mktemp -d "$folder/debs.XXXXXX")
	(cd "$debs" && apt-get "${apt_options[@]}" -qq download "$@")
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$folder" --keep-directory-symlink --no-same-owner \
				--exclude=./usr/share/{doc,locale,man}
	done
	rm -r "$debs"
}

# Make folder $1 a root file system whose /bin and /lib lead into /usr.
make_skeleton()
{
	local dir

	mkdir -p "$1"/{dev,etc,proc,tmp,var}
	for dir in bin sbin lib lib64; do
		mkdir -p "$1/usr/$dir"
		ln -sfn "usr/$dir" "$1/$dir"
	done
}

# unpack_root FOLDER PACKAGE...: the packages with all that they need, and a shell's usual tools.
unpack_root()
{
	local folder=$1 plan packages link

	shift
	plan=$(apt-get "${apt_options[@]}" -qq --simulate --no-install-recommends install \
		bash coreutils dash diffutils findutils grep mawk sed "$@")
	mapfile -t packages < <(awk '$1 == "Inst" { print $2 }' <<<"$plan")
	make_skeleton "$folder"
	unpack "$folder" "${packages[@]}"
	ln -sfn mawk "$folder/usr/bin/awk"
	# The cross linker would follow these out of the root.
	find "$folder/usr/lib" -name '*.so' -lname '/*' | while read -r link; do
		ln -sfr "$folder$(readlink "$link")" "$link"
	done
}
