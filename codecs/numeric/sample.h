// Chooses a stream's prediction from a sample.
//
// For each of its positions, a sample has the value there and the earlier ones that a prediction
// could use. Those are its taps. It is stored tap after tap.
#pragma once

#include "codecs/numeric/encoder.h"

enum {
    TAP_HERE,
    TAP_LEFT,
    TAP_FAR_LEFT,
    TAP_ABOVE,
    TAP_ABOVE_LEFT,

    SAMPLE_CELL_BITS = 2, // a sample is too small to fill finer cells
    SAMPLE_CELLS = 2 * (32 - SAMPLE_CELL_BITS) << SAMPLE_CELL_BITS,
};

SHARED_INLINE uint32_t sample_size(const numeric_task *task, uint32_t count) {
    return MIN(task->sample_size, count);
}

// The positions are spread evenly, and shifted by a hash so that no period of the data hides.
SHARED_INLINE uint32_t sample_position(uint32_t index, uint32_t size, uint32_t count) {
    uint32_t hash = index * 0x9E3779B1U; // by itself, this has periods too
    uint32_t shift = ((hash ^ hash >> 15) * 0x85EBCA6BU >> 16) * (count - size) >> 16;
    return (index * count + shift) / size;
}

// Taps before the first value take that one.
SHARED_INLINE uint32_t tap_position(uint32_t position, uint32_t tap, uint32_t row_length) {
    uint32_t back = tap < TAP_ABOVE ? tap : row_length + tap - TAP_ABOVE;
    return position - MIN(back, position);
}

// The sample's values are little-endian.
TEAM_STEP value_array take_sample(const page_encoder *self, const value_array *values,
                                  uint32_t row_length) {
    uint32_t size = sample_size(&self->task, values->count);
    uint32_t taps = row_length > 0 ? SAMPLE_TAPS : TAP_ABOVE;
    uint8_t *sample = (uint8_t *)buffers_of(self)->sample.values;
    value_array from = {values->bytes, values->count, values->size, false};
    bool is_big_endian = values->is_big_endian;
    TEAM_FOR (i, size) {
        uint32_t position = sample_position(i, size, values->count);
        uint64_t loaded[SAMPLE_TAPS];
        FULLY_UNROLLED
        for (uint32_t tap = 0; tap < SAMPLE_TAPS; tap++)
            loaded[tap] = tap < taps ? value_at(&from, tap_position(position, tap, row_length)) : 0;
        FULLY_UNROLLED
        for (uint32_t tap = 0; tap < SAMPLE_TAPS; tap++) {
            uint64_t value = is_big_endian ? swap_bytes(loaded[tap], from.size) : loaded[tap];
            if (tap < taps)
                store_value(sample + (size_t)(tap * size + i) * from.size, value, from.size);
        }
    }
    team_wait();
    value_array taken = {sample, taps * size, values->size, false};
    return taken;
}

// Sets the quartiles of the picks that are not `excluded`, of which there are `count`.
TEAM_STEP void find_quartiles(encoder_tables *tables, uint32_t excluded, uint32_t count) {
    ASSUME_SHARED(tables);
    TEAM_FOR (i, PICKS) {
        uint32_t pick = tables->picks[i], below = 0;
        if (pick == excluded)
            continue;
        // The loop runs over whole vectors, so it has a pick more, which does not count.
        for (uint32_t j = 0; j <= PICKS; j++) {
            uint32_t other = tables->picks[j];
            below += (other != excluded) & (j < PICKS) &
                     (((int32_t)other < (int32_t)pick) | ((other == pick) & (j < i)));
        }
        for (uint32_t quartile = 0; quartile < 3; quartile++)
            if (below == (quartile + 1) * count / 4)
                tables->quartiles[quartile] = pick;
    }
    team_wait();
}

// The center is the most frequent residual if that is near the median of the others. Otherwise it
// is that median, rounded so that the edges of cells meet those of a float's exponents. But wide
// residuals that lie around 0 may have a sharp peak there, which the median of so few picks misses.
TEAM_STEP residual_summary locate_residuals(encoder_tables *tables, const uint32_t *residuals,
                                            uint32_t size) {
    ASSUME_SHARED(tables);
    TEAM_FOR (i, PICKS)
        tables->picks[i] = residuals[(2 * i + 1) * size / (2 * PICKS)];
    team_wait();
    uint64_t most = 0;
    TEAM_FOR (i, PICKS) {
        uint32_t equal = 0;
        for (uint32_t j = 0; j <= PICKS; j++)
            equal += (tables->picks[j] == tables->picks[i]) & (j < PICKS);
        most = MAX(most, (uint64_t)equal << 32 | tables->picks[i]);
    }
    most = team_largest(most);
    uint32_t mode = (uint32_t)most, others = PICKS - (uint32_t)(most >> 32);
    residual_summary summary = {mode, 0, 0, 0};
    if (others < 4)
        return summary;
    find_quartiles(tables, mode, others);
    uint32_t median = tables->quartiles[1];
    summary.spread = floor_log2((tables->quartiles[2] - tables->quartiles[0]) | 1);
    bool is_spike = others <= PICKS - 4;
    if (is_spike && mode - median + GROUP_CELLS < 2 * GROUP_CELLS)
        return summary;
    uint32_t unit = summary.spread > CELL_BITS ? 1U << (summary.spread - 1) : 1;
    bool is_around_zero =
        unit > 1 && (int32_t)tables->quartiles[0] < 0 && (int32_t)tables->quartiles[2] > 0;
    summary.center = is_around_zero ? 0 : (median + unit / 2) & ~(unit - 1);
    if (is_spike && mode - summary.center + GROUP_CELLS >= 2 * GROUP_CELLS)
        summary.spike = mode - summary.center;
    return summary;
}

// Summarizes the sample's residuals, which each thread has just written its share of.
TEAM_STEP residual_summary summarize_residuals(const page_encoder *self, uint32_t size) {
    encoder_tables *tables = tables_of(self);
    uint32_t *residuals = buffers_of(self)->sample.residuals;
    TEAM_FOR (cell, SAMPLE_CELLS + 1)
        tables->cells[cell] = 0;
    team_wait();
    residual_summary summary = locate_residuals(tables, residuals, size);
    TEAM_FOR_BURSTS (size) {
        uint32_t loaded[BURST_SIZE];
        FOR_LOADS (k, i)
            loaded[k] = residuals[i];
        FOR_STORES (k, i)
            residuals[i] = cell_or_spike(loaded[k] - summary.center, SAMPLE_CELL_BITS,
                                         summary.spike, SAMPLE_CELLS);
    }
    TEAM_FOR_BURSTS (size) {
        uint32_t cells[BURST_SIZE];
        FOR_LOADS (k, i)
            cells[k] = residuals[i];
        FOR_STORES (k, i)
            team_add(&tables->cells[cells[k]], 1U);
    }
    team_wait();
    uint64_t cost = team_leads() ? count_log2(size) : 0;
    TEAM_FOR (cell, SAMPLE_CELLS + 1) {
        uint32_t count = tables->cells[cell];
        uint32_t width = cell < SAMPLE_CELLS ? cell_width(cell, SAMPLE_CELL_BITS) : 0;
        // A sample's entropy is too low by about a bit for each cell that it uses.
        if (count > 0)
            cost += ((uint64_t)count * width + (count < size)) * COST_BIT - count_log2(count);
    }
    summary.cost = (uint32_t)(team_sum(cost) / size);
    return summary;
}

// `taps` is a sample of a stream. With `lag` 0 there is no second difference.
TEAM_STEP stream_plan try_prediction(const page_encoder *self, const uint32_t *taps, uint32_t size,
                                     bool has_delta, uint32_t lag) {
    const uint32_t *left = taps + (size_t)TAP_LEFT * size;
    const uint32_t *earlier = taps + (size_t)(lag > 1 ? TAP_ABOVE : TAP_LEFT) * size;
    uint32_t *__restrict__ residuals = buffers_of(self)->sample.residuals;
    uint32_t first = has_delta ? UINT32_MAX : 0, second = lag > 0 ? UINT32_MAX : 0;
    TEAM_FOR_BURSTS (size) {
        uint32_t taken[BURST_SIZE];
        FOR_LOADS (k, i)
            taken[k] = taps[i] - (left[i] & first) - ((earlier[i] - (earlier + size)[i]) & second);
        FOR_STORES (k, i)
            residuals[i] = taken[k];
    }
    stream_plan plan = {(has_delta ? STREAM_DELTA : 0U) | (lag > 0 ? STREAM_LAG : 0U), lag, false,
                        summarize_residuals(self, size)};
    return plan;
}

// The more complex plan must win by a little, since it is slower to decode.
SHARED_INLINE stream_plan cheaper_plan(stream_plan simple, stream_plan complex) {
    return complex.residuals.cost + COST_BIT / 32 < simple.residuals.cost ? complex : simple;
}

// The mean cost of the residuals that summarize_residuals() has just seen, but for the spike. That
// costs next to nothing, and would hide how far apart the others lie.
TEAM_STEP uint32_t cost_beside_spike(const page_encoder *self, uint32_t cost, uint32_t size) {
    uint32_t spikes = (uint32_t)team_largest(tables_of(self)->cells[SAMPLE_CELLS]);
    return cost * size / MAX(size - spikes, 1U);
}

// Also adds to `*unpredicted_cost` what a number costs without any prediction.
TEAM_STEP stream_plan choose_prediction(const page_encoder *self, const uint32_t *taps,
                                        uint32_t size, uint32_t row_length, delta_choice delta,
                                        uint32_t *unpredicted_cost) {
    uint32_t differing = 0;
    TEAM_FOR (i, size)
        differing |= taps[i] ^ taps[0];
    stream_plan best = {0, 0, false, {taps[0], 0, 0, 0}};
    if (team_largest(differing) == 0)
        return best;
    best = try_prediction(self, taps, size, false, 0);
    *unpredicted_cost += cost_beside_spike(self, best.residuals.cost, size);
    if (delta == DELTA_OFF)
        return best;
    stream_plan first = try_prediction(self, taps, size, true, 0);
    // Differences of independent numbers cost half a bit more than the numbers do.
    bool is_correlated = first.residuals.cost < best.residuals.cost + COST_BIT / 4;
    best = delta == DELTA_ON ? first : cheaper_plan(best, first);
    if (best.steps != 0)
        best = cheaper_plan(best, try_prediction(self, taps, size, true, 1));
    if (row_length > 0)
        best = cheaper_plan(best, try_prediction(self, taps, size, true, row_length));
    best.tries_lpc = is_correlated;
    return best;
}
