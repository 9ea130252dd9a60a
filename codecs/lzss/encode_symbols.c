// Turns sequences into symbols and extra bits, a vector at a time where the CPU can.
#include "codecs/lzss/encode_symbols.h"

#include "util/cpu.h"

// How many sequences lie between this one and the nearest with its offset, or LZSS_PAST_OFFSETS.
ALWAYS_INLINE uint32_t age_of(const uint32_t *offset) {
    uint32_t same = 1 << LZSS_PAST_OFFSETS;
#pragma GCC unroll 16
    for (uint32_t age = 0; age < LZSS_PAST_OFFSETS; age++)
        same |= (uint32_t)(*(offset - 1 - age) == *offset) << age;
    return (uint32_t)__builtin_ctz(same);
}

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

static void write_singly(lzss_symbol_writer *shared, const lzss_sequences *list, uint32_t count) {
    lzss_symbol_writer writer = *shared; // a copy, which the stores of symbols cannot alias
    for (size_t i = 0; i < count; i++) {
        const uint32_t *offset = list->offsets + LZSS_PAST_OFFSETS + i;
        uint32_t run = list->runs[i], length = list->lengths[i];
        uint32_t age = age_of(offset);
        *writer.next[LZSS_TOKENS]++ = (uint8_t)lzss_token(run, length, age > 0);
        put_length(&writer, LZSS_RUNS, run, LZSS_LONG_RUN);
        put_length(&writer, LZSS_LENGTHS, length, LZSS_LONG_LENGTH);
        put_offset(&writer, *offset, age);
    }
    *shared = writer;
}

void lzss_write_symbols(lzss_symbol_writer *writer, const lzss_sequences *list, uint32_t count) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2) {
        (cpu_best_tier() >= CPU_AVX512 ? lzss_write_vectors_avx512
                                       : lzss_write_vectors_avx2)(writer, list, count);
        return;
    }
#endif
    write_singly(writer, list, count);
}
