#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The samples of newer kernels and perfs are read right, and what is newer still is named."""

import itertools

import perfdata as pd
from common import WORKLOAD, Binary, ask, cputrace, equal, events_in, main, only, rows, test, write

PROGRAM = Binary(WORKLOAD)
SECOND = 10**9
LATE_FIELDS = pd.USUAL | pd.WEIGHT | pd.CGROUP
LATE_QUESTION = 'count * by=weight,cgroup'


def answers(*arguments, warning=None):
    result = cputrace('report', '--format', 'json', *arguments)
    assert warning in result.stderr if warning else not result.stderr, result.stderr
    return events_in(result.stdout)


def periods(event):
    return rows(event, lambda row: (row['count'], row['values']['period']['sum']))


def group(flags, order='<'):
    return pd.Recording(*(pd.Event(name, pd.USUAL | pd.READ, read_format=31, flags=flags)
                          for name in 'ab'), order=order)


@test
def threads_that_inherit_a_group_count_apart():
    for order in '<>':
        recording = group(pd.INHERIT, order)
        for turn, (tid, step) in itertools.product(range(1, 101), [(1, 1000), (2, 2000), (3, 1000)]):
            recording.sample(10 * turn + tid, 1, tid=tid, totals=[step * turn, turn // 2])
        a, b = answers('-i', write(recording.file()), 'count * by=tid sum=period').values()
        equal(periods(a), {1: (100, 100000), 2: (100, 200000), 3: (100, 100000)})
        equal(periods(b), {tid: (50, 50) for tid in (1, 2, 3)})


@test
def a_new_thread_with_an_old_id_counts_from_zero():
    recording = group(pd.INHERIT)
    for time, total in (10, 100), (30, 100), (50, 150):
        recording.fork(2, 1, time - 1)
        recording.sample(time, 2, totals=[total, 0])
        recording.exit(2, time + 1)
    equal(periods(answers('-i', write(recording.file()), 'count a sum=period')['a']), {(): (3, 350)})


@test
def threads_share_the_totals_of_a_group_on_a_cpu():
    recording = group(0)
    for turn in range(1, 7):
        recording.sample(turn, 1 + turn % 2, totals=[1000 * turn, 0])
    equal(periods(answers('-i', write(recording.file()), 'count a by=tid sum=period')['a']),
          {1: (3, 3000), 2: (3, 3000)})


def record_waits(in_raw, order='<'):
    """One wait of its own, and two sums. Newer perfs put them in the output of a BPF program."""
    layout = pd.USUAL | pd.CGROUP | (pd.RAW if in_raw else pd.CALLCHAIN)
    recording = pd.Recording(pd.Event(), pd.Event('offcpu-time', layout, config=pd.BPF_OUTPUT),
                             order=order)
    recording.comm(5, 'leader')
    recording.comm(5, 'worker', tid=6)
    PROGRAM.map(recording, 5, build_id=PROGRAM.build_id)
    for time in SECOND, 5 * SECOND:
        recording.sample(time, 5, PROGRAM.at('heavy'))
    for time, tid, length, leaf in [(2 * SECOND, 6, 700, 'nap'), (pd.OFF_CPU_SUM_TIME, 6, 200, 'nap'),
                                    (pd.OFF_CPU_SUM_TIME + 1, 5, 100, 'control')]:
        chain = [pd.IN_USER, PROGRAM.at(leaf), PROGRAM.at('main')]
        single = time < pd.OFF_CPU_SUM_TIME
        if not in_raw:
            recording.sample(time, 5, chain[1], tid=tid, cpu=int(single), period=length, chain=chain,
                             cgroup=9, event=1)
            continue
        ids = 5 << 32 | tid if single and in_raw == 'ids swapped' else tid << 32 | 5
        output = recording.words(ids, length, len(chain), *chain, 9) + bytes(4)
        recording.sample(time, 0, 2**63 * single, cpu=int(single), period=int(single), event=1,
                         instead={pd.RAW: recording.pack('I', len(output)) + output})
    return recording


@test
def the_waits_of_perf_record_off_cpu():
    for in_raw, order in itertools.product([False, True, 'ids swapped'], '<>'):
        recording = record_waits(in_raw, order)
        for content in recording.pipe(81), recording.file(81), recording.file():
            table = answers('-i', write(content), '--no-children', '--sort', 'pid,comm,sym')
            equal(periods(table['offcpu-time']),
                  {(5, 'worker', 'nap'): (2, 900), (5, 'leader', 'control'): (1, 100)})
        equal(ask('count offcpu-time by=tid,cpu,cgroup,ustack'),
              {(6, -1, 9, ('nap', 'main')): 2, (5, -1, 9, ('control', 'main')): 1})
    answers('count offcpu-time cpus=0', warning='on no CPU')


@test
def sums_of_waits_have_no_time_and_weigh_by_their_length():
    for in_raw in False, True:
        write(record_waits(in_raw).file())
        equal(answers('count cpu-clock')['cpu-clock']['elapsed_ns'], 4 * SECOND)
        for times in '0%-50%', '1.5,':
            chosen = answers('--time', times, 'count * sum=period', warning='--time leaves out')
            equal([periods(event) for event in chosen.values()], [{(): (1, 1)}, {(): (1, 700)}])
        assert 'worker;main;nap 900\n' in cputrace('report', '--format', 'folded').stdout
        assert 'worker;main;nap 2\n' in cputrace('report', '--format', 'folded', '-s', 'count').stdout


@test
def simd_registers_are_stepped_over():
    for order in '<>':
        recording = pd.Recording(pd.Event(sample_type=LATE_FIELDS | pd.REGS_USER | pd.REGS_INTR),
                                 order=order, attr_size=176)
        for sizes in (0, 0, 0, 0), (16, 2, 0, 0), (32, 8, 8, 1):
            simd = [*sizes, *[1] * (sizes[0] * sizes[1] + sizes[2] * sizes[3])]
            recording.sample(1, cgroup=5, instead={
                pd.REGS_USER: recording.words(pd.ABI_64 | pd.ABI_SIMD, 1, 2, 3, *simd),
                pd.REGS_INTR: recording.words(pd.ABI_64 | pd.ABI_SIMD, 1, 2, *simd)})
        recording.sample(1, cgroup=5, instead={pd.REGS_USER: recording.words(0)})
        equal(rows(only(answers('-i', write(recording.file()), LATE_QUESTION))), {(77, 5): 4})
        recording.sample(1, instead={pd.REGS_USER: recording.words(6, 1, 2, 3, 2**32, 2**32, 0, 0)})
        equal(only(answers('-i', write(recording.file()), 'count *', warning='left out 1'))['count'], 4)


@test
def a_whole_group_has_the_branch_counters_that_one_member_asks_for():
    recording = pd.Recording(*(pd.Event(name, LATE_FIELDS | pd.BRANCH_STACK, branch_type=branches)
                               for name, branches in [('asks', pd.BRANCH_COUNTERS), ('member', 0),
                                                      ('outside', 0)]))
    for event in range(3):
        branches = recording.words(2, *[9] * (6 if event == 2 else 8))
        recording.sample(1, event=event, cgroup=5, instead={pd.BRANCH_STACK: branches})
    equal([rows(event) for event in answers('-i', write(recording.file()), LATE_QUESTION).values()],
          [{(77, 5): 1}] * 3)


@test
def an_unknown_flag_is_named_and_what_it_shifts_is_left_out():
    """Each event has a sample as we know them, and one to which the flag has added a word."""
    words = pd.Recording().words
    for field, attr, longer, warning, count in [
            (1 << 25 | 1 << 40, {}, {1 << 25: words(3)}, 'sample_type bit 25, 40', 2),
            (0, {'flags': 1 << 41}, {pd.CGROUP: words(5, 3)}, 'attr flag bit 41', 2),
            (0, {}, {pd.CGROUP: words(5, 3)}, '8 bytes longer', 2),
            (pd.READ, {'read_format': 1 << 5}, {pd.READ: words(1, 3)}, 'read_format bit 5', 1),
            (pd.BRANCH_STACK, {'branch_type': 1 << 20}, {pd.BRANCH_STACK: words(0, 3)},
             'branch_sample_type bit 20', 1),
            (pd.REGS_USER, {}, {pd.REGS_USER: words(10, 1, 2, 3, 3)}, 'register ABI bit 3', 1),
            (pd.REGS_INTR, {}, {pd.REGS_INTR: words(18, 1, 2, 3)}, 'register ABI bit 4', 1)]:
        recording = pd.Recording(pd.Event(sample_type=LATE_FIELDS | field, **attr))
        recording.sample(1, cgroup=5, instead={pd.READ: words(1)})
        recording.sample(2, cgroup=5, instead=longer)
        equal(rows(only(answers('-i', write(recording.file()), LATE_QUESTION, warning=warning))),
              {(77, 5): count})
        equal(only(answers('-i', write(recording.file(81)), '-s', 'pid', warning=warning))['count'], count)


@test
def what_is_known_but_not_read_is_named():
    for event, warning in [
            (pd.Event(sample_type=pd.USUAL | pd.STACK_USER), 'not unwound'),
            (pd.Event(sample_type=pd.USUAL | pd.BRANCH_STACK, branch_type=pd.BRANCH_CALL_STACK),
             'as branch records'),
            (pd.Event(flags=pd.DEFER_CALLCHAIN), 'deferred user stacks'),
            (pd.Event(sample_type=pd.USUAL | pd.READ, read_format=pd.READ_ID, flags=pd.WRITE_BACKWARD),
             'reverse order')]:
        recording = pd.Recording(event)
        recording.sample(1, totals=[1])
        equal(only(answers('-i', write(recording.file()), 'count *', warning=warning))['count'], 1)
    for kind, warning in (71, 'hardware trace'), (99, 'no samples, but 1 records of unknown types'):
        recording = pd.Recording()
        recording.add(kind, bytes(40))
        equal(only(answers('-i', write(recording.file()), 'count *', warning=warning))['count'], 0)


main()
