# SPDX-License-Identifier: GPL-2.0
"""A node_exporter and a Prometheus server of the test's own, on loopback."""

import contextlib
import http.client
import json
import os
import pathlib
import re
import socket
import urllib.parse

from harness import PATIENCE, equal, started, wait_for


def parse_metrics(text):
    """Samples by name and labels. promtool lets a repeated series pass; this does not."""
    lines = [line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    samples = {series: float(number) for series, number in lines}
    equal(len(samples), len(lines))
    return samples


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


@contextlib.contextmanager
def server(name, *arguments):
    address = free_address()
    with open(f"{name}.log", "w") as log, \
            started(name, f"--web.listen-address={address}", *arguments, stderr=log) as process:
        def listens():
            said = pathlib.Path(log.name).read_text()
            assert process.poll() is None, said
            return re.search("Listening on", said)

        wait_for(listens, f"{name} to listen")
        yield address


@contextlib.contextmanager
def prometheus():
    """Scrapes the *.prom files of the current directory. Yields a function that
    waits until a query has results, and returns them as (labels, number)."""
    def ask(expression):
        with contextlib.closing(http.client.HTTPConnection(address, timeout=PATIENCE)) as client:
            client.request("GET", "/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
            reply = client.getresponse()
            assert reply.status in (200, 503), reply.read()
            results = json.load(reply)["data"]["result"] if reply.status == 200 else []
        return [(result["metric"], float(result["value"][1])) for result in results]

    with server("prometheus-node-exporter", "--collector.disable-defaults", "--collector.textfile",
                f"--collector.textfile.directory={os.getcwd()}",
                "--web.disable-exporter-metrics") as exporter:
        pathlib.Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [{
            "job_name": "node", "scrape_interval": "2s", "static_configs": [{"targets": [exporter]}]}]}))
        with server("prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data") as address:
            yield lambda expression: wait_for(lambda: ask(expression), expression)
