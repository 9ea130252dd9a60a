// The detector's sample of a stretch of a block: short snippets from all over it. Also the measure
// by which it finds records and rows, the distance of bytes from those at some lag before them.
#pragma once

#include <stdlib.h>

#include "codecs/choose/description.h"
#include "util/bits.h"

enum {
    SNIPPET_SIZE = 256,
    SNIPPETS_MAX = 32,
    SNIPPET_SPACING = 4 << 10, // the least, so that a short stretch is quick to describe

    BYTE_DISTANCE_MAX = 16, // bytes that differ by this much or more count as unrelated
    SNIPPET_DISTANCE_MAX = SNIPPET_SIZE * BYTE_DISTANCE_MAX,
};

typedef struct {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t count;
    uint32_t lookback; // so many bytes before each snippet are in the stretch too
} snippets;

// The stretch must have room for the snippets and the lag, and 32 bytes more.
SHARED_INLINE snippets snippets_of(const uint8_t *bytes, uint32_t size, uint32_t count,
                                   uint32_t max_lag) {
    snippets sample = {bytes, size, count, ROUND_UP(max_lag, 8) + 8};
    return sample;
}

// A number below `range`, or 0, that looks random for each index. Evenly spaced samples could all
// hit the same part of a file's pages or rows.
SHARED_INLINE uint32_t scattered(uint32_t index, uint32_t range) {
    return (uint32_t)((uint64_t)((index + 1) * 0x9E3779B1U) * range >> 32);
}

// Where a snippet starts: within its share of the stretch, at a multiple of 8.
SHARED_INLINE uint32_t snippet_at(const snippets *sample, uint32_t index) {
    uint32_t share = (sample->size - sample->lookback - 16) / sample->count;
    return (sample->lookback + index * share + scattered(index, share - SNIPPET_SIZE)) / 8 * 8;
}

// A thread takes this much of a snippet at a time. Only sums are kept, so the results are the same.
#ifdef __CUDA_ARCH__
#define SNIPPET_PART 32U
#else
#define SNIPPET_PART ((uint32_t)SNIPPET_SIZE)
#endif

SHARED_INLINE uint32_t snippet_part_count(const snippets *sample) {
    return sample->count * (SNIPPET_SIZE / SNIPPET_PART);
}

SHARED_INLINE const uint8_t *snippet_part(const snippets *sample, uint32_t index) {
    uint32_t each = SNIPPET_SIZE / SNIPPET_PART, offset = index % each * SNIPPET_PART;
    return sample->bytes + snippet_at(sample, index / each) + offset;
}

// Like load64(), which a GPU would do byte by byte. It may read four bytes more.
SHARED_INLINE uint64_t load64_unaligned(const uint8_t *bytes) {
#ifdef __CUDA_ARCH__
    uint32_t skew = (uint32_t)((uintptr_t)bytes % 4);
    const uint32_t *words = (const uint32_t *)(bytes - skew);
    return (uint64_t)__funnelshift_r(words[1], words[2], 8 * skew) << 32 |
           __funnelshift_r(words[0], words[1], 8 * skew);
#else
    return load64(bytes);
#endif
}

// How much the bytes of a snippet differ from those `lag` before them. That is low at the size of a
// record, because the upper bytes of numbers barely change from one record to the next. Bytes are
// taken as signed, so that small numbers of either sign are close. On a GPU, `here` must be aligned
// to 4.
SHARED_INLINE uint32_t snippet_distance(const uint8_t *here, uint32_t lag) {
#ifdef __CUDA_ARCH__
    const uint32_t *own = (const uint32_t *)here, *earlier = own - DIVIDE_UP(lag, 4);
    // A GPU sums absolute differences of bytes in one step, but has none for their minimum. So this
    // uses min(a, b) = (a + b - |a - b|) / 2.
    uint32_t sum = SNIPPET_DISTANCE_MAX, excess = 0;
#pragma unroll 16
    for (uint32_t i = 0; i < SNIPPET_SIZE / 4; i++) {
        uint32_t there = __funnelshift_r(earlier[i], earlier[i + 1], 8 * ((0 - lag) % 4));
        uint32_t apart = __vabsdiffs4(own[i], there);
        sum = __dp4a(apart, 0x01010101U, sum);
        excess += __vsadu4(apart, BYTE_DISTANCE_MAX * 0x01010101U);
    }
    return (sum - excess) / 2;
#else
    const uint8_t *there = here - lag;
    int likeness = 0;
    for (uint32_t i = 0; i < SNIPPET_SIZE; i++) {
        int8_t a = (int8_t)here[i], b = (int8_t)there[i];
        uint8_t apart = (uint8_t)(MAX(a, b) - MIN(a, b));
        uint8_t far = MAX(apart, (uint8_t)BYTE_DISTANCE_MAX);
        likeness += abs(far - apart); // this form compiles to one SIMD instruction
    }
    return (uint32_t)(SNIPPET_DISTANCE_MAX - likeness);
#endif
}

// A value in the top bytes of the result, where it wraps and shows its sign as at its own size.
SHARED_INLINE uint64_t top_value(const uint8_t *bytes, bool is_big_endian, uint32_t value_size) {
    uint64_t loaded = load64_unaligned(bytes);
    uint32_t spare = 64 - 8 * value_size;
    return is_big_endian ? swap_bytes64(loaded) >> spare << spare : loaded << spare;
}

// The size of a number in the top bytes, whichever its sign.
SHARED_INLINE uint64_t top_magnitude(uint64_t number) {
    return number >> 63 ? 0 - number : number;
}
