# SPDX-License-Identifier: GPL-2.0
"""Disks and file systems that a guest makes for itself."""

import contextlib
import ctypes
import os
import pathlib
import time

from harness import run


def put(path, text):
    pathlib.Path(path).write_text(f"{text}\n")


@contextlib.contextmanager
def null_disk():
    """Each request takes 2 ms."""
    run("modprobe", "null_blk", "nr_devices=1", "irqmode=2", "completion_nsec=2000000")
    try:
        yield "/dev/nullb0"
    finally:
        run("rmmod", "null_blk")


@contextlib.contextmanager
def loop_disk(name, mib):
    run("modprobe", "loop")
    with open(name, "w") as image:
        image.truncate(mib << 20)
    disk = run("losetup", "--find", "--show", name).stdout.strip()
    try:
        yield disk
    finally:
        run("losetup", "--detach", disk)


@contextlib.contextmanager
def mounted(source, place, kind, options=""):
    libc = ctypes.CDLL(None, use_errno=True)
    os.makedirs(place, exist_ok=True)
    assert not libc.mount(source.encode(), place.encode(), kind.encode(), 0, options.encode()), \
        f"mounting {kind}: {os.strerror(ctypes.get_errno())}"
    try:
        yield os.path.abspath(place)
    finally:
        libc.umount(place.encode())


@contextlib.contextmanager
def nfs():
    """The guest's own server on loopback, told what rpc.mountd would tell it."""
    run("modprobe", "-a", "nfsd", "nfsv4")
    with mounted("nfsd", "/proc/fs/nfsd", "nfsd"), mounted("served", "served", "tmpfs") as served:
        later = int(time.time()) + 3600
        put("/proc/fs/nfsd/nfsv4gracetime", 10)
        put("/proc/fs/nfsd/versions", "-3 +4")
        put("/proc/fs/nfsd/portlist", "tcp 2049")
        put("/proc/fs/nfsd/threads", 2)
        try:
            with contextlib.suppress(OSError):  # then the first open waits for it to end
                put("/proc/fs/nfsd/v4_end_grace", "Y")
            put("/proc/net/rpc/auth.unix.ip/channel", f"nfsd 127.0.0.1 {later} guest")
            put("/proc/net/rpc/auth.unix.gid/channel", f"0 {later} 0")
            # 0x2400: it has an fsid, and needs no check of subtrees.
            put("/proc/net/rpc/nfsd.export/channel", f"guest {served} {later} {0x2400} 0 0 0")
            put("/proc/net/rpc/nfsd.fh/channel", f"guest 1 \\x00000000 {later} {served}")
            with mounted("127.0.0.1:/", "nfs", "nfs4",
                         "vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1,soft") as place:
                yield place
        finally:
            put("/proc/fs/nfsd/threads", 0)


@contextlib.contextmanager
def file_system(kind):
    if kind == "nfs":
        with nfs() as place:
            yield place
        return
    with loop_disk("image", 320) as disk:
        run(f"mkfs.{kind}", "-q", *["-b4096", "-O^has_journal"] * (kind == "ext4"), disk)
        with mounted(disk, kind, kind) as place:
            yield place


def load_raid():
    """Guests lack these drivers, so fetch-raid keeps them beside each kernel."""
    folder = pathlib.Path(os.environ["XDG_CACHE_HOME"], "cputrace/kernels",
                          os.environ["CPUTRACE_KERNEL"], "raid")
    for name in "md-mod", "raid1":
        if not os.path.exists("/sys/module/" + name.replace("-", "_")):
            run("insmod", folder / f"{name}.ko")


@contextlib.contextmanager
def raid():
    """A mirror with one half, made as mdadm --build would."""
    md = "/sys/block/md_test/md"
    load_raid()
    with loop_disk("half", 8) as half:
        put("/sys/module/md_mod/parameters/new_array", "md_test")
        number, name = os.stat(half).st_rdev, os.path.basename(half)
        for file, text in (("metadata_version", "none"), ("level", "raid1"), ("raid_disks", 1),
                           ("new_dev", f"{os.major(number)}:{os.minor(number)}"),
                           (f"dev-{name}/slot", 0), ("component_size", 4096),
                           ("array_state", "active")):
            put(f"{md}/{file}", text)
        try:
            yield "/dev/md_test"
        finally:
            put(f"{md}/array_state", "clear")


@contextlib.contextmanager
def swap_space():
    """A RAM disk is written at once, so a page that is swapped out is freed at once."""
    run("modprobe", "brd", "rd_nr=1", "rd_size=16384")
    run("mkswap", "/dev/ram0")
    run("swapon", "/dev/ram0")
    try:
        yield
    finally:
        run("swapoff", "/dev/ram0")
