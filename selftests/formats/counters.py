#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""What cputrace stat asks of a PMU and makes of its readings, with fake_pmu.c as the PMU."""

import json
import os
import pathlib

from harness import SANITIZED, equal, main, run, test

FAKE_PMU = str(pathlib.Path(__file__).resolve().with_name("fake_pmu.so"))
CORE, ATOM = 4, 10
HARDWARE, SOFTWARE, CACHE = 0, 1, 3


def stat(*arguments, tool=SANITIZED, status=0, **variables):
    """Return the output, and the counters that were opened."""
    log = pathlib.Path("log")
    log.write_text("")
    os.makedirs("sys", exist_ok=True)
    environment = os.environ | {f"FAKE_PMU_{name}": text for name, text in variables.items()} | {
        "LD_PRELOAD": FAKE_PMU, "FAKE_PMU_LOG": str(log.resolve()), "LC_ALL": "C",
        "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
    if tool == SANITIZED:
        environment["SYSFS_PATH"] = os.path.abspath("sys")
    said = run(tool, "stat", "-x,", *arguments, "true", env=environment, status=status).stderr
    return said, [json.loads(line) for line in log.read_text().splitlines()]


def columns(said, *wanted):
    return [tuple(line.split(",")[column] for column in wanted) for line in said.splitlines()]


def leaders(counters):
    """For each counter, the position of its group's leader."""
    fds = [one["fd"] for one in counters]
    return [fds.index(one["leader"] if one["leader"] >= 0 else one["fd"]) for one in counters]


def make_hybrid():
    for name, number, cpus in (("cpu_core", CORE, "0,64-71"), ("cpu_atom", ATOM, "1-63"),
                               ("software", SOFTWARE, None)):
        folder = pathlib.Path("sys/bus/event_source/devices", name)
        folder.mkdir(parents=True)
        (folder / "type").write_text(f"{number}\n")
        if cpus:
            (folder / "cpus").write_text(f"{cpus}\n")


@test
def modifiers_ask_what_perf_asks():
    # Releases of perf differ on guests unless G or H is given.
    for events in ("cs:G", "cs:H", "cs:GH", "cs:IH", "cs:eH", "cs:DH", "cs:hH", "cs:ukH", "cs:kG",
                   "cs:uhGH", "{cs,faults}:eH", "{cs:k,faults:u}:DG"):
        ours, perfs = ([one["flags"] for one in stat("-e", events, tool=tool, status=None)[1]]
                       for tool in (SANITIZED, "perf"))
        equal((events, len(ours), ours), (events, events.count(",") + 1, perfs[-len(ours):]))
    equal([one["flags"] for one in stat("-e", "cycles,cycles:G,cycles:I,cycles:e")[1]],
          ["", " -host", " -idle", " exclusive"])


@test
def a_modifier_that_the_kernel_ignores_is_named():
    assert ":G does not" in stat("-e", "cs:G")[0] and ":I does not" in stat("-e", "cs:I")[0]
    assert "warning" not in stat("-e", "cs:H,cycles:GI")[0]


@test
def a_weak_group_that_does_not_fit_is_counted_apart():
    group, readings = "{cycles,instructions,branches}", "7 1 1 " * 5
    equal(leaders(stat("-e", group + ":W")[1]), [0, 0, 0])
    said, counters = stat("-e", group + ":W", GROUP="2", READINGS=readings)
    equal((columns(said, 0), leaders(counters[-3:])), ([("7",)] * 3, [0, 1, 2]))
    equal(columns(stat("-e", group, GROUP="2", READINGS=readings)[0], 0)[2], ("<not supported>",))


@test
def each_counter_is_scaled_before_they_are_added():
    # 1000 in a tenth of the time, and 90 in all of it. Scaling the sum would give 1982.
    readings = "1000 100 10 90 100 100"
    threads = f"{os.getpid()},{os.getppid()}"
    equal(columns(stat("-e", "cycles", "-t", threads, READINGS=readings)[0], 0, 3, 4),
          [("10090", "110", "55.00")])
    equal(columns(stat("-e", "cycles", "-r", "2", READINGS=readings)[0], 0), [("5045",)])


@test
def each_kind_of_core_gets_a_counter_and_a_line():
    make_hybrid()
    said, counters = stat("-e", "cycles:u,instructions:u,cs,LLC-loads,r1c2",
                          READINGS="100 9 9 1000 9 9 50 9 9 3000 9 9")
    equal([(one["type"], one["config"] >> 32, one["config"] % 2**32) for one in counters],
          [(HARDWARE, ATOM, 0), (HARDWARE, CORE, 0), (HARDWARE, ATOM, 1), (HARDWARE, CORE, 1),
           (SOFTWARE, 0, 3), (CACHE, ATOM, 2), (CACHE, CORE, 2), (ATOM, 0, 0x1c2), (CORE, 0, 0x1c2)])
    equal(columns(said, 0, 2, 5)[:5],
          [("100", "cpu_atom/cycles:u/", ""), ("1000", "cpu_core/cycles:u/", ""),
           ("50", "cpu_atom/instructions:u/", "0.50"), ("3000", "cpu_core/instructions:u/", "3.00"),
           ("<not counted>", "cs", "")])


@test
def groups_and_cpus_keep_to_their_kind_of_core():
    make_hybrid()
    equal(leaders(stat("-e", "{cycles,instructions},branches")[1]), [0, 1, 0, 1, 4, 5])
    said, counters = stat("-C", "0", "-A", "-e", "cycles", READINGS="5 1 1")
    equal([(one["cpu"], one["config"] >> 32) for one in counters], [(0, CORE)])
    equal(columns(said, 0, 1, 3), [("CPU0", "5", "cpu_core/cycles/")])


@test
def a_kernel_that_cannot_choose_the_kind_of_core_is_named():
    make_hybrid()
    said, counters = stat("-e", "cycles", OLD="1")
    assert "cpu_atom: hardware events count on one kind alone" in said, said
    equal([one["config"] for one in counters], [0])


main()
