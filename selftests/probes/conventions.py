#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Where the command looks for a user function's arguments on arm64, which has no guest with the
command, and what it refuses. The places are worked out from the calling conventions."""

import re
from pathlib import Path

from harness import cputrace, equal, main, refused, run, test, test_each

HERE = Path(__file__).resolve().parent
PROGRAM = HERE / 'arguments-clang'


def plain(program, line):
    """The keys of the line's plain form."""
    text = cputrace('ctl', '--dry-run', f'count uprobe:{program}:{line}').stdout
    return re.sub(r' as "[^"]*"', '', text).split(' by=')[1].strip()


def build(*sources, compiler='gcc'):
    for number, source in enumerate(sources):
        Path(f'{number}.c').write_text(source)
    run(compiler, '-g', '-shared', '-fPIC', *(f'{n}.c' for n in range(len(sources))), '-o', 'p')
    return './p'


@test_each({'arm64_plain': ['-O0'], 'arm64_optimised': ['-O2']})
def arm64(level):
    run('clang', '--target=aarch64-linux-gnu', '-g', level, '-fno-exceptions', '-c',
        HERE / 'subjects/arguments.cc', '-o', 'p.o')
    run('aarch64-linux-gnu-ld', '-e', 'main', '--unresolved-symbols=ignore-all', 'p.o', '-o', 'p')
    for line, places in {
        'floats by=$b,$e,$g': '$arg1:s32,$arg2:s64,$arg3:s16',
        'by_value by=$l.c,$n': '+16($arg6):s64,$arg7:s32',
        'stacked by=$f,$i': '$arg8:s32,+8($arg12):s64',
        'returns_large by=$n': '$arg1:s64',
        'shop::cart::add by=$this->count,$buyer.id,$times': '+4($arg1):s32,+0($arg3):s64,$arg4:s32',
    }.items():
        equal(plain('./p', line), places)
    # When it optimises, Clang gives these no place.
    if level == '-O0':
        equal(plain('./p', 'by_value by=$s.length,$m.count'), '$arg3:s64,$arg4:s64')
        equal(plain('./p', 'stacked by=$g'), '+0($arg12):s16')
    refused('ctl', '--dry-run', 'scope uprobe:./p:returns_large by=$retval.a', saying='not kept')


@test_each({
    'a_float': ('floats by=$a', 'floating-point register'),
    'a_structure_of_floats': ('floats by=$d.x', 'floating-point register'),
    'a_float_member': ('by_value by=$m.weight', 'cannot be read'),
    'a_whole_structure': ('by_value by=$p', 'is not a number'),
    'a_dropped_argument': ('trimmed by=$unused', 'optimised out'),
    'a_mistyped_argument': ('members by=$colur', 'did you mean $colour'),
    'a_mistyped_member': ('members by=$c->comand', 'it has id, command, next'),
    'a_void_pointer': ('members by=$opaque->name', 'add a cast'),
    'an_unknown_cast': ('members by=((struct file *)$opaque)->f_mode', "for a type 'file'"),
})
def is_refused(line, reason):
    refused('ctl', '--dry-run', f'scope uprobe:{PROGRAM}:{line}', saying=reason)


@test
def a_float_result_gets_one_warning():
    done = cputrace('ctl', '--dry-run', f'scope uprobe:{PROGRAM}:returns_float by=$retval')
    equal(done.stderr.count('returns a float'), 1)


@test
def without_dwarf_only_numbers_work():
    run('strip', '-g', PROGRAM, '-o', 'p')
    refused('ctl', '--dry-run', 'count uprobe:./p:members by=$c', saying='has no DWARF')
    equal(plain('./p', 'members by=$arg1,((long *)$arg1)[1]'), '$arg1,+8($arg1):s64')


@test
def a_declared_structure_is_found_in_another_unit_if_all_agree():
    user = 'struct hidden; void f(struct hidden *h) {}'
    owner = 'struct hidden { long a, b; } one;'
    equal(plain(build(user, owner), 'f by=$h->b'), '+8($arg1):s64')
    refused('ctl', '--dry-run',
            f'count uprobe:{build(user, owner, "struct hidden { int b; } two;")}:f by=$h->b',
            saying='no definition of it, or several')


@test_each({'another_convention_gcc': ['gcc'], 'another_convention_clang': ['clang']})
def another_convention(compiler):
    program = build('__attribute__((ms_abi)) long f(long a) { return a; }', compiler=compiler)
    refused('ctl', '--dry-run', f'count uprobe:{program}:f by=$a', saying='no known place')


@test
def list_shows_the_arguments():
    lines = cputrace('list', '-v', f'uprobe:{PROGRAM}:members').stdout.splitlines()
    equal([line.strip() for line in lines[2:]],
          ['client *$c', 'void *$opaque', 'enum colour $colour', 'bool $flag',
           'signed char $small', 'client *$retval'])


main()
