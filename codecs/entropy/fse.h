// Finite State Entropy (FSE), the table-driven ANS of RFC 8878, for an encoder on either device.
//
// A table has 2^log states, and each symbol owns a share of them that follows its frequency.
// Symbols are encoded last first, because the decoder reads the bits backwards.
#pragma once

#include "codecs/entropy/price.h"

enum {
    FSE_MIN_LOG = 5,
    FSE_MAX_LOG = 9,
    FSE_MAX_SYMBOLS = 53,
    FSE_RARE = -1,            // a share that counts as 1, and whose state comes last in the table
    FSE_MAX_DESCRIPTION = 72, // in bytes
};

typedef struct {
    uint32_t log, symbol_count;
    int16_t shares[FSE_MAX_SYMBOLS];
} fse_distribution;

// What one symbol does to the state.
typedef struct __attribute__((aligned(8))) {
    uint32_t bit_bias;   // with the state added, its upper half is the number of bits to write
    uint32_t first_next; // with the rest of the state added, it is an index into `next_states`
} fse_step;

// The encoder's states run from 2^log to 2^(log + 1) - 1.
typedef struct {
    uint32_t log;
    fse_step steps[FSE_MAX_SYMBOLS];
    uint16_t next_states[1 << FSE_MAX_LOG];
} fse_table;

SHARED_INLINE uint32_t fse_share(const fse_distribution *distribution, uint32_t symbol) {
    int share = distribution->shares[symbol];
    return share == FSE_RARE ? 1 : (uint32_t)share;
}

// Moves one state to or from the symbol for which that is best. One more state saves about
// count / (share + 1/2) bits, and one fewer costs about count / (share - 1/2).
SHARED_INLINE void fse_adjust(fse_distribution *distribution, const uint32_t *counts, int change) {
    int best_count = 0, best_divisor = 0;
    uint32_t best = 0;
    for (uint32_t symbol = 0; symbol < distribution->symbol_count; symbol++) {
        int share = distribution->shares[symbol], count = change * (int)counts[symbol];
        int divisor = 2 * share + change;
        if (count != 0 && share + change > 0 &&
            (best_count == 0 || count * best_divisor > best_count * divisor)) {
            best = symbol;
            best_count = count;
            best_divisor = divisor;
        }
    }
    distribution->shares[best] = (int16_t)(distribution->shares[best] + change);
}

// Shares the states out among the symbols. The counts add up to `total`, which is below 2^20, and
// the last one is not 0. At most 2^log symbols occur.
SHARED_INLINE void fse_normalize(fse_distribution *distribution, const uint32_t *counts,
                                 uint32_t symbol_count, uint32_t total, uint32_t log) {
    distribution->log = log;
    distribution->symbol_count = symbol_count;
    uint32_t given = 0;
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++) {
        uint32_t share = counts[symbol] ? MAX(((counts[symbol] << log) + total / 2) / total, 1) : 0;
        distribution->shares[symbol] = (int16_t)share;
        given += share;
    }
    for (; given > 1U << log; given--)
        fse_adjust(distribution, counts, -1);
    for (; given < 1U << log; given++)
        fse_adjust(distribution, counts, +1);
}

// About the bits that symbols with these counts take. Each that occurs has a share.
SHARED_INLINE uint32_t fse_coded_bits(const fse_distribution *distribution, const uint32_t *counts,
                                      uint32_t symbol_count) {
    uint32_t price = 0;
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++)
        if (counts[symbol])
            price += counts[symbol] *
                     (distribution->log * PRICE_BIT - price_log2(fse_share(distribution, symbol)));
    return price / PRICE_BIT + distribution->log;
}

// Writes the distribution as section 4.1.1 of RFC 8878 has it, and returns the size in bytes.
SHARED_INLINE uint32_t fse_describe(const fse_distribution *distribution, uint8_t *description) {
    field_writer writer = field_writer_to(description);
    field_put(&writer, distribution->log - FSE_MIN_LOG, 4);
    for (uint32_t symbol = 0, left = 1U << distribution->log; left > 0;) {
        // The value is at most left + 1. Small values get the codes that this leaves unused.
        uint32_t value = (uint32_t)(distribution->shares[symbol] + 1), width = floor_log2(left + 1);
        uint32_t short_codes = (2U << width) - (left + 2);
        field_put(&writer, value >> width ? value + short_codes : value,
                  width + (value >= short_codes));
        left -= fse_share(distribution, symbol++);
        if (value != 1)
            continue;
        uint32_t zeros = 0; // that follow a share of 0
        for (; distribution->shares[symbol] == 0; symbol++)
            zeros++;
        for (; zeros >= 3; zeros -= 3)
            field_put(&writer, 3, 2);
        field_put(&writer, zeros, 2);
    }
    return field_finish(&writer);
}

// Says which symbol owns each state, in the order that the format fixes.
SHARED_INLINE void fse_spread(const fse_distribution *distribution, uint8_t *owners) {
    uint32_t size = 1U << distribution->log, end = size, at = 0;
    for (uint32_t symbol = 0; symbol < distribution->symbol_count; symbol++)
        if (distribution->shares[symbol] == FSE_RARE)
            owners[--end] = (uint8_t)symbol;
    for (uint32_t symbol = 0; symbol < distribution->symbol_count; symbol++) {
        for (int i = 0; i < distribution->shares[symbol]; i++) {
            owners[at] = (uint8_t)symbol;
            do {
                at = (at + size / 2 + size / 8 + 3) & (size - 1);
            } while (at >= end);
        }
    }
}

// `owners` is room for a byte for each state. A log of 0 gives a table that writes no bits.
SHARED_INLINE void fse_build(fse_table *table, const fse_distribution *distribution,
                             uint8_t *owners) {
    uint32_t log = table->log = distribution->log;
    fse_spread(distribution, owners);
    for (uint32_t symbol = 0, first = 0; symbol < distribution->symbol_count; symbol++) {
        table->steps[symbol].first_next = first;
        first += fse_share(distribution, symbol);
    }
    for (uint32_t state = 0; state < 1U << log; state++)
        table->next_states[table->steps[owners[state]].first_next++] =
            (uint16_t)((1U << log) + state);
    // A step shifts the state down until it lies from the share up to twice the share.
    for (uint32_t symbol = 0; symbol < distribution->symbol_count; symbol++) {
        uint32_t share = fse_share(distribution, symbol);
        uint32_t most_bits = log - (share > 1 ? floor_log2(share - 1) : 0);
        table->steps[symbol].bit_bias = (most_bits << 16) - (share << most_bits);
        table->steps[symbol].first_next -= 2 * share;
    }
}

SHARED_INLINE uint32_t fse_bit_count(fse_step step, uint32_t state) {
    return (state + step.bit_bias) >> 16;
}

// To encode a symbol, write the low fse_bit_count() bits of the state, and go on to this state.
SHARED_INLINE uint32_t fse_next_state(const fse_table *table, fse_step step, uint32_t state) {
    return table->next_states[(state >> fse_bit_count(step, state)) + step.first_next];
}

// The state that stands for the first symbol to be encoded. It is the symbol's lowest, from which a
// decoder would read on for the most bits.
SHARED_INLINE uint32_t fse_first_state(const fse_table *table, fse_step step) {
    uint32_t most_bits = (step.bit_bias + 0x8000) >> 16;
    uint32_t share = ((most_bits << 16) - step.bit_bias) >> most_bits;
    return table->next_states[share + step.first_next];
}
