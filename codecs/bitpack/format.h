// The layout of fl and pafl blocks, for both devices. gcz(5) is the specification.
//
// Both codecs cut an array of numbers into vectors of 1,024 values. They turn each value into a
// small residual, and store a vector's residuals in `width` bits each. pafl may leave a few
// residuals, the outliers, wider than that, and patches their upper bits in when it decodes. All
// arithmetic wraps at the size of a value, so signed, unsigned and floating types are alike.
//
// A payload is a header, a descriptor for each vector, padding to 16 bytes, every vector's packed
// words, and every vector's outliers.
//
// The words are interleaved so that SIMD lanes or a warp can unpack them. Value i of a vector is in
// row i / 32 of lane i % 32. A lane's residuals fill its 32-bit words, lowest bit first, and word j
// of lane l is word 32 * j + l of the vector. Above a width of 32, the residuals' low halves come
// first, and the other bits follow in the same layout. A short last vector has all its words too.
//
// A vector's outliers are a bit string, padded to a byte: their positions, and then the
// `outlier_width` upper bits of each. Up to BITPACK_MAX_LISTED positions are listed in ascending
// order; more are marked in a bitmap. No position lies past the vector's last value.
#pragma once

#include <stdbool.h>

#include "util/bytes.h"

enum {
    // The header holds the size of a value, the tail (the bytes after the last whole value), and
    // the step (a factor that the differences between values have in common).
    BITPACK_TAIL_AT = 1, // 7 bytes, of which a decoder ignores the unused
    BITPACK_STEP_AT = 8, // 8 bytes, of which it ignores those above a value's size
    BITPACK_HEADER_SIZE = 16,
    BITPACK_ALIGNMENT = 16,

    BITPACK_VECTOR = 1024,
    BITPACK_LANES = 32,
    BITPACK_BYTES_PER_BIT = BITPACK_VECTOR / 8,
    BITPACK_POSITION_BITS = 10,
    BITPACK_MAX_LISTED = BITPACK_VECTOR / BITPACK_POSITION_BITS,
    BITPACK_SHAPE_SIZE = 4,
};

// How a value follows from r, which is its residual, times the step if the vector is scaled.
typedef enum {
    BITPACK_FRAME,  // origin + base + r
    BITPACK_DELTA,  // the value before, or for the first the origin, + base + r
    BITPACK_ZIGZAG, // as for DELTA, but the residuals 0, 1, 2, 3... stand for 0, -1, 1, -2...
    BITPACK_MODES,
} bitpack_mode;

// A vector's descriptor is these fields, its shape, packed into 32 bits, and then two values: the
// origin and the base.
typedef struct {
    uint32_t width, outlier_width, outlier_count;
    uint32_t mode;
    uint32_t scaled; // 0 or 1
} bitpack_shape;

SHARED_INLINE uint32_t bitpack_pack_shape(bitpack_shape shape) {
    return shape.width | shape.outlier_width << 8 | shape.outlier_count << 16 | shape.scaled << 27 |
           shape.mode << 28;
}

SHARED_INLINE bitpack_shape bitpack_unpack_shape(uint32_t bits) {
    bitpack_shape shape = {bits & 0xFF, bits >> 8 & 0xFF, bits >> 16 & 0x7FF, bits >> 28,
                           bits >> 27 & 1};
    return shape;
}

SHARED_INLINE bool bitpack_shape_is_valid(bitpack_shape shape, uint32_t value_size, bool patched) {
    return shape.mode < BITPACK_MODES && shape.width + shape.outlier_width <= 8 * value_size &&
           shape.outlier_count <= (patched ? (uint32_t)BITPACK_VECTOR : 0) &&
           (shape.outlier_count == 0) == (shape.outlier_width == 0);
}

SHARED_INLINE uint32_t bitpack_vector_count(uint32_t plain_size, uint32_t value_size) {
    return DIVIDE_UP(plain_size / value_size, BITPACK_VECTOR);
}

SHARED_INLINE uint32_t bitpack_descriptor_size(uint32_t value_size) {
    return BITPACK_SHAPE_SIZE + 2 * value_size;
}

SHARED_INLINE uint32_t bitpack_descriptor_at(uint32_t vector, uint32_t value_size) {
    return BITPACK_HEADER_SIZE + vector * bitpack_descriptor_size(value_size);
}

SHARED_INLINE uint32_t bitpack_words_at(uint32_t vector_count, uint32_t value_size) {
    return ROUND_UP(bitpack_descriptor_at(vector_count, value_size), BITPACK_ALIGNMENT);
}

SHARED_INLINE uint32_t bitpack_position_bits(uint32_t outlier_count) {
    return MIN(outlier_count * BITPACK_POSITION_BITS, (uint32_t)BITPACK_VECTOR);
}

SHARED_INLINE uint32_t bitpack_outliers_size(uint32_t outlier_count, uint32_t outlier_width) {
    return DIVIDE_UP(bitpack_position_bits(outlier_count) + outlier_count * outlier_width, 8);
}
