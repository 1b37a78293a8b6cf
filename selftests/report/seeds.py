#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Usage: seeds.py FOLDER. Writes small recordings of every kind for the fuzzer to start from."""

import pathlib
import sys

import perfdata as pd

TEXT = 0xFFFFFFFF81000000


def varied(order: str) -> pd.Recording:
    recording = pd.Recording(
        pd.Event(sample_type=pd.USUAL | pd.CALLCHAIN),
        pd.Event('demo:tick', pd.USUAL | pd.RAW, [('int n', 4, 1), ('__data_loc char[] s', 4, 0)]),
        pd.Event('all', pd.WEIGHT_STRUCT - 1, read_format=31, branch_type=pd.BRANCH_HW_INDEX),
        pd.Event('offcpu-time', pd.USUAL | pd.RAW, config=pd.BPF_OUTPUT),
        order=order)
    recording.events[2].flags = pd.INHERIT
    recording.build_ids = [('/bin/a', bytes(range(20)), pd.USER)]
    recording.kernel(TEXT, 0x1000)
    recording.kernel(TEXT + 0x2000, 0x1000, '/lib/modules/a-b.ko')
    recording.sideband(17, recording.pack('QIHH', TEXT + 0x4000, 64, 1, 0) + pd.text('prog'), 1)
    recording.sideband(19, recording.words(5) + pd.text('/group'), 1)
    recording.comm(1, 'one')
    recording.mmap(1, '/bin/a', 0x1000, 0x1000, 0)
    recording.mmap(1, '//anon', 0x3000, 0x1000, 0)
    recording.fork(2, 1, 5)
    recording.comm(2, 'two', 6, is_exec=True)
    recording.mmap(2, '/bin/b', 0x1000, 0x1000, 0, 7, b'id')
    recording.sample(8, 2, TEXT, chain=[pd.IN_KERNEL, TEXT, TEXT + 0x2000, pd.IN_USER, 0x1010])
    recording.sample(9, 1, 0x3000, event=1, values=[4, b'text'])
    recording.sample(10, 1, 0x1000, event=2, totals=[1, 2, 3])
    recording.sample(10, 1, event=2, totals=[2, 3, 4], instead={
        pd.REGS_INTR: recording.words(pd.ABI_64 | pd.ABI_SIMD, 1, 2, 1, 2, 1, 1, 7, 7, 7)})
    recording.sample(pd.OFF_CPU_SUM_TIME, event=3, instead={
        pd.RAW: recording.pack('I', 52) + recording.words(1, 5, 2, pd.IN_USER, 0x1010, 5) + bytes(4)})
    recording.exit(2, 11)
    recording.sideband(2, recording.words(100, 3), 11)
    recording.add(71, recording.words(0, 0, 0, 0, 0))
    return recording


def main() -> None:
    folder = pathlib.Path(sys.argv[1])
    for name, order in ('little', '<'), ('big', '>'):
        recording = varied(order)
        for kind, content in (('file', recording.file()), ('killed', recording.killed()),
                              ('pipe', recording.pipe()), ('zstd', recording.file(81, 100)),
                              ('zstd2', recording.pipe(83, 100))):
            (folder / f'{name}-{kind}').write_bytes(content)


if __name__ == '__main__':
    main()
