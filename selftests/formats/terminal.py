# SPDX-License-Identifier: GPL-2.0
"""A command in a tmux server of the test's own."""

import contextlib
import os
import re
import shlex
import tempfile

from harness import run, wait_for


class Terminal:
    def __init__(self):
        self.socket = tempfile.mkdtemp(dir=os.getcwd()) + "/tmux"

    def tmux(self, *arguments):
        return run("tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments,
                   env=os.environ | {"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}).stdout

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def shows(self, pattern):
        """Wait until the screen matches; a space stands for any white space."""
        expression = re.compile(pattern.replace(" ", r"\s+"), re.MULTILINE)
        return wait_for(lambda: expression.search(self.screen()),
                        lambda: f"{pattern} in:\n{self.screen()}")


@contextlib.contextmanager
def terminal(*command, lines=24):
    """When the command ends, the screen shows "status N" and the terminal's modes."""
    result = Terminal()
    result.tmux("new-session", "-d", "-x", "100", "-y", str(lines),
                f"trap : INT; {shlex.join(command)}; echo status $?; stty -a | grep icanon; exec cat")
    try:
        yield result
    finally:
        # The SIGCONT of a hang-up can leave LeakSanitizer's check at exit spinning for ever.
        try:
            result.press("q")
            status = result.shows(r"status (\d+)")[1]
        finally:
            result.tmux("kill-server")
    assert int(status) in (0, 1), f"{command} ended with {status}"
