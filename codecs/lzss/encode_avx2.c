// The operations that encode_vectors.h needs, for the eight lanes of AVX2.
#include "codecs/lzss/encode_symbols.h"
#include "util/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SIMD_TARGET TARGET_AVX2

enum {
    LANES = 8
};

typedef uint32_t simd __attribute__((vector_size(4 * LANES)));
typedef int32_t lane_mask __attribute__((vector_size(4 * LANES))); // -1 in its lanes, else 0

SIMD_TARGET ALWAYS_INLINE lane_mask first_lanes(uint32_t count) {
    return (lane_mask){0, 1, 2, 3, 4, 5, 6, 7} < (int32_t)count;
}

SIMD_TARGET ALWAYS_INLINE lane_mask at_least(simd values, uint32_t least) {
    return (lane_mask)values > (int32_t)least - 1;
}

SIMD_TARGET ALWAYS_INLINE lane_mask equal(simd a, simd b) {
    return a == b;
}

SIMD_TARGET ALWAYS_INLINE simd blend(lane_mask mask, simd inside, simd outside) {
    return (simd)_mm256_blendv_ps((__m256)outside, (__m256)inside, (__m256)mask);
}

SIMD_TARGET ALWAYS_INLINE simd capped(simd values, uint32_t most) {
    return (simd)_mm256_min_epu32((__m256i)values, _mm256_set1_epi32((int)most));
}

SIMD_TARGET ALWAYS_INLINE void store_low_bytes(uint8_t *to, simd values) {
    __m256i halves = _mm256_shuffle_epi8((__m256i)values, _mm256_set1_epi32(0x0C080400));
    _mm_storel_epi64((void *)to, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves),
                                                    _mm256_extracti128_si256(halves, 1)));
}

SIMD_TARGET ALWAYS_INLINE simd compress(lane_mask mask, simd values) {
    // For each mask of four lanes, a hexadecimal digit names each selected lane.
    static const uint16_t selected[16] = {0x0, 0x0,  0x1,  0x10,  0x2,  0x20,  0x21,  0x210,
                                          0x3, 0x30, 0x31, 0x310, 0x32, 0x320, 0x321, 0x3210};
    unsigned bits = (unsigned)_mm256_movemask_ps((__m256)mask);
    uint32_t digits = selected[bits % 16] | (selected[bits / 16] + 0x4444U)
                                                << 4 * __builtin_popcount(bits % 16);
    simd order = ((simd){0} + digits) >> (simd){0, 4, 8, 12, 16, 20, 24, 28};
    return (simd)_mm256_permutevar8x32_epi32((__m256i)values, (__m256i)order);
}

SIMD_TARGET ALWAYS_INLINE unsigned lane_count(lane_mask mask) {
    return (unsigned)__builtin_popcount((unsigned)_mm256_movemask_ps((__m256)mask));
}

#include "codecs/lzss/encode_vectors.h"

SIMD_TARGET void lzss_write_vectors_avx2(lzss_symbol_writer *writer, const lzss_sequences *list,
                                         uint32_t count) {
    write_vectors(writer, list, count);
}
#endif
