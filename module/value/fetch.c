// SPDX-License-Identifier: GPL-2.0
/* Reading a value from a hit. */
#include <linux/blk-mq.h>
#include <linux/cred.h>
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <asm/syscall.h>

#include "../lib/cgroups.h"
#include "fetch.h"
#include "stack.h"
#include "symbol.h"

/* Divides a page, so that no step runs from the end of a string into a missing page. */
#define STRING_STEP 64

static bool is_user_read(const struct cpt_value *value, unsigned int nth, unsigned long address)
{
	return (value->user_reads & BIT(nth)) || address < TASK_SIZE_MAX;
}

/* Read for the value's @nth dereference, counted from the outermost. */
static bool read_memory(const struct cpt_value *value, unsigned int nth, void *out,
			unsigned long address, size_t size)
{
	if (is_user_read(value, nth, address))
		return current->mm &&
		       !copy_from_user_nofault(out, (const void __user *)address, size);
	return !copy_from_kernel_nofault(out, (const void *)address, size);
}

/* As the block layer's records have it: 0 for a command to a queue without a disk. */
static dev_t disk_of_request(const struct request *request)
{
	struct gendisk *disk = request->q->disk;

	return disk ? disk_devt(disk) : 0;
}

static u64 fetch_base(const struct cpt_value *value, const struct cpt_hit *hit,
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
	case CPT_OP_TIME:
		return hit->time_ns;
	default:
		return value->position;
	}
}

/* Follow every dereference but the outermost, whose offset is only added. */
static bool fetch_address(const struct cpt_value *value, const struct cpt_hit *hit,
			  struct cpt_scratch *scratch, unsigned long *address)
{
	*address = fetch_base(value, hit, scratch);
	for (int i = value->nr_derefs - 1; i > 0; i--)
		if (!read_memory(value, i, address, *address + value->offsets[i], sizeof(*address)))
			return false;
	*address += value->offsets[0];
	return true;
}

static __always_inline bool fetch_pointed_number(const struct cpt_value *value,
						 const struct cpt_hit *hit,
						 struct cpt_scratch *scratch, u64 *number)
{
	unsigned long address;

	*number = 0;
	return fetch_address(value, hit, scratch, &address) &&
	       read_memory(value, 0, number, address, value->size);
}

static noinline bool fetch_swapped(const struct cpt_value *value, const struct cpt_hit *hit,
				   struct cpt_scratch *scratch, u64 *number)
{
	if (!value->nr_derefs)
		*number = fetch_base(value, hit, scratch);
	else if (!fetch_pointed_number(value, hit, scratch, number))
		return false;
	*number = cpt_swap_bytes(*number, value->size);
	return true;
}

/* For cpt_fetch_number(), which narrows the result. */
bool cpt_fetch_any_number(const struct cpt_value *value, const struct cpt_hit *hit,
			  struct cpt_scratch *scratch, u64 *number)
{
	if (value->access == CPT_ACCESS_BASE) {
		*number = fetch_base(value, hit, scratch);
		return true;
	}
	if (likely(value->access == CPT_ACCESS_MEMORY))
		return fetch_pointed_number(value, hit, scratch, number);
	return fetch_swapped(value, hit, scratch, number);
}

static __always_inline bool read_string(const struct cpt_value *value, unsigned long address,
					struct cpt_scratch *scratch, size_t max,
					struct cpt_span *string)
{
	*string = (struct cpt_span){ scratch->text, 0 };
	while (string->len < max) {
		size_t step = min(max - string->len, STRING_STEP - address % STRING_STEP), len;

		if (!read_memory(value, 0, scratch->text + string->len, address, step))
			return false;
		len = strnlen(scratch->text + string->len, step);
		string->len += len;
		if (len < step)
			break;
		address += step;
	}
	return true;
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
		.address = fetch_base(value, hit, scratch) + value->offsets[nth],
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
	return !rest.nth && read_string(value, rest.address, scratch, max, string);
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

/*
 * Give at most @max bytes of a string or an array, which last until @scratch
 * is next used. Gives false if memory could not be read.
 */
bool cpt_fetch_bytes(const struct cpt_value *value, const struct cpt_hit *hit,
		     struct cpt_scratch *scratch, size_t max, struct cpt_span *bytes)
{
	switch (value->op) {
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
		if (!bytes->len && value->shape == CPT_STRING)
			return false;
		break;
	default:
		return fetch_pointed_string(value, hit, scratch, max, bytes);
	}
	bytes->len = min(bytes->len, max);
	if (value->shape == CPT_STRING)
		bytes->len = strnlen(bytes->text, bytes->len);
	return true;
}
