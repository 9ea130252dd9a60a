// The branch filter, for both devices. gcz(5) is the specification.
//
// Machine code names a function or a variable by its distance from the instruction, so every call
// to one function has other bytes. The filter adds the instruction's position to each distance.
// That makes it an absolute target, which repeats. A "branch" here is any such instruction, also
// one that only loads an address.
//
// A block is cut into regions, and a map has a byte for each, with the kind of code in it. A region
// is cut into tiles. Each tile is scanned alone, so all can be converted at once.
#pragma once

#include "util/bits.h"
#include "util/bytes.h"

enum {
    BRANCH_REGION = 64 << 10,
    BRANCH_TILE = 2 << 10,
    BRANCH_GROUP = 64, // the bytes that a scan examines at once
};

// The values in the map.
enum {
    BRANCHES_NONE,
    BRANCHES_X86,
    BRANCHES_ARM, // AArch64; add the position of its instructions, modulo 4
    BRANCH_KINDS = BRANCHES_ARM + 4,
    BRANCHES_ANY_ARM = BRANCH_KINDS, // never in a map; it lets one scan try all four alignments
};

enum {
    X86_CALL = 0xE8,
    // LEA, MOV and POP have these bits in the opcode. With these bits in the ModRM byte that
    // follows, they address memory relative to the next instruction.
    X86_MOVE = 0x89,
    X86_MOVE_MASK = 0xF9,
    X86_RELATIVE = 0x05,
    X86_RELATIVE_MASK = 0xC7,

    // The highest byte of an instruction.
    ARM_BL = 0x94,
    ARM_BL_MASK = 0xFC,
    ARM_ADRP = 0x90,
    ARM_ADRP_MASK = 0x9F,
};

SHARED_INLINE uint32_t branch_map_size(uint32_t plain_size) {
    return DIVIDE_UP(plain_size, BRANCH_REGION);
}

SHARED_INLINE bool branch_map_is_valid(const uint8_t *map, uint32_t map_size) {
    uint32_t highest = 0;
    for (uint32_t region = 0; region < map_size; region++)
        highest = MAX(highest, (uint32_t)map[region]);
    return highest < BRANCH_KINDS;
}

// Finds the branches of one tile, in order. Converting them changes no byte that decides where the
// next one is, so the scan finds the same ones before and after. On the GPU, `block` is aligned.
typedef struct {
    const uint8_t *block;
    uint32_t kind, end;
    uint32_t next_group;
    uint32_t resume; // the next branch starts here or later
    // A bit for each byte of the last group that may be the one before an x86 operand, or the
    // highest of an ARM instruction.
    uint64_t marks;
    uint32_t at; // of the four bytes that hold the branch's distance
} branch_scan;

SHARED_INLINE branch_scan branch_scan_tile(const uint8_t *block, uint32_t size, uint32_t start,
                                           uint32_t kind) {
    branch_scan scan = {block, kind, MIN(start + BRANCH_TILE, size), start, start, 0, 0};
    return scan;
}

#define IN_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// A byte of the result is 0 where that of `word` has the bits `value` under `mask`.
SHARED_INLINE uint64_t bytes_unlike(uint64_t word, uint32_t mask, uint32_t value) {
    return (word & IN_EACH_BYTE(mask)) ^ IN_EACH_BYTE(value);
}

// A bit for each of the eight bytes, set if it is 0 in either word.
SHARED_INLINE uint64_t zero_in_either(uint64_t one, uint64_t other) {
    uint64_t low = IN_EACH_BYTE(0x7F);
    uint64_t both = (((one & low) + low) | one) & (((other & low) + low) | other);
    return (~both & ~low) * UINT64_C(0x0002040810204081) >> 56;
}

SHARED_INLINE uint64_t branch_group_word(const uint8_t *group, uint32_t index) {
#ifdef __CUDA_ARCH__
    return reinterpret_cast<const uint64_t *>(group)[index];
#else
    return load64(group + 8 * (size_t)index);
#endif
}

// `before` is the byte before the group.
SHARED_INLINE uint64_t x86_marks(const uint8_t *group, uint64_t before) {
    uint64_t marks = 0;
    for (uint32_t i = 0; i < BRANCH_GROUP / 8; i++) {
        uint64_t word = branch_group_word(group, i);
        uint64_t move = bytes_unlike(word << 8 | before, X86_MOVE_MASK, X86_MOVE) |
                        bytes_unlike(word, X86_RELATIVE_MASK, X86_RELATIVE);
        marks = marks >> 8 | zero_in_either(move, bytes_unlike(word, 0xFF, X86_CALL)) << 56;
        before = word >> 56;
    }
    return marks;
}

SHARED_INLINE uint64_t arm_marks(const uint8_t *group, uint32_t kind) {
    uint64_t marks = 0;
    for (uint32_t i = 0; i < BRANCH_GROUP / 8; i++) {
        uint64_t word = branch_group_word(group, i);
        marks = marks >> 8 | zero_in_either(bytes_unlike(word, ARM_BL_MASK, ARM_BL),
                                            bytes_unlike(word, ARM_ADRP_MASK, ARM_ADRP))
                                 << 56;
    }
    if (kind == BRANCHES_ANY_ARM)
        return marks;
    return marks & IN_EACH_BYTE(0x11) << (kind - BRANCHES_ARM + 3) % 4;
}

// Marks beyond the block's end count for nothing. On the GPU, a block has slack for such a read.
SHARED_INLINE uint64_t branch_next_marks(const branch_scan *scan) {
    const uint8_t *group = scan->block + scan->next_group;
    uint64_t before = scan->next_group % BRANCH_TILE ? group[-1] : 0;
#ifndef __CUDA_ARCH__
    uint8_t padded[BRANCH_GROUP];
    if (UNLIKELY(scan->end - scan->next_group < BRANCH_GROUP)) {
        memset(padded, 0, sizeof padded);
        group = (const uint8_t *)memcpy(padded, group, scan->end - scan->next_group);
    }
#endif
    return scan->kind == BRANCHES_X86 ? x86_marks(group, before) : arm_marks(group, scan->kind);
}

// Moves `at` to the next branch. Returns false if there is none.
SHARED_INLINE bool branch_next(branch_scan *scan) {
    for (;;) {
        while (scan->marks == 0) {
            if (scan->next_group >= scan->end)
                return false;
            scan->marks = branch_next_marks(scan);
            scan->next_group += BRANCH_GROUP;
        }
        uint32_t mark = scan->next_group - BRANCH_GROUP + trailing_zeros64(scan->marks);
        scan->marks &= scan->marks - 1;
        if (scan->kind != BRANCHES_X86) {
            scan->at = mark - 3;
            if (mark >= scan->resume + 3 && mark < scan->end)
                return true;
        } else if (mark + 5 <= scan->end &&
                   mark >= scan->resume + (scan->block[mark] != X86_CALL)) {
            // A distance of 16 MiB or more is left alone, as it is most likely not a distance.
            scan->at = mark + 1;
            scan->resume = mark + 5;
            if ((uint8_t)(scan->block[mark + 4] + 1) <= 1)
                return true;
        }
    }
}

// Adds the position to the distance in the four bytes `word`, or subtracts it to undo that.
SHARED_INLINE uint32_t branch_converted(uint32_t word, uint32_t kind, uint32_t at, bool undo) {
    uint32_t sign = undo ? UINT32_MAX : 1;
    if (kind == BRANCHES_X86) {
        uint32_t target = word + sign * (at + 4);
        return (target & 0xFFFFFF) | (0 - (target & 0x1000000));
    }
    if ((word >> 24 & ARM_BL_MASK) == ARM_BL)
        return (word & 0xFC000000) | ((word + sign * (at / 4)) & 0x3FFFFFF);
    uint32_t page = ((word >> 29 & 3) | (word >> 3 & 0x1FFFFC)) + sign * (at / 4096);
    return (word & 0x9F00001F) | (page & 3) << 29 | (page & 0x1FFFFC) << 3;
}

SHARED_INLINE void branch_convert_each(uint8_t *block, branch_scan scan, bool undo) {
    while (branch_next(&scan))
        store32(block + scan.at,
                branch_converted(load32(block + scan.at), scan.kind, scan.at, undo));
}

// Converts the tile at `start` in place. Each machine gets its own copy of the loop.
SHARED_INLINE void branch_convert_tile(uint8_t *block, uint32_t size, uint32_t start, uint32_t kind,
                                       bool undo) {
    if (kind == BRANCHES_X86)
        branch_convert_each(block, branch_scan_tile(block, size, start, BRANCHES_X86), undo);
    else if (kind != BRANCHES_NONE)
        branch_convert_each(block, branch_scan_tile(block, size, start, kind), undo);
}
