#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Times `cputrace report` beside `perf report --stdio` on recordings of 100 MB and 1 GB.
The status tells of a failed run or of reports that differ, not of missed targets."""

import argparse
import dataclasses
import os
import pathlib
import subprocess
import sys
import tempfile
import time

import peer

HERE = pathlib.Path(__file__).resolve().parent
CPUTRACE = str(HERE.parents[1] / 'build/tools/cputrace')
SMALL, LARGE = 100, 1000
OUR_RUNS = 3
LEAST_RATIO = {'file': 5, 'directory': 8}
MOST_GROWTH, MOST_MEMORY_MB = 11, 200

# The options for cputrace, and those that make perf do the same.
JOBS = {
    'self': (['--no-children'], ['--no-children', '-g', 'none']),
    'children': (['--children'], ['--children', '-g', 'none']),
    'graph': (['--children', '-g', 'caller'], ['--children']),
}


@dataclasses.dataclass
class Run:
    wall: float
    cpu: float
    memory_mb: int
    output: pathlib.Path


def timed(command: list[str], output: pathlib.Path) -> Run:
    with output.open('w') as file:
        start = time.monotonic()
        process = subprocess.Popen(command, stdout=file)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.monotonic() - start
    if status:
        sys.exit(f'{" ".join(command)} failed')
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, output)


def samples_in(run: Run, from_perf: bool) -> dict[tuple[str, str, str], int]:
    (table,) = peer.read_tables(run.output.read_text(), from_perf).values()
    return peer.samples_of(table)


def library(name: str) -> str:
    found = subprocess.check_output(['g++', f'-print-file-name={name}'], text=True)
    return os.path.realpath(found.strip())


def verdict(met: bool) -> str:
    return 'met' if met else 'MISSED'


def compare(work: pathlib.Path, kind: str, size: int, job: str, with_perf: bool) -> Run:
    common = ['-i', str(work / f'{kind}{size}'), '--kallsyms', str(work / 'kallsyms')]
    ours = min((timed([CPUTRACE, 'report', *common, *JOBS[job][0]], work / 'ours')
                for _ in range(OUR_RUNS)), key=lambda run: run.wall)
    row = f'{kind:9} {size:4} {job:8} {ours.wall:6.2f} {ours.cpu:6.2f} {ours.memory_mb:5}'
    if not with_perf:
        print(row, flush=True)
        return ours
    perf = timed(['perf', *peer.PERF_TABLE, *common, *JOBS[job][1]], work / 'perf')
    if samples_in(ours, False) != samples_in(perf, True):
        sys.exit(f'the two reports differ: {row}')
    ratio = perf.wall / ours.wall
    print(f'{row} {perf.wall:7.2f} {perf.cpu:7.2f} {perf.memory_mb:5} {ratio:6.1f}  '
          f'{LEAST_RATIO[kind]}: {verdict(ratio >= LEAST_RATIO[kind])}', flush=True)
    return ours


def bench(work: pathlib.Path, kind: str, jobs: list[str], slow: bool) -> None:
    for size in SMALL, LARGE:
        subprocess.run([HERE / 'generate', kind, work / f'{kind}{size}', str(size),
                        work / 'kallsyms', library('libc.so.6'), library('libstdc++.so.6')],
                       check=True)
    os.sync()
    for job in jobs:
        small = compare(work, kind, SMALL, job, True)
        large = compare(work, kind, LARGE, job, slow or job == 'self')
        scales, lean = large.wall <= MOST_GROWTH * small.wall, large.memory_mb < MOST_MEMORY_MB
        print(f'{"":24}ten times the samples: {large.wall / small.wall:.1f} times as long '
              f'({MOST_GROWTH}: {verdict(scales)}), {large.memory_mb} MB '
              f'({MOST_MEMORY_MB}: {verdict(lean)})', flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--kind', choices=LEAST_RATIO, action='append')
    parser.add_argument('--job', choices=JOBS, action='append')
    parser.add_argument('--slow', action='store_true',
                        help='give perf every job on 1 GB too, which takes it many minutes')
    options = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    print(f'{"":24}{"cputrace":^19} {"perf":^21}\n{"input":9} {"MB":>4} {"job":8} '
          f'{"wall":>6} {"CPU":>6} {"MB":>5} {"wall":>7} {"CPU":>7} {"MB":>5} {"ratio":>6}  target')
    for kind in options.kind or LEAST_RATIO:
        with tempfile.TemporaryDirectory() as work:
            bench(pathlib.Path(work), kind, options.job or list(JOBS), options.slow)


if __name__ == '__main__':
    main()
