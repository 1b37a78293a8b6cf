#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Every form that a recording can take gives the same samples, and damage is owned up to."""

import collections
import os
import pathlib
import pty
import random
import re
import signal
import struct
import subprocess

import perfdata as pd
from common import (PLAIN, SANITIZED, TEXT, TOP, ask, cputrace, equal, events_in, main, only,
                    refused, report, rows, run, started, test, tests, wait_for, write)

QUESTION = 'count demo:tick by=comm,number,label,cpu'


def ticks(count=300, sample_type=pd.USUAL | pd.RAW, **options):
    """A recording in three streams, and its rows for QUESTION."""
    tick = pd.Event('demo:tick', sample_type,
                    [('short number', 2, 1), ('__data_loc char[] label', 4, 0)])
    recording = pd.Recording(pd.Event(sample_type=sample_type & ~pd.RAW), tick, **options)
    recording.comm(7, 'seven')
    chance, wanted = random.Random(1), collections.Counter()
    for time in range(1, count + 1):
        number, label, cpu = chance.randrange(-2, 2), chance.choice(['a', 'bc']), time % 2
        recording.stream = 1 + cpu
        recording.sample(time, 7, cpu=cpu, event=1, values=[number, label.encode()])
        wanted['seven', number, label, cpu] += 1
    recording.sample(count + 1, 7)
    return recording, dict(wanted)


@test
def every_container_in_either_byte_order():
    for order in '<>':
        recording, wanted = ticks(order=order)
        for compress in 0, 81, 83:
            # Pieces of 37 bytes make inner records span compressed ones, and misalign the rest.
            equal(ask('-i', write(recording.file(compress, 37)), QUESTION), wanted)
            equal(ask('-i', write(recording.pipe(compress, 37)), QUESTION), wanted)
            folder = pathlib.Path(f'folder{order}{compress}')
            recording.directory(folder, compress, 37)
            equal(ask('-i', folder, QUESTION), wanted)


@test
def perf_accepts_what_these_tests_write():
    for order in '<>':
        for compress in 0, 81:
            write(ticks(order=order)[0].file(compress))
            script = run('perf', 'script', '-F', 'comm,event,time', '-i', 'perf.data').stdout
            equal(len(re.findall('seven .* demo:tick', script)), 300)


@test
def attrs_of_every_size():
    for size in 64, 96, 104, 112, 120, 128, 136, 144, 256:
        recording, wanted = ticks(20, attr_size=size)
        equal(ask('-i', write(recording.file()), QUESTION), wanted)


@test
def events_told_apart_by_the_older_id():
    recording, wanted = ticks(20, pd.USUAL & ~pd.IDENTIFIER | pd.ID | pd.ADDR | pd.STREAM_ID | pd.RAW)
    equal(ask('-i', write(recording.file()), QUESTION), wanted)
    write(ticks(20, pd.USUAL & ~pd.IDENTIFIER)[0].file())
    refused('report', saying='cannot be told apart')


@test
def big_endian_with_32_bit_longs():
    recording, wanted = ticks(20, order='>')
    content = bytearray(recording.file())
    content[72:80] = content[76:80] + content[72:76]
    equal(ask('-i', write(bytes(content)), QUESTION), wanted)


@test
def every_sample_type_bit():
    """The last fields are right only if all before them were measured right."""
    last = pd.USUAL | pd.CGROUP | pd.CODE_PAGE_SIZE
    everything = pd.WEIGHT_STRUCT - 1
    types = [last | 1 << bit for bit in range(25)] + [everything, everything ^ pd.WEIGHT | pd.WEIGHT_STRUCT]
    for order in '<>':
        for branch_type in 0, pd.BRANCH_HW_INDEX | pd.BRANCH_COUNTERS:
            events = [pd.Event(f'type{number}', sample_type, read_format=23, branch_type=branch_type)
                      for number, sample_type in enumerate(types)]
            recording = pd.Recording(*events, order=order)
            for number in range(len(events)):
                recording.sample(1, event=number, cgroup=1000 + number, chain=[1, 2], totals=[5])
            answers = report('-i', write(recording.file()), 'count * by=cgroup')
            equal([rows(event) for event in answers.values()],
                  [{1000 + number: 1} for number in range(len(events))])
            dump = cputrace('report', '-D').stdout
            equal(dump.count('code_page_size=8192'), len(events))
            equal(dump.count('weight=77 data_src=0xda7a transaction=0x6 phys_addr=0x9f5'), 2)


@test
def a_sample_of_a_group_stands_for_each_member():
    recording = pd.Recording(*(pd.Event(name, pd.USUAL | pd.READ, read_format=31) for name in 'ab'))
    for time, totals in enumerate([(10, 3), (25, 3), (45, 9)]):
        recording.sample(time, totals=totals)
    answers = report('-i', write(recording.file()), 'count * sum=period')
    equal([(event['count'], event['rows'][0]['values']['period']['sum'])
           for event in answers.values()], [(3, 45), (2, 9)])


@test
def unknown_records_and_features_are_skipped():
    recording, wanted = ticks(20)
    recording.stream = 0
    recording.more_features = {40: b'new', 200: bytes(100)}
    for kind in 30, 99, 2**32 - 1:
        recording.add(kind, b'\xff' * 24)
    recording.streams[0].append(recording.record(71, recording.words(40, 0, 0, 0, 0)) + b'\x09' * 40)
    for content in recording.file(), recording.pipe():
        result = cputrace('report', '--format', 'json', '-i', write(content), QUESTION)
        equal((rows(only(events_in(result.stdout))), result.stderr), (wanted, ''))
    assert re.search(r'UNKNOWN events: +3 ', cputrace('report', '--stats').stdout)


@test
def an_empty_feature_section_is_no_damage():
    """Perf writes one for the model of many arm64 CPUs."""
    recording = pd.Recording()
    recording.sample(1)
    for feature in *range(1, 24), *range(25, 40):
        recording.more_features = {feature: b''}
        for content in recording.file(), recording.pipe():
            result = run(PLAIN, 'report', '--format', 'json', '-i', write(content))
            equal((feature, only(events_in(result.stdout))['count'], result.stderr), (feature, 1, ''))
    recording.more_features = {8: b'', 9: recording.string('the id')}
    assert 'the id' in cputrace('report', '--header-only', '-i', write(recording.file())).stdout
    recording.more_features = {8: b'\x40'}
    assert 'damaged' in cputrace('report', '-i', write(recording.file())).stderr


@test
def threads_share_one_file_and_agree():
    recording = pd.Recording()
    recording.sample(1, 5)
    recording.sample(2, 6)
    recording.streams[0] *= 50001
    write(recording.file())
    for threads in '1', '3':
        equal(ask('-j', threads, 'count * by=pid'), {5: 50001, 6: 50001})


@test
def the_sample_cache_of_a_compressed_stream_keeps_every_field():
    recording = pd.Recording(pd.Event('one'), pd.Event('two'))
    chance, samples = random.Random(3), []
    for time in range(1, 12001):
        event, cpu = chance.randrange(2), chance.choice([0, 1, 300])
        pid, tid = chance.choice([-1, 0, 7, 2**31 - 1]), chance.choice([-1, 256, 70000])
        period = chance.getrandbits(chance.randrange(1, 50))
        recording.stream = 1 + time % 2
        recording.sample(time * 10**9, pid, chance.getrandbits(64), tid=tid, cpu=cpu,
                         period=period, event=event)
        samples.append((recording.events[event].name, (pid, tid, cpu), period))
    recording.directory(pathlib.Path('folder'), 81)
    for times, chosen in (',', samples), ('101,200', samples[100:200]):
        wanted = {'one': collections.Counter(), 'two': collections.Counter()}
        for name, key, period in chosen:
            wanted[name][key] += period
        for name, event in report('-i', 'folder', '--sort', 'pid,tid,cpu', '--time', times).items():
            equal(rows(event, lambda row: row['values']['period']['sum']), dict(wanted[name]))


@test
def a_stream_too_long_for_the_sample_cache_is_read_again():
    recording = pd.Recording()
    # These differ in nearly every byte, so their cache would take 114 MB.
    recording.sample(1, 1, 1, cpu=0)
    recording.sample(2**63, 2**30, 2**62, cpu=300, period=2**63)
    recording.streams[0] *= 1500000
    result = run('prlimit', '--data=150000000', PLAIN, 'report', '-j1', '--format', 'json',
                 '--sort', 'pid,count', '-i', write(recording.file(81)))
    equal(rows(only(events_in(result.stdout))), {1: 1500000, 2**30: 1500000})


@test
def directories_by_either_name_and_with_strays():
    recording, wanted = ticks(20)
    recording.directory(pathlib.Path('folder'))
    os.rename('folder/data.2', 'folder/data.17')
    write(b'', 'folder/data.3')
    write(pathlib.Path('folder/data.1').read_bytes(), 'folder/data.bak')
    equal(ask('-i', 'folder', QUESTION), wanted)
    equal(ask('-i', 'folder/data', QUESTION), wanted)
    refused('report', '-i', '.', saying='no file named data')


@test
def standard_input_takes_both_formats():
    recording, wanted = ticks(20)
    for content in recording.pipe(81), recording.file():
        result = run(SANITIZED, 'report', '-i', '-', '--format', 'json', QUESTION, input=content,
                     encoding=None)
        equal(rows(only(events_in(result.stdout))), wanted)
    with started('yes', stdout=subprocess.PIPE) as endless:
        refused('report', '-i', '-', stdin=endless.stdout, saying='not a perf recording')


@test
def ctrl_c_is_left_to_the_perf_that_feeds_us():
    recording, wanted = ticks(20)
    with started(PLAIN, 'report', '-i', '-', '--format', 'json', QUESTION, stdin=subprocess.PIPE,
                 stdout=subprocess.PIPE) as process:
        status = pathlib.Path(f'/proc/{process.pid}/status')
        wait_for(lambda: int(re.search(r'SigCgt:\t(\w+)', status.read_text())[1], 16) & 2, 'a handler')
        process.send_signal(signal.SIGINT)
        equal(rows(only(events_in(process.communicate(recording.pipe())[0]))), wanted)


@test
def a_killed_perf_leaves_its_records():
    write(ticks(20)[0].killed())
    result = cputrace('report', '--format', 'json')
    assert 'unfinished' in result.stderr
    equal({name: event['count'] for name, event in events_in(result.stdout).items()},
          {'cpu-clock': 1, 'tracepoint:id301': 20})
    refused('report', 'count tracepoint:* by=number', saying='no fields in this recording')


@test
def a_file_cut_at_any_byte_gives_the_samples_before_the_cut():
    recording = pd.Recording()
    for time in range(3):
        recording.sample(time)
    size = len(recording.streams[0][0])
    for content in recording.file(), recording.pipe():
        first = content.index(recording.streams[0][0])
        for length in [*range(0, first, 13), *range(first, first + 3 * size + 20),
                       *range(first + 3 * size, len(content), 31)]:
            if length >= len(content):
                continue
            result = run(PLAIN, 'report', '--format', 'json', '-i', write(content[:length]), status=None)
            if length < first and result.returncode:
                equal(result.returncode, 1)
                assert re.search('empty|too short|cut off|damaged header', result.stderr), result.stderr
                continue
            equal(only(events_in(result.stdout))['count'], min(max(length - first, 0) // size, 3))
            # A pipe that ends between two records looks whole.
            whole = content[8] == 16 and (length <= first or (length - first) % size == 0)
            assert whole or 'truncated' in result.stderr, (length, result.stderr)


@test
def damage_inside_ends_the_reading_with_a_warning():
    recording, _ = ticks(20)
    recording.streams[2].insert(0, struct.pack('<IHH', 9, 0, 4))
    for content, count in (recording.file(), 10), (recording.pipe(81), 10):
        result = cputrace('report', '--format', 'json', '-i', write(content), 'count demo:tick')
        equal(only(events_in(result.stdout))['count'], count)
        assert 'impossible size' in result.stderr
    assert 'corrupt' in cputrace('report', '-i', write(content.replace(b'\x28\xb5\x2f\xfd', b'junk'))).stderr
    recording = pd.Recording()
    recording.add(81, b'\x28\xb5\x2f\xfd\x00\x90')  # the start of a frame with a window of 256 MB
    assert 'limit of 128 MB' in cputrace('report', '-i', write(recording.file())).stderr

    recording = pd.Recording(pd.Event(sample_type=pd.USUAL | pd.CALLCHAIN))
    recording.sample(1, chain=[1])
    recording.add(9, recording.streams[0][0][8:-16] + recording.words(2**61, 1))
    for compress in 0, 81:
        result = cputrace('report', '--format', 'json', '-i', write(recording.file(compress)))
        equal(only(events_in(result.stdout))['count'], 1)
        assert 'left out 1 samples' in result.stderr


@test
def no_size_in_a_header_is_believed():
    content = ticks(5)[0].file()
    data_end = sum(struct.unpack_from('<QQ', content, 40))
    for at in [*range(8, 104, 8), 248, 256, *range(data_end, data_end + 112, 8)]:
        for size in 2**31, 2**64 - 1:
            write(content[:at] + struct.pack('<Q', size) + content[at + 8:])
            result = run('prlimit', '--data=100000000', PLAIN, 'report', '-j1', status=None)
            assert result.returncode in (0, 1) and 'memory' not in result.stderr, (at, result.stderr)


@test
def damaged_tracepoint_formats_do_not_crash_us():
    content = ticks(5)[0].file()
    start, chance = content.index(b'name: tick'), random.Random(2)
    for _ in range(60):
        broken = bytearray(content)
        for _ in range(3):
            broken[start + chance.randrange(480)] = chance.choice(b'[](){};:"*/0- \n\0')
        result = run(PLAIN, 'report', '-i', write(bytes(broken)), QUESTION, status=None)
        assert result.returncode in (0, 1), result.stderr
    # This overflows the stack of libtraceevent 1.7.
    recording, _ = ticks(5)
    recording.events[1].print_fmt = '"%s", ' + '(' * 200000
    result = cputrace('report', '-i', write(recording.file()), 'count demo:tick')
    assert re.search(r'demo:tick +5\n', result.stdout)


@test
def what_is_no_recording_is_refused_by_name():
    for content, saying in ((b'', 'is empty'), (b'PERF', 'too short'), (b'PERFILE2', 'cut off'),
                            (b'some text, and more\n', 'not a perf recording'),
                            (b'PERFFILE' + bytes(100), 'perf 3.3'),
                            (b'\x1f\x8b' + bytes(100), 'unpack it'),
                            (b'PERFILE2' + bytes(200), 'damaged header')):
        refused('report', '-i', write(content), saying=saying)
    refused('report', '-i', 'absent', saying='perf record')


@test
def names_in_messages_cannot_drive_a_terminal():
    recording = pd.Recording(pd.Event('bad\x1b[2J\nname'))
    recording.sample(1)
    write(recording.file())
    for arguments in ['count absent'], ['count * by=stack'], ['-i', 'bad\x1b[2J\nname']:
        refused('report', *arguments, saying='bad\\x1b[2J\\x0aname')


@test
def text_files_that_never_end_are_not_read_for_ever():
    recording = pd.Recording()
    recording.kernel(TEXT, 4096)
    recording.sample(1, ip=TEXT)
    write(recording.file())
    for option, saying in ('-f', 'is not text'), ('--kallsyms', 'has no symbols'):
        result = run('prlimit', '--data=100000000', PLAIN, 'report', '-j1', option, '/dev/zero',
                     status=None)
        assert saying in result.stderr, result.stderr


@test
def the_recording_is_not_written_over():
    content = ticks(5)[0].file()
    refused('report', '-o', write(content), saying='would replace')
    equal(pathlib.Path('perf.data').read_bytes(), content)


@test
def losses_are_reported_once():
    recording, _ = ticks(20)
    recording.sideband(2, recording.words(101, 30), 5, event=1)
    for _ in range(2):
        result = cputrace('report', '--format', 'json', '-i', write(recording.file()))
        equal([event['missed'] for event in events_in(result.stdout).values()], [0, 30])
        assert 'lost 30 samples' in result.stderr
        recording.sideband(13, recording.words(30), 0, event=1)


@test
def header_stats_and_raw_records():
    recording, _ = ticks(20)
    recording.hostname = 'far\x1b[2Jaway'
    write(recording.file())
    header = cputrace('report', '--header-only').stdout
    for fact in 'hostname     : far\\x1b[2Jaway', 'cmdline      : perf record', 'demo:tick, type 2':
        assert fact in header, header
    assert cputrace('report', '--header').stdout.startswith(header + '# cpu-clock: 1 samples')
    equal(len(report('--header')), 2)
    counted = re.compile(r'(TOTAL|COMM|SAMPLE) events: +(\d+)')
    equal(counted.findall(cputrace('report', '--stats').stdout),
          counted.findall(run('perf', 'report', '--stats').stdout)[:3])
    places = re.compile(r'(0x\w+) (\[0x\w+\]): (PERF_RECORD_[A-Z]+)')
    equal(sorted(places.findall(cputrace('report', '-D').stdout)),
          sorted(places.findall(run('perf', 'report', '-D', '-i', 'perf.data').stdout)))


@test
def a_progress_bar_shows_on_a_terminal_only():
    write(ticks(20)[0].file())
    equal(cputrace('report').stderr, '')
    master, slave = pty.openpty()
    subprocess.run([PLAIN, 'report'], stdout=subprocess.DEVNULL, stderr=slave, check=True,
                   env=os.environ | {'TERM': 'xterm'})
    os.write(slave, b'end')
    shown = b''
    while not shown.endswith(b'end'):
        shown += os.read(master, 1000)
    assert re.search(rb'Counting \[[# ]{30}\] +\d+%', shown) and shown.endswith(b'\r\x1b[Kend'), shown


SAMPLES = pathlib.Path(os.environ.get('CPUTRACE_SAMPLES', TOP.parent / 'shared/samples'))


def recordings_of_newer_perfs():
    """From the fixtures of mstange/linux-perf-data. The counts are those of perf script."""
    for name, count in (('sleep', 7), ('sleep.compressed', 8), ('sleep.compressed2', 7),
                        ('sleep.compressed.pipe', 8), ('fibo.compressed2.pipe', 547)):
        result = cputrace('report', '--format', 'json', '-i', SAMPLES / f'{name}.data')
        equal(only(events_in(result.stdout))['count'], count)
        assert not re.search('damaged|malformed', result.stderr), result.stderr


if SAMPLES.is_dir():
    tests.append(recordings_of_newer_perfs)
else:
    def absent():
        pass
    absent.__name__ = 'recordings_of_newer_perfs # SKIP set CPUTRACE_SAMPLES to their folder'
    tests.append(absent)

main()
