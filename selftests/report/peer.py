# SPDX-License-Identifier: GPL-2.0
"""Reads the tables of `perf report` and `cputrace report` into one form."""

import collections
import re

PERF_TABLE = ['report', '--stdio', '--no-inline', '--show-nr-samples', '--sort', 'comm,dso,sym']
LINE = re.compile(r' *([\d.]+)%(?: +([\d.]+)%)? +(\d+) +(\S+) +(\S+) +\[([k.])\] (.*?)(?: +- +-)? *')
TITLE = re.compile(r"# Samples: .* of events? '(.*)'|# (\S+): \d+ (?:samples|waits).*")

Line = collections.namedtuple('Line', 'samples own children')


def read_tables(output: str, from_perf: bool) -> dict[str, dict[tuple[str, str, str], Line]]:
    """By event, and then by comm, dso and symbol. Addresses without a name are added up, and so
    are functions of one name, which perf keeps apart. Perf's name for the kernel depends on
    whether a vmlinux was installed when it recorded."""
    tables: dict[str, dict[tuple[str, str, str], Line]] = {}
    for text in output.splitlines():
        if title := TITLE.fullmatch(text):
            table = tables.setdefault(title[1] or title[2], {})
        elif line := LINE.fullmatch(text):
            first, second = float(line[1]), float(line[2] or line[1])
            own, children = (second, first) if from_perf else (first, second)
            unnamed = re.fullmatch(r'(0x)?[0-9a-f]{16}|0x[0-9a-f]+|\[unknown\]', line[7])
            dso = line[5].replace('[kernel.vmlinux]', '[kernel.kallsyms]') if from_perf else line[5]
            # Perf cuts a task's earlier names to the width of its last.
            comm = 'perf-exec' if line[4].startswith('perf-ex') else line[4]
            key = comm, dso, '?' if unnamed else line[7]
            before = table.get(key, Line(0, 0, 0))
            table[key] = Line(before.samples + int(line[3]), before.own + own,
                              before.children + children)
    return tables


def samples_of(table: dict[tuple[str, str, str], Line]) -> dict[tuple[str, str, str], int]:
    return {key: line.samples for key, line in table.items() if line.samples}
