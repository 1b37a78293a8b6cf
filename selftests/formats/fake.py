# SPDX-License-Identifier: GPL-2.0
"""Runs the command on fake_module.c."""

import json
import os
import pathlib

from harness import cputrace

FAKE_MODULE = str(pathlib.Path(__file__).resolve().with_name("fake_module.so"))


def environment(dump, **settings):
    pathlib.Path("writes").unlink(missing_ok=True)
    return os.environ | {f"FAKE_MODULE_{name.upper()}": text for name, text in settings.items()} | {
        "LD_PRELOAD": FAKE_MODULE, "FAKE_MODULE_DUMP": json.dumps(dump),
        "FAKE_MODULE_LOG": "log", "FAKE_MODULE_WRITES": "writes",
        "ASAN_OPTIONS": os.environ["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}


def faked(dump, *arguments, status=0, **settings):
    return cputrace(*arguments, env=environment(dump, **settings), status=status)


def sent(verb):
    return [line for line in pathlib.Path("writes").read_text().splitlines() if line.startswith(verb)]
