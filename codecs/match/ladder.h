// The matches that the optimal parse may choose from at one position, for both devices.
//
// A nearer offset costs fewer bits, so a match is useful only if no nearer one is as long. The
// useful ones form a ladder: each rung is longer than the one below, and further away.
#pragma once

#include "codecs/entropy/price.h"

enum {
    LADDER_RUNGS = 4,
    LADDER_MAX_LENGTH = 255,
    LADDER_MIN_LENGTH = 3,
    LADDER_MAX_OFFSET = (1 << 24) - 2, // the next is that of an empty rung
};

// A rung is an offset above a byte of length. An empty one comes after all others, with length 0.
#define RUNG_EMPTY 0xFFFFFF00U

typedef struct __attribute__((aligned(16))) {
    uint32_t rungs[LADDER_RUNGS];
} ladder;

SHARED_INLINE uint32_t rung_offset(uint32_t rung) {
    return rung >> 8;
}

SHARED_INLINE uint32_t rung_length(uint32_t rung) {
    return rung & 0xFF;
}

SHARED_INLINE ladder ladder_empty(void) {
    ladder empty = {{RUNG_EMPTY, RUNG_EMPTY, RUNG_EMPTY, RUNG_EMPTY}};
    return empty;
}

// The highest rung that is not empty, or an empty one if all are.
SHARED_INLINE uint32_t ladder_top(const ladder *matches) {
    uint32_t top = matches->rungs[0];
    UNROLLED for (int i = 1; i < LADDER_RUNGS; i++) top =
        matches->rungs[i] != RUNG_EMPTY ? matches->rungs[i] : top;
    return top;
}

// The least length from `shortest` up with which a match at this offset would be useful. It is more
// than any match has if the ladder holds the offset already.
SHARED_INLINE uint32_t ladder_needs(const ladder *matches, uint32_t offset, uint32_t shortest) {
    uint32_t beaten = shortest - 1;
    UNROLLED for (int i = 0; i < LADDER_RUNGS; i++) {
        uint32_t rung = matches->rungs[i], other = rung_offset(rung);
        uint32_t length = other == offset ? (uint32_t)LADDER_MAX_LENGTH : rung_length(rung);
        beaten = MAX(beaten, other <= offset ? length : 0);
    }
    return beaten + 1;
}

// Adds a useful match, and drops those that it makes useless. If there are then too many, it drops
// the one whose offset saves the fewest bits over the offset of the rung above.
SHARED_INLINE void ladder_add(ladder *matches, uint32_t offset, uint32_t length) {
    uint32_t added = offset << 8 | length, all[LADDER_RUNGS + 1];
    UNROLLED for (int i = 0; i <= LADDER_RUNGS; i++) all[i] = i ? RUNG_EMPTY : added;
    UNROLLED for (int i = 0; i < LADDER_RUNGS; i++) {
        uint32_t rung = matches->rungs[i];
        rung = rung < added || rung_length(rung) > length ? rung : RUNG_EMPTY;
        // An insertion sort with no branches.
        UNROLLED for (int j = 0; j <= i + 1; j++) {
            uint32_t lower = MIN(all[j], rung);
            rung = MAX(all[j], rung);
            all[j] = lower;
        }
    }
    int dropped = LADDER_RUNGS;
    if (all[LADDER_RUNGS] != RUNG_EMPTY) {
        uint32_t least = UINT32_MAX;
        UNROLLED for (int i = 0; i < LADDER_RUNGS; i++) {
            uint32_t saved =
                price_log2(rung_offset(all[i + 1]) + 8) - price_log2(rung_offset(all[i]) + 8);
            dropped = saved < least ? i : dropped;
            least = MIN(saved, least);
        }
    }
    UNROLLED for (int i = 0; i < LADDER_RUNGS; i++) matches->rungs[i] =
        i < dropped ? all[i] : all[i + 1];
}

// A prefix is hashed eight bytes at a time, starting from 0. `left` counts the bytes of the prefix
// that are not hashed yet.
SHARED_INLINE uint64_t prefix_hash_step(uint64_t hash, uint64_t bytes, uint32_t left) {
    return (hash ^ hash >> 29 ^ bytes << (64 - 8 * MIN(left, 8))) * 0x9E3779B97F4A7C15U;
}

// How many of the hash's top bits count. Short prefixes need few, because their matches save
// nothing when they are far away. A CPU touches every page of a table, so a small block gets about
// one hash bucket for two positions.
SHARED_INLINE uint32_t prefix_hash_bits(uint32_t prefix_size, uint32_t positions) {
    uint32_t bits = prefix_size == 3 ? 16 : prefix_size <= 6 ? 20 : 22;
    return MIN(bits, floor_log2(positions - positions / 4 + 256));
}
