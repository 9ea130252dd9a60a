// A quick test for incompressible blocks, which are stored without a search. Both devices use it.
//
// A block is incompressible if a sample has all byte values about equally often, and its anchors do
// not repeat. An anchor is a position whose first two bytes are equal. That depends on the bytes
// and not on the position, so a repeat has the same anchors at any distance.
#pragma once

#include "codecs/match/search.h"

enum {
    INCOMPRESSIBLE_MIN_SIZE = 64 << 10,
    // The sample is the first BYTE_SAMPLE_RUN bytes of each whole BYTE_SAMPLE_STRIDE.
    BYTE_SAMPLE_RUN = 32,
    BYTE_SAMPLE_STRIDE = 17 * BYTE_SAMPLE_RUN,
    ANCHOR_HASH_BITS = 20,
    INCOMPRESSIBLE_SCRATCH = (1 << ANCHOR_HASH_BITS) / 8,
};

SHARED_INLINE uint64_t byte_sample_size(uint32_t plain_size) {
    return (uint64_t)(plain_size / BYTE_SAMPLE_STRIDE) * BYTE_SAMPLE_RUN;
}

// `squares` is the sum of the squares of the byte values' counts in the sample.
SHARED_INLINE bool byte_sample_is_flat(uint32_t plain_size, uint64_t squares) {
    uint64_t count = byte_sample_size(plain_size);
    uint64_t even = count * count / 256;
    return plain_size >= INCOMPRESSIBLE_MIN_SIZE &&
           squares <= even + even / 256 + count + count / 2;
}

// It takes the eight bytes at the anchor.
SHARED_INLINE uint32_t anchor_hash(uint64_t bytes) {
    return (uint32_t)(bytes * 0x9E3779B185EBCA87U >> (64 - ANCHOR_HASH_BITS));
}

// `repeats` is the number of anchors less that of their distinct hashes.
SHARED_INLINE bool anchors_are_unique(uint32_t plain_size, uint32_t anchors, uint32_t repeats) {
    uint64_t by_chance = (uint64_t)anchors * anchors >> (ANCHOR_HASH_BITS + 1);
    return anchors >= plain_size / 512 && anchors <= plain_size / 128 &&
           repeats <= by_chance + anchors / 512 + 1;
}

// The test on the CPU.
bool is_incompressible(const uint8_t *plain, uint32_t plain_size, void *scratch);
