#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: typed_probes.sh SOURCE OUTPUT MODULE.SYMVERS NM COMPILER...
#
# Choose the classes of trace events that get a typed probe on this kernel, and
# write them to OUTPUT, which SOURCE includes. SOURCE is compiled until it passes
# without a warning. Each round leaves out the classes and headers that failed,
# mostly for private types, or that need a symbol which modules cannot have.
# Their events keep the perf tap, so nothing here need stop the build.
set -eu
export LC_ALL=C

source=$1 output=$2 symvers=$3 nm=$4
shift 4
trap 'rm -f "$output.s" "$output.o" "$output.log"' EXIT

# Headers of include/trace/events/. After a colon comes one that they need first.
systems='sched irq:linux/interrupt.h block:linux/blk-mq.h net skb sock tcp udp napi qdisc timer
	signal task power filemap:linux/pagemap.h vmscan:linux/swap.h lock kmem:linux/mm.h
	workqueue writeback oom:linux/oom.h tlb'
# Words such as system:power and class:kmem_cache_free.
skipped=''

write_output()
{
	echo '/* Written by typed_probes.sh. */'
	for word in $skipped; do
		[ "${word%:*}" != class ] || echo "#define CPT_SKIP_${word#*:} , NOTHING"
	done
	for word in $systems; do
		case " $skipped " in *" system:${word%:*} "*) continue ;; esac
		echo '#define CPT_HAVE_CLASSES'
		echo "MARK(system ${word%:*})"
		[ "$word" = "${word%:*}" ] || echo "#include <${word#*:}>"
		echo "#include <trace/events/${word%:*}.h>"
	done
	echo 'MARK(system)'
}

# Errors follow the mark of their class or header. Those of the optimiser come last, and name a probe.
blame_errors()
{
	awk 'match($0, /(note|warning): .*cputrace (class|system) ?[A-Za-z0-9_]*/) {
		sub(/.*cputrace /, "")
		gsub(/[^A-Za-z0-9_ ]/, " ")
		inside[$1] = $2
		next
	}
	/ error: / && inside["class"] { print "class:" inside["class"]; next }
	/ error: / && inside["system"] { print "system:" inside["system"]; next }
	!inside["system"] && match($0, /typed_probe_[A-Za-z0-9_]+/) {
		print "class:" substr($0, RSTART + 12, RLENGTH - 12)
	}' "$output.log"
}

# Print the classes whose probes use symbols that the kernel proper does not export to
# every module. Fail if no probe accounts for one.
blame_symbols()
{
	"$nm" -u "$output.o" >"$output.log" || return
	awk 'FILENAME == ARGV[1] { if ($NF !~ /^cpt_/) missing[$NF]; next }
	FILENAME == ARGV[2] { if ($3 == "vmlinux" && NF == 4) delete missing[$2]; next }
	/^[A-Za-z_][A-Za-z0-9_.]*:/ { label = $0; sub(/[.:].*/, "", label) }
	label ~ /^typed_probe_/ {
		for (i = split($0, words, /[^A-Za-z0-9_]+/); i; i--)
			if (words[i] in missing) {
				print "class:" substr(label, 13)
				blamed[words[i]]
			}
	}
	END { for (symbol in missing) if (!(symbol in blamed)) exit 1 }' \
		"$output.log" "$symvers" "$output.s"
}

while :; do
	write_output >"$output"
	done=''
	if "$@" -DCPT_CHOOSING -Werror -fno-lto -S -o "$output.s" "$source" 2>"$output.log" &&
		"$@" -w -c -o "$output.o" "$output.s" 2>"$output.log"; then
		blamed=$(blame_symbols) && done=yes
	else
		blamed=$(blame_errors)
	fi
	before=$skipped
	# shellcheck disable=SC2086 # lists of words
	skipped=$(printf '%s\n' $skipped $blamed | sort -u | xargs)
	if [ "$done" ]; then
		write_output >"$output"
		exit
	fi
	[ "$skipped" != "$before" ] || break
done

# A fault of the module's own must not pass for the kernel's, and be remembered.
systems=''
write_output >"$output"
"$@" -S -o "$output.s" "$source"
echo "cputrace: no typed tap can be built for this kernel, so record fields will take perf's" >&2
