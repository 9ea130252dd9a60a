// The kernels in the 64 bytes of AVX-512.
#include "codecs/bitpack/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES_SIZE 64
#define TARGET_LANES TARGET_AVX512

#include "codecs/bitpack/lanes_pack.h"
#include "codecs/bitpack/lanes_patch.h"
#include "codecs/bitpack/lanes_plan.h"
#include "codecs/bitpack/lanes_unpack.h"

typedef LANES_OF(uint8_t) byte_lanes;

#define OF_BOTH(instruction, a, b) ((lanes)_mm512_##instruction((__m512i)(a), (__m512i)(b)))

LANES_STEP lanes lower(lanes a, lanes b, size_t size) {
    if (size == 1)
        return OF_BOTH(min_epi8, a, b);
    if (size == 2)
        return OF_BOTH(min_epi16, a, b);
    return size == 4 ? OF_BOTH(min_epi32, a, b) : OF_BOTH(min_epi64, a, b);
}

LANES_STEP lanes higher(lanes a, lanes b, size_t size) {
    if (size == 1)
        return OF_BOTH(max_epi8, a, b);
    if (size == 2)
        return OF_BOTH(max_epi16, a, b);
    return size == 4 ? OF_BOTH(max_epi32, a, b) : OF_BOTH(max_epi64, a, b);
}

LANES_STEP lanes widen(lanes numbers, bool second_half, size_t size) {
    __m256i half = second_half ? _mm512_extracti64x4_epi64((__m512i)numbers, 1)
                               : _mm512_castsi512_si256((__m512i)numbers);
    if (size == 1)
        return (lanes)_mm512_cvtepu8_epi16(half);
    return (lanes)(size == 2 ? _mm512_cvtepu16_epi32(half) : _mm512_cvtepu32_epi64(half));
}

// Packing works within each quarter, which leaves the two registers' numbers interleaved.
LANES_STEP lanes narrow(lanes first, lanes second, size_t size) {
    word_lanes even_words = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    if (size == 8)
        return (lanes)_mm512_permutex2var_epi32((__m512i)first, (__m512i)even_words,
                                                (__m512i)second);
    lanes in_order = {0, 2, 4, 6, 1, 3, 5, 7};
    lanes mixed =
        size == 4 ? OF_BOTH(packus_epi32, first, second) : OF_BOTH(packus_epi16, first, second);
    return OF_BOTH(permutexvar_epi64, in_order, mixed);
}

LANES_STEP byte_lanes byte_places(void) {
    return (byte_lanes)((lanes){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808U +
                        0x0706050403020100U);
}

LANES_STEP lanes bring_down(lanes numbers, size_t distance) {
    return OF_BOTH(permutexvar_epi8, byte_places() + (uint8_t)distance, numbers);
}

// Sums within each 8 bytes, and then doubles the stretch by carrying from the first half of each
// into the second.
LANES_STEP lanes running_sums(lanes numbers, size_t size) {
#pragma GCC unroll 3
    for (size_t distance = size; distance < 8; distance *= 2)
        numbers = add(numbers, numbers << 8 * distance, size);
    byte_lanes within_number = byte_places() & (uint8_t)(size - 1);
#pragma GCC unroll 3
    for (size_t half = 8; half < LANES_SIZE; half *= 2) {
        byte_lanes carried = (byte_places() & (uint8_t)-half) - (uint8_t)size + within_number;
        __mmask64 second_halves = ~(UINT64_MAX / (((uint64_t)1 << half) + 1));
        __m512i carries =
            _mm512_maskz_permutexvar_epi8(second_halves, (__m512i)carried, (__m512i)numbers);
        numbers = add(numbers, (lanes)carries, size);
    }
    return numbers;
}

LANES_STEP lanes all_as_last(lanes numbers, size_t size) {
    return OF_BOTH(permutexvar_epi8, byte_places() | (uint8_t)(LANES_SIZE - size), numbers);
}

LANES_STEP uint64_t byte_flags(lanes condition) {
    return _mm512_movepi8_mask((__m512i)condition);
}

LANES_STEP word_lanes permute(word_lanes words, word_lanes indexes) {
    return (word_lanes)OF_BOTH(permutexvar_epi32, indexes, words);
}

LANES_STEP word_lanes deal(word_lanes words, uint32_t flags) {
    return (word_lanes)_mm512_maskz_expand_epi32((__mmask16)flags, (__m512i)words);
}

const bitpack_kernels bitpack_kernels_avx512 = {survey,  divide,       lowest,     measure,
                                                longest, count_longer, map_longer, split,
                                                pack,    unpack,       patch,      restore};
#endif
