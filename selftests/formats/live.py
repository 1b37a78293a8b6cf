#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""dump, diff, export and top on the real module. The load is this process's own calls."""

import contextlib
import json
import os
import pathlib
import select
import signal
import subprocess

from harness import (HOSTILE_COUNTS, PATIENCE, PLAIN, SANITIZED, cputrace, equal, main, refused, run,
                     started, test, unescaped, wait_for)
from monitoring import parse_metrics, prometheus
from terminal import terminal

DEBUGFS = pathlib.Path("/sys/kernel/debug/cputrace")
ME = f"pid={os.getpid()}"
CALLS = f"count syscalls:sys_enter_getppid name=calls by=comm {ME}"
WAITS = f"scope syscalls:sys_enter_rt_sigtimedwait..syscalls:sys_exit_rt_sigtimedwait name=waits {ME}"


@contextlib.contextmanager
def module(*commands):
    run("insmod", os.environ["CPUTRACE_MODULES"] + "/cputrace.ko")
    try:
        (DEBUGFS / "control").write_text("\n".join(commands) + "\n")
        yield
    finally:
        wait_for(lambda: not run("rmmod", "cputrace", status=None).returncode, "the module to unload")


def call_as(name, times):
    pathlib.Path("/proc/self/comm").write_bytes(name)
    for _ in range(times):
        os.getppid()


def wait(times, seconds):
    for _ in range(times):
        signal.sigtimedwait([signal.SIGUSR1], seconds)


def metrics():
    return parse_metrics(pathlib.Path("cputrace.prom").read_text())


def calls_of(name):
    return metrics().get(f'cputrace_count_total{{event="calls",comm="{name}"}}')


@contextlib.contextmanager
def exporter(*arguments, **options):
    with started(SANITIZED, "export", "-o", "cputrace.prom", *arguments, **options) as process:
        wait_for(lambda: process.poll() is not None or os.path.exists("cputrace.prom"), "the file")
        yield process
        process.terminate()
        equal(process.wait(PATIENCE), 0)


def without_avg(text):
    return json.loads(text, object_hook=lambda one: {k: v for k, v in one.items() if k != "avg"})


@test
def dump_agrees_with_the_module_and_resets():
    with module(CALLS, WAITS):
        for name, count in HOSTILE_COUNTS.items():
            call_as(name, count)
        wait(3, 0.001)
        (DEBUGFS / "control").write_text("stop\n")
        own = (DEBUGFS / "profile.json").read_text()
        equal(without_avg(cputrace("dump", "json").stdout), without_avg(own))
        refused("dump", "--reset", "-o", "no/file", saying="no/file")
        lines = cputrace("dump", "--reset", "--format=folded", "cal*").stdout.splitlines()
        equal({unescaped(line.rsplit(" ", 1)[0]): int(line.split()[-1]) for line in lines},
              HOSTILE_COUNTS)
        equal([one["count"] for one in json.loads((DEBUGFS / "profile.json").read_text())["events"]],
              [0, 3])


@test
def the_module_and_the_command_agree_on_percentiles():
    def percentiles(text):
        got = json.loads(text)["events"][0]["rows"][0]["values"]["count"]
        return [got[name] for name in ("p50", "p90", "p99")]

    with open("/dev/null", "wb", buffering=0) as sink, \
            module(f"count syscalls:sys_enter_write hist=count {ME} if fd == {sink.fileno()}"):
        for size in [1024] * 99 + [1279]:
            sink.write(bytes(size))
        equal(percentiles((DEBUGFS / "profile.json").read_text()), [1024] * 3)
        for size in range(0, 3000, 7):
            sink.write(bytes(size))
        own = (DEBUGFS / "profile.json").read_text()
    # Without the module's estimates, the command has to make its own.
    bare = own.replace('"p50"', '"unknown"')
    equal(percentiles(cputrace("dump", "--format=json", "-i-", input=bare).stdout), percentiles(own))


@test
def readprofile_names_the_top_functions():
    with module("count cpu-clock name=cpu hz=500 by=func"):
        run("dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=20")
        (DEBUGFS / "control").write_text("stop\n")
        rows = json.loads((DEBUGFS / "profile.json").read_text())["events"][0]["rows"]
        run(PLAIN, "dump", "--format=readprofile", "-o", "profile")
    wanted = [(one["key"]["func"], one["count"]) for one in rows if "[" not in one["key"]["func"]][:3]
    lines = run("readprofile", "-n", "-p", "profile", "-m", "/proc/kallsyms").stdout.splitlines()
    found = {line.split()[1]: int(line.split()[0]) for line in lines}
    equal(len(wanted), 3)
    equal([(name, found.get(name)) for name, _ in wanted], wanted)


@test
def diff_reads_what_perf_and_stat_print():
    with module():
        for tool, count in (("perf", 1000), (PLAIN, 1100)):
            run(tool, "stat", "-j", "-o", str(count), "-e", "syscalls:sys_enter_write", "-e", "cycles",
                "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1", f"count={count}", "status=none")
    change = json.loads(run(PLAIN, "diff", "--format=json", "1000", "1100").stdout)["changes"][0]
    equal((change["before"], change["after"], change["percent"]), (1000, 1100, 10))


@test
def export_outlives_its_table_and_forgets_idle_keys():
    with module():
        with exporter("-I", "50", "--expire", "4s", CALLS + " rows=2"):
            for number in range(12):
                call_as(b"job%d" % number, 100 + number)
                wait_for(lambda: calls_of(f"job{number}") == 100 + number, "the new key")
            wait_for(lambda: not calls_of("job11"), "the keys to expire")
            call_as(b"last", 7)
        equal((calls_of("last"), calls_of("(other)")), (7, None))
        equal(metrics()['cputrace_hits_total{event="calls"}'], sum(range(100, 112)) + 7)
        equal(metrics()['cputrace_running{event="calls"}'], 0)


def fill(file):
    with contextlib.suppress(OSError):
        file.write(bytes(65536))


@test
def export_rides_out_a_full_disk():
    run("mount", "-t", "tmpfs", "-o", "size=64k", "small", ".")
    directory = os.getcwd()
    try:
        with contextlib.chdir(directory), module(), \
                exporter("-I", "50", CALLS, stderr=subprocess.PIPE, text=True) as process:
            with open("filler", "wb", buffering=0) as filler:
                wait_for(lambda: fill(filler) or select.select([process.stderr], [], [], 0)[0],
                         "a complaint")
            assert "No space left" in process.stderr.readline()
            call_as(b"meanwhile", 5)
            equal(metrics()['cputrace_running{event="calls"}'], 1)
            os.remove("filler")
            wait_for(lambda: calls_of("meanwhile") == 5, "the count")
    finally:
        run("umount", "--lazy", directory)


@test
def prometheus_gives_back_the_count_and_the_latency():
    with module(), exporter("-I", "500", CALLS, WAITS), prometheus() as query:
        call_as(b"known", 1234)
        wait(10, 0.04)
        query('cputrace_count_total{event="calls",comm="known"} == 1234')
        query('cputrace_time_seconds_count{event="waits"} == 10')
        median = query("histogram_quantile(0.5, cputrace_time_seconds_bucket)")[0][1]
        total = query("cputrace_time_seconds_sum")[0][1]
        # No wait was under 40 ms, half were at most twice the mean, and a bucket spans a factor of 2.
        assert 0.033 < median < 4 * total / 10, (median, total)


@test
def top_watches_a_private_and_the_shared_session():
    with module():
        with terminal(SANITIZED, "top", "-I", "200", CALLS) as screen:
            screen.shows("a private session")
            call_as(b"\x1b[2Jevil", 300)
            screen.shows(r" 300 calls \\x1b\[2Jevil")
            screen.press("q")
            screen.shows("status 0")
        with terminal(PLAIN, "top", "-I", "200") as screen:
            screen.shows(r" syscalls tmux")
        with terminal(PLAIN, "top", "-I", "200", "count uprobe:libc:getppid name=where by=func") as screen:
            screen.shows("a private session")
            os.getppid()
            screen.shows(r" where \w*getppid")
        (DEBUGFS / "control").write_text(CALLS + "\n")
        call_as(b"shared", 45)
        with terminal(PLAIN, "top") as screen:
            screen.shows(r"the shared session(.|\n)* 45 calls shared")
        rows = json.loads((DEBUGFS / "profile.json").read_text())["events"][0]["rows"]
        equal((rows[0]["key"], rows[0]["count"]), ({"comm": "shared"}, 45))


main()
