// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "probes/user_memory.h"
#include "user_regs.h"

#define WORD_OF(member) (offsetof(struct pt_regs, member) / sizeof(long))

/* Each gives the word of struct pt_regs that holds the register with a DWARF number, or -1. */
#if defined(CONFIG_X86_64)
static int word_of_register(u8 number)
{
	static const u8 words[] = { WORD_OF(ax),  WORD_OF(dx),	WORD_OF(cx),  WORD_OF(bx),
				    WORD_OF(si),  WORD_OF(di),	WORD_OF(bp),  WORD_OF(sp),
				    WORD_OF(r8),  WORD_OF(r9),	WORD_OF(r10), WORD_OF(r11),
				    WORD_OF(r12), WORD_OF(r13), WORD_OF(r14), WORD_OF(r15) };

	if (number == SPOOR_REGISTER_PC)
		return WORD_OF(ip);
	return number < ARRAY_SIZE(words) ? words[number] : -1;
}
#elif defined(CONFIG_ARM64)
static int word_of_register(u8 number)
{
	if (number == SPOOR_REGISTER_PC)
		return WORD_OF(pc);
	if (number == 31)
		return WORD_OF(sp);
	return number < 31 ? WORD_OF(regs) + number : -1;
}
#elif defined(CONFIG_S390)
static int word_of_register(u8 number)
{
	return number < NUM_GPRS ? WORD_OF(gprs) + number : -1;
}
#endif

static bool prepare_register(u8 *number)
{
	int word = *number == SPOOR_REGISTER_NONE ? SPOOR_REGISTER_NONE : word_of_register(*number);

	*number = word;
	return word >= 0;
}

/* Check a location from user space, and turn its registers into words of struct pt_regs. */
bool user_location_prepare(struct spoor_arg_location *location)
{
	if (!location->size)
		return true;
	if (!location->scale)
		location->index = SPOOR_REGISTER_NONE;
	return is_power_of_2(location->size) && location->size <= sizeof(long) &&
	       !(location->flags & ~(SPOOR_LOCATION_MEMORY | SPOOR_LOCATION_SIGNED)) &&
	       prepare_register(&location->base) && prepare_register(&location->index);
}

static __always_inline unsigned long get_register(const struct pt_regs *regs, u8 word)
{
	return word == SPOOR_REGISTER_NONE ? 0 : ((const unsigned long *)regs)[word];
}

static bool read_number(unsigned long address, size_t size, unsigned long *value)
{
	enum spoor_read status;

	pagefault_disable();
	status = user_peek_number(value, (void __user *)address, size);
	pagefault_enable();
	return status == SPOOR_READ_OK;
}

static noinline void read_argument(struct fetch_input *input, u32 index, const struct pt_regs *regs,
				   const struct spoor_arg_location *location)
{
	unsigned long value, address;
	unsigned int spare = 64 - 8 * location->size;

	input->values[index] = 0;
	if (!location->size) {
		input->unknown |= BIT(index);
		return;
	}
	address = location->offset + get_register(regs, location->base) +
		  get_register(regs, location->index) * location->scale;
	value = address;
	if ((location->flags & SPOOR_LOCATION_MEMORY) &&
	    !read_number(address, location->size, &value)) {
		input->unknown |= BIT(index);
		input->fault = address;
	}
	value <<= spare;
	input->values[index] = location->flags & SPOOR_LOCATION_SIGNED ? (long)value >> spare :
									 value >> spare;
}

/* The @locations have been prepared. */
void user_read_arguments(struct fetch_input *input, struct pt_regs *regs,
			 const struct spoor_arg_location *locations, u32 count)
{
	input->unknown = 0;
	for (u32 i = 0; i < count; i++, locations++) {
		if (locations->size == sizeof(long) && !locations->flags && !locations->scale)
			input->values[i] = locations->offset + get_register(regs, locations->base);
		else
			read_argument(input, i, regs, locations);
	}
}

/* At a function's first instruction, or at one that leaves it. */
struct call_frame user_frame(struct pt_regs *regs)
{
	struct call_frame frame = { user_stack_pointer(regs) };

#if defined(CONFIG_X86_64)
	read_number(frame.sp, sizeof(long), &frame.return_address);
#elif defined(CONFIG_ARM64)
	frame.return_address = procedure_link_pointer(regs);
#endif
	return frame;
}

/* The same, once a hooked return has been made. */
struct call_frame user_frame_after_return(struct pt_regs *regs)
{
	return (struct call_frame){
		user_stack_pointer(regs) - (IS_ENABLED(CONFIG_X86_64) ? sizeof(long) : 0),
		instruction_pointer(regs),
	};
}

/**
 * user_map_page() - map a page of a program's own file; with preemption on
 * @address: that could not be read
 *
 * A constant string is not mapped until its first use, which is often in the function that is
 * probed. A uprobe's handler may sleep, but the kernel is asked not to wait for I/O.
 *
 * Return: true if the address can now be read.
 */
bool user_map_page(unsigned long address)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	struct page *page;
	bool of_file;

	if (!mmap_read_trylock(mm))
		return false;
	vma = vma_lookup(mm, address);
	of_file = vma && vma->vm_file && !(vma->vm_flags & VM_MAYSHARE);
	mmap_read_unlock(mm);
	if (!of_file || get_user_pages_unlocked(address & PAGE_MASK, 1, &page, FOLL_NOWAIT) != 1)
		return false;
	put_page(page);
	return true;
}
