/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compiles one of the kernel's event headers into probes that write straight
 * into the ring, with the kernel's own TP_fast_assign.
 *
 * select-classes.sh writes the file that includes this one, and there defines:
 *
 *   SPOOR_HEADER       the header's path, as for #include
 *   SPOOR_HEADER_name  which picks the header's section of prelude.h
 *   SPOOR_LOOKUP       the name of the function to define, which finds its events
 *   SPOOR_SKIP_class   as 1, for each class that cannot be compiled in a module
 *
 * The header is read once as it is, and then once for each pass below. Each
 * pass takes the meaning of __field() and its kin from the kernel's own stage,
 * and changes only what our record does differently: it is packed, and has a
 * dynamic array's count where the kernel's has its offset and length.
 */
#include "compiled.h"
#include "module/event.h"
#include "prelude.h"

#ifndef SPOOR_MODULE
#define SPOOR_MODULE ""
#endif
#ifndef SPOOR_SYSTEM_CALLS
#define SPOOR_SYSTEM_CALLS 0
#endif
#ifndef SPOOR_PRIVATE_TYPES
#define SPOOR_PRIVATE_TYPES(X, ...)
#endif

#define SPOOR_TYPEDEF(name, type) typedef type name;
SPOOR_PRIVATE_TYPES(SPOOR_TYPEDEF)

/* With this defined, a header also gives the helpers that its events call. */
#define CREATE_TRACE_POINTS
#include SPOOR_HEADER
#undef CREATE_TRACE_POINTS

#define TRACE_HEADER_MULTI_READ

/* clang-format off */

/* Every way to declare an event comes down to SPOOR_CLASS and SPOOR_EVENT. */
#undef DECLARE_EVENT_CLASS
#undef DECLARE_EVENT_CLASS_NOP
#undef DECLARE_TRACE
#undef DECLARE_TRACE_CONDITION
#undef DECLARE_TRACE_EVENT
#undef DECLARE_TRACE_EVENT_CONDITION
#undef DEFINE_EVENT
#undef DEFINE_EVENT_CONDITION
#undef DEFINE_EVENT_FN
#undef DEFINE_EVENT_NOP
#undef DEFINE_EVENT_PRINT
#undef TRACE_EVENT
#undef TRACE_EVENT_CONDITION
#undef TRACE_EVENT_FN
#undef TRACE_EVENT_FN_COND
#undef TRACE_EVENT_NOP
#undef TRACE_EVENT_SYSCALL

#define SPOOR_UNLESS_0(...) __VA_ARGS__
#define SPOOR_UNLESS_1(...)
#define SPOOR_UNLESS(skip) __PASTE(SPOOR_UNLESS_, __is_defined(skip))

#define DECLARE_EVENT_CLASS(class, proto, args, members, assign, print) \
	SPOOR_UNLESS(SPOOR_SKIP_##class)                                \
	(SPOOR_CLASS(class, PARAMS(proto), PARAMS(args), PARAMS(members), PARAMS(assign)))
#define DEFINE_EVENT(class, name, ...) SPOOR_UNLESS(SPOOR_SKIP_##class)(SPOOR_EVENT(class, name))
#define TRACE_EVENT(name, proto, args, members, assign, ...)                                      \
	DECLARE_EVENT_CLASS(name, PARAMS(proto), PARAMS(args), PARAMS(members), PARAMS(assign), 0) \
	DEFINE_EVENT(name, name)
#define TRACE_EVENT_CONDITION(name, proto, args, condition, members, assign, ...) \
	TRACE_EVENT(name, PARAMS(proto), PARAMS(args), PARAMS(members), PARAMS(assign))

#define DEFINE_EVENT_CONDITION DEFINE_EVENT
#define DEFINE_EVENT_FN	       DEFINE_EVENT
#define DEFINE_EVENT_PRINT     DEFINE_EVENT
#define TRACE_EVENT_FN	       TRACE_EVENT
#define TRACE_EVENT_FN_COND    TRACE_EVENT_CONDITION
#define TRACE_EVENT_SYSCALL    TRACE_EVENT

#define DECLARE_EVENT_CLASS_NOP(...)
#define DECLARE_TRACE(...)
#define DECLARE_TRACE_CONDITION(...)
#define DECLARE_TRACE_EVENT(...)
#define DECLARE_TRACE_EVENT_CONDITION(...)
#define DEFINE_EVENT_NOP(...)
#define TRACE_EVENT_NOP(...)

/* Pass 1: the record. */
#include <trace/stages/stage1_struct_define.h>
#undef __dynamic_array
#define __dynamic_array(type, item, length) u16 __count_##item;
/* A class that has one of these then fails to compile, and so goes to the bridge. */
#undef __rel_dynamic_array

#define SPOOR_EVENT(class, name)
#define SPOOR_CLASS(class, proto, args, members, assign)				\
	struct spoor_record_##class {							\
		members									\
		char __data[];								\
	} __packed;
#include SPOOR_HEADER

/* Pass 2: where one record's dynamic arrays lie, each as length << 16 | offset. */
#include <trace/stages/stage2_data_offsets.h>

#undef SPOOR_CLASS
#define SPOOR_CLASS(class, proto, args, members, assign)				\
	struct spoor_offsets_##class {							\
		members									\
	};
#include SPOOR_HEADER

/* Pass 3: the table of fields. It gains the size of a dynamic array's elements. */
#include <trace/stages/stage4_event_fields.h>
#undef __dynamic_array
#define __dynamic_array(_type, item, length)  \
	{ .type = "__data_loc " #_type "[]",  \
	  .name = #item,                      \
	  .size = sizeof(u32),                \
	  .is_signed = is_signed_type(_type), \
	  .len = SPOOR_ELEMENT_SIZE(sizeof(_type)) },

/*
 * Only a field shows whether a private type is what prelude.h takes it for, since
 * fields are compared with the kernel's. Any other use alone would be a guess.
 */
#define SPOOR_GUESSES(name, type, code, fields) \
	(__builtin_strstr(code, #name) && !__builtin_strstr(fields, #name)) ||

#undef SPOOR_CLASS
#define SPOOR_CLASS(class, proto, args, members, assign)                                 \
	static const struct trace_event_fields spoor_fields_##class[] __maybe_unused = { \
		members {}                                                               \
	};                                                                               \
	static __always_inline bool spoor_guesses_##class(void)                          \
	{                                                                                \
		return SPOOR_PRIVATE_TYPES(SPOOR_GUESSES, __stringify(proto, assign),    \
					   __stringify(members)) false;                  \
	}
#include SPOOR_HEADER

/* Pass 4: fill in the offsets, and add up the dynamic arrays. */
#include <trace/stages/stage5_get_offsets.h>

#undef SPOOR_CLASS
#define SPOOR_CLASS(class, proto, args, members, assign)				\
	static __always_inline unsigned int						\
	spoor_size_##class(struct spoor_offsets_##class *__data_offsets, proto)		\
	{										\
		struct spoor_record_##class __maybe_unused *entry;			\
		int __maybe_unused __item_length;					\
		int __data_size = 0;							\
											\
		members;								\
		return __data_size;							\
	}
#include SPOOR_HEADER

/* Pass 5: the probe. */
#include <trace/stages/stage6_event_callback.h>
#undef __get_dynamic_array
#undef __get_dynamic_array_len
#undef __get_str
#undef __dynamic_array
#define __get_dynamic_array(item)     ((void *)entry + (__data_offsets.item & 0xffff))
#define __get_dynamic_array_len(item) (__data_offsets.item >> 16)
#define __get_str(item)		      ((char *)__get_dynamic_array(item))
#define __dynamic_array(type, item, length) \
	entry->__count_##item = __get_dynamic_array_len(item) / SPOOR_ELEMENT_SIZE(sizeof(type));

/* A string may have grown since it was measured, and some kernels copy it regardless. */
#undef __assign_vstr
#define __assign_vstr(item, fmt, args)							\
	do {										\
		va_list __copy;								\
											\
		va_copy(__copy, *(args));						\
		vsnprintf(__get_str(item), __get_dynamic_array_len(item), fmt, __copy);	\
		va_end(__copy);								\
	} while (0)
#ifdef HAVE_ASSIGN_STR_SOURCE
#undef __assign_str
#define __assign_str(item, text) \
	strscpy(__get_str(item), (const char *)(text) ?: "(null)", __get_dynamic_array_len(item));
#endif

/* The last task among an event's first arguments: the one switched to, woken or signalled. */
#define SPOOR_TASK(argument, otherwise) \
	_Generic((argument), struct task_struct * : (argument), default : (otherwise))
#define SPOOR_SUBJECT(a, b, c, ...) SPOOR_TASK(c, SPOOR_TASK(b, SPOOR_TASK(a, NULL)))

/* Some events leave bytes unwritten, so the record is cleared first. */
#undef SPOOR_CLASS
#define SPOOR_CLASS(class, proto, args, members, assign)				\
	static void __maybe_unused spoor_probe_##class(void *__event, proto)		\
	{										\
		struct task_struct *__subject = SPOOR_SUBJECT(args, 0, 0, 0);		\
		struct spoor_offsets_##class __maybe_unused __data_offsets;		\
		struct spoor_record_##class *entry;					\
		size_t __size;								\
											\
		if (SPOOR_SYSTEM_CALLS && spoor_ignores_current(__event))		\
			return;								\
		preempt_disable_notrace();						\
		__size = sizeof(*entry) + spoor_size_##class(&__data_offsets, args);	\
		entry = spoor_reserve_bounded(__event, __size, __subject);		\
		if (likely(entry)) {							\
			spoor_clear(entry, __size);					\
			members								\
			{ assign; }							\
			spoor_commit(__event, entry, __size);				\
		}									\
		preempt_enable_notrace();						\
	}

/* The probe is registered by name, so only this ties it to the tracepoint's arguments. */
#undef SPOOR_EVENT
#define SPOOR_EVENT(class, name)                                       \
	static inline void spoor_check_##class##__as__##name(void)     \
	{                                                              \
		check_trace_callback_type_##name(spoor_probe_##class); \
	}
#include SPOOR_HEADER

/* Pass 6: the look-up. It is code and not a table, as a header has semicolons between events. */
#undef SPOOR_CLASS
#undef SPOOR_EVENT
#define SPOOR_CLASS(...)
#define SPOOR_EVENT(class, name)                                                            \
	if (!spoor_guesses_##class() && !strcmp(wanted, #name))                             \
		return (struct spoor_compiled){ spoor_fields_##class, spoor_probe_##class,  \
						#class, SPOOR_MODULE };

spoor_lookup_t SPOOR_LOOKUP;

struct spoor_compiled SPOOR_LOOKUP(const char *system, const char *wanted)
{
	if (strcmp(system, __stringify(TRACE_SYSTEM)))
		return (struct spoor_compiled){};
#include SPOOR_HEADER
	return (struct spoor_compiled){};
}
