// SPDX-License-Identifier: GPL-2.0
/*
 * A decoder for each architecture. A switch's jump is told from a tail call by its register, to
 * which an entry of the jump table has just been added.
 */
#include <string.h>

#include "tools/function/instruction.h"

#if defined(__x86_64__)
#include <Zydis/Zydis.h>

static enum flow jump_flow(struct instruction *instruction, const struct instruction *before,
			   const ZydisDecodedInstruction *decoded,
			   const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return FLOW_JUMP;
	if (decoded->attributes & ZYDIS_ATTRIB_HAS_NOTRACK)
		return FLOW_JUMP_BY_TABLE;
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return before && before->added_to == operand->reg.value + 1U ? FLOW_JUMP_BY_TABLE :
									       FLOW_JUMP_BY_POINTER;
	if (operand->mem.base == ZYDIS_REGISTER_RIP)
		return FLOW_JUMP_BY_SLOT;
	return operand->mem.base ? FLOW_JUMP_BY_POINTER : FLOW_JUMP_BY_TABLE;
}

bool instruction_decode(struct instruction *instruction, const struct instruction *before,
			const unsigned char *code, size_t size)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code, size, &decoded, operands)))
		return false;
	instruction->length = decoded.length;
	/* Kernels have taken vector instructions for the jumps that have the same opcodes. */
	instruction->can_probe = decoded.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
				 !(decoded.attributes & ZYDIS_ATTRIB_HAS_LOCK);
	if (decoded.operand_count)
		ZydisCalcAbsoluteAddress(&decoded, operands, instruction->address,
					 &instruction->target);
	instruction->added_to = before ? before->added_to : 0;
	if (decoded.operand_count && operands->type == ZYDIS_OPERAND_TYPE_REGISTER) {
		if (decoded.mnemonic == ZYDIS_MNEMONIC_ADD &&
		    operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
			instruction->added_to = operands->reg.value + 1;
		else if (instruction->added_to == operands->reg.value + 1U)
			instruction->added_to = 0;
	}

	if (decoded.mnemonic == ZYDIS_MNEMONIC_RET)
		instruction->flow = FLOW_RETURN;
	else if (decoded.mnemonic == ZYDIS_MNEMONIC_JMP)
		instruction->flow = jump_flow(instruction, before, &decoded, operands);
	else if (decoded.mnemonic == ZYDIS_MNEMONIC_CALL)
		instruction->flow = FLOW_CALL;
	else if (decoded.meta.category == ZYDIS_CATEGORY_COND_BR && instruction->target)
		instruction->flow = FLOW_BRANCH;
	else if (decoded.mnemonic == ZYDIS_MNEMONIC_UD2 || decoded.mnemonic == ZYDIS_MNEMONIC_HLT)
		instruction->flow = FLOW_STOP;
	return true;
}

uint64_t stub_slot(uint64_t address, const unsigned char code[STUB_SIZE])
{
	struct instruction each = {};

	for (size_t at = 0; at < STUB_SIZE && each.flow == FLOW_ON; at += each.length) {
		each = (struct instruction){ address + at };
		if (!instruction_decode(&each, NULL, code + at, STUB_SIZE - at))
			return 0;
	}
	return each.flow == FLOW_JUMP_BY_SLOT ? each.target : 0;
}

#elif defined(__aarch64__)

/* The signed number in so many bits of an instruction. */
static int64_t immediate(uint32_t word, unsigned int lowest, unsigned int bits)
{
	return (int64_t)((uint64_t)word << (64 - lowest - bits)) >> (64 - bits);
}

static enum flow flow_of(uint32_t word, const struct instruction *before, int64_t *distance)
{
	*distance = immediate(word, 5, 19);
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		return FLOW_BRANCH; /* b.cond, cbz, cbnz */
	*distance = immediate(word, 5, 14);
	if ((word & 0x7e000000) == 0x36000000)
		return FLOW_BRANCH; /* tbz, tbnz */
	*distance = immediate(word, 0, 26);
	if ((word & 0xfc000000) == 0x14000000)
		return FLOW_JUMP; /* b */
	if ((word & 0xfc000000) == 0x94000000 || (word & 0xfeff0000) == 0xd63f0000)
		return FLOW_CALL; /* bl, blr */
	if ((word & 0xffff0000) == 0xd65f0000)
		return FLOW_RETURN;	       /* ret, retaa */
	if ((word & 0xfeff0000) == 0xd61f0000) /* br */
		return before && before->added_to == (word >> 5 & 31) + 1 ? FLOW_JUMP_BY_TABLE :
									    FLOW_JUMP_BY_POINTER;
	return (word & 0xffe0001f) == 0xd4200000 || !(word >> 16) ? FLOW_STOP :
								    FLOW_ON; /* brk, udf */
}

bool instruction_decode(struct instruction *instruction, const struct instruction *before,
			const unsigned char *code, size_t size)
{
	int64_t distance;
	uint32_t word;

	if (size < sizeof(word))
		return false;
	memcpy(&word, code, sizeof(word));
	instruction->length = sizeof(word);
	instruction->flow = flow_of(word, before, &distance);
	instruction->target = instruction->address + 4 * distance;
	instruction->added_to = (word & 0xff000000) == 0x8b000000 ? (word & 31) + 1 : 0;
	/* The kernel cannot make a jump that authenticates its address. */
	instruction->can_probe = (word & 0xfe000800) != 0xd6000800;
	return true;
}

/* It is "adrp x16, PAGE; ldr x17, [x16, OFFSET]", perhaps after "bti c". */
uint64_t stub_slot(uint64_t address, const unsigned char code[STUB_SIZE])
{
	uint32_t words[STUB_SIZE / 4], *first = words;

	memcpy(words, code, sizeof(words));
	first += *first == 0xd503245f;
	if ((first[0] & 0x9f00001f) != 0x90000010 || (first[1] & 0xffc003ff) != 0xf9400211)
		return 0;
	address += 4 * (first - words);
	return (address & ~0xfffULL) + (immediate(*first, 5, 19) * 4 + (*first >> 29 & 3)) * 4096 +
	       (first[1] >> 10 & 0xfff) * 8;
}

#else
#define NO_DECODER

bool instruction_decode(struct instruction *instruction, const struct instruction *before,
			const unsigned char *code, size_t size)
{
	return false;
}

uint64_t stub_slot(uint64_t address, const unsigned char code[STUB_SIZE])
{
	return 0;
}

#endif

bool can_decode(void)
{
#ifdef NO_DECODER
	return false;
#else
	return true;
#endif
}
