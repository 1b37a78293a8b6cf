#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The plain form that the command gives to the notes of static probes, on both architectures."""

import re
import tempfile
from pathlib import Path

from harness import SANITIZED, equal, main, run, test, test_each

# The site is at 0x10000, "table" at 0x20010, and "twice" is two variables.
X86 = {
    '-1@%al': 's8@r0', '1@%ah': 'u8@r0>>8', '2@%si': 'u16@r4', '-4@%r9d': 's32@r9',
    '1@%r15b': 'u8@r15', '8@%rsp': 'u64@r7', '-4@%rdx': 's32@r1', '8@%ecx': 'u32@r2',
    '-4@$-5': 's32@-5', '8@$0x10': 'u64@16', '8@(%rdi)': 'u64@[r5]',
    '-2@-80(%rbx)': 's16@[r3-80]', '4@8(%rax,%rbp,4)': 'u32@[r0+r6*4+8]',
    '1@(%rax,%r8)': 'u8@[r0+r8*1]', '8@16(,%rax,8)': 'u64@[r0*8+16]',
    '4@table(%rip)': 'u32@[131088]', '4@table(,%rdx,4)': 'u32@[r1*4+131088]',
    '2@table(%rdx,%rdx)': 'u16@[r1+r1*1+131088]', '8@$table': 'u64@131088',
    '4@missing(%rip)': '?', '4@twice(%rip)': '?', '4@16(%rip)': '?', '8@%xmm0': '?',
    '8f@%rax': '?', '16@%rax': '?', '%rax': '?', '8@%fs:16': '?', '4@(%eax)': '?',
    '4@table@tpoff(%rax)': '?', '4@(%rax,%rbx,3)': '?', '4@': '?',
}
MOVABLE = {
    '4@table(%rip)': 'u32@[pc+65552]', '4@8+table(%rip)': 'u32@[pc+65560]',
    '4@table-4(%rip)': 'u32@[pc+65548]', '4@table(%rax)': '?',
}
ARM64 = {
    '-4@x0': 's32@r0', '8@w30': 'u32@r30', '8@sp': 'u64@r31', '8@xzr': 'u64@0', '-4@-5': 's32@-5',
    '4@#7': 'u32@7', '8@[x1]': 'u64@[r1]', '-2@[sp, 28]': 's16@[r31+28]',
    '8@[x29, #-16]': 'u64@[r29-16]', '1@[x0, x1]': 'u8@[r0+r1*1]',
    '8@[x0, x1, lsl 3]': 'u64@[r0+r1*8]', '4@[x2, #:lo12:table+4]': 'u32@[r2+20]',
    '4@[x0, w1, sxtw 2]': '?', '4@[x2, #:lo12:.LANCHOR0]': '?', '8@d0': '?', '8@x31': '?',
}


def note(name, operands='', site='_start', semaphore='0', provider='shop'):
    return f'''.pushsection .note.stapsdt, "", "note"; .balign 4; .4byte 8, 2f - 1f, 3
        .asciz "stapsdt"; 1: .8byte {site}, 0, {semaphore}
        .asciz "{provider}", "{name}", "{operands}"; 2: .balign 4; .popsection\n'''


def command_on(notes, *words, prefix='', flags=(), status=0):
    """Runs the command on a program with these notes, whose path replaces FILE."""
    data = '.data; twice: .8byte 0\n'
    sources = [f'.globl _start; _start: nop; other: nop; last: ret\n{notes}{data}'
               '.8byte 0; table: .8byte 0; .bss; zeroed: .8byte 0\n', data]
    with tempfile.TemporaryDirectory() as folder:
        for number, source in enumerate(sources):
            Path(f'{folder}/{number}.s').write_text(source)
            run(f'{prefix}as', f'{folder}/{number}.s', '-o', f'{folder}/{number}.o')
        run(f'{prefix}ld', '-Ttext=0x10000', '-Tdata=0x20000', f'{folder}/0.o', f'{folder}/1.o',
            '-o', f'{folder}/p', *flags)
        done = run(SANITIZED, *(word.replace('FILE', f'{folder}/p') for word in words),
                   status=status)
    return (done.stdout + done.stderr).replace(f'{folder}/p', 'FILE')


def dry_run(notes, line, **options):
    return command_on(notes, 'ctl', '--dry-run', line, **options)


@test_each({'x86-64': (X86, ''), 'x86-64-pie': (MOVABLE, '', '-pie'),
            'arm64': (ARM64, 'aarch64-linux-gnu-')})
def operands_are_translated_or_unknown(forms, prefix, *flags):
    notes = ''.join(note(f'p{number:02}', f'{form} {form}') for number, form in enumerate(forms))
    found = re.findall(r'operands=(\S+)', dry_run(notes, 'count usdt:FILE:* by=$arg1',
                                                  prefix=prefix, flags=flags))
    equal(dict(zip(forms, found)), {form: f'{plain},{plain}' for form, plain in forms.items()})


@test
def a_probe_is_one_event_with_each_site_once():
    notes = (note('sale', '4@%eax', semaphore='table') * 2 + note('sale', '8@$1', 'other') +
             note('sale', site='0'))
    equal(dry_run(notes, 'count usdt:FILE:sale by=$arg1'),
          'count usdt:FILE:0x1000 entries=0x1001 semaphores=0x2010,0x0 operands=u32@r0/u64@1 '
          'name="usdt:FILE:sale" by=$arg1\n')
    equal(command_on(notes, 'list', '-v', 'usdt:FILE:*'),
          'usdt:FILE:shop:sale\n    0x1000, with a semaphore: 4@%eax\n    0x1001: 8@$1\n')


@test_each({
    'no_probes': ('', 'count usdt:FILE:sale', 'has no static probes'),
    'two_lines': (note(r'a\nb'), 'count usdt:FILE:*', 'has no static probes'),
    'no_name': (note('sale'), 'count usdt:FILE', 'needs a file and a probe'),
    'another_name': (note('sale'), 'count usdt:FILE:bank:sale', "no static probe 'bank:sale'"),
    'no_end': (note('sale'), 'scope usdt:FILE:sale', 'has no end'),
    'two_providers': (note('sale') + note('sale', provider='bank'),
                      'count usdt:FILE:sale name=one', 'bank:sale, shop:sale'),
    'no_nop': (note('sale', site='last'), 'count usdt:FILE:sale', 'no nop'),
    'semaphore_in_bss': (note('sale', semaphore='zeroed'), 'count usdt:FILE:sale', 'cannot raise'),
})
def refused(notes, line, reason):
    message = dry_run(notes, line, status=1)
    equal(reason if reason in message else message, reason)


main()
