#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The lines of a question's file, the user's words, tables on made-up snapshots, and the page of
questions against their folder. None needs a kernel."""

import json
import os
import pathlib
import re
import sys

from asking import NAMES
from harness import SECOND, TOP, cputrace, equal, event, main, refused, row, snapshot, test, value

sys.path.append(str(TOP / "selftests/formats"))
from fake import faked, sent

os.environ["CPUTRACE_PATH"] = "."
PAGE = (TOP / "docs/questions.md").read_text()


def question(*lines, name="mine"):
    pathlib.Path(f"{name}.cputrace").write_text("\n".join(lines) + "\n")


def commands(*arguments):
    return cputrace("ctl", "--dry-run", *arguments).stdout.splitlines()


def wrong(text, saying):
    refused("ctl", "--dry-run", text, saying=saying, status=2)


def words(text):
    return [line.split() for line in text.splitlines()]


@test
def parameters():
    question("param source the event", "param min=10ms the least", "let test=n >= {min}",
             "count {source} if {test} && cpu & CPUS{0}")
    for text in "mine a:b", "mine source=a:b", "./mine.cputrace a:b":
        equal(commands(text), commands("count a:b if n >= 10ms && cpu & CPUS{0}"))
    for text in "mine a:b 5us", "mine min=5us a:b":
        equal(commands(text), commands("count a:b if n >= 5us && cpu & CPUS{0}"))
    equal(commands("mine a:b min=0"), commands("count a:b if n >= 0 && cpu & CPUS{0}"))
    wrong("mine", "needs source=: the event")
    wrong("mine a:b min=5", "needs a unit")
    wrong("mine a:b min=1s min=2s", "give min= once")
    wrong("mine a:b max=1s", "min= is the least")
    wrong("mine a:b test=1", "neither a parameter nor an option")
    wrong("mine a:b 1s more", "'more' is neither")


@test
def options_are_added():
    question("count a:b by=comm rows=5", "count a:c if n", "stop")
    equal(commands("mine by=(n + 1) as next rows=9 pid=1"), commands(
        "count a:b pid=1 by=comm,(n + 1) as next rows=9",
        "count a:c pid=1 rows=9 by=(n + 1) as next if n", "stop"))
    wrong("mine name=x", "several events")


@test
def a_filter_is_added_and_knows_the_headings():
    question("log a:b..a:c show=end.ret as ret,comm as who,task.pid as pid if n || m")
    shown = "log a:b..a:c show=end.ret as ret,comm as who,task.pid as pid if (n || m) && "
    for typed, meant in (("ret < 0 || 1", "(end.ret < 0 || 1)"), ("who == who", "(comm == who)"),
                         ('who ~ "ret*" && end.pid', '(comm ~ "ret*" && end.pid)'),
                         ("n == (pid)", "(n == (task.pid))")):
        equal(commands(f"mine if {typed}"), commands(shown + meant))
    equal(commands("syscalls if pid == 1"),
          commands("count raw_syscalls:sys_enter name=syscalls by=id if pid == 1"))


@test
def alternatives():
    question("try count no_such_function", "else try count nor_this", "else count a:last",
             "try count schedule", "else try count a:no", "else count a:never",
             "try scope schedule..no_such_function")
    equal(commands("mine"), ["count a:last", "count schedule"])
    question("count a:b", "else count a:c")
    wrong("mine", "must follow a 'try'")


@test
def one_question_uses_another():
    question("param n=1 a number", "count a:b if x == {n}", name="inner")
    question("use inner n=2 by=cpu", "count a:c")
    equal(commands("mine if y"), commands("count a:b by=cpu if (x == 2) && (y)", "count a:c if y"))
    equal(commands("-f", "mine.cputrace"), commands("mine"))
    question("use mine")
    wrong("mine", "does one use itself")


@test
def a_file_says_what_it_needs():
    question("needs / the root", "needs /nowhere load it first", "count a:b")
    equal(cputrace("ctl", "--dry-run", "mine").stderr,
          "cputrace: warning: mine: there is no /nowhere: load it first\n")


@test
def several_user_functions_end_one_pair():
    free, realloc = (commands(f"count uprobe:libc:{name}")[0].split()[1] for name in ("free", "realloc"))
    pair, = commands("scope a:b..uprobe:libc:free,realloc")
    equal(pair.split()[1:3], [f"a:b..{free}", "entries=.." + realloc.split(":")[-1]])
    refused("ctl", "--dry-run", "scope a:b..uprobe:libc:free,nothing", saying="has no function")


@test
def wrong_files_and_names():
    table = ["count a:b name=b", "table t"]
    for lines, saying in (
            (["param"], "write param"), (["let a"], "write param"), (["try"], "needs more"),
            (["let a=1", "param a"], "twice"), (["options -x"], "options takes"),
            (["options -I"], "options takes"), (["column a = 1"], "must follow a 'table'"),
            (table + ["column a"], "NAME = FORMULA"), (table + ["column a = b + c"], "from 'c' on"),
            (table + ["column a = (b"], "its end"), (table + ["column a = 1x"], "from '1x' on"),
            (table + ["column a = " + "(" * 5000], "is wrong")):
        question(*lines)
        wrong("mine", saying)
    question("let a0=xx", *(f"let a{n + 1}=" + f"{{a{n}}}" * 9 for n in range(30)), "count {a30}")
    refused("ctl", "--dry-run", "mine", saying="too long")
    for typo in "opensnop", "opensnoop.bt", "opensnoop-bpfcc", "opensnop if pid == 1":
        wrong(typo, "Did you mean opensnoop?")
    wrong("min=5ms", "one pair of quotes")


def two_events():
    question("count a:r name=reads by=comm sum=n as bytes", "count a:w name=writes by=comm",
             "count a:x name=apart", "table both", "column calls = reads + writes",
             "column read% = 100 * reads / calls", "column bytes = reads.bytes",
             "column max_ns = reads.bytes.max", "column each = bytes / reads",
             "column rate = max(writes - 1, 0) / seconds")
    return snapshot(
        event("reads", [row({"comm": "a"}, 1, bytes=value([3 << 20], False)),
                        row({"comm": "b\x1b"}, 3, bytes=value([1, 2, 4], False))], lost={"full": 2}),
        event("writes", [row({"comm": "b\x1b"}, 1), row({"comm": "c"}, 9)], elapsed_ns=2 * SECOND),
        event("apart", count=77))


@test
def a_table_joins_events():
    dump = two_events()
    lines = words(faked(dump, "run", "mine", "-d", "0.01").stdout)
    equal(lines[1:7], words("""# both
        calls read% bytes max_ns each rate comm
        9 0.00 0 - - 4.00 c
        4 75.00 7 4ns 2.33 0.00 b\\x1b
        1 100.00 3.0MiB 3.15ms 3145728 0.00 a
        # reads: 2 lost (full)"""))
    equal(lines[-1], ["apart", "77"])
    lines = words(faked(dump, "run", "mine", "-d", "0.01", "--sort", "read%", "--top", "1").stdout)
    equal([lines[3][-1], lines[4][:6]], ["a", "# not shown: 2 of 3".split()])
    found = json.loads(faked(dump, "run", "mine", "-d", "0.01", "--format=json", "--top", "1").stdout)
    equal(len(found["events"]), 3)
    equal(found["tables"][0]["rows"][:2], [
        {"key": {"comm": "c"}, "values": {"calls": 9, "read%": 0, "bytes": 0, "max_ns": None,
                                          "each": None, "rate": 4}},
        {"key": {"comm": "b\x1b"}, "values": {"calls": 4, "read%": 75, "bytes": 7, "max_ns": 4,
                                              "each": 2.333, "rate": 0}}])
    pathlib.Path("saved.json").write_text(json.dumps(found))
    assert "apart" in cputrace("dump", "-i", "saved.json").stdout


@test
def a_table_gives_way():
    dump = two_events()
    for arguments in ["mine hist=n"], ["mine", "--per-cpu"]:
        assert "# both" not in faked(dump, "run", *arguments, "-d", "0.01").stdout
    dump["events"][1] = event("writes", [row({"pid": 1}, 1)])
    result = faked(dump, "run", "mine", "-d", "0.01")
    assert "have different keys" in result.stderr and "writes by pid" in result.stdout, result
    question("count a:r name=reads", "table t", "column c = reads.bites")
    assert "has no value 'bites'" in faked(dump, "run", "mine", "-d", "0.01").stderr


@test
def options_are_defaults():
    question("options -I 20 -a", "count a:b name=b", "table t", "column b/s = b / seconds")
    dump = snapshot(event("b", count=5))
    lines = words(faked(dump, "run", "mine", "-d", "0.05").stdout)
    equal(lines[:2], [["TIME", "b/s"], ["1.000", "5.00"]])
    equal(words(faked(dump, "run", "mine", "--", "true").stdout)[1:], [["#", "t"], ["b/s"], ["5.00"]])
    equal(sent("count"), ["count a:b name=b"])
    assert "with a target misses" in faked(dump, "run", "mine", "count a:c", "--", "true").stderr
    assert all("pid=" in line for line in sent("count"))


@test
def only_run_shows_open_scopes():
    question("options --open", "scope a:b..a:c")
    faked(snapshot(), "run", "mine", "-d", "0.01")
    assert "dump json open" in sent("dump")
    refused("top", "mine", saying="use run", status=2)
    refused("export", "-o", "x.prom", "mine", saying="use run", status=2)
    assert "added up" in faked(snapshot(), "run", "mine", "-I", "9", "-o", "x.svg", status=1).stderr


@test
def the_list_has_subjects_and_parameters():
    listed = cputrace("list", "-q").stdout
    equal(sorted(re.findall(r"(?m)^\S+", listed)), NAMES)
    assert "# other" not in listed and re.search(r"# network\n(\w.*\n)*tcplife ", listed), listed
    disks = re.findall(r"(?m)^\S+", cputrace("list", "-q", "disks").stdout)
    assert "biosnoop" in disks and "tcplife" not in disks
    assert "param min=10ms the shortest" in cputrace("list", "-q", "-v", "runqslower").stdout


@test
def the_page_matches_the_folder():
    """A line is: question and parameters, whose tools it stands for, its output, how it differs."""
    lines = re.findall(r"(?m)^\| `([\w-]+)([^`]*)` \| *([^|]*?) *\| (log|totals|open) \|", PAGE)
    equal(sorted(name for name, *_ in lines), NAMES)
    for name, parameters, _, output in lines:
        text = (TOP / f"tools/questions/{name}.cputrace").read_text()
        equal((name, parameters.split()), (name, re.findall(r"(?m)^param (\S+)", text)))
        is_log = re.search(r"(?m)^(try )?log |^use .*slower", text)
        equal((name, output), (name, "open" if "--open" in text else "log" if is_log else "totals"))
    for package, count in ("bt", 38), ("lib", 61):
        equal(sum(package in sets.split(", ") for _, _, sets, _ in lines), count)


@test
def every_question_has_a_test_of_its_answer():
    tests = "".join((TOP / "selftests" / path).read_text()
                    for path in ("questions/answers.py", "command/questions.sh"))
    equal([name for name in NAMES
           if name not in tests and not re.fullmatch("(ext4|xfs|btrfs|nfs)(dist|slower)", name)], [])


main()
