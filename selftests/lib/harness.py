# SPDX-License-Identifier: GPL-2.0
"""The harness of every test in Python, and made-up snapshots whose right figures are worked out
here from plain lists of samples.

A script marks functions with @test and ends with main(). run-tests puts this folder on the path."""

import contextlib
import functools
import json
import os
import pathlib
import re
import subprocess
import sys
import tempfile
import time
import traceback

TOP = pathlib.Path(__file__).resolve().parents[2]
SANITIZED = str(TOP / "build/tools/asan/cputrace")
PLAIN = str(TOP / "build/tools/cputrace")
SANITIZER_STATUS = 99
PATIENCE = int(os.environ.get("PATIENCE", 120))
SECOND = 10**9

for variable in ("ASAN_OPTIONS", "UBSAN_OPTIONS"):
    os.environ[variable] = os.environ.get(variable, "") + f":exitcode={SANITIZER_STATUS}"
os.environ["PATH"] = f"{TOP}/build/prometheus:{os.environ['PATH']}:/usr/sbin"

# Any task can give itself these.
HOSTILE = [
    b"two\nlines", b"cr\rtab\t", b"\x1b[2J\x1b[31mred", b"\x1b]0;title\x07", b"\xc2\x9b2J", b"del\x7f",
    b'quo"te,comma', b"back\\slash\\", b"\\x41", b"A", b"\xff\xfe", b"\xc0\xaf", b"\xed\xa0\x80",
    b"cut\xe6\x97", b"\xef\xbf\xbf", b"=1+1", b"+1", b"-1", b"@SUM(A1)", b" =1", b"a;=1+1",
    b"semi;colon", b"worker 7", b"worker 7.5", b"<script>hit()", b"]]><g/>", b"&amp;'",
    b"\xe2\x80\xaegpj.exe", b"\xe2\x80\xa8", "日本語é".encode(), b"%s%n", b"(other)", b'a"} 1', b"# x",
]

tests = []


def test(function):
    tests.append(function)
    return function


def test_each(cases):
    """Make a test of the function for each case, of a dict that names their arguments."""
    def add(function):
        for name, arguments in cases.items():
            test(functools.partial(function, *arguments)).__name__ = name
    return add


def main():
    """Run each test in a directory of its own."""
    failed = False
    print(f"TAP version 13\n1..{len(tests)}")
    for number, function in enumerate(tests, 1):
        verdict = "ok"
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory, \
                contextlib.chdir(directory):
            try:
                function()
            except Exception:
                verdict, failed = "not ok", True
                print(re.sub(r"(?m)^", "# ", traceback.format_exc().rstrip()))
        print(verdict, number, function.__name__, flush=True)
    sys.exit(failed)


def equal(got, wanted):
    assert got == wanted, f"got {got!r}, wanted {wanted!r}"


def run(*command, status=0, **options):
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("encoding", "utf-8")
    result = subprocess.run(command, stderr=subprocess.PIPE, timeout=PATIENCE, **options)
    assert status in (None, result.returncode), \
        f"{command} ended with {result.returncode}: {result.stderr}"
    return result


def cputrace(*arguments, **options):
    return run(SANITIZED, *arguments, **options)


def refused(*arguments, saying, status=1, **options):
    message = cputrace(*arguments, status=status, **options).stderr
    assert saying in message, f"{saying!r} is not in {message!r}"


def convert(snap, form, *arguments):
    return cputrace("dump", "-i", save(snap), "--format", form, *arguments).stdout


def wait_for(probe, what):
    """Return the first true result of probe()."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def started(*command, **options):
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def save(snap, path="snapshot.json"):
    pathlib.Path("saving").write_text(json.dumps(snap))
    os.rename("saving", path)
    return path


def spelled(name):
    """A task's name as the module's JSON has it."""
    return re.sub(rb"\\(?=x[0-9a-fA-F]{2})", rb"\\x5c", name).decode(errors="backslashreplace")


def unescaped(text):
    return re.sub(rb"\\x([0-9a-f]{2})", lambda found: bytes([int(found[1], 16)]), text.encode())


def bucket_of(sample):
    size = abs(sample)
    step = 1 << max(size.bit_length() - 3, 0)
    low = size - size % step
    return (low, low + step - 1) if sample >= 0 else (1 - low - step, -low)


def value(samples, hist=True):
    result = {"sum": sum(samples), "avg": sum(samples) / len(samples),
              "min": min(samples), "max": max(samples)}
    if hist:
        buckets = [bucket_of(sample) for sample in samples]
        for percent in (50, 90, 99):
            result[f"p{percent}"] = sorted(samples)[(len(samples) * percent + 99) // 100 - 1]
        result["hist"] = [{"min": low, "max": high, "count": buckets.count((low, high))}
                          for low, high in sorted(set(buckets))]
    return result


def row(key, count, **values):
    return {"key": key, "count": count, "values": values}


def timed(key, samples, **values):
    return row(key, len(samples), time_ns=value(samples), **values) | {"switched": 0}


def event(name, rows=(), count=None, **more):
    count = sum(one["count"] for one in rows) if count is None else count
    scope = more.get("kind") == "scope" or any("switched" in one for one in rows)
    result = {"name": name, "kind": "scope" if scope else "count", "source": name,
              "state": "stopped", "elapsed_ns": SECOND, "hits": count, "filtered": 0, "open": 0,
              "lost": {}, "missed": 0, "unmatched": 0, "count": count,
              "cpus": {"0": count // 4, "1": count - count // 4}, "rows": list(rows)}
    if scope:
        result["oldest_open_ns"] = 0
    if rows and rows[0]["key"]:
        result["by"] = list(rows[0]["key"])
    return result | more


def snapshot(*events, **more):
    return {"version": 1, "running": False, "elapsed_ns": SECOND, "events": list(events)} | more


def hostile():
    """Name number N, from 1, has a count of N; (other) has 1000."""
    rows = [row({"comm": spelled(name)}, count) for count, name in enumerate(HOSTILE, 1)]
    return snapshot(event("names", rows + [row(None, 1000)]))


HOSTILE_COUNTS = {name: count for count, name in enumerate(HOSTILE, 1)}


def profile():
    """1000 samples, of which 600 are in parse and 300 in vfs_read."""
    stacks = [
        ("server", ["parse", "serve", "main"], [], 400),
        ("server", ["parse", "parse", "serve", "main"], [], 200),
        ("server", ["read", "serve", "main"], ["copy_page", "vfs_read", "do_syscall_64"], 250),
        ("server", ["read", "serve", "main"], ["vfs_read", "do_syscall_64"], 50),
        ("backup", ["operator<<(a, b)", "main"], ["ext4_sync [ext4]"], 100),
    ]
    rows = [row({"comm": comm, "stack": kernel, "ustack": user}, count)
            for comm, user, kernel, count in stacks]
    return snapshot(event("cpu-clock", rows, hz=100, throttled=0))
