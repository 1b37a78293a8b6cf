// SPDX-License-Identifier: GPL-2.0
/* Which features a run has used, judged from the commands' text and from the snapshots. */
#include <fnmatch.h>

#include "child.h"
#include "load.h"
#include "snapshot.h"
#include "torture.h"

/* Each must count something. They match a command, and "KIND SOURCE tap=TAP" of its event. */
static const char *const sources[] = {
	"count " HIT " *tap=direct*", "count " HIT " *tap=perf*", "count " RECORD "*",
	"count " PLUG "*", "count sched:*", "count kmem:*",
	"count sched:sched_switch *tap=typed*", "count timer:*tap=typed*",
	"count syscalls:sys_enter_*", "count syscalls:sys_exit_*",
	"count kprobe:*", "count kretprobe:*", "count uprobe:*", "count uretprobe:*",
	"count usdt:*",
	"count " DYNAMIC ":kernel*", "count " DYNAMIC ":user*",
	"count cpu-clock*", "count *-faults*", "count context-switches*", "count cpu-migrations*",
	"scope ctload_call*", "scope uprobe:*", "scope " PAIR "*", "scope kprobe:*..kretprobe:*",
	"scope syscalls:*", "scope raw_syscalls:*", "scope irq:*", "scope kmem:*", "scope sched:*",
	"scope anchor:ctload_*", "scope anchor:ctplug_*",
	"scope task:runq*", "scope task:offcpu*", "scope task:oncpu*",
};

/* Each must be accepted. */
static const char *const phrases[] = {
	/* Verbs */
	"remove *", "stop ", "stop ?*", "start ", "start ?*", "disable*", "enable*", "reset ",
	"reset ?*", "session shared", "session private", "session hold*", "session commit",
	"session rollback", "session receipts*",
	"dump  *", "dump reset *", "dump open *", "dump json  *", "dump json reset *",
	"dump json open *", "dump *\\**", "dump *counter=*",
	/* Ways to name a source */
	"count ctload:\\**", "count syscalls:*\\[*", "count sched/*", "count sched_wakeup*",
	"count ctload_inspect*", "count kprobe:*+0x*", "count kprobe:ctload_\\[*",
	"scope ctload_act,*", "log *",
	/* Options */
	"* name=*", "* cpus=*", "* pid=*", "* on_exec*", "* tid=*", "* cgroup=*",
	"* cgroup=* ?id=*", "* mode=user*", "* mode=kernel*", "* by=*", "* sum=*", "* hist=*",
	"* rows=*", "* hz=*", "* period=*", "* tap=auto*", "* wait*",
	"* counters=*cpu-time*", "* counters=*cycles*", "* counters=*context-switches*",
	"* match=key*", "* match=*..*", "* again=nest*", "* again=first*", "* again=last*",
	"* max_open=*",
	/* Values */
	"*[=,]pid*", "*[=,]tid*", "*[=,]ppid*", "*[=,]comm*", "*[=,]uid*", "*[=,]cgroup*",
	"*[=,]cpu[ ,]*", "*[=,]timestamp*", "*[=,]pc*", "*[=,]func*", "*[=,]stack*", "*[=,]ustack*",
	"*[=,]period*", "*[=,]task.*", "*[=,]common_*", "*$arg1*", "*$arg6*", "*$retval*",
	"*$current*", "*+8(+16(*", "*time_ns*", "*[=,]end.*", "*entry.*", "*inside(*",
	"*+0($* + *", "*[=,]sym*",
	/* Types and suffixes */
	"*:u8*", "*:s64*", "*:x8*", "*:symbol*", "*:string*", "*:ustring*", "*.hex*", "*.sym*",
	"*.sym-offset*", "*.log2*", "*.buckets=*", "*.ip*", "*.ustring*",
	/* Filters */
	"* if *==*", "* if *!=*", "* if * < *", "* if * <= *", "* if * > *", "* if * >= *",
	"* if * & *", "* if * ~ *", "* if *&&*", "* if *||*", "* if *!(*", "* if *CPUS{*",
	"* if *func *", "* if *.function *", "* if *time_ns*",
};

static const char *const deed_names[DEEDS] = {
	[COMMANDS] = "commands accepted",
	[REFUSALS] = "commands refused",
	[SNAPSHOTS] = "snapshots that were checked",
	[HITS_SEEN] = "hits counted in snapshots",
	[HITS_MADE] = "actions of the floods",
	[AUDITS] = "audits against a known load",
	[READS] = "files read",
	[RESTORES] = "sessions restored from control",
	[KILLS] = "clients killed",
	[CAPS] = "changes of max_mb",
	[HOTPLUGS] = "CPUs taken offline and back",
	[PLUGS] = "unloads of a traced module",
	[DYNAMIC_EVENTS] = "dynamic events deleted",
	[RELOADS] = "loads of cputrace",
	[EMPTIED] = "returns of used_bytes to 0",
	[DIRECT_SWEEPS] = "times every tracepoint on the direct tap",
	[TYPED_SWEEPS] = "times every tracepoint that has it on the typed tap",
	[PERF_SWEEPS] = "times every tracepoint on the perf tap",
};

#define FEATURES (COUNT_OF(sources) + COUNT_OF(phrases))

static struct progress {
	long long deeds[DEEDS];
	struct {
		long long accepted, refused, hits;
	} features[FEATURES];
} *done;

void open_progress(void)
{
	done = shared_memory(sizeof(*done));
}

static void add(long long *total, long long amount)
{
	__atomic_add_fetch(total, amount, __ATOMIC_RELAXED);
}

void record(enum deed deed, long long times)
{
	add(&done->deeds[deed], times);
}

long long times_done(enum deed deed)
{
	return __atomic_load_n(&done->deeds[deed], __ATOMIC_RELAXED);
}

static bool is_source(int feature)
{
	return feature < COUNT_OF(sources);
}

static const char *pattern_of(int feature)
{
	return is_source(feature) ? sources[feature] : phrases[feature - COUNT_OF(sources)];
}

static bool is_proven(int feature)
{
	return done->features[feature].accepted &&
	       (!is_source(feature) || done->features[feature].hits);
}

void record_command(const char *line, bool accepted)
{
	record(accepted ? COMMANDS : REFUSALS, 1);
	for (int i = 0; i < FEATURES; i++)
		if (!fnmatch(pattern_of(i), line, 0))
			add(accepted ? &done->features[i].accepted : &done->features[i].refused,
			    1);
}

void record_hits(const json_t *snapshot)
{
	const json_t *item;
	size_t index;

	json_array_foreach(lookup(snapshot, "events"), index, item) {
		const char *line = format("%s %s tap=%s", string(item, "kind"),
					  string(item, "source"),
					  json_string_value(lookup(item, "tap")) ?: "");

		record(HITS_SEEN, count(item));
		for (int i = 0; is_source(i); i++)
			if (!fnmatch(sources[i], line, 0))
				add(&done->features[i].hits, count(item));
	}
}

const char *wanted_feature(unsigned int *seed)
{
	int unproven[FEATURES], found = 0;

	for (int i = 0; i < FEATURES; i++)
		if (!is_proven(i))
			unproven[found++] = i;
	return found ? pattern_of(unproven[random_below(seed, found)]) : NULL;
}

bool used_everything(void)
{
	unsigned int seed = 0;

	for (int deed = 0; deed < DEEDS; deed++)
		if (!times_done(deed))
			return false;
	return !wanted_feature(&seed);
}

void print_progress(void)
{
	note("accepted  refused         hits  commands like");
	for (int i = 0; i < FEATURES; i++)
		note("%8lld %8lld %12s  '%s'%s", done->features[i].accepted,
		     done->features[i].refused,
		     is_source(i) ? format("%lld", done->features[i].hits) : "", pattern_of(i),
		     is_proven(i) ? "" : "  NEVER");
	for (int deed = 0; deed < DEEDS; deed++)
		note("%12lld %s%s", times_done(deed), deed_names[deed],
		     times_done(deed) ? "" : "  NEVER");
}
