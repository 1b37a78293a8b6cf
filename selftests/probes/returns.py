#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The returns that the command finds in C libraries are the ones that objdump shows."""

import os
import re
import subprocess
import sys

COMMAND = os.path.join(os.path.dirname(os.path.abspath(__file__)), '../../build/tools/asan/cputrace')
LIBRARIES = [
    ('/usr/lib/x86_64-linux-gnu/libc.so.6', 'objdump', r'(repz |bnd )?ret'),
    ('/usr/lib/x86_64-linux-gnu/libstdc++.so.6', 'objdump', r'(repz |bnd )?ret'),
    ('/usr/aarch64-linux-gnu/lib/libc.so.6', 'aarch64-linux-gnu-objdump', r'ret'),
]


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def faults_in(library, objdump, return_pattern):
    """In these files an address is its own offset."""
    code = {int(address, 16): text for address, text in re.findall(
        r'^ *([0-9a-f]+):\t(.*)$', output_of(objdump, '-d', '--no-show-raw-insn', library), re.M)}
    returns = {address for address, text in code.items() if re.match(return_pattern, text)}
    sizes = {int(address, 16): int(size, 16) for address, size in re.findall(
        r'^([0-9a-f]+) ([0-9a-f]+) [TW] ', output_of('nm', '-DS', library), re.M)}
    lines = output_of(COMMAND, 'ctl', '--dry-run', f'scope uprobe:{library}:*').splitlines()
    if len(lines) < 0.9 * len(sizes):
        yield f'only {len(lines)} of {len(sizes)} functions'
    for line in lines:
        entry = int(re.search(r':(0x[0-9a-f]+) ', line)[1], 16)
        listed = {option: {int(offset, 16) for offset in offsets.split(',')} for option, offsets
                  in re.findall(r' (returns|jumps)=(0x\S+)', line)}
        own = returns.intersection(range(entry, entry + sizes.get(entry, 0)))
        if ' returns=' not in line or not own <= listed.get('returns', set()) <= returns:
            yield f'other returns: {line}'
        if not all(re.match(r'(bnd )?jmp .*@plt', code[jump]) for jump in listed.get('jumps', ())):
            yield f'other jumps: {line}'


def main():
    print(f'TAP version 13\n1..{len(LIBRARIES)}')
    failed = False
    for number, library in enumerate(LIBRARIES, 1):
        faults = list(faults_in(*library))
        for fault in faults[:10]:
            print('#', fault)
        print('not ok' if faults else 'ok', number, library[0])
        failed |= bool(faults)
    return failed


sys.exit(main())
