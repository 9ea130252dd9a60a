// Turns an lzss section's symbols and extra bits into checked sequences.
#include "codecs/lzss/decode.h"

enum {
    CAREFUL_SEQUENCES = 16 // a multiple of every tier's lanes, so later vectors stay aligned
};

// Takes a symbol if `wanted`, and otherwise gives 0. It has no branch, as tokens are unpredictable.
ALWAYS_INLINE bool take_symbol(lzss_section *section, lzss_stream stream, bool wanted,
                               uint32_t *symbol) {
    lzss_cursor *cursor = &section->streams[stream];
    *symbol = *cursor->next & (0U - wanted);
    cursor->next += wanted;
    return cursor->next <= cursor->end;
}

ALWAYS_INLINE bool take_field(lzss_section *section, uint32_t width, uint32_t *field) {
    size_t taken = section->extra_taken;
    *field = low_bits(load32(section->extra + taken / 8) >> taken % 8, width);
    section->extra_taken += width;
    return section->extra_taken <= section->extra_count;
}

// If a token's field has its `highest` value, adds the rest of the number from the stream.
ALWAYS_INLINE bool add_number(lzss_section *section, lzss_stream stream, uint32_t highest,
                              uint32_t *value) {
    uint32_t number, field;
    if (UNLIKELY(!take_symbol(section, stream, *value == highest, &number)))
        return false;
    if (UNLIKELY(number >= LZSS_PLAIN_LENGTHS)) {
        if (number >= LZSS_LENGTH_SYMBOLS ||
            !take_field(section, lzss_length_extra_count(number), &field))
            return false;
        number = lzss_join_length(number, field);
    }
    *value += number;
    return true;
}

// The earlier sequences' offsets lie before `offset`.
ALWAYS_INLINE bool take_offset(lzss_section *section, bool changes, uint32_t *offset) {
    uint32_t symbol, field;
    if (UNLIKELY(!take_symbol(section, LZSS_OFFSETS, changes, &symbol) ||
                 symbol >= LZSS_OFFSET_SYMBOLS))
        return false;
    uint32_t spelled = MAX(symbol, LZSS_REPEAT_OFFSETS); // a repeat reads no extra bits
    if (UNLIKELY(!take_field(section, lzss_offset_extra_count(spelled), &field)))
        return false;
    uint32_t fresh = lzss_join_offset(spelled, field);
    uint32_t recalled = *(offset - 1 - changes - symbol % LZSS_REPEAT_OFFSETS);
    __asm__("" : "+r"(fresh), "+r"(recalled)); // forces both to be computed, so there is no branch
    *offset = __builtin_expect_with_probability(symbol == spelled, 1, 0.5) ? fresh : recalled;
    return true;
}

// The slow path, which reads any sequence on any processor.
ALWAYS_INLINE bool take_sequence(lzss_section *section, lzss_sequences *list, uint32_t *offsets,
                                 size_t at) {
    uint32_t token = *section->streams[LZSS_TOKENS].next++;
    uint32_t run = lzss_token_run(token), match = lzss_token_match(token);
    if (!add_number(section, LZSS_RUNS, LZSS_LONG_RUN, &run) ||
        !add_number(section, LZSS_LENGTHS, LZSS_LONG_MATCH, &match) ||
        !take_offset(section, token >= LZSS_NEW_OFFSET, offsets + at))
        return false;
    uint32_t start = section->position + run, length = match + LZSS_MIN_MATCH;
    if (run > lzss_symbols_left(section, LZSS_LITERALS) || offsets[at] == 0 ||
        offsets[at] > start || start + length > section->end)
        return false;
    list->runs[at] = run;
    list->lengths[at] = length;
    list->sources[at] = start - offsets[at];
    section->streams[LZSS_LITERALS].next += run;
    section->position = start + length;
    return true;
}

static size_t take_quickly(lzss_section *section, lzss_sequences *list, uint32_t *offsets,
                           size_t at) {
#ifdef __x86_64__
    cpu_tier tier = cpu_best_tier();
    if (tier >= CPU_AVX512)
        return lzss_take_vectors_avx512(section, list, offsets, at);
    if (tier >= CPU_AVX2)
        return lzss_take_vectors_avx2(section, list, offsets, at);
#else
    (void)section, (void)list, (void)offsets;
#endif
    return at;
}

bool lzss_read_sequences(lzss_section *restrict section, lzss_sequences *restrict list) {
    _Alignas(64) uint32_t past_offsets[LZSS_OFFSETS_KEPT + LZSS_LIST_MAX];
    uint32_t *offsets = past_offsets + LZSS_OFFSETS_KEPT;
    memcpy(past_offsets, section->past_offsets, sizeof section->past_offsets);
    size_t count = MIN(lzss_symbols_left(section, LZSS_TOKENS), LZSS_LIST_MAX);
    list->count = (uint32_t)count;
    list->literals = section->streams[LZSS_LITERALS].next;
    list->start = section->position;
    for (size_t at = 0; at < count;) {
        at = take_quickly(section, list, offsets, at);
        for (size_t stop = MIN(at + CAREFUL_SEQUENCES, count); at < stop; at++)
            if (!take_sequence(section, list, offsets, at))
                return false;
    }
    list->end = section->position;
    list->literal_count = (uint32_t)(section->streams[LZSS_LITERALS].next - list->literals);
    memset(list->sources + count, 0, LZSS_LOOKAHEAD * sizeof *list->sources);
    memcpy(section->past_offsets, past_offsets + count, sizeof section->past_offsets);
    return true;
}
