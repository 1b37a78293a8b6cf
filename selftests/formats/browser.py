# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium with one local page, driven through its debugging pipe."""

import contextlib
import json
import os
import pathlib
import signal
import subprocess

from harness import wait_for

OPTIONS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
           "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
           "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe"]


class Page:
    def __init__(self, process):
        self.process, self.serial, self.unread, self.session = process, 0, b"", {}
        self.errors = []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        self.call("Runtime.enable")

    def call(self, method, **parameters):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": parameters} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while True:
            while b"\0" not in self.unread:
                more = self.process.stdout.read(65536)
                assert more, "Chromium has ended"
                self.unread += more
            text, self.unread = self.unread.split(b"\0", 1)
            reply = json.loads(text)
            if reply.get("method") == "Runtime.exceptionThrown":
                self.errors.append(reply)
            if reply.get("id") == self.serial:
                assert "result" in reply, reply
                return reply["result"]

    def evaluate(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def open(self, path):
        address = pathlib.Path(path).resolve().as_uri()
        self.call("Page.navigate", url=address)
        wait_for(lambda: self.evaluate("location.href + document.readyState") == address + "complete",
                 address)

    def resize(self, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=600,
                  deviceScaleFactor=1, mobile=False)

    def box(self, element):
        return self.evaluate(f"{element}.getBoundingClientRect().toJSON()")

    def click(self, element):
        box = self.box(element)
        for step in ("mouseMoved", "mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=step, button="left", clickCount=1,
                      x=box["x"] + box["width"] / 2, y=box["y"] + box["height"] / 2)

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key * (len(key) == 1))
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)


@contextlib.contextmanager
def chromium():
    options = OPTIONS + [f"--user-data-dir={os.getcwd()}/profile"]
    if os.geteuid() == 0:
        options.append("--no-sandbox")
    # It takes requests on descriptor 3 and answers on 4.
    with subprocess.Popen(["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", *options],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
                          start_new_session=True) as process:
        try:
            yield Page(process)
        finally:
            os.killpg(process.pid, signal.SIGKILL)
