// Arithmetic on a SIMD register whose lanes have `size` bytes. After inlining, `size` is always a
// constant, so each operation becomes an instruction or a few.
//
// A CPU tier defines SIMD_SIZE (a register's bytes) and SIMD_TARGET (its function attribute),
// includes this header, and then defines the operations that are only declared at its end.
#pragma once

#include "codecs/bitpack/loops.h"

#define SIMD_OF(type) type __attribute__((vector_size(SIMD_SIZE)))
#define SIMD_INLINE SIMD_TARGET ALWAYS_INLINE

typedef SIMD_OF(uint64_t) simd;
typedef SIMD_OF(uint32_t) simd_words;

enum {
    WORD_LANES = SIMD_SIZE / sizeof(uint32_t),
    ROW_PARTS = BITPACK_LANES / WORD_LANES, // the registers that a row of words fills
};

// Evaluates `expression` with types of the given size: `number` is the unsigned integer, and
// `as_unsigned` and `as_signed` are registers of such integers.
#define RETURN_FOR_BITS(bits, expression)                                                          \
    {                                                                                              \
        typedef uint##bits##_t number __attribute__((unused));                                     \
        typedef SIMD_OF(uint##bits##_t) as_unsigned __attribute__((unused));                       \
        typedef SIMD_OF(int##bits##_t) as_signed __attribute__((unused));                          \
        return (simd)(expression);                                                                 \
    }
#define RETURN_FOR_SIZE(size, expression)                                                          \
    if ((size) == 1)                                                                               \
        RETURN_FOR_BITS(8, expression)                                                             \
    if ((size) == 2)                                                                               \
        RETURN_FOR_BITS(16, expression)                                                            \
    if ((size) == 4)                                                                               \
        RETURN_FOR_BITS(32, expression)                                                            \
    RETURN_FOR_BITS(64, expression)

SIMD_INLINE simd load(const void *from) {
    simd numbers;
    memcpy(&numbers, from, sizeof numbers);
    return numbers;
}

SIMD_INLINE void store(void *to, simd numbers) {
    memcpy(to, &numbers, sizeof numbers);
}

SIMD_INLINE simd broadcast(uint64_t value, size_t size) {
    RETURN_FOR_SIZE(size, (as_unsigned){0} + (number)value);
}

SIMD_INLINE simd add(simd a, simd b, size_t size) {
    RETURN_FOR_SIZE(size, (as_unsigned)a + (as_unsigned)b);
}

SIMD_INLINE simd subtract(simd a, simd b, size_t size) {
    RETURN_FOR_SIZE(size, (as_unsigned)a - (as_unsigned)b);
}

SIMD_INLINE simd multiply(simd a, simd b, size_t size) {
    RETURN_FOR_SIZE(size, (as_unsigned)a * (as_unsigned)b);
}

SIMD_INLINE simd shift_right(simd numbers, uint32_t bits, size_t size) {
    RETURN_FOR_SIZE(size, (as_unsigned)numbers >> bits);
}

SIMD_INLINE simd shift_right_signed(simd numbers, uint32_t bits, size_t size) {
    RETURN_FOR_SIZE(size, (as_signed)numbers >> bits);
}

// Gives -1 in the lanes where a > b, and 0 in the others. All comparisons here are signed.
SIMD_INLINE simd greater(simd a, simd b, size_t size) {
    RETURN_FOR_SIZE(size, (as_signed)a > (as_signed)b);
}

SIMD_INLINE simd blend(simd condition, simd if_set, simd if_clear) {
    return (if_set & condition) | (if_clear & ~condition);
}

SIMD_INLINE simd zigzag(simd numbers, size_t size) {
    return add(numbers, numbers, size) ^ greater(broadcast(0, size), numbers, size);
}

SIMD_INLINE simd unzigzag(simd numbers, size_t size) {
    return shift_right(numbers, 1, size) ^
           subtract(broadcast(0, size), numbers & broadcast(1, size), size);
}

// Loads a register of the series, from byte `at`.
SIMD_INLINE simd series_at(bitpack_series series, size_t at, bool as_zigzags, size_t size) {
    simd numbers = load(series.numbers + at);
    return as_zigzags ? zigzag(numbers, size)
                      : subtract(numbers, broadcast(series.offset, size), size);
}

// `width` is 1 to 32.
ALWAYS_INLINE uint32_t word_mask(uint32_t width) {
    return UINT32_MAX >> (32 - width);
}

SIMD_INLINE simd minimum(simd a, simd b, size_t size);
SIMD_INLINE simd maximum(simd a, simd b, size_t size);
// Zero-extends the numbers in one half of the register to twice their size.
SIMD_INLINE simd widen(simd numbers, bool second_half, size_t size);
// Packs the numbers of two registers into one, at half their size. Those of 8 bytes are truncated,
// those of 4 must fit, and those of 2 must not be negative and saturate at 255.
SIMD_INLINE simd narrow(simd first, simd second, size_t size);
// Moves the second `distance` bytes to the start, and leaves the rest undefined. `distance` is 8 or
// more.
SIMD_INLINE simd move_down(simd numbers, size_t distance);
SIMD_INLINE simd prefix_sums(simd numbers, size_t size);
SIMD_INLINE simd broadcast_last(simd numbers, size_t size);
// Turns the result of a comparison into a bit for each byte.
SIMD_INLINE uint64_t byte_mask(simd condition);
