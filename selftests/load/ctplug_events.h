/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ctplug

#if !defined(CTPLUG_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define CTPLUG_EVENTS_H

#include <linux/tracepoint.h>

TRACE_EVENT(ctplug_hit,
	    TP_PROTO(unsigned long key),
	    TP_ARGS(key),
	    TP_STRUCT__entry(__field(unsigned long, key)),
	    TP_fast_assign(__entry->key = key;),
	    TP_printk("key=%lu", __entry->key));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE ctplug_events
#include <trace/define_trace.h>
