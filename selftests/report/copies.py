#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""report unwinds the copies of stacks that `perf record --call-graph dwarf` makes. The recordings
are put together here, from the registers and the stack that a real program prints."""

import re
import shutil
import subprocess

import perfdata as pd
from common import CALLERS, HERE, cputrace, equal, events_in, main, only, rows, run, test, write

# Perf's numbers for rbx, rbp, rsp and rip.
REGISTERS = 1 << 1 | 1 << 6 | 1 << 7 | 1 << 8
START = '_start;__libc_start_main[^;]*;[^;]+;main'


def record(*arguments, program=CALLERS, size=None, order='<', in_kernel=False):
    sample, *maps = run(program, 'copy', *arguments, stdin=subprocess.DEVNULL).stdout.splitlines()
    *registers, stack = sample.split()
    registers, stack = [int(value) for value in registers], bytes.fromhex(stack)
    words = [int.from_bytes(stack[at:at + 8], 'little') for at in range(0, len(stack), 8)]
    recording = pd.Recording(pd.Event(
        sample_type=pd.USUAL | pd.CALLCHAIN | pd.REGS_USER | pd.STACK_USER, registers=REGISTERS),
        order=order)
    for line in maps:
        if found := re.fullmatch(r'(\w+)-(\w+) r-xp (\w+) \S+ \d+ +(/.*)', line):
            start, end, offset = (int(number, 16) for number in found.groups()[:3])
            recording.mmap(1, found[4], start, end - start, offset)
    recording.sample(1, 1, 2**63 if in_kernel else registers[-1],
                     chain=[pd.IN_KERNEL, 2**63] if in_kernel else [], instead={
                         pd.REGS_USER: recording.words(pd.ABI_64, *registers),
                         pd.STACK_USER: recording.words(len(stack), *words, size or len(stack))})
    write(recording.file())


def folded(*arguments):
    """The one stack, with its root first, and the warnings."""
    result = cputrace('report', '--symfs', '/', '--format', 'folded', *arguments)
    (line,) = result.stdout.splitlines()
    return line.rpartition(' ')[0].partition(';')[2], result.stderr


def check(pattern, *arguments):
    stack, warnings = folded(*arguments)
    assert re.fullmatch(pattern, stack), stack
    equal(warnings, '')


@test
def through_the_program_libc_a_signal_and_the_dynamic_linker():
    for way, between in [('plain', 'outer;middle'), ('sort', '.*sort.*;compare;outer;middle'),
                         ('signal', '[^;]*raise;.*;handler;outer;middle'),
                         (f'{HERE}/libcallers.so', 'use_library;enter;[^;]+;.*choose[^;]*')]:
        record(way)
        check(f'{START};{between.replace("choose", "(choose|chosen)")};leaf')


@test
def in_the_other_byte_order_and_below_the_kernel():
    record('plain', order='>')
    check(f'{START};outer;middle;leaf')
    record('plain', in_kernel=True)
    check(rf'{START};outer;middle;leaf;\[unknown\]')
    asked = cputrace('report', '--symfs', '/', '--format', 'json', 'count * by=ustack').stdout
    (stack,) = rows(only(events_in(asked)))
    equal(stack[:4], ('leaf', 'middle', 'outer', 'main'))


@test
def a_short_copy_is_marked_and_explained():
    record('sort', size=128)
    stack, warnings = folded()
    assert re.fullmatch(r'\[cut: unreadable\];.*outer;middle;leaf', stack), stack
    assert re.search(r"100.0% of the user stacks in perf.data were cut short: .* perf's copy", warnings), warnings


@test
def a_deep_stack_is_marked():
    record('deep')
    assert re.fullmatch(r'\[cut: too_deep\];(recurse;){123}outer;middle;leaf', folded()[0])


@test
def a_missing_file_is_marked_and_explained():
    shutil.copy(CALLERS, 'gone')
    record('plain', program='./gone')
    shutil.move('gone', 'elsewhere')
    stack, warnings = folded()
    assert stack.startswith('[cut: no_table];') and 'a file that is missing' in warnings, (stack, warnings)


@test
def a_file_without_section_headers_is_unwound_and_its_functions_start_where_nm_says():
    content = bytearray(open(CALLERS, 'rb').read())
    content[0x28:0x30], content[0x3C:0x40] = bytes(8), bytes(4)
    shutil.copy(CALLERS, 'bare')
    write(bytes(content), 'bare')
    record('plain', program='./bare')
    starts = {line.split()[2]: int(line[:16], 16) for line in run('nm', '--defined-only', CALLERS).stdout.splitlines()}
    equal(folded()[0].split(';')[3:], [f'bare+{starts[name]:#x}' for name in ('main', 'outer', 'middle', 'leaf')])


@test
def inlined_functions_and_lines():
    source = (HERE / 'callers.c').read_text().splitlines()
    line = {text.split()[-2]: number for number, text in enumerate(source, 1) if 'the line in' in text}
    record('plain')
    check(rf'{START};outer;middle;outer_inlined \(inlined\);inner_inlined \(inlined\);leaf', '--inline')
    check(rf'.*;middle \(callers.c:{line["middle"]}\);leaf \(callers.c:\d+\)', '--lines')
    check(rf'.*;middle \(callers.c:{line["middle"]}\);'
          rf'outer_inlined \(inlined, callers.c:{line["outer_inlined"]}\);'
          rf'inner_inlined \(inlined, callers.c:{line["inner_inlined"]}\);leaf [^;]+', '--inline', '--lines')


main()
