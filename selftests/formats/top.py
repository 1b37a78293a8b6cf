#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""cputrace top in a real terminal, watching a file whose rates are known."""

import os
import pty
import time

from harness import (HOSTILE_COUNTS, PATIENCE, PLAIN, SANITIZED, SECOND, equal, event, hostile, main,
                     refused, row, save, snapshot, started, test, timed, unescaped)
from terminal import terminal


def moment(seconds, quick, steady):
    """`steady` has the larger total, and `quick` the higher rate after the first moment."""
    return snapshot(
        event("wakeups", [row({"comm": "quick"}, quick), row({"comm": "steady"}, steady)],
              elapsed_ns=seconds * SECOND),
        event("reads", [timed({}, [2000] * seconds)], elapsed_ns=seconds * SECOND),
        elapsed_ns=seconds * SECOND, running=True)


def top(snap, interval, **size):
    return terminal(SANITIZED, "top", "-I", interval, "-i", save(snap), **size)


@test
def views_and_sorting():
    with top(moment(2, 200, 1000), "1h") as screen:
        screen.shows("RATE/s TOTAL SUM/s AVG EVENT KEY 500 1000 - - wakeups steady "
                     "100 200 - - wakeups quick 1 2 2.00us 2.00us reads")
        screen.press("r")
        screen.shows("KEY 1 2 .* reads 100 .* quick")
        screen.press("r", "s", "s")
        screen.shows(r"by sum.* RATE.* KEY 1 2 .* reads 500")
        screen.press("s", "s")
        screen.shows("reads .* quick .* steady")
        screen.press("s", "e")
        screen.shows("EVENT 600 1200 - - wakeups 1 2 ")
        screen.press("c")
        screen.shows("450 900 wakeups CPU1 150 300 wakeups CPU0")
        screen.press("q")
        screen.shows("status 0 isig icanon iexten echo")


@test
def the_notes_and_errors_of_all_events_are_shown():
    snap = snapshot(event("a", count=1, note="3 functions have this name"),
                    event("b", state="failed", error="it was replaced"))
    with top(snap, "1h") as screen:
        screen.shows(r"a: 3 functions have this name b: failed \(it was replaced\) RATE/s.* 1 1 a")


@test
def pause_holds_the_screen_and_rates_are_of_the_interval():
    with top(moment(2, 200, 1000), "100") as screen:
        screen.shows("500 1000 .* steady")
        screen.press("p", "+")
        screen.shows("PAUSED.* every 200ms")
        save(moment(4, 800, 1010))
        time.sleep(0.6)
        screen.shows("500 1000 .* steady")
        screen.press("p")
        screen.shows("300 800 - - wakeups quick 5 1010 - - wakeups steady")
        save(moment(1, 7, 9))
        screen.shows("9 9 - - wakeups steady 7 7 - - wakeups quick")
        screen.press("C-c")
        screen.shows("status 0 isig icanon iexten echo")


@test
def resizing_and_scrolling():
    with top(snapshot(event("e", [row({"k": f"key{n}" + "日" * 60}, 100 - n) for n in range(50)])),
             "1h") as screen:
        screen.shows("key19日+ e events")
        screen.tmux("resize-window", "-x", "1", "-y", "1")
        screen.tmux("resize-window", "-x", "41", "-y", "10")
        screen.shows("key5日{4} e events")
        screen.press("NPage", "Down")
        screen.shows("KEY 93 .* key7")
        screen.press("End", "Up")
        screen.shows("key48日+ e events")
        screen.tmux("resize-window", "-x", "120", "-y", "60")
        screen.shows(r"key0日{44}\n(.*\n){48}.*key49")


@test
def control_l_repaints_what_was_overwritten():
    with top(moment(2, 200, 1000), "1h") as screen:
        screen.shows("q quit")
        with open(screen.tmux("display-message", "-p", "#{pane_tty}").strip(), "w") as line:
            line.write("\x1b[H\x1b[2Ja console message")
        screen.shows("a console message")
        screen.press("C-l")
        screen.shows("keys by rate.* RATE.* 500 1000 - - wakeups steady")
        assert "console" not in screen.screen()


@test
def hostile_names_stay_text():
    with top(hostile(), "1h", lines=50) as screen:
        screen.shows("q quit")
        lines = [line for line in screen.screen().split("\n")[4:] if " names " in line]
        equal({unescaped(line[28:]): int(line[:9]) for line in lines}, HOSTILE_COUNTS)
        assert "title" not in screen.tmux("display-message", "-p", "#{pane_title}")


@test
def ends_when_its_terminal_goes_even_without_a_signal():
    keyboard, line = pty.openpty()
    with started(PLAIN, "top", "-I", "1h", "-i", save(hostile()), stdin=line, stdout=line,
                 env=os.environ | {"TERM": "xterm"}) as process:
        os.close(line)
        shown = b""
        while b"quit" not in shown:
            shown += os.read(keyboard, 4096)
        os.close(keyboard)
        process.wait(PATIENCE)


@test
def errors_outlive_the_screen():
    refused("top", "-i", save(hostile()), saying="needs a terminal")
    with top(hostile(), "100") as screen:
        screen.shows("q quit")
        os.remove("snapshot.json")
        screen.shows("cannot read snapshot.json.* status 1 isig icanon iexten echo")


main()
