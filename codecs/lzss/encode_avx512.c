// The operations that encode_vectors.h needs, for the sixteen lanes of AVX-512.
#include "codecs/lzss/encode_symbols.h"
#include "util/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>

#define SIMD_TARGET TARGET_AVX512

enum {
    LANES = 16
};

typedef uint32_t simd __attribute__((vector_size(4 * LANES)));
typedef __mmask16 lane_mask;

SIMD_TARGET ALWAYS_INLINE lane_mask first_lanes(uint32_t count) {
    return (lane_mask)low_bits(UINT32_MAX, count);
}

SIMD_TARGET ALWAYS_INLINE lane_mask at_least(simd values, uint32_t least) {
    return _mm512_cmpge_epu32_mask((__m512i)values, _mm512_set1_epi32((int)least));
}

SIMD_TARGET ALWAYS_INLINE lane_mask equal(simd a, simd b) {
    return _mm512_cmpeq_epi32_mask((__m512i)a, (__m512i)b);
}

SIMD_TARGET ALWAYS_INLINE simd blend(lane_mask mask, simd inside, simd outside) {
    return (simd)_mm512_mask_blend_epi32(mask, (__m512i)outside, (__m512i)inside);
}

SIMD_TARGET ALWAYS_INLINE simd capped(simd values, uint32_t most) {
    return (simd)_mm512_min_epu32((__m512i)values, _mm512_set1_epi32((int)most));
}

SIMD_TARGET ALWAYS_INLINE void store_low_bytes(uint8_t *to, simd values) {
    _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((__m512i)values));
}

SIMD_TARGET ALWAYS_INLINE simd compress(lane_mask mask, simd values) {
    return (simd)_mm512_maskz_compress_epi32(mask, (__m512i)values);
}

SIMD_TARGET ALWAYS_INLINE unsigned lane_count(lane_mask mask) {
    return (unsigned)__builtin_popcount(mask);
}

#include "codecs/lzss/encode_vectors.h"

SIMD_TARGET void lzss_write_vectors_avx512(lzss_symbol_writer *writer, const lzss_sequences *list,
                                           uint32_t count) {
    write_vectors(writer, list, count);
}
#endif
