#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The module, and report on a recording of the same load, give the same rows for random
questions; and those are the rows that expressions.py works out. SEED chooses other questions."""

import atexit
import fcntl
import json
import os
import random
import struct
import subprocess

import expressions
from common import PLAIN, equal, events_in, main, rows, run, started, test, wait_for, write

SOURCE = 'ctload:ctload_record'
# In the order of struct load_record, which has an address after the first two.
NUMBERS = {'u64v': (64, False), 's64v': (64, True), 'u32v': (32, False), 's32v': (32, True),
           'u16v': (16, False), 's16v': (16, True), 'u8v': (8, False), 's8v': (8, True)}
TEXTS = ['sda', 'vda', 'a rather long name']
STRINGS = {'fixed': [text[:15] for text in TEXTS], 'dynamic': TEXTS, 'relative': TEXTS}
LAYOUT = struct.Struct('Qq8xIiHhBb4s22x512s0Q')
LOAD_RECORD = 1 << 30 | LAYOUT.size << 16 | ord('L') << 8 | 0xc1
SEED = int(os.environ.get('SEED', 1))

for module in 'cputrace', 'ctload':
    if not os.path.exists(f'/sys/module/{module}'):
        run('insmod', f'{os.environ["CPUTRACE_MODULES"]}/{module}.ko')
        atexit.register(run, 'rmmod', module)


def make_records():
    chance = random.Random(SEED)
    return [expressions.draw_numbers(chance, NUMBERS) |
            {'fixed': text[:15], 'dynamic': text, 'relative': text}
            for text in chance.choices(TEXTS, k=40)]


def ask_both(questions, records):
    """The events of the module and those of the report, for one load."""
    write(''.join(f'count {SOURCE} name=q{i} rows=64 {options}\n'
                  for i, options in enumerate(questions)), 'questions')
    asking = '-n', '--format', 'json', '-f', 'questions'
    with started(PLAIN, 'run', '-a', *asking, '-o', 'live', '--', 'perf', 'record', '-a', '-e', SOURCE,
                 '-o', 'perf.data', '--no-buildid', '--no-bpf-event', '--synth=task', '--',
                 'sh', '-c', 'touch ready; cat', stdin=subprocess.PIPE) as process:
        wait_for(lambda: os.path.exists('ready') or process.poll() is not None, 'perf')
        with open('/dev/ctload', 'wb') as device:
            for record in records:
                numbers = [record[name] for name in NUMBERS]
                fcntl.ioctl(device, LOAD_RECORD, LAYOUT.pack(
                    *numbers, bytes([10, 0, 0, record['u8v']]), record['dynamic'].encode()))
        process.stdin.close()
        equal(process.wait(), 0)
    with open('live') as live:
        return events_in(live.read()).values(), events_in(run(PLAIN, 'report', *asking).stdout).values()


def wrapped(answer):
    """The module keeps a sum in 64 bits."""
    return {key: (count, faults, figures and [figures[0] % 2**64, *figures[1:]])
            for key, (count, faults, figures) in answer.items()}


@test
def random_questions():
    generator, records = expressions.Generator(SEED, NUMBERS, STRINGS), make_records()
    questions = [expressions.Question.draw(generator) for _ in range(300)]
    answers = ask_both([question.options() for question in questions], records)
    nr_rows = 0
    for question, live, recorded in zip(questions, *answers, strict=True):
        wanted = question.answer(records)
        equal((question.options(), expressions.answer_in(recorded)), (question.options(), wanted))
        equal((question.options(), wrapped(expressions.answer_in(live))),
              (question.options(), wrapped(wanted)))
        equal((live['hits'], recorded['hits']), (len(records), len(records)))
        equal((live['jit'], live['columns']), (True, recorded['columns']))
        nr_rows += len(wanted)
    assert nr_rows > 1000, nr_rows


@test
def suffixes_built_ins_and_histograms():
    questions = ['by=(s32v / 3).log2,(s16v - u8v).buckets=7,(u32v ^ s8v).hex',
                 'by=(s64v):x16,ip4.ip,(u32v + 1):u32.ip,be16v,(be32v + 1),u16v:be16',
                 'by=comm,pid,(tid - pid) as thread,(cpu < 4096),fixed,relative,mac,pointer',
                 'by=odd sum=(s8v * u8v) as product hist=min(u16v, 4KiB) if cpu & CPUS{0-1}']
    for question, live, recorded in zip(questions, *ask_both(questions, make_records()), strict=True):
        equal((question, live['count'], live['columns']), (question, 40, recorded['columns']))
        equal(rows(live, json.dumps), rows(recorded, json.dumps))


main()
