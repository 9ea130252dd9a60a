// Arithmetic on a register of numbers of any size. The size is always a constant after inlining,
// so each step comes down to an instruction or a few.
//
// A tier defines LANES_SIZE and TARGET_LANES, includes this, and defines the steps declared last.
#pragma once

#include "codecs/bitpack/kernels.h"

#define LANES_OF(type) type __attribute__((vector_size(LANES_SIZE)))
#define LANES_STEP TARGET_LANES ALWAYS_INLINE

typedef LANES_OF(uint64_t) lanes;
typedef LANES_OF(uint32_t) word_lanes;

enum {
    WORD_LANES = LANES_SIZE / sizeof(uint32_t),
    ROW_PARTS = BITPACK_LANES / WORD_LANES, // the registers that a row of words fills
};

// In `expression`, `number` is the unsigned type of that size, and `plain` and `with_sign` are
// registers of such numbers.
#define RETURN_FOR_BITS(bits, expression)                                                          \
    {                                                                                              \
        typedef uint##bits##_t number __attribute__((unused));                                     \
        typedef LANES_OF(uint##bits##_t) plain __attribute__((unused));                            \
        typedef LANES_OF(int##bits##_t) with_sign __attribute__((unused));                         \
        return (lanes)(expression);                                                                \
    }
#define RETURN_FOR_SIZE(size, expression)                                                          \
    if ((size) == 1)                                                                               \
        RETURN_FOR_BITS(8, expression)                                                             \
    if ((size) == 2)                                                                               \
        RETURN_FOR_BITS(16, expression)                                                            \
    if ((size) == 4)                                                                               \
        RETURN_FOR_BITS(32, expression)                                                            \
    RETURN_FOR_BITS(64, expression)

// Calls an inline loop with the size as a constant last argument, which makes a copy for each size.
#define WITH_CONSTANT_SIZE(size, loop, ...)                                                        \
    ((size) == 1   ? loop(__VA_ARGS__, 1)                                                          \
     : (size) == 2 ? loop(__VA_ARGS__, 2)                                                          \
     : (size) == 4 ? loop(__VA_ARGS__, 4)                                                          \
                   : loop(__VA_ARGS__, 8))

LANES_STEP lanes load(const void *from) {
    lanes numbers;
    memcpy(&numbers, from, sizeof numbers);
    return numbers;
}

LANES_STEP void store(void *to, lanes numbers) {
    memcpy(to, &numbers, sizeof numbers);
}

LANES_STEP lanes all(uint64_t value, size_t size) {
    RETURN_FOR_SIZE(size, (plain){0} + (number)value);
}

LANES_STEP lanes add(lanes a, lanes b, size_t size) {
    RETURN_FOR_SIZE(size, (plain)a + (plain)b);
}

LANES_STEP lanes subtract(lanes a, lanes b, size_t size) {
    RETURN_FOR_SIZE(size, (plain)a - (plain)b);
}

LANES_STEP lanes multiply(lanes a, lanes b, size_t size) {
    RETURN_FOR_SIZE(size, (plain)a * (plain)b);
}

LANES_STEP lanes shift_down(lanes numbers, uint32_t bits, size_t size) {
    RETURN_FOR_SIZE(size, (plain)numbers >> bits);
}

LANES_STEP lanes shift_down_signed(lanes numbers, uint32_t bits, size_t size) {
    RETURN_FOR_SIZE(size, (with_sign)numbers >> bits);
}

// -1 where a is above b, and 0 elsewhere. Like every comparison here, it is signed.
LANES_STEP lanes above(lanes a, lanes b, size_t size) {
    RETURN_FOR_SIZE(size, (with_sign)a > (with_sign)b);
}

LANES_STEP lanes choose(lanes condition, lanes if_set, lanes if_clear) {
    return (if_set & condition) | (if_clear & ~condition);
}

LANES_STEP lanes zigzag(lanes numbers, size_t size) {
    return add(numbers, numbers, size) ^ above(all(0, size), numbers, size);
}

LANES_STEP lanes unzigzag(lanes numbers, size_t size) {
    return shift_down(numbers, 1, size) ^ subtract(all(0, size), numbers & all(1, size), size);
}

// The series' numbers from byte `at`.
LANES_STEP lanes terms_at(bitpack_series series, size_t at, bool as_zigzags, size_t size) {
    lanes numbers = load(series.numbers + at);
    return as_zigzags ? zigzag(numbers, size) : subtract(numbers, all(series.offset, size), size);
}

// `width` is 1 to 32.
ALWAYS_INLINE uint32_t word_mask(uint32_t width) {
    return UINT32_MAX >> (32 - width);
}

LANES_STEP lanes lower(lanes a, lanes b, size_t size);
LANES_STEP lanes higher(lanes a, lanes b, size_t size);
// The numbers of one half of the register, at twice their size, with zeros above.
LANES_STEP lanes widen(lanes numbers, bool second_half, size_t size);
// The numbers of both, at half their size. Those of 8 bytes lose their upper half, those of 4 must
// fit, and those of 2 must not be negative and stop at 255.
LANES_STEP lanes narrow(lanes first, lanes second, size_t size);
// Brings `distance` bytes, 8 or more, from just so far up to the start. The rest may be anything.
LANES_STEP lanes bring_down(lanes numbers, size_t distance);
// Each number plus all before it.
LANES_STEP lanes running_sums(lanes numbers, size_t size);
LANES_STEP lanes all_as_last(lanes numbers, size_t size);
// A bit for each byte of a comparison's result.
LANES_STEP uint64_t byte_flags(lanes condition);
