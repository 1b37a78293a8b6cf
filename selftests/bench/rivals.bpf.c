// SPDX-License-Identifier: GPL-2.0
/*
 * The cheapest BPF programs that we could write for each job: raw tracepoints,
 * per-CPU maps, no atomics, and nothing kept that the job does not ask for.
 *
 * A job is the programs named JOB or JOB__PART. Those that begin with "btf_"
 * need a kernel with type information. Every map of counts is per-CPU, and its
 * values start with the count, which is how with-bpf.c finds them.
 */
#include <linux/bpf.h>
#include <linux/types.h>
#include <bpf/bpf_helpers.h>

#define ROWS 1024

struct task_struct {
	int tgid;
	char comm[16];
} __attribute__((preserve_access_index));

struct comm {
	__u64 half[2];
};

struct comm_and_number {
	struct comm comm;
	__u64 number;
};

struct record {
	__u64 common;
	__u64 key;
};

#define MAP(name, kind, key_type, entries)		\
	struct {					\
		__uint(type, BPF_MAP_TYPE_##kind);	\
		__uint(max_entries, entries);		\
		__type(key, key_type);			\
		__type(value, __u64);			\
	} name SEC(".maps")

/* Ids are widened to 64 bits, since the kernel compares such keys faster. */
MAP(slots, PERCPU_ARRAY, __u32, ROWS);
MAP(numbers, PERCPU_HASH, __u64, ROWS);
MAP(comms, PERCPU_HASH, struct comm, ROWS);
MAP(pairs, PERCPU_HASH, struct comm_and_number, ROWS);
MAP(starts, HASH, __u64, 4096);

struct total {
	__u64 count, sum;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(max_entries, ROWS);
	__type(key, __u64);
	__type(value, struct total);
} totals SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_STACK_TRACE);
	__uint(max_entries, ROWS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, 127 * sizeof(__u64));
} stacks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, __u64);
} task_starts SEC(".maps");

static __always_inline int count_slot(__u32 slot)
{
	__u64 *count = bpf_map_lookup_elem(&slots, &slot);

	if (count)
		++*count;
	return 0;
}

static __always_inline int count_key(void *map, const void *key)
{
	__u64 *count = bpf_map_lookup_elem(map, key);

	if (count) {
		++*count;
	} else {
		__u64 one = 1;

		bpf_map_update_elem(map, key, &one, BPF_ANY);
	}
	return 0;
}

SEC("raw_tp/ctbench_hit")
int count(void *ctx)
{
	return count_slot(0);
}

SEC("raw_tp/ctbench_hit")
int by_pid(void *ctx)
{
	__u64 pid = bpf_get_current_pid_tgid() >> 32;

	return count_key(&numbers, &pid);
}

SEC("raw_tp/ctbench_hit")
int btf_by_pid(void *ctx)
{
	__u64 pid = bpf_get_current_task_btf()->tgid;

	return count_key(&numbers, &pid);
}

SEC("raw_tp/ctbench_hit")
int by_argument(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 argument = ctx->args[0];

	return count_key(&numbers, &argument);
}

SEC("raw_tp/ctbench_hit")
int by_comm(void *ctx)
{
	struct comm comm;

	bpf_get_current_comm(&comm, sizeof(comm));
	return count_key(&comms, &comm);
}

SEC("raw_tp/ctbench_hit")
int btf_by_comm(void *ctx)
{
	struct comm comm = *(struct comm *)bpf_get_current_task_btf()->comm;

	return count_key(&comms, &comm);
}

SEC("tp/ctbench/ctbench_hit")
int by_field(struct record *record)
{
	__u64 key = record->key;

	return count_key(&numbers, &key);
}

SEC("tp/ctbench/ctbench_hit")
int filter(struct record *record)
{
	return record->key < 1000 ? count_slot(0) : 0;
}

SEC("raw_tp/ctbench_hit")
int by_stack(void *ctx)
{
	return count_slot(bpf_get_stackid(ctx, &stacks, 0));
}

/* One bucket to each power of two, where cputrace keeps four, and a sum, minimum and maximum. */
static __always_inline __u32 bucket_of(__u64 value, int bits)
{
	__u32 bucket = 0;

#pragma unroll
	for (int shift = bits / 2; shift; shift /= 2) {
		if (value >> shift) {
			value >>= shift;
			bucket += shift;
		}
	}
	return bucket;
}

static __always_inline int count_comm_and(const struct task_struct *task, __u64 number)
{
	struct comm_and_number key = { *(struct comm *)task->comm, number };

	return count_key(&pairs, &key);
}

SEC("raw_tp/ctbench_hit")
int btf_by_two(struct bpf_raw_tracepoint_args *ctx)
{
	return count_comm_and(bpf_get_current_task_btf(), (int)ctx->args[0]);
}

SEC("raw_tp/ctbench_hit")
int filter_argument(struct bpf_raw_tracepoint_args *ctx)
{
	return (int)ctx->args[0] < 32 ? count_slot(0) : 0;
}

SEC("raw_tp/ctbench_hit")
int histogram(struct bpf_raw_tracepoint_args *ctx)
{
	return count_slot(bucket_of((__u32)ctx->args[0], 32));
}

SEC("raw_tp/ctbench_hit")
int btf_sum_by_pid(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 pid = bpf_get_current_task_btf()->tgid;
	struct total *total = bpf_map_lookup_elem(&totals, &pid);

	if (total) {
		total->count++;
		total->sum += (int)ctx->args[0];
	} else {
		bpf_map_update_elem(&totals, &pid, &(struct total){ 1, (int)ctx->args[0] },
				    BPF_ANY);
	}
	return 0;
}

SEC("raw_tp/ctbench_hit")
int by_pointed(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (void *)ctx->args[0]);
	return count_key(&numbers, &word);
}

SEC("tp_btf/sched_switch")
int btf_by_state(__u64 *args)
{
	return count_comm_and((const struct task_struct *)args[1], args[3]);
}

SEC("kprobe/jiffies64_to_msecs")
int entries(void *ctx)
{
	return count_slot(0);
}

SEC("fentry/jiffies64_to_msecs")
int btf_entries(void *ctx)
{
	return count_slot(0);
}

/* Entries are never deleted: that halves the cost, though dead tasks would fill the map. */
static __always_inline __u64 *start_in_hash(int create)
{
	__u64 tid = (__u32)bpf_get_current_pid_tgid();
	__u64 *start = bpf_map_lookup_elem(&starts, &tid);

	if (!start && create) {
		__u64 zero = 0;

		bpf_map_update_elem(&starts, &tid, &zero, BPF_ANY);
		start = bpf_map_lookup_elem(&starts, &tid);
	}
	return start;
}

static __always_inline __u64 *start_in_task(int create)
{
	return bpf_task_storage_get(&task_starts, bpf_get_current_task_btf(), NULL,
				    create ? BPF_LOCAL_STORAGE_GET_F_CREATE : 0);
}

static __always_inline int begin(__u64 *start)
{
	if (start)
		*start = bpf_ktime_get_ns();
	return 0;
}

static __always_inline int end(__u64 *start, int by_comm)
{
	if (start && *start) {
		__u32 bucket = bucket_of(bpf_ktime_get_ns() - *start, 64);

		*start = 0;
		return by_comm ? count_comm_and(bpf_get_current_task_btf(), bucket) :
				 count_slot(bucket);
	}
	return 0;
}

#define SCOPE(job, store, by_comm, begin_hook, end_hook)					\
	SEC(begin_hook) int job##__begin(void *ctx) { return begin(start_in_##store(1)); }	\
	SEC(end_hook) int job##__end(void *ctx) { return end(start_in_##store(0), by_comm); }

SCOPE(pair, hash, 0, "raw_tp/ctbench_begin", "raw_tp/ctbench_end")
SCOPE(btf_pair, task, 0, "raw_tp/ctbench_begin", "raw_tp/ctbench_end")
SCOPE(btf_pair_by_comm, task, 1, "raw_tp/ctbench_begin", "raw_tp/ctbench_end")
SCOPE(function, hash, 0, "kprobe/jiffies64_to_msecs", "kretprobe/jiffies64_to_msecs")
SCOPE(btf_function, task, 0, "fentry/jiffies64_to_msecs", "fexit/jiffies64_to_msecs")
SCOPE(btf_function_by_comm, task, 1, "fentry/jiffies64_to_msecs", "fexit/jiffies64_to_msecs")

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 21);
} records SEC(".maps");

/* Unlike ours, this record has no time. */
SEC("raw_tp/ctbench_hit")
int btf_log(struct bpf_raw_tracepoint_args *ctx)
{
	const struct task_struct *task = bpf_get_current_task_btf();
	struct {
		struct comm comm;
		__u64 pid, first, second;
	} *record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);

	if (!record)
		return 0;
	record->comm = *(const struct comm *)task->comm;
	record->pid = task->tgid;
	record->first = ctx->args[0];
	record->second = (__u8)ctx->args[0];
	bpf_ringbuf_submit(record, 0);
	return 0;
}

SEC("license") char program_license[] = "GPL";
