#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The returns that the command finds in C libraries are the ones that objdump shows."""

import re

from harness import SANITIZED, equal, main, run, test_each

LIBRARIES = [
    ('/usr/lib/x86_64-linux-gnu/libc.so.6', 'objdump', r'(repz |bnd )?ret'),
    ('/usr/lib/x86_64-linux-gnu/libstdc++.so.6', 'objdump', r'(repz |bnd )?ret'),
    ('/usr/aarch64-linux-gnu/lib/libc.so.6', 'aarch64-linux-gnu-objdump', r'ret'),
]


def output_of(*command):
    return run(*command).stdout


def faults_in(library, objdump, return_pattern):
    """In these files an address is its own offset."""
    code = {int(address, 16): text for address, text in re.findall(
        r'^ *([0-9a-f]+):\t(.*)$', output_of(objdump, '-d', '--no-show-raw-insn', library), re.M)}
    returns = {address for address, text in code.items() if re.match(return_pattern, text)}
    sizes = {int(address, 16): int(size, 16) for address, size in re.findall(
        r'^([0-9a-f]+) ([0-9a-f]+) [TW] ', output_of('nm', '-DS', library), re.M)}
    lines = output_of(SANITIZED, 'ctl', '--dry-run', f'scope uprobe:{library}:*').splitlines()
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


@test_each({library[0]: library for library in LIBRARIES})
def the_returns_agree(*library):
    equal(list(faults_in(*library))[:10], [])


main()
