// Describes a stretch of a block from a sample of it, on a team of threads, for both devices.
//
// 1. Count control characters, to tell text.
// 2. Find the stride: the lag at which bytes are most like earlier ones. Without one, the stretch
//    is no table.
// 3. Weigh each reading whose values fit the stride (readings.h).
// 4. Find the columns, as the lag at which the values differ least.
// 5. Look for rows (rows.h).
#pragma once

#include "codecs/choose/rows.h"

enum {
    DESCRIBE_SIZE_MIN = 2 << 10, // a filter would not pay in less
    FEW_COLUMNS = 8,
    GRID_COLUMNS_MAX = 4,
    PHASES = 4, // a value's phase is its index modulo this
    SHORT_LAG_MAX = 64,
};

// What the threads add up.
typedef struct {
    uint32_t controls, spaces, zeros;
    uint32_t zero_runs, odd_zero_runs; // of two bytes or more, and those that start at odd offsets
    uint32_t lines, even_lines;        // newlines, and those with another a stride before
    // Of all lags, and of those up to SHORT_LAG_MAX: a likeness above a lag, so the highest wins.
    uint32_t closest, closest_short;
    uint32_t total_distance;
    int32_t long_lag_votes;
    evidence readings[READINGS];
    // By the number of columns less one; the last is for the stride.
    uint32_t column_bits[FEW_COLUMNS + 1][PHASES];
    uint32_t unrelated_bits; // for differences from the values of another snippet
    uint32_t below_zero, at_edge;
    int32_t other_column_excess; // in bits
} findings;

typedef struct {
    findings found;
    union {
        uint32_t distances[RECORD_SIZE_MAX];
        row_search rows;
    };
} describe_workspace;

SHARED_INLINE void findings_clear(findings *found) {
    TEAM_FOR (i, (uint32_t)(sizeof *found / sizeof(uint32_t)))
        ((uint32_t *)found)[i] = 0;
    team_wait();
}

SHARED_INLINE uint8_t is_space(uint8_t byte) {
    return (byte == ' ') | ((uint8_t)(byte - '\t') <= '\r' - '\t');
}

// Text may have escapes for a terminal's colours.
SHARED_INLINE uint8_t is_control(uint8_t byte) {
    return (byte < ' ') & (byte != '\033') & !is_space(byte);
}

// For a stretch that is too short for a sample.
SHARED_INLINE bool is_all_text(const uint8_t *bytes, uint32_t size, findings *found) {
    TEAM_FOR (i, size)
        team_add(&found->controls, (uint32_t)is_control(bytes[i]));
    team_wait();
    return found->controls == 0;
}

// 32 bytes of the sample, which are few enough to be counted in single bytes.
SHARED_INLINE const uint8_t *snippet_span(const snippets *sample, uint32_t index) {
    uint32_t at = snippet_at(sample, index % sample->count) + index / sample->count * 32;
    return sample->bytes + at;
}

SHARED_INLINE void count_characters(const snippets *sample, findings *found) {
    TEAM_FOR (unit, sample->count * (SNIPPET_SIZE / 32)) {
        const uint8_t *here = snippet_span(sample, unit);
        uint8_t controls = 0, spaces = 0, zeros = 0, runs = 0, odd_runs = 0;
        for (uint32_t i = 0; i < 32; i++) {
            uint8_t starts_run = (*(here + i - 1) != 0) & (here[i] == 0) & (here[i + 1] == 0);
            runs += starts_run;
            odd_runs += starts_run & (uint8_t)i;
            spaces += is_space(here[i]);
            controls += is_control(here[i]);
            zeros = (uint8_t)(zeros + (here[i] == 0));
        }
        team_add(&found->controls, (uint32_t)controls);
        team_add(&found->zeros, (uint32_t)zeros);
        team_add(&found->zero_runs, (uint32_t)runs);
        team_add(&found->odd_zero_runs, (uint32_t)odd_runs);
        team_add(&found->spaces, (uint32_t)spaces);
    }
}

SHARED_INLINE void measure_lags(const snippets *sample, uint32_t lag_count, uint32_t *distances,
                                findings *found) {
    TEAM_FOR (i, lag_count)
        distances[i] = 0;
    for (uint32_t index = 0; index < sample->count; index++) {
        const uint8_t *here = sample->bytes + snippet_at(sample, index);
        TEAM_FOR (i, lag_count)
            distances[i] += snippet_distance(here, i + 1);
    }
    TEAM_FOR (i, lag_count) {
        uint32_t likeness = sample->count * SNIPPET_DISTANCE_MAX - distances[i];
        uint32_t rank = likeness * RECORD_SIZE_MAX + (RECORD_SIZE_MAX - 1 - i);
        team_max(&found->closest, rank);
        team_max(&found->closest_short, i < SHORT_LAG_MAX ? rank : 0);
        team_add(&found->total_distance, distances[i]);
    }
    team_wait();
}

SHARED_INLINE uint32_t lag_of_rank(uint32_t rank) {
    return RECORD_SIZE_MAX - rank % RECORD_SIZE_MAX;
}

// A few repeats in mixed data can make a long lag the closest. Long records show in most snippets.
SHARED_INLINE uint32_t closest_lag(const snippets *sample, findings *found) {
    uint32_t lag = lag_of_rank(found->closest), short_lag = lag_of_rank(found->closest_short);
    if (lag == short_lag)
        return lag;
    TEAM_FOR (index, sample->count) {
        const uint8_t *here = sample->bytes + snippet_at(sample, index);
        uint32_t own = snippet_distance(here, lag), other = snippet_distance(here, short_lag);
        team_add(&found->long_lag_votes, own + own / 32 < other ? 1 : other > 0 ? -1 : 0);
    }
    team_wait();
    return found->long_lag_votes > 0 ? lag : short_lag;
}

// Values that are often zero hide their stride, but their zeros start where values do.
SHARED_INLINE bool has_aligned_zeros(const snippets *sample, const findings *found) {
    uint32_t strays = MIN(found->odd_zero_runs, found->zero_runs - found->odd_zero_runs);
    return found->zero_runs >= 6 + sample->count && strays <= found->zero_runs / 32;
}

typedef struct {
    uint32_t stride; // or 0
    bool is_text;
    bool is_sparse; // most bytes are zeros, as they are in sparse values of any size
    bool is_blank;  // the bytes hardly change, so that they would suit any description
} outline;

// Multiples of the stride come about as close as the stride itself, so this takes the least divisor
// of the closest lag that does.
SHARED_INLINE outline outline_of(const snippets *sample, uint32_t lag_count,
                                 const uint32_t *distances, findings *found) {
    uint32_t farthest = sample->count * SNIPPET_DISTANCE_MAX;
    uint32_t best = closest_lag(sample, found);
    uint32_t usual = found->total_distance / lag_count,
             gap = usual - MIN(distances[best - 1], usual);
    uint32_t close = distances[best - 1] + MIN(gap / 8 + farthest / 64, gap / 2);
    outline result = {1, found->controls - found->zeros <= sample->count * SNIPPET_SIZE / 256,
                      found->zeros > sample->count * SNIPPET_SIZE / 4 * 3,
                      distances[best - 1] == 0 || usual < farthest / 64};
    while (best % result.stride != 0 || distances[result.stride - 1] > close)
        result.stride++;
    // Long lags are many, and so are the chances that one of them meets a repeat. Runs of zeros
    // make lag 1 close in all sorts of binary data.
    bool has_zeros = found->zeros > sample->count * SNIPPET_SIZE / 32;
    bool stands_out = gap > usual / (result.stride > 8                 ? 12
                                     : result.stride == 1 && has_zeros ? 4
                                                                       : 24);
    // Printable bytes may also be small numbers, but those have a clear stride, and no spaces. Only
    // a picture or a sound, whose stride is short, may stray into a few.
    bool has_spaces = found->spaces >= (result.stride <= GRID_COLUMNS_MAX ? sample->count : 1);
    result.is_text &= !has_zeros && (has_spaces || gap <= usual / 6);
    if (result.is_text)
        result.stride = stands_out && result.stride > 3 ? result.stride : 0;
    else if (!stands_out) // bytes that are close at every lag are small numbers
        result.stride = usual < farthest / 4 || has_aligned_zeros(sample, found);
    return result;
}

// Text is a table only if nearly all its lines have the stride's length, or its records have no
// lines.
SHARED_INLINE bool has_even_lines(const snippets *sample, uint32_t stride, findings *found) {
    TEAM_FOR (unit, sample->count * (SNIPPET_SIZE / 32)) {
        const uint8_t *here = snippet_span(sample, unit), *there = here - stride;
        uint8_t lines = 0, even_lines = 0;
        for (uint32_t i = 0; i < 32; i++) {
            lines = (uint8_t)(lines + (here[i] == '\n'));
            even_lines += (here[i] == '\n') & (there[i] == '\n');
        }
        team_add(&found->lines, (uint32_t)lines);
        team_add(&found->even_lines, (uint32_t)even_lines);
    }
    team_wait();
    return found->even_lines >= found->lines - found->lines / 8;
}

// Whether only about one byte of each stride is in use. As narrower values, such small integers
// would seem cheaper than they are, because their differences wrap sooner.
SHARED_INLINE bool has_small_integers(const snippets *sample, uint32_t stride,
                                      const findings *found) {
    uint32_t size = sample->count * SNIPPET_SIZE;
    return (stride == 2 || stride == 4) && (size - found->zeros) * stride <= size + size / 4;
}

// A bit for each reading that fits the stride and what the user gave. Without a stride the values
// look random, and nothing but chance could speak for a prefix.
SHARED_INLINE uint32_t readings_to_weigh(uint32_t stride, const description *given) {
    uint32_t wanted = 0;
    for (uint32_t index = 0; index < READINGS; index++) {
        description reading = reading_with_index(index);
        uint32_t size = reading.value_size;
        bool fits = (stride % size == 0 || stride == 1 || stride == 4) &&
                    given->columns * size <= RECORD_SIZE_MAX;
        if (given->value_size)
            fits = size == given->value_size && reading.is_big_endian == given->is_big_endian &&
                   (stride > 0 || reading.prefix == 0);
        wanted |= (uint32_t)(fits && index != ALIGNMENTS) << index; // bytes have no order
    }
    return wanted;
}

SHARED_INLINE description find_reading(const snippets *sample, uint32_t stride,
                                       const description *given, findings *found) {
    uint32_t weighed = readings_to_weigh(stride, given);
    if (stride == 1 && weighed > 1 && has_aligned_zeros(sample, found))
        weighed &= ~1U; // the reading as single bytes
    if (!given->value_size && !given->columns && has_small_integers(sample, stride, found))
        weighed &= ~readings_narrower_than(stride);
    TEAM_FOR (unit, READINGS * snippet_part_count(sample)) {
        uint32_t index = unit / snippet_part_count(sample);
        if (!(weighed >> index & 1))
            continue;
        description reading = reading_with_index(index);
        uint32_t lag = stride > 0 && stride % reading.value_size == 0 ? stride : reading.value_size;
        evidence own =
            weigh_part(snippet_part(sample, unit % snippet_part_count(sample)), &reading, lag);
        evidence *sum = &found->readings[index];
        team_add(&sum->bits, own.bits);
        team_add(&sum->zero_bytes, own.zero_bytes);
        team_add(&sum->zero_bits, own.zero_bits);
        team_add(&sum->changed, own.changed);
        team_add(&sum->floats, own.floats);
        team_add(&sum->halves, own.halves);
        team_add(&sum->negative, own.negative);
        team_add(&sum->odd, own.odd);
        team_add(&sum->dropped, own.dropped);
    }
    team_wait();
    return best_reading(found->readings, weighed, stride);
}

// The number of columns that an index of `column_bits` stands for, or 0.
SHARED_INLINE uint32_t column_candidate(uint32_t index, uint32_t stride, uint32_t value_size) {
    if (index < FEW_COLUMNS)
        return index + 1;
    uint32_t columns = stride >> floor_log2(value_size);
    return columns * value_size == stride && columns > FEW_COLUMNS ? columns : 0;
}

SHARED_INLINE uint32_t change_bits(const uint8_t *here, const uint8_t *there,
                                   const description *content) {
    uint32_t width =
        slope_width(ordered_value(here, content) - ordered_value(there, content), content);
    return width ? width + 2 : 0;
}

SHARED_INLINE void measure_columns(const snippets *sample, uint32_t stride,
                                   const description *content, findings *found) {
    uint32_t size = content->value_size;
    uint32_t parts = snippet_part_count(sample);
    TEAM_FOR (unit, (FEW_COLUMNS + 1) * parts) {
        uint32_t index = unit / parts, lag = column_candidate(index, stride, size) * size;
        const uint8_t *here = snippet_part(sample, unit % parts) + content->prefix;
        // Snippets start at any multiple of 8 bytes.
        uint32_t first_phase = (uint32_t)(here - sample->bytes) / size;
        for (uint32_t i = 0; i < PHASES && lag > 0; i++) {
            uint32_t bits = 0;
            for (uint32_t at = i * size; at < SNIPPET_PART; at += PHASES * size)
                bits += change_bits(here + at, here + at - lag, content);
            team_add(&found->column_bits[index][(first_phase + i) % PHASES], bits);
        }
    }
    TEAM_FOR (index, parts) {
        const uint8_t *here = snippet_part(sample, index) + content->prefix;
        const uint8_t *there =
            snippet_part(sample, (index + SNIPPET_SIZE / SNIPPET_PART) % parts) + content->prefix;
        uint32_t bits = 0, below_zero = 0, at_edge = 0;
        for (uint32_t at = 0; at < SNIPPET_PART; at += size) {
            uint32_t top = (uint32_t)(top_value(here + at, content->is_big_endian, size) >> 56);
            bits += change_bits(here + at, there + at, content);
            below_zero += top >= 0xE0 && (size > 1 || top != 0xFF); // 255 is usually full scale
            at_edge += top - 0x60 < 0x40;
        }
        team_add(&found->unrelated_bits, bits);
        team_add(&found->below_zero, below_zero);
        team_add(&found->at_edge, at_edge);
    }
    team_wait();
}

SHARED_INLINE uint32_t bits_with_columns(const findings *found, uint32_t index) {
    const uint32_t *bits = found->column_bits[index];
    return bits[0] + bits[1] + bits[2] + bits[3];
}

// By how much two sums of `column_bits` may differ for no reason.
SHARED_INLINE uint32_t chance_bits(const findings *found, uint32_t value_size) {
    return 3 * rough_square_root(8 * value_size * bits_with_columns(found, 0));
}

SHARED_INLINE uint32_t gap_between(uint32_t a, uint32_t b) {
    return MAX(a, b) - MIN(a, b);
}

// If the differences at some lag depend on their phase, then the number of columns is a multiple of
// the period with which they do. Returns that period: 1, 2 or 4.
SHARED_INLINE uint32_t period_of_bits(const findings *found, uint32_t index, uint32_t value_size) {
    const uint32_t *bits = found->column_bits[index];
    uint32_t least = chance_bits(found, value_size) + bits_with_columns(found, index) / 16;
    if (MAX(gap_between(bits[0], bits[2]), gap_between(bits[1], bits[3])) > least)
        return 4;
    return gap_between(bits[0] + bits[2], bits[1] + bits[3]) > least ? 2 : 1;
}

// More columns must clearly beat fewer. Many columns need a wider margin, since a short row of a
// grid is a little like them. Returns an index of `column_bits`, for a multiple of `unit` columns.
SHARED_INLINE uint32_t cheapest_columns(const findings *found, uint32_t stride, uint32_t value_size,
                                        uint32_t fewest, uint32_t unit) {
    uint32_t best = fewest - 1;
    for (uint32_t index = fewest; index <= FEW_COLUMNS; index++) {
        uint32_t bits = bits_with_columns(found, best);
        uint32_t margin =
            MAX(bits / (index < FEW_COLUMNS ? 16 : 8), chance_bits(found, value_size));
        uint32_t columns = column_candidate(index, stride, value_size);
        if (columns > 0 && columns % unit == 0 && bits_with_columns(found, index) + margin < bits)
            best = index;
    }
    return best;
}

// Two channels that are much alike show only in the different steps to each. The cheapest lag may
// also cross columns, as from one of the four corners of a cell to its copy in the next cell.
SHARED_INLINE uint32_t best_columns(const findings *found, uint32_t stride, uint32_t value_size) {
    uint32_t fewest = MIN(period_of_bits(found, 0, value_size), 2U);
    uint32_t best = cheapest_columns(found, stride, value_size, fewest, 1);
    uint32_t period = period_of_bits(found, best, value_size);
    if (best == FEW_COLUMNS || (best + 1) % period == 0)
        return best;
    return cheapest_columns(found, stride, value_size, period, period);
}

// Whether a value is closer to one from afar in its own column than to that one's neighbour.
SHARED_INLINE bool columns_differ(const snippets *sample, const description *content,
                                  findings *found) {
    uint32_t size = content->value_size, record_size = description_record_size(content);
    uint32_t far = sample->size / 3 / record_size * record_size;
    TEAM_FOR (index, snippet_part_count(sample)) {
        const uint8_t *here = snippet_part(sample, index) + content->prefix;
        bool is_early =
            snippet_at(sample, index / (SNIPPET_SIZE / SNIPPET_PART)) < sample->size / 2;
        const uint8_t *there = is_early ? here + far : here - far;
        int32_t excess = 0;
        for (uint32_t at = 0; at < SNIPPET_PART; at += size)
            excess += (int32_t)change_bits(here + at, there + at + size, content) -
                      (int32_t)change_bits(here + at, there + at, content);
        team_add(&found->other_column_excess, excess);
    }
    team_wait();
    return found->other_column_excess > (int32_t)(sample->count * SNIPPET_SIZE / size / 2);
}

// Takes the user's word, as far as a stretch of this size allows.
SHARED_INLINE description with_options(description content, const description *given,
                                       uint32_t size) {
    if (given->value_size) {
        content.kind = given->kind;
        content.value_size = given->value_size;
        content.is_big_endian = given->is_big_endian;
    }
    if (given->value_size || given->columns || given->row_length) {
        content.kind = MAX(content.kind, DATA_UNSIGNED);
        content.value_size = MAX(content.value_size, 1U);
        content.columns = given->columns ? given->columns : MAX(content.columns, 1U);
    }
    uint32_t record_size = description_record_size(&content);
    if (record_size == 0)
        return content;
    uint32_t records = (size - content.prefix) / record_size;
    if (given->row_length)
        content.row_length = given->row_length < records ? given->row_length : 0;
    description none = {DATA_BYTES, 0, 0, 0, 0, false, false};
    return records > 0 && record_size <= RECORD_SIZE_MAX ? content : none;
}

// Every thread of the team gets the result. `given` has the user's options, and zeros where there
// are none.
SHARED_INLINE description describe(const uint8_t *bytes, uint32_t size, const description *given,
                                   describe_workspace *work) {
    description content = {DATA_BYTES, 0, 0, 0, 0, false, false};
    findings *found = &work->found;
    findings_clear(found);
    if (size < DESCRIBE_SIZE_MIN) {
        content.kind = is_all_text(bytes, size, found) ? DATA_TEXT : DATA_BYTES;
        return with_options(content, given, size);
    }
    // A short stretch has too few long records for a filter to pay.
    uint32_t lag_count = MIN(MAX(size / 512, (uint32_t)SHORT_LAG_MAX), (uint32_t)RECORD_SIZE_MAX);
    uint32_t count = MIN(MAX(size / SNIPPET_SPACING, 4U), (uint32_t)SNIPPETS_MAX);
    snippets sample = snippets_of(bytes, size, count, lag_count);
    count_characters(&sample, found);
    measure_lags(&sample, lag_count, work->distances, found);
    outline shape = outline_of(&sample, lag_count, work->distances, found);
    if (!given->value_size && (shape.is_text || shape.stride == 0 || found->total_distance == 0)) {
        content.kind = shape.is_text ? DATA_TEXT : DATA_BYTES;
        if (shape.is_text && shape.stride > 0 && has_even_lines(&sample, shape.stride, found))
            content.columns = shape.stride;
        content.value_size = content.columns > 0;
        return with_options(content, given, size);
    }

    content = find_reading(&sample, shape.stride, given, found);
    if (given->value_size)
        content.kind = MAX(given->kind, DATA_UNSIGNED);
    measure_columns(&sample, shape.stride, &content, found);
    uint32_t value_count = count * SNIPPET_SIZE / content.value_size;
    uint32_t best = best_columns(found, shape.stride, content.value_size);
    content.columns = column_candidate(best, shape.stride, content.value_size);
    // Signed numbers are often just below zero, and seldom near their limits.
    if (content.kind == DATA_UNSIGNED && found->below_zero > 4 * found->at_edge + value_count / 256)
        content.kind = DATA_SIGNED;
    content = with_options(content, given, size);
    content.columns_differ = content.columns > 1 && columns_differ(&sample, &content, found);

    // A grid has few channels, and neighbours are closer than values from far apart.
    uint32_t near_bits = bits_with_columns(found, best);
    if (description_is_table(&content) && content.columns <= GRID_COLUMNS_MAX &&
        !given->row_length &&
        near_bits + MIN(value_count / 2, near_bits / 8) < found->unrelated_bits)
        content.row_length = find_row_length(bytes, size, &content, &work->rows);
    return content;
}
