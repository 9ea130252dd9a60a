// The kernels in registers of 16 bytes, which the compiler maps to NEON, SSE2 or whatever there is.
#define LANES_SIZE 16
#define TARGET_LANES

#include "codecs/bitpack/lanes_pack.h"
#include "codecs/bitpack/lanes_plan.h"
#include "codecs/bitpack/lanes_unpack.h"

typedef LANES_OF(uint8_t) byte_lanes;
typedef LANES_OF(uint16_t) pair_lanes;

// Picks from the lanes of both registers, taken as `type`.
#ifdef __clang__
#define PICK(type, a, b, ...) ((lanes)__builtin_shufflevector((type)(a), (type)(b), __VA_ARGS__))
#else
#define PICK(type, a, b, ...) ((lanes)__builtin_shuffle((type)(a), (type)(b), (type){__VA_ARGS__}))
#endif
#define FOUR_FROM(first, stride)                                                                   \
    (first), (first) + (stride), (first) + 2 * (stride), (first) + 3 * (stride)
#define EIGHT_FROM(first, stride)                                                                  \
    FOUR_FROM(first, stride), FOUR_FROM((first) + 4 * (stride), stride)
#define SIXTEEN_FROM(first, stride)                                                                \
    EIGHT_FROM(first, stride), EIGHT_FROM((first) + 8 * (stride), stride)
#define MOVE_UP(numbers, bytes) PICK(byte_lanes, all(0, 1), numbers, SIXTEEN_FROM(16 - (bytes), 1))

LANES_STEP lanes lower(lanes a, lanes b, size_t size) {
    return choose(above(a, b, size), b, a);
}

LANES_STEP lanes higher(lanes a, lanes b, size_t size) {
    return choose(above(a, b, size), a, b);
}

LANES_STEP lanes widen(lanes numbers, bool second_half, size_t size) {
    lanes half = second_half ? bring_down(numbers, 8) : numbers, zeros = {0};
    if (size == 1)
        return PICK(byte_lanes, half, zeros, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7,
                    23);
    if (size == 2)
        return PICK(pair_lanes, half, zeros, 0, 8, 1, 9, 2, 10, 3, 11);
    return PICK(word_lanes, half, zeros, 0, 4, 1, 5);
}

LANES_STEP lanes narrow(lanes first, lanes second, size_t size) {
    if (size == 8)
        return PICK(word_lanes, first, second, FOUR_FROM(0, 2));
    if (size == 4)
        return PICK(pair_lanes, first, second, EIGHT_FROM(0, 2));
    lanes most = all(0xFF, 2);
    return PICK(byte_lanes, first | above(first, most, 2), second | above(second, most, 2),
                SIXTEEN_FROM(0, 2));
}

LANES_STEP lanes bring_down(lanes numbers, size_t distance) {
    (void)distance; // it can only be 8
    return PICK(lanes, numbers, numbers, 1, 1);
}

LANES_STEP lanes running_sums(lanes numbers, size_t size) {
    if (size <= 1)
        numbers = add(numbers, MOVE_UP(numbers, 1), size);
    if (size <= 2)
        numbers = add(numbers, MOVE_UP(numbers, 2), size);
    if (size <= 4)
        numbers = add(numbers, MOVE_UP(numbers, 4), size);
    return add(numbers, MOVE_UP(numbers, 8), size);
}

LANES_STEP lanes all_as_last(lanes numbers, size_t size) {
    RETURN_FOR_SIZE(size, (plain){0} + ((plain)numbers)[LANES_SIZE / sizeof(number) - 1]);
}

// Each byte keeps a bit of its own, and a product sums them in the top byte.
LANES_STEP uint64_t byte_flags(lanes condition) {
    lanes bits = condition & 0x8040201008040201U;
    uint64_t ones = 0x0101010101010101U;
    return bits[0] * ones >> 56 | bits[1] * ones >> 56 << 8;
}

const bitpack_kernels bitpack_kernels_portable = {survey,  divide,       lowest,     measure,
                                                  longest, count_longer, map_longer, split,
                                                  pack,    unpack,       NULL,       restore};
