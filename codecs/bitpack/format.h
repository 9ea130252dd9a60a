// The layout of fl and pafl blocks, for both devices. gcz(5) is the specification.
//
// A payload is a header; a descriptor for each vector of 1,024 values, padded to 16 bytes with the
// header; every vector's packed words; and every vector's outliers. All arithmetic on values wraps
// at their size, so signed, unsigned and floating types are alike.
//
// Words. Value i of a vector is in row i / 32 of lane i % 32. A lane's residuals, `width` bits each
// and lowest bit first, fill its 32-bit words; word j of lane l is word 32 * j + l of the vector.
// Past 32 bits, 32 rows of words hold the residuals' low halves, and the rest follow in the same
// way. A short last vector has all its words too; a decoder ignores the residuals past its end.
//
// Outliers. An outlier's residual has `outlier_width` more bits, above `width`. A vector's outliers
// are one run of bits, padded to a byte: their positions, and then their upper bits in that order.
// Up to BITPACK_MAX_LISTED positions are ascending 10-bit fields. More are a map of 1,024 bits, of
// which just so many are set. No position is past the vector's last value. fl has no outliers.
#pragma once

#include <stdbool.h>

#include "util/bytes.h"

enum {
    // The header: the size of a value, the bytes left after the last whole value, and the step.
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

// With r the residual, times the block's step if the vector is scaled, a value is:
typedef enum {
    BITPACK_FRAME,  // origin + base + r
    BITPACK_DELTA,  // the value before, or for the first the origin, + base + r
    BITPACK_ZIGZAG, // as for DELTA, but the residuals 0, 1, 2, 3... stand for 0, -1, 1, -2...
    BITPACK_MODES,
} bitpack_mode;

// A descriptor is a shape in 32 bits, an origin and a base, each of those the size of a value.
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

SHARED_INLINE bool bitpack_shape_is_sound(bitpack_shape shape, uint32_t value_size, bool patched) {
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
