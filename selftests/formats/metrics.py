#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""The prometheus format, read by promtool and by a real server; and export's unit."""

import pathlib
import re

from harness import (HOSTILE_COUNTS, PLAIN, TOP, convert, equal, event, hostile, main, profile, row,
                     run, snapshot, test, timed, unescaped, value)
from monitoring import parse_metrics, prometheus

LATENCIES = [50] + [3_000] * 89 + [5_000_000] * 10


def everything():
    keys = {"$next->pid": 1, "next.pid": 2, "le": 3, "event": 4, "+8($arg1):u8": 5, "camelCase": 6}
    return snapshot(
        event("plain", count=18204, lost={"nested": 2}, missed=None),
        event("reads", [timed({"comm": "dd"}, LATENCIES, cache_misses=None,
                              page_faults=value([2] * 100, False))]),
        event("signed", [row({}, 3, ret=value([-11, 0, 2**40]))]),
        event("odd keys", [row(keys, 1)]),
        event("alike", [row({"k": 5}, 1), row({"k": "5"}, 2), row({"k": 5}, 4) | {"ustack_pid": 9}]),
        *hostile()["events"], *profile()["events"])


@test
def promtool_has_no_complaint():
    text = convert(everything(), "prometheus", "-A")
    run("promtool", "check", "metrics", input=text)
    samples = parse_metrics(text)
    equal(samples['cputrace_cpu_count_total{event="plain",cpu="0"}'], 4551)
    equal(samples['cputrace_lost_total{event="plain",reason="nested"}'], 2)
    equal(samples['cputrace_count_total{event="alike",k="5"}'], 7)
    equal(samples['cputrace_value_sum{event="reads",comm="dd",value="page_faults"}'], 200)
    assert "cache_misses" not in text and 'missed_total{event="plain"}' not in text


@test
def buckets_are_cumulative_and_exact():
    text = convert(everything(), "prometheus")
    for prefix, samples, unit in (("cputrace_time_seconds_bucket", LATENCIES, 1e9),
                                  ('cputrace_value_bucket{event="signed"', [-11, 0, 2**40], 1)):
        buckets = [(float(bound), int(count)) for bound, count in
                   re.findall(f'(?m)^{prefix}.*le="(.*)"}} (.*)', text)]
        assert len(buckets) > 30 and buckets == sorted(buckets), buckets
        equal(buckets[-1], (float("inf"), len(samples)))
        for bound, count in buckets:
            equal(count, sum(sample / unit <= bound for sample in samples))


@test
def a_server_answers_with_the_count_and_the_quantile():
    convert(everything(), "prometheus", "-o", "cputrace.prom")
    with prometheus() as query:
        equal(query("node_textfile_scrape_error")[0][1], 0)
        equal(query('cputrace_count_total{event="plain"}')[0][1], 18204)
        assert 2048e-9 < query("histogram_quantile(0.5, cputrace_time_seconds_bucket)")[0][1] < 4096e-9
        assert 4.1e-3 < query("histogram_quantile(0.99, cputrace_time_seconds_bucket)")[0][1] < 8.4e-3
        names = query('cputrace_count_total{event="names",comm!="(other)"}')
        equal({unescaped(labels["comm"]): count for labels, count in names}, HOSTILE_COUNTS)


@test
def systemd_accepts_the_unit():
    unit = (TOP / "tools/systemd/cputrace-export.service").read_text()
    pathlib.Path("test.service").write_text(unit.replace("ExecStart=cputrace", f"ExecStart={PLAIN}"))
    assert "test.service" not in run("systemd-analyze", "verify", "--man=no", "./test.service").stderr


main()
