#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The command gives the module unwind tables, so that stacks without frame pointers are whole."""

import atexit
import collections
import json
import os
import pathlib
import re
import shutil
import subprocess

from common import (CALLERS, HERE, PLAIN, equal, events_in, main, only, rows, run, started, test,
                    wait_for)

run('rmmod', 'cputrace', status=None)
run('insmod', f'{os.environ["CPUTRACE_MODULES"]}/cputrace.ko')
atexit.register(run, 'rmmod', 'cputrace')

LEAF = 'count syscalls:sys_enter_getppid by=ustack'
START = '_start;__libc_start_main[^;]*;[^;]+;main'
CALLS = 'outer;middle;leaf;[^;]*getppid'
PARAMETERS = pathlib.Path('/sys/module/cputrace/parameters')


def stacks_in(text):
    """With the root first."""
    return {';'.join(reversed(stack)): count for stack, count in rows(only(events_in(text))).items()}


def expect(stacks, *patterns):
    matches = [sum(bool(re.fullmatch(pattern, stack)) for stack in stacks) for pattern in patterns]
    assert all(matches) and sum(matches) == len(stacks), (matches, stacks)


def only_match(pattern, text):
    (found,) = re.findall(pattern, text)
    return found


def tables_of(process):
    return run('ls', '-l', f'/proc/{process.pid}/fd', status=None).stdout


def await_table(command, path):
    """The command holds a file open from just before it gives the table, and one more descriptor after."""
    def is_given():
        held = tables_of(command).splitlines()
        pins = [int(line.split()[8]) for line in held if line.endswith(path)]
        return len(pins) == 1 and any(int(line.split()[8]) > pins[0] for line in held if 'unwind' in line)
    wait_for(is_given, lambda: tables_of(command))


@test
def the_first_stacks_of_a_short_program_are_whole():
    result = run(PLAIN, 'run', '--format', 'json', LEAF, '--', CALLERS, 'plain', 'sort', 'signal', 'thread')
    expect(stacks_in(result.stdout), f'{START};{CALLS}', f'{START};.*sort.*;compare;{CALLS}',
           f'{START};[^;]*raise;.*;handler;{CALLS}', f'[^;[]+;[^;]+;thread_main;{CALLS}')
    assert 'cut short' not in result.stderr, result.stderr


@test
def a_library_that_is_mapped_later_and_the_dynamic_linker():
    library = str(HERE / 'libcallers.so')
    with started(PLAIN, 'run', '--format', 'json', LEAF, '--', CALLERS, library,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding='utf-8') as command:
        await_table(command, library)
        expect(stacks_in(command.communicate()[0]), f'{START};use_library;enter;.+;cho[^;]*;leaf;[^;]+')


def plugin_calls(line, order):
    result = run(PLAIN, 'run', '--format', 'json', line, '--', CALLERS,
                 *(str(HERE / f'plugin_{name}.so') for name in order))
    equal(len(set(re.findall(r'plugin at (\w+)', result.stderr))), 1)
    return result


@test
def libraries_that_take_turns_at_one_address_keep_their_names():
    order = ['one', 'two', 'two', 'one', 'two'] * 10
    result = plugin_calls(LEAF, order)
    calls = collections.Counter()
    for stack, count in stacks_in(result.stdout).items():
        calls[only_match(r'in_(\w+);leaf', stack)] += count
    equal(calls, {'one': 20, 'two': 30})
    assert 'replaced' not in result.stderr, result.stderr
    lines = plugin_calls('log syscalls:sys_enter_getppid show=ustack', order).stdout.splitlines()
    equal([only_match(r'"in_(\w+)"', line) for line in lines[:-1]], order)


@test
def a_lone_address_in_such_libraries_gets_a_warning():
    result = plugin_calls('count uprobe:libc:fprintf by=$arg3.usym', ['one', 'two'])
    assert "may have the later one's names" in result.stderr, result.stderr


@test
def programs_that_take_turns_in_one_process_keep_their_names():
    """Both have the same task name and, without randomization, the same addresses."""
    os.mkdir('renamed')
    run('objcopy', '--redefine-sym', 'outer=other', '--remove-section', '.note.gnu.build-id', CALLERS,
        'renamed/callers')
    result = run(PLAIN, 'run', '--format', 'json', LEAF, '--', 'setarch', '-R', CALLERS, 'plain', 'exec',
                 'renamed/callers', 'wait', 'plain', 'plain', input='')
    calls = collections.Counter()
    for stack, count in stacks_in(result.stdout).items():
        calls['outer' if ';outer;' in stack else 'other' if ';other;' in stack else 'cut'] += count
    equal((calls['outer'], calls['other'] + calls['cut']), (1, 2))


@test
def a_function_under_a_scope_keeps_its_caller():
    result = run(PLAIN, 'run', '--format', 'json', f'{LEAF} name=leaf',
                 f'scope uprobe:{CALLERS}:middle returns=kernel by=ustack name=scope', '--', CALLERS, 'plain')
    events = events_in(result.stdout)
    equal([stack[1:5] for stack in rows(events['leaf'])], [('leaf', 'middle', 'outer', 'main')])
    equal([stack[:3] for stack in rows(events['scope'])], [('middle', 'outer', 'main')])


@test
def samples_pass_through_the_vdso_and_waits_through_posix_spawn():
    lines = run(PLAIN, 'profile', '--format', 'folded', '--', CALLERS, 'clock').stdout.splitlines()
    assert any(re.match(f'callers;{START};read_clock;[^;]*clock_gettime[^;]*;[^;]*(vdso|clock_gettime)', line)
               for line in lines), lines
    assert not [line for line in lines if '[cut' in line and 'clock' in line], lines
    waits = run(PLAIN, 'profile', '--off-cpu', '--format', 'folded', '--', CALLERS, *['spawn'] * 5).stdout
    assert re.search(f'(?m)^callers;{START};spawn;.*;kernel_clone;', waits), waits


@test
def a_running_process_in_an_overlay_of_its_own():
    """As in a container. The same program runs outside too, from another inode."""
    for folder in 'lower', 'empty', 'root':
        os.mkdir(folder)
    shutil.copy(CALLERS, 'lower')
    shutil.copy(CALLERS, 'root')
    run('modprobe', 'overlay')
    inside = 'mount -t overlay -o lowerdir=lower:empty none root && exec root/callers wait plain'
    with started('root/callers', 'wait', stdin=subprocess.PIPE), \
            started('unshare', '-m', 'sh', '-c', inside, stdin=subprocess.PIPE) as contained:
        wait_for(lambda: 'callers' in pathlib.Path(f'/proc/{contained.pid}/maps').read_text(), 'its start')
        with started(PLAIN, 'run', '-a', '--format', 'json', f'{LEAF} if comm == callers', '--', 'sh', '-c',
                     'echo; read line', stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding='utf-8') as command:
            command.stdout.readline()
            contained.communicate()
            expect(stacks_in(command.communicate('\n')[0]), f'{START};{CALLS}')


@test
def a_table_without_room_gives_marked_stacks_and_the_reason():
    limit = (PARAMETERS / 'max_mb').read_text()
    shutil.copy(CALLERS, 'late')
    try:
        result = run(PLAIN, 'run', '--format', 'json', f'{LEAF} if comm == late', '--', 'sh', '-c',
                     f'echo 1 > {PARAMETERS}/max_mb; ./late plain')
    finally:
        (PARAMETERS / 'max_mb').write_text(limit)
    expect(stacks_in(result.stdout), r'\[cut: no_table\];.*leaf;[^;]*getppid')
    assert 'half of the module\'s max_mb' in result.stderr, result.stderr
    assert '100.0% of the user stacks were cut short' in result.stderr, result.stderr


@test
def a_log_has_whole_stacks_and_marks_the_others():
    lines = run(PLAIN, 'run', '--format', 'json', 'log syscalls:sys_enter_getppid show=ustack', '--',
                CALLERS, 'plain', 'deep', 'plain').stdout.splitlines()
    stacks = [';'.join(reversed(json.loads(line)['values']['ustack'])) for line in lines[:-1]]
    equal(len(stacks), 3)
    expect(stacks[::2], f'{START};{CALLS}')
    expect(stacks[1:2], rf'\[cut: too_deep\];(recurse;){{123}}{CALLS}')


@test
def inlined_functions_in_a_live_profile():
    stacks = run(PLAIN, 'profile', '--inline', '-e', 'syscalls:sys_enter_getppid', '--format', 'folded',
                 '--', CALLERS, 'plain').stdout
    assert ';outer;middle;outer_inlined (inlined);inner_inlined (inlined);leaf;' in stacks, stacks


@test
def report_gives_the_same_stacks_from_a_recording_by_perf():
    ways = CALLERS, 'plain', 'sort', 'signal', 'thread'
    live = run(PLAIN, 'run', '--format', 'json', LEAF, '--', *ways).stdout
    run('perf', 'record', '-o', 'perf.data', '--no-buildid', '--no-bpf-event', '--call-graph', 'dwarf,16384', '-e',
        'syscalls:sys_enter_getppid', '--', *ways)
    equal(stacks_in(run(PLAIN, 'report', '--format', 'json', LEAF).stdout), stacks_in(live))


@test
def tables_go_with_the_command():
    before = (PARAMETERS / 'used_bytes').read_text()
    run(PLAIN, 'run', LEAF, '--', CALLERS, 'plain')
    equal((PARAMETERS / 'used_bytes').read_text(), before)


main()
