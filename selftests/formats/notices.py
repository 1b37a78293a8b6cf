#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""An event's note and error in each subcommand that measures, with fake_module.c as the module."""

import json
import pathlib

from fake import faked
from harness import equal, event, main, row, snapshot, test

NOTE, ERROR = "3 functions have this name", "the file was replaced"
COUNT = "count kprobe:m_show"


def said(*arguments, rows=(), **more):
    dump = snapshot(event("e0", rows, state="failed", error=ERROR, note=NOTE, **more))
    return faked(dump, *arguments)


@test
def each_is_given_once_where_the_output_has_no_place_for_it():
    pathlib.Path("d").mkdir()
    pathlib.Path("d/1").write_text(COUNT)
    series = ("-I", "10", "-d", "50ms")
    for command in (("run", COUNT, "--format=csv", *series), ("run", COUNT, "-o", "a.svg", *series),
                    ("export", COUNT, "-o", "a.prom", *series), ("dump", "--format=folded"),
                    ("profile", "-d", "1ms"), ("ctl", COUNT), ("ctl", "--dir", "d"),
                    ("stat", "-e", "kprobe:m_show", "-I", "10", "--interval-count", "3")):
        text = said(*command).stderr
        equal((command, text.count(NOTE), text.count(ERROR)), (command, 1, 1))
    text = said("run", COUNT + " by=timestamp", "-d", "500ms", rows=[row({"timestamp": 1}, 1)]).stderr
    equal((text.count(NOTE), text.count(ERROR)), (1, 1))


@test
def stat_uses_its_own_name_and_tells_diff():
    lines = said("stat", "-j", "-e", "kprobe:m_show", "true").stderr.splitlines()
    equal(lines[0], f"cputrace: warning: kprobe:m_show: failed ({ERROR}); {NOTE}")
    equal([json.loads(lines[1])[key] for key in ("counter-value", "error", "note")],
          ["<not counted>", ERROR, NOTE])
    last = said("stat", "-j", "-e", "kprobe:m_show", "true", count=5, missed=9).stderr.splitlines()[-1]
    equal([json.loads(last)[key] for key in ("counter-value", "lost")], ["5.000000", 9])


main()
