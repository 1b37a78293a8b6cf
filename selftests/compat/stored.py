#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Snapshots and a library program from earlier releases still work.

Beside each snapshot is what its release's command made of it in other formats."""

import csv
import json
import pathlib

from harness import TOP, cputrace, equal, main, run, test_each

HERE = pathlib.Path(__file__).resolve().parent
LIBRARY = TOP / "build/tools/lib"
# Later releases estimate these more closely.
ESTIMATES = {"p50", "p90", "p99"}


def each(pattern):
    return test_each({str(path.relative_to(HERE)): [path]
                      for path in sorted(HERE.glob(f"*/{pattern}"))})


def converted(path, form):
    return cputrace("dump", "-i", path.with_suffix(".json"), "--format", form).stdout


def row_key(row):
    return json.dumps([row["key"], row.get("ustack_pid")], sort_keys=True)


def contains(new, old, where=""):
    """Keys may have been added."""
    if isinstance(old, dict):
        for key, member in old.items():
            assert key in new, f"{where}/{key} is gone"
            if key == "rows":
                # Rows of equal size come in no fixed order.
                contains(sorted(new[key], key=row_key), sorted(member, key=row_key), f"{where}/{key}")
            elif key not in ESTIMATES:
                contains(new[key], member, f"{where}/{key}")
    elif isinstance(old, list):
        equal((where, len(new)), (where, len(old)))
        for index, member in enumerate(old):
            contains(new[index], member, f"{where}/{index}")
    else:
        equal((where, new), (where, old))


@each("snapshots/*.json")
def a_snapshot_loses_nothing(path):
    contains(json.loads(converted(path, "json")), json.loads(path.read_text()))


@each("snapshots/*.csv")
def columns_stay(path):
    contains(list(csv.DictReader(converted(path, "csv").splitlines())),
             list(csv.DictReader(path.read_text().splitlines())))


@each("snapshots/*.prom")
def metrics_stay(path):
    old = {line for line in path.read_text().splitlines() if not line.startswith("# HELP")}
    equal(old - set(converted(path, "prometheus").splitlines()), set())


@each("snapshots/*.folded")
def stacks_stay(path):
    equal(sorted(converted(path, "folded").splitlines()), sorted(path.read_text().splitlines()))


@each("snapshots/intervals.jsonl")
def intervals_add_up(path):
    counts = [json.loads(line)["events"][0]["count"] for line in path.read_text().splitlines()]
    total = json.loads(cputrace("dump", "-i", path, "--format", "json").stdout)
    equal(total["events"][0]["count"], sum(counts))


@each("snapshots/stat.jsonl")
def counts_of_stat_serve_as_a_baseline(path):
    pathlib.Path("after").write_text(path.read_text().replace('"15.000000"', '"18.000000"'))
    result = cputrace("diff", "--format", "json", "--fail-above", "10", path, "after", status=1)
    equal([(change["event"], change["before"], change["after"])
           for change in json.loads(result.stdout)["changes"] if change["failed"]],
          [("ctload:ctload_hit", 15, 18)])


@each("library/symbols")
def symbols_keep_their_versions(path):
    def symbols(text):
        # A symbol that gains a newer version keeps its old one with a single @.
        return {line.split()[-1].replace("@@", "@") for line in text.splitlines()}

    exported = run("nm", "-D", "--defined-only", LIBRARY / "libcputrace.so.1").stdout
    equal(symbols(path.read_text()) - symbols(exported), set())


@each("library/program.c")
def the_program_runs_with_todays_library(path):
    """It is linked against empty stand-ins for its release's symbols, so that it asks for those."""
    versions = {}
    with open("stub.c", "w") as stub:
        for line in (path.parent / "symbols").read_text().splitlines():
            name, _, version = line[2:].partition("@@")
            if version:
                versions.setdefault(version, []).append(name)
                print(f"void {name}(void) {{}}" if line[0] == "T" else f"int {name};", file=stub)
    pathlib.Path("stub.map").write_text("".join(
        f"{version} {{ {'; '.join(names)}; }};\n" for version, names in versions.items()))
    run("cc", "-shared", "-fPIC", "-Wl,-soname=libcputrace.so.1,--version-script=stub.map",
        "stub.c", "-o", "stub.so")
    run("cc", "-O2", path, "stub.so", "-o", "program")

    events = json.loads(run("./program", env={"LD_LIBRARY_PATH": LIBRARY}).stdout)["events"]
    equal({event["name"]: event["count"] for event in events},
          {"recurse": 5, "dynamic": 2, "span": 1})
    # The stored snapshot is this program's output with its own release's library.
    old_events = json.loads((path.parents[1] / "snapshots/library.json").read_text())["events"]
    for old in old_events:
        (new,) = (event for event in events if event["name"] == old["name"])
        equal(set(old) - set(new) - {"note"}, set())
        equal(list(new["rows"][0]["values"]), list(old["rows"][0]["values"]))


main()
