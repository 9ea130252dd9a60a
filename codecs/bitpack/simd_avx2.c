// The loops of fl and pafl for AVX2, whose registers have 32 bytes.
#include "codecs/bitpack/loops.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SIMD_SIZE 32
#define SIMD_CAN_PERMUTE
#define SIMD_TARGET TARGET_AVX2

#include "codecs/bitpack/simd_decode.h"
#include "codecs/bitpack/simd_encode.h"

#define INTRINSIC(instruction, a, b) ((simd)_mm256_##instruction((__m256i)(a), (__m256i)(b)))

SIMD_INLINE simd blend_64(simd condition, simd if_set, simd if_clear) {
    return (simd)_mm256_blendv_pd((__m256d)if_clear, (__m256d)if_set, (__m256d)condition);
}

SIMD_INLINE simd minimum(simd a, simd b, size_t size) {
    if (size == 1)
        return INTRINSIC(min_epi8, a, b);
    if (size == 2)
        return INTRINSIC(min_epi16, a, b);
    return size == 4 ? INTRINSIC(min_epi32, a, b) : blend_64(greater(a, b, 8), b, a);
}

SIMD_INLINE simd maximum(simd a, simd b, size_t size) {
    if (size == 1)
        return INTRINSIC(max_epi8, a, b);
    if (size == 2)
        return INTRINSIC(max_epi16, a, b);
    return size == 4 ? INTRINSIC(max_epi32, a, b) : blend_64(greater(a, b, 8), a, b);
}

SIMD_INLINE simd widen(simd numbers, bool second_half, size_t size) {
    __m128i half = second_half ? _mm256_extracti128_si256((__m256i)numbers, 1)
                               : _mm256_castsi256_si128((__m256i)numbers);
    if (size == 1)
        return (simd)_mm256_cvtepu8_epi16(half);
    return (simd)(size == 2 ? _mm256_cvtepu16_epi32(half) : _mm256_cvtepu32_epi64(half));
}

// These instructions work within each half, which leaves the middle quarters swapped.
SIMD_INLINE simd narrow(simd first, simd second, size_t size) {
    simd mixed;
    if (size == 8)
        mixed = (simd)_mm256_shuffle_ps((__m256)first, (__m256)second, _MM_SHUFFLE(2, 0, 2, 0));
    else if (size == 4)
        mixed = INTRINSIC(packus_epi32, first, second);
    else
        mixed = INTRINSIC(packus_epi16, first, second);
    return (simd)_mm256_permute4x64_epi64((__m256i)mixed, _MM_SHUFFLE(3, 1, 2, 0));
}

SIMD_INLINE simd move_down(simd numbers, size_t distance) {
    return (simd)(distance == 8 ? _mm256_srli_si256((__m256i)numbers, 8)
                                : _mm256_permute2x128_si256((__m256i)numbers, (__m256i)numbers, 1));
}

// The indexes for a byte shuffle that fills 8 bytes with copies of the number that ends at byte
// `end`.
ALWAYS_INLINE uint64_t number_ending_at(size_t end, size_t size) {
    uint64_t ones = 0x0101010101010101U;
    return (0x0706050403020100U & (size - 1) * ones) + (end - size) * ones;
}

SIMD_INLINE simd broadcast_last_in_halves(simd numbers, size_t size) {
    return INTRINSIC(shuffle_epi8, numbers, broadcast(number_ending_at(16, size), 8));
}

// Sums within each quarter of the register, then carries across each half, and then between them.
SIMD_INLINE simd prefix_sums(simd numbers, size_t size) {
#pragma GCC unroll 3
    for (size_t distance = size; distance < 8; distance *= 2)
        numbers = add(numbers, numbers << 8 * distance, size);
    simd carried = {UINT64_MAX, number_ending_at(8, size), UINT64_MAX, number_ending_at(8, size)};
    numbers = add(numbers, INTRINSIC(shuffle_epi8, numbers, carried), size);
    __m256i totals = (__m256i)broadcast_last_in_halves(numbers, size);
    return add(numbers, (simd)_mm256_permute2x128_si256(totals, totals, 0x08), size);
}

SIMD_INLINE simd broadcast_last(simd numbers, size_t size) {
    __m256i lasts = (__m256i)broadcast_last_in_halves(numbers, size);
    return (simd)_mm256_permute2x128_si256(lasts, lasts, 0x11);
}

SIMD_INLINE uint64_t byte_mask(simd condition) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)condition);
}

SIMD_INLINE simd_words permute(simd_words words, simd_words indexes) {
    return (simd_words)INTRINSIC(permutevar8x32_epi32, words, indexes);
}

// AVX2 has no instruction that spreads words over chosen lanes, so a table gives, for each set of
// flags, each lane's source lane or -1.
#define SOURCE(flags, lane) ((flags) >> (lane)&1 ? __builtin_popcount((flags) % (1 << (lane))) : -1)
#define SOURCES_1(f)                                                                               \
    {                                                                                              \
        SOURCE(f, 0), SOURCE(f, 1), SOURCE(f, 2), SOURCE(f, 3), SOURCE(f, 4), SOURCE(f, 5),        \
            SOURCE(f, 6), SOURCE(f, 7)                                                             \
    }
#define SOURCES_4(f) SOURCES_1(f), SOURCES_1((f) + 1), SOURCES_1((f) + 2), SOURCES_1((f) + 3)
#define SOURCES_16(f) SOURCES_4(f), SOURCES_4((f) + 4), SOURCES_4((f) + 8), SOURCES_4((f) + 12)
#define SOURCES_64(f)                                                                              \
    SOURCES_16(f), SOURCES_16((f) + 16), SOURCES_16((f) + 32), SOURCES_16((f) + 48)
static const int8_t expansions[256][WORD_LANES] = {SOURCES_64(0), SOURCES_64(64), SOURCES_64(128),
                                                   SOURCES_64(192)};

SIMD_INLINE simd_words expand(simd_words words, uint32_t flags) {
    simd indexes = (simd)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)expansions[flags]));
    return permute(words, (simd_words)indexes) & ~(simd_words)shift_right_signed(indexes, 31, 4);
}

const bitpack_loops bitpack_loops_avx2 = {differentiate, divide,       lowest,     measure,
                                          longest,       count_longer, map_longer, split,
                                          pack,          unpack,       patch,      restore};
#endif
