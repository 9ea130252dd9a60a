// The kernels in the 32 bytes of AVX2.
#include "codecs/bitpack/kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES_SIZE 32
#define TARGET_LANES TARGET_AVX2

#include "codecs/bitpack/lanes_pack.h"
#include "codecs/bitpack/lanes_patch.h"
#include "codecs/bitpack/lanes_plan.h"
#include "codecs/bitpack/lanes_unpack.h"

#define OF_BOTH(instruction, a, b) ((lanes)_mm256_##instruction((__m256i)(a), (__m256i)(b)))

LANES_STEP lanes choose_long(lanes condition, lanes if_set, lanes if_clear) {
    return (lanes)_mm256_blendv_pd((__m256d)if_clear, (__m256d)if_set, (__m256d)condition);
}

LANES_STEP lanes lower(lanes a, lanes b, size_t size) {
    if (size == 1)
        return OF_BOTH(min_epi8, a, b);
    if (size == 2)
        return OF_BOTH(min_epi16, a, b);
    return size == 4 ? OF_BOTH(min_epi32, a, b) : choose_long(above(a, b, 8), b, a);
}

LANES_STEP lanes higher(lanes a, lanes b, size_t size) {
    if (size == 1)
        return OF_BOTH(max_epi8, a, b);
    if (size == 2)
        return OF_BOTH(max_epi16, a, b);
    return size == 4 ? OF_BOTH(max_epi32, a, b) : choose_long(above(a, b, 8), a, b);
}

LANES_STEP lanes widen(lanes numbers, bool second_half, size_t size) {
    __m128i half = second_half ? _mm256_extracti128_si256((__m256i)numbers, 1)
                               : _mm256_castsi256_si128((__m256i)numbers);
    if (size == 1)
        return (lanes)_mm256_cvtepu8_epi16(half);
    return (lanes)(size == 2 ? _mm256_cvtepu16_epi32(half) : _mm256_cvtepu32_epi64(half));
}

// These instructions work within each half, which leaves the middle quarters swapped.
LANES_STEP lanes narrow(lanes first, lanes second, size_t size) {
    lanes mixed;
    if (size == 8)
        mixed = (lanes)_mm256_shuffle_ps((__m256)first, (__m256)second, _MM_SHUFFLE(2, 0, 2, 0));
    else if (size == 4)
        mixed = OF_BOTH(packus_epi32, first, second);
    else
        mixed = OF_BOTH(packus_epi16, first, second);
    return (lanes)_mm256_permute4x64_epi64((__m256i)mixed, _MM_SHUFFLE(3, 1, 2, 0));
}

LANES_STEP lanes bring_down(lanes numbers, size_t distance) {
    return (lanes)(distance == 8
                       ? _mm256_srli_si256((__m256i)numbers, 8)
                       : _mm256_permute2x128_si256((__m256i)numbers, (__m256i)numbers, 1));
}

// What makes a shuffle fill 8 bytes with the number that ends at byte `end` of their half.
ALWAYS_INLINE uint64_t number_ending_at(size_t end, size_t size) {
    uint64_t ones = 0x0101010101010101U;
    return (0x0706050403020100U & (size - 1) * ones) + (end - size) * ones;
}

LANES_STEP lanes halves_as_their_last(lanes numbers, size_t size) {
    return OF_BOTH(shuffle_epi8, numbers, all(number_ending_at(16, size), 8));
}

// Sums within each quarter, then carries within each half, and then between the halves.
LANES_STEP lanes running_sums(lanes numbers, size_t size) {
#pragma GCC unroll 3
    for (size_t distance = size; distance < 8; distance *= 2)
        numbers = add(numbers, numbers << 8 * distance, size);
    lanes carried = {UINT64_MAX, number_ending_at(8, size), UINT64_MAX, number_ending_at(8, size)};
    numbers = add(numbers, OF_BOTH(shuffle_epi8, numbers, carried), size);
    __m256i totals = (__m256i)halves_as_their_last(numbers, size);
    return add(numbers, (lanes)_mm256_permute2x128_si256(totals, totals, 0x08), size);
}

LANES_STEP lanes all_as_last(lanes numbers, size_t size) {
    __m256i lasts = (__m256i)halves_as_their_last(numbers, size);
    return (lanes)_mm256_permute2x128_si256(lasts, lasts, 0x11);
}

LANES_STEP uint64_t byte_flags(lanes condition) {
    return (uint32_t)_mm256_movemask_epi8((__m256i)condition);
}

LANES_STEP word_lanes permute(word_lanes words, word_lanes indexes) {
    return (word_lanes)OF_BOTH(permutevar8x32_epi32, words, indexes);
}

// For each set of flags, a byte for each lane: the word that it is dealt, or a negative number.
#define DEALT(flags, lane) ((flags) >> (lane)&1 ? __builtin_popcount((flags) % (1 << (lane))) : -1)
#define DEAL_1(f)                                                                                  \
    {                                                                                              \
        DEALT(f, 0), DEALT(f, 1), DEALT(f, 2), DEALT(f, 3), DEALT(f, 4), DEALT(f, 5), DEALT(f, 6), \
            DEALT(f, 7)                                                                            \
    }
#define DEAL_4(f) DEAL_1(f), DEAL_1((f) + 1), DEAL_1((f) + 2), DEAL_1((f) + 3)
#define DEAL_16(f) DEAL_4(f), DEAL_4((f) + 4), DEAL_4((f) + 8), DEAL_4((f) + 12)
#define DEAL_64(f) DEAL_16(f), DEAL_16((f) + 16), DEAL_16((f) + 32), DEAL_16((f) + 48)
static const int8_t deals[256][WORD_LANES] = {DEAL_64(0), DEAL_64(64), DEAL_64(128), DEAL_64(192)};

LANES_STEP word_lanes deal(word_lanes words, uint32_t flags) {
    lanes indexes = (lanes)_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)deals[flags]));
    return permute(words, (word_lanes)indexes) & ~(word_lanes)shift_down_signed(indexes, 31, 4);
}

const bitpack_kernels bitpack_kernels_avx2 = {survey,  divide,       lowest,     measure,
                                              longest, count_longer, map_longer, split,
                                              pack,    unpack,       patch,      restore};
#endif
