// How fl and pafl choose, defined once so that both devices write the same bytes. None of it is
// part of the format. Arithmetic wraps at the value's size, and comparisons are signed. Padding,
// unused tail bytes and the step's unused bytes are zeros.
//
// The sample is BITPACK_SPANS spans of BITPACK_SPAN bytes, from bitpack_span_at(); a block shorter
// than one span has none.
//
// The value size, unless given, is that with the lowest cost, the largest among equals. The cost is
// summed over each span's values but its first 8 bytes: 1 + the bit length of the zigzag of the
// value less the one before.
//
// The step is the greatest common divisor of the magnitudes of the first BITPACK_STEP_SAMPLE such
// differences in each span, here from its second value on; 1 if they are all 0, or there is none.
//
// A short last vector is filled up with its last value. With v the vector, let d[i] = v[i] - v[0].
// If the step is above 1, is 2^k * odd, and every d[i] has k low zero bits, let
// q[i] = (d[i] >> k, signed) * bitpack_inverse(odd). The vector is scaled if the highest q less the
// lowest is, unsigned, below the same of d. Then x = q and s = step; otherwise x = d and s = 1.
// For i from 1, e[i] = x[i] - x[i - 1].
//
//   Plan               Residual i          Origin           Base
//   FRAME with low     x[i] - low          v[0] + s * low   0
//   DELTA with low     e[i] - low          v[0] - s * low   s * low
//   ZIGZAG             the zigzag of e[i]  v[0]             0
//
// Residual 0 of DELTA and ZIGZAG is 0, as is every residual past a short vector's end. A plan's top
// is the bit length of its largest residual. A plain plan has that width. A patched plan has the
// width up to its top with the least bitpack_cost(), the widest among equals.
//
// The first of the cheapest of these plans is taken. fl has only the first two; --delta=off has
// only FRAME, and --delta=on has no FRAME.
//   1. Plain FRAME, with the lowest x.
//   2. Plain DELTA, with the lowest e.
//   3. Patched ZIGZAG. Its width, found even with --delta=off, gives the floor, bitpack_floor(), so
//      that a value far below the rest becomes an outlier and not the base.
//   4. Patched FRAME. With m the median of x[0], x[341] and x[682], low is m + the lowest x[i] - m
//      that is not below the floor.
//   5. Patched DELTA, with the lowest e that is not below the floor, or else the highest number.
#pragma once

#include "codecs/bitpack/format.h"

enum {
    BITPACK_SPANS = 16,
    BITPACK_SPAN = 512,
    BITPACK_STEP_SAMPLE = 32,
    BITPACK_PIVOT_STRIDE = BITPACK_VECTOR / 3,
};

// Spans are spread evenly, aligned for any value, and may overlap.
SHARED_INLINE uint32_t bitpack_span_at(uint32_t plain_size, uint32_t span) {
    return (plain_size - BITPACK_SPAN) / 16 * (2 * span + 1) / (2 * BITPACK_SPANS) * 16;
}

SHARED_INLINE uint64_t bitpack_common_divisor(uint64_t a, uint64_t b) {
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Multiplying by it divides any multiple of `odd` exactly, and multiplying by `odd` undoes it for
// any number at all. Each round of Newton's method doubles the bits that are right.
SHARED_INLINE uint64_t bitpack_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    for (int round = 0; round < 5; round++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// In bytes, for a plan in which `outlier_count` residuals are wider than `width`.
SHARED_INLINE uint32_t bitpack_cost(uint32_t width, uint32_t top, uint32_t outlier_count) {
    return width * BITPACK_BYTES_PER_BIT + bitpack_outliers_size(outlier_count, top - width);
}

SHARED_INLINE int64_t bitpack_floor(uint32_t zigzag_width, uint32_t value_size) {
    return (int64_t)(~(uint64_t)0 << MIN(zigzag_width + 1, 8 * value_size - 1));
}
