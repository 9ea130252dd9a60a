// What the optimal parse expects each symbol to cost, from the counts of an earlier parse. All of
// it is integer arithmetic that both devices share.
#pragma once

#include "codecs/entropy/price.h"
#include "codecs/match/repeats.h"

typedef enum {
    REPEATS_NONE,  // the format has no repeat offsets, and does not code the length of a run
    REPEATS_ZSTD,  // their symbols move down after an empty run
    REPEATS_TOKEN, // whether the offset repeats is coded together with the run
} repeat_coding;

// How a format codes a sequence. Its numbers are a symbol and some extra bits, and these fields say
// how much of each number goes into the symbol.
typedef struct {
    uint32_t window;           // the greatest offset
    uint32_t longest;          // a longer match is coded as several; 0 if there is no limit
    uint32_t exact_length_log; // lengths up to this power of two have a symbol each
    uint32_t offset_bias;      // it is added to an offset first, modulo 2^32
    uint32_t offset_high_bits; // those after the leading one: 0 or 1
    uint32_t offset_low_bits;  // 0 or 2
    repeat_coding repeats;
} cost_model;

// One array holds the counts or the prices of all alphabets. Each has a whole number of warps.
// A sequence's kind says whether it has literals, and which repeat offset it has, if any.
enum {
    PRICED_LITERALS = 0,
    PRICED_RUNS = PRICED_LITERALS + 256,
    PRICED_LENGTHS = PRICED_RUNS + 64,
    PRICED_KINDS = PRICED_LENGTHS + 96,
    PRICED_KINDS_AFTER_LITERALS = PRICED_KINDS + 32,
    PRICED_OFFSETS = PRICED_KINDS_AFTER_LITERALS + 32,
    PRICED_SYMBOLS = PRICED_OFFSETS + 224,
    PRICED_ALPHABETS = 6,

    PRICE_MOST = 11 * PRICE_BIT, // longer codes are rare, or not allowed
};

SHARED_INLINE uint32_t alphabet_of(uint32_t symbol) {
    return 0U + (symbol >= PRICED_RUNS) + (symbol >= PRICED_LENGTHS) + (symbol >= PRICED_KINDS) +
           (symbol >= PRICED_KINDS_AFTER_LITERALS) + (symbol >= PRICED_OFFSETS);
}

typedef struct {
    uint32_t symbol;
    uint32_t extra_price;
} priced_number;

// Values below 2^`exact_log` have a symbol each. Each further power of two has 2^`high_bits`.
SHARED_INLINE priced_number split_number(uint32_t alphabet, uint32_t value, uint32_t exact_log,
                                         uint32_t high_bits) {
    uint32_t log = floor_log2(value | 1), extra = log < exact_log ? 0 : log - high_bits;
    uint32_t first = extra ? (1U << exact_log) + ((log - exact_log - 1) << high_bits) : 0;
    priced_number number = {alphabet + first + (value >> extra), extra * PRICE_BIT};
    return number;
}

SHARED_INLINE priced_number run_number(uint32_t run) {
    return split_number(PRICED_RUNS, run, 4, 1);
}

// It takes the length less the format's shortest.
SHARED_INLINE priced_number length_number(const cost_model *model, uint32_t length) {
    return split_number(PRICED_LENGTHS, length, model->exact_length_log, 2);
}

SHARED_INLINE priced_number offset_number(const cost_model *model, uint32_t offset) {
    uint32_t value = offset + model->offset_bias, log = floor_log2(value | 2);
    uint32_t high = value >> (log - 1) & model->offset_high_bits;
    priced_number number = {PRICED_OFFSETS + 8 * log + 4 * high +
                                low_bits(value, model->offset_low_bits),
                            (log - model->offset_high_bits - model->offset_low_bits) * PRICE_BIT};
    return number;
}

SHARED_INLINE priced_number kind_number(const cost_model *model, bool has_literals, uint32_t age) {
    priced_number number = {PRICED_KINDS + age, 0};
    if (model->repeats == REPEATS_ZSTD && age != NO_REPEAT) {
        // The second and the third of zstd's names share a symbol.
        uint32_t shares = age + has_literals > 1;
        number.symbol = PRICED_KINDS + shares;
        number.extra_price = shares * PRICE_BIT;
    } else if (model->repeats == REPEATS_TOKEN) {
        number.symbol = (has_literals ? PRICED_KINDS_AFTER_LITERALS : PRICED_KINDS) + age;
        // An older offset is named by how many sequences ago it was used, which varies.
        number.extra_price = age == 1 || age == 2 ? (age + 1) * PRICE_BIT / 2 : 0;
    }
    return number;
}

// The inverse of split_number(): the extra bits of a symbol, counted from its alphabet's first.
SHARED_INLINE uint32_t split_extra_bits(uint32_t symbol, uint32_t exact_log, uint32_t high_bits) {
    uint32_t exact = 1U << exact_log;
    return symbol < exact ? 0 : ((symbol - exact) >> high_bits) + exact_log - high_bits;
}

// The `extra_price` of the numbers that have this symbol.
SHARED_INLINE uint32_t symbol_extra_price(const cost_model *model, uint32_t symbol) {
    if (symbol >= PRICED_OFFSETS)
        return ((symbol - PRICED_OFFSETS) / 8 - model->offset_high_bits - model->offset_low_bits) *
               PRICE_BIT;
    if (symbol >= PRICED_KINDS)
        return kind_number(model, true, symbol % 32).extra_price;
    if (symbol >= PRICED_LENGTHS)
        return split_extra_bits(symbol - PRICED_LENGTHS, model->exact_length_log, 2) * PRICE_BIT;
    return symbol >= PRICED_RUNS ? split_extra_bits(symbol - PRICED_RUNS, 4, 1) * PRICE_BIT : 0;
}

typedef struct {
    uint32_t symbols[4], count;
} sequence_symbols;

// The symbols that one sequence counts. It takes the length less the format's shortest.
SHARED_INLINE sequence_symbols symbols_of(const cost_model *model, repeat_offsets repeats,
                                          uint32_t run, uint32_t length, uint32_t offset) {
    uint32_t age =
        model->repeats == REPEATS_NONE ? (uint32_t)NO_REPEAT : repeat_age(repeats, offset);
    sequence_symbols all = {{length_number(model, length).symbol, run_number(run).symbol,
                             kind_number(model, run > 0, age).symbol,
                             offset_number(model, offset).symbol},
                            age == NO_REPEAT ? 4U : 3U};
    return all;
}

// Before the first parse only the literals have been counted. The other prices are then guesses.
// With lower ones, later passes keep too many short matches in binary data.
SHARED_INLINE uint32_t first_price(const cost_model *model, uint32_t symbol) {
    if (symbol >= PRICED_OFFSETS)
        return (5 + model->offset_high_bits + model->offset_low_bits) * PRICE_BIT;
    if (symbol >= PRICED_KINDS)
        return symbol % 32 == NO_REPEAT ? PRICE_BIT : 2 * PRICE_BIT;
    if (symbol >= PRICED_LENGTHS)
        return 5 * PRICE_BIT + MIN(symbol - PRICED_LENGTHS, 32) * PRICE_BIT / 16;
    return MIN(1 + symbol - PRICED_RUNS, 5) * PRICE_BIT;
}

// lzans codes an offset by the length of its match, and a short match seldom has a far offset. So
// such a pair costs more than the counts of each alphabet say.
SHARED_INLINE uint32_t context_surcharge(const cost_model *model, uint32_t symbol) {
    const uint32_t short_lengths = 3;
    if (model->repeats != REPEATS_TOKEN)
        return 0;
    if (symbol >= PRICED_OFFSETS)
        return PRICE_BIT / 8 + (symbol - PRICED_OFFSETS) / 8 * PRICE_BIT / 64;
    return symbol - PRICED_LENGTHS < short_lengths ? PRICE_BIT * 5 / 8 : 0;
}

// `totals` has the count of each alphabet. Every symbol counts half a time more, so that one which
// did not occur can still be tried.
SHARED_INLINE uint32_t symbol_price(const cost_model *model, uint32_t symbol, uint32_t count,
                                    const uint32_t *totals) {
    uint32_t total = totals[alphabet_of(symbol)];
    bool is_kind = symbol >= PRICED_KINDS && symbol < PRICED_OFFSETS;
    if (is_kind && model->repeats == REPEATS_NONE)
        return 0;
    if (total == 0 && symbol >= PRICED_RUNS)
        return first_price(model, symbol);
    // Where runs are not coded, literals and lengths share one code.
    if (model->repeats == REPEATS_NONE && symbol < PRICED_KINDS)
        total = totals[alphabet_of(PRICED_LITERALS)] + totals[alphabet_of(PRICED_LENGTHS)];
    uint32_t unseen = is_kind ? 4 : 64;
    uint32_t price = price_log2(2 * total + unseen) - price_log2(2 * count + 1);
    // A Huffman code takes at least one bit.
    bool is_huffman = symbol < PRICED_RUNS || model->repeats == REPEATS_NONE;
    return MIN(MAX(price, is_huffman ? (uint32_t)PRICE_BIT : 0), (uint32_t)PRICE_MOST) +
           context_surcharge(model, symbol);
}

SHARED_INLINE uint32_t number_price(const uint16_t *prices, priced_number number) {
    return prices[number.symbol] + number.extra_price;
}

SHARED_INLINE uint32_t run_price(const cost_model *model, const uint16_t *prices, uint32_t run) {
    return model->repeats == REPEATS_NONE ? 0 : number_price(prices, run_number(run));
}

// Whether a segment should start a section is decided from the counts of the segment and of the
// section so far. Tables of its own save the sum of split_gain() over the alphabets' totals, less
// the same sum over the symbols. They cost something for each symbol that both sides use, and a
// header.
enum {
    SPLIT_SYMBOL_PRICE = 4 * PRICE_BIT,
    SPLIT_HEADER_PRICE = 200 * PRICE_BIT,
};

SHARED_INLINE uint32_t count_log2(uint32_t count) {
    return count * price_log2(count | (count == 0));
}

SHARED_INLINE int split_gain(uint32_t before, uint32_t after) {
    return (int)(count_log2(before + after) - count_log2(before) - count_log2(after));
}

SHARED_INLINE int split_loss(uint32_t before, uint32_t after) {
    return split_gain(before, after) + (before && after ? SPLIT_SYMBOL_PRICE : 0);
}
