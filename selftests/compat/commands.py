#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Stored files of commands keep their meaning: under the same load, today's module and command
give the events, columns and rows that the release gave.

RELEASE/commands/NAME.cputrace goes to the module if NAME.module is beside it, and to
`cputrace run` if NAME.run is. Those hold the release's answers, a line for each event.
Files whose names start with "machine" have no repeatable numbers, so only columns are compared.

    PYTHONPATH=../lib ./commands.py record RELEASE COMMAND

fills in answer files that are empty, with that command and the module in $CPUTRACE_MODULES."""

import json
import os
import pathlib
import re
import sys

from harness import PLAIN, main, run, test_each

HERE = pathlib.Path(__file__).resolve().parent
LOAD = str(HERE / "load")
# Of these values only the names are repeatable.
MEASURED = {"time_ns", "cpu_cycles", "instructions", "cache_misses", "branch_misses",
            "context_switches", "page_faults", "cpu_time_ns"}


def ask_module(path, _command):
    """Write each line by itself, so that a failure lists all that are refused."""
    refusals = []
    with open("/dev/cputrace", "r+b", buffering=0) as device:
        for line in path.read_bytes().splitlines(keepends=True):
            try:
                device.write(line)
            except OSError:
                refusals.append(device.read().decode())
        assert not refusals, "".join(refusals)
        run(LOAD)
        device.write(b"stop\ndump json")
        return json.loads(device.read())


def ask_command(path, command):
    return json.loads(run(command, "run", "--format", "json", "-f", path, "--", LOAD).stdout)


ASK = {".module": ask_module, ".run": ask_command}


def without_offset(key):
    """Offsets into a function, and its size, are the compiler's choice."""
    return re.sub(r"\+0x\w+/0x\w+", "+OFFSET/SIZE", key) if isinstance(key, str) else key


def figures(row):
    return [row["key"] and list(map(without_offset, row["key"].values())), row["count"],
            *([value["sum"], value["min"], value["max"]]
              for name, value in row["values"].items() if name not in MEASURED)]


def summary(event, with_numbers):
    """What must not change. How a tracepoint is attached, for one, may."""
    result = {"name": event["name"], "by": event.get("by")}
    is_own = "ctload" in event["source"]
    if with_numbers or is_own:
        result["values"] = [name for row in event["rows"][:1] for name in row["values"]]
    if with_numbers:
        # Other tasks, and the start of the load, fire the kernel's own sources too.
        result |= {key: event[key] for key in
                   ("count", "lost", *(("filtered", "unmatched") if is_own else ()))}
        result["rows"] = sorted(map(figures, event["rows"]), key=json.dumps)
    return {key: value for key, value in result.items() if value}


def answers(stored, command):
    snapshot = ASK[stored.suffix](stored.with_suffix(".cputrace"), command)
    return [summary(event, not stored.name.startswith("machine")) for event in snapshot["events"]]


def compare(stored):
    wanted = [json.loads(line) for line in stored.read_text().splitlines()]
    got = answers(stored, PLAIN)
    lines = [line for line in stored.with_suffix(".cputrace").read_text(errors="replace").split("\n")
             if line.startswith(("count", "scope"))]
    if len(lines) != len(wanted):
        lines = [event["name"] for event in wanted]
    changes = [f"{line}\n  was {old}\n  now {new}\n"
               for line, old, new in zip(lines, wanted, got) if old != new]
    assert wanted and not changes and len(got) == len(wanted), \
        f"{len(wanted)} events were expected, and {len(got)} came\n{''.join(changes)}"


def stored_answers(release):
    return sorted(path for path in HERE.glob(f"{release}/commands/*") if path.suffix in ASK)


def record(release, command):
    for stored in stored_answers(release):
        if not stored.stat().st_size:
            stored.write_text("".join(json.dumps(event, separators=(",", ":")) + "\n"
                                      for event in answers(stored, command)))


if __name__ == "__main__":
    assert "CPUTRACE_THROWAWAY" in os.environ, "this loads modules, so it runs only in a guest"
    for module in "cputrace", "ctload":
        if not os.path.exists(f"/sys/module/{module}"):
            run("insmod", f"{os.environ['CPUTRACE_MODULES']}/{module}.ko")
    try:
        if sys.argv[1:2] == ["record"]:
            record(*sys.argv[2:])
        else:
            test_each({f"{stored.parts[-3]}/{stored.name}": [stored]
                       for stored in stored_answers("*")})(compare)
            main()
    finally:
        run("rmmod", "cputrace", "ctload")
