# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# User stacks without frame pointers.

# walk_cost FRAMES: what a count by ustack adds to a system call, if every stack is whole.
walk_cost()
{
	local before after

	cat /sys/module/cputrace/parameters/used_bytes >/dev/null
	before=$(deep "$1" | sed -n 's/^cost //p')
	after=$({
		cputrace run -o /tmp/walks.json 'count syscalls:sys_enter_getppid by=ustack' -- deep "$1"
		jq -r '.events[0].rows[] | select(.key.ustack[-1] == "_start") | "counted \(.count)"' \
			/tmp/walks.json
	} | checked_cost) && calculate "$after - $before"
}

frame_cost()
{
	local shallow deep

	shallow=$(walk_cost 10) && deep=$(walk_cost 110) && calculate "($deep - $shallow) / 100"
}

bench_user_stack()
{
	row "count by user stack, for each frame" instructions
	ours frame_cost
	reference "a whole hit with 17 frames" walk_cost 10
	below 100
}

python_work='
import json, re
for _ in range(ROUNDS):
    text = json.dumps([{str(i): [i, "x" * i]} for i in range(100)])
    json.loads(text), re.findall(r"\d+", text), sorted(text.split(), key=len)'

# cut_share ARGUMENT...: of a profile's samples, in percent.
cut_share()
{
	cputrace profile -o /tmp/whole.folded "$@" >/dev/null 2>&1 &&
		awk '{ all += $NF } /;\[cut: / { cut += $NF }
			END { if (all >= 200) printf "%.2f\n", 100 * cut / all }' /tmp/whole.folded
}

compile_many()
(
	cd "$(mktemp -d)" || exit
	for i in {1..200}; do
		echo "int f$i(int a) { return a * $i; }" >"s$i.c"
	done
	cut_share -- make -s -f /dev/null s{1..200}.o
)

bench_cut_stacks()
{
	printf '#include <map>\nstd::map<int, int> m; int f() { return m[1]; }\n' >/tmp/map.cc

	row "stacks cut short in python3" %
	ours cut_share -F 4999 -- /usr/bin/python3 -c "${python_work/ROUNDS/200}"
	below 0.5

	row "stacks cut short in cc1plus" %
	ours cut_share -F 4999 -- "$(g++ -print-prog-name=cc1plus)" -quiet -O2 -D_GNU_SOURCE \
		-imultiarch x86_64-linux-gnu /tmp/map.cc -o /dev/null
	below 0.5

	row "stacks cut short in openssl" %
	ours cut_share -F 4999 -- openssl genrsa 2048
	below 0.5
}

# serving SERVER LOAD: two lines for the shell, which run in the root that has those programs.
serving()
(
	local root=$XDG_CACHE_HOME/cputrace/roots/servers folder

	for folder in dev etc tmp; do
		mount --bind "/$folder" "$root/$folder" || exit
	done
	trap 'kill $! && wait; umount "$root"/{dev,etc,tmp}' EXIT
	chroot "$root" sh -c "exec $1" >/dev/null &
	until grep -q ':1F90 .* 0A ' /proc/net/tcp; do
		kill -0 $! && sleep 0.1 || exit
	done
	cut_share -F 9973 -p $! -- chroot "$root" sh -c "$2"
)

bench_cut_stacks_in_servers()
{
	cat >/tmp/nginx.conf <<-EOF
		daemon off; master_process off; user root root; pid /tmp/nginx.pid; events {}
		http {
			access_log off;
			$(printf '%s_temp_path /tmp; ' client_body proxy fastcgi uwsgi scgi)
			server { listen 127.0.0.1:8080; root /tmp; }
		}
	EOF

	row "stacks cut short in redis-server" %
	ours serving 'redis-server --port 8080 --bind 127.0.0.1 --save ""' 'redis-benchmark -p 8080 -n 500'
	below 0.5

	row "stacks cut short in nginx" %
	ours serving 'nginx -e stderr -c /tmp/nginx.conf' 'wrk -t 1 -d 2 http://127.0.0.1:8080/nginx.conf'
	below 0.5
}

# Most are of the first compiler, which runs while its table is being made.
bench_cut_stacks_in_make()
{
	row "stacks cut short in a make of 200 small files" %
	ours compile_many
	below 2
}

# cpu_time COMMAND...: with its children, in million instructions. The guest's CPUs share one clock,
# so tasks that ran side by side would each be charged for the instructions of both.
cpu_time()
(
	local TIMEFORMAT='%3U + %3S' spent

	taskset -pc 0 "$BASHPID" >/dev/null &&
		spent=$({ time "$@" >/dev/null 2>&1; } 2>&1) && calculate "1000 * ($spent)"
)

profile_with_perf()
{
	perf record -o /tmp/dwarf.data -F 997 -m 4096 -e cpu-clock --call-graph dwarf -- "$@" &&
		perf script --no-inline -i /tmp/dwarf.data
}

# profile_cost PROFILER...: what it adds to a run of python3, whose files are in memory by then.
profile_cost()
{
	local program=(/usr/bin/python3 -c "${python_work/ROUNDS/3560}") alone with

	"$@" /usr/bin/python3 -c 'import json, re' >/dev/null 2>&1
	alone=$(cpu_time "${program[@]}") && with=$(cpu_time "$@" "${program[@]}") &&
		calculate "$with - $alone"
}

bench_python_profile()
{
	row "a ten-second profile of python3, from the start to a flame graph" "million instructions"
	ours profile_cost cputrace profile -o /tmp/python.svg --
	rival "perf record and perf script" profile_cost profile_with_perf
	at_most 10 "perf record and perf script"
}
