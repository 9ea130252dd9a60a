// Packs a stream of symbols: raw, constant or with a Huffman code.
#include "codecs/entropy/bit_writer.h"
#include "codecs/entropy/huffman.h"
#include "codecs/entropy/symbols.h"
#include "util/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef struct {
    uint16_t codes[HUFFMAN_SYMBOLS];
    uint8_t lengths[HUFFMAN_SYMBOLS];
} code_book;

// Each of these packs a part, and returns its end.
typedef uint8_t *part_packer(const code_book *book, const uint8_t *symbols, size_t count,
                             uint8_t *packed);

ALWAYS_INLINE uint8_t *pack_part(const code_book *book, const uint8_t *symbols, size_t count,
                                 uint8_t *packed) {
    enum {
        AT_ONCE = 56 / HUFFMAN_MAX_LENGTH
    };
    bit_writer writer = bits_start(packed);
    size_t at = 0;
    for (; at + AT_ONCE <= count; at += AT_ONCE) {
        bit_writer group = {0}; // apart from the writer, so that it need not wait for the flush
#pragma GCC unroll 8
        for (size_t i = at; i < at + AT_ONCE; i++)
            bits_add(&group, book->codes[symbols[i]], book->lengths[symbols[i]]);
        bits_add(&writer, group.pending, group.pending_count);
        bits_flush(&writer);
    }
    for (; at < count; at++)
        bits_put(&writer, book->codes[symbols[at]], book->lengths[symbols[at]]);
    return bits_end(&writer);
}

static uint8_t *pack_part_portable(const code_book *book, const uint8_t *symbols, size_t count,
                                   uint8_t *packed) {
    return pack_part(book, symbols, count, packed);
}

#ifdef __x86_64__
TARGET_AVX2 static uint8_t *pack_part_bmi2(const code_book *book, const uint8_t *symbols,
                                           size_t count, uint8_t *packed) {
    return pack_part(book, symbols, count, packed);
}

// A table of 256 bytes that stays in registers.
typedef struct {
    __m512i quarters[4];
} byte_table;

TARGET_AVX512 ALWAYS_INLINE __m512i look_up(const byte_table *table, __m512i symbols,
                                            __mmask64 present) {
    const __m512i *quarters = table->quarters;
    return _mm512_mask_blend_epi8(
        _mm512_movepi8_mask(symbols),
        _mm512_maskz_permutex2var_epi8(present, quarters[0], symbols, quarters[1]),
        _mm512_maskz_permutex2var_epi8(present, quarters[2], symbols, quarters[3]));
}

// The codes' low or high bytes.
TARGET_AVX512 ALWAYS_INLINE __m512i code_bytes(const uint16_t *codes, uint8_t shift) {
    __m256i first = _mm512_cvtepi16_epi8(_mm512_srli_epi16(_mm512_loadu_si512(codes), shift));
    __m256i second = _mm512_cvtepi16_epi8(_mm512_srli_epi16(_mm512_loadu_si512(codes + 32), shift));
    return _mm512_inserti64x4(_mm512_castsi256_si512(first), second, 1);
}

// Joins each four 16-bit codes into one field.
TARGET_AVX512 ALWAYS_INLINE void join_codes(__m512i codes, __m512i lengths, uint64_t *fields,
                                            uint64_t *widths) {
    __m512i low16 = _mm512_set1_epi32(0xFFFF), low32 = _mm512_set1_epi64(0xFFFFFFFF);
    __m512i pairs = _mm512_or_si512(
        _mm512_and_si512(codes, low16),
        _mm512_sllv_epi32(_mm512_srli_epi32(codes, 16), _mm512_and_si512(lengths, low16)));
    __m512i pair_widths = _mm512_madd_epi16(lengths, _mm512_set1_epi16(1));
    _mm512_storeu_si512(fields,
                        _mm512_or_si512(_mm512_and_si512(pairs, low32),
                                        _mm512_sllv_epi64(_mm512_srli_epi64(pairs, 32),
                                                          _mm512_and_si512(pair_widths, low32))));
    _mm512_storeu_si512(widths, _mm512_sad_epu8(lengths, _mm512_setzero_si512()));
}

TARGET_AVX512 static uint8_t *pack_part_avx512(const code_book *book, const uint8_t *symbols,
                                               size_t count, uint8_t *packed) {
    byte_table lows, highs, lengths;
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++) {
        lows.quarters[i] = code_bytes(book->codes + 64 * i, 0);
        highs.quarters[i] = code_bytes(book->codes + 64 * i, 8);
        lengths.quarters[i] = _mm512_loadu_si512(book->lengths + 64 * i);
    }
    // The unpack instructions work within each 16 bytes. This order makes up for that beforehand.
    __m512i order = _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), zero = _mm512_setzero_si512();
    _Alignas(64) uint64_t fields[HUFFMAN_MAX_PART / 4], widths[HUFFMAN_MAX_PART / 4];
    for (size_t at = 0; at < count; at += 64) {
        __m512i some = _mm512_permutexvar_epi64(order, _mm512_loadu_si512(symbols + at));
        uint64_t left = _bzhi_u64(UINT64_MAX, (unsigned)MIN(count - at, 64));
        __mmask64 present =
            _pdep_u64(left, 0x00FF00FF00FF00FF) | _pdep_u64(left >> 32, 0xFF00FF00FF00FF00);
        __m512i low = look_up(&lows, some, present), high = look_up(&highs, some, present);
        __m512i length = look_up(&lengths, some, present);
        join_codes(_mm512_unpacklo_epi8(low, high), _mm512_unpacklo_epi8(length, zero),
                   fields + at / 4, widths + at / 4);
        join_codes(_mm512_unpackhi_epi8(low, high), _mm512_unpackhi_epi8(length, zero),
                   fields + at / 4 + 8, widths + at / 4 + 8);
    }
    bit_writer writer = bits_start(packed);
#pragma GCC unroll 4
    for (size_t i = 0; i < DIVIDE_UP(count, 4); i++)
        bits_put(&writer, fields[i], widths[i]);
    return bits_end(&writer);
}
#endif

static part_packer *best_packer(void) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return cpu_best_tier() >= CPU_AVX512 ? pack_part_avx512 : pack_part_bmi2;
#endif
    return pack_part_portable;
}

// Writes the parts after their sizes, and returns their end.
static uint8_t *pack_parts(const code_book *book, const uint8_t *symbols, uint32_t count,
                           uint8_t *sizes) {
    part_packer *pack = best_packer();
    uint32_t parts = huffman_part_count(count);
    uint8_t *end = sizes + (size_t)(parts - 1) * HUFFMAN_PART_SIZE_BYTES;
    for (uint32_t part = 0; part < parts; part++, sizes += HUFFMAN_PART_SIZE_BYTES) {
        uint32_t first = huffman_part_start(count, part);
        uint8_t *start = end;
        end = pack(book, symbols + first, huffman_part_start(count, part + 1) - first, start);
        if (part + 1 < parts)
            store16(sizes, (uint16_t)(end - start));
    }
    return end;
}

uint32_t huffman_pack_stream(const uint8_t *symbols, uint32_t count, uint8_t *packed) {
    uint32_t keys[HUFFMAN_SYMBOLS], spare[HUFFMAN_SYMBOLS];
    uint32_t used = symbols_sort_by_frequency(symbols, count, keys);
    if (used < 2) {
        memcpy(packed, symbols, used);
        return used;
    }
    code_book book = {0};
    prefix_tally tally;
    uint32_t bits = huffman_choose_lengths(keys, used, spare, &tally, book.lengths);
    uint32_t table_size = huffman_write_table(book.lengths, packed);
    if (!huffman_pays(count, table_size, bits)) {
        memcpy(packed, symbols, count);
        return count;
    }
    huffman_assign_codes(book.lengths, &tally, book.codes);
    return (uint32_t)(pack_parts(&book, symbols, count, packed + table_size) - packed);
}
