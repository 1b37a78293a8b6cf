// SPDX-License-Identifier: GPL-2.0
/* Reading a value from a hit. */
#include <linux/blk-mq.h>
#include <linux/cred.h>
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>
#include <asm/syscall.h>

#include "../lib/cgroups.h"
#include "argv.h"
#include "fetch.h"
#include "read.h"
#include "socket.h"
#include "stack.h"
#include "symbol.h"

static bool is_user_read(const struct cpt_value *value, unsigned int nth, unsigned long address)
{
	return (value->user_reads & BIT(nth)) || cpt_is_user_address(address);
}

/* Read for the value's @nth dereference, counted from the outermost. */
static bool read_memory(const struct cpt_value *value, unsigned int nth, void *out,
			unsigned long address, size_t size)
{
	return cpt_read(out, address, size, value->user_reads & BIT(nth));
}

static noinline long load_elsewhere(unsigned long address, u64 *number, size_t size)
{
	*number = 0;
	return cpt_read(number, address, size, false);
}

#define DEFINE_LOADERS(type)								\
static long load_##type(unsigned long address, u64 *number)				\
{											\
	type loaded;									\
											\
	if (unlikely(!cpt_is_plain_kernel_address(address)))				\
		return load_elsewhere(address, number, sizeof(type));			\
	pagefault_disable();								\
	__get_kernel_nofault(&loaded, (void *)address, type, fault);			\
	pagefault_enable();								\
	*number = loaded;								\
	return 1;									\
fault:											\
	pagefault_enable();								\
	return 0;									\
}											\
											\
static long load_user_##type(unsigned long address, u64 *number)			\
{											\
	*number = 0;									\
	return cpt_read_user(number, address, sizeof(type));				\
}

DEFINE_LOADERS(u8)
DEFINE_LOADERS(u16)
DEFINE_LOADERS(u32)
DEFINE_LOADERS(u64)

/* What reads the @nth dereference of a number, counted from the outermost. */
cpt_loader *cpt_loader_for(const struct cpt_value *value, unsigned int nth)
{
	static cpt_loader *const loaders[2][4] = {
		{ load_u8, load_u16, load_u32, load_u64 },
		{ load_user_u8, load_user_u16, load_user_u32, load_user_u64 },
	};

	return loaders[value->user_reads >> nth & 1][ilog2(nth ? 8 : value->type.size)];
}

/* As the block layer's records have it: 0 for a command to a queue without a disk. */
static dev_t disk_of_request(const struct request *request)
{
	struct gendisk *disk = request->q->disk;

	return disk ? disk_devt(disk) : 0;
}

/* A task that is less deep than the value's level has its own cgroup. */
static struct cgroup *fetch_cgroup(const struct cpt_value *value, const struct task_struct *task)
{
	struct cgroup *cgroup = cpt_cgroup_of(task);

#ifdef CONFIG_CGROUPS
	if (value->op == CPT_OP_CGROUP_ANCESTOR && value->position < cgroup->level)
		return cgroup->ancestors[value->position];
#endif
	return cgroup;
}

/* The number that any dereferences start from. */
u64 cpt_fetch_base(const struct cpt_value *value, const struct cpt_hit *hit,
		   struct cpt_scratch *scratch)
{
	struct task_struct *task = cpt_task_of(value, hit);

	switch (value->op) {
	case CPT_OP_RECORD:
		return cpt_load_field(hit->record + value->position, value->field_size);
	case CPT_OP_ARG:
		return hit->args[value->position];
	case CPT_OP_REGS_ARG:
		return regs_get_kernel_argument(hit->regs, value->position);
	case CPT_OP_REGS_RETVAL:
		return regs_return_value(hit->regs);
	case CPT_OP_SYSCALL_NUMBER:
		return syscall_get_nr(task, task_pt_regs(task));
	case CPT_OP_SYSCALL_RESULT:
		return syscall_get_return_value(task, task_pt_regs(task));
	case CPT_OP_REQUEST_DISK:
		return disk_of_request((const struct request *)hit->args[0]);
	case CPT_OP_CURRENT:
		return (unsigned long)task;
	case CPT_OP_PER_CPU:
		return (unsigned long)raw_cpu_ptr((char __percpu *)value->position);
	case CPT_OP_PID:
		return cpt_task_id(value, task, PIDTYPE_TGID);
	case CPT_OP_TID:
		return cpt_task_id(value, task, PIDTYPE_PID);
	case CPT_OP_PPID:
		/* A reaped task's parent may be gone. */
		if (!pid_alive(task))
			return 0;
		return cpt_task_id(value, rcu_dereference_raw(task->real_parent), PIDTYPE_TGID);
	case CPT_OP_UID:
		return __kuid_val(rcu_dereference_raw(task->real_cred)->uid);
	case CPT_OP_CGROUP:
		return cpt_cgroup_id(task);
	case CPT_OP_CGROUP_ANCESTOR:
		return cgroup_id(fetch_cgroup(value, task));
	case CPT_OP_CPU:
		return value->of_subject ? task_cpu(task) : raw_smp_processor_id();
	case CPT_OP_TIMESTAMP:
		return ktime_get_mono_fast_ns();
	case CPT_OP_FUNC:
		if (hit->regs && user_mode(hit->regs))
			return CPT_ADDRESS_USER;
		fallthrough;
	case CPT_OP_PC:
		return cpt_hit_pc(hit, scratch);
	case CPT_OP_PERIOD:
		return hit->period;
	case CPT_OP_INSIDE:
		return cpt_is_inside((const struct cpt_inside *)value->position, task);
	case CPT_OP_COMPUTED:
		return value->computed->evaluate(value->computed, hit, scratch);
	case CPT_OP_TIME:
		return hit->time_ns;
	case CPT_OP_MEMBER:
		return (unsigned long)hit->member;
	default:
		return value->position;
	}
}

/* Follow every dereference but the outermost, whose offset is only added. */
static bool fetch_address(const struct cpt_value *value, const struct cpt_hit *hit,
			  struct cpt_scratch *scratch, unsigned long *address)
{
	*address = cpt_fetch_base(value, hit, scratch);
	if (value->computed && *address == CPT_NO_ADDRESS)
		return false;
	for (int i = value->nr_derefs - 1; i > 0; i--)
		if (!read_memory(value, i, address, *address + value->offsets[i], sizeof(*address)))
			return false;
	*address += value->offsets[0];
	return true;
}

/* Gives false if memory could not be read. The number of a :bytes() is its address. */
bool cpt_fetch_number(const struct cpt_value *value, const struct cpt_hit *hit,
		      struct cpt_scratch *scratch, u64 *number)
{
	const struct cpt_type *type = &value->type;
	unsigned long address;

	if (value->op == CPT_OP_ENTRY) {
		*number = hit->entry_values[value->position];
		return hit->entry_values[value->position + 1];
	}
	if (type->is_port) {
		*number = cpt_fetch_port(value, hit, scratch);
		return (s64)*number >= 0;
	}
	if (type->object) {
		bool is_read = fetch_address(value, hit, scratch, &address);

		*number = address;
		return is_read;
	}
	*number = value->nr_derefs ? 0 : cpt_fetch_base(value, hit, scratch);
	if (value->may_be_unread && hit->unread_args & BIT(value->position))
		return false;
	if (value->nr_derefs && (!fetch_address(value, hit, scratch, &address) ||
				 !read_memory(value, 0, number, address, type->size)))
		return false;
	if (type->is_big_endian)
		*number = cpt_swap_bytes(*number, type->size);
	*number = cpt_extract(type, *number);
	return true;
}

static __always_inline bool read_string(const struct cpt_value *value, unsigned long address,
					struct cpt_scratch *scratch, size_t max,
					struct cpt_span *string)
{
	string->text = scratch->text;
	return cpt_read_string(scratch->text, address, max, value->user_reads & 1, &string->len);
}

static bool fetch_pointed_string(const struct cpt_value *value, const struct cpt_hit *hit,
				 struct cpt_scratch *scratch, size_t max, struct cpt_span *string)
{
	unsigned long address;

	return fetch_address(value, hit, scratch, &address) &&
	       read_string(value, address, scratch, max, string);
}

/* Follow pointers towards the string for as long as they can be read. */
static void advance_reread(struct cpt_reread *reread, const struct cpt_value *value)
{
	unsigned long next;

	while (reread->nth && read_memory(value, reread->nth, &next, reread->address, sizeof(next)))
		reread->address = next + value->offsets[--reread->nth];
}

/*
 * After a string could not be fetched. Says whether it may be readable later, which
 * takes a page of user memory: a bad or NULL pointer in the kernel stays what it was.
 */
bool cpt_reread_prepare(struct cpt_reread *reread, const struct cpt_value *value,
			const struct cpt_hit *hit, struct cpt_scratch *scratch)
{
	unsigned int nth = value->nr_derefs ? value->nr_derefs - 1 : 0;

	*reread = (struct cpt_reread){
		.address = cpt_fetch_base(value, hit, scratch) + value->offsets[nth],
		.mm = current->mm,
		.tgid = current->tgid,
		.exec_id = current->self_exec_id,
		.nth = nth,
	};
	advance_reread(reread, value);
	if (reread->mm && reread->address >= PAGE_SIZE &&
	    is_user_read(value, reread->nth, reread->address))
		return true;
	*reread = (struct cpt_reread){};
	return false;
}

/* As cpt_fetch_bytes(). In another process, or after an exec, the address means something else. */
bool cpt_reread_string(const struct cpt_reread *reread, const struct cpt_value *value,
		       struct cpt_scratch *scratch, size_t max, struct cpt_span *string)
{
	struct cpt_reread rest = *reread;

	if (!rest.mm || rest.mm != current->mm || rest.tgid != current->tgid ||
	    rest.exec_id != (u16)current->self_exec_id)
		return false;
	advance_reread(&rest, value);
	if (rest.nth)
		return false;
	if (value->type.object == CPT_CAST_STRINGS)
		return cpt_read_strings(scratch->text, max, rest.address, value->user_reads & 1,
					string);
	return read_string(value, rest.address, scratch, max, string);
}

/* A location holds the length in its high half, and the offset in its low half. */
static struct cpt_span locate(const struct cpt_value *value, const struct cpt_hit *hit)
{
	u32 location = cpt_load_field(hit->record + value->position, sizeof(location));
	unsigned int offset = location & 0xffff, len = location >> 16;

	if (value->op == CPT_OP_RECORD_REL_LOC)
		offset += value->position + sizeof(location);
	if (offset + len > hit->record_size)
		return (struct cpt_span){ hit->record, 0 };
	return (struct cpt_span){ hit->record + offset, len };
}

/* What one of the casts from CPT_CAST_STRINGS on says is at the value's address. */
static bool fetch_object(const struct cpt_value *value, const struct cpt_hit *hit,
			 struct cpt_scratch *scratch, size_t max, struct cpt_span *bytes)
{
	enum cpt_cast object = value->type.object;
	bool user_only = value->user_reads & 1;
	unsigned long address;

	if (!fetch_address(value, hit, scratch, &address))
		return false;
	*bytes = (struct cpt_span){ scratch->text, CPT_SOCKADDR_SIZE };
	switch (object) {
	case CPT_CAST_STRINGS:
		return cpt_read_strings(scratch->text, max, address, user_only, bytes);
	case CPT_CAST_SOCKADDR:
		return cpt_read_sockaddr(scratch->text, address, user_only);
	case CPT_CAST_IN6_ADDR:
		bytes->len = CPT_IPV6_SIZE;
		return cpt_read(scratch->text, address, bytes->len, user_only);
	case CPT_CAST_LOCAL:
	case CPT_CAST_REMOTE:
		return cpt_read_socket_end(scratch->text, address, object == CPT_CAST_REMOTE);
	default:
		return cpt_path_of_object(&value->view, object, address, scratch, bytes);
	}
}

static bool fetch_descriptor_path(const struct cpt_value *value, const struct cpt_hit *hit,
				  struct cpt_scratch *scratch, struct cpt_span *path)
{
	u64 number;

	/* A number that does not fit an int is more likely a pointer without its type. */
	if (!cpt_fetch_number(value, hit, scratch, &number) ||
	    (number >> 32 && number != (s32)number))
		return false;
	return cpt_path_of_descriptor(&value->view, cpt_task_of(value, hit),
				      value->is_result && (s32)number < 0 ? -1 : number, scratch,
				      path);
}

static bool fetch_user_address(const struct cpt_value *value, const struct cpt_hit *hit,
			       struct cpt_scratch *scratch, struct cpt_span *bytes)
{
	struct cpt_user_address found = { .pid = CPT_IN_KERNEL };

	if (!cpt_fetch_number(value, hit, scratch, &found.address))
		return false;
	if (cpt_is_user_address(found.address))
		found.pid = cpt_task_id(value, cpt_task_of(value, hit), PIDTYPE_TGID);
	*bytes = (struct cpt_span){ memcpy(scratch->text, &found, sizeof(found)), sizeof(found) };
	return true;
}

/* For a string or an array that has to be put together. It may pass @max. */
static noinline bool fetch_composed(const struct cpt_value *value, const struct cpt_hit *hit,
				    struct cpt_scratch *scratch, size_t max, struct cpt_span *bytes)
{
	const struct task_struct *task = cpt_task_of(value, hit);
	const struct cpt_type *type = &value->type;

	if (type->object)
		return fetch_object(value, hit, scratch, max, bytes);
	if (type->is_descriptor)
		return fetch_descriptor_path(value, hit, scratch, bytes);
	if (type->style == CPT_STYLE_USER_SYMBOL)
		return fetch_user_address(value, hit, scratch, bytes);
	if (type->is_cgroup)
		return cpt_path_of_cgroup(&value->view, fetch_cgroup(value, task), scratch, bytes);
	return cpt_read_argv(scratch->text, max, bytes);
}

/*
 * Give at most @max bytes of a string or an array, which last until @scratch
 * is next used. Gives false if memory could not be read.
 */
bool cpt_fetch_bytes(const struct cpt_value *value, const struct cpt_hit *hit,
		     struct cpt_scratch *scratch, size_t max, struct cpt_span *bytes)
{
	switch (value->op) {
	case CPT_OP_ENTRY:
		bytes->text = (const char *)&hit->entry_values[value->position + 1];
		bytes->len = min_t(u64, hit->entry_values[value->position], max);
		return hit->entry_values[value->position] != U64_MAX;
	case CPT_OP_COMM:
		*bytes = (struct cpt_span){ cpt_task_of(value, hit)->comm, TASK_COMM_LEN };
		break;
	case CPT_OP_RECORD_ARRAY:
		*bytes = (struct cpt_span){ hit->record + value->position, value->field_size };
		break;
	case CPT_OP_RECORD_DATA_LOC:
	case CPT_OP_RECORD_REL_LOC:
		*bytes = locate(value, hit);
		/* Even an empty string has its NUL: a probe event could not read this one. */
		if (!bytes->len && value->type.shape == CPT_STRING)
			return false;
		break;
	default:
		if (cpt_is_pointed_string(value))
			return fetch_pointed_string(value, hit, scratch, max, bytes);
		if (!fetch_composed(value, hit, scratch, max, bytes))
			return false;
	}
	bytes->len = min(bytes->len, max);
	if (value->type.shape == CPT_STRING)
		bytes->len = strnlen(bytes->text, bytes->len);
	else if (value->type.style == CPT_STYLE_IP)
		*bytes = cpt_ip_within(*bytes);
	return true;
}

/* Gives -1 if the socket address is unreadable, or of a family without ports. */
long cpt_fetch_port(const struct cpt_value *value, const struct cpt_hit *hit,
		    struct cpt_scratch *scratch)
{
	struct cpt_span sockaddr;

	if (!cpt_fetch_bytes(value, hit, scratch, CPT_SOCKADDR_SIZE, &sockaddr))
		return -1;
	return cpt_port_within(sockaddr);
}
