#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""cputrace profile, the names of user stacks, and a live count beside a recorded one."""

import atexit
import collections
import ctypes
import os
import pathlib
import re
import shutil
import subprocess

from common import (METHOD, PLAIN, SANITIZED, SPINNER, WORKLOAD, equal, events_in, main, rows,
                    run, started, test, wait_for)

run('insmod', f'{os.environ["CPUTRACE_MODULES"]}/cputrace.ko')
atexit.register(run, 'rmmod', 'cputrace')


def weights_in(folded):
    """The weight of each stack, as a text with the root first."""
    stacks = collections.Counter()
    for line in folded.splitlines():
        stack, weight = line.rsplit(' ', 1)
        stacks[stack] += int(weight)
    return stacks


def profile(*arguments, command=PLAIN):
    return weights_in(run(command, 'profile', '--format', 'folded', *arguments).stdout)


def logged():
    return pathlib.Path('log').read_text()


def weight_of(stacks, pattern):
    return sum(weight for stack, weight in stacks.items() if re.search(pattern, stack))


@test
def every_kind_of_frame_is_named_after_the_process_has_gone():
    stacks = profile('-F', '199', '--', WORKLOAD, 'fork', '0', 'spin', '1200', 'library', '300',
                     'jit', '300', 'kernel', '300', command=SANITIZED)
    heavy, light = (weight_of(stacks, f'^workload;.*main;take_step;spin;repeat;{name}(;|$)')
                    for name in ('heavy', 'light'))
    assert heavy > light > 0, stacks
    for wanted in (f'repeat;library_spin;{METHOD}', 'jit;run_generated;repeat;compiled method',
                   ';read;entry_SYSCALL_64.*;vfs_read;read_zero'):
        assert weight_of(stacks, wanted), (wanted, stacks)


@test
def generated_code_keeps_its_name_when_it_is_replaced():
    """Samples between the replacement and its discovery get the old name, so no share is exact."""
    steps = WORKLOAD, 'jit', '700', 'rejit', '700'
    line = 'count cpu-clock hz=499 by=ustack'
    for command in ['profile'], ['run', line]:
        result = run(PLAIN, *command, '--format', 'folded', '--', *steps)
        stacks = weights_in(result.stdout)
        # On a host so busy that the command was late, it has to say so.
        if "later one's names" not in result.stderr:
            assert not weight_of(stacks, ';jit;.*;recompiled method'), stacks
            assert weight_of(stacks, ';jit;.*;compiled method'), stacks
        assert weight_of(stacks, ';rejit;.*;recompiled method') > \
            weight_of(stacks, ';rejit;.*;compiled method'), stacks
    result = run(PLAIN, 'run', '-I', '1h', line, '--', *steps)
    assert "later one's names" in result.stderr and ' compiled method' not in result.stdout, result


@test
def sym_names_the_functions_of_programs_and_of_the_kernel():
    steps = WORKLOAD, 'spin', '400', 'kernel', '400'
    events = events_in(run(PLAIN, 'run', '--format', 'json', 'count cpu-clock hz=499 name=sym by=sym',
                           'count kprobe:read_zero name=probe by=sym,func', '--', *steps).stdout)
    names = rows(events['sym'])
    assert names['heavy'] > names['light'] and not [name for name in names if '[pid' in name], names
    equal(set(rows(events['probe'])), {('read_zero', 'read_zero')})
    logged = run(PLAIN, 'run', 'log kprobe:read_zero show=sym', '--', WORKLOAD, 'kernel', '1').stdout
    assert ' read_zero\n' in logged, logged
    result = run(PLAIN, 'run', 'count cpu-clock hz=499 by=func', '--', WORKLOAD, 'spin', '100')
    assert '[user]' in result.stdout and 'sym in place of func' in result.stderr, result


@test
def programs_are_told_apart_across_exec_and_named_when_deleted():
    shutil.copy(WORKLOAD, 'passing')
    stacks = profile('--', 'sh', '-c', 'exec ./passing sleep 500 spin 300 unlink 0')
    assert weight_of(stacks, '^passing;.*spin;repeat;heavy') and not os.path.exists('passing'), stacks


@test
def a_process_that_was_already_running():
    with started(WORKLOAD, 'spin', '1000000') as process:
        wait_for(lambda: 'spinner' in pathlib.Path(f'/proc/{process.pid}/maps').read_text(), 'its start')
        table = run(PLAIN, 'profile', '-p', str(process.pid), '-d', '1', '-g', 'callee').stdout
        assert re.search(r'\d+  workload +\[\.\] heavy\n +`- [\d.]+% repeat\n +`- [\d.]+% spin', table), table
        stacks = profile('-a', '-d', '0.5', '-F', '199')
        assert weight_of(stacks, 'repeat;heavy') and not weight_of(stacks, '^swapper'), stacks

        run(PLAIN, 'ctl', f'count cpu-clock name=shared pid={process.pid} by=ustack')
        wait_for(lambda: ';spin;repeat;heavy' in run(PLAIN, 'dump', '--format', 'folded').stdout,
                 'a named stack in the shared session')
        run(PLAIN, 'ctl', 'remove *')


@test
def a_long_run_lets_go_of_dead_processes_and_keeps_the_names_of_living_ones():
    """The files that the command holds open show what it remembers."""
    def held():
        return run('ls', '-l', f'/proc/{command.pid}/fd', status=None).stdout

    for name in 'brief', 'lasting':
        shutil.copy(WORKLOAD, name)
    with open('log', 'w') as log, started(
            PLAIN, 'run', '-a', '-I', '100', '--format', 'json',
            'count syscalls:sys_enter_getppid by=comm,ustack if comm == lasting', stdout=log) as command:
        wait_for(logged, 'an interval')
        with started('./lasting', 'fork', '0', 'wait', '0', 'calls', '1', stdin=subprocess.PIPE) as lasting:
            with started('./brief', 'wait', '0', stdin=subprocess.PIPE):
                wait_for(lambda: '/brief' in held(), 'the file to be opened')
            wait_for(lambda: '/brief' not in held(), 'the file to be closed')
            os.remove('lasting')
            lasting.communicate()
        wait_for(lambda: re.search(r'"take_step", *"main"', logged()), 'a named row')


@test
def a_pair_is_named_though_it_ends_long_after_its_process():
    """The load's call begins the scope, and ours ends it, many intervals after the load has gone."""
    with open('log', 'w') as log, started(
            PLAIN, 'run', '-a', '-I', '100', '--format', 'json',
            'scope syscalls:sys_enter_dup..syscalls:sys_enter_getsid match=fildes..$arg1:u32 by=ustack '
            'if comm == workload', stdout=log):
        wait_for(logged, 'an interval')
        run(WORKLOAD, 'calls', '2')
        wait_for(lambda: re.search(r'"oldest_open_ns": *([3-9]|\d\d+)\d{9}', logged()), 'its age')
        ctypes.CDLL(None).getsid(-2)
        wait_for(lambda: re.search(r'"take_step", *"main"', logged()), 'a named row')


@test
def off_cpu_weighs_waits_by_their_time():
    stacks = profile('--off-cpu', '--', WORKLOAD, 'sleep', '500', 'spin', '100')
    naps = weight_of(stacks, r'take_naps;.*do_nanosleep')
    # On a busy host, a nap can be over before the task has left the CPU.
    assert naps >= 250_000_000 and not weight_of(stacks, 'cputrace|traceiter'), stacks
    table = run(PLAIN, 'profile', '--off-cpu', '--', WORKLOAD, 'sleep', '100').stdout
    assert re.search(r' ([3-9]|1\d)  workload +\[k\] do_nanosleep', table), table


@test
def control_leaves_out_what_is_not_wanted():
    stacks = profile('-D', '-1', '--control', '--', WORKLOAD, 'spin', '200', 'control', '1',
                     'library', '300', 'control', '0', 'spin', '200')
    assert weight_of(stacks, 'library_spin') and not weight_of(stacks, 'heavy|light'), stacks


@test
def a_tracepoint_gives_the_task_that_hit_it():
    """This event has a pid of its own, which is the child's."""
    table = run(PLAIN, 'profile', '-e', 'task:task_newtask', '--sort', 'comm,pid', '--', 'sh', '-c',
                'echo $$; true & wait').stdout
    assert re.search(rf' 1  sh +{table.split()[0]}\n', table), table


@test
def the_programs_status_is_ours():
    run(PLAIN, 'profile', '--', 'sh', '-c', 'exit 3', status=3)


@test
def user_functions_by_name():
    listed = events_in(run(PLAIN, 'run', '--format', 'json', f'count uprobe:{WORKLOAD}:*nap* by=ustack',
                           'count uprobe:libc:usleep', f'count "uprobe:{SPINNER}:{METHOD}"',
                           '--', WORKLOAD, 'sleep', '10').stdout)
    equal([event['count'] for event in listed.values()], [10, 1, 10, 0])
    (stack,) = rows(next(iter(listed.values())))
    equal(stack[:4], ('nap', 'take_naps', 'take_step', 'main'))


@test
def one_load_counted_live_and_recorded_gives_the_same_rows():
    commands = [f'{command} if comm == workload {more}' for command, more in [
        ('count syscalls:sys_enter_getppid by=comm,pid', ''),
        ('count syscalls:sys_enter_dup by=fildes,fildes.hex sum=fildes', ''),
        ('count syscalls:sys_exit_dup by=ret', ''),
        ('count raw_syscalls:sys_enter by=id,id.buckets=10 hist=id', '&& (id == dup || id == getppid)'),
        ('count sched:sched_process_exec by=filename,comm', ''),
        ('scope syscalls:sys_enter_dup..syscalls:sys_exit_dup by=comm,fildes,end.ret', ''),
    ]]
    live = events_in(run(
        PLAIN, 'run', '--format', 'json', *commands, '--', 'perf', 'record', '-o', 'perf.data',
        '--no-buildid', '--no-bpf-event', '-m', '1024', '-e', 'syscalls:sys_enter_getppid,syscalls:sys_*_dup,'
        'raw_syscalls:sys_enter,sched:sched_process_exec', '--', WORKLOAD, 'calls', '600').stdout)
    recorded = events_in(run(PLAIN, 'report', '--format', 'json', *commands).stdout)

    def figures(row):
        return row['count'], {name: value for name, value in row['values'].items() if name != 'time_ns'}

    equal([event['count'] for event in live.values()], [600, 300, 300, 900, 1, 300])
    equal(recorded.keys(), live.keys())
    for name, event in live.items():
        equal(rows(recorded[name], figures), rows(event, figures))


main()
