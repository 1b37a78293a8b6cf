#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Addresses get the names that binutils give them, or none: never those of another build."""

import os
import pathlib
import re
import shutil

import perfdata as pd
from common import (BASE, HERE, METHOD, SPINNER, TEXT, WORKLOAD, Binary, ask, cputrace, equal,
                    events_in, main, only, refused, rows, run, test, write)

PROGRAM = Binary(WORKLOAD)
LIBRARY = Binary(SPINNER, HERE / 'libspinner.debug')
MODULE = 0xFFFFFFFFC0000000


def named(*arguments):
    """The functions, and the warnings."""
    result = cputrace('report', '--format', 'json', 'count * by=func', *arguments)
    return rows(only(events_in(result.stdout))), result.stderr


def record_in(binary, function, path=None, host='elsewhere', **identity):
    recording = pd.Recording()
    recording.hostname = host
    binary.map(recording, 1, path=path, **identity)
    recording.sample(1, 1, binary.at(function))
    write(recording.file())
    return recording


def build(name, function, *flags):
    write(f'void {function}(void) {{}}\nint main(void) {{ return 0; }}\n', 'source.c')
    run('gcc', 'source.c', '-o', name, *flags)
    return Binary(name)


def place(source, folder, name):
    os.makedirs(folder, exist_ok=True)
    shutil.copy(source, f'{folder}/{name}')


def id_path(build_id):
    return f'.build-id/{build_id.hex()[:2]}/{build_id.hex()[2:]}'


@test
def executables_with_and_without_pie():
    for flags in ['-pie', '-fPIE'], ['-no-pie'], ['-static']:
        binary = build('program', 'wanted', *flags)
        record_in(binary, 'wanted', build_id=binary.build_id)
        equal(named(), ({'wanted': 1}, ''))


@test
def rust_names():
    for mangled in '_ZN4core3fmt5write17h0123456789abcdefE', '_RNvNtCs1234_4core3fmt5write':
        binary = build('program', mangled)
        binary.offsets['it'] = next(at for name, at in binary.offsets.items() if 'fmt' in name)
        record_in(binary, 'it', build_id=binary.build_id)
        equal(named(), ({'core::fmt::write': 1}, ''))


@test
def debug_files_by_link_and_by_build_id():
    record_in(LIBRARY, METHOD, build_id=LIBRARY.build_id)
    equal(named(), ({METHOD: 1}, ''))
    record_in(LIBRARY, METHOD, '/opt/lib.so', build_id=LIBRARY.build_id)
    folder, _, rest = id_path(LIBRARY.build_id).rpartition('/')
    for number, (where, name) in enumerate([('opt/.debug', 'libspinner.debug'),
                                            ('usr/lib/debug/opt', 'libspinner.debug'),
                                            (f'usr/lib/debug/{folder}', f'{rest}.debug')]):
        place(SPINNER, f'{number}/opt', 'lib.so')
        place(WORKLOAD, f'{number}/{where}', name)
        equal(named('--symfs', str(number))[0], {f'lib.so+{LIBRARY.offsets[METHOD]:#x}': 1})
        place(HERE / 'libspinner.debug', f'{number}/{where}', name)
        equal(named('--symfs', str(number)), ({METHOD: 1}, ''))


@test
def a_debug_link_without_a_build_id_goes_by_its_checksum():
    other = build('other', 'unwanted', '-Wl,--build-id=none')
    binary = build('program', 'wanted', '-Wl,--build-id=none')
    run('objcopy', '--only-keep-debug', 'program', 'program.debug')
    run('objcopy', '--strip-all', '--add-gnu-debuglink=program.debug', 'program')
    record_in(binary, 'wanted')
    equal(named()[0], {'wanted': 1})
    run('objcopy', '--only-keep-debug', other.path, 'program.debug')
    assert re.fullmatch(r'program\+0x\w+', *named()[0])


@test
def another_build_gives_a_warning_and_addresses_until_the_cache_has_the_right_one():
    binary = build('program', 'wanted')
    os.rename('program', 'kept')
    build('program', 'unwanted')
    in_header = record_in(binary, 'wanted')
    in_header.build_ids = [(binary.path, binary.build_id, pd.USER)]
    in_mapping = record_in(binary, 'wanted', build_id=binary.build_id)
    place('kept', f'cache/{id_path(binary.build_id)}', 'elf')
    for content in in_header.file(), in_header.pipe(), in_mapping.file():
        functions, warning = named('-i', write(content))
        equal(functions, {f'program+{binary.offsets["wanted"] + 1:#x}': 1})
        assert 'does not match the build id' in warning
        equal(named('--buildid-dir', 'cache'), ({'wanted': 1}, ''))


@test
def the_cache_that_perf_makes():
    binary = build('program', 'wanted')
    record_in(binary, 'wanted', build_id=binary.build_id)
    home = os.environ | {'HOME': os.getcwd()}
    run('perf', 'buildid-cache', '--add', binary.path, env=home)
    os.remove('program')
    assert 'is missing' in named()[1]
    assert 'wanted' in cputrace('report', env=home).stdout


@test
def without_a_build_id_other_signs_are_heeded():
    binary = build('program', 'wanted')
    record_in(binary, 'wanted', inode=5)
    functions, warning = named()
    assert functions == {'wanted': 1} and 'taken on trust' in warning

    record_in(binary, 'wanted', host=os.uname().nodename, inode=5)
    equal(named(), ({'wanted': 1}, ''))
    os.utime('perf.data', (1e9, 1e9))
    functions, warning = named()
    assert 'wanted' not in functions and 'newer than the recording' in warning
    equal(named('--symfs', '/'), ({'wanted': 1}, ''))

    binary.size += 0x3000
    record_in(binary, 'wanted', inode=5)
    functions, warning = named()
    assert 'wanted' not in functions and 'does not match the size' in warning


@test
def paths_that_are_no_binaries_are_not_waited_for():
    os.mkfifo('fifo')
    write(pathlib.Path(WORKLOAD).read_bytes()[:3000], 'cut')
    for path in 'fifo', 'cut', '.', 'perf.data':
        record_in(PROGRAM, 'heavy', os.path.abspath(path))
        assert 'heavy' not in named()[0]


@test
def stubs_of_library_calls():
    recording = pd.Recording()
    PROGRAM.map(recording, 1, build_id=PROGRAM.build_id)
    stubs = re.findall(r'(?m)^(\w+) <(\w+@plt)>:', run('objdump', '-d', WORKLOAD).stdout)
    for address, _ in stubs:
        recording.sample(1, 1, BASE + int(address, 16))
    assert len(stubs) > 10
    equal(named('-i', write(recording.file()))[0], {name: 1 for _, name in stubs})


@test
def mappings_and_names_follow_time_across_files():
    """Every change is in a later file than the samples that depend on it."""
    recording = pd.Recording()
    recording.stream = 1
    for time, pid, tid, address in [
            (15, 1, 1, PROGRAM.at('heavy')), (25, 2, 2, PROGRAM.at('light')),
            (35, 1, 3, PROGRAM.at('nap')), (45, 2, 2, LIBRARY.at(METHOD)),
            (55, 1, 3, LIBRARY.at('library_spin')), (65, 2, 2, PROGRAM.at('main')),
            (75, 4, 4, PROGRAM.at('heavy')), (5, 1, 1, PROGRAM.at('heavy'))]:
        recording.sample(time, pid, address, tid=tid)
    recording.stream = 2
    recording.fork(2, 5, 60)
    LIBRARY.map(recording, 1, 50)
    recording.comm(2, 'after exec', 40, is_exec=True)
    LIBRARY.map(recording, 2, 41)
    recording.stream = 3
    recording.comm(1, 'parent')
    PROGRAM.map(recording, 1, 10)
    recording.fork(5, 1, 19)
    recording.fork(2, 1, 20)
    recording.fork(1, 1, 30, tid=3)
    recording.comm(1, 'thread', 50, tid=3)
    recording.directory(pathlib.Path('folder'))
    equal(list(ask('-i', 'folder', 'count * by=timestamp,comm,func')), [
        (5, 'parent', '[unknown]'), (15, 'parent', 'heavy'), (25, 'parent', 'light'),
        (35, 'parent', 'nap'), (45, 'after exec', METHOD), (55, 'thread', 'library_spin'),
        (65, 'parent', 'main'), (75, ':4', '[unknown]')])


@test
def without_times_the_order_in_the_file_decides():
    recording = pd.Recording(pd.Event(sample_type=pd.IP | pd.TID))
    for name in 'first', 'second':
        recording.comm(1, name)
        recording.sample(0)
    equal(ask('-i', write(recording.file()), '-s', 'comm'), {'first': 1, 'second': 1})


@test
def code_of_a_jit_compiler():
    recording = pd.Recording()
    recording.mmap(77, '//anon', 0x7000, 0x1000, 0x7000)
    for address in 0x7001, 0x7101, 0x7201:
        recording.sample(1, 77, address)
    os.makedirs('root/tmp')
    write('\ufeff7000 10 old code\r\n\nnonsense\n0x7100\t0x10\tLx;::run(int)\n7000 20 new code',
          'root/tmp/perf-77.map')
    equal(named('-i', write(recording.file()), '--symfs', 'root')[0],
          {'new code': 1, 'Lx;::run(int)': 1, '0x7201': 1})


def record_kernel(text):
    recording = pd.Recording()
    recording.build_ids = [('[kernel.kallsyms]', bytes(range(20)), pd.KERNEL)]
    recording.kernel(text, 0x1000)
    recording.kernel(MODULE, 0x1000, '/lib/modules/0/snd-pcm.ko.xz')
    recording.sideband(17, recording.pack('QIHH', MODULE + 0x5000, 64, 1, 0) + pd.text('bpf_prog_1'), 0)
    for address in text + 0x110, MODULE + 0x10, MODULE + 0x5001:
        recording.sample(1, 1, address)
    write(recording.file())
    return recording


def kallsyms(module=MODULE):
    return (f'{TEXT:x} T _text\n{TEXT + 0x100:x} t first\n{TEXT + 0x100:x} T last\n'
            f'{TEXT + 0x200:x} T next\n{module:x} t play\t[snd_pcm]\n')


@test
def kernel_symbols_and_kaslr():
    wanted = {'first': 1, 'play [snd_pcm]': 1, 'bpf_prog_1': 1}
    for text in TEXT, TEXT + 0x1200000:
        recording = record_kernel(text)
        for content in (kallsyms(), kallsyms().replace('\n', '\r'),
                        '\ufeff' + kallsyms().replace('\n', '\r\n\r\n').replace(' ', '\t')):
            equal(named('--kallsyms', write(content, 'kallsyms')), (wanted, ''))
    assert '[k] last' in cputrace('report', '--kallsyms', 'kallsyms').stdout
    place('kallsyms', f'cache/{id_path(bytes(range(20)))}', 'kallsyms')
    equal(named('--buildid-dir', 'cache'), (wanted, ''))
    recording.directory(pathlib.Path('folder'))
    place('kallsyms', 'folder/kcore_dir', 'kallsyms')
    equal(named('-i', 'folder')[0], wanted)
    refused('report', '--kallsyms', 'absent', saying='cannot read absent', status=2)


@test
def a_kernel_that_perf_lists_under_the_path_of_a_vmlinux():
    """Perf does so wherever it finds such a file, as in Debian's headers."""
    recording = record_kernel(TEXT)
    recording.build_ids = [('/lib/modules/0/vmlinux-tools.ko.xz', bytes(20), pd.KERNEL),
                           ('/lib/modules/0/build/vmlinux', bytes(range(20)), pd.KERNEL)]
    place(write(kallsyms(), 'kallsyms'), f'cache/{id_path(bytes(range(20)))}', 'kallsyms')
    equal(ask('-i', write(recording.file()), '--buildid-dir', 'cache', 'count * by=dso if func == first'),
          {'[kernel.kallsyms]': 1})


@test
def the_kernels_last_function_ends_with_its_text():
    record_kernel(TEXT)
    write(f'{TEXT:x} T _text\n{TEXT + 0x80:x} t last\n{TEXT + 0x100:x} D _etext\n', 'kallsyms')
    assert hex(TEXT + 0x110) in named('--kallsyms', 'kallsyms')[0]


@test
def another_kernel_or_boot_gives_addresses():
    recording = record_kernel(TEXT)
    bare = {f'{TEXT + 0x110:#x}': 1, f'{MODULE + 0x10:#x} [snd_pcm]': 1, 'bpf_prog_1': 1}
    for _ in 'with a build id', 'without':
        functions, warning = named('-i', write(recording.file()))
        assert functions == bare and '--kallsyms' in warning
        recording.build_ids = []
    functions, warning = named('--kallsyms', write(kallsyms(MODULE - 0x100), 'kallsyms'))
    assert f'{MODULE + 0x10:#x} [snd_pcm]' in functions and 'from the recorded boot' in warning


@test
def a_vmlinux_with_the_build_id():
    write('void _text(void) {}\nvoid schedule(void) {}\n', 'source.c')
    run('gcc', '-nostdlib', '-static', '-Wl,-e,_text,--build-id', 'source.c', '-o', 'vmlinux')
    image = Binary('vmlinux')
    place('vmlinux', 'root/usr/lib/debug/boot', 'vmlinux-0.0-made-up')
    recording = pd.Recording()
    recording.build_ids = [('[kernel.kallsyms]', image.build_id, pd.KERNEL)]
    recording.kernel(TEXT, 0x1000)
    recording.sample(1, 1, TEXT + image.offsets['schedule'] - image.offsets['_text'])
    equal(named('-i', write(recording.file()), '--symfs', 'root'), ({'schedule': 1}, ''))


main()
