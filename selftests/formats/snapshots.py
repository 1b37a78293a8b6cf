#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""dump -i: reading, merging and sorting snapshots, and what becomes of -o."""

import json
import os
import pathlib
import pty
import random
import resource
import signal

from harness import (SECOND, convert, cputrace, equal, event, hostile, main, profile,
                     refused, row, save, snapshot, test, timed, value)


def dumped(*arguments):
    return json.loads(cputrace("dump", "--format", "json", "-i", *arguments).stdout)


def varied():
    return snapshot(
        event("plain", count=7, tap="direct", missed=None, lost={"nested": 2}, hits=9),
        event("reads", [timed({"comm": "dd", "fd": 3}, [770, 800, 830], cache_misses=None),
                        timed({"comm": "sh", "fd": -100}, [5], cache_misses=None)],
              open=2, hits=6, oldest_open_ns=52, max_open=4096, max_rows=1024, unmatched=1),
        event("broken", note="", state="failed", error="no such module"),
        event("library", [timed({}, [3]) | {"switched": None}], note="user mode only"),
        event("pending", [timed({"$retval": None}, [9])], open_rows=True),
        event("user", [row({"ustack": ["0x10"]}, 1) | {"ustack_pid": pid} for pid in (1, 2)]),
        *profile()["events"])


def by_count(snap):
    for one in snap["events"]:
        one["rows"].sort(key=lambda each: each["count"])
    return snap


@test
def json_comes_back_unchanged():
    equal(by_count(dumped(save(varied()))), by_count(varied()))


@test
def all_64_bits_survive():
    numbers = [2**64 - 1, 2**63, 2**63 - 1, 2**53 + 1, -2**63]
    snap = snapshot(event("wide", [row({"n": n}, 1, n=value([n])) for n in numbers]),
                    event("many", count=2**64 - 1))
    wide, many = dumped(save(snap))["events"]
    for got, wanted in zip(wide["rows"], snap["events"][0]["rows"], strict=True):
        del got["values"]["n"]["avg"], wanted["values"]["n"]["avg"]
        equal(got, wanted)
    equal(many["count"], 2**64 - 1)


@test
def layout_order_and_unknown_members_do_not_matter():
    wanted = dumped(save(snap := varied()))
    snap["host"] = {"name": ["]}", 1.5]}
    snap["events"][1]["rows"][0]["new"] = '"]'
    text = json.dumps(snap, indent="\t", sort_keys=True).replace("\n", "\r\n")
    pathlib.Path("windows.json").write_bytes(b"\xef\xbb\xbf" + text.encode() + b"\r\n\r\n")
    equal(dumped("windows.json"), wanted)
    equal(json.loads(cputrace("dump", "--format=json", "-i-", input=text).stdout), wanted)


@test
def merging_equals_counting_everything_once():
    generator = random.Random(1)
    parts = [{key: [generator.randint(-9, 2**generator.randint(0, 40)) for _ in range(200)]
              for key in generator.sample("abcde", 3)} for _ in range(4)]
    paths = [save(snapshot(event("e", [timed({"k": key}, samples) for key, samples in part.items()],
                                 lost={"full": 1}), event(f"only{number}", count=1)), f"{number}.json")
             for number, part in enumerate(parts)]
    merged = dumped(*paths)
    got = merged["events"][0]
    equal((len(merged["events"]), merged["elapsed_ns"]), (5, SECOND))
    equal((got["count"], got["cpus"], got["lost"]), (2400, {"0": 600, "1": 1800}, {"full": 4}))
    equal({one["key"]["k"] for one in got["rows"]}, set().union(*parts))
    for one in got["rows"]:
        wanted = value([sample for part in parts for sample in part.get(one["key"]["k"], [])])
        for name, figure in one["values"]["time_ns"].items():
            if name in ("p50", "p90", "p99", "avg"):
                assert abs(figure - wanted[name]) <= abs(wanted[name]) / 8, (name, figure, wanted)
            else:
                equal(figure, wanted[name])


def percentiles_of(*parts):
    paths = [save(snapshot(event("e", [timed({}, samples)])), f"{number}.json")
             for number, samples in enumerate(parts)]
    got = dumped(*paths)["events"][0]["rows"][0]["values"]["time_ns"]
    return [got[name] for name in ("p50", "p90", "p99")]


@test
def percentiles_are_exact_where_the_figures_allow():
    equal(percentiles_of([1024] * 99, [1279]), [1024] * 3)
    equal(percentiles_of([1279] * 99, [1024]), [1279] * 3)
    equal(percentiles_of([-1279] * 99, [-1024]), [-1279] * 3)
    equal(percentiles_of([1024] * 99, [10**9]), [1024] * 3)
    equal(percentiles_of([5], [700]), [5, 700, 700])
    equal(percentiles_of([-2**63], [2**64 - 1]), [-2**63, 2**64 - 1, 2**64 - 1])


@test
def percentiles_are_within_an_eighth_however_the_values_cluster():
    generator = random.Random(3)

    def clusters():
        sign, scale = generator.choice((1, -1)), generator.randint(0, 40)
        return [sign * (edge << scale) - generator.randint(0, 1)
                for edge in generator.choices(range(4, 9), k=3)
                for _ in range(generator.choice((1, 2, 30)))]

    parts = [[clusters() for _ in range(300)] for _ in range(2)]
    paths = [save(snapshot(event("e", [timed({"k": key}, samples) for key, samples in enumerate(part)])),
                  f"{number}.json") for number, part in enumerate(parts)]
    rows = dumped(*paths)["events"][0]["rows"]
    equal(len(rows), 300)
    for one in rows:
        got = one["values"]["time_ns"]
        wanted = value(parts[0][one["key"]["k"]] + parts[1][one["key"]["k"]])
        for name in ("p50", "p90", "p99"):
            assert abs(got[name] - wanted[name]) <= abs(wanted[name]) / 8, (name, got, wanted)
        assert got["min"] <= got["p50"] <= got["p90"] <= got["p99"] <= got["max"], got


@test
def notes_and_errors_reach_the_user_in_every_format():
    path = save(snapshot(event("e", [row({"func": "vfs_read"}, 1)], note="3 have this \x1b name"),
                         event("f", state="failed", error="it was replaced")))
    pathlib.Path("map").write_text("1000 T _stext\n1010 T vfs_read\n1100 T _etext\n")
    for form in ("text", "json", "csv", "folded", "svg", "pprof", "prometheus", "readprofile"):
        said = cputrace("dump", "-i", path, "--format", form, "--map=map", "-o", "out").stderr
        if form in ("text", "json"):
            said = pathlib.Path("out").read_text()
        equal((form, said.count("3 have this"), said.count("it was replaced"), "\x1b" in said),
              (form, 1, 1, False))


@test
def notes_and_errors_survive_merging_and_intervals():
    def merged(*events):
        paths = [save(snapshot(one), f"{number}.json") for number, one in enumerate(events)]
        pathlib.Path("series").write_text("".join(json.dumps(snapshot(one)) for one in events))
        return [[got["events"][0].get(name) for name in ("state", "error", "note")]
                for got in (dumped(*paths), dumped("series"))]

    fine = event("e", state="running")
    equal(merged(fine | {"note": "a; b"}, fine, fine | {"note": "c; a"}, fine),
          [["running", None, "a; b; c"]] * 2)
    equal(merged(*(event("e", state="failed", error=why) for why in "xyx")),
          [["failed", "x; y", None]] * 2)
    equal(merged(fine, event("e", state="failed", error="x"), fine),
          [["failed", "x", None], ["running", None, "failed earlier (x)"]])
    for state in ("failed", "waiting"):
        equal(merged(fine, event("e", state=state), fine)[0][0], state)


@test
def top_never_hides_other():
    snap = snapshot(event("e", [row({"k": "a"}, 3), row({"k": "b"}, 2), row(None, 1000)]))
    equal(convert(snap, "text", "--top=1").splitlines()[-3:],
          ["      3  a", "   1000  (other)", "# not shown: 1 of 3 rows, counting 2"])
    equal(convert(snap, "text", "--top=2"), convert(snap, "text"))
    assert "(other) 1002" in convert(snap, "folded", "--top=1")


@test
def a_machine_without_a_counter_leaves_the_average_alone():
    has = save(snapshot(event("e", [timed({}, [1, 1], cycles=value([10, 30], False))])), "a.json")
    lacks = save(snapshot(event("e", [timed({}, [1] * 6, cycles=None)])), "b.json")
    for paths in ((has, lacks), (lacks, has)):
        equal(dumped(*paths)["events"][0]["rows"][0]["values"]["cycles"],
              {"sum": 40, "avg": 20, "min": 10, "max": 30, "unmeasured": 6})


@test
def rows_with_one_key_add_up_like_two_files():
    rows = [timed({}, [1, 1], cycles=value([10, 30], False)), timed({}, [1] * 6, cycles=None)]
    for order in (rows, rows[::-1]):
        equal(dumped(save(snapshot(event("e", order))))["events"][0]["rows"][0]["values"]["cycles"],
              {"sum": 40, "avg": 20, "min": 10, "max": 30, "unmeasured": 6})


@test
def names_that_spell_each_other_stay_apart():
    snap = snapshot(event("e", [row({"\\x5cxff": 1, "\\xff": 2}, 1)]))
    equal(dumped(save(snap)), snap)


@test
def an_event_holds_64_values():
    def with_values(number):
        values = {f"v{column}": None for column in range(number)}
        return snapshot(event("e", [row({"k": key}, 1, **values) for key in (1, 2)]))

    equal(dumped(save(with_values(64))), with_values(64))
    refused("dump", "-i", save(with_values(65)), saying="more than 64")


@test
def keys_cannot_appear_after_a_row_without_any():
    for first in (row({}, 1), row({}, 1) | {"ustack_pid": 7}):
        refused("dump", "-i", save(snapshot(event("e", [first, row({"k": 1}, 1)]))),
                saying="different keys")


@test
def intervals_in_one_file_add_up_and_balance():
    first = snapshot(event("e", [timed({}, [5])], hits=3, open=2))
    second = snapshot(event("e", [timed({}, [7, 8])], hits=3, open=1))
    pathlib.Path("series").write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    got = dumped("series")
    equal(got["elapsed_ns"], 2 * SECOND)
    equal([got["events"][0][name] for name in ("hits", "count", "open")], [4, 3, 1])


@test
def unlike_events_are_not_merged():
    refused("dump", "-i", save(snapshot(event("e", [row({"comm": "a"}, 1)])), "a.json"),
            save(snapshot(event("e", [row({"pid": 1}, 1)])), "b.json"), saying="keys differ")


@test
def sort_top_and_event_choose_rows():
    path = save(snapshot(event("x", count=1), event("e", [
        timed({"k": "often"}, [10] * 9), timed({"k": "long"}, [60, 60]), timed({"k": "peak"}, [70])])))
    for sort, wanted in (("time_ns", "long often peak"), ("count", "often long peak"),
                         ("time_ns.max", "peak long often"), ("p99", "peak long often"),
                         ("avg", "peak long often"), ("k", "long often peak")):
        rows = dumped(path, "--sort", sort, "-e", "e*")["events"][0]["rows"]
        equal([one["key"]["k"] for one in rows], wanted.split())
    rows = dumped(path, "--top", "1")["events"][1]["rows"]
    equal([(one["key"], one["count"]) for one in rows], [({"k": "long"}, 2), (None, 10)])
    refused("dump", "-i", path, "--sort", "tiem", saying="no event has 'tiem'")
    refused("dump", "-i", path, "-e", "z*", saying="no event matches")
    refused("dump", "-i", path, "--top", "1x", saying="whole number", status=2)
    refused("dump", "-i", path, "--format", "xml", saying="text, json", status=2)
    refused("dump", "-i", path, "--reset", saying="live session", status=2)


@test
def bad_files_are_explained():
    good = json.dumps(varied())
    for content, saying in (
            (b"", "empty"), (b"# running, 1.0 s\n", "--format json"), (b'{"a": 1}', "no \"events\""),
            (good[:-9].encode(), "cut short"), (good.encode("utf-16"), "UTF-16"),
            (b"PERFILE2", "cputrace report"), (good.encode() + b"\n\nx", "bad:3:"),
            (good.replace('"version": 1', '"version": 2').encode(), "newer"),
            (good.replace('"count": 7', '"count": -7').encode(), "negative"),
            (good.replace('"count": 7', '"count": "7"').encode(), "whole number"),
            (good.replace('"count": 7', '"count": 7.5').encode(), "whole number"),
            (good.replace('"broken"', '"plain"').encode(), "two events"),
            (b'{"version": 1, "events": [{"a": ' + b"[" * 100000, "too deep"),
            (b'{"version": 1, "events": [{"rows": ' + b"[" * 100000, "cut short")):
        pathlib.Path("bad").write_bytes(content)
        refused("dump", "-i", "bad", saying=saying)
    refused("dump", "-i", "absent", saying="No such file")
    refused("dump", "-i", ".", saying="Is a directory")
    refused("dump", "-i", "/dev/zero", saying="binary data")


def damage(node, generator):
    """Replace or remove one member, at a random depth."""
    at = generator.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[at], (dict, list)) and node[at] and generator.random() < 0.9:
        damage(node[at], generator)
    elif generator.random() < 0.3:
        del node[at]
    else:
        node[at] = generator.choice([None, 0, -1, 2**64 - 1, -2**63, "", "x", [], {}, [1], {"a": 1}])


@test
def damaged_snapshots_never_crash():
    generator = random.Random(2)
    good = save(varied(), "good.json")
    commands = [("dump", "--format", form, "-i") for form in
                ("text", "json", "csv", "folded", "svg", "pprof", "prometheus")]
    commands += [("diff", good), ("dump", "-A", "--top=1", "--sort=p50", "-i", good)]
    for attempt in range(int(os.environ.get("ROUNDS", 150))):
        damage((snap := varied())["events"], generator)
        result = cputrace(*commands[attempt % len(commands)], save(snap), "-o", "out", status=None)
        assert result.returncode in (0, 1, 2), (attempt, result.stderr)


@test
def output_file_is_replaced_whole_or_not_at_all():
    path, old = save(hostile()), pathlib.Path("old.json")
    old.write_text("older")
    old.chmod(0o640)
    os.symlink(old, "link.json")
    refused("dump", "-i", "absent", "-o", old, saying="absent")
    refused("dump", "-i", path, "-o", old, "--format", "readprofile", saying="func or pc")
    refused("dump", "-i", path, "-o", old, saying="ulimit -f",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    equal(old.read_text(), "older")
    cputrace("dump", "-i", path, "-o", "link.json")
    equal((json.loads(old.read_text())["version"], old.stat().st_mode & 0o777), (1, 0o640))
    cputrace("dump", "-i", path, "-o", path)
    equal(pathlib.Path(path).read_text(), old.read_text())
    equal(sorted(os.listdir()), ["link.json", "old.json", path])


@test
def dev_stdout_is_appended_to():
    pathlib.Path("log").write_text("before\n")
    with open("log", "a") as log:
        cputrace("dump", "-i", save(profile()), "-o", "/dev/stdout", stdout=log)
    assert pathlib.Path("log").read_text().startswith("before\n# stopped")


@test
def write_failures_name_their_cure():
    path = save(hostile())
    refused("dump", "-i", path, "-o", "/dev/full", saying="free some space")
    refused("dump", "-i", path, "-o", "no/file", saying="Create its directory")
    refused("dump", "-i", path, "-o", ".", saying="Name a file")
    refused("dump", "-i", path, saying="standard output", preexec_fn=lambda: os.close(1))


@test
def a_closed_pipe_ends_every_subcommand_quietly():
    path = save(hostile())
    reader, writer = os.pipe()
    os.close(reader)
    for command in (("dump", "-i", path), ("dump", "-i", path, "-o", f"/dev/fd/{writer}"),
                    ("diff", path, path), ("list", "-q"), ("--help",), ("stat", "--help"),
                    ("ctl", "--dry-run", "stop")):
        equal(cputrace(*command, stdout=writer, pass_fds=[writer], status=-signal.SIGPIPE).stderr, "")
    os.close(writer)


@test
def colour_only_on_a_terminal():
    def on_terminal(*arguments, **variables):
        reader, terminal = pty.openpty()
        result = cputrace("dump", "-i", path, *arguments, stdout=terminal, status=None,
                          env=os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables)
        os.write(terminal, b".")
        shown = os.read(reader, 4096)
        os.close(reader)
        os.close(terminal)
        return shown + result.stderr.encode()

    path = save(snap := snapshot(event("e", count=1)))
    assert b"\x1b[" in on_terminal()
    assert b"\x1b" not in on_terminal(NO_COLOR="1") + on_terminal(TERM="dumb")
    assert b"binary" in on_terminal("--format", "pprof")
    assert "\x1b" not in convert(snap, "text")


main()
