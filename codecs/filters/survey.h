// The survey finds the shape of the numbers in a block: the size of a value, the number of columns,
// and the prefix bytes before the first value. It looks only at SURVEY_SNIPPETS short snippets.
//
// First it finds the stride, as the lag at which bytes are most like earlier ones. Then it
// estimates the cost of each shape that fits the stride. Both devices run this code. The
// measurements do not depend on each other, so a GPU gives each its own thread.
#pragma once

#include <stdlib.h>

#include "codecs/filters/format.h"
#include "util/bits.h"

enum {
    SURVEY_MIN_SIZE = 2 << 10, // smaller blocks are not filtered
    SURVEY_SMALL = 64 << 10,   // below this, a full survey would take as long as the encoding
    SURVEY_SNIPPETS = 16,
    SURVEY_SNIPPET = 256,
    SURVEY_SHORT_SNIPPET = 64,               // what is read of a snippet in a small block
    SURVEY_LOOKBACK = FILTER_MAX_STRIDE + 8, // how far before a snippet the survey may read
    SURVEY_MAX_LAG = FILTER_MAX_STRIDE,
    SURVEY_BYTE_CAP = 16, // bytes that differ by this much or more count as unrelated
    SURVEY_MAX_DISTANCE = SURVEY_SNIPPETS * SURVEY_SNIPPET * SURVEY_BYTE_CAP,
    SURVEY_CHANCE = SURVEY_MAX_DISTANCE / 64, // about how far chance moves a distance

    SURVEY_SIZES = 4, // of values: 1, 2, 4 and 8 bytes
    // A shape is tried for each size and each shorter prefix, with one column and with several.
    SURVEY_ALIGNMENTS = 1 + 2 + 4 + 8,
    SURVEY_SHAPES = 2 * SURVEY_ALIGNMENTS,
};

SHARED_INLINE uint32_t survey_snippet_at(uint32_t plain_size, uint32_t snippet) {
    uint32_t room = (plain_size - SURVEY_LOOKBACK - SURVEY_SNIPPET - 8) / 8;
    return SURVEY_LOOKBACK + room * (2 * snippet + 1) / (2 * SURVEY_SNIPPETS) * 8;
}

// Whether the snippets look like text: they have white space, but no other control characters.
SHARED_INLINE bool survey_sees_text(const uint8_t *plain, uint32_t plain_size) {
    uint8_t spaces = 0, controls = 0;
    for (uint32_t snippet = 0; snippet < SURVEY_SNIPPETS; snippet++) {
        const uint8_t *here = plain + survey_snippet_at(plain_size, snippet);
        for (uint32_t i = 0; i < SURVEY_SHORT_SNIPPET; i++) {
            bool is_space =
                (here[i] == ' ') | (here[i] == '\t') | (here[i] == '\n') | (here[i] == '\r');
            spaces |= is_space;
            controls |= !is_space & (here[i] < ' ');
        }
    }
    return spaces && !controls;
}

// The longest lag to try. In a small block, long records would be too few for a filter to pay.
SHARED_INLINE uint32_t survey_lag_count(uint32_t plain_size) {
    return MIN(MAX(plain_size / 1024, 32U), (uint32_t)SURVEY_MAX_LAG);
}

// A lag's distance says how much the bytes differ from those `lag` before them. It is low at the
// stride of a table, because the upper bytes of numbers barely change from record to record.
SHARED_INLINE uint32_t survey_lag_distance(const uint8_t *plain, uint32_t plain_size,
                                           uint32_t lag) {
    int likeness = 0;
    for (uint32_t snippet = 0; snippet < SURVEY_SNIPPETS; snippet++) {
        const uint8_t *here = plain + survey_snippet_at(plain_size, snippet), *there = here - lag;
        for (uint32_t i = 0; i < SURVEY_SNIPPET; i++) {
            uint8_t up = (uint8_t)(here[i] - there[i]), down = (uint8_t)(there[i] - here[i]);
            uint8_t apart = MIN(up, down), far = MAX(apart, (uint8_t)SURVEY_BYTE_CAP);
            likeness += abs(far - apart); // this form compiles to one SIMD instruction
        }
    }
    return (uint32_t)(SURVEY_MAX_DISTANCE - likeness);
}

// The stride, or 0 if no lag stands out. Multiples of the stride score about as well as the stride
// itself, so this takes the least divisor of the best lag that comes close. `distances` starts at
// lag 1.
SHARED_INLINE uint32_t survey_stride(const uint32_t *distances, uint32_t lag_count) {
    uint32_t best = 1, total = 0;
    for (uint32_t lag = 1; lag <= lag_count; lag++) {
        total += distances[lag - 1];
        best = distances[lag - 1] < distances[best - 1] ? lag : best;
    }
    uint32_t usual = total / lag_count, gap = usual - distances[best - 1];
    if (gap <= usual / 24)
        return usual < SURVEY_MAX_DISTANCE / 4 ? 1 : 0; // all lags are close: 1-byte values
    uint32_t stride = 1, close = distances[best - 1] + MIN(gap / 8 + SURVEY_CHANCE, gap / 2);
    while (best % stride != 0 || distances[stride - 1] > close)
        stride++;
    return stride;
}

// The shape with this index. Its `columns` is 0 if it does not fit the stride or the user's
// options.
SHARED_INLINE filter survey_shape(uint32_t index, uint32_t stride, const encode_params *params) {
    uint32_t alignment = index % SURVEY_ALIGNMENTS + 1;
    uint32_t size = 1U << floor_log2(alignment);
    filter shape = {alignment - size, size, 0, 0, 0, CODEC_STORED};
    if (index < SURVEY_ALIGNMENTS)
        shape.columns = MAX(params->columns, 1U);
    else if (params->columns == 0 && stride > size && stride % size == 0)
        shape.columns = stride / size;
    if ((params->value_size && params->value_size != size) ||
        shape.columns > FILTER_MAX_STRIDE / size)
        shape.columns = 0;
    return shape;
}

// Estimates the bits that a snippet's values would take as differences within their columns. Low
// zero bytes, as in round floats, cost little. The shift drops the bytes that are loaded after a
// value.
SHARED_INLINE uint32_t survey_shape_cost(const uint8_t *plain, uint32_t plain_size,
                                         const filter *shape, uint32_t snippet) {
    uint32_t length = plain_size < SURVEY_SMALL ? SURVEY_SHORT_SNIPPET : SURVEY_SNIPPET;
    const uint8_t *here = plain + survey_snippet_at(plain_size, snippet) + shape->prefix;
    uint32_t spare = 64 - 8 * shape->value_size, cost = 0;
    for (uint32_t at = 0; at < length; at += shape->value_size) {
        uint64_t difference = (load64(here + at) - load64(here + at - filter_stride(shape)))
                              << spare;
        uint64_t magnitude = (difference >> 63 ? 0 - difference : difference) >> spare;
        uint32_t zero_bytes = bit_length64((magnitude & (0 - magnitude)) >> 1) / 8;
        cost += 1 + bit_length64(magnitude) - 7 * zero_bytes;
    }
    return cost;
}

// The evidence for a shape, summed over the snippets.
typedef struct {
    uint32_t cost;
    uint32_t for_columns, against_columns; // snippets where columns halve the cost, or barely help
} survey_votes;

// Compares a shape with the same values in one column. A constant snippet costs the same either
// way, so it does not count against columns.
SHARED_INLINE survey_votes survey_vote(const uint8_t *plain, uint32_t plain_size, filter shape,
                                       uint32_t snippet) {
    survey_votes votes = {survey_shape_cost(plain, plain_size, &shape, snippet), 0, 0};
    if (shape.columns == 1)
        return votes;
    shape.columns = 1;
    uint32_t as_one = survey_shape_cost(plain, plain_size, &shape, snippet);
    votes.for_columns = 2 * votes.cost <= as_one;
    votes.against_columns =
        10 * votes.cost >= 9 * as_one && as_one > SURVEY_SNIPPET / shape.value_size;
    return votes;
}

// Whether only part of the block is records, as with a table inside a program. Such a block must
// not be split into columns: that can make the rest five times larger, and the sample would not
// show it.
SHARED_INLINE bool survey_is_mixed(const survey_votes *votes) {
    bool is_mixed = false;
    for (uint32_t index = SURVEY_ALIGNMENTS; index < SURVEY_SHAPES; index++)
        is_mixed |=
            votes[index].for_columns > 0 && votes[index].against_columns >= SURVEY_SNIPPETS / 4;
    return is_mixed;
}

// The likeliest shape for each size of value. Its `columns` is 0 if that size is ruled out.
typedef struct {
    filter of_size[SURVEY_SIZES];
} survey_shapes;

// `votes` must be zeros for shapes whose `columns` is 0. Costs compare shapes of one size well, but
// they favour small sizes. So every size that divides the stride is kept, for the estimates to
// decide.
SHARED_INLINE survey_shapes survey_best_shapes(const survey_votes *votes, uint32_t stride,
                                               const encode_params *params) {
    survey_shapes best;
    uint32_t lowest[SURVEY_SIZES], lowest_of_all = UINT32_MAX;
    for (uint32_t rank = 0; rank < SURVEY_SIZES; rank++) {
        filter none = {0, 1U << rank, 0, 0, 0, CODEC_STORED};
        best.of_size[rank] = none;
        lowest[rank] = UINT32_MAX;
    }
    bool is_mixed = survey_is_mixed(votes);
    for (uint32_t index = 0; index < (is_mixed ? SURVEY_ALIGNMENTS : SURVEY_SHAPES); index++) {
        filter shape = survey_shape(index, stride, params);
        uint32_t rank = floor_log2(shape.value_size);
        uint32_t cost =
            votes[index].cost + (index < SURVEY_ALIGNMENTS ? 0 : votes[index].cost / 64);
        if (shape.columns > 0 && cost < lowest[rank]) {
            lowest[rank] = cost;
            lowest_of_all = MIN(lowest_of_all, cost);
            best.of_size[rank] = shape;
        }
    }
    for (uint32_t rank = 0; rank < SURVEY_SIZES; rank++)
        if (params->columns == 0 && stride % (1U << rank) != 0 && lowest[rank] > lowest_of_all)
            best.of_size[rank].columns = 0;
    if (is_mixed && params->value_size == 0) // here a stride does not suggest one-byte numbers
        best.of_size[0].columns = 0;
    return best;
}
