// Turns sequences into symbols and extra bits, sixteen at a time where the CPU can.
#include "codecs/lzss/encode_symbols.h"

#include "codecs/match/spans.h"

enum {
    LONG_LENGTH = LZSS_MIN_MATCH + LZSS_LONG_MATCH
};

// How many sequences lie between this one and the nearest with its offset, or LZSS_PAST_OFFSETS.
ALWAYS_INLINE uint32_t age_portable(const uint32_t *offset) {
    uint32_t same = 1 << LZSS_PAST_OFFSETS;
#pragma GCC unroll 16
    for (uint32_t age = 0; age < LZSS_PAST_OFFSETS; age++)
        same |= (uint32_t)(*(offset - 1 - age) == *offset) << age;
    return lowest_bit(same);
}

#ifdef __x86_64__
TARGET_AVX2 static inline uint32_t age_avx2(const uint32_t *offset) {
    uint32_t same =
        top_bits(_mm256_cmpeq_epi32(load256(offset - LZSS_PAST_OFFSETS), each_lane(*offset)));
    return _lzcnt_u32((uint32_t)(offset[-1] == *offset) << 31 | same << 23 | 1 << 22);
}
#endif

// The symbol is always stored, since a branch on `present` would often be mispredicted.
ALWAYS_INLINE void put_length(lzss_symbol_writer *writer, lzss_stream stream, uint32_t value,
                              uint32_t least) {
    *writer->next[stream] = (uint8_t)(value - least);
    if (UNLIKELY(value >= least + LZSS_PLAIN_LENGTHS)) {
        lzss_number number = lzss_split_length(value - least);
        *writer->next[stream] = (uint8_t)number.symbol;
        bits_add(&writer->extra, number.extra, number.extra_count);
    }
    writer->next[stream] += value >= least;
}

ALWAYS_INLINE void put_offset(lzss_symbol_writer *writer, uint32_t offset, uint32_t age) {
    lzss_number number = lzss_split_offset(offset);
    uint32_t in_full = -(uint32_t)(age == LZSS_PAST_OFFSETS);
    *writer->next[LZSS_OFFSETS] = (uint8_t)((number.symbol & in_full) | ((age - 1) & ~in_full));
    writer->next[LZSS_OFFSETS] += age > 0;
    bits_put(&writer->extra, number.extra & in_full, number.extra_count & in_full);
}

ALWAYS_INLINE void write_singly(lzss_symbol_writer *shared, const lzss_sequences *list,
                                uint32_t count, bool wide) {
    lzss_symbol_writer writer = *shared; // a copy, which the stores of symbols cannot alias
    for (size_t i = 0; i < count; i++) {
        const uint32_t *offset = list->offsets + LZSS_PAST_OFFSETS + i;
        uint32_t run = list->runs[i], length = list->lengths[i];
        uint32_t age = IF_WIDE(wide, age_avx2(offset), age_portable(offset));
        *writer.next[LZSS_TOKENS]++ = (uint8_t)lzss_token(run, length, age > 0);
        put_length(&writer, LZSS_RUNS, run, LZSS_LONG_RUN);
        put_length(&writer, LZSS_LENGTHS, length, LONG_LENGTH);
        put_offset(&writer, *offset, age);
    }
    *shared = writer;
}

#ifdef __x86_64__
TARGET_AVX2 static void write_avx2(lzss_symbol_writer *writer, const lzss_sequences *list,
                                   uint32_t count) {
    write_singly(writer, list, count, true);
}

// Sixteen numbers, with C's operators.
typedef uint32_t lanes __attribute__((vector_size(64)));

typedef struct {
    lanes value, width;
} lane_fields;

TARGET_AVX512 ALWAYS_INLINE lanes load_lanes(const uint32_t *from) {
    return (lanes)_mm512_loadu_si512(from);
}

TARGET_AVX512 ALWAYS_INLINE lanes all_lanes(uint32_t value) {
    return (lanes)_mm512_set1_epi32((int)value);
}

TARGET_AVX512 ALWAYS_INLINE lanes choose(__mmask16 where, lanes there, lanes elsewhere) {
    return (lanes)_mm512_mask_blend_epi32(where, (__m512i)elsewhere, (__m512i)there);
}

TARGET_AVX512 ALWAYS_INLINE __mmask16 at_least(lanes values, uint32_t least) {
    return _mm512_cmpge_epu32_mask((__m512i)values, (__m512i)all_lanes(least));
}

TARGET_AVX512 ALWAYS_INLINE lanes capped(lanes values, uint32_t most) {
    return (lanes)_mm512_min_epu32((__m512i)values, (__m512i)all_lanes(most));
}

// A float holds any of these values exactly.
TARGET_AVX512 ALWAYS_INLINE lanes floor_log2_lanes(lanes values) {
    return ((lanes)_mm512_cvtepi32_ps((__m512i)values) >> 23) - 127;
}

TARGET_AVX512 ALWAYS_INLINE lane_fields low_bits_lanes(lanes values, lanes width) {
    return (lane_fields){values & ((all_lanes(1) << width) - 1), width};
}

TARGET_AVX512 ALWAYS_INLINE void put_symbols(uint8_t **next, lanes symbols, __mmask16 present) {
    _mm_storeu_si128((void *)*next,
                     _mm512_cvtepi32_epi8(_mm512_maskz_compress_epi32(present, (__m512i)symbols)));
    *next += __builtin_popcount(present);
}

// As lzss_split_length().
TARGET_AVX512 ALWAYS_INLINE lane_fields put_lengths(uint8_t **next, lanes values, uint32_t least,
                                                    __mmask16 present) {
    __mmask16 split = at_least(values, least + LZSS_PLAIN_LENGTHS);
    lanes beyond = values - least;
    lanes width = choose(split, floor_log2_lanes(beyond) - 3, all_lanes(0));
    put_symbols(next, choose(split, 32 + 8 * width + (beyond >> width), beyond),
                present & at_least(values, least));
    return low_bits_lanes(beyond, width);
}

TARGET_AVX512 ALWAYS_INLINE lanes ages_of(const uint32_t *offsets) {
    lanes ages = all_lanes(LZSS_PAST_OFFSETS);
#pragma GCC unroll 16
    for (uint32_t back = LZSS_PAST_OFFSETS; back > 0; back--)
        ages = choose(_mm512_cmpeq_epi32_mask(_mm512_loadu_si512(offsets),
                                              _mm512_loadu_si512(offsets - back)),
                      all_lanes(back - 1), ages);
    return ages;
}

// As lzss_split_offset().
TARGET_AVX512 ALWAYS_INLINE lane_fields put_offsets(uint8_t **next, lanes offsets, lanes ages,
                                                    __mmask16 present) {
    __mmask16 in_full = present & at_least(ages, LZSS_PAST_OFFSETS);
    lanes upper = offsets / 4 + 2;
    lanes width = choose(in_full, floor_log2_lanes(upper) - 1, all_lanes(0));
    put_symbols(next, choose(in_full, 8 * width + 4 * (upper >> width) + offsets % 4, ages - 1),
                present & at_least(ages, 1));
    return low_bits_lanes(upper, width);
}

TARGET_AVX512 static void write_avx512(lzss_symbol_writer *shared, const lzss_sequences *list,
                                       uint32_t count) {
    lzss_symbol_writer writer = *shared;
    // A sequence's extra bits: the first 32, the rest, and their number.
    _Alignas(64) uint32_t lows[LZSS_SEQUENCES_AT_ONCE], highs[LZSS_SEQUENCES_AT_ONCE],
        widths[LZSS_SEQUENCES_AT_ONCE];
    for (uint32_t i = 0; i < count; i += 16) {
        __mmask16 present = (__mmask16)low_bits(UINT32_MAX, MIN(count - i, 16));
        const uint32_t *offsets = list->offsets + LZSS_PAST_OFFSETS + i;
        lanes runs = (lanes)_mm512_maskz_loadu_epi32(present, list->runs + i);
        lanes lengths = (lanes)_mm512_maskz_loadu_epi32(present, list->lengths + i);
        lanes ages = ages_of(offsets);
        put_symbols(&writer.next[LZSS_TOKENS],
                    capped(runs, LZSS_LONG_RUN) |
                        capped(lengths - LZSS_MIN_MATCH, LZSS_LONG_MATCH) << 2 |
                        capped(ages, 1) * LZSS_NEW_OFFSET,
                    present);
        lane_fields run = put_lengths(&writer.next[LZSS_RUNS], runs, LZSS_LONG_RUN, present);
        lane_fields length = put_lengths(&writer.next[LZSS_LENGTHS], lengths, LONG_LENGTH, present);
        lane_fields offset =
            put_offsets(&writer.next[LZSS_OFFSETS], load_lanes(offsets), ages, present);
        lanes before = run.width + length.width;
        _mm512_store_si512(
            lows + i, (__m512i)(run.value | length.value << run.width | offset.value << before));
        _mm512_store_si512(highs + i, (__m512i)(offset.value >> 1 >> (31 - before)));
        _mm512_store_si512(widths + i, (__m512i)(before + offset.width));
    }
    for (size_t i = 0; i < count; i++)
        bits_put(&writer.extra, (uint64_t)highs[i] << 32 | lows[i], widths[i]);
    *shared = writer;
}
#endif

void lzss_write_symbols(lzss_symbol_writer *writer, const lzss_sequences *list, uint32_t count) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2) {
        (cpu_best_tier() >= CPU_AVX512 ? write_avx512 : write_avx2)(writer, list, count);
        return;
    }
#endif
    write_singly(writer, list, count, false);
}
