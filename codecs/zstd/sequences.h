// Chooses the FSE tables of a block's sequences, and writes their header, on either device.
#pragma once

#include "codecs/entropy/fse.h"
#include "codecs/zstd/format.h"

enum {
    ZSTD_MAX_SEQUENCES_HEADER = 4 + ZSTD_FIELDS * FSE_MAX_DESCRIPTION,
};

typedef enum {
    ZSTD_TABLE_PREDEFINED,
    ZSTD_TABLE_RLE,
    ZSTD_TABLE_SENT,
    ZSTD_TABLE_REPEATED,
} zstd_table_mode;

// How one field of a block's sequences is coded.
typedef struct {
    uint32_t counts[FSE_MAX_SYMBOLS]; // of its symbols, which the caller fills in
    zstd_table_mode mode;
    uint32_t description_size;
    uint8_t description[FSE_MAX_DESCRIPTION];
    fse_table table;
    fse_distribution distribution;
    uint8_t owners[1 << FSE_MAX_LOG];
} zstd_field_coder;

// The distributions of RFC 8878, section 3.1.1.3.2.2, with a digit for each symbol. 0 is FSE_RARE.
SHARED_INLINE void zstd_predefined(zstd_field field, fse_distribution *distribution) {
    const char *digits = field == ZSTD_RUN ? "432222222222211122222222232111110000"
                         : field == ZSTD_OFFSET
                             ? "11111122211111111111111100000"
                             : "14322222211111111111111111111111111111111111110000000";
    distribution->log = field == ZSTD_OFFSET ? 5 : 6;
    uint32_t symbol = 0;
    for (; digits[symbol]; symbol++)
        distribution->shares[symbol] =
            (int16_t)(digits[symbol] > '0' ? digits[symbol] - '0' : FSE_RARE);
    distribution->symbol_count = symbol;
}

// A table with more states is more exact, but takes more bits to describe.
SHARED_INLINE uint32_t zstd_table_log(zstd_field field, uint32_t sequences, uint32_t used) {
    uint32_t most = field == ZSTD_OFFSET ? FSE_MAX_LOG - 1 : FSE_MAX_LOG;
    uint32_t log = floor_log2(MAX(sequences / 2, 2 * used));
    return MIN(MAX(log, (uint32_t)FSE_MIN_LOG), most);
}

// Takes the mode that gives the fewest bits, and builds its table. There is at least one sequence.
SHARED_INLINE void zstd_choose_table(zstd_field_coder *coder, zstd_field field,
                                     uint32_t sequences) {
    fse_distribution *distribution = &coder->distribution;
    uint32_t used = 0, symbol_count = 0;
    for (uint32_t symbol = 0; symbol < FSE_MAX_SYMBOLS; symbol++) {
        used += coder->counts[symbol] > 0;
        symbol_count = coder->counts[symbol] ? symbol + 1 : symbol_count;
    }
    zstd_predefined(field, distribution);
    // The predefined table has no symbol for the furthest offsets.
    uint32_t predefined_bits = symbol_count <= distribution->symbol_count
                                   ? fse_coded_bits(distribution, coder->counts, symbol_count)
                                   : UINT32_MAX;

    uint32_t log = used == 1 ? 0 : zstd_table_log(field, sequences, used);
    fse_normalize(distribution, coder->counts, symbol_count, sequences, log);
    coder->mode = used == 1 ? ZSTD_TABLE_RLE : ZSTD_TABLE_SENT;
    coder->description[0] = (uint8_t)(symbol_count - 1);
    coder->description_size = used == 1 ? 1 : fse_describe(distribution, coder->description);
    if (predefined_bits <=
        8 * coder->description_size + fse_coded_bits(distribution, coder->counts, symbol_count)) {
        zstd_predefined(field, distribution);
        coder->mode = ZSTD_TABLE_PREDEFINED;
        coder->description_size = 0;
    }
    fse_build(&coder->table, distribution, coder->owners);
}

// Returns the header's size. With `were_sent`, an earlier block has used the same tables.
SHARED_INLINE uint32_t zstd_write_sequences_header(uint8_t *header, const zstd_field_coder *coders,
                                                   uint32_t sequences, bool were_sent) {
    uint32_t size = 0;
    if (sequences >= 128)
        header[size++] = (uint8_t)(128 + MIN(sequences / 256, 127));
    header[size++] = (uint8_t)sequences;
    if (sequences / 256 >= 127)
        header[size++] = (uint8_t)(sequences / 256 - 127);
    if (sequences == 0)
        return size;
    uint32_t modes = 0, modes_at = size++;
    for (uint32_t field = 0; field < ZSTD_FIELDS; field++) {
        const zstd_field_coder *coder = &coders[field];
        bool repeats = were_sent && coder->mode == ZSTD_TABLE_SENT;
        modes = (modes | (repeats ? ZSTD_TABLE_REPEATED : coder->mode)) << 2;
        for (uint32_t i = 0; !repeats && i < coder->description_size; i++)
            header[size++] = coder->description[i];
    }
    header[modes_at] = (uint8_t)modes;
    return size;
}
