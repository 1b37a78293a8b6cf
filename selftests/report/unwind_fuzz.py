#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A short, seeded run of the fuzzer of unwinding. Arguments go to libFuzzer."""

import os
import struct
import subprocess
import sys

from common import HERE, main, test, write

# A CIE with the usual start of a function, and one for a signal's trampoline.
PLAIN_CIE = bytes.fromhex('01 7a5200 01 78 10 01 1b 0c0708 9001')
SIGNAL_CIE = bytes.fromhex('01 7a525300 01 78 10 01 1b')
FUNCTIONS = [
    (PLAIN_CIE, '41 0e10 8602 43 0d06 8303 0a 48 0c0708 c6 41 0b 0204 030100 09 1005'),
    (PLAIN_CIE, '0e10 46 0f0b 7708 8000 3f 1a 3b 2a 33 24 22'),
    (PLAIN_CIE, '44 0f03 7678 06 100602 7600 44 0f0a 7708 7900 38 1e 22 06 2308'),
    (SIGNAL_CIE, '0f04 77a001 06 101003 77a801'),
    (PLAIN_CIE, '0710'),
]


def elf(machine, name, content):
    """One executable segment with all of the file, and one section."""
    names = b'\0' + name + b'\0'
    start = 64 + 56 + 3 * 64
    size = start + len(names) + len(content)
    return b''.join([
        struct.pack('<4s3B9xHHIQQQI6H', b'\x7fELF', 2, 1, 1, 3, machine, 1, 8, 64, 120, 0, 64, 56, 1, 64, 3, 2),
        struct.pack('<II6Q', 1, 5, 0, 0, 0, size, size, 1), bytes(64),
        struct.pack('<II4QIIQQ', 1, 1, 2, start, start, len(content), 0, 0, 1, 0),
        struct.pack('<II4QIIQQ', 0, 3, 0, 0, start + len(content), len(names), 0, 0, 1, 0), content, names])


def eh_frame():
    content = b''
    for number, (cie, instructions) in enumerate(FUNCTIONS):
        content += struct.pack('<II', 4 + len(cie), 0) + cie
        address = 32 + 64 * number - (64 + 56 + 3 * 64 + len(content) + 8)
        body = struct.pack('<IiIB', len(cie) + 12, address, 56, 0) + bytes.fromhex(instructions)
        content += struct.pack('<I', len(body)) + body
    return content


def go_table():
    header = struct.pack('<I3xB8Q', 0xFFFFFFF1, 8, 1, 0, 4096, 72, 0, 0, 0, 80)
    return header + b'main.f\0\0' + struct.pack('<5I', 0, 12, 16, 0, 0)


def table():
    rules = bytes(24) + struct.pack('<4Bi4B3i', 1, 7, 0, 0, 16, 1, 1, 3, 0, -8, -16, 5)
    return struct.pack('<HH4I', 1, 1, 4096, 2, 2, 3) + rules + struct.pack('<6I', 0, 2, 3, 256, 9, 256 + 4)


@test
def the_maker_the_check_and_the_walk_survive_mutated_files_and_tables():
    os.mkdir('corpus')
    for number, seed in enumerate([elf(62, b'.eh_frame', eh_frame()), elf(183, b'.eh_frame', eh_frame()),
                                   elf(62, b'.plt', bytes(64)), elf(62, b'.gopclntab', go_table()), table()]):
        write(seed, f'corpus/{number}')
    result = subprocess.run([HERE / 'unwind_fuzz', '-seed=1', '-runs=30000', '-max_len=2048', '-timeout=60',
                             f'-artifact_prefix={HERE}/', *sys.argv[1:], 'corpus'],
                            stderr=subprocess.PIPE, encoding='utf-8', errors='replace')
    assert not result.returncode, result.stderr[-5000:]
    print(*(f'# {line}' for line in result.stderr.splitlines() if 'DONE' in line))


main()
