// Finds the length of the rows of a grid, on a team of threads.
//
// In a grid, the slope from one record to the next is much like the slope in the row above. So a
// few stretches of slopes are compared with those at every lag. The best lags then get a trial on
// the whole sample, as predictors of the form left + above - above left.
#pragma once

#include "codecs/choose/readings.h"
#include "codecs/entropy/team.h"

enum {
    ROW_SEARCH_MAX = 12 << 10, // records
    ROW_SEARCH_MIN = 8,
    ROWS_MIN = 24,
    ROW_STRETCHES = 6,
    ROW_CANDIDATES = 14,
    // Two more trials show what a candidate must beat: no row at all, and lags picked at random.
    TRIAL_NO_ROW = ROW_CANDIDATES,
    TRIAL_ANY_ROW,
    TRIALS,
    TRIAL_PLACES = 64,
    TRIAL_VALUES = 32, // at each place

    ROW_STRAY_MAX = 3,     // how far a good lag may lie from a multiple of the row's length
    ROW_MULTIPLE_MAX = 8,  // the best lag may span so many rows
    ROW_DIVISOR_MIN = 128, // shorter lengths would fit the good lags by chance
};

typedef struct {
    union {
        uint8_t slopes[ROW_SEARCH_MAX + SNIPPET_SIZE];
        uint32_t aligned_slopes;
    };
    uint16_t distances[ROW_SEARCH_MAX]; // from lag 1
    uint32_t best[ROW_CANDIDATES];      // a likeness above a lag, so that the highest wins
    uint32_t bits[TRIALS];
} row_search;

// A value as a number that grows with it.
SHARED_INLINE uint64_t ordered_value(const uint8_t *bytes, const description *content) {
    uint64_t value = top_value(bytes, content->is_big_endian, content->value_size);
    return description_is_floats(content) && value >> 63 ? 0 - (value << 1 >> 1) : value;
}

SHARED_INLINE uint64_t slope_at(const uint8_t *bytes, const description *content) {
    return ordered_value(bytes, content) -
           ordered_value(bytes - description_record_size(content), content);
}

SHARED_INLINE uint32_t slope_width(uint64_t slope, const description *content) {
    return bit_length64(top_magnitude(slope) >> (64 - 8 * content->value_size));
}

// A signed byte that grows with the logarithm of the slope.
SHARED_INLINE uint8_t slope_byte(uint64_t slope, const description *content) {
    uint32_t width = MIN(2 * slope_width(slope, content), 127U);
    return (uint8_t)(slope >> 63 ? 0 - width : width);
}

// Each thread takes some consecutive slopes, so that it loads each value only once.
SHARED_INLINE void rows_take_slopes(const uint8_t *first, description content, uint32_t count,
                                    uint8_t *slopes, uint32_t value_size) {
    content.value_size = value_size; // now a constant
    uint32_t record_size = description_record_size(&content), each = DIVIDE_UP(count, TEAM_SIZE);
    uint32_t start = MIN(TEAM_RANK * each, count), end = MIN(start + each, count);
    uint64_t before = ordered_value(first + (size_t)start * record_size - record_size, &content);
    for (uint32_t i = start; i < end; i++) {
        uint64_t value = ordered_value(first + (size_t)i * record_size, &content);
        slopes[i] = slope_byte(value - before, &content);
        before = value;
    }
}

// Adds the distances of one stretch of slopes, whose longest lag reaches back to `first`.
SHARED_INLINE void rows_compare_stretch(const uint8_t *first, const description *content,
                                        uint32_t max_lag, row_search *search) {
    WITH_CONSTANT_SIZE(content->value_size, rows_take_slopes, first, *content,
                       max_lag + SNIPPET_SIZE, search->slopes);
    team_wait();
    TEAM_FOR (i, max_lag)
        search->distances[i] += (uint16_t)snippet_distance(search->slopes + max_lag, i + 1);
    team_wait();
}

// A lag counts by how far it lies below those on both sides of it, since smooth data is close at
// all short lags. Neighbouring lags compete for different places.
SHARED_INLINE void rows_pick_candidates(uint32_t max_lag, row_search *search) {
    TEAM_FOR (i, max_lag - ROW_SEARCH_MIN - 3) {
        uint32_t lag = ROW_SEARCH_MIN + i;
        const uint16_t *own = search->distances + lag - 1;
        uint32_t around = MIN(own[-4], own[4]);
        if (*own < around)
            team_max(&search->best[lag % ROW_CANDIDATES], (around - *own) << 16 | (0xFFFF - lag));
    }
    team_wait();
}

SHARED_INLINE uint32_t rows_candidate(const row_search *search, uint32_t index) {
    return index < ROW_CANDIDATES && search->best[index] ? 0xFFFF - (search->best[index] & 0xFFFF)
                                                         : 0;
}

// The records on which lags are tried. Each has the longest lag before it.
typedef struct {
    const uint8_t *first;
    uint32_t records, max_lag;
    uint32_t thinning; // one place stands for so many
    const description *content;
} row_trial;

// The bits that the errors of the predictor take at one place. A lag of 0 predicts from the left.
SHARED_INLINE uint32_t trial_bits(const row_trial *trial, uint32_t place, uint32_t lag) {
    const description *content = trial->content;
    uint32_t record_size = description_record_size(content), bits = 0;
    uint32_t share = (trial->records - TRIAL_VALUES) / TRIAL_PLACES;
    const uint8_t *here =
        trial->first + (size_t)(place * share + scattered(place, share)) * record_size;
    for (uint32_t i = 0; i < TRIAL_VALUES; i++, here += content->value_size) {
        uint64_t slope = slope_at(here, content);
        bits += slope_width(
            lag ? slope - slope_at(here - (size_t)lag * record_size, content) : slope, content);
    }
    return bits;
}

SHARED_INLINE void rows_try_candidates(const row_trial *trial, row_search *search) {
    TEAM_FOR (taken, TRIALS * TRIAL_PLACES / trial->thinning) {
        uint32_t unit = taken * trial->thinning;
        uint32_t index = unit / TRIAL_PLACES, place = unit % TRIAL_PLACES;
        uint32_t lag = index == TRIAL_ANY_ROW
                           ? trial->max_lag - scattered(place, trial->max_lag / 2)
                           : rows_candidate(search, index);
        team_add(&search->bits[index], trial->thinning * trial_bits(trial, place, lag));
    }
    team_wait();
}

// How far in all the lags that take at most `close` bits lie from multiples of a length, or
// UINT32_MAX if one of them is unrelated to it.
SHARED_INLINE uint32_t rows_misfit(const row_search *search, uint32_t close, uint32_t length) {
    uint32_t misfit = 0;
    for (uint32_t index = 0; index < ROW_CANDIDATES; index++) {
        if (search->bits[index] > close)
            continue;
        uint32_t rest = rows_candidate(search, index) % length, stray = MIN(rest, length - rest);
        if (stray > ROW_STRAY_MAX)
            return UINT32_MAX;
        misfit += stray;
    }
    return misfit;
}

// In a smooth grid, the best lag may span several rows and be off by one, while the row's length is
// no candidate at all. This returns the longest length that explains the good lags, or 0.
SHARED_INLINE uint32_t rows_common_length(const row_search *search, uint32_t close, uint32_t best) {
    uint32_t found = 0, least = UINT32_MAX;
    for (uint32_t rows = 1; rows <= ROW_MULTIPLE_MAX && found == 0; rows++) {
        uint32_t middle = (best + rows / 2) / rows;
        if (middle < ROW_DIVISOR_MIN)
            return rows == 1 && rows_misfit(search, close, best) < UINT32_MAX ? best : 0;
        for (uint32_t i = 1; i <= 3; i++) {
            uint32_t length = middle - 1 + i % 3, misfit = rows_misfit(search, close, length);
            found = misfit < least ? length : found;
            least = MIN(least, misfit);
        }
    }
    return found;
}

// In a grid, the lags that come close to the best are all near multiples of the row's length. A
// signal has many good lags that are unrelated, and then this returns 0.
SHARED_INLINE uint32_t rows_verdict(const row_search *search) {
    uint32_t best = 0, no_row = search->bits[TRIAL_NO_ROW], lowest = no_row + no_row / 8;
    for (uint32_t index = 0; index < ROW_CANDIDATES; index++) {
        if (rows_candidate(search, index) && search->bits[index] < lowest) {
            lowest = search->bits[index];
            best = rows_candidate(search, index);
        }
    }
    uint32_t gain = MAX(search->bits[TRIAL_ANY_ROW], lowest) - lowest;
    uint32_t close = lowest + MAX(gain / 3, MIN(TRIAL_PLACES * TRIAL_VALUES / 2U, lowest / 16));
    for (uint32_t index = 0; index < ROW_CANDIDATES; index++) {
        uint32_t lag = rows_candidate(search, index);
        if (lag > 0 && best > 0 && search->bits[index] <= close && best % lag == 0)
            best = lag;
    }
    return best > 0 ? rows_common_length(search, close, best) : 0;
}

// The row length in records, or 0. Every thread of the team gets the result.
SHARED_INLINE uint32_t find_row_length(const uint8_t *bytes, uint32_t size,
                                       const description *content, row_search *search) {
    uint32_t record_size = description_record_size(content);
    uint32_t records = (size - content->prefix) / record_size;
    if (records < 16 * SNIPPET_SIZE)
        return 0;
    uint32_t max_lag = MIN(records / ROWS_MIN / 4 * 4, (uint32_t)ROW_SEARCH_MAX);
    const uint8_t *second = bytes + content->prefix + record_size; // the first with a slope
    TEAM_FOR (i, max_lag)
        search->distances[i] = 0;
    TEAM_FOR (i, ROW_CANDIDATES)
        search->best[i] = 0;
    TEAM_FOR (i, TRIALS)
        search->bits[i] = 0;
    uint32_t spacing = (records - 1 - max_lag - SNIPPET_SIZE) / ROW_STRETCHES;
    for (uint32_t i = 0; i < ROW_STRETCHES; i++) {
        uint32_t record = i * spacing + scattered(i, spacing);
        rows_compare_stretch(second + (size_t)record * record_size, content, max_lag, search);
    }
    rows_pick_candidates(max_lag, search);
    row_trial trial = {second + (size_t)max_lag * record_size, records - 1 - max_lag, max_lag,
                       size < QUICK_BLOCK_LIMIT / 2 ? 8U
                       : size < QUICK_BLOCK_LIMIT   ? 4U
                                                    : 1U,
                       content};
    rows_try_candidates(&trial, search);
    return rows_verdict(search);
}
