# SPDX-License-Identifier: GPL-2.0
"""Asks questions about the load, beside the BPF tools of the same names."""

import atexit
import contextlib
import json
import os
import pathlib
import re
import signal
import subprocess
import time

from harness import PLAIN, TOP, equal, run, started, wait_for

LOAD = str(TOP / "selftests/questions/load")
NAMES = sorted(path.stem for path in (TOP / "tools/questions").glob("*.cputrace"))
# Debian 12's BPF tools are made for its Linux 6.1.
WITH_ORIGINALS = os.environ.get("ORIGINALS", str(int(os.uname().release.startswith("6.1.")))) == "1"


def load_module():
    assert os.environ.get("CPUTRACE_THROWAWAY"), "this test needs a throwaway guest"
    if not os.path.exists("/dev/cputrace"):
        run("insmod", os.environ["CPUTRACE_MODULES"] + "/cputrace.ko")
        atexit.register(run, "rmmod", "cputrace")


def has(found, wanted):
    return all(want(found.get(name)) if callable(want) else found.get(name) == want
               for name, want in wanted.items())


class Answer:
    """A condition on a column is its value, or a function that judges it."""

    def __init__(self, output, printed, originals):
        *self.records, self.snapshot = map(json.loads, output) if len(output) > 1 else \
            [json.loads(output[0])]
        self.told = {name: int(number) for name, number in re.findall(r"(?m)^(\w+) (\d+)$", printed)}
        self.originals = originals

    def event(self, name):
        found, = (event for event in self.snapshot["events"] if event["name"] == name)
        return found

    def lines(self, event, **wanted):
        return [record["values"] for record in self.records
                if record.get("event") == event and has(record["values"], wanted)]

    def logs(self, event, count, /, **wanted):
        found = self.lines(event, **wanted)
        assert len(found) == count, f"{len(found)} of {event} have {wanted}, " \
            f"not {count}: {self.lines(event)[:30]}"

    def rows(self, event, /, **wanted):
        """Each as one dict of its keys, its count and its values."""
        rows = [(row["key"] or {}) | row["values"] | {"count": row["count"]}
                for row in self.event(event)["rows"]]
        return [row for row in rows if has(row, wanted)]

    def row(self, event, /, **wanted):
        found = self.rows(event, **wanted)
        assert len(found) == 1, f"{len(found)} of {event} have {wanted}: {self.rows(event)[:30]}"
        return found[0]

    def table(self, name, /, **wanted):
        table, = (table for table in self.snapshot["tables"] if table["name"] == name)
        rows = [(row["key"] or {}) | row["values"] for row in table["rows"]]
        found = [row for row in rows if has(row, wanted)]
        assert found, f"no row of {name} has {wanted}: {rows[:30]}"
        return found[0]

    def original(self, name, pattern, wanted, reduce=len):
        """The original's output has so many matches; or reduce() makes that of them."""
        if WITH_ORIGINALS:
            text = self.originals[name]
            got = reduce(re.findall(pattern, text, re.MULTILINE))
            assert has({name: got}, {name: wanted}), f"{name} gave {got}, not {wanted}:\n{text[-2500:]}"

    def original_sum(self, name, pattern, wanted):
        self.original(name, pattern, wanted, lambda found: sum(map(float, found)))

    def original_histogram(self, name, wanted):
        self.original_sum(name, r"^(?: +\d+(?: -> \d+)? +:|\[.*[])]) +(\d+) +\|", wanted)


def between(low, high):
    return lambda number: number is not None and low <= number <= high


def near(number, share=0.2, slack=0):
    return between(number * (1 - share) - slack, number * (1 + share) + slack)


def through(function):
    return lambda stack: any(frame.split()[0].split("+")[0].split(".")[0] == function
                             for frame in stack or ())


def sleeps_in(process, pattern):
    return re.search(pattern, pathlib.Path(f"/proc/{process.pid}/wchan").read_text())


def has_ended(process):
    """bpftrace misses a signal that comes between two of its polls."""
    if process.poll() is None and process.args[0] == "bpftrace" and sleeps_in(process, "epoll|ep_poll"):
        process.send_signal(signal.SIGINT)
    return process.poll() is not None


def is_attached(name, process):
    """They all go to sleep once they are."""
    assert process.poll() is None, f"{name} ended: {pathlib.Path(name).read_text()[-1500:]}"
    return sleeps_in(process, "nanosleep|epoll|ep_poll")


@contextlib.contextmanager
def running(commands):
    """Gives a dict that has each tool's output afterwards."""
    outputs, processes = {}, {}
    with contextlib.ExitStack() as stack:
        for name, *words in map(str.split, commands if WITH_ORIGINALS else ()):
            command = ["bpftrace"] * name.endswith(".bt") + [f"/usr/sbin/{name}", *words]
            processes[name] = stack.enter_context(started(
                *command, stdout=stack.enter_context(open(name, "w")), stderr=subprocess.STDOUT))
        for name, process in processes.items():
            wait_for(lambda: is_attached(name, process), name)
        yield outputs
        time.sleep(0.5 * bool(processes))
        for process in processes.values():
            process.send_signal(signal.SIGINT)
        for name, process in processes.items():
            wait_for(lambda: has_ended(process), f"the end of {name}")
            outputs[name] = pathlib.Path(name).read_text(errors="replace")


def ask(*arguments, load="", program=None, beside=(), warning=None):
    with running(beside) as originals:
        result = run(PLAIN, "run", *arguments, "-o", "answer.json", "--",
                     *(program or [LOAD, *load.split()]))
    equal([line for line in result.stderr.splitlines()
           if line.startswith("cputrace") and not (warning and warning in line)], [])
    output = pathlib.Path("answer.json").read_text()
    is_log = output.startswith('{"event"')
    return Answer(output.splitlines() if is_log else [output], result.stdout, originals)
