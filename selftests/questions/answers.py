#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Each question on a load whose answer is known and, on Linux 6.1, beside the BPF tool of its name.
Arguments choose tests by name. cpufreq and llcstat need hardware that no guest has; the questions
of release 1.0 are in command/questions.sh.

The originals of biosnoop, biostacks, biotop, cachestat and readahead do not start on Debian's 6.1,
tcpdrop's wants headers that a guest lacks, and threadsnoop's probes a library that glibc has emptied."""

import glob
import os
import pathlib
import re
import subprocess
import sys

import devices
from asking import LOAD, ask, between, load_module, near, through
from harness import PLAIN, equal, main, run, started, test, test_each, tests

MS = 10**6
LONG = "9999"  # seconds, for a tool that prints at intervals: it then prints once, at its end


def at_least(number):
    return between(number, float("inf"))


def vmstat(*names):
    counts = dict(map(str.split, pathlib.Path("/proc/vmstat").read_text().splitlines()))
    return sum(int(counts.get(name, 0)) for name in names)


@test
def processes():
    seen = ask("execsnoop", "exitsnoop", "pidpersec", "threadsnoop", "setuids", "capable",
               load="children threads users pause",
               beside=["execsnoop", "exitsnoop", "pidpersec.bt", "setuids.bt", "capable.bt"])
    pid = seen.told["pid"]
    seen.logs("execsnoop", 3, argv="load exit=3 two words", ppid=pid, uid=0)
    seen.original("execsnoop", rf"^exe +\d+ +{pid} +0 ", 3)
    seen.logs("exitsnoop", 3, status="exit 3", ppid=pid, age_ns=between(50 * MS, 5000 * MS))
    seen.logs("exitsnoop", 1, status="exit 0", pid=pid)
    seen.original("exitsnoop", rf"^exe +\d+ +{pid} .* 3$", 3)
    seen.table("pidpersec", tasks=3 + 2 + 1)
    # The original also sees the command, its threads and the load start.
    seen.original_sum("pidpersec.bt", r"sec: @: (\d+)", between(6, 6 + 12))
    seen.logs("threadsnoop", 2, pid=pid, function=lambda name: "thread_main" in name)
    seen.logs("setresuid", 1, uid=0, new_uid=11, effective=12, saved=13, ret=0)
    seen.logs("setuid", 1, uid=11, new_uid=14, ret="EPERM")
    seen.original("setuids.bt", r"load .*(ruid=11 euid=12 suid=13 \(0\)|uid=14 \(-1\))", 2)
    seen.logs("capable", 1, cap="CAP_SETUID", uid=0, ret=0)
    seen.logs("capable", 1, cap="CAP_SETUID", uid=11, ret="EPERM")
    seen.original("capable.bt", r"load +7 +CAP_SETUID", 2)


@test
def signals_and_calls():
    seen = ask("killsnoop", "sigsnoop", "naptime", "syscount", load="signals naps calls",
               beside=["killsnoop", "sigsnoop", "naptime.bt", "syscount -T 99"])
    pid = seen.told["pid"]
    seen.logs("kill", 4, pid=pid, target=pid, sig="SIGUSR1", ret=0)
    seen.logs("kill", 1, target=0x3fffffff, sig="SIGUSR2", ret="ESRCH")
    seen.original("killsnoop", rf"load +(10 +{pid} +0|12 +{0x3fffffff} +-3)", 5)
    seen.logs("sigsnoop", 4, pid=pid, target=pid, sig="SIGUSR1", result="TRACE_SIGNAL_IGNORED")
    seen.original("sigsnoop", rf"load +10 +{pid} ", 4)
    seen.logs("naptime", 5, pid=pid, parent="cputrace", sleep_ns=21 * MS)
    seen.original("naptime.bt", rf"cputrace +{pid} +load +0.021$", 3)
    seen.table("syscount", syscall="getppid", calls=700, errors=0)
    seen.table("syscount", syscall="fchdir", calls=9, errors=9)
    seen.original_sum("syscount", r"^getppid +(\d+)", between(700, 702))


@test
def typed_lines():
    shell = "printf 'echo one\\ntrue two\\n' | bash --norc -i"
    seen = ask("bashreadline", program=["sh", "-c", shell], beside=["bashreadline"])
    equal([line["line"] for line in seen.lines("bashreadline")], ["echo one", "true two"])
    seen.original("bashreadline", r"\d +(echo one|true two)$", 2)


@test
def a_crowded_cpu():
    seen = ask("runqlat", "runqslower min=2ms", "cpudist", "cpuwalk", load="cpu=1 crowd",
               beside=["runqlat", "runqslower 2000", "cpudist", "cpuwalk.bt"])
    switches = seen.told["switches"]
    seen.row("runqlat", count=near(switches, slack=20),
             time_ns=lambda time: near(2000 * MS, 0.4)(time["sum"]))
    seen.original_histogram("runqlat", at_least(switches - 3))
    slow = seen.lines("runqslower", comm="load", wait_ns=at_least(2 * MS))
    equal(seen.lines("runqslower", wait_ns=between(0, 2 * MS - 1)), [])
    assert near(2000 * MS, 0.4)(sum(line["wait_ns"] for line in slow)), slow
    seen.original("runqslower", " load ", near(len(slow), slack=5))
    seen.row("cpudist", count=near(switches, slack=20),
             time_ns=lambda time: near(1100 * MS, 0.4)(time["sum"]))
    seen.original_histogram("cpudist", at_least(switches - 3))
    samples = seen.row("cpuwalk", cpu=1, count=between(30, 160))["count"]
    seen.original_sum("cpuwalk.bt", r"^\[1, 2\) +(\d+)", at_least(samples * 0.7))


@test
def queue_lengths_and_load():
    def averages():
        return [float(word) for word in pathlib.Path("/proc/loadavg").read_text().split()[:3]]

    before = averages()
    seen = ask("runqlen cpus=1", "loads", load="cpu=1 crowd", beside=["runqlen", "loads.bt"])
    seen.row("runqlen", waiting=lambda waiting: waiting["p50"] in (2, 3))
    seen.original_sum("runqlen", r"^ +2 +: (\d+)", at_least(20))
    for column, *ends in zip(("1min", "5min", "15min"), before, averages()):
        seen.table("loads", **{column: between(min(ends) - 0.2, max(ends) + 0.2)})
    seen.original("loads.bt", r"averages: \S+ \S+ (\S+)", near(seen.table("loads")["15min"], 0, 0.05),
                  lambda found: float(found[-1]))


@test
def sleepers_and_wakers():
    # Other tasks wait too, and not all of their user stacks are whole or named.
    seen = ask("offcputime", "wakeuptime", load="cpu=1 wake", beside=["offcputime -u", "wakeuptime"],
               warning=" user ")
    naps = seen.row("offcputime", stack=through("do_nanosleep"), count=4)["time_ns"]["sum"]
    assert between(395 * MS, 2000 * MS)(naps), naps
    seen.original_sum("offcputime", r"do_nanosleep\n(?:.+\n)*? +- +load .*\n +(\d+)", near(naps / 1000))
    woken = seen.row("wakeuptime", sleeper="load", waker="load", count=4,
                     stack=lambda stack: any("pipe_write" in frame for frame in stack))
    assert near(naps, 0.4)(woken["time_ns"]["sum"]), woken
    seen.original_sum("wakeuptime", r"target: +load\n(?:.+\n)*?.*pipe_write.*\n(?:.+\n)*?.*waker: +load\n\s+(\d+)",
                      near(woken["time_ns"]["sum"] / 1000))


@test
def interrupts():
    def count(path, name):
        lines = re.findall(rf"(?m)^.*{name}.*$", pathlib.Path(path).read_text())
        return sum(int(word) for line in lines for word in line.split()[1:3])

    before = count("/proc/softirqs", "NET_RX"), count("/proc/interrupts", "virtio")
    seen = ask("hardirqs", "softirqs", program=["sh", "-c", f"stat -f /usr /usr /usr; {LOAD} backlog=4"],
               beside=["softirqs", "hardirqs -C"])
    seen.table("softirqs", softirq="NET_RX", total_ns=at_least(1),
               count=between(3, count("/proc/softirqs", "NET_RX") - before[0]))
    seen.original("softirqs", r"^net_rx +[1-9]", 1)
    row = seen.table("hardirqs", name=lambda name: "virtio" in name,
                     count=between(3, count("/proc/interrupts", "virtio") - before[1]))
    seen.original_sum("hardirqs", r"^virtio\S* +(\d+)", at_least(row["count"]))


@test
def mutexes():
    seen = ask("klockstat", load="locks", beside=["klockstat -n 999"])
    seen.table("klockstat", caller="pipe_fcntl", locks=123, wait_ns=at_least(1),
               hold_ns=at_least(1))
    seen.row("mutex_holds", caller="pipe_fcntl", count=123)
    seen.original("klockstat", r"fcntl\S* .* 123 ", 2)


@test
def leaks():
    seen = ask("memleak", load="leaks")
    for function, size in dict(malloc=1000, calloc=700, realloc=50000, aligned=640, posix=384).items():
        seen.table("memleak", ustack=through(f"leak_{function}"), blocks=5, bytes=5 * size)
    equal([row for row in seen.snapshot["tables"][0]["rows"]
           if through("hold_briefly")(row["key"]["ustack"])], [])
    text = run(PLAIN, "run", "memleak", "--", LOAD, "leaks").stdout
    assert re.search(r"bytes +blocks\n *250000 +5\n(.+\n)?.*leak_realloc", text), text


@test
def open_scopes():
    seen = ask("--open", "scope syscalls:sys_enter_pipe2..syscalls:sys_enter_sync name=unended "
               "match=$current->tgid by=comm", "count syscalls:sys_enter_getppid name=calls",
               load="locks calls")
    seen.row("unended", comm="load", count=1)
    equal(seen.event("calls")["count"], 700)


@test
def slabs():
    seen = ask("slabratetop", load="pipes", beside=[f"slabratetop -C -r 99 {LONG}"])
    size = int(pathlib.Path("/sys/kernel/slab/dentry/slab_size").read_text())
    row = seen.table("slabratetop", cache="dentry", allocs=between(300, 340))
    equal(row["bytes"], row["allocs"] * size)
    # The original misses kmem_cache_alloc_lru(), and so dentries. A pipe has two files.
    seen.original_sum("slabratetop", r"^lsm_file_cache +(\d+)", at_least(600))
    seen.table("slabratetop", cache=lambda name: name != "dentry", allocs=between(600, 660))


@test
def out_of_memory():
    group = "/sys/fs/cgroup/small"
    devices.put("/sys/fs/cgroup/cgroup.subtree_control", "+memory")
    os.mkdir(group)
    devices.put(f"{group}/memory.max", 8 << 20)
    seen = ask("oomkill", load=f"outgrow={group}/cgroup.procs", beside=["oomkill"])
    os.rmdir(group)
    seen.logs("oomkill", 1, victim="load", victim_pid=seen.told["victim"], limit_pages=2048)
    seen.original("oomkill", rf'kill of PID {seen.told["victim"]} \("load"\), 2048 pages', 1)


@test
def swapping():
    with devices.swap_space():
        before = vmstat("pswpin")
        seen = ask("swapin", load="swap", beside=["swapin.bt"])
        pages = vmstat("pswpin") - before
    assert pages > 50, pages
    seen.table("swapin", comm="load", reads=pages)
    # The original loses what comes between printing its counts and clearing them, each second.
    seen.original_sum("swapin.bt", r"^@\[load, \d+\]: (\d+)", between(pages / 2, pages))


@test
def numa_balancing():
    devices.put("/proc/sys/kernel/numa_balancing", 1)
    before = vmstat("numa_pages_migrated")
    seen = ask("numamove", load="change_node", beside=["numamove"])
    moved = vmstat("numa_pages_migrated") - before
    assert moved > 100, moved
    moves = seen.table("numamove", moves=near(moved, 0.5))["moves"]
    seen.original_sum("numamove", r"^[\d:]+ +(\d+)", near(moves, 0.5))


@test
def page_cache():
    with devices.file_system("ext4") as place:
        with open(f"{place}/data", "wb") as data:
            data.write(bytes(50 * 4096))
            data.flush()
            os.fsync(data)
        seen = ask("cachestat", load=f"reread={place}/data")
        # Starting the load reads a page or two of each library.
        seen.table("cachestat", misses=50, hits=between(150, 165), **{"hit%": between(75, 77)})
        seen = ask("readahead", load=f"read_ahead={place}/data")
        seen.row("readahead", count=10, time_ns=lambda time: time["min"] >= 100 * MS)
        equal(seen.event("readahead")["open"], 20)
        seen = ask("writeback", load=f"write_back={place}/more", beside=["writeback.bt"])
        assert seen.lines("writeback", reason="sync", pages=between(16, 30)), seen.records
        seen.original("writeback.bt", r" 7:\d+ .* sync ", len(
            seen.lines("writeback", reason="sync", device=lambda name: name.startswith("7:"))))


@test
def disks():
    with devices.null_disk() as disk:
        seen = ask("-a", "biolatency", "biosnoop", "biostacks", "biotop", "bitesize", "biopattern",
                   load=f"disk={disk}", beside=["biolatency", "bitesize", "biopattern"])
    seen.row("biolatency", count=21, time_ns=lambda time: time["min"] >= 1.9 * MS)
    seen.original_histogram("biolatency", 21)
    equal([line["sector"] for line in seen.lines("biosnoop", comm="load", disk="nullb0", bytes=8192)],
          [turn * (16 if turn < 11 else 2048) for turn in range(21)])
    seen.row("biostacks", count=21, stack=through("blkdev_read_iter"))
    seen.table("biotop", comm="load", disk="nullb0", requests=21, bytes=21 * 8192)
    seen.row("bitesize", count=21, bytes=lambda size: size["min"] == size["max"] == 8192)
    seen.original_sum("bitesize", r" 8 -> 15 +: (\d+)", 21)
    seen.table("biopattern", disk="nullb0", requests=20, bytes=20 * 8192, **{"sequential%": 50})
    seen.original("biopattern", r"nullb0 +50 +50 +20 ", 1)


@test
def raid():
    with devices.raid() as disk:
        seen = ask("mdflush", load=f"flush={disk}", beside=["mdflush"])
    seen.logs("mdflush", 3, comm="load", disk="md_test")
    seen.original("mdflush", r"\d+ +load", 3)


@test
def file_names():
    seen = ask("opensnoop", "statsnoop", "mountsnoop", "filelife", "dcsnoop", load="names",
               beside=["opensnoop", "statsnoop.bt", "mountsnoop", "filelife", "dcsnoop.bt"])
    seen.logs("openat", 3, comm="load", path="known", ret=at_least(3))
    seen.logs("openat", 2, path="absent", ret="ENOENT")
    seen.original("opensnoop", r"load +(\d+ +0 known|-1 +2 absent)$", 5)
    seen.logs("fstatat", 4, path="known", ret=0)
    seen.logs("statfs", 2, path="known", ret=0)
    # The original leaves out fstatat(), which glibc's stat() calls.
    seen.original("statsnoop.bt", r"load +0 +known$", 2)
    seen.logs("mount", 1, source="nothing", target="place", type="tmpfs", flags="0x8", ret=0)
    seen.logs("umount", 1, target="place", ret=0)
    seen.original("mountsnoop", r'load .*mount\(.*"place".* = 0', 2)
    seen.logs("filelife", 1, path=lambda path: path.endswith("/known"), age_ns=at_least(100 * MS))
    seen.original("filelife", r"load .* known$", 1)
    seen.logs("dcsnoop", 3 + 4 + 2, name="known", hit=1)
    seen.original("dcsnoop.bt", r"load +R known$", len(seen.lines("dcsnoop", name="known")))


@test
def file_calls():
    seen = ask("filetop", "syncsnoop", "vfsstat", "vfscount", load="file=data pause",
               beside=[f"filetop -C -r 99 {LONG}", "syncsnoop.bt", "vfscount.bt", "vfsstat.bt"])
    path = os.path.abspath("data")
    seen.table("filetop", path=path, reads=4, read_bytes=4 * 4096, writes=6, write_bytes=6 * 8192)
    seen.original("filetop", r"load +4 +6 +16 +48 +R data", 1)
    seen.logs("fsync", 1, path=path, ret=0)
    seen.original("syncsnoop.bt", r"load .*sys_enter_fsync", 1)
    # One more write prints the load's pid.
    equal([seen.event(f"vfs_{call}")["count"] for call in ("writes", "fsyncs", "creates")], [7, 1, 1])
    seen.table("vfsstat", **{"write/s": near(7e9 / seen.event("vfs_writes")["elapsed_ns"], 0.05)})
    equal(seen.event("kprobe:vfs_write")["count"], 7)
    # The originals count the whole machine, where only the load syncs.
    seen.original_sum("vfscount.bt", r"^@\[vfs_fsync_range\]: (\d+)", seen.event("kprobe:vfs_fsync_range")["count"])
    for tool in "vfscount.bt", "vfsstat.bt":
        seen.original_sum(tool, r"^@\[vfs_write\]: (\d+)", at_least(7))


@test_each({kind: [kind] for kind in ("ext4", "xfs", "btrfs", "nfs")})
def file_system(kind):
    with devices.file_system(kind) as place:
        seen = ask(f"fsdist fs={kind}", f"fsslower {kind} 0", load=f"file={place}/data",
                   beside=[f"{kind}dist", f"{kind}slower -m 0"])
        equal(ask(f"{kind}slower min=1000s", load=f"file={place}/data").records, [])
    # NFS opens a new file in its lookup.
    opens = int(kind != "nfs")
    for call, count in ("read", 4), ("write", 6), ("open", opens), ("sync", 1):
        equal(seen.event(f"{kind}_{call}s")["count"], count)
        seen.logs(f"{kind}_{call}", count, comm="load", path=f"{place}/data")
    equal([(line["offset"], line["ret"]) for line in seen.lines(f"{kind}_write")],
          [(turn * 8192, 8192) for turn in range(6)])
    seen.original_histogram(f"{kind}dist", 11 + opens)
    seen.original(f"{kind}slower", r" load .* data$", 11 + opens)


@test_each({"ipv4": ["4", "127.0.0.1"], "ipv6": ["6", "::1"]})
def connections(version, address):
    seen = ask("tcpconnect", "tcpaccept", "tcptracer", "tcpconnlat", "tcplife", "tcptop", "solisten",
               "bindsnoop", load=f"talk={version}",
               beside=["tcpconnect", "tcptracer", "tcpconnlat", "tcplife", f"tcptop -C {LONG}",
                       "solisten", "bindsnoop", "tcpaccept.bt"])
    ends = {"comm": "load", "laddr": address, "raddr": address}
    client, server = ends | {"lport": 7002, "rport": 7001}, ends | {"lport": 7001, "rport": 7002}
    for event, end in (("tcpconnect", client), ("tcp_connect", client), ("tcpconnlat", client),
                       ("tcpaccept", server), ("tcp_accept", server),
                       ("tcp_close", client), ("tcp_close", server)):
        seen.logs(event, 1, **end)
    seen.logs("tcpaccept", 1, queued=1, limit=17)
    seen.original("tcpaccept.bt", rf"load +{address} +7002 +{address} +7001 +\d+/17", 1)
    for tool in "tcpconnect", "tcpconnlat":
        seen.original(tool, rf"load .*{address} +7001", 1)
    seen.original("tcptracer", rf"^[CAX] +\d+ +load .*{address} +700[12] +700[12]", 4)
    seen.logs("outgoing", 1, tx_bytes=5120, rx_bytes=2048, time_ns=at_least(100 * MS), **client)
    seen.logs("incoming", 1, tx_bytes=2048, rx_bytes=5120, time_ns=at_least(100 * MS), **server)
    seen.original("tcplife", r" (7002 .* 7001 +5.00 +2.00|7001 .* 7002 +2.00 +5.00) ", 2)
    seen.table("tcptop", tx_bytes=5120, rx_bytes=2048, **client)
    seen.original("tcptop", r"load .*:7002 .*:7001 +2 +5$", 1)
    seen.logs("solisten", 1, ret=0, backlog=17, port=7001, addr=address)
    seen.original("solisten", rf"load +0 +17 +TCPv{version} +7001 ", 1)
    for port, reuse in (7001, 1), (7002, 0):
        seen.logs(f"bind{version}", 1, port=port, addr=address, reuseaddr=reuse, ret=0,
                  protocol="IPPROTO_TCP")
    seen.original("bindsnoop", rf"load +0 +TCP .* 700[12] +{address}", 2)


@test
def tcp_inside():
    seen = ask("tcpstates", "tcpretrans", "tcpdrop", "tcprtt", "tcpsynbl", load="lose=4 backlog=4",
               beside=["tcpstates", "tcpretrans.bt", "tcprtt", "tcpsynbl"])
    client = {"lport": 7012, "rport": 7011, "raddr": "127.0.0.1"}
    states = [line["new"] for line in seen.lines("tcpstates", **client)]
    equal(states[:2], ["TCP_SYN_SENT", "TCP_ESTABLISHED"])
    seen.original("tcpstates", r" 7012 .* 7011 .*-> (\w+)", ["SYN_SENT", "ESTABLISHED"],
                  lambda found: found[:2])
    stay, = seen.lines("lasted", old="TCP_ESTABLISHED", **client)
    assert between(1100 * MS, 60000 * MS)(stay["time_ns"]), stay
    seen.original_sum("tcpstates", r" 7012 .* 7011 +ESTABLISHED +-> \w+ +([\d.]+)", near(stay["time_ns"] / MS, 0.05))
    assert seen.told["retransmits"]
    seen.original("tcpretrans.bt", r":7012 +127.0.0.1:7011 +ESTABLISHED", between(1, seen.told["retransmits"]))
    seen.logs("tcpretrans", seen.told["retransmits"], state="TCP_ESTABLISHED", **client)
    seen.logs("drop4", seen.told["retransmits"], reason="SOCKET_FILTER", sport=7012, dport=7011,
              saddr="127.0.0.1", daddr="127.0.0.1", stack=through("tcp_v4_rcv"))
    samples = seen.row("tcprtt", rtt_ns=lambda rtt: 0 < rtt["max"] < 1000 * MS)["count"]
    seen.original_histogram("tcprtt", samples)
    seen.row("tcpsynbl", port=7021, limit=9, count=3, dropped=lambda dropped: not dropped["sum"],
             queued=lambda queued: (queued["min"], queued["max"]) == (0, 2))
    seen.original_histogram("tcpsynbl", 3 + 1)
    seen = ask("tcpdrop", load="lose=6")
    seen.logs("drop6", seen.told["retransmits"], sport=7012, dport=7011, saddr="::1", daddr="::1")


@test
def libraries_and_unix_sockets():
    seen = ask("gethostlatency", "sslsnoop", "ssllatency", "undump", load="hosts unix_data tls",
               beside=["gethostlatency", "sslsnoop.bt", "ssllatency.bt", "undump.bt"])
    seen.logs("getaddrinfo", 2, host="127.0.0.1")
    seen.original("gethostlatency", r"load .* 127.0.0.1", 2)
    seen.logs("SSL_do_handshake", 2, ret=1)
    for call in "read", "write":
        seen.logs(f"SSL_{call}", 3, ret=77)
        seen.row(f"ssl_{call}s", succeeded=1, count=3)
    seen.row("ssl_handshakes", succeeded=0, count=3)
    seen.original("sslsnoop.bt", r"load +\d+ +(-?\d+) ", ["-1"] * 3 + ["1"] * 2 + ["77"] * 6, list)
    seen.original("ssllatency.bt", r"^@stat(F?)\[.*count (\d+)", [("", "2"), ("", "3"), ("", "3"), ("F", "3")], sorted)
    seen.original("undump.bt", r"load +\d+ +7 +one\\x00two$", 1)
    seen.logs("undump", 1, bytes=7, data=lambda data: re.fullmatch(r"one\\0two", data))


@test
def functions():
    seen = ask("funccount pipe_fcntl name=counted", "funclatency function=do_pipe2 name=timed",
               "stackcount uprobe:libc:fcntl name=stacks", "ksnoop pipe_fcntl $cmd name=calls",
               load="locks pause", beside=["funclatency do_pipe2", "ksnoop trace pipe_fcntl(cmd)"])
    equal(seen.event("counted")["count"], 123)
    seen.row("timed", count=1)
    seen.original_histogram("funclatency", at_least(1))
    seen.row("stacks", count=123, ustack=through("locks"))
    seen.logs("calls", 123, ret=65536, **{"$cmd": 1032})
    # The original's buffer overflows.
    seen.original("ksnoop", r"\(unsigned int\)1032", between(20, 123))


@test
def garbage_collections():
    seen = ask(f"javagc {LOAD}", load="collections")
    equal([line["full"] for line in seen.lines("javagc", time_ns=at_least(10 * MS))], [0, 1])
    jvm = glob.glob("/usr/lib/jvm/java-17-openjdk-*/lib/server/libjvm.so")[0]
    with started(jvm.replace("lib/server/libjvm.so", "bin/java"), "-Xint", "-XX:+UseSerialGC", "-Xlog:gc:gc.log",
                 "-cp", os.path.dirname(LOAD), "Collect", stdout=subprocess.PIPE) as java:
        java.stdout.readline()
        seen = ask("javagc", "-p", str(java.pid), beside=[f"javagc -p {java.pid} -t 0"],
                   program=["sh", "-c", "touch begin; until [ -e ended ]; do sleep 0.2; done"])
    equal(pathlib.Path("gc.log").read_text().count("Pause Full"), 3)
    seen.logs("javagc", 3, full=1)
    # The original has a line for each memory pool.
    seen.original("javagc", rf" {java.pid} ", lambda lines: lines and not lines % 3)


@test
def reclaim():
    """Comes last, since it empties the page cache."""
    stalls = [f"allocstall_{zone}" for zone in ("dma", "dma32", "normal", "movable", "device")]
    before = vmstat(*stalls)
    seen = ask("drsnoop", load="exhaust", beside=["drsnoop"])
    count = len(seen.lines("drsnoop", comm="load"))
    assert between(1, vmstat(*stalls) - before)(count), count
    seen.original("drsnoop", " load ", count)


load_module()
tests[:] = [one for one in tests if one.__name__ in sys.argv[1:] or not sys.argv[1:]]
main()
