// Finds where one kind of data ends and the next begins, on a team of threads, for both devices.
//
// The labels of tiles place the edge roughly, within a window. The bytes on each side of the window
// train a small model. The edge is where the first model should give way to the second for the
// window to cost the fewest bits.
#pragma once

#include "codecs/choose/labels.h"
#include "codecs/entropy/price.h"

enum {
    EDGE_STEP = 128, // edges are multiples of this, so what follows them stays aligned
    EDGE_WINDOW_MAX = 8 * TILE_SIZE,
    EDGE_TRAINING_SIZE = 64 * EDGE_STEP, // on each side
    EDGE_SYMBOLS = 8 * 16 * 4,
};

// Positions in a block, all multiples of EDGE_STEP. The models are trained between `before` and
// `start`, and between `end` and `after`. Neither is empty.
typedef struct {
    uint32_t before, start, end, after;
    uint32_t lags[2]; // that suit the data on each side
} edge_window;

typedef struct {
    uint32_t counts[2][EDGE_SYMBOLS];
    int32_t savings[EDGE_SYMBOLS]; // what the first model saves over the second, as a price
    int32_t step_savings[EDGE_WINDOW_MAX / EDGE_STEP];
    uint32_t edge;
} edge_workspace;

SHARED_INLINE uint32_t is_near(const uint8_t *block, uint32_t at, uint32_t lag) {
    return (uint8_t)(block[at] - block[at - MIN(lag, at)] + 2) <= 4;
}

// What the models see of a byte: its position modulo 8, its upper half, and whether it is near the
// byte at each lag.
SHARED_INLINE uint32_t edge_symbol(const uint8_t *block, uint32_t at, const edge_window *window) {
    return at % 8 << 6 | (uint32_t)(block[at] >> 4) << 2 |
           is_near(block, at, window->lags[0]) << 1 | is_near(block, at, window->lags[1]);
}

// Adds to the counts of one side's model.
SHARED_INLINE void edge_train(const uint8_t *block, const edge_window *window, uint32_t side,
                              edge_workspace *work) {
    uint32_t from = side ? window->end : window->before;
    uint32_t steps = ((side ? window->after : window->start) - from) / EDGE_STEP;
    TEAM_FOR (unit, (uint32_t)EDGE_TRAINING_SIZE) {
        uint32_t at = from + scattered(unit / EDGE_STEP, steps) * EDGE_STEP + unit % EDGE_STEP;
        team_add(&work->counts[side][edge_symbol(block, at, window)], 1U);
    }
    team_wait();
}

// The counts of both models must have the same sum.
SHARED_INLINE uint32_t edge_by_counts(const uint8_t *block, const edge_window *window,
                                      edge_workspace *work) {
    TEAM_FOR (symbol, EDGE_SYMBOLS)
        work->savings[symbol] = (int32_t)price_log2(work->counts[0][symbol]) -
                                (int32_t)price_log2(work->counts[1][symbol]);
    team_wait();
    uint32_t steps = (window->end - window->start) / EDGE_STEP;
    TEAM_FOR (step, steps) {
        int32_t saving = 0;
        for (uint32_t i = 0; i < EDGE_STEP; i++)
            saving +=
                work->savings[edge_symbol(block, window->start + step * EDGE_STEP + i, window)];
        work->step_savings[step] = saving;
    }
    team_wait();
    if (team_leads()) {
        int32_t total = 0, highest = 0;
        uint32_t best = 0;
        for (uint32_t step = 0; step < steps; step++) {
            total += work->step_savings[step];
            best = total > highest ? step + 1 : best;
            highest = MAX(highest, total);
        }
        work->edge = window->start + best * EDGE_STEP;
    }
    team_wait();
    return work->edge;
}

// Every thread of the team gets the result.
SHARED_INLINE uint32_t find_edge(const uint8_t *block, edge_window window, edge_workspace *work) {
    TEAM_FOR (symbol, EDGE_SYMBOLS)
        work->counts[0][symbol] = work->counts[1][symbol] = 1;
    team_wait();
    edge_train(block, &window, 0, work);
    edge_train(block, &window, 1, work);
    return edge_by_counts(block, &window, work);
}
