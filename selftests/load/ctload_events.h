/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ctload

#if !defined(CTLOAD_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define CTLOAD_EVENTS_H

#include <linux/tracepoint.h>

#include "ctload.h"

DECLARE_EVENT_CLASS(ctload_keyed,
		    TP_PROTO(u64 key, s64 value),
		    TP_ARGS(key, value),
		    TP_STRUCT__entry(__field(u64, key) __field(s64, value)),
		    TP_fast_assign(__entry->key = key; __entry->value = value;),
		    TP_printk("key=%llu value=%lld", __entry->key, __entry->value));

DEFINE_EVENT(ctload_keyed, ctload_hit, TP_PROTO(u64 key, s64 value), TP_ARGS(key, value));
DEFINE_EVENT(ctload_keyed, ctload_other, TP_PROTO(u64 key, s64 value), TP_ARGS(key, value));
DEFINE_EVENT(ctload_keyed, ctload_begin, TP_PROTO(u64 key, s64 value), TP_ARGS(key, value));
DEFINE_EVENT(ctload_keyed, ctload_end, TP_PROTO(u64 key, s64 value), TP_ARGS(key, value));

TRACE_EVENT(ctload_object,
	    TP_PROTO(const struct load_object *object),
	    TP_ARGS(object),
	    TP_STRUCT__entry(__field(u64, key)),
	    TP_fast_assign(__entry->key = object->key;),
	    TP_printk("key=%llu", __entry->key));

TRACE_EVENT(ctload_shadow,
	    TP_PROTO(int number),
	    TP_ARGS(number),
	    TP_STRUCT__entry(__field(int, pid) __field(int, cpu) __array(char, comm, 16)),
	    TP_fast_assign(__entry->pid = number;
			   __entry->cpu = number + 1;
			   strscpy_pad(__entry->comm, "shadow", sizeof(__entry->comm));),
	    TP_printk("pid=%d cpu=%d comm=%s", __entry->pid, __entry->cpu, __entry->comm));

TRACE_EVENT(ctload_record,
	    TP_PROTO(const struct load_record *r, size_t size),
	    TP_ARGS(r, size),
	    TP_STRUCT__entry(__field(u8, u8v)
			     __field(s8, s8v)
			     __field(u16, u16v)
			     __field(s16, s16v)
			     __field(u32, u32v)
			     __field(s32, s32v)
			     __field(u64, u64v)
			     __field(s64, s64v)
			     __field(__be16, be16v)
			     __field(__be32, be32v)
			     __field(__be64, be64v)
			     __field(bool, odd)
			     __field(unsigned long, site)
			     __field(const void *, pointer)
			     __field(const char *, label)
			     __array(u8, ip4, 4)
			     __array(u8, ip6, 16)
			     __array(u8, mac, 6)
			     __array(char, fixed, 16)
			     __dynamic_array(char, dynamic, size)
			     __rel_dynamic_array(char, relative, size)),
	    TP_fast_assign(__entry->u8v = r->u8v;
			   __entry->s8v = r->s8v;
			   __entry->u16v = r->u16v;
			   __entry->s16v = r->s16v;
			   __entry->u32v = r->u32v;
			   __entry->s32v = r->s32v;
			   __entry->u64v = r->u64v;
			   __entry->s64v = r->s64v;
			   __entry->be16v = cpu_to_be16(r->u16v);
			   __entry->be32v = cpu_to_be32(r->u32v);
			   __entry->be64v = cpu_to_be64(r->u64v);
			   __entry->odd = r->u8v & 1;
			   __entry->site = r->address;
			   __entry->pointer = (const void *)(unsigned long)r->address;
			   __entry->label = r->u8v & 1 ? "odd" : "even";
			   memcpy(__entry->ip4, r->ip4, sizeof(r->ip4));
			   memcpy(__entry->ip6, r->ip6, sizeof(r->ip6));
			   memcpy(__entry->mac, r->mac, sizeof(r->mac));
			   /* Whatever follows the string's end comes along, as in real records. */
			   memcpy(__entry->fixed, r->text, sizeof(__entry->fixed) - 1);
			   __entry->fixed[sizeof(__entry->fixed) - 1] = '\0';
			   memcpy(__get_dynamic_array(dynamic), r->text, size);
			   memcpy(__get_rel_dynamic_array(relative), r->text, size);),
	    TP_printk("u64v=%llu fixed=%s", __entry->u64v, __entry->fixed));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE ctload_events
#include <trace/define_trace.h>
