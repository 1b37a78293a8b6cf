/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM ctbench

#if !defined(CTBENCH_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define CTBENCH_EVENTS_H

#include <linux/tracepoint.h>

DECLARE_EVENT_CLASS(ctbench_keyed,
		    TP_PROTO(unsigned long key),
		    TP_ARGS(key),
		    TP_STRUCT__entry(__field(unsigned long, key)),
		    TP_fast_assign(__entry->key = key;),
		    TP_printk("key=%lu", __entry->key));

DEFINE_EVENT(ctbench_keyed, ctbench_hit, TP_PROTO(unsigned long key), TP_ARGS(key));
DEFINE_EVENT(ctbench_keyed, ctbench_begin, TP_PROTO(unsigned long key), TP_ARGS(key));
DEFINE_EVENT(ctbench_keyed, ctbench_end, TP_PROTO(unsigned long key), TP_ARGS(key));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
