#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The flame graph in Chromium, with real clicks and keys."""

import json

from browser import chromium
from harness import HOSTILE, convert, equal, hostile, main, profile, test, unescaped, wait_for

MARGINS = 24


def frame(name):
    return ("[...document.querySelectorAll('#frames g')].find(g => "
            f"g.textContent.startsWith({json.dumps(name + ' (')})).querySelector('rect')")


def text_of(page, name):
    return page.evaluate(f"document.getElementById('{name}').textContent")


def widths(page, *names):
    return [round(page.box(frame(name))["width"]) for name in names]


def check_zoom(page):
    equal(widths(page, "all", "parse", "vfs_read", "copy_page"), [1000, 600, 300, 250])
    page.click(frame("vfs_read"))
    equal(widths(page, "all", "parse", "vfs_read", "copy_page"), [1000, 0, 1000, 833])
    equal(text_of(page, "details"), "vfs_read (300 samples, 30.00%)")
    page.click(frame("serve"))
    equal(widths(page, "serve", "parse", "backup"), [1000, 667, 0])
    page.click("document.getElementById('reset')")
    equal(widths(page, "parse", "backup"), [600, 100])
    page.resize(500 + MARGINS)
    wait_for(lambda: widths(page, "all", "parse") == [500, 300], "the graph to fit the window")


def check_search(page):
    for query, frames, share in (("parse", 2, "60.00"), ("^vfs_|ext4", 2, "40.00"), ("<<(a", 1, "10.00")):
        page.press("/", *query)
        equal(page.evaluate("document.querySelectorAll('.match').length"), frames)
        equal(text_of(page, "matched"), f"Matched {share}% of all")
        page.press("Escape")
        equal(page.evaluate("document.querySelectorAll('.match').length"), 0)


def check_hostile_names(page):
    page.click(frame("<script>hit()"))
    equal(page.evaluate(frame("<script>hit()") + ".nextSibling.textContent"), "<script>hit()")
    equal(page.evaluate("document.querySelectorAll('script, parsererror').length"), 1)
    titles = page.evaluate("[...document.querySelectorAll('title')].map(t => t.textContent)")
    equal({unescaped(title.rsplit(" (", 1)[0]) for title in titles}, {b"all", *HOSTILE})


@test
def zoom_search_and_hostile_names():
    convert(profile(), "svg", "-o", "profile.svg")
    convert(hostile(), "svg", "-o", "hostile.svg")
    with chromium() as page:
        page.resize(1000 + MARGINS)
        page.open("profile.svg")
        check_zoom(page)
        check_search(page)
        page.open("hostile.svg")
        check_hostile_names(page)
        equal(page.errors, [])


main()
