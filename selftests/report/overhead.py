#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The report without a question: shares, columns, call graphs, times and formats."""

import gzip
import os
import pathlib
import re
import shutil

import peer
import perfdata as pd
from common import (HERE, HOSTILE, TEXT, WORKLOAD, Binary, ask, cputrace, equal, main, only,
                    refused, report, rows, run, spelled, test, write)

PROGRAM = Binary(WORKLOAD)
SECOND = 10**9
# Root first, with the number of samples and the period of each.
STACKS = [
    ('main spin repeat heavy', 5, 10), ('main spin repeat light', 2, 10),
    ('main repeat spin repeat', 1, 10), ('main nap do_sleep', 2, 10),
]


def record(stacks=STACKS, compress=0):
    recording = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.CALLCHAIN))
    recording.kernel(TEXT, 0x2000)
    write(f'{TEXT:x} T _text\n{TEXT + 0x100:x} T do_sleep\n{TEXT + 0x2000:x} T _etext\n', 'kallsyms')
    recording.comm(1, 'load')
    PROGRAM.map(recording, 1, build_id=PROGRAM.build_id)
    time = 0
    for stack, count, period in stacks:
        *callers, leaf = stack.split()
        chain = ([pd.IN_KERNEL, TEXT + 0x101, pd.IN_USER] if leaf == 'do_sleep' else
                 [pd.IN_USER, PROGRAM.at(leaf)]) + [PROGRAM.at(name) for name in reversed(callers)]
        for _ in range(count):
            time += SECOND
            recording.sample(time, 1, chain[1], chain=chain, period=period, cpu=time // SECOND % 2)
    write(recording.file(compress))


def text(*arguments):
    result = cputrace('report', '--kallsyms', 'kallsyms', *arguments)
    equal(result.stderr, '')
    return result.stdout


@test
def own_and_children_shares():
    record()
    equal(text('--sort', 'sym'), '''\
# cpu-clock: 10 samples, event count 100
    SELF  CHILDREN   SAMPLES  SYMBOL
  50.00%    50.00%         5  [.] heavy
  20.00%    20.00%         2  [.] light
  20.00%    20.00%         2  [k] do_sleep
  10.00%    80.00%         1  [.] repeat
   0.00%   100.00%         0  [.] main
   0.00%    80.00%         0  [.] spin
   0.00%    20.00%         0  [.] nap
''')
    equal(re.findall(r'\] (\w+)', text('--children', '--percent-limit', '50')),
          ['main', 'repeat', 'spin', 'heavy'])
    equal(re.findall(r'\] (\w+)', text('--no-children', '--top', '1', '-s', 'sym')), ['heavy'])


@test
def compression_changes_no_report():
    choices = [], ['--no-children'], ['--no-children', '-g'], ['--format=folded'], ['--format=csv']
    record()
    wanted = [text(*arguments) for arguments in choices]
    record(compress=81)
    equal([text(*arguments) for arguments in choices], wanted)


@test
def shares_go_by_period_as_in_perf():
    record([('main heavy', 1, 900), ('main light', 4, 25)])
    perf = run('perf', *peer.PERF_TABLE, '-g', 'none', '--kallsyms', 'kallsyms', '-i', 'perf.data')
    equal(peer.read_tables(text(), False), peer.read_tables(perf.stdout, True))
    assert re.search(r'80.00% +4  \[.\] light', text('--sort', 'sym,count', '--no-children'))
    equal(text('--format', 'folded'), 'load;main;light 4\nload;main;heavy 1\n')
    equal(text('--format', 'folded', '--sort', 'period'), 'load;main;heavy 900\nload;main;light 100\n')


@test
def call_graphs_in_both_orders():
    record()
    equal(text('-s', 'sym', '--children', '--top', '1', '-g', 'caller').splitlines()[3:], '''\
          |- 70.00% spin
          | `- 70.00% repeat
          |   |- 50.00% heavy
          |   `- 20.00% light
          |- 20.00% nap
          | `- 20.00% do_sleep
          `- 10.00% repeat
            `- 10.00% spin
              `- 10.00% repeat'''.splitlines())
    equal(text('-s', 'sym', '--children', '--top', '2', '-g', 'callee,15').splitlines()[3:], '''\
  10.00%    80.00%         1  [.] repeat
          `- 80.00% spin
            `- 70.00% main'''.splitlines())
    equal(re.findall(r'- 50.00% (\w+)', text('--no-children', '--top', '1', '-g')),
          ['main', 'spin', 'repeat', 'heavy'])
    refused('report', '--call-graph=sideways', saying='caller, callee or none', status=2)


@test
def columns_are_chosen_by_sort():
    record()
    equal(ask('--sort', 'dso', '--kallsyms', 'kallsyms'), {'workload': 8, '[kernel.kallsyms]': 2})
    equal(ask('--sort', 'cpu,pid,comm'), {(0, 1, 'load'): 5, (1, 1, 'load'): 5})
    equal(ask('count * by=dso,func if func ~ "*e*" && dso != workload', '--kallsyms', 'kallsyms'),
          {('[kernel.kallsyms]', 'do_sleep'): 2})
    refused('report', '--sort', 'colour', saying="cannot sort by 'colour'", status=2)


@test
def time_ranges():
    record()
    for times, count in (('3,5', 3), (',2.5', 2), ('9.000000001,', 1), ('0%-50%', 5),
                         ('50%/2', 5), ('10%', 1)):
        equal((times, only(report('--time', times, '-s', 'comm'))['count']), (times, count))
    equal(only(report('--time', '3,5', 'count *'))['elapsed_ns'], 2 * SECOND)
    assert 'selects nothing' in cputrace('report', '--time', '20,30').stderr
    for times in '5', '5,3', 'a,b', '10%/11', '150%', '1,2,3', '99999999999999999999,':
        refused('report', '--time', times, saying='--time', status=2)


@test
def other_formats():
    record()
    equal(sorted(text('--format', 'folded').splitlines()),
          sorted(f'load;{stack.replace(" ", ";")} {count}' for stack, count, _ in STACKS))
    text('-o', 'flame.svg')
    assert 'do_sleep' in pathlib.Path('flame.svg').read_text()
    text('--format', 'pprof', '-o', 'profile')
    assert b'do_sleep' in gzip.decompress(pathlib.Path('profile').read_bytes())
    assert '"load","workload","heavy",5' in text('--format', 'csv')
    assert re.search(r'sym="heavy".* 5\n', text('--format', 'prometheus'))
    event = only(report('--kallsyms', 'kallsyms'))
    equal(rows(event, lambda row: row['values']['period']['sum'])['load', 'workload', 'heavy'], 50)


@test
def recordings_add_up_by_event_and_keep_their_own_tasks():
    for path, comm, event in ('a', 'first', 'cycles'), ('b', 'second', 'cycles'), ('c', 'third', 'other'):
        recording = pd.Recording(pd.Event(event), pd.Event('dummy:u', config=9))
        recording.comm(1, comm)
        recording.sample(1)
        write(recording.file(), path)
    answers = report('-i', 'a', '-i', 'b', '-i', 'c', '-i', 'a', '-s', 'comm')
    equal({name: rows(event) for name, event in answers.items()},
          {'cycles': {'first': 2, 'second': 1}, 'other': {'third': 1}})


@test
def task_names_stay_text():
    recording = pd.Recording()
    for pid, name in enumerate(HOSTILE, 1):
        recording.comm(pid, name)
        recording.sample(1, pid)
    write(recording.file())
    equal(len(ask('-s', 'comm')), len(HOSTILE))
    assert spelled(b'\xff\xfe') in ask('count * by=comm')
    for arguments, nr_lines in ((), 2 + len(HOSTILE)), (['-D'], 1 + 2 * len(HOSTILE)):
        shown = cputrace('report', *arguments).stdout
        equal(len(shown.splitlines()), nr_lines)
        assert all(line.isprintable() for line in shown.splitlines())


@test
def a_large_made_up_recording_reads_as_in_perf():
    """The C++ library has many functions with two names, of which both must pick the same."""
    library = os.path.realpath(run('g++', '-print-file-name=libstdc++.so.6').stdout.strip())
    # Below this root there are no debug files, whichever of them this machine has installed.
    for path in WORKLOAD, library:
        os.makedirs(f'root{os.path.dirname(path)}', exist_ok=True)
        shutil.copy(path, f'root{path}')
    for kind in 'file', 'directory':
        run(HERE / 'generate', kind, kind, '2', 'kallsyms', WORKLOAD, library)
        perf = run('perf', *peer.PERF_TABLE, '-g', 'none', '--kallsyms', 'kallsyms', '-i', kind,
                   '--symfs', os.path.abspath('root'))
        (theirs,), (ours,) = (peer.read_tables(perf.stdout, True).values(),
                              peer.read_tables(text('-i', kind, '--symfs', 'root'), False).values())
        equal(peer.samples_of(ours), peer.samples_of(theirs))
        for key, line in filter(lambda item: item[0][1] != os.path.basename(library), ours.items()):
            assert abs(line.children - theirs[key].children) < 0.011, (key, line, theirs[key])


main()
