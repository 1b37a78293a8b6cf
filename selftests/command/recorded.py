#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""A value means in a recording what it means to the module."""

import pathlib
import sys

sys.path.append(str(pathlib.Path(__file__).resolve().parent.parent / 'report'))

import perfdata as pd  # noqa: E402
from common import (Binary, ask, cputrace, equal, main, only, refused, report, test,  # noqa: E402
                    write)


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
def socket_addresses_and_networks():
    port = (8080).to_bytes(2, 'big')
    for order, byteorder in ('<', 'little'), ('>', 'big'):
        recording = pd.Recording(tracepoint('demo:net', ('__u8 peer[28]', 28, 0),
                                            ('__be32 address', 4, 0)), order=order)
        for family, rest in ((2, bytes([10, 1, 2, 3])), (10, bytes(4) + b'\xfe\x80' + bytes(14)),
                             (10, bytes(14) + b'\xff\xff' + bytes([10, 9, 9, 9])), (1, b'')):
            sockaddr = family.to_bytes(2, byteorder) + port + rest
            recording.sample(1, values=[sockaddr.ljust(28, b'\0'), bytes([192, 168, family, 1])])
        write(recording.file())
        equal(ask('count * by=peer.ip,peer.port'),
              {('10.1.2.3', 8080): 1, ('fe80::', 8080): 1, ('::ffff:10.9.9.9', 8080): 1,
               ('(AF_UNIX)', '(fault)'): 1})
        equal(ask('count * by=peer.ip if peer.ip == 10.0.0.0/8'),
              {'10.1.2.3': 1, '::ffff:10.9.9.9': 1})
        equal(ask('count * by=peer.ip if peer.ip == fe80::/10 || address.ip == 192.168.0.0/23'),
              {'fe80::': 1, '(AF_UNIX)': 1})


@test
def constants_and_bit_fields():
    recording = pd.Recording(tracepoint('demo:exit', ('int code', 4, 1)))
    for code in 7, 768, 139, 1 << 20:
        recording.sample(1, values=[code])
    write(recording.file())
    equal(ask('count * by=code.status'),
          {'SIGBUS': 1, 'exit 3': 1, 'SIGSEGV (core)': 1, 1 << 20: 1})
    equal(ask('count * by=code.cap,code.enum=TCP_,(code + 1).cap if code == CAP_SETUID'),
          {('CAP_SETUID', 'TCP_CLOSE', 'CAP_SETPCAP'): 1})
    equal(ask('count * by=code:b2@8/32,code:sb2@8/32 if code == 768'), {(3, -1): 1})


@test
def user_functions():
    program = Binary(pathlib.Path(__file__).resolve().parent / 'workload')
    recording = pd.Recording(tracepoint('demo:start', ('unsigned long routine', 8, 0)))
    program.map(recording, 7, build_id=program.build_id)
    for pid in 7, 8:
        recording.sample(1, pid, values=[program.at('thread_main')])
    write(recording.file())
    equal(ask('count * by=routine.usym'),
          {'thread_main': 1, f"{program.at('thread_main'):#x} [pid 8]": 1})


@test
def what_a_recording_lacks_is_refused():
    recording = pd.Recording(tracepoint('demo:call', ('int fd', 4, 1), ('struct sockaddr * to', 8, 0)))
    recording.sample(1, values=[1, 2])
    write(recording.file())
    for value, reason in {'argv': 'arguments', 'fd.path': 'without their paths', '@jiffies': 'variables',
                          'to.ip': 'no memory', 'to->sa_family': 'no memory', 'to:strings': 'no memory',
                          'to:bytes(4)': 'no memory', '((int *)to)[0]': 'no memory',
                          'cgroup.depth=1': 'without their paths',
                          'fd.enum=pid_type': 'no enums'}.items():
        refused('report', f'count * by={value}', saying=reason)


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
