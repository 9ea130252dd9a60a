// Finds the hints of a section's symbols on the CPU.
#include "codecs/lzans/hints.h"

#ifdef __x86_64__
#include <immintrin.h>

// Takes whole vectors of tokens, and leaves the rest.
TARGET_AVX512 static uint8_t *hint_by_vectors(uint8_t *hints, lzss_cursor *tokens, uint32_t bits) {
    __m512i wanted = _mm512_set1_epi8((char)bits);
    for (; tokens->end - tokens->next >= 64; tokens->next += 64) {
        __m512i some = _mm512_loadu_si512(tokens->next);
        __mmask64 takers = _mm512_cmpeq_epi8_mask(_mm512_and_si512(some, wanted), wanted);
        _mm512_storeu_si512(hints, _mm512_mask_compress_epi8(some, takers, some));
        hints += __builtin_popcountll(takers);
    }
    return hints;
}
#endif

uint8_t *lzans_hint_by_tokens(uint8_t *hints, lzss_cursor tokens, lzss_stream stream) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX512)
        hints = hint_by_vectors(hints, &tokens, lzans_taker_bits(stream));
#endif
#pragma GCC unroll 4
    for (const uint8_t *next = tokens.next; next < tokens.end; next++) {
        uint8_t token = *hints = *next;
        hints += lzans_token_takes(token, stream);
    }
    return hints;
}

// As lzans_literal_hint(), eight at a time.
ALWAYS_INLINE uint8_t *hint_run(uint8_t *hints, uint32_t start, uint32_t run) {
    const uint64_t each_byte = 0x0101010101010101U, counting = 0x0706050403020100U;
    const uint64_t first_indexes = 0x0303030303020100U;
    uint64_t eight = counting >> 8 * start % 64 | counting << (0 - 8 * start) % 64;
    eight |= ((uint64_t)MIN(run, 8) - 1) * (each_byte << 5);
    store64(hints, eight | first_indexes << 3);
    for (uint32_t done = 8; UNLIKELY(done < run); done += 8)
        store64(hints + done, eight | 3 * each_byte << 3);
    return hints + run;
}

uint8_t *lzans_hint_runs(uint8_t *restrict hints, const lzss_sequences *restrict list) {
    for (uint32_t i = 0, start = list->start; i < list->count; i++) {
        hints = hint_run(hints, start, list->runs[i]);
        start += list->runs[i] + list->lengths[i];
    }
    return hints;
}

uint8_t *lzans_hint_last_run(uint8_t *hints, const lzss_section *section) {
    return hint_run(hints, section->position, (uint32_t)lzss_symbols_left(section, LZSS_LITERALS));
}
