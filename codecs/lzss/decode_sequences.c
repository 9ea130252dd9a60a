// Turns an lzss section's symbols and extra bits into checked sequences.
#include "codecs/lzss/decode.h"

static bool take_symbol(lzss_section *section, lzss_stream stream, uint32_t limit,
                        uint32_t *symbol) {
    lzss_span *span = &section->streams[stream];
    if (span->next == span->end)
        return false;
    *symbol = *span->next++;
    return *symbol < limit;
}

static bool take_field(lzss_section *section, uint32_t width, uint32_t *field) {
    size_t taken = section->extra_taken;
    *field = low_bits(load32(section->extra + taken / 8) >> taken % 8, width);
    section->extra_taken += width;
    return section->extra_taken <= section->extra_count;
}

static bool add_number(lzss_section *section, lzss_stream stream, uint32_t *value) {
    uint32_t symbol, field;
    if (!take_symbol(section, stream, LZSS_LENGTH_SYMBOLS, &symbol) ||
        !take_field(section, lzss_length_extra_count(symbol), &field))
        return false;
    *value += lzss_join_length(symbol, field);
    return true;
}

static bool take_offset(lzss_section *section, uint32_t token, uint32_t *offset) {
    uint32_t symbol, field;
    if (!(token & LZSS_NEW_OFFSET)) {
        *offset = offset[-1];
        return true;
    }
    if (!take_symbol(section, LZSS_OFFSETS, LZSS_OFFSET_SYMBOLS, &symbol) ||
        !take_field(section, lzss_offset_extra_count(symbol), &field))
        return false;
    *offset =
        symbol < LZSS_RECENT_OFFSETS ? *(offset - 2 - symbol) : lzss_join_offset(symbol, field);
    return true;
}

bool lzss_take_batch(lzss_section *section, lzss_batch *batch) {
    lzss_span *tokens = &section->streams[LZSS_TOKENS],
              *literals = &section->streams[LZSS_LITERALS];
    uint32_t offsets[LZSS_HISTORY + LZSS_BATCH];
    memcpy(offsets, section->history, sizeof section->history);
    batch->count = (uint32_t)MIN(tokens->end - tokens->next, LZSS_BATCH);
    batch->literals = literals->next;
    batch->start = section->position;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t token = *tokens->next++, *offset = &offsets[LZSS_HISTORY + i];
        uint32_t run = lzss_token_run(token), match = lzss_token_match(token);
        if ((run == LZSS_LONG_RUN && !add_number(section, LZSS_RUNS, &run)) ||
            (match == LZSS_LONG_MATCH && !add_number(section, LZSS_LENGTHS, &match)) ||
            !take_offset(section, token, offset))
            return false;
        uint32_t start = section->position + run;
        section->position = start + match + LZSS_MIN_MATCH;
        if (run > literals->end - literals->next || *offset - 1 >= start ||
            section->position > section->end)
            return false;
        literals->next += run;
        batch->runs[i] = run;
        batch->lengths[i] = match + LZSS_MIN_MATCH;
        batch->sources[i] = start - *offset;
    }
    memcpy(section->history, offsets + batch->count, sizeof section->history);
    memset(batch->sources + batch->count, 0, LZSS_LOOKAHEAD * sizeof *batch->sources);
    batch->end = section->position;
    return true;
}
