// The loops of fl and pafl for 16-byte registers, which the compiler maps to NEON, SSE2 or scalars.
#define SIMD_SIZE 16
#define SIMD_TARGET

#include "codecs/bitpack/simd_decode.h"
#include "codecs/bitpack/simd_encode.h"

typedef SIMD_OF(uint8_t) simd_bytes;
typedef SIMD_OF(uint16_t) simd_pairs;

// Picks lanes of `type` by index. Those of `a` count first, and then those of `b`.
#ifdef __clang__
#define SHUFFLE(type, a, b, ...) ((simd)__builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__))
#else
#define SHUFFLE(type, a, b, ...)                                                                   \
    ((simd)__builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__}))
#endif
#define FOUR_FROM(first, stride)                                                                   \
    (first), (first) + (stride), (first) + 2 * (stride), (first) + 3 * (stride)
#define EIGHT_FROM(first, stride)                                                                  \
    FOUR_FROM(first, stride), FOUR_FROM((first) + 4 * (stride), stride)
#define SIXTEEN_FROM(first, stride)                                                                \
    EIGHT_FROM(first, stride), EIGHT_FROM((first) + 8 * (stride), stride)
#define MOVE_UP(numbers, bytes)                                                                    \
    SHUFFLE(simd_bytes, broadcast(0, 1), numbers, SIXTEEN_FROM(16 - (bytes), 1))

SIMD_INLINE simd minimum(simd a, simd b, size_t size) {
    return blend(greater(a, b, size), b, a);
}

SIMD_INLINE simd maximum(simd a, simd b, size_t size) {
    return blend(greater(a, b, size), a, b);
}

SIMD_INLINE simd widen(simd numbers, bool second_half, size_t size) {
    simd half = second_half ? move_down(numbers, 8) : numbers, zeros = {0};
    if (size == 1)
        return SHUFFLE(simd_bytes, half, zeros, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
                       23);
    if (size == 2)
        return SHUFFLE(simd_pairs, half, zeros, 0, 8, 1, 9, 2, 10, 3, 11);
    return SHUFFLE(simd_words, half, zeros, 0, 4, 1, 5);
}

SIMD_INLINE simd narrow(simd first, simd second, size_t size) {
    if (size == 8)
        return SHUFFLE(simd_words, first, second, FOUR_FROM(0, 2));
    if (size == 4)
        return SHUFFLE(simd_pairs, first, second, EIGHT_FROM(0, 2));
    simd most = broadcast(0xFF, 2);
    return SHUFFLE(simd_bytes, first | greater(first, most, 2), second | greater(second, most, 2),
                   SIXTEEN_FROM(0, 2));
}

SIMD_INLINE simd move_down(simd numbers, size_t distance) {
    (void)distance; // it can only be 8
    return SHUFFLE(simd, numbers, numbers, 1, 1);
}

SIMD_INLINE simd prefix_sums(simd numbers, size_t size) {
    if (size <= 1)
        numbers = add(numbers, MOVE_UP(numbers, 1), size);
    if (size <= 2)
        numbers = add(numbers, MOVE_UP(numbers, 2), size);
    if (size <= 4)
        numbers = add(numbers, MOVE_UP(numbers, 4), size);
    return add(numbers, MOVE_UP(numbers, 8), size);
}

SIMD_INLINE simd broadcast_last(simd numbers, size_t size) {
    RETURN_FOR_SIZE(size,
                    (as_unsigned){0} + ((as_unsigned)numbers)[SIMD_SIZE / sizeof(number) - 1]);
}

// Each byte keeps a different bit, and a multiplication adds them all up in the top byte.
SIMD_INLINE uint64_t byte_mask(simd condition) {
    simd bits = condition & 0x8040201008040201U;
    uint64_t ones = 0x0101010101010101U;
    return bits[0] * ones >> 56 | bits[1] * ones >> 56 << 8;
}

const bitpack_loops bitpack_loops_portable = {differentiate, divide,       lowest,     measure,
                                              longest,       count_longer, map_longer, split,
                                              pack,          unpack,       NULL,       restore};
