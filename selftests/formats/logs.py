#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The records of logs in each format, with fake_module.c as the module."""

import csv
import ctypes
import datetime
import io
import json
import os
import pathlib
import random
import re
import signal
import struct
import subprocess
import time

from fake import environment, faked, sent
from harness import (HOSTILE, PATIENCE, PLAIN, SANITIZED, SECOND, cputrace, equal, event, main,
                     refused, row, run, snapshot, spelled, started, test, unescaped)

LOG = "log a:b show=comm"
SHORTLY = ("-d", "20ms")


class Address(int):
    pass


class UserStack(list):
    pass


def field(value):
    if isinstance(value, int):
        kind = 3 if isinstance(value, Address) else 2 if value < 0 else 1
        data = struct.pack("Q", value % 2**64)
    elif isinstance(value, UserStack):
        kind, data = 6, struct.pack(f"{len(value)}Q", *value)
    elif isinstance(value, list):
        kind, data = 5, b"".join(frame.encode() + b"\0" for frame in value)
    else:
        kind, data = 4, value if isinstance(value, bytes) else value.encode()
    return struct.pack("II", kind, len(data)) + data + b"\xaa" * (-len(data) % 8)


def record(timestamp, *values, name="e", cpu=1, lost=0, pid=0):
    fields = [] if lost else [field(value) for value in (name, *values)]
    body = b"".join(fields)
    return struct.pack("IIQQII", 32 + len(body), cpu, timestamp, lost, pid, len(fields)) + body


def log(name="e", more=None, **types):
    columns = [{"name": column, "role": "show", "value": column, "type": kind}
               for column, kind in types.items()]
    return event(name, kind="log", columns=columns, **(more or {}))


def store(*sessions):
    for number, records in enumerate(sessions):
        pathlib.Path(f"log{number}").write_bytes(b"".join(records))


def printed(events, records, *options):
    store(records)
    return faked(snapshot(*events), "run", LOG, *SHORTLY, *options).stdout


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def csv_rows(text):
    table = list(csv.reader(io.StringIO(text)))
    equal({len(line) for line in table}, {len(table[0])})
    return [{name: cell for name, cell in zip(table[0], line) if cell} for line in table[1:]]


OPENS = [log(comm="string", ret="s64", time_ns="u64", file="string")]
OPENED = [record(5 * SECOND, "cat", 3, 950, "/etc/passwd"),
          record(5 * SECOND + 1500, "日本語", -2, 12_440, "(fault)"),
          record(5 * SECOND + 1500, lost=7),
          record(17 * SECOND, "a-name-that-is-far-too-long", 4, 1_499_000_000, "", cpu=0)]


@test
def text_is_aligned_and_has_units_names_and_losses():
    equal(printed(OPENS, OPENED).splitlines(), [
        "        TIME  comm             ret         time_ns  file",
        "    0.000000  cat              3           950ns    /etc/passwd",
        "    0.000001  日本語           ENOENT      12.4us   (fault)",
        "# 7 lost on CPU 1",
        "   12.000000  a-name-that-is-far-too-long  4  1.50s"])
    assert " -2 " in printed(OPENS, OPENED, "-n")


@test
def json_has_a_line_for_each_record_and_ends_with_a_snapshot():
    text = printed(OPENS, OPENED, "--format=json")
    equal(text.splitlines()[1:3], [
        '{"event": "e", "timestamp": 5000001500, "cpu": 1, "values": '
        '{"comm": "日本語", "ret": "ENOENT", "time_ns": 12440, "file": "(fault)"}}',
        '{"lost": 7, "timestamp": 5000001500, "cpu": 1}'])
    equal(json_lines(text)[4:], [snapshot(*OPENS)])
    pathlib.Path("a.json").write_text(text)
    pathlib.Path("b.json").write_text("\n".join(json.dumps(one, sort_keys=True) for one in json_lines(text)))
    for path in ("a.json", "b.json"):
        equal(json.loads(cputrace("dump", "-i", path, "--format=json").stdout), snapshot(*OPENS))
    cputrace("diff", "a.json", "b.json")
    refused("dump", "-i", "-", input="\n".join(text.splitlines()[:-1]), saying="only the records")


@test
def csv_is_one_table_for_logs_losses_and_counts():
    events = [log("e", pid="s32", cpu="s32"), log("f", comm="string", pid="s32")]
    records = [record(1, 10, 1), record(1, lost=2), record(3, "cat", 11, name="f", cpu=0)]
    wanted = [{"event": "e", "cpu": "1", "timestamp": "1", "pid": "10", "key.cpu": "1"},
              {"cpu": "1", "timestamp": "1", "lost": "2"},
              {"event": "f", "cpu": "0", "timestamp": "3", "pid": "11", "comm": "cat"}]
    equal(csv_rows(printed(events, records, "--format=csv")), wanted)
    events.append(event("c", [row({"comm": "dd"}, 5)]))
    equal(csv_rows(printed(events, records, "--format=csv")), wanted + [
        {"event": "e", "count": "0"}, {"event": "f", "count": "0"},
        {"event": "c", "comm": "dd", "count": "5"}])
    lines = csv_rows(printed(events, records, "--format=csv", "-I", "10"))
    equal([line for line in lines if "time" not in line], wanted)
    assert any(line.get("comm") == "dd" and "time" in line for line in lines)


@test
def logs_share_a_heading_only_if_they_start_alike():
    records = [record(0, 1, name="open"), record(0, 2, name="openat2")]
    equal(printed([log("open", pid="s32"), log("openat2", pid="s32")], records).splitlines(), [
        "        TIME  EVENT    pid", "    0.000000  open     1", "    0.000000  openat2  2"])
    equal(printed([log("open", pid="s32"), log("openat2", tid="s32")], records).splitlines(), [
        "        TIME  EVENT    VALUES", "    0.000000  open     pid=1", "    0.000000  openat2  tid=2"])
    records[1] = record(0, 2, 3, name="openat2")
    equal(printed([log("open", pid="s32"), log("openat2", pid="s32", tid="s32")], records).splitlines(), [
        "        TIME  EVENT    pid      tid", "    0.000000  open     1", "    0.000000  openat2  2        3"])


@test
def numbers_of_every_size():
    numbers = [0, -1, -2**63, 2**64 - 1, *(10**n - less for n in range(1, 20) for less in (0, 1))]
    lines = json_lines(printed([log(n="s64", x="x64")], [record(1, n, Address(n % 2**64)) for n in numbers],
                               "--format=json"))
    equal([line["values"] for line in lines[:-1]], [{"n": n, "x": hex(n % 2**64)} for n in numbers])
    times = {0: "0ns", 999: "999ns", 1000: "1.00us", 9994: "9.99us", 9995: "10.0us", 99_950: "100us",
             999_499: "999us", 999_500: "1.00ms", 20_050_001: "20.1ms", 7200 * SECOND: "7200s", -1500: "-1.50us"}
    text = printed([log(wait_ns="s64")], [record(1, ns) for ns in times])
    equal([line.split()[1] for line in text.splitlines()[1:]], list(times.values()))


@test
def hostile_names_stay_text():
    events, records = [log(comm="string")], [record(1, name) for name in HOSTILE]
    lines = printed(events, records).split("\n")[1:-1]
    equal([unescaped(line[14:]) for line in lines], HOSTILE)
    assert all(line.isprintable() for line in lines)
    lines = printed(events, records, "--format=json").split("\n")[:-2]
    equal([json.loads(line)["values"]["comm"] for line in lines], [spelled(name) for name in HOSTILE])
    cells = [line["comm"] for line in csv_rows(printed(events, records, "--format=csv"))]
    assert not any(re.search(r'(^|;)[ "]*[-=+@]', cell) for cell in cells)
    equal([unescaped(re.sub(r"(^|;)'(?=.)", r"\1", cell)) for cell in cells], HOSTILE)


@test
def stacks_in_each_format():
    events = [log(stack="stack", pid="s32", ustack="ustack")]
    records = [record(1, ["leaf", "a;b"], 7, UserStack([0x10, 0x2f]), pid=7), record(1, [], 8, UserStack())]
    equal([line.strip() for line in printed(events, records, "-n").splitlines()],
          ["TIME  pid", "0.000000  7", "leaf", "a;b", "--", "0x10", "0x2f", "0.000000  8"])
    lines = json_lines(printed(events, records, "-n", "--format=json"))
    equal([(line.get("ustack_pid"), line["values"]) for line in lines[:2]],
          [(7, {"stack": ["leaf", "a;b"], "pid": 7, "ustack": ["0x10", "0x2f"]}),
           (None, {"stack": [], "pid": 8, "ustack": []})])
    first = csv_rows(printed(events, records, "-n", "--format=csv"))[0]
    equal([first[name] for name in ("stack", "ustack", "ustack_pid")], [r"a\x3bb;leaf", "0x2f;0x10", "7"])


@test
def user_addresses_are_named_from_their_process():
    address, me = ctypes.cast(ctypes.CDLL(None).alarm, ctypes.c_void_p).value, os.getpid()
    records = [record(1, UserStack([address]), f"{address:#x} [pid {me}]", pid=me),
               record(1, UserStack(), "(fault)"), record(1, UserStack(), f"0x10 [pid {me}]")]
    lines = json_lines(printed([log(ustack="ustack", at="usymbol")], records, "--format=json"))
    equal([line["values"] for line in lines[:-1]],
          [{"ustack": ["alarm"], "at": "alarm"}, {"ustack": [], "at": "(fault)"},
           {"ustack": [], "at": f"0x10 [pid {me}]"}])


@test
def the_wall_clock_is_local_time():
    os.environ["TZ"] = "XYZ-5:30"
    wanted, records = time.time(), [record(time.monotonic_ns(), "cat")]
    events = [log(comm="string")]
    shown = json_lines(printed(events, records, "-T", "--format=json"))[0]["wall_time"]
    assert shown.endswith("+05:30") and abs(datetime.datetime.fromisoformat(shown).timestamp() - wanted) < 1
    other = csv_rows(printed(events, records, "-T", "--format=csv"))[0]["wall_time"]
    assert abs(datetime.datetime.fromisoformat(other).timestamp() - wanted) < 1
    heading, line = printed(events, records, "-T").splitlines()
    equal(heading, "           TIME  comm")
    late = datetime.datetime.strptime(line, "%H:%M:%S.%f  cat") - datetime.datetime.strptime(shown[11:19], "%X")
    assert (late.total_seconds() + 1) % 86400 < 3


@test
def sessions_are_merged_in_time_order():
    """Their records take several blocks each, and blocks end inside records."""
    choose, sessions = random.Random(1), [[], [], []]
    for number in range(30000):
        session = 2 if 9000 < number < 18000 else choose.randrange(3)
        sessions[session].append(record(number + 1, number, "x" * choose.randrange(40)))
    store(*sessions)
    text = faked(snapshot(log(n="u64", text="string")), "run", LOG, *SHORTLY, "--format=json",
                 "-p", f"1,{os.getpid()},{os.getppid()}").stdout
    equal([line["values"]["n"] for line in json_lines(text)[:-1]], list(range(30000)))


@test
def losses_that_no_ring_told_come_last():
    events = [log(more={"lost": {"full": 10, "nested": 1}}, comm="string")]
    store([record(4, "cat"), record(4, lost=7)])
    result = faked(snapshot(*events), "run", LOG, *SHORTLY)
    equal(result.stdout.splitlines()[2:], ["# 7 lost on CPU 1", "# 3 lost"])
    assert "e: 10 lost (full), 1 lost (nested)" in result.stderr


@test
def memory_is_flat():
    def peak_kb(count):
        store([b"".join(record(n, -n, f"file{n}") for n in range(1000))] * count)
        result = run("/usr/bin/time", "-f", "%M", PLAIN, "run", LOG, *SHORTLY, "--format=json", "-o", "out",
                     env=environment(snapshot(log(ret="s64", file="string"))))
        equal(pathlib.Path("out").read_bytes().count(b"\n"), 1000 * count + 1)
        return int(result.stderr.split()[-1])
    assert peak_kb(300) < peak_kb(10) + 2048


@test
def a_reader_that_leaves_ends_the_run():
    store([record(1, "cat")] * 50000)
    with started(SANITIZED, "run", LOG, env=environment(snapshot(log(comm="string"))),
                 stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        equal((process.wait(PATIENCE), process.stderr.read()), (-signal.SIGPIPE, b""))


@test
def a_reader_that_stops_does_not_keep_a_signal_from_ending_the_run():
    store([record(1, "cat")] * 50000)
    with started(SANITIZED, "run", LOG, env=environment(snapshot(log(comm="string"))),
                 stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        equal(process.wait(PATIENCE), 1)
        assert b"Its reader has stopped" in process.stderr.read()


@test
def counts_beside_a_log_that_cannot_be_written_are_saved():
    store([record(1, "cat")])
    with open("/dev/full", "w") as full:
        message = cputrace("run", LOG, "--format=json", stdout=full, status=1, env=environment(
            snapshot(log(comm="string"), event("c", count=5))) | {"TMPDIR": "."}).stderr
    equal(json.loads(pathlib.Path(re.search(r"saved in (\S+)", message)[1]).read_text())["events"][1]["count"], 5)


@test
def the_reader_is_left_out_only_where_no_interrupt_can_be_mistaken_for_it():
    lines = {"syscalls:sys_enter_write show=fd": "syscalls:sys_enter_write show=fd if task.pid != N",
             "vfs_read show=pid if uid == 0 || cpu == 1":
                 "vfs_read show=pid if (uid == 0 || cpu == 1) && task.pid != N",
             "kprobe:* show=pid": "kprobe:* show=pid if task.pid != N"}
    lines |= {line: line for line in ("tcp_retransmit_skb show=pid", "irq:* show=pid", "vfs_read pid=1 show=pid")}
    store([])
    faked(snapshot(log(comm="string")), "run", *(f"log {line}" for line in lines), *SHORTLY)
    equal([re.sub(r"!= \d+$", "!= N", line[4:]) for line in sent("log ")], list(lines.values()))


@test
def the_shared_log():
    store(OPENED)
    equal(len(faked(snapshot(*OPENS), "dump", "--log").stdout.splitlines()), 5)
    equal(sent("session shared"), ["session shared"])
    assert "has no log" in faked(snapshot(event("e")), "dump", "--follow", status=1).stderr


@test
def what_cannot_hold_a_log_says_so():
    for form in ("folded", "svg", "pprof", "prometheus"):
        refused("run", LOG, "--format", form, "-o", "out", saying="text, json or csv")
    refused("top", LOG, saying="not a log", status=2)
    refused("export", LOG, "-o", "out", saying="not a log", status=2)
    refused("dump", "--log", "--reset", saying="go with none", status=2)
    refused("ctl", "session log", saying="dump --log")
    equal(os.listdir(), [])


@test
def a_damaged_stream_is_an_error():
    for damage in (bytes(32), record(1, "cat")[:-8]):
        store([damage])
        assert "the module's log" in faked(snapshot(log(comm="string")), "run", LOG, *SHORTLY, status=1).stderr


main()
