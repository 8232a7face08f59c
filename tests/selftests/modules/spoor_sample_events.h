/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM spoor_sample

#if !defined(SPOOR_SAMPLE_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define SPOOR_SAMPLE_EVENTS_H

#include <linux/tracepoint.h>

/* clang-format off */

DECLARE_EVENT_CLASS(sample_number,
		    TP_PROTO(long number),
		    TP_ARGS(number),
		    TP_STRUCT__entry(__field(long, number)),
		    TP_fast_assign(__entry->number = number;),
		    TP_printk("%ld", __entry->number));

DEFINE_EVENT(sample_number, sample_init, TP_PROTO(long number), TP_ARGS(number));
DEFINE_EVENT(sample_number, sample_count, TP_PROTO(long number), TP_ARGS(number));
DEFINE_EVENT(sample_number, sample_nmi, TP_PROTO(long number), TP_ARGS(number));

/* In an order that leaves holes in the kernel's record. */
TRACE_EVENT(sample_odd,
	    TP_PROTO(u64 seed, const char *word, const unsigned long *bits),
	    TP_ARGS(seed, word, bits),
	    TP_STRUCT__entry(__field(u8, byte)
			     __field(u64, seed)
			     __field(s8, tiny)
			     __field(s16, half)
			     __field(bool, truth)
			     __field(int, whole)
			     __field(u16, uhalf)
			     __field(s64, wide)
			     __field(u32, uwhole)
			     __field(__be16, port)
			     __field(__be32, address)
			     __field(dev_t, dev)
			     __field(enum sample_colour, colour)
			     __field(const void *, pointer)
			     __field_struct(struct sample_triple, triple)
			     __array(char, label, 5)
			     __array(s16, halves, 3)
			     __dynamic_array(u32, numbers, seed % 4)
			     __string(word, word)
			     __dynamic_array(wchar_t, unknown, 3)
			     __bitmask(bits, 64)
			     __rel_string(relative, word)
			     __field(u8, event)),
	    TP_fast_assign(__entry->byte = seed;
			   __entry->seed = seed;
			   __entry->tiny = seed;
			   __entry->half = seed;
			   __entry->truth = seed & 1;
			   __entry->whole = seed;
			   __entry->uhalf = seed;
			   __entry->wide = seed;
			   __entry->uwhole = seed;
			   __entry->port = cpu_to_be16(seed);
			   __entry->address = cpu_to_be32(seed);
			   __entry->dev = MKDEV(259, 70000);
			   __entry->colour = SAMPLE_BLUE;
			   __entry->pointer = (void *)(long)seed;
			   memcpy(&__entry->triple, "abc", 3);
			   memcpy_and_pad(__entry->label, 5, word, strlen(word), 0);
			   memcpy(__entry->halves, ((s16[]){ 0, -1, -2 }), 6);
			   memcpy(__get_dynamic_array(numbers), ((u32[]){ seed, seed + 1, seed + 2 }),
				  seed % 4 * sizeof(u32));
			   memcpy(__get_str(word), word, strlen(word) + 1);
			   memcpy(__get_dynamic_array(unknown), "defghi", 6);
			   __assign_bitmask(bits, bits, 64);
			   memcpy(__get_rel_str(relative), word, strlen(word) + 1);
			   __entry->event = 42;),
	    TP_printk("seed=%llu colour=%s", __entry->seed,
		      __print_symbolic(__entry->colour, { 0, "red" }, { 1, "blue" })));

TRACE_EVENT(sample_large,
	    TP_PROTO(unsigned int size, u8 filling),
	    TP_ARGS(size, filling),
	    TP_STRUCT__entry(__dynamic_array(u8, bytes, size)),
	    TP_fast_assign(memset(__get_dynamic_array(bytes), filling, size);),
	    TP_printk("%u bytes", __get_dynamic_array_len(bytes)));

/* As some of the kernel's own do, this leaves most of its record unwritten. */
TRACE_EVENT(sample_careless,
	    TP_PROTO(long number),
	    TP_ARGS(number),
	    TP_STRUCT__entry(__array(char, name, 40)
			     __field(u64, forgotten)
			     __array(u32, some, 8)
			     __dynamic_array(char, text, 100)
			     __dynamic_array(u8, bytes, 50)),
	    TP_fast_assign(memcpy(__entry->name, "ok", 3);
			   __entry->some[0] = 1;
			   memcpy(__get_str(text), "ok", 3);),
	    TP_printk("%s", __entry->name));

/* The same, of a fixed size. */
TRACE_EVENT(sample_forgetful,
	    TP_PROTO(long number),
	    TP_ARGS(number),
	    TP_STRUCT__entry(__array(u8, bytes, 200)),
	    TP_fast_assign(__entry->bytes[100] = 1;),
	    TP_printk("%u", __entry->bytes[100]));

/* As many arguments as a tracepoint can have, so that some travel on the stack. */
TRACE_EVENT(sample_twelve,
	    TP_PROTO(char a, short b, int c, s64 d, u8 e, u16 f, u32 g, u64 h, s8 i, int j, s64 k,
		     short l),
	    TP_ARGS(a, b, c, d, e, f, g, h, i, j, k, l),
	    TP_STRUCT__entry(__array(s64, all, 12)),
	    TP_fast_assign(memcpy(__entry->all, ((s64[]){ a, b, c, d, e, f, g, h, i, j, k, l }),
				  sizeof(__entry->all));),
	    TP_printk("%lld", __entry->all[11]));

/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE spoor_sample_events
#include <trace/define_trace.h>
