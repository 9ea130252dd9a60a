// Finds the margins of a small array, on a team of threads, for both devices. They are a header
// before it, and perhaps a trailer after it.
//
// Coded as numbers, a margin takes several times the room that it does as bytes, and it misleads
// the choices for the true values. It reaches as far as a model of the array (edges.h) does worse
// than one that knows nothing.
#pragma once

#include "codecs/choose/edges.h"

enum {
    MARGINED_SIZE_MIN = QUICK_BLOCK_LIMIT,
    MARGINED_SIZE_MAX = 2 << 20,
    MARGIN_SIZE_MIN = 2 * EDGE_STEP, // a shorter one costs less than a block of its own
    HEADER_SIZE_MAX = 64 << 10,      // a trailer has at most a quarter of this
    MARGIN_SHARE = 512, // in a block of more times their size, margins cost next to nothing
    WORDS_SIZE = 512,   // so much of a block is searched for words
};

// A margin that is not worth a cut has the size 0. Cuts lie at multiples of EDGE_STEP.
typedef struct {
    uint32_t header_size, trailer_size;
} margins;

SHARED_INLINE bool may_have_margins(uint32_t block_size) {
    return block_size >= MARGINED_SIZE_MIN && block_size <= MARGINED_SIZE_MAX;
}

SHARED_INLINE uint32_t is_letter_or_space(uint8_t byte) {
    return ((uint8_t)((byte | 0x20) - 'a') < 26) | (byte == ' ');
}

// Even a binary header has names among its fields. Programs start with far fewer letters.
SHARED_INLINE bool starts_with_words(const uint8_t *block) {
    uint32_t pairs = 0;
    TEAM_FOR (at, (uint32_t)WORDS_SIZE)
        pairs += is_letter_or_space(block[at]) & is_letter_or_space(block[at + 1]);
    return team_sum(pairs) >= WORDS_SIZE / 8;
}

// Trains the array's model. The margin's takes all symbols as equally likely, and has `room` fewer
// counts in all.
SHARED_INLINE void margin_start_models(const uint8_t *block, const edge_window *window,
                                       uint32_t array_side, uint32_t room, edge_workspace *work) {
    TEAM_FOR (symbol, EDGE_SYMBOLS) {
        work->counts[array_side][symbol] = 1;
        work->counts[array_side ^ 1][symbol] = 1 + (EDGE_TRAINING_SIZE - room) / EDGE_SYMBOLS;
    }
    team_wait();
    edge_train(block, window, array_side, work);
}

// Records may have text and zeros too, so half of the header's model comes from its first bytes.
// Those always fit it, and a true header is longer.
SHARED_INLINE uint32_t find_header_end(const uint8_t *block, edge_window window,
                                       edge_workspace *work) {
    margin_start_models(block, &window, 1, EDGE_TRAINING_SIZE / 2, work);
    TEAM_FOR (at, (uint32_t)MARGIN_SIZE_MIN)
        team_add(&work->counts[0][edge_symbol(block, at, &window)],
                 (uint32_t)EDGE_TRAINING_SIZE / 2 / MARGIN_SIZE_MIN);
    team_wait();
    return edge_by_counts(block, &window, work);
}

SHARED_INLINE uint32_t find_trailer_start(const uint8_t *block, edge_window window,
                                          edge_workspace *work) {
    margin_start_models(block, &window, 0, 0, work);
    return edge_by_counts(block, &window, work);
}

// Every thread of the team gets the result.
SHARED_INLINE margins find_margins(const uint8_t *block, uint32_t size, const description *whole,
                                   edge_workspace *work) {
    margins none = {0, 0};
    if (!may_have_margins(size) || !description_is_numbers(whole) || !starts_with_words(block))
        return none;
    uint32_t last = size / EDGE_STEP * EDGE_STEP, record_size = description_record_size(whole);
    uint32_t reach = MIN(size / 2, (uint32_t)HEADER_SIZE_MAX) / EDGE_STEP * EDGE_STEP;
    edge_window front = {0, 0, reach, last, {1, record_size}};
    uint32_t start = find_header_end(block, front, work);
    if (start <= MARGIN_SIZE_MIN || start == front.end)
        return none;
    reach = reach / 4 / EDGE_STEP * EDGE_STEP;
    edge_window back = {start, last - reach, last, last, {1, record_size}};
    uint32_t end = find_trailer_start(block, back, work);
    margins found = {start, last - end >= MARGIN_SIZE_MIN && end > back.start ? size - end : 0};
    return found.header_size + found.trailer_size >= size / MARGIN_SHARE ? found : none;
}
