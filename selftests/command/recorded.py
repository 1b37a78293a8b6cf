#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A value means in a recording what it means to the module."""

import pathlib
import sys

sys.path.append(str(pathlib.Path(__file__).resolve().parent.parent / 'report'))

import perfdata as pd  # noqa: E402
from common import ask, cputrace, equal, main, only, refused, report, test, write  # noqa: E402


def tracepoint(name, *fields):
    return pd.Event(name, pd.USUAL | pd.RAW, fields)


@test
def network_order():
    port, address = (8080).to_bytes(2, 'big'), bytes([10, 0, 0, 1])
    for order in '<>':
        recording = pd.Recording(tracepoint('demo:net', ('__be16 port', 2, 0), ('u16 plain', 2, 0),
                                            ('__be32 address', 4, 0)), order=order)
        recording.sample(1, values=[port, port, address])
        write(recording.file())
        equal(ask('count * by=port,plain:be16,address.ip,address.hex,address:be32.ip '
                  'if port == 8080'), {(8080, 8080, '10.0.0.1', '0xa000001', '10.0.0.1'): 1})


@test
def a_dollar_in_a_string_is_text():
    recording = pd.Recording(pd.Event())
    recording.comm(5, '$foo->bar')
    recording.comm(6, '$foo')
    for pid in 5, 6, 6:
        recording.sample(1, pid)
    write(recording.file())
    equal(ask('count * by=pid if comm == "$foo"'), {6: 2})
    equal(ask('count * by=pid if comm == $foo # $bar'), {6: 2})
    equal(ask("count * by=pid if comm == '$foo->bar'"), {5: 1})
    equal(list(report('count cpu-clock name=$foo')), ['$foo'])
    refused('report', 'count * by=$foo if comm == "$foo"', saying='no arguments by name')


@test
def strings_that_cannot_match_get_a_warning():
    write(pd.Recording(tracepoint('demo:disk', ('char name[8]', 8, 1))).file())
    for text, saying in {'comm == systemd-journald': 'at most 15', 'name == nvme10n1': 'at most 7',
                         'name == \u201csda\u201d': 'curly quote'}.items():
        equal(cputrace('report', f'count * if {text}').stderr.count(saying), 1)
    equal(cputrace('report', 'count * if name == nvme0n1').stderr.count('too long'), 0)


@test
def block_latency_pairs_a_flush():
    fields = [('dev_t dev', 4, 0), ('int unused', 4, 1), ('sector_t sector', 8, 0)]
    recording = pd.Recording(tracepoint('block:block_rq_issue', *fields),
                             tracepoint('block:block_rq_complete', *fields))
    for time, event, dev, sector in [(10, 0, 1, 0), (11, 0, 2, 0), (12, 0, 1, 8),
                                     (20, 1, 1, 2**64 - 1), (41, 1, 2, 0), (112, 1, 1, 8)]:
        recording.sample(time, event=event, values=[dev, 0, sector])
    write(recording.file())
    event = only(report('block-latency'))
    equal({row['key']['dev']: (row['count'], row['values']['time_ns']['sum'])
           for row in event['rows']}, {'0:1': (2, 110), '0:2': (1, 30)})


main()
