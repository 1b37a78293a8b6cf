#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Each format, given to the program that people read it with."""

import csv
import io
import json
import pathlib
import re
from xml.etree import ElementTree

from harness import (HOSTILE, HOSTILE_COUNTS, convert, cputrace, equal, event, hostile, main,
                     profile, refused, row, run, save, snapshot, spelled, test, timed, unescaped,
                     value)

FLAMEGRAPH_PL = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def mixed():
    return snapshot(
        event("sched:sched_switch", count=18204, missed=3),
        event("wakeups", [row({"comm": "sh"}, 4), row({"comm": "make"}, 12)], filtered=5),
        event("reads", [timed({"comm": "dd"}, [800, 900, 1000, 5300], cache_misses=None,
                              page_faults=value([0, 0, 0, 1], False))], open=1, oldest_open_ns=52000))


def assert_printable(text):
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\uffff]", text), text


def frames_of(svg):
    titles = ElementTree.fromstring(svg.encode()).iter("{http://www.w3.org/2000/svg}title")
    found = (re.fullmatch(r"(.*) \(([\d,]+) \w+, .*%\)", title.text) for title in titles)
    return [(match[1], int(match[2].replace(",", ""))) for match in found]


@test
def text_shows_events_rows_bars_and_losses():
    equal(convert(mixed(), "text", "-A"), """\
# stopped, 1.000 s
EVENT                 COUNT  CPU0   CPU1
sched:sched_switch    18204  4551  13653
wakeups                  16     4     12
reads                     4     1      3

# wakeups by comm
     12  make
      4  sh

# reads by comm
  COUNT  SWITCHED  VALUE            SUM     AVG    MIN     MAX    P50     P90     P99  comm
      4         0  time_ns       8.00us  2.00us  800ns  5.30us  900ns  5.30us  5.30us  dd
                   cache_misses  not supported
                   page_faults        1    0.25      0       1      -       -       -

# reads: time_ns of dd
  512ns .. 1.02us  3 |########################################
 1.02us .. 2.05us  0 |
 2.05us .. 4.09us  0 |
 4.10us .. 8.19us  1 |##############

# sched:sched_switch: 3 missed by the kernel
# wakeups: 5 filtered out
# reads: 1 still open (the oldest for 52.0us)
""")
    assert "     12  make\n# not shown: 1 of 2 rows, counting 4\n" in convert(mixed(), "text", "--top=1")


@test
def unknown_switches_are_not_zero():
    snap = snapshot(event("flush", [timed({}, [3]) | {"switched": None}]))
    assert re.search(r"\n +1 +- +3ns", convert(snap, "text"))
    assert '"flush",1,,"time_ns"' in convert(snap, "csv")
    assert "switched" not in convert(snap, "prometheus")


@test
def text_keeps_hostile_names_on_their_lines():
    text = convert(hostile(), "text")
    assert_printable(text)
    *lines, other = text.split("# names by comm\n")[1].splitlines()
    equal({unescaped(line[9:]): int(line[:7]) for line in lines}, HOSTILE_COUNTS)
    equal((other, text.count("(other)")), ("   1000  (other)", 1))


@test
def jq_reads_json():
    equal(run("jq", "[.events[].count] | add", input=convert(mixed(), "json")).stdout, "18224\n")
    text = convert(hostile(), "json")
    assert_printable(text)
    names = run("jq", "[.events[0].rows[].key | select(.) | .comm] | reverse", input=text).stdout
    equal(json.loads(names), [spelled(name) for name in HOSTILE])


@test
def csv_is_one_table_whose_counts_add_up():
    snap = mixed()
    snap["events"].append(event("sizes", [row({"count": -4}, 6)]))
    lines = list(csv.DictReader(io.StringIO(convert(snap, "csv")), strict=True))
    assert all(None not in line and None not in line.values() for line in lines), lines
    equal(sum(int(line["count"] or 0) for line in lines), 18230)
    equal([(line["value"], line["sum"], line["avg"], line["p50"]) for line in lines[3:6]],
          [("time_ns", "8000", "2000.0", "900"), ("cache_misses", "", "", ""),
           ("page_faults", "1", "0.25", "")])
    equal(lines[-1]["key.count"], "-4")
    assert '"sched:sched_switch",1,,13653,' in convert(mixed(), "csv", "-A")


@test
def csv_holds_no_formula():
    text = convert(hostile(), "csv")
    assert_printable(text)
    for separator in ",;":
        for line in csv.reader(io.StringIO(text), delimiter=separator):
            assert not any(re.match(r"\s*[-=+@]", cell) for cell in line), line
    lines = list(csv.DictReader(io.StringIO(text), strict=True))[:-1]
    equal({unescaped(re.sub(r"(^|;)'(?=.)", r"\1", line["comm"])): int(line["count"]) for line in lines},
          HOSTILE_COUNTS)


@test
def flamegraph_pl_reads_folded():
    folded = convert(profile(), "folded")
    assert "server;main;serve;read;do_syscall_64;vfs_read;copy_page 250\n" in folded
    theirs = run("perl", FLAMEGRAPH_PL, input=folded)
    equal(theirs.stderr, "")
    ours = [(name.replace("<", "("), weight) for name, weight in frames_of(convert(profile(), "svg"))]
    equal(sorted(frames_of(theirs.stdout)), sorted(ours))


@test
def folded_keeps_each_hostile_name_one_frame():
    folded = convert(hostile(), "folded")
    assert_printable(folded)
    # It shortens captions by bytes, in the middle of a character too.
    theirs = run("perl", FLAMEGRAPH_PL, input=folded, errors="replace")
    equal(theirs.stderr, "")
    equal(sorted(weight for _, weight in frames_of(theirs.stdout)),
          [*range(1, len(HOSTILE) + 1), 1000, 1000 + sum(HOSTILE_COUNTS.values())])


@test
def stacks_weigh_what_rows_are_sorted_by():
    snap = snapshot(event("off", [timed({"pid": 7, "stack": ["sleep"]}, [100, 300])]))
    equal(convert(snap, "folded"), "pid=7;sleep 400\n")
    equal(convert(snap, "folded", "--sort", "count"), "pid=7;sleep 2\n")
    equal(convert(snap, "folded", "--sort", "time_ns.max"), "pid=7;sleep 300\n")


@test
def formats_without_a_place_for_losses_warn():
    path = save(snapshot(event("e", [row({"k": 1}, 1, ret=value([-2]))], lost={"nested": 4})))
    message = cputrace("dump", "-i", path, "--format", "folded").stderr
    assert "4 lost (nested)" in message and "negative weight" in message, message


@test
def svg_is_xml_with_names_as_text():
    snap = hostile()
    snap["events"][0]["rows"].pop()
    svg = convert(snap, "svg", "--title", "</text><script>")
    equal({unescaped(name): weight for name, weight in frames_of(svg)[1:]}, HOSTILE_COUNTS)
    equal(svg.count("<script"), 1)
    assert "Nothing was counted" in convert(snapshot(), "svg")


def pprof(snap, *arguments):
    cputrace("dump", "-i", save(snap), "-o", "out.pb.gz")
    result = run("go", "tool", "pprof", *arguments, "out.pb.gz")
    equal(result.stderr, "")
    return result.stdout


def pprof_top(snap, *arguments):
    """Flat and cumulative figures by name."""
    lines = pprof(snap, "-top", "-nodefraction=0", *arguments).split("cum%\n")[1].splitlines()
    found = (re.fullmatch(r" *(\S+) +\S+ +\S+ +(\S+) +\S+  (.*)", line) for line in lines)
    return {match[3]: (match[1], match[2]) for match in found}


@test
def go_reads_pprof():
    top = pprof_top(profile(), "-sample_index=samples")
    equal((top["parse"], top["vfs_read"], top["main"]), (("600", "600"), ("50", "300"), ("0", "1000")))
    equal(pprof_top(profile())["parse"], ("6000ms", "6000ms"))
    equal(pprof_top(profile(), "-tagfocus=comm=backup")["main"], ("0", "1s"))
    equal(pprof_top(snapshot(mixed()["events"][2]))["dd"], ("8us", "8us"))


@test
def pprof_keeps_hostile_names():
    raw = pprof(hostile(), "-raw")
    assert_printable(raw)
    found = re.findall(r"(\d+): \d+ \n +comm:\[(.*)\] event:", raw)
    equal({unescaped(name): int(count) for count, name in found}, HOSTILE_COUNTS)


def readprofile(*rows):
    symbols = {0: "_stext", 0x40: "first", 0x48: "tiny", 0x50: "alias", 0x51: "odd", 0x90: "last",
               0x100: "_etext"}
    pathlib.Path("map").write_text("".join(f"{0xffffffff81000000 + offset:x} T {name}\n"
                                           for offset, name in symbols.items()))
    cputrace("dump", "-i", save(snapshot(event("cpu", rows))), "--format", "readprofile",
             "--map", "map", "-o", "profile")
    lines = run("readprofile", "-p", "profile", "-m", "map").stdout.splitlines()
    return {line.split()[1]: int(line.split()[0]) for line in lines}


@test
def readprofile_names_the_same_functions():
    counts = {"first": 70000, "tiny": 5, "odd": 11, "last": 3}
    rows = [row({"func": name}, count) for name, count in counts.items()]
    equal(readprofile(*rows, row({"func": "f [ext4]"}, 20), row({"func": "[user]"}, 100), row(None, 1)),
          counts | {"*unknown*": 121, "total": 70019})
    equal(readprofile(*(row({"pc": hex(0xffffffff81000000 + offset)}, 1)
                        for offset in (0x47, 0x48, 0x8f, 0x90, 0xff, 0x100, -1))),
          {"first": 1, "tiny": 1, "odd": 1, "last": 2, "*unknown*": 2, "total": 5})
    pathlib.Path("map").write_text("0 T _stext\n0 T _etext\n")
    refused("dump", "-i", "snapshot.json", "--format=readprofile", "--map=map", saying="kptr_restrict")


main()
