#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""log over recordings whose records are worked out here."""

import json
import random
import signal
import subprocess

import perfdata as pd
from common import SANITIZED, TEXT, cputrace, equal, events_in, main, refused, started, test, write

TRACED = pd.USUAL | pd.RAW


def logged(*arguments):
    """The records, and the events of the last line."""
    *lines, last = cputrace('report', '--format', 'json', *arguments).stdout.splitlines()
    return [json.loads(line) for line in lines], events_in(last)


def many(count, path='perf.data', times=None):
    recording = pd.Recording(pd.Event('demo:io', TRACED, [('int n', 4, 1), ('char text[8]', 8, 1)]))
    for time in times or range(1, count + 1):
        recording.sample(time, cpu=time % 4, values=[time, str(time).encode()])
    write(recording.file(), path)


@test
def samples_of_several_files_come_in_time_order():
    times = list(range(1, 20001))
    random.Random(2).shuffle(times)
    many(0, 'a', times[:15000])
    many(0, 'b', times[15000:])
    records, events = logged('-i', 'a', '-i', 'b', 'log demo:io show=n*2 as twice,text if n % 10',
                             'count demo:io name=all')
    equal(records, [{'event': 'demo:io', 'timestamp': n, 'cpu': n % 4,
                     'values': {'twice': 2 * n, 'text': str(n)}} for n in range(1, 20001) if n % 10])
    log = events['demo:io']
    equal((log['kind'], log['count'], log['filtered'], log['rows'], 'by' in log, events['all']['count']),
          ('log', 18000, 2000, [], False, 20000))
    equal([(column['name'], column['role']) for column in log['columns']], [('twice', 'show'), ('text', 'show')])


@test
def values_are_spelled_as_keys_are():
    recording = pd.Recording(pd.Event('demo:all', TRACED, [
        ('long ret', 8, 1), ('void * where', 8, 0), ('__u8 address[4]', 4, 0), ('int sig', 4, 1), ('long cut', 8, 1)]))
    recording.kernel(TEXT, 0x1000)
    recording.comm(5, 'dd')
    recording.sample(9, 5, values=[-2, TEXT + 0x110, bytes([10, 0, 0, 1]), 9])
    write(recording.file())
    write(f'{TEXT:x} T _text\n{TEXT + 0x100:x} t target\n{TEXT + 0x200:x} t end\n', 'kallsyms')
    wanted = {'comm': 'dd', 'pid': 5, 'tid': 5, 'ret': 'ENOENT', 'where': hex(TEXT + 0x110), 'where.sym': 'target',
              'address.ip': '10.0.0.1', 'sig': 'SIGKILL', 'sig.log2': 16, 'ret/0': '(fault)'}
    line = ('--kallsyms', 'kallsyms', 'log demo:all show=' + ','.join(wanted))
    equal(logged(*line)[0][0]['values'], wanted)
    equal(logged('-n', *line)[0][0]['values'], wanted | {'ret': -2, 'sig': 9})


@test
def a_scope_is_logged_when_it_ends():
    recording = pd.Recording(pd.Event('demo:in', TRACED, [('int size', 4, 1)]),
                             pd.Event('demo:out', TRACED, [('int done', 4, 1)]))
    for time, pid, event, value in ((1, 7, 0, 10), (2, 8, 0, 20), (4, 8, 1, 19), (9, 7, 1, 5), (10, 7, 0, 30)):
        recording.sample(3 * 10**9 + time * 1000, pid, event=event, values=[value])
    write(recording.file())
    line = 'log demo:in..demo:out show=pid,size,end.done,time_ns'
    equal([text.split() for text in cputrace('report', line).stdout.splitlines()],
          [['TIME', 'pid', 'size', 'end.done', 'time_ns'],
           ['3.000004', '8', '20', '19', '2.00us'], ['3.000009', '7', '10', '5', '8.00us']])
    equal(cputrace('report', '--format=csv', line + ' name=slow if time_ns > 5us').stdout.splitlines(),
          ['event,cpu,timestamp,pid,size,end.done,time_ns,lost', '"slow",0,3000009000,7,10,5,8000,'])
    (event,) = logged(line)[1].values()
    equal((event['count'], event['open']), (2, 1))


@test
def a_reader_that_leaves_ends_the_report():
    many(30000)
    with started(SANITIZED, 'report', 'log demo:io show=n', stdout=subprocess.PIPE,
                 stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        equal((process.wait(), process.stderr.read()), (-signal.SIGPIPE, b''))


@test
def refusals():
    recording = pd.Recording(pd.Event('demo:io', TRACED & ~pd.TIME, [('int n', 4, 1)]))
    recording.sample(1, values=[1])
    write(recording.file())
    refused('report', 'log demo:io show=n', saying='have no times')
    refused('report', 'log demo:io show=n', '-o', 'out.svg', saying='text, json or csv')


main()
