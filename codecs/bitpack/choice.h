// How the encoders of fl and pafl choose their parameters. This is no part of the format, but both
// devices follow it, so that they write the same bytes. Arithmetic wraps at the size of a value,
// comparisons are signed, and unused bytes are zeros.
//
// The block's header comes from a sample: BITPACK_SNIPPETS snippets of BITPACK_SNIPPET bytes, at
// bitpack_snippet_at(). A block shorter than one snippet has no sample.
// - Unless the user gave it, the value size is the one with the lowest cost, or the largest among
//   equals. Each value after a snippet's first 8 bytes costs 1, plus the bit length of the zigzag
//   of its difference from the value before.
// - The step is the greatest common divisor of the first BITPACK_STEP_SAMPLE differences in each
//   snippet, taken without sign. It is 1 if they are all 0, or if there is no sample.
//
// Each vector v then gets a plan. A short last vector is first filled up with its last value. Let
// d[i] = v[i] - v[0]. If the step is above 1, equals 2^k * odd, and every d[i] has k low zero bits,
// let q[i] = (d[i] >> k, signed) * bitpack_inverse(odd). The vector is scaled if q has a smaller
// range than d, where a range is the highest number less the lowest, unsigned. If it is scaled, x =
// q and s = step; otherwise x = d and s = 1. For i from 1, e[i] = x[i] - x[i - 1].
//
//   Plan               Residual i          Origin           Base
//   FRAME with low     x[i] - low          v[0] + s * low   0
//   DELTA with low     e[i] - low          v[0] - s * low   s * low
//   ZIGZAG             the zigzag of e[i]  v[0]             0
//
// Residual 0 of DELTA and ZIGZAG is 0, as is every residual past a short vector's end. The `top` of
// a plan is the bit length of its largest residual. An unpatched plan has that width. A patched
// plan has the width up to `top` with the least bitpack_cost(), or the widest among equals.
//
// The cheapest of these plans is taken, or the first among equals. fl has only the first two. With
// --delta=off only FRAME is allowed, and with --delta=on it is not.
// 1. Unpatched FRAME, where low is the lowest x.
// 2. Unpatched DELTA, where low is the lowest e.
// 3. Patched ZIGZAG. Its width, which is found even with --delta=off, gives bitpack_floor().
// 4. Patched FRAME. With m the median of x[0], x[341] and x[682], low is m plus the lowest x[i] - m
//    that is not below the floor.
// 5. Patched DELTA, where low is the lowest e that is not below the floor, or else the highest
//    number of that size.
#pragma once

#include "codecs/bitpack/format.h"
#include "util/bits.h"

enum {
    BITPACK_SNIPPETS = 16,
    BITPACK_SNIPPET = 512,
    BITPACK_STEP_SAMPLE = 32,
    BITPACK_PIVOT_STRIDE = BITPACK_VECTOR / 3,
};

// Snippets are spread evenly, aligned for any value, and may overlap.
SHARED_INLINE uint32_t bitpack_snippet_at(uint32_t plain_size, uint32_t snippet) {
    return (plain_size - BITPACK_SNIPPET) / 16 * (2 * snippet + 1) / (2 * BITPACK_SNIPPETS) * 16;
}

// The inverse of an odd number modulo 2^64. Multiplying by it divides any multiple of `odd`
// exactly, and loses nothing for any other number. Each round of Newton's method doubles the
// correct bits.
SHARED_INLINE uint64_t bitpack_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    for (int round = 0; round < 5; round++)
        inverse *= 2 - odd * inverse;
    return inverse;
}

// The bytes that a vector takes if `outlier_count` of its residuals are wider than `width`.
SHARED_INLINE uint32_t bitpack_cost(uint32_t width, uint32_t top, uint32_t outlier_count) {
    return width * BITPACK_BYTES_PER_BIT + bitpack_outliers_size(outlier_count, top - width);
}

// Numbers below this floor become outliers, so that one very low value does not widen all the rest.
SHARED_INLINE int64_t bitpack_floor(uint32_t zigzag_width, uint32_t value_size) {
    return (int64_t)(~(uint64_t)0 << MIN(zigzag_width + 1, 8 * value_size - 1));
}
