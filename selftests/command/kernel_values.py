#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Values that are read out of the kernel's structures: paths, arguments, addresses, members and
variables. The load is this process, on files and sockets of its own, and /proc has the answers.
Each question is asked of generated code and of the evaluator."""

import contextlib
import ctypes
import fcntl
import json
import mmap
import os
import pathlib
import signal
import socket
import struct
import subprocess
import sys
import threading

from harness import PLAIN, equal, main, run, test, unescaped, wait_for

CONTROL = pathlib.Path("/sys/kernel/debug/cputrace/control")
JIT = pathlib.Path("/proc/sys/net/core/bpf_jit_enable")
CGROUPS = pathlib.Path("/sys/fs/cgroup")
WORKLOAD = str(pathlib.Path(__file__).resolve().parent / "workload")
CALL = "count syscalls:sys_enter_getppid"
TCP_THIN_LINEAR_TIMEOUTS = 16
CAP_PERFMON = 38
libc = ctypes.CDLL(None)


def rows(event):
    keys = [tuple(row["key"].values()) for row in event["rows"]]
    return {key[0] if len(key) == 1 else key: row["count"] for key, row in zip(keys, event["rows"])}


@contextlib.contextmanager
def asking(**questions):
    """Gives a dict that has the rows of each question afterwards. Only this process counts."""
    def named(name, line):
        verb, source, *rest = line.split(" ", 2)
        return " ".join([verb, source, f"name=%{name} pid={os.getpid()}", *rest])

    plain = run(PLAIN, "ctl", "--dry-run", *map(named, questions, questions.values())).stdout
    answers, before = {}, JIT.read_text()
    try:
        CONTROL.write_text("stop\n")
        for mode in "01":
            JIT.write_text(mode)
            with open(CONTROL, "r+b", buffering=0) as control:
                for line in plain.replace("name=%", f"name={mode}").splitlines():
                    try:
                        control.write(line.encode())
                    except OSError:
                        raise AssertionError(control.read().decode()) from None
        with open(CONTROL, "wb", buffering=0) as control:
            control.write(b"start\n")
            yield answers
            control.write(b"stop\n")
        events = {event["name"]: event
                  for event in json.loads(run(PLAIN, "dump", "--format", "json").stdout)["events"]}
    finally:
        JIT.write_text(before)
        CONTROL.write_text("remove *\n")
    for name in questions:
        equal([events[mode + name]["jit"] for mode in "01"], [False, True])
        equal(rows(events["1" + name]), rows(events["0" + name]))
        answers[name] = rows(events["1" + name])


def refused(line, saying):
    message = run(PLAIN, "ctl", line, status=1).stderr
    assert saying in message, f"{saying!r} is not in {message!r}"


def cut(text):
    return text if len(text) <= 256 else text[:256] + "...(cut)"


def created(path):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return os.open(path, os.O_RDWR | os.O_CREAT)


def shown(descriptor):
    return os.readlink(f"/proc/self/fd/{descriptor}")


@contextlib.contextmanager
def mounted(source, place, kind, flags=0):
    os.makedirs(place)
    equal(libc.mount(source.encode(), place.encode(), kind.encode(), flags, None), 0)
    try:
        yield
    finally:
        libc.umount2(place.encode(), 2)


@test
def arguments_of_programs():
    commands = [[WORKLOAD, "calls", "0"], ["/bin/true", "two words", "", "é\t"],
                ["/bin/true", *map(str, range(500))]]
    wanted = {cut(" ".join(command)): 1 for command in commands}
    with asking(running="count sched:sched_process_exec by=argv",
                given="count syscalls:sys_enter_execve by=argv:strings",
                environment="count syscalls:sys_enter_execve by=$arg3:strings",
                far='count sched:sched_process_exec by=comm if argv ~ "* 200 *"') as got:
        for command in commands:
            subprocess.run(command, env={"A": "1", "B": "2"})
    equal(got, {"running": wanted, "given": wanted, "environment": {"A=1 B=2": 3},
                "far": {"true": 1}})


@test
def a_task_cannot_point_strings_at_the_kernel():
    kernel = int(open("/proc/kallsyms").readlines(1 << 16)[-1].split()[0], 16)
    text = ctypes.create_string_buffer(b"mine")
    array = (ctypes.c_ulong * 4)(ctypes.addressof(text), kernel, ctypes.addressof(text), 0)
    assert kernel >> 63
    with asking(call="count syscalls:sys_enter_write by=buf:strings if fd == 999",
                probe="count kprobe:ksys_write by=$buf:strings if $fd == 999",
                data="count syscalls:sys_enter_write by=buf:bytes(count) if fd == 999 && count == 4",
                address="count syscalls:sys_enter_bind by=umyaddr.ip") as got:
        libc.write(999, array, 0)
        libc.write(999, ctypes.c_ulong(kernel), 4)
        libc.bind(999, ctypes.c_ulong(kernel), 16)
    equal(got["call"], {"mine (fault) mine": 1, "(fault)": 1})
    equal(got["probe"]["mine (fault) mine"], 1)
    equal([got["data"], got["address"]], [{"(fault)": 1}] * 2)


@test
def paths_of_files_and_descriptors():
    here = os.getcwd()
    with mounted("none", "other", "tmpfs"), mounted("other", "bound/again", "", 4096):
        files = [created(path) for path in
                 ("a/x.db", "b/x.db", "other/c/x.db", "bound/again/c/x.db", "gone", "two\nlines",
                  "/".join(["long" * 50] * 8))]
        os.unlink("gone")
        files += [os.open("/", os.O_RDONLY), os.open("other", os.O_RDONLY), *os.pipe()[:1],
                  socket.socket(socket.AF_UNIX).detach(), os.eventfd(0), os.memfd_create("kept")]
        wanted = {cut(shown(file)): count for count, file in enumerate(files, 1)}
        probe = "count security_file_fcntl by="
        with asking(file=probe + "$file.path", path=probe + "$file->f_path.path",
                    untyped=probe + "$arg1:file",
                    number="count syscalls:sys_enter_fcntl by=fd.path",
                    glob=probe + f'$file.path if $file.path ~ "{here}/[ab]/*"',
                    both=probe + "$cmd if $file.path == ($file->f_path.path)",
                    wrong=probe + "$arg2:file,$current:dentry,+1($arg1):path") as got:
            for count, file in enumerate(files, 1):
                for _ in range(count):
                    libc.fcntl(file, fcntl.F_GETFD)
            libc.fcntl(999, fcntl.F_GETFD)
        for file in files:
            os.close(file)
    equal([got["file"], got["path"], got["untyped"]], [wanted] * 3)
    equal(got["number"], wanted | {"(not open)": 1})
    equal(got["glob"], {f"{here}/a/x.db": 1, f"{here}/b/x.db": 2})
    equal(got["both"], {fcntl.F_GETFD: sum(wanted.values())})
    equal({key[0] for key in got["wrong"]}, {"(fault)"})


@test
def paths_of_dentries_and_results():
    here = os.getcwd()
    with mounted("none", "other", "tmpfs"), mounted("none", "lost", "tmpfs"):
        for path in "a/x", "other/b/x", "lost/c/x":
            os.close(created(path))
        lost = os.open("lost", os.O_RDONLY)
        libc.umount2(b"lost", 2)
        with asking(dentry="count vfs_unlink by=$dentry.path",
                    base="count syscalls:sys_enter_unlinkat by=dfd.path",
                    opened="scope syscalls:sys_enter_openat..syscalls:sys_exit_openat "
                           'by=end.ret.path if filename ~ "a/*"',
                    program=f"{CALL} by=$current->mm->exe_file.path") as got:
            os.close(os.open("a/x", os.O_RDONLY))
            equal(libc.open(b"a/missing", 0), -1)
            libc.unlinkat(-100, b"a/x", 0)
            libc.unlinkat(-100, b"other/b/x", 0)
            libc.unlinkat(lost, b"c/x", 0)
            os.getppid()
        os.close(lost)
    equal(got, {"dentry": {f"{here}/a/x": 1, f"{here}/other/b/x": 1, "[tmpfs]/c/x": 1},
                "base": {here: 2, "/": 1},
                "opened": {f"{here}/a/x": 1, "(not open)": 1},
                "program": {os.readlink("/proc/self/exe"): 1}})


@test
def paths_are_those_of_the_writer():
    """A task that has changed its root cannot make its files look like the machine's."""
    here = os.getcwd()
    jailed, deep = created("jail/etc/passwd"), created("d/" * 520 + "x")
    with asking(paths="count syscalls:sys_enter_fsync by=fd.path") as got:
        if not (child := os.fork()):
            os.chroot("jail")
            os._exit(libc.fsync(jailed) | libc.fsync(deep))
        os.waitpid(child, 0)
    equal(got["paths"], {f"{here}/jail/etc/passwd": 1, cut("(cut)..." + "/d" * 511): 1})
    os.close(jailed)
    os.close(deep)


@test
def a_path_is_never_half_renamed():
    """One name lies within its dentry and the other outside. The probe on d_move() runs under the
    lock that d_path() would wait for."""
    names, here, done = ["short", "l" * 100], os.getcwd(), threading.Event()
    file = created(names[0] + "/x")

    def rename():
        while not done.is_set():
            os.rename(*names)
            os.rename(*reversed(names))

    with asking(racing="count syscalls:sys_enter_lseek by=fd.path if offset == 77",
                locked="count __d_move by=$dentry.path") as got:
        thread = threading.Thread(target=rename)
        thread.start()
        for _ in range(3000):
            libc.lseek(file, 77, 0)
        done.set()
        thread.join()
        # The two modes see different moments of the race.
        CONTROL.write_text("stop\n")
        seen = json.loads(run(PLAIN, "dump", "--format", "json").stdout)["events"]
        CONTROL.write_text("reset\n")
    os.close(file)
    for event in seen:
        wanted = {f"{here}/{name}" + "/x" * event["name"].endswith("racing") for name in names}
        equal(set(rows(event)) - {"(fault)"}, wanted)
    equal(got, {"racing": {}, "locked": {}})


@test
def addresses_and_networks():
    servers = [socket.create_server(("127.1.2.3", 0)),
               socket.create_server(("::1", 0), family=socket.AF_INET6),
               socket.create_server("local", family=socket.AF_UNIX)]
    (_, port4), (_, port6, _, _), _ = [server.getsockname() for server in servers]
    ends = "$retval:local.ip,$retval:local.port,$retval:remote.ip,$retval:remote.port"
    connects = "count syscalls:sys_enter_connect by=uservaddr.ip"
    common = "$retval->__sk_common"
    accepted = {}
    with asking(typed=f"{connects},uservaddr.port",
                argument="count security_socket_connect by=$address.ip,$arg2.port",
                untyped="count security_socket_connect by=$arg2:sockaddr.ip,$arg2:sockaddr.port",
                ends=f"count kretprobe:inet_csk_accept by={ends}",
                members=f"count kretprobe:inet_csk_accept by={common}.skc_v6_rcv_saddr.ip "
                        f"if {common}.skc_family == 10",
                record=f"count tcp:tcp_probe by=saddr.ip,saddr.port if saddr.port == {port4}",
                field="count sock:inet_sock_set_state by=skaddr:remote.ip "
                      "if newstate == TCP_SYN_SENT && daddr.ip == 127.1.2.0/30",
                inside=f"{connects} if uservaddr.ip == 127.0.0.0/15",
                outside=f"{connects} if uservaddr.ip == 127.0.0.0/16 || uservaddr.ip == ::2/127",
                six=f'{connects} if uservaddr.ip == "::/127"',
                other=f"{connects} if uservaddr.ip != 127.1.2.3 && uservaddr.port >= 0",
                number=f"count kretprobe:inet_csk_accept by={common}.skc_rcv_saddr.ip "
                       f"if {common}.skc_rcv_saddr.ip == 127.1.2.3") as got:
        for server in servers:
            with socket.socket(server.family) as client:
                client.connect(server.getsockname())
                with server.accept()[0] as served:
                    client.send(b"x")
                    served.recv(1)
                    if server.family != socket.AF_UNIX:
                        accepted[served.getsockname()[:2] + served.getpeername()[:2]] = 1
            server.close()
    wanted = {("127.1.2.3", port4): 1, ("::1", port6): 1, ("(AF_UNIX)", "(fault)"): 1}
    equal(list(got.pop("record")), [("127.1.2.3", port4)])
    equal(got, {"typed": wanted, "argument": wanted, "untyped": wanted, "ends": accepted,
                "members": {"::1": 1}, "field": {"127.1.2.3": 1}, "inside": {"127.1.2.3": 1},
                "outside": {}, "six": {"::1": 1}, "other": {"::1": 1},
                "number": {"127.1.2.3": 1}})


@test
def casts_and_bit_fields():
    server = socket.create_server(("127.0.0.1", 0))
    client = socket.create_connection(server.getsockname())
    served = server.accept()[0]
    client.send(b"x" * 777)
    served.recv(777)
    served.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
    served.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 0)
    served.setsockopt(socket.SOL_TCP, TCP_THIN_LINEAR_TIMEOUTS, 1)
    nap = struct.pack("qq", 0, 123456)
    with asking(cast="count tcp_close by=((struct tcp_sock *)$sk)->bytes_received",
                field="count sock:inet_sock_set_state by=((struct tcp_sock *)skaddr)->bytes_received "
                      "if oldstate == TCP_ESTABLISHED && newstate == TCP_FIN_WAIT1",
                nested="count sock_close by=((struct tcp_sock *)((struct socket *)"
                       "$filp->private_data)->sk)->bytes_received",
                bits="count tcp_close by=$sk->__sk_common.skc_reuse,$sk->__sk_common.skc_reuseport,"
                     "((struct tcp_sock *)$sk)->thin_lto",
                state="count tcp_close by=$sk->__sk_common.skc_state.enum=TCP_ "
                      "if $sk->__sk_common.skc_state == TCP_ESTABLISHED",
                pointer="count syscalls:sys_enter_clock_nanosleep by=rqtp->tv_nsec,((u32 *)rqtp)[2]",
                plain="count syscalls:sys_enter_clock_nanosleep "
                      "by=+8(rqtp):b5@4/32,+8(rqtp):sb4@12/16,$arg1:sb64@0/64") as got:
        served.close()
        libc.clock_nanosleep(1, 0, nap, None)
    client.close()
    server.close()
    equal(got, {"cast": {777: 1}, "field": {777: 1}, "nested": {777: 1}, "bits": {(0, 1, 1): 1},
                "state": {"TCP_ESTABLISHED": 1}, "pointer": {(123456, 123456): 1},
                "plain": {(123456 >> 4 & 31, (123456 >> 12 & 15) - 16, 1): 1}})


@test
def addresses_that_are_worked_out():
    receiver, sender = (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) for _ in range(2))
    receiver.bind(("127.0.0.9", 0))
    port, kernel = receiver.getsockname()[1], int(open("/proc/kallsyms").readlines(1 << 16)[-1].split()[0], 16)
    ip = "((struct iphdr *)($skb->head + $skb->network_header))"
    write = "syscalls:sys_enter_write"
    with asking(packet=f"count udp_rcv by={ip}->daddr.ip,{ip}->protocol,"
                       "((struct udphdr *)($skb->head + $skb->transport_header))->dest "
                       f"if {ip}->daddr.ip == 127.0.0.0/8",
                cast="count syscalls:sys_enter_writev by=((u8 *)+0(vec))[1] if fd == 999",
                last=f"count {write} by=+0(buf + count - 1):u8,+0((buf + count) - 2):string if fd == 999",
                inner=f"count {write} by=+0(+0(buf):u8 - 96 + buf):u8,+0(buf + count / (fd - 999)):u8 if fd == 999",
                first=f"count {write} by=+0(1 + buf):u8 if fd == 999 && count == 4",
                own=f"count {write} by=+0($current->mm + 0):u8.log2 if fd == 999 && count == 4",
                ends=f"scope {write}..syscalls:sys_exit_write by=+0(buf + 1):u8,"
                     "+0(end.$current + 0 * end.ret):u8.buckets=256 if fd == 999 && count == 4") as got:
        sender.sendto(b"x", receiver.getsockname())
        libc.write(999, b"bcde", 4)
        libc.writev(999, (ctypes.c_char_p * 2)(b"yz", None), 1)
        libc.write(999, ctypes.c_ulong(kernel), 8)
    assert "(fault)" not in got.pop("own")
    equal(got, {"packet": {("127.0.0.9", 17, port): 1},
                "last": {(ord("e"), "de"): 1, ("(fault)", "(fault)"): 1},
                "inner": {(ord("d"), "(fault)"): 1, ("(fault)", "(fault)"): 1},
                "cast": {ord("z"): 1}, "first": {ord("c"): 1}, "ends": {(ord("c"), 0): 1}})
    refused(f"count {write} by=+0(buf + 1", "')'")
    refused(f"count {write} by=+0(buf + +0(buf + 1))", "cannot hold another")
    refused(f"count {write} by=+0(buf + (comm == x))", "no strings")
    refused("scope syscalls:read by=+0(buf + end.ret)", "end. on all or none")
    refused("count kretprobe:vfs_read by=entry.+0($arg1 + 8)", "before each value")


@test
def strings_that_were_not_in_memory_are_read_at_the_end():
    """The array is on a page of its own, which read() is the first to touch."""
    text = ctypes.create_string_buffer(b"late")
    page = mmap.mmap(-1, 4096)
    reader, writer = os.pipe()
    os.write(writer, struct.pack("QQ", ctypes.addressof(text), 0))
    with asking(late=f"scope syscalls:read by=buf:strings if fd == {reader}") as got:
        libc.read(reader, ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(page))), 16)
    equal(got, {"late": {"late": 1}})


@test
def kernel_variables():
    def setting(name):
        return int(pathlib.Path("/proc/sys", name).read_text().split()[0])

    cpu = max(os.sched_getaffinity(0))
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cpu})
    levels = [int(level) for level in pathlib.Path("/proc/sys/kernel/printk").read_text().split()]
    with asking(plain=f"{CALL} by=@max_threads:s32,@console_printk[1]:s32,@linux_banner:string",
                cast=f"{CALL} by=((struct uts_namespace)@init_uts_ns).name.release,"
                     "((struct task_struct *)@kthreadd_task)->comm",
                per_cpu=f"{CALL} by=@runqueues.cpu if @runqueues.nr_running > 0",
                load=f"{CALL} by=((@avenrun[2] + 10) * 100 / 2048)") as got:
        before = os.getloadavg()[2]
        os.getppid()
        after = os.getloadavg()[2]
    os.sched_setaffinity(0, allowed)
    assert list(got.pop("load"))[0] in (round(100 * before), round(100 * after))
    equal(got, {"plain": {(setting("kernel/threads-max"), levels[1],
                           cut(pathlib.Path("/proc/version").read_text())): 1},
                "cast": {(os.uname().release, "kthreadd"): 1}, "per_cpu": {cpu: 1}})


@test
def names_of_constants():
    def ended(code=0, by=0):
        if not (child := os.fork()):
            os.kill(os.getpid(), by)
            os._exit(code)
        os.waitpid(child, 0)

    with asking(status="count sched:sched_process_exit by=$current->exit_code.status",
                killed="count sched:sched_process_exit by=$current->exit_code "
                       "if $current->exit_code.status == SIGKILL",
                cap="count security_capable by=$cap.cap if $cap == CAP_SYS_CHROOT",
                enum="count syscalls:sys_enter_lseek by=offset.enum=HRTIMER_MODE_REL,"
                     "whence.enum=pid_type,(offset + 1).enum=PIDTYPE_,offset.enum=TCP_ "
                     "if fd == 999") as got:
        ended(3)
        ended(by=signal.SIGKILL)
        os.chroot("/")
        libc.lseek(999, 1, 3)
        libc.lseek(999, 7777, 0)
    equal(got, {"status": {"exit 3": 1, "SIGKILL": 1}, "killed": {9: 1},
                "cap": {"CAP_SYS_CHROOT": 1},
                "enum": {("HRTIMER_MODE_REL", "PIDTYPE_SID", "PIDTYPE_PGID", "TCP_ESTABLISHED"): 1,
                         (7777, "PIDTYPE_PID", 7778, 7777): 1}})


@test
def bytes_of_buffers():
    data = b"one\0two\xff\n"
    reader, writer = os.pipe2(os.O_NONBLOCK)
    writes = f"count syscalls:sys_enter_write by=buf:bytes%s if fd == {writer}"
    with asking(hex=writes % "(count)", text=writes % "(min(count, 9)).text", two=writes % "(2)",
                member="count vfs_write by=$buf:bytes($count / 0) if $count == 300",
                read="scope syscalls:sys_enter_read..syscalls:sys_exit_read "
                     f"by=buf:bytes(end.ret),count if fd == {reader}") as got:
        with contextlib.suppress(BlockingIOError):
            os.read(reader, 50)
        os.write(writer, data)
        os.read(reader, 100)
        os.write(writer, b"z" * 300)
    equal({unescaped(key): count for key, count in got.pop("text").items()},
          {data.replace(b"\0", b"\\0"): 1, b"z" * 9: 1})
    equal(got, {"hex": {data.hex(): 1, "7a" * 256 + "...(cut)": 1}, "two": {"6f6e": 1, "7a7a": 1},
                "member": {"(fault)": 1}, "read": {("", 50): 1, (data.hex(), 100): 1}})


@test
def user_functions_have_names_after_their_process():
    result = run(PLAIN, "run", "--format", "json",
                 "count uprobe:libc:pthread_create by=$arg3.usym", "--",
                 WORKLOAD, "thread", "1", "thread", "1")
    equal(rows(json.loads(result.stdout)["events"][0]), {"thread_main": 2})


@test
def ancestors_and_paths_of_cgroups():
    home = pathlib.Path("/proc/self/cgroup").read_text().split("::")[1].strip()
    places = {"/values": 1, "/values/a": 2, "/values/a/x": 4, "/values/b/y": 8}
    for place in places:
        os.makedirs(f"{CGROUPS}{place}", exist_ok=True)
    try:
        with asking(depth=f"{CALL} by=cgroup.depth=2", root=f"{CALL} by=cgroup.depth=0",
                    path=f"{CALL} by=cgroup.path", glob=f'{CALL} by=cgroup if cgroup ~ "/values/a*"',
                    above=f"{CALL} by=cgroup.depth=1 if cgroup.depth=2 == /values/b") as got:
            for place, count in (places | {home: 0}).items():
                pathlib.Path(f"{CGROUPS}{place}/cgroup.procs").write_text("0")
                for _ in range(count):
                    os.getppid()
    finally:
        pathlib.Path(f"{CGROUPS}{home}/cgroup.procs").write_text("0")
        for place in "/values/b/y", "/values/b", "/values/a/x", "/values/a", "/values":
            os.rmdir(f"{CGROUPS}{place}")
    equal(got, {"depth": {"/values": 1, "/values/a": 6, "/values/b": 8}, "root": {"/": 15},
                "path": places, "glob": {"/values/a": 2, "/values/a/x": 4},
                "above": {"/values": 8}})


@test
def refusals_name_the_cure():
    refused("scope task:offcpu by=end.stack", "write stack, which is taken at the begin")
    refused("scope task:oncpu by=argv", "write end.argv")
    refused("scope vfs_reed by=$count", "did you mean vfs_read?")
    refused("count syscalls:sys_enter_read by=cuont", "did you mean count?")
    refused("count syscalls:sys_enter_read by=buf:file", "is a task's pointer")
    refused("count syscalls:sys_enter_read by=buf.path", "needs a descriptor's number")
    refused("count raw_syscalls:sys_enter by=args[1]", "only as a whole")
    for value in "sym.hex", "sym.ip", "sym:string", "sym:bytes(4)", "+0(sym)":
        refused(f"{CALL} by={value}", "its address is pc")
    refused(f"{CALL} by=@avenrun[64]", "has at most")


@test
def paths_and_arguments_in_interrupts():
    """Of this process, and of idle tasks, which have no memory of a program."""
    CONTROL.write_text(run(PLAIN, "ctl", "--dry-run", "count cpu-clock hz=200 "
                           f"by=argv,$current->mm->exe_file.path if pid == 0 || pid == {os.getpid()}").stdout
                       + "start\n")
    mine = (" ".join(sys.orig_argv), os.readlink("/proc/self/exe"))

    def both_are_seen():
        with open(CONTROL, "r+b", buffering=0) as control:
            control.write(b"dump json")
            return len(seen := set(rows(json.loads(control.readall())["events"][0]))) > 1 and seen

    try:
        equal(wait_for(both_are_seen, "samples"), {mine, ("(kernel thread)", "(fault)")})
    finally:
        CONTROL.write_text("remove *\n")


@test
def following_a_pointer_needs_cap_bpf():
    bind = "count syscalls:sys_enter_bind by="
    allowed = [bind + value for value in ("argv", "fd.path", "umyaddr.ip", "cgroup.path")]
    forbidden = [bind + value for value in ("umyaddr:strings", "umyaddr:bytes(1)", "fd:sockaddr",
                                            "fd:in6_addr", "@0x1000", "@+0", "$current:file",
                                            "$current:dentry", "$current:remote.port")]
    header, everything = (ctypes.c_uint * 2)(0x20080522, 0), (ctypes.c_uint * 6)()
    libc.capget(header, everything)
    perfmon = (ctypes.c_uint * 6)(0, *everything[1:3], 1 << CAP_PERFMON - 32, *everything[4:])
    with open("/dev/cputrace", "wb", buffering=0) as session:
        equal(libc.capset(header, perfmon), 0)
        try:
            taken = [line for line in allowed + forbidden
                     if libc.write(session.fileno(), line.encode(), len(line)) > 0]
        finally:
            libc.capset(header, everything)
        equal(taken, allowed)
        for line in forbidden:
            session.write(line.encode())


run("insmod", os.environ["CPUTRACE_MODULES"] + "/cputrace.ko")
try:
    main()
finally:
    wait_for(lambda: not run("rmmod", "cputrace", status=None).returncode, "the module to unload")
