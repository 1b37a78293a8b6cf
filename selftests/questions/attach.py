#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Every question attaches to this kernel, and none of its events fails. answers.py has their answers."""

import json

from asking import LOAD, NAMES, ask, load_module, through
from harness import PLAIN, equal, main, run, test

WORDS = {"funccount": "do_sys_open*", "funclatency": "vfs_read", "stackcount": "vfs_write",
         "ksnoop": "vfs_fsync_range", "javagc": LOAD}
# answers.py has a driver for mdflush.
APART = ["llcstat", "mdflush"]
# All at once would pass max_mb.
BATCHES = 5


def attach(names):
    result = run(PLAIN, "run", *(f"{name} {WORDS.get(name, '')}" for name in names),
                 "--format", "json", "-D", "-1", "--", LOAD)
    return json.loads(result.stdout.splitlines()[-1])["events"]


@test
def every_question_attaches():
    run("modprobe", "-a", "ext4", "xfs", "btrfs", "nfs")
    # Neighbours part, and so do fsdist and ext4dist, which have the same events.
    wanted = sorted(set(NAMES) - set(APART), key=lambda name: name.replace("ext4", "fs")[::-1])
    for names in (wanted[first::BATCHES] for first in range(BATCHES)):
        events = attach(names)
        assert len(events) >= len(names)
        equal([(event["name"], event["error"]) for event in events if "error" in event], [])
    run("modprobe", "-r", "xfs", "btrfs", "nfs", status=None)


@test
def llcstat_attaches_or_says_that_there_is_no_pmu():
    result = run(PLAIN, "run", "llcstat", "--", LOAD, status=None)
    assert not result.returncode or "not supported on this machine" in result.stderr, result.stderr


@test
def a_program_that_has_gone_is_named():
    seen = ask("memleak", "threadsnoop", load="leaks threads")
    seen.table("memleak", ustack=through("leak_calloc"), blocks=5, bytes=5 * 700)
    seen.logs("threadsnoop", 2, function="thread_main")


load_module()
main()
