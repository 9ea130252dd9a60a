// The numeric codec for AVX-512, which can spread words over a vector and gather them again.
#include "util/cpu.h"

#ifdef __x86_64__
#define NUMERIC_TARGET TARGET_AVX512
#include "codecs/numeric/tiers.h"
#define VECTOR_LANES 16
#include "codecs/numeric/vector_lanes.h"

TEAM_LOOP vector gather_words(const uint32_t *table, vector indexes) {
    return (vector)_mm512_i32gather_epi32((__m512i)indexes, table, 4);
}

TEAM_LOOP vector gather_bytes(const uint8_t *table, vector indexes) {
    return (vector)_mm512_i32gather_epi32((__m512i)indexes, table, 1) & 0xFF;
}

TEAM_LOOP vector take_words(vector states, const uint8_t *words, uint32_t *taken) {
    __mmask16 low = _mm512_cmplt_epu32_mask((__m512i)states, _mm512_set1_epi32(STATE_MIN));
    __m512i next = _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)words));
    *taken += set_bit_count(low);
    return (vector)_mm512_mask_or_epi32((__m512i)states, low, (__m512i)(states << WORD_BITS),
                                        _mm512_maskz_expand_epi32(low, next));
}

TEAM_LOOP vector give_words(vector states, vector high, vector limit, uint16_t **next) {
    __mmask16 full = _mm512_cmpge_epu32_mask((__m512i)high, (__m512i)limit);
    uint32_t count = set_bit_count(full);
    *next -= count;
    _mm512_mask_cvtepi32_storeu_epi16(*next, (__mmask16)((1U << count) - 1),
                                      _mm512_maskz_compress_epi32(full, (__m512i)states));
    return (vector)_mm512_mask_srli_epi32((__m512i)states, full, (__m512i)states, WORD_BITS);
}

const page_coder numeric_avx512 = {encode_page, decode_page};
#endif
