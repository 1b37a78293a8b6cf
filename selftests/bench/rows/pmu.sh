# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Scopes with hardware counters, which only this guest has.
# kernel: arm64

bench_switch_pmu()
{
	switch_row hardware
}
