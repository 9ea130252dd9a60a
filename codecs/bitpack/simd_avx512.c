// The loops of fl and pafl for AVX-512, whose registers have 64 bytes.
#include "codecs/bitpack/loops.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SIMD_SIZE 64
#define SIMD_CAN_PERMUTE
#define SIMD_TARGET TARGET_AVX512

#include "codecs/bitpack/simd_decode.h"
#include "codecs/bitpack/simd_encode.h"

typedef SIMD_OF(uint8_t) simd_bytes;

#define INTRINSIC(instruction, a, b) ((simd)_mm512_##instruction((__m512i)(a), (__m512i)(b)))

SIMD_INLINE simd minimum(simd a, simd b, size_t size) {
    if (size == 1)
        return INTRINSIC(min_epi8, a, b);
    if (size == 2)
        return INTRINSIC(min_epi16, a, b);
    return size == 4 ? INTRINSIC(min_epi32, a, b) : INTRINSIC(min_epi64, a, b);
}

SIMD_INLINE simd maximum(simd a, simd b, size_t size) {
    if (size == 1)
        return INTRINSIC(max_epi8, a, b);
    if (size == 2)
        return INTRINSIC(max_epi16, a, b);
    return size == 4 ? INTRINSIC(max_epi32, a, b) : INTRINSIC(max_epi64, a, b);
}

SIMD_INLINE simd widen(simd numbers, bool second_half, size_t size) {
    __m256i half = second_half ? _mm512_extracti64x4_epi64((__m512i)numbers, 1)
                               : _mm512_castsi512_si256((__m512i)numbers);
    if (size == 1)
        return (simd)_mm512_cvtepu8_epi16(half);
    return (simd)(size == 2 ? _mm512_cvtepu16_epi32(half) : _mm512_cvtepu32_epi64(half));
}

// Packing works within each quarter, which leaves the two registers' numbers interleaved.
SIMD_INLINE simd narrow(simd first, simd second, size_t size) {
    simd_words even_words = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    if (size == 8)
        return (simd)_mm512_permutex2var_epi32((__m512i)first, (__m512i)even_words,
                                               (__m512i)second);
    simd in_order = {0, 2, 4, 6, 1, 3, 5, 7};
    simd mixed =
        size == 4 ? INTRINSIC(packus_epi32, first, second) : INTRINSIC(packus_epi16, first, second);
    return INTRINSIC(permutexvar_epi64, in_order, mixed);
}

SIMD_INLINE simd_bytes byte_places(void) {
    return (simd_bytes)((simd){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808U + 0x0706050403020100U);
}

SIMD_INLINE simd move_down(simd numbers, size_t distance) {
    return INTRINSIC(permutexvar_epi8, byte_places() + (uint8_t)distance, numbers);
}

// Sums within each 8 bytes. Each later round joins pairs of groups, by adding the first group's
// total to the whole of the second.
SIMD_INLINE simd prefix_sums(simd numbers, size_t size) {
#pragma GCC unroll 3
    for (size_t distance = size; distance < 8; distance *= 2)
        numbers = add(numbers, numbers << 8 * distance, size);
    simd_bytes within_number = byte_places() & (uint8_t)(size - 1);
#pragma GCC unroll 3
    for (size_t half = 8; half < SIMD_SIZE; half *= 2) {
        simd_bytes carried = (byte_places() & (uint8_t)-half) - (uint8_t)size + within_number;
        __mmask64 second_halves = ~(UINT64_MAX / (((uint64_t)1 << half) + 1));
        __m512i carries =
            _mm512_maskz_permutexvar_epi8(second_halves, (__m512i)carried, (__m512i)numbers);
        numbers = add(numbers, (simd)carries, size);
    }
    return numbers;
}

SIMD_INLINE simd broadcast_last(simd numbers, size_t size) {
    return INTRINSIC(permutexvar_epi8, byte_places() | (uint8_t)(SIMD_SIZE - size), numbers);
}

SIMD_INLINE uint64_t byte_mask(simd condition) {
    return _mm512_movepi8_mask((__m512i)condition);
}

SIMD_INLINE simd_words permute(simd_words words, simd_words indexes) {
    return (simd_words)INTRINSIC(permutexvar_epi32, indexes, words);
}

SIMD_INLINE simd_words expand(simd_words words, uint32_t flags) {
    return (simd_words)_mm512_maskz_expand_epi32((__mmask16)flags, (__m512i)words);
}

const bitpack_loops bitpack_loops_avx512 = {differentiate, divide,       lowest,     measure,
                                            longest,       count_longer, map_longer, split,
                                            pack,          unpack,       patch,      restore};
#endif
