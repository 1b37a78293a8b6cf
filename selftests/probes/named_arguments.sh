#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# A user function's arguments by name are the values that subjects/arguments.cc passes, with
# either compiler, with and without optimisation, and with DWARF in a separate file.
# shellcheck disable=SC2016,SC2317

# shellcheck source=../command/lib.sh
. ../command/lib.sh

# FUNCTION, VALUES, and what they are.
readonly cases=(
	shop::cart::add '$this->count,$buyer.id,$times' '16,18,19'
	members '$c->id,$c->command->name,$c->command->tag,$c->command->grid[1][2]' '1,get,read,-6'
	members '$c->ready,$c->level,$c->delta,$c->colour,$c->code,$retval->id' '1,21,-9,BLUE,77,2'
	members '$colour,$flag,$small,((struct command *)$opaque)->name' 'GREEN,1,-5,get'
	members '$arg1->next->id if $colour == GREEN && $c->command->name == "get"' 2
	floats '$b,$e,$g,$retval' '11,12,-13,-11'
	by_value '$p.x,$p.y,$s.text,$s.length,$m.count,$l.c,$n,$retval.y' '3,-4,text,4,5,8,9,-4'
	stacked '$a,$e,$s.text,$f,$g,$i,$j,$arg2' '1,5,text,6,-7,8,nine,2'
	returns_large '$n,$retval.c' '20,22'
	shop::cart::add '$this->price,$this->count,$extra.price,$buyer.id,$times,$retval.id'
	'15,16,17,18,19,19'
)

# check PROGRAM TRIMMED: the second is the symbol of the function that an optimiser changes.
check()
{
	local i lines=() wanted=()

	for ((i = 0; i < ${#cases[@]}; i += 3)); do
		if [[ $HOSTTYPE == aarch64 && ${cases[i + 1]} == *@(retval.c|retval.id) ]]; then
			exits 1 "$shipped" run "scope uprobe:$1:${cases[i]} by=${cases[i + 1]}" -- true
			has err 'returned in memory whose address is not kept'
			continue
		fi
		lines+=("scope uprobe:$1:${cases[i]} by=${cases[i + 1]}")
		wanted+=("${cases[i + 2]}")
	done
	exits 0 "$shipped" run --format json -o result "${lines[@]}" \
		"count uprobe:$1:$2 by=\$kept" \
		"count uretprobe:$1:stacked by=entry.\$a,entry.\$g,entry.\$j" -- "$1"
	equal "$(jq -r '[.events[].rows[].key | map(tostring) | join(",")] | join(" ")' result)" \
		"${wanted[*]} 41 1,-7,nine"
}

test_gcc_unoptimised_with_dwarf_4()
{
	check arguments-plain trimmed
}

test_gcc_optimised_with_a_debug_file()
{
	check arguments-stripped 'trimmed.*'
}

test_clang_optimised()
{
	check arguments-clang trimmed
}

test_a_static_probe_takes_casts()
{
	exits 0 "$shipped" run --format json -o result \
		'count usdt:static:order by=((unsigned char *)$arg2)[1]' -- static
	equal "$(rows result)" '101=10 97=10'
}

# For arm64, clang says that some arguments are optimised out, and those are refused.
[[ $HOSTTYPE != aarch64 ]] || unset -f test_clang_optimised

need_guest
load_module
run_tests
