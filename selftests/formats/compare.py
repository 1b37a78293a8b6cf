#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""cputrace diff."""

import csv
import io
import json
import pathlib

from harness import (HOSTILE, cputrace, equal, event, hostile, main, profile, refused, row, save,
                     snapshot, test, timed, unescaped)


def pair(before, after):
    return save(snapshot(*before), "a.json"), save(snapshot(*after), "b.json")


def status(*arguments):
    return cputrace("diff", *arguments, status=None).returncode


def changes(*arguments):
    found = json.loads(cputrace("diff", "--format", "json", *arguments).stdout)["changes"]
    return [(one["event"], one["before"], one["after"], one["percent"]) for one in found]


def stat_file(path, *lines, end="\n"):
    def counter(name, counted, more=""):
        return (f'{{{more}"counter-value" : "{counted}", "unit" : "", "event" : "{name}", '
                '"event-runtime" : 1000, "pcnt-running" : 100.00}')

    pathlib.Path(path).write_bytes("".join(
        (line if isinstance(line, str) else counter(*line)) + end for line in lines).encode())
    return path


@test
def text_lists_totals_then_the_rows_that_changed():
    paths = pair([event("reads", [timed({"comm": "dd"}, [1000]), timed({"comm": "sh"}, [500]),
                                  timed({"comm": "same"}, [500])]), event("old", count=1)],
                 [event("reads", [timed({"comm": "dd"}, [1000, 1400]), timed({"comm": "cc"}, [100]),
                                  timed({"comm": "same"}, [500])]), event("added", count=2)])
    equal(cputrace("diff", *paths).stdout, """\
EVENT  MEASURE      BEFORE   AFTER    CHANGE
reads  count             3       4   +33.33%
reads  time_ns.sum  2.00us  3.00us   +50.00%
  dd   time_ns.sum  1.00us  2.40us  +140.00%
  sh   time_ns.sum   500ns     0ns  -100.00%
  cc   time_ns.sum     0ns   100ns    from 0
old    count             1       -      gone
added  count             -       2       new
""")
    assert " sh " not in cputrace("diff", "--top", "1", *paths).stdout


@test
def the_gate_fails_only_above_its_limit():
    before, after = pair([event("e", count=1000)], [event("e", count=1070)])
    equal([status("--fail-above", limit, before, after) for limit in ("7", "7.1%", "6.99", "0")],
          [0, 0, 1, 1])
    equal((status("--fail-above", "0", after, before), status(before, after)), (0, 0))
    refused("diff", "--fail-above=5", before, after, saying="e: count went from 1000 to 1070")
    for limit in ("", "-1", "5x", "nan"):
        refused("diff", "--fail-above", limit, before, after, saying="percentage", status=2)


@test
def the_gate_does_not_pass_what_was_not_measured():
    kept = event("kept", count=1)
    for after, wanted in (([], 1), ([event("e", state="failed")], 1), ([event("e", count=1)], 1),
                          ([event("e"), event("new", count=9)], 0)):
        equal(status("--fail-above=1000", *pair([kept, event("e")], [kept, *after])), wanted)
    refused("diff", *pair([kept], [event("e")]), saying="nothing to compare", status=2)
    refused("diff", "--by=tiem", *pair([kept], [kept]), saying="'tiem'", status=2)
    refused("diff", "a.json", "absent", saying="absent", status=2)
    refused("diff", "a.json", "b.json", "--format=svg", saying="text, json", status=2)
    refused("diff", "a.json", saying="two files", status=2)


@test
def the_gate_does_not_pass_a_run_whose_losses_could_hide_a_rise():
    def run(count, **more):
        return event("e", [timed({}, [10] * count)] if count else [], kind="scope", **more)

    for before, after, limit, wanted in (
            (run(100), run(10, lost={"full": 90}), 5, 1),
            (run(100), run(10, missed=90), 1000, 1),
            (run(100), run(0, lost={"full": 100}), 1000, 1),
            (run(10, lost={"full": 90}), run(10, lost={"full": 90}), 5, 1),
            (run(100), run(90, lost={"full": 10}), 5, 1),
            (run(100), run(104, lost={"full": 3}), 5, 1),
            (run(100), run(100, unfollowed=1), 5, 1),
            (run(100), run(101, lost={"full": 3}), 5, 0),
            (run(90, lost={"abandoned": 10}), run(90, lost={"abandoned": 10}), 0, 0),
            (run(100), run(10, filtered=90, missed=None), 0, 0)):
        equal((after, status(f"--fail-above={limit}", *pair([before], [after]))), (after, wanted))
    paths = pair([run(100)], [run(10, lost={"full": 90})])
    refused("diff", "--fail-above=5", "--by=time_ns.p99", *paths, saying="lost too many hits")
    refused("diff", *paths, saying="90 lost (full)", status=0)
    whole = stat_file("a", ("e", "100"), ("f", "1"))
    for more, wanted in (("", 0), ('"lost" : 90, ', 1), ('"error" : "gone", ', 1)):
        equal(status("--fail-above=5", whole, stat_file("b", ("e", "10", more), ("f", "1"))), wanted)


@test
def top_never_hides_other():
    paths = pair(*([event("e", [row({"k": "a"}, 50 * n), row({"k": "b"}, 9 * n), row(None, 1000 + n)])]
                   for n in (1, 2)))
    equal([one[1] for one in changes("--top=1", *paths)], [1060, 50, 1001])


@test
def by_and_rows_choose_what_is_gated():
    paths = pair([event("e", [timed({"k": "a"}, [100] * 9), timed({"k": "b"}, [100])])],
                 [event("e", [timed({"k": "a"}, [50] * 9), timed({"k": "b"}, [400])])])
    equal([status("--fail-above=10", *paths, *more) for more in
           ([], ["--by=time_ns.avg"], ["--by=time_ns.p99"], ["--rows"], ["--rows", "--by=count"])],
          [0, 0, 1, 1, 0])


@test
def stat_outputs_are_added_up_and_compared():
    before = stat_file("a", "\ufeff# started on Monday", "", "the program's own words",
                       ("clock", "0.500000"), ("calls", "18446744073709551615.000000"),
                       ("cycles", "<not supported>"), '{"metric-value" : "1.0"}', end="\r\n")
    after = stat_file("b", ("clock", "0.250000", '"interval" : 1.0, '),
                      ("clock", "0,500000", '"interval" : 2.0, '), ("clock", "0.750000"),
                      *(("calls", f"{2**63}.000000", f'"interval" : 2.0, "cpu" : "{cpu}", ')
                        for cpu in (0, 1)), ("cycles", "<not supported>", '"interval" : 2.0, '))
    equal(changes(before, after), [("clock", 0.5, 0.75, 50), ("calls", 2**64 - 1, 2**64, 0)])
    equal([status("--fail-above", limit, before, after) for limit in ("49", "50")], [1, 0])
    equal(changes(before, save(snapshot(event("clock", count=1))))[0], ("clock", 0.5, 1, 100))
    equal(status("--fail-above=1", before, stat_file("c", ("clock", "<not counted>"), ("calls", "1"))), 1)
    refused("diff", before, stat_file("d", "", ("clock", "1e")), saying="d:2:", status=2)


@test
def equal_stacks_pair_up_across_processes():
    before, after = profile(), profile()
    for snap, pid in ((before, 1), (after, 2)):
        for one in snap["events"][0]["rows"]:
            one["ustack_pid"] = pid
    after["events"][0]["rows"][0]["count"] = 450
    paths = save(before, "a.json"), save(after, "b.json")
    equal(changes(*paths)[1:3], [("cpu-clock", 400, 450, 12.5), ("cpu-clock", 100, 100, 0)])
    assert "server;main;serve;parse 400 450\n" in cputrace("diff", "--format=folded", *paths).stdout


@test
def hostile_names_stay_text():
    paths = pair([event("names", [row({"comm": "counter-value"}, 1)])], hostile()["events"])
    result = cputrace("diff", "--rows", "--fail-above=0", *paths, status=1)
    assert (result.stdout + result.stderr).replace("\n", "").replace("日本語é", "").isascii()
    equal((len(result.stdout.splitlines()), "\x1b" in result.stdout + result.stderr),
          (len(HOSTILE) + 4, False))
    equal(len(changes(*paths)), len(HOSTILE) + 3)
    lines = csv.DictReader(io.StringIO(cputrace("diff", "--format=csv", *paths).stdout))
    assert {b"'=1+1", b"two\nlines"} < {unescaped(line["key"]) for line in lines}


main()
