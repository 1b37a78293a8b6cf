#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Recordings of the real perf, in a guest, read by perf and by us."""

import collections
import ctypes
import functools
import os
import pathlib
import re
import signal

import peer
from common import (METHOD, PLAIN, WORKLOAD, equal, events_in, main, only, rows, run, started, test,
                    wait_for)

RECORD = ['perf', 'record', '--no-buildid-cache', '--no-bpf-event', '-o', 'perf.data']
CLOCK = ['-e', 'cpu-clock', '-F', '499']
LOAD = ['--', WORKLOAD, 'spin', '200', 'fork', '0', 'library', '100', 'kernel', '100']


def hide_installed_symbols():
    """Perf would read the kernels, modules and debug files that the host happens to have."""
    clone_newns = 0x20000
    equal(ctypes.CDLL(None).unshare(clone_newns), 0)
    run('mount', '--make-rprivate', '/')
    for folder in filter(os.path.isdir, ['/usr/lib/modules', '/usr/lib/debug', '/boot']):
        run('mount', '-t', 'tmpfs', 'empty', folder)


@functools.cache
def kallsyms():
    """Reading the real file is slow under emulation."""
    path = pathlib.Path('/tmp/kallsyms')
    path.write_bytes(pathlib.Path('/proc/kallsyms').read_bytes())
    return '--kallsyms', str(path)


def report(*arguments):
    return events_in(run(PLAIN, 'report', '--format', 'json', *arguments).stdout)


def agrees_with_perf(*symbols):
    """Samples for each event, and each function's samples and shares."""
    script = run('perf', 'script', '-i', 'perf.data', '-F', 'event').stdout
    counts = collections.Counter(name.rstrip(':') for name in script.split())
    assert sum(counts.values()) > 50, counts
    equal({name: event['count'] for name, event in report('-s', 'comm').items()}, dict(counts))

    perf = run('perf', *peer.PERF_TABLE, '-i', 'perf.data', '-g', 'none', *kallsyms())
    theirs = peer.read_tables(perf.stdout, True)
    ours = peer.read_tables(run(PLAIN, 'report', *symbols).stdout, False)
    equal(ours.keys(), theirs.keys())
    for event, table in ours.items():
        got, wanted = (sure_part(peer.samples_of(each[event])) for each in (ours, theirs))
        equal(got - wanted, wanted - got)
        for key in filter(is_sure, table):
            got, wanted = table[key], theirs[event][key]
            assert abs(got.own - wanted.own) < 0.03, (key, got, wanted)
            # Two static functions of one name are one line here, and in a stack count once.
            assert abs(got.children - wanted.children) < 0.03 or key[1] != 'workload' and \
                got.children < wanted.children, (key, got, wanted)
    return {key[2]: line for key, line in next(iter(ours.values())).items()}


def is_sure(key):
    """Perf 6.1 takes some stubs for their neighbours, and names the vDSO only now and then."""
    _, dso, symbol = key
    return dso != '[vdso]' and symbol not in ('?', '_init') and not symbol.endswith('@plt')


def sure_part(samples):
    merged = collections.Counter()
    for key, count in samples.items():
        merged[key if is_sure(key) else key[:2]] += count
    return merged


@test
def plain_with_the_running_kernels_symbols():
    run(*RECORD, *CLOCK, *LOAD)
    lines = agrees_with_perf()
    assert lines['heavy'].samples > lines['light'].samples and lines[METHOD].samples, lines


@test
def with_a_vmlinux_at_hand():
    """Debian's headers have one with types and no code. Perf lists the kernel under its path."""
    run('as', '-o', 'vmlinux', input='.section .BTF, "a"\n.type types, @object\ntypes: .long 0\n')
    run(*RECORD, *CLOCK, '-g', '--', WORKLOAD, 'kernel', '300')
    assert 'vmlinux' in run('perf', 'buildid-list', '-i', 'perf.data').stdout
    assert agrees_with_perf()['vfs_read'].children


@test
def call_chains_compressed():
    run(*RECORD, *CLOCK, '-g', '-z', *LOAD)
    lines = agrees_with_perf(*kallsyms())
    assert lines['spin'].children >= lines['heavy'].own > 20 and lines['vfs_read'].children > 5


@test
def a_directory_from_threads():
    run(*RECORD, *CLOCK, '-g', '-z', '--threads', *LOAD)
    assert os.path.isdir('perf.data')
    agrees_with_perf(*kallsyms())


@test
def several_events_through_a_pipe():
    with open('perf.data', 'wb') as pipe:
        run(*RECORD, '-e', 'cpu-clock/freq=499/,page-faults/period=1/,syscalls:sys_enter_read',
            '-o', '-', *LOAD, stdout=pipe)
    agrees_with_perf(*kallsyms())
    fed = run('sh', '-c', f'cat perf.data | {PLAIN} report -i - --format json "count *"')
    equal(events_in(fed.stdout), report('count *'))


@test
def a_group_sampled_by_its_leader():
    run(*RECORD, '-e', '{cpu-clock,page-faults}:S', '-F', '499', '-a', *LOAD[:4])
    periods = collections.Counter()
    for period, name in re.findall(r'(\d+) +(\S+):', run('perf', 'script', '-i', 'perf.data', '-F',
                                                         'period,event').stdout):
        periods[name] += int(period)
    equal({name: event['rows'][0]['values']['period']['sum']
           for name, event in report('count * sum=period').items()}, dict(periods))


@test
def a_group_that_children_inherit():
    """Each fault is a sample, so each period is 1. The processes take turns on one CPU."""
    run('taskset', '1', *RECORD, '-e', '{page-faults/period=1,inherit/,minor-faults/inherit/}:S', '--',
        'sh', '-c', f'{WORKLOAD} sleep 10 & {WORKLOAD} sleep 10; wait')
    leader, _ = report('count * by=tid sum=period').values()
    equal(list(rows(leader, lambda row: row['values']['period']['max']).values()), [1, 1, 1])


@test
def tracepoint_fields_of_the_whole_machine():
    run(*RECORD, '-a', '-e', 'sched:sched_switch,sched:sched_wakeup', '--', WORKLOAD, 'sleep', '100')
    script = run('perf', 'script', '-i', 'perf.data', '-F', 'trace').stdout
    wanted = collections.Counter((comm, int(pid)) for comm, pid in
                                 re.findall(r'prev_comm=(.*) prev_pid=(\d+) .*prev_state=[^R]', script))
    assert wanted, script
    equal(rows(only(report('count sched:sched_switch by=prev_comm,prev_pid if prev_state & 0xff'))),
          dict(wanted))
    (naps,) = only(report('scope task:offcpu if comm == workload && time_ns > 5000000'))['rows']
    assert naps['count'] >= 5, naps


@test
def a_killed_perf():
    with started(*RECORD, *CLOCK, '-m', '1', '--', WORKLOAD, 'spin', '100000',
                 start_new_session=True) as perf:
        wait_for(lambda: os.path.exists('perf.data') and os.path.getsize('perf.data') > 20000, 'samples')
        os.killpg(perf.pid, signal.SIGKILL)
    result = run(PLAIN, 'report', '--format', 'json', 'count * by=func', *kallsyms())
    assert 'unfinished' in result.stderr and rows(only(events_in(result.stdout)))['heavy'] > 50


hide_installed_symbols()
main()
