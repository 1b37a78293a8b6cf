#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# `cputrace tell`, and the variables that need no change to a program.

# shellcheck source=common.sh
. ./common.sh

test_start_stop_reset_dump()
{
	launch env CPUTRACE_LISTEN=1
	order scope 9 early
	cputrace tell "$pid" start
	order scope 3 db.read
	order scope 2 db.write
	order scope 1 net
	cputrace tell "$pid" stop
	order scope 9 net
	equal "$(cputrace tell "$pid" dump json | counts)" db.read=3,db.write=2,net=1
	equal "$(cputrace tell "$pid" 'dump json reset db.w*' | counts)" db.write=2
	cputrace tell "$pid" reset net
	equal "$(cputrace tell "$pid" dump --format json | counts)" db.read=3,db.write=0,net=0
	cputrace tell "$pid" dump json db.read counter=page-faults >faults.json
	equal "$(jq -c '.events[0].rows[0].values | keys' faults.json)" '["page_faults"]'
	cputrace tell "$pid" reset
	equal "$(cputrace tell "$pid" dump json | counts)" db.read=0,db.write=0,net=0
}

test_every_format()
{
	launch env CPUTRACE_PERF_EVENTS=0
	order listen
	cputrace tell "$pid" start
	order scope 1234 flush
	cputrace tell "$pid" dump | grep -E '^flush +1234'
	cputrace tell "$pid" dump | grep 'cache_misses .*not supported'
	cputrace tell "$pid" dump --format csv | grep -E 'flush.?,.*1234'
	cputrace tell "$pid" dump --format folded | grep -E '^flush [0-9]+$'
	cputrace tell "$pid" dump --format prometheus | grep 'event="flush".* 1234$'
	cputrace tell "$pid" dump --format pprof | gzip -d | grep -ac flush
	cputrace tell "$pid" dump -o flame.svg
	grep '<svg' flame.svg
	cputrace tell "$pid" dump json >dump.json
	equal "$(jq -c '.events[0].rows[0].values.cache_misses' dump.json)" null
	jq -e '.events[0].note | test("cache_misses: not permitted")' dump.json
}

test_names_with_blanks_quotes_and_keywords()
{
	launch env CPUTRACE_LISTEN=1
	cputrace tell "$pid" start
	order scope 1 reset
	order scope 2 'a "b" c'
	equal "$(cputrace tell "$pid" dump json '"reset"' | counts)" reset=1
	equal "$(cputrace tell "$pid" dump json 'a "b" c' | counts)" 'a "b" c=2'
	equal "$(cputrace tell "$pid" 'dump json "a *"' | counts)" 'a "b" c=2'
	equal "$(cputrace tell "$pid" dump json $'x\nreset' | counts)" ''
	equal "$(cputrace tell "$pid" dump json | counts)" 'a "b" c=2,reset=1'
}

test_errors_name_their_cause_and_lose_nothing()
{
	launch
	refused 1 CPUTRACE_LISTEN=1 cputrace tell "$pid" start
	order listen
	cputrace tell "$pid" start
	order scope 5 kept
	refused 1 'no process 2147483647' cputrace tell 2147483647 start
	refused 2 PID cputrace tell self start
	refused 2 'start, stop, reset or dump' cputrace tell "$pid"
	refused 2 'only dump' cputrace tell "$pid" reset -o out.json
	refused 2 'longer than' cputrace tell "$pid" reset "$(printf %05000d 0)"
	refused 1 'start, stop, reset and dump' cputrace tell "$pid" pause
	refused 1 'counter= takes' cputrace tell "$pid" dump reset counter=speed
	refused 1 missing/out cputrace tell "$pid" dump reset -o missing/out
	equal "$(cputrace tell "$pid" dump json | counts)" kept=5
}

test_a_dump_that_is_not_written_resets_nothing()
{
	launch env CPUTRACE_LISTEN=1
	cputrace tell "$pid" start
	order scope 5 kept
	refused 1 'nothing was reset' cputrace tell "$pid" dump reset -o /dev/full
	refused 1 'nothing was reset' cputrace tell "$pid" dump reset --format readprofile -o out
	exec 7> >(:)
	wait $!
	refused 141 'nothing was reset' cputrace tell "$pid" dump reset -o /dev/fd/7
	order scope 1 kept
	equal "$(cputrace tell "$pid" dump json reset | jq -c '.events[0] | [.hits, .count]')" '[6,6]'
	equal "$(cputrace tell "$pid" dump json | counts)" kept=0
}

test_a_command_that_timed_out_is_not_carried_out_later()
{
	launch env CPUTRACE_LISTEN=1
	cputrace tell "$pid" start
	order scope 5 kept
	kill -STOP "$pid"
	trap 'kill -CONT "$pid"' EXIT
	while grep -h State: /proc/"$pid"/task/*/status | grep -qv stopped; do
		sleep 0.01
	done
	refused 1 suspended cputrace tell -t 100ms "$pid" reset
	kill -CONT "$pid"
	equal "$(cputrace tell "$pid" dump json | counts)" kept=5
}

test_parent_and_child_answer_for_themselves()
{
	local parent

	launch env CPUTRACE_LISTEN=1
	parent=$pid
	cputrace tell "$parent" start
	order scope 2 work
	order fork
	order scope 7 work
	equal "$(cputrace tell "$pid" dump json | counts)" work=7
	equal "$(cputrace tell "$parent" dump json | counts)" work=2
}

test_dump_at_exit()
{
	printf 'scope 4 work\nchdir\n' >script
	CPUTRACE_DUMP=out.json "$subject" <script
	equal "$(counts <out.json)" work=4
	CPUTRACE_DUMP=json:- "$subject" <script 2>stderr
	equal "$(counts <stderr)" work=4
	CPUTRACE_DUMP=100%%.txt "$subject" <script
	grep -E '^work +4 ' 100%.txt
	CPUTRACE_DUMP=text:$PWD/text.json "$subject" <script
	grep -E '^work +4 ' text.json
}

test_children_dump_only_under_their_own_name()
{
	printf 'scope 1 work\nfork\nscope 2 work\n' >script
	CPUTRACE_DUMP=json:- "$subject" <script 2>stderr
	equal "$(counts <stderr)" work=1
	CPUTRACE_DUMP=%p.json "$subject" <script >pids
	equal "$(counts <"$(sed -n 1p pids).json")" work=1
	equal "$(counts <"$(sed -n 2p pids).json")" work=2
}

test_bad_variables_are_reported_and_harmless()
{
	mkfifo unread
	refused 0 'missing/out: No such file' env CPUTRACE_DUMP=missing/out "$subject" </dev/null
	refused 0 'No space left' env CPUTRACE_DUMP=/dev/full "$subject" </dev/null
	refused 0 'cannot write' env CPUTRACE_DUMP=unread "$subject" </dev/null
	refused 0 '0 or 1' env CPUTRACE_LISTEN=maybe "$subject" </dev/null
}

run_tests
