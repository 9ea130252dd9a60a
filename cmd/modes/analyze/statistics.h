// Reads an excerpt as an array of numbers, and measures its entropy and the widths of its values.
#pragma once

#include "cmd/modes/analyze/guess.h"
#include "codecs/filters/sample.h"
#include "util/bits.h"

// How many values need 0, 1, 2... bits, as they are and as differences within their columns. The
// sign of a signed integer, or of a difference, takes a bit.
typedef struct {
    uint64_t values[64 + 1], differences[64 + 1];
} width_counts;

// The order-0 entropy, in bits a symbol.
double statistics_entropy_of(const uint64_t *counts, size_t symbols);
double statistics_entropy(const uint8_t *bytes, size_t size);

// Adds to `counts`.
void statistics_count_widths(const excerpt *taken, const content_guess *content,
                             width_counts *counts);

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

// The bytes between sampled values, such that a few thousand cover the block. It is one value or a
// prime number of them, so that the samples meet every column.
static inline uint32_t sampling_stride(uint32_t block_size, uint32_t size) {
    uint32_t count = block_size / size;
    return size * (count > (4U << 20)   ? 1031
                   : count > (1U << 19) ? 131
                   : count > (1U << 16) ? 17
                                        : 1);
}
