#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Sets of functions: their tables in text, and what is said to fake_module.c about them."""

import fnmatch
import json
import pathlib
import re

from fake import faked, sent
from harness import convert, equal, event, main, row, snapshot, test, timed


def member(name, rows=(), **more):
    return event(name, rows, set="f*", **more)


def lines(snap, *options):
    return [" ".join(line.split()) for line in convert(snap, "text", *options).splitlines()[1:] if line]


COUNTS = snapshot(event("alone", count=0), member("fa", count=2), member("fb", count=0),
                  member("fc", count=40), member("fd", count=8))


@test
def plain_counts_are_largest_first_without_zeros():
    idle = "# f*: 1 of 4 functions counted nothing"
    equal(lines(COUNTS), ["EVENT COUNT", "alone 0", "fc 40", "fd 8", "fa 2", idle])
    equal(lines(COUNTS, "--sort", "key")[2:], ["fa 2", "fc 40", "fd 8", idle])
    equal(lines(COUNTS, "--top", "1", "-A")[2:],
          ["fc 40 10 30", "# f*: not shown: 2 of 3 functions with hits, counting 10", idle])
    equal(json.loads(convert(COUNTS, "json")), COUNTS)


@test
def keyed_counts_share_a_table():
    snap = snapshot(member("fa", [row({"comm": "x"}, 1), row({"comm": "y"}, 7)]), member("fb", by=["comm"]),
                    member("fc", [row({"comm": "x"}, 3), row(None, 2)]))
    equal(lines(snap), ["EVENT COUNT", "f* 13", "# f*: 1 of 3 functions counted nothing", "# f* by comm",
                        "7 fa y", "3 fc x", "1 fa x", "2 (other)"])
    equal(lines(snap, "--sort", "comm", "--top", "2")[4:],
          ["1 fa x", "3 fc x", "2 (other)", "# not shown: 1 of 4 rows, counting 7"])


@test
def scopes_share_a_table():
    snap = snapshot(member("fa", [timed({}, [10, 20, 30])]), member("fb", kind="scope"),
                    member("fc", [timed({}, [500])]))
    equal(lines(snap)[3:], ["# f*: time_ns", "COUNT SWITCHED SUM AVG MIN MAX P50 P90 P99 EVENT",
                            "1 0 500ns 500ns 500ns 500ns 500ns 500ns 500ns fc",
                            "3 0 60ns 20ns 10ns 30ns 20ns 30ns 30ns fa"])
    equal(lines(snap, "--sort", "count", "--top", "1")[5].split()[-1], "fa")


@test
def two_questions_on_one_glob_stay_apart():
    text = lines(snapshot(member("fa", count=2), member("fa~2", [row({"pid": 1}, 5)])))
    equal(text, ["EVENT COUNT", "fa 2", "f*~2 5", "# f*~2 by pid", "5 fa~2 1"])


@test
def remarks_are_summarised():
    snap = snapshot(*(member(f"f{n}", count=0, missed=2, filtered=1, note="odd") for n in range(300)))
    text = lines(snap)
    assert len(text) < 20 and "# in all, f*: 600 missed by the kernel" in text, text
    assert "# f0: 2 missed by the kernel; odd" in text and "# in all, f*: 300 filtered out" in text
    pathlib.Path("many.json").write_text(json.dumps(snap))
    warnings = faked({}, "dump", "-i", "many.json", "--format=csv").stderr
    assert warnings.count("\n") < 15 and "600 missed" in warnings and "f0: odd" in warnings, warnings


@test
def skipped_functions_are_warned_of():
    def warnings(count):
        receipts = "".join(f"skipped 2 f{n}: f{n} is {'odd' if n % 2 else 'even'}\n" for n in range(count))
        return faked(COUNTS, "ctl", "count kprobe:f*", added=receipts).stderr.splitlines()
    equal(warnings(2), ["cputrace: warning: skipped f0: f0 is even", "cputrace: warning: skipped f1: f1 is odd"])
    many = warnings(1000)
    equal((len(many), many[2], many[3].strip()), (4, warnings(2)[1], "And 499 more for that reason: f3, f5, f7, ..."))


@test
def a_module_without_sets_gets_each_function():
    glob = "count kprobe:vfs_rea[d]"
    faked(COUNTS, "ctl", glob)
    equal(sent("count"), [glob])
    faked(COUNTS, "ctl", glob, refuses="session log")
    equal(sent("count"), ["count kprobe:vfs_read"])


@test
def stat_has_a_line_for_each_function():
    snap = snapshot(event("e0", count=1), event("kprobe:fa~2", count=2, set="e1"),
                    event("kprobe:fb", count=3, set="e1"), event("e2", count=4))
    text = faked(snap, "stat", "-x,", "-r2", "-e", "a:b,kprobe:f*,c:d", "true").stderr
    equal([line.split(",")[0:3:2] for line in text.splitlines()],
          [["1", "a:b"], ["2", "kprobe:fa"], ["3", "kprobe:fb"], ["4", "c:d"]])
    equal([re.sub(" pid=.* on_exec", "", line) for line in sent("count")],
          ["count a:b name=e0", "count kprobe:f* set=e1", "count c:d name=e2"] * 2)


@test
def a_file_is_taken_back_with_few_commands_and_nothing_else_is():
    ours = [f"tcp_{word}{n}" for word in ("close", "send") for n in range(100)] + ["tcp_s"]
    theirs = ["tcp_send_reset", "udp"]
    pathlib.Path("d").mkdir()
    pathlib.Path("d/1").write_text("count tcp_*\nstop nothing\n")
    faked(snapshot(*({"name": name, "count": 0} for name in ours + theirs)), "ctl", "--dir", "d", status=1,
          added="".join(f"added 2 {name}\n" for name in ours), refuses="stop nothing")
    globs = [line.split('"')[1] for line in sent("remove")]
    equal(sorted(name for glob in globs for name in fnmatch.filter(ours + theirs, glob)), sorted(ours))
    assert len(globs) < 15, globs


main()
