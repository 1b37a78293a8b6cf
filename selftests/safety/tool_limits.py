#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""The limits of the command and the library: each is reached, and passed by one."""

import contextlib
import ctypes
import json
import os
import pathlib
import re
import socket
import sys

SELFTESTS = pathlib.Path(__file__).resolve().parents[1]
sys.path.append(str(SELFTESTS / 'report'))

import perfdata
from harness import PATIENCE, PLAIN, TOP, equal, main, run, test


@test
def each_pointer_in_a_chain_is_one_dereference():
    """So the limit is the module's, which value_limits.c reaches and passes."""
    run('cc', '-g', '-xc', '-', '-o', 'kernel.btf',
        input='struct task_struct { struct task_struct *next; int pid; } task; int main() {}')
    run('pahole', '--btf_encode', 'kernel.btf')

    def send(pointers, status):
        typed = f'$current{"->next" * (pointers - 1)}->pid'
        return run(PLAIN, 'ctl', '--dry-run', f'count a:b by={typed}',
                   env=os.environ | {'CPUTRACE_BTF': 'kernel.btf'}, status=status)

    equal(send(8, 0).stdout, f'count a:b by=+8({"+0(" * 7}$current{")" * 8}:s32'
                             f' as "$current{"->next" * 7}->pid"\n')
    equal('deeper than the limit of 8' in send(9, 1).stderr, True)


def report_with_window(bits):
    recording = perfdata.Recording(perfdata.Event())
    for time in range(1, 6):
        recording.sample(time, 7)
    # From a pipe, zstd cannot know that a smaller window would do.
    packed = run('zstd', f'--zstd=wlog={bits}', '--no-check', '-c',
                 input=b''.join(recording.all_records()), encoding=None).stdout
    equal(packed[5], bits - 10 << 3)
    pathlib.Path('perf.data').write_bytes(
        recording.framed(recording.record(81, packed), recording.features(81)))
    return run(PLAIN, 'report', '--format', 'json', 'count *', status=None)


@test
def the_window_of_a_zstd_stream():
    result = report_with_window(27)
    equal((result.returncode, result.stderr), (0, ''))
    equal(json.loads(result.stdout)['events'][0]['count'], 5)
    result = report_with_window(28)
    assert 'compress' in result.stderr, result.stderr
    equal(sum(event['count'] for event in json.loads(result.stdout)['events']), 0)


@contextlib.contextmanager
def listening():
    """Have this process listen, and give a function that connects to it."""
    library = ctypes.CDLL(str(TOP / 'build/tools/lib/libcputrace.so'))
    equal(library.cputrace_listen(), 0)
    (name,) = re.findall(rf'@(cputrace/{os.getpid()}/\w+)', pathlib.Path('/proc/net/unix').read_text())
    with contextlib.ExitStack() as stack:
        def connect():
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect('\0' + name)
            client.settimeout(PATIENCE)
            return client
        stack.callback(library.cputrace_unlisten)
        yield connect


def answer(client, line):
    client.sendall(line + b'\n')
    return client.makefile('rb').readline()


@test
def clients_of_a_program():
    for count, displaced in (16, 0), (17, 1):
        with listening() as connect:
            clients = [connect() for _ in range(count)]
            # Clients are accepted in order, so all have been once the last is served.
            equal(answer(clients.pop(), b'stop'), b'ok 0\n')
            for client in clients[displaced:]:
                equal(answer(client, b'stop'), b'ok 0\n')
            for client in clients[:displaced]:
                equal(client.recv(1, socket.MSG_DONTWAIT), b'')


@test
def bytes_in_a_command_to_a_program():
    with listening() as connect:
        equal(answer(connect(), b'stop'.ljust(4096)), b'ok 0\n')
        assert b'longer than 4096' in answer(connect(), b'stop'.ljust(4097))


main()
