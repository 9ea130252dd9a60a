// DEFLATE's symbols and block headers, as RFC 1951 defines them, for an encoder on either device.
#pragma once

#include <stdbool.h>

#include "codecs/entropy/prefix_code.h"

enum {
    DEFLATE_WINDOW = 32 << 10,
    DEFLATE_MIN_MATCH = 3,
    DEFLATE_MAX_MATCH = 258,

    // One array holds both alphabets: literals and lengths, and then distances.
    DEFLATE_END_OF_BLOCK = 256,
    DEFLATE_LITERAL_SYMBOLS = 286,
    DEFLATE_DISTANCE_SYMBOLS = 30,
    DEFLATE_SYMBOLS = DEFLATE_LITERAL_SYMBOLS + DEFLATE_DISTANCE_SYMBOLS,
    DEFLATE_MAX_CODE = 15,

    // The alphabet in which the header gives the code lengths.
    DEFLATE_RUN_SYMBOLS = 19,
    DEFLATE_MAX_RUN_CODE = 7,
    DEFLATE_REPEAT = 16,
    DEFLATE_FEW_ZEROS = 17,
    DEFLATE_MANY_ZEROS = 18,

    DEFLATE_STORED_HEADER = 5,
};

typedef struct {
    uint32_t symbol, extra, extra_bits;
} deflate_symbol;

// Each power of two has 2^`fine` symbols, and values below 2^(`fine` + 1) have one each.
SHARED_INLINE deflate_symbol deflate_split(uint32_t first_symbol, uint32_t value, uint32_t fine) {
    uint32_t extra_bits = floor_log2(value >> fine | 1);
    deflate_symbol split = {first_symbol + (extra_bits << fine) + (value >> extra_bits),
                            low_bits(value, extra_bits), extra_bits};
    return split;
}

SHARED_INLINE deflate_symbol deflate_length_symbol(uint32_t length) {
    deflate_symbol longest = {DEFLATE_LITERAL_SYMBOLS - 1, 0, 0};
    return length == DEFLATE_MAX_MATCH
               ? longest
               : deflate_split(DEFLATE_END_OF_BLOCK + 1, length - DEFLATE_MIN_MATCH, 2);
}

SHARED_INLINE deflate_symbol deflate_distance_symbol(uint32_t distance) {
    return deflate_split(DEFLATE_LITERAL_SYMBOLS, distance - 1, 1);
}

// The code lengths of both alphabets, as the header has them: each run of equal lengths is a symbol
// of a third alphabet, and some extra bits.
typedef struct {
    uint32_t literal_count, distance_count, run_count;
    uint8_t symbols[DEFLATE_SYMBOLS], extras[DEFLATE_SYMBOLS];
    uint32_t frequencies[DEFLATE_RUN_SYMBOLS];
} deflate_runs;

SHARED_INLINE void deflate_add_runs(deflate_runs *runs, const uint8_t *lengths, uint32_t count) {
    for (uint32_t at = 0, run; at < count; at += run) {
        uint32_t symbol = lengths[at], extra = 0;
        bool repeats = symbol == 0 || (at > 0 && lengths[at - 1] == symbol);
        uint32_t most = !repeats ? 1 : symbol ? 6 : 138;
        for (run = 1; run < most && at + run < count && lengths[at + run] == symbol;)
            run++;
        if (run < 3) {
            run = 1;
        } else {
            symbol = symbol ? DEFLATE_REPEAT : run > 10 ? DEFLATE_MANY_ZEROS : DEFLATE_FEW_ZEROS;
            extra = run - (run > 10 ? 11 : 3);
        }
        runs->frequencies[symbol]++;
        runs->symbols[runs->run_count] = (uint8_t)symbol;
        runs->extras[runs->run_count++] = (uint8_t)extra;
    }
}

SHARED_INLINE uint32_t deflate_trim(const uint8_t *lengths, uint32_t count) {
    while (lengths[count - 1] == 0)
        count--;
    return count;
}

// The end of the block and at least two distances must have codes. The runs then use at least two
// symbols, which a complete code for them needs.
SHARED_INLINE void deflate_find_runs(deflate_runs *runs, const uint8_t *lengths) {
    const uint8_t *distances = lengths + DEFLATE_LITERAL_SYMBOLS;
    runs->literal_count = deflate_trim(lengths, DEFLATE_LITERAL_SYMBOLS);
    runs->distance_count = deflate_trim(distances, DEFLATE_DISTANCE_SYMBOLS);
    runs->run_count = 0;
    for (uint32_t symbol = 0; symbol < DEFLATE_RUN_SYMBOLS; symbol++)
        runs->frequencies[symbol] = 0;
    deflate_add_runs(runs, lengths, runs->literal_count);
    deflate_add_runs(runs, distances, runs->distance_count);
}

// Opens a block with Huffman codes of its own. `lengths` and `codes` are the code for the runs.
SHARED_INLINE void deflate_write_header(field_writer *writer, bool is_final,
                                        const deflate_runs *runs, const uint8_t *lengths,
                                        const uint16_t *codes) {
    const uint8_t order[DEFLATE_RUN_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
    uint32_t listed = DEFLATE_RUN_SYMBOLS;
    while (lengths[order[listed - 1]] == 0)
        listed--;
    field_put(writer, (uint32_t)is_final | 2 << 1, 3);
    field_put(writer, runs->literal_count - 257, 5);
    field_put(writer, runs->distance_count - 1, 5);
    field_put(writer, listed - 4, 4);
    for (uint32_t i = 0; i < listed; i++)
        field_put(writer, lengths[order[i]], 3);
    for (uint32_t i = 0; i < runs->run_count; i++) {
        uint32_t symbol = runs->symbols[i];
        field_put(writer, codes[symbol], lengths[symbol]);
        if (symbol >= DEFLATE_REPEAT)
            field_put(writer, runs->extras[i], symbol == DEFLATE_MANY_ZEROS ? 7 : symbol - 14);
    }
}

// Opens a block that holds `size` bytes as they are.
SHARED_INLINE void deflate_write_stored_header(uint8_t *header, bool is_final, uint32_t size) {
    header[0] = is_final;
    store16(header + 1, (uint16_t)size);
    store16(header + 3, (uint16_t)~size);
}
