#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Where a stripped file's names come from: its FDEs, .gnu_debugdata, Go's table and debuginfod."""

import contextlib
import functools
import http.server
import lzma
import os
import pathlib
import threading

import perfdata as pd
from common import CALLERS, Binary, cputrace, equal, events_in, main, only, rows, run, test, write

PROGRAM = Binary(CALLERS)


def named(binary, path, *functions, **options):
    """Each function is sampled at its second and its fourth byte."""
    recording = pd.Recording()
    binary.map(recording, 1, path=os.path.abspath(path), build_id=binary.build_id)
    for function in functions:
        recording.sample(1, 1, binary.at(function))
        recording.sample(2, 1, binary.at(function) + 2)
    write(recording.file())
    return rows(only(events_in(cputrace('report', '--format', 'json', 'count * by=func', **options).stdout)))


def nameless(*functions):
    return {f'bare+{PROGRAM.offsets[function]:#x}': 2 for function in functions}


def strip():
    run('objcopy', '--only-keep-debug', CALLERS, 'debug')
    run('objcopy', '--strip-all', CALLERS, 'bare')


@test
def a_function_without_a_name_is_one_row():
    strip()
    equal(named(PROGRAM, 'bare', 'leaf', 'compare'), nameless('leaf', 'compare'))


@test
def gnu_debugdata_whole_and_damaged():
    strip()
    packed = lzma.compress(pathlib.Path('debug').read_bytes())
    for content, wanted in [(packed, {'leaf': 2, 'compare': 2}), (packed[:-40], nameless('leaf', 'compare')),
                            (lzma.compress(b'no ELF'), nameless('leaf', 'compare'))]:
        run('objcopy', '--strip-all', '--add-section', f'.gnu_debugdata={write(content, "packed")}', CALLERS, 'bare')
        equal(named(PROGRAM, 'bare', 'leaf', 'compare'), wanted)


@test
def a_stripped_go_program():
    write('package main\n\n//go:noinline\nfunc work() { println("x") }\n\nfunc main() { work() }\n', 'main.go')
    run('go', 'build', '-o', 'whole', 'main.go', env=os.environ | {'GOCACHE': os.path.abspath('cache')})
    run('objcopy', '--strip-all', 'whole', 'bare')
    functions = 'main.work', 'main.main', 'runtime.mallocgc'
    equal(named(Binary('whole'), 'bare', *functions), dict.fromkeys(functions, 2))


@contextlib.contextmanager
def serving(folder, requests):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            requests.append(self.path)

    with http.server.HTTPServer(('127.0.0.1', 0), functools.partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f'http://127.0.0.1:{server.server_port}'
        finally:
            server.shutdown()


@test
def debuginfod_is_asked_only_when_its_variable_is_set():
    strip()
    path, requests = f'buildid/{PROGRAM.build_id.hex()}/debuginfo', []
    os.renames('debug', f'served/{path}')
    with serving('served', requests) as url:
        settings = {name: value for name, value in os.environ.items() if 'proxy' not in name.lower()}
        settings['DEBUGINFOD_CACHE_PATH'] = os.path.abspath('cache')
        equal(named(PROGRAM, 'bare', 'leaf', env=settings), nameless('leaf'))
        equal(requests, [])
        equal(named(PROGRAM, 'bare', 'leaf', env=settings | {'DEBUGINFOD_URLS': url}), {'leaf': 2})
        equal(requests, [f'/{path}'])


main()
