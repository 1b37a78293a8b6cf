# SPDX-License-Identifier: GPL-2.0
"""What the tests of this collection share."""

import json
import os
import pathlib
import sys

HERE = pathlib.Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / 'lib'))

from harness import (HOSTILE, PLAIN, SANITIZED, TOP, cputrace, equal, main, refused, run,  # noqa
                     spelled, started, test, tests, wait_for)

WORKLOAD = str(HERE / 'workload')
CALLERS = str(HERE / 'callers')
SPINNER = str(HERE / 'libspinner.so')
METHOD = 'engine::Wheel<long>::turn'
TEXT = 0xFFFFFFFF81000000
BASE = 0x555500000000

# Neither perf nor we may use the build-id cache, the settings or the debuginfod servers of
# whoever runs the tests.
os.environ.update(HOME='/nonexistent', LC_ALL='C', PERF_CONFIG_NOSYSTEM='1')
for variable in 'PERF_BUILDID_DIR', 'PERF_CONFIG', 'DEBUGINFOD_URLS':
    os.environ.pop(variable, None)


def write(content, path='perf.data'):
    pathlib.Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def events_in(text):
    """By name. The hits of each must add up."""
    events = {event['name']: event for event in json.loads(text)['events']}
    for event in events.values():
        equal(event['hits'],
              event['count'] + event['filtered'] + event['open'] + sum(event['lost'].values()))
        if event['rows']:
            equal(sum(row['count'] for row in event['rows']), event['count'])
        if event['cpus']:
            equal(sum(event['cpus'].values()), event['count'])
    return events


def report(*arguments, **options):
    return events_in(cputrace('report', '--format', 'json', *arguments, **options).stdout)


def only(events):
    (event,) = events.values()
    return event


def key_of(row):
    key = tuple(tuple(part) if isinstance(part, list) else part for part in row['key'].values())
    return key[0] if len(key) == 1 else key


def rows(event, figure=lambda row: row['count']):
    return {key_of(row): figure(row) for row in event['rows']}


def ask(*arguments):
    return rows(only(report(*arguments)))


class Binary:
    """An ELF file as binutils see it."""

    def __init__(self, path, symbols_from=None):
        self.path = os.path.abspath(path)
        headers = run('readelf', '-lnW', path).stdout
        code = next(line.split() for line in headers.splitlines() if 'LOAD' in line and ' E ' in line)
        offset, address, size = (int(code[column], 16) for column in (1, 2, 4))
        self.offset = offset & ~0xFFF
        self.size = (offset + size + 0xFFF & ~0xFFF) - self.offset
        self.build_id = bytes.fromhex(headers.partition('Build ID: ')[2][:40].strip())
        listed = run('nm', '-C', '--defined-only', symbols_from or path).stdout.splitlines()
        self.offsets = {line[19:].partition('(')[0]: int(line[:16], 16) - address + offset
                        for line in listed}

    def map(self, recording, pid, time=0, base=BASE, path=None, **identity):
        recording.mmap(pid, path or self.path, base + self.offset, self.size, self.offset, time,
                       **identity)

    def at(self, function, base=BASE):
        return base + self.offsets[function] + 1
