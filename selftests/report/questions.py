#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""count and scope over recordings whose answers are worked out here."""

import collections
import pathlib
import random

import expressions
import perfdata as pd
from common import (TEXT, ask, cputrace, equal, events_in, key_of, main, only, refused, report,
                    rows, test, write)

TRACED = pd.USUAL | pd.RAW


def tracepoint(name, *fields, sample_type=TRACED, **options):
    return pd.Event(name, sample_type, fields or [('int unused', 4, 1)], **options)


def times(event):
    return rows(event, lambda row: (row['count'], row['values']['time_ns']['sum']))


def outcomes(event):
    return {name: event[name] for name in ('count', 'filtered', 'open', 'lost', 'unmatched')
            if event[name]}


@test
def fields_of_every_kind():
    fields = [('s8 tiny', 1, 1), ('unsigned long big', 8, 0), ('char name[4]', 4, 1),
              ('__data_loc char[] path', 4, 0), ('__rel_loc char[] near', 4, 0),
              ('const void * where', 8, 0), ('__u8 address[4]', 4, 0), ('int pid', 4, 1)]
    for order in '<>':
        recording = pd.Recording(tracepoint('demo:all', *fields), order=order)
        recording.kernel(TEXT, 0x1000)
        recording.sample(9, 5, tid=6, cpu=3, period=40, values=[
            -5, 2**64 - 1, b'full', b'x' * 300, b'close', TEXT + 0x110, bytes([10, 0, 0, 1]), 99])
        write(recording.file())
        write(f'{TEXT:x} T _text\n{TEXT + 0x100:x} t target\n{TEXT + 0x200:x} t end\n', 'kallsyms')
        for keys, wanted in {
            'tiny,big,name,path,near': (-5, 2**64 - 1, 'full', 'x' * 256 + '...(cut)', 'close'),
            'where,where.sym,where.sym-offset': (hex(TEXT + 0x110), 'target', 'target+0x10/0x100'),
            'address,address.ip,tiny.hex,tiny:u8': ('0a000001', '10.0.0.1', '0xfb', 251),
            'pid,task.pid,tid,common_pid,cpu,timestamp,period': (99, 5, 6, 6, 3, 9, 40),
            'pid.log2,pid.buckets=40,tiny.buckets=4': (128, 80, -8),
        }.items():
            equal(ask('--kallsyms', 'kallsyms', f'count demo:all by={keys}'), {wanted: 1})


@test
def a_field_beyond_the_record_is_a_fault():
    recording = pd.Recording(tracepoint('demo:short', ('int a', 4, 1), ('long b', 8, 1)))
    recording.sample(1, values=[1])
    equal(ask('-i', write(recording.file()), 'count * by=a,b'), {(1, '(fault)'): 1})
    equal(only(report('count * if b == 0'))['filtered'], 1)


@test
def filters_and_sums_agree_with_python():
    recording = pd.Recording(tracepoint('demo:io', ('int size', 4, 1), ('char disk[8]', 8, 1)))
    chance = random.Random(3)
    samples = [(chance.randrange(-50, 200), chance.choice(['sda', 'sdb', 'nvme0']), chance.randrange(4))
               for _ in range(500)]
    for time, (size, disk, cpu) in enumerate(samples):
        recording.sample(time, cpu=cpu, values=[size, disk.encode()])
    write(recording.file())
    for text, passes in {
        'size < 0 || size >= 0x80': lambda size, disk, cpu: size < 0 or size >= 128,
        '!(disk ~ "sd*") && size & 3': lambda size, disk, cpu: disk == 'nvme0' and size & 3,
        'disk == sda || disk != "sdb" && cpu & CPUS{1-2}':
            lambda size, disk, cpu: disk == 'sda' or disk != 'sdb' and cpu in (1, 2),
    }.items():
        wanted = collections.defaultdict(list)
        for size, disk, _ in filter(lambda sample: passes(*sample), samples):
            wanted[disk].append(size)
        event = only(report(f'count demo/io by=disk hist=size if {text}'))
        equal(event['hits'], len(samples))
        equal(len(event['rows']), len(wanted))
        for row in event['rows']:
            sizes, value = wanted[key_of(row)], row['values']['size']
            equal((row['count'], value['sum'], value['min'], value['max']),
                  (len(sizes), sum(sizes), min(sizes), max(sizes)))
            for bucket in value['hist']:
                equal(bucket['count'], sum(bucket['min'] <= size <= bucket['max'] for size in sizes))


NUMBERS = {'tiny': (8, True), 'half': (16, False), 'size': (32, True), 'flags': (32, False),
           'offset': (64, True), 'big': (64, False), 'ret': (32, True)}
STRINGS = {'disk': ['sda', 'sdb', 'nvme0'], 'peer': ['sda', 'vda']}


def random_records():
    """Write a recording of demo:io, and return its records."""
    chance = random.Random(5)
    recording = pd.Recording(tracepoint(
        'demo:io', *((f'int {name}', bits // 8, int(signed)) for name, (bits, signed) in NUMBERS.items()),
        *((f'char {name}[8]', 8, 1) for name in STRINGS)))
    records = [expressions.draw_numbers(chance, NUMBERS) |
               {name: chance.choice(texts) for name, texts in STRINGS.items()} for _ in range(40)]
    for time, record in enumerate(records):
        recording.sample(time, values=[part.encode() if isinstance(part, str) else part
                                       for part in record.values()])
    write(recording.file())
    return records


@test
def random_expressions_agree_with_python():
    records, nr_rows = random_records(), 0
    for seed in range(10):
        generator = expressions.Generator(seed, NUMBERS, STRINGS)
        questions = [expressions.Question.draw(generator) for _ in range(100)]
        events = report('-n', *(f'count demo:io {question.options()}' for question in questions))
        for question, event in zip(questions, events.values(), strict=True):
            equal((question.options(), expressions.answer_in(event)),
                  (question.options(), question.answer(records)))
            nr_rows += len(event['rows'])
    assert nr_rows > 5000, nr_rows


@test
def the_plain_form_of_an_expression_means_the_same():
    """The name of an error makes the command print the whole of an expression from its tree."""
    records, generator = random_records(), expressions.Generator(10, NUMBERS, STRINGS)
    questions = [expressions.Question.draw(generator) for _ in range(200)]
    typed = [f'count demo:io {question.options()}'.replace('by=', 'by=(ret == EXDEV ? (0) : ')
             .replace(' as k0', ') as k0').replace(' if ', ' if ret == EXDEV ? (0) : ')
             for question in questions]
    plain = cputrace('ctl', '--dry-run', *typed).stdout.splitlines()
    for question, line, event in zip(questions, plain, report('-n', *plain).values(), strict=True):
        equal((line.count('ret == -18 ?'), line, expressions.answer_in(event)),
              (2, line, question.answer(records)))


@test
def columns_have_names_and_types():
    random_records()
    event = only(report('count demo:io by=disk,(size / 1KiB).log2 as kb,big.hex as "the id" '
                        'sum=(half * 2) as twice hist=tiny'))
    equal([tuple(column.values()) for column in event['columns']], [
        ('disk', 'key', 'disk', 'string'), ('kb', 'key', '(size / 1KiB).log2', 's64'),
        ('the id', 'key', 'big.hex', 'x64'), ('twice', 'value', '(half * 2)', 'u64'),
        ('tiny', 'value', 'tiny', 's64')])
    equal((event['by'], list(event['rows'][0]['values'])), (['disk', 'kb', 'the id'], ['twice', 'tiny']))
    write(cputrace('report', '--format', 'json', 'count demo:io by=disk as d sum=size').stdout, 'saved')
    equal(only(events_in(cputrace('dump', '-i', 'saved', '--format', 'json').stdout))['columns'],
          [{'name': 'd', 'role': 'key', 'value': 'disk', 'type': 'string'},
           {'name': 'size', 'role': 'value', 'value': 'size', 'type': 's64'}])


@test
def a_word_that_names_a_field_is_text_with_a_warning():
    records = random_records()
    result = cputrace('report', '--format', 'json', 'count demo:io if disk == peer')
    assert 'write (peer) for the value' in result.stderr, result.stderr
    equal(only(events_in(result.stdout))['count'], 0)
    equal(only(report('count demo:io if disk == (peer)'))['count'],
          sum(record['disk'] == record['peer'] for record in records))


@test
def targets():
    recording = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.CGROUP))
    for group, path in enumerate(['/', '/web', '/web/api', '/webcam']):
        recording.sideband(19, recording.words(group) + pd.text(path), 0)
    recording.fork(11, 10, 1)
    recording.fork(12, 11, 2)
    for number, (pid, tid) in enumerate([(10, 10), (10, 13), (12, 12), (20, 20)]):
        recording.sample(5, pid, TEXT if number else 1, tid=tid, cpu=number, cgroup=number)
    write(recording.file())
    for target, tids in {'pid=10': [10, 12, 13], 'pid=11': [12], 'tid=13': [13], 'cpus=0,3': [10, 20],
                         'cgroup=/web': [12, 13], 'mode=user': [10]}.items():
        equal(sorted(ask(f'count cpu-clock {target} by=tid')), tids)
    equal(ask('count * by=cgroup,ppid tid=12'), {('/web/api', 11): 1})
    refused('report', 'count * cgroup=/mail', saying='no such cgroup')


@test
def sources_and_names():
    recording = pd.Recording(pd.Event('cpu_core/cycles/P'), pd.Event('page-faults:u'),
                             tracepoint('irq:one'), tracepoint('irq:two'), tracepoint('probe:vfs_read'))
    write(recording.file())
    equal(list(report('count cycles', 'count page-faults', 'count irq:*', 'count one',
                      'count kprobe:vfs_read name=reads')),
          ['cpu_core/cycles/P', 'page-faults:u', 'irq:one', 'irq:two', 'irq:one~2', 'reads'])
    write('\ufeff# saved on Windows\r\n\r\ncount\tirq:one\r\ncount irq:two', 'commands')
    equal(list(report('-f', 'commands')), ['irq:one', 'irq:two'])


@test
def numbers_get_names_from_the_recorded_format():
    recording = pd.Recording(
        tracepoint('demo:end', ('int ret', 4, 1), ('int state', 4, 1),
                   print_fmt='"%s", __print_symbolic(REC->state, { 1, "UP" }, { 2, "DOWN" })'),
        tracepoint('syscalls:sys_enter_openat', ('int __syscall_nr', 4, 1), ('int dfd', 8, 0)))
    recording.sample(1, values=[-2, 2])
    recording.sample(2, values=[0, 1])
    recording.sample(3, event=1, values=[257, 2**32 - 100])
    write(recording.file())
    equal(ask('count demo:end by=ret,state if ret == -ENOENT'), {('ENOENT', 'DOWN'): 1})
    equal(ask('-n', 'count demo:end by=ret,state if state == UP'), {(0, 1): 1})
    equal(ask('count syscalls:* by=dfd,$arg1:s32'), {(-100, -100): 1})


@test
def what_cannot_be_answered_is_refused_with_a_caret():
    write(pd.Recording(tracepoint('demo:one', ('int size', 4, 1), ('char disk[8]', 8, 1),
                                  sample_type=TRACED & ~pd.CPU)).file())
    for command, place, saying in [
            ('count demo:two', 'demo:two', 'there is only demo:one'),
            ('count * by=sise', 'sise', 'has the fields size, disk'),
            ('count * by=cpu', 'cpu', '--sample-cpu'), ('count * by=stack', 'stack', 'with -g'),
            ('count * cpus=1', 'cpus', '--sample-cpu'), ('count * sum=disk', 'disk', 'need a number'),
            ('count * by=+8(size)', '+8', 'no memory'), ('count * by=$arg1', '$', 'hold no'),
            ('count * by=end.size', 'end', 'of a scope'), ('count * if size ~ 1', '~', 'for strings'),
            ('count * colour=red', 'colour', 'unknown option'), ('reset *', 'reset', 'live session'),
            ('count * by=(size + disk)', 'disk', 'needs a number'),
            ('count * by=(size + $file->f_mode)', '$file', 'no arguments by name'),
            ('count * if size & 3 == 1', '&', 'add parentheses'),
            ('count * if size > 1kb', '1kb', 'the units are'),
            ('scope one..one match=size..disk', 'disk', 'different shape'),
            ('scope task:runq', 'task', 'sched:sched_wakeup')]:
        message = cputrace('report', command, status=1).stderr
        assert saying in message, message
        assert message.endswith(f'  {command}\n  {" " * command.index(place)}^\n'), message


def pair(*steps, begin='demo:begin', end='demo:end'):
    """Each step is a time, '(' or ')', a task and a value."""
    fields = ('long id', 8, 1), ('pid_t who', 4, 1)
    recording = pd.Recording(tracepoint(begin, *fields), tracepoint(end, *fields))
    for time, side, task, value in steps:
        recording.sample(time, task, event='()'.index(side), values=[value, value], cpu=task % 2)
    write(recording.file())
    return recording


@test
def a_second_begin():
    pair((10, '(', 1, 1), (20, '(', 1, 2), (25, '(', 2, 3), (40, ')', 1, 0), (80, ')', 1, 0))
    replaced = {'count': 1, 'open': 1, 'lost': {'replaced': 1}, 'unmatched': 1}
    for again, wanted_times, wanted_outcomes in [('', {2: (1, 20)}, replaced),
                                              ('again=first', {1: (1, 30)}, replaced),
                                              ('again=nest', {1: (1, 70), 2: (1, 20)},
                                               {'count': 2, 'open': 1})]:
        event = only(report(f'scope begin..end by=id {again}'))
        equal((times(event), outcomes(event), event['oldest_open_ns']), (wanted_times, wanted_outcomes, 55))


@test
def values_and_filters_at_either_end():
    pair((10, '(', 1, 1), (20, ')', 1, 7), (30, '(', 1, 2), (90, ')', 1, 8))
    event = only(report('scope begin..end by=id,end.id,time_ns sum=end.id counters=cycles'))
    equal(rows(event, lambda row: (row['values']['end.id']['sum'], row['values']['cpu_cycles'])),
          {(1, 7, 10): (7, None), (2, 8, 60): (8, None)})
    equal([(column['name'], column['type']) for column in event['columns'][3:]],
          [('time_ns', 'u64'), ('end.id', 's64'), ('cpu_cycles', 'u64')])
    for text in 'id == 2', 'time_ns > 10', 'end.id == 8 && id != 1':
        event = only(report(f'scope begin..end if {text}'))
        equal((times(event), event['filtered']), ({(): (1, 60)}, 1))


@test
def an_expression_takes_values_from_both_ends():
    pair((10, '(', 1, 1), (20, ')', 1, 7), (30, '(', 1, 9), (2030, ')', 1, 4))
    equal(ask('scope begin..end by=(end.id - id),(time_ns / 1us)'), {(6, 0): 1, (-5, 2): 1})
    for text in 'end.id < id', 'time_ns >= 2us', 'time_ns > id * 100':
        equal(times(only(report(f'scope begin..end if {text}'))), {(): (1, 2000)})
    equal(times(only(report('scope begin..end match=(id + 6)..id'))), {(): (1, 10)})


@test
def a_function_is_its_two_perf_probes_and_nests():
    pair((1, '(', 1, 0), (2, '(', 1, 0), (4, ')', 1, 0), (8, ')', 1, 0),
         begin='probe:walk', end='probe:walk__return')
    equal(times(report('scope walk')['walk']), {(): (2, 9)})
    equal(times(only(report('scope walk if timestamp == 1'))), {(): (1, 7)})


@test
def idle_tasks_are_kept_apart_and_death_abandons():
    recording = pair((10, '(', 2, 0), (11, '(', 3, 0), (20, ')', 2, 0), (41, ')', 3, 0),
                     (50, '(', 2, 7), (51, '(', 2, 8), (90, ')', 2, 8))
    recording.exit(7, 60)
    recording.exit(8, 60)
    recording.fork(8, 1, 70)
    event = only(report('-i', write(recording.file()), 'scope begin..end match=who by=cpu'))
    equal(times(event), {0: (1, 10), 1: (1, 30)})
    equal(outcomes(event), {'count': 2, 'lost': {'abandoned': 2}, 'unmatched': 1})


@test
def every_value_that_names_a_task_dies_with_it():
    """Task 8 dies inside its scope, and the next task 8 causes an end. Task 7 lives."""
    recording = pair((10, '(', 7, 7), (11, '(', 8, 8), (80, ')', 7, 7), (90, ')', 8, 8))
    recording.exit(8, 60)
    recording.fork(8, 1, 70)
    write(recording.file())
    for match in '', 'pid', 'tid', 'who', 'id,pid', 'id..who', 'who..id', 'id..pid':
        event = only(report(f'scope begin..end {match and "match="}{match}'))
        equal((match, times(event), outcomes(event)),
              (match, {(): (1, 70)}, {'count': 1, 'lost': {'abandoned': 1}, 'unmatched': 1}))
    for match in 'id', 'pid:u32':
        equal(outcomes(only(report(f'scope begin..end match={match}'))), {'count': 2})

    write(pair((11, '(', 8, 8)).file(), 'first')
    recording = pair((90, ')', 8, 8))
    recording.fork(8, 1, 70)
    equal(outcomes(only(report('-i', 'first', '-i', write(recording.file()), 'scope begin..end match=pid'))),
          {'lost': {'abandoned': 1}, 'unmatched': 1})


@test
def an_idle_task_is_its_cpus_own_though_only_one_end_names_a_task():
    pair((10, '(', 2, 0), (11, '(', 3, 0), (20, ')', 2, 0), (41, ')', 3, 0))
    for match in 'id..who', 'who..id':
        equal(times(only(report(f'scope begin..end match={match} by=cpu'))), {0: (1, 10), 1: (1, 30)})


@test
def a_task_lives_until_its_last_switch():
    who = 'pid_t who', 4, 1
    recording = pd.Recording(tracepoint('demo:begin', who), tracepoint('demo:end', who), tracepoint(
        'sched:sched_switch', ('pid_t prev_pid', 4, 1), ('long prev_state', 8, 1)))
    for task, state in (7, 1), (8, 0x10), (9, 0x20):
        recording.sample(10, 1, values=[task])
        recording.exit(task, 20)
        recording.sample(30, -1, event=2, values=[task, state])
        recording.sample(40, 1, event=1, values=[task])
    event = only(report('-i', write(recording.file()), 'scope begin..end match=who by=who'))
    equal((times(event), outcomes(event)),
          ({7: (1, 30)}, {'count': 1, 'lost': {'abandoned': 2}, 'unmatched': 2}))
    equal(only(report('scope begin..sched_switch match=who..prev_pid'))['count'], 3)


@test
def scopes_pair_in_time_order_across_files():
    """Begins and ends land in any of four streams, each written in runs that overlap in time."""
    chance, steps, total = random.Random(4), [], 0
    for number in range(9000):
        start, length = 100 * number, chance.randrange(1, 60000)
        steps += [(start, 0, number % 700), (start + length, 1, number % 700)]
        total += length
    steps.sort(key=lambda step: (step[0] // 200000, chance.randrange(3)))
    recording = pair()
    for time, side, identity in steps:
        recording.stream = 1 + chance.randrange(4)
        recording.sample(time, chance.randrange(1, 9), event=side, values=[identity, 0])
    recording.directory(pathlib.Path('folder'), 81)
    write(recording.file())
    parts, streams = [], recording.streams
    for number in streams:
        recording.streams = {0: streams[number]}
        parts += ['-i', write(recording.pipe(), f'part{number}')]
    for inputs in ['-i', 'folder'], ['-i', 'perf.data'], parts:
        event = only(report(*inputs, 'scope demo:begin..demo:end match=id'))
        equal((times(event), outcomes(event)), ({(): (9000, total)}, {'count': 9000}))


@test
def scopes_do_not_pair_across_machines():
    write(pair((1, '(', 1, 0)).file(), 'here')
    recording = pair((2, ')', 1, 0))
    recording.hostname = 'another'
    event = only(report('-i', 'here', '-i', write(recording.file()), 'scope begin..end'))
    equal(outcomes(event), {'open': 1, 'unmatched': 1})


@test
def task_states_from_the_scheduler():
    switch = tracepoint('sched:sched_switch', ('char prev_comm[16]', 16, 1), ('pid_t prev_pid', 4, 1),
                        ('long prev_state', 8, 1), ('char next_comm[16]', 16, 1), ('pid_t next_pid', 4, 1))
    wakeup = tracepoint('sched:sched_wakeup', ('char comm[16]', 16, 1), ('pid_t pid', 4, 1))
    recording = pd.Recording(switch, wakeup, tracepoint('demo:begin'), tracepoint('demo:end'))
    names = b'idle', b'one', b'two'

    def switch_at(time, prev, state, following):
        recording.sample(time, prev, values=[names[prev], prev, state, names[following], following])

    switch_at(100, 0, 0, 1)
    recording.sample(101, 1, event=2)
    recording.sample(110, 1, event=1, values=[b'two', 2])
    switch_at(130, 1, 0x100, 2)
    recording.sample(140, 2, event=2)
    recording.sample(150, 2, event=3)
    # A wake-up of a task that is still running begins no wait.
    recording.sample(160, 2, event=1, values=[b'two', 2])
    switch_at(200, 2, 1, 1)
    recording.sample(201, 1, event=3)
    switch_at(500, 1, 1, 0)
    recording.sample(900, 0, event=1, values=[b'two', 2])
    switch_at(905, 0, 0, 2)
    write(recording.file())
    answers = report(*(f'scope task:{state} by=comm' for state in ('runq', 'offcpu', 'oncpu')))
    equal([times(event) for event in answers.values()], [
        {'one': (1, 70), 'two': (2, 25)}, {'one': (1, 70), 'two': (1, 705)},
        {'one': (2, 330), 'two': (1, 70)}])
    equal(answers['task:runq']['lost'], {})
    equal(times(only(report('runq-latency'))), times(answers['task:runq']))
    equal(rows(only(report('scope begin..end by=tid')), lambda row: row['switched']), {1: 1, 2: 0})
    equal(times(only(report('scope sched_wakeup..sched_switch match=pid..next_pid'))), {(): (2, 25)})


main()
