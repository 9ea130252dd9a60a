// Reads a block as an array of numbers.
#pragma once

#include "codecs/filters/sample.h"
#include "util/bits.h"

// Eight bytes can be read at `bytes`.
static inline uint64_t value_at(const uint8_t *bytes, uint32_t size) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the size is 1 to 8
    return load64(bytes) & UINT64_MAX >> (64 - 8 * size);
}

// Takes the low `size` bytes as signed, so that small numbers of either sign have few bits.
static inline uint64_t value_zigzag(uint64_t value, uint32_t size) {
    return sample_zigzag(value << (64 - 8 * size), size);
}

// The zigzag of the difference from the value `stride` bytes before.
static inline uint64_t value_change_at(const uint8_t *bytes, uint32_t size, uint32_t stride) {
    return value_zigzag(load64(bytes) - load64(bytes - stride), size);
}

// Bytes from one value to the next that is looked at, so that a few thousand cover the block. It is
// a prime number of values, or one, so that it meets every column.
static inline uint32_t value_hop(uint32_t block_size, uint32_t size) {
    uint32_t count = block_size / size;
    return size * (count > (4U << 20)   ? 1031
                   : count > (1U << 19) ? 131
                   : count > (1U << 16) ? 17
                                        : 1);
}
