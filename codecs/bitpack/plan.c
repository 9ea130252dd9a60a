// Finds the plan that choice.h defines for a vector, and skips the work that cannot change it.
#include "codecs/bitpack/choice.h"
#include "codecs/bitpack/encoder.h"
#include "util/bits.h"

// The names x and e are those of choice.h.
typedef struct {
    uint32_t count;
    bool scaled;
    uint64_t first;
    bitpack_series x, e;
    bitpack_range x_range, e_range;
} loaded_vector;

static uint64_t extent(bitpack_range range) {
    return (uint64_t)range.highest - (uint64_t)range.lowest;
}

static const uint8_t *fill_up(bitpack_encoder *encoder, const uint8_t *values, size_t count) {
    size_t size = encoder->value_size;
    uint8_t *filled = memcpy(encoder->copied.bytes, values, count * size);
    for (size_t at = count * size; at < BITPACK_VECTOR * size; at++)
        filled[at] = filled[at - size];
    return filled;
}

static bool try_scaling(bitpack_encoder *encoder, loaded_vector *vector) {
    bitpack_range unscaled;
    if (!encoder->loops->divide(&vector->x, encoder->step_shift, encoder->step_inverse,
                                &encoder->quotients, &unscaled))
        return false;
    bitpack_series quotients = {.numbers = encoder->quotients.bytes, .size = encoder->value_size};
    encoder->loops->differentiate(&quotients, &encoder->differences, &vector->x_range,
                                  &vector->e_range);
    if (extent(vector->x_range) >= extent(unscaled))
        return false;
    vector->x = quotients;
    return true;
}

static void load_vector(bitpack_encoder *encoder, uint32_t index, loaded_vector *vector) {
    uint32_t size = encoder->value_size, start = index * BITPACK_VECTOR;
    const uint8_t *values = encoder->plain + (size_t)start * size;
    vector->count = MIN(encoder->plain_size / size - start, BITPACK_VECTOR);
    if (vector->count < BITPACK_VECTOR)
        values = fill_up(encoder, values, vector->count);
    vector->first = (uint64_t)bitpack_number_at(values, 0, size);
    vector->x = (bitpack_series){.numbers = values, .size = size, .offset = vector->first};
    vector->e = (bitpack_series){.numbers = encoder->differences.bytes, .size = size};
    vector->scaled = encoder->step > 1 && try_scaling(encoder, vector);
    if (!vector->scaled)
        encoder->loops->differentiate(&vector->x, &encoder->differences, &vector->x_range,
                                      &vector->e_range);
}

// The part of a plan that decides its residuals.
typedef struct {
    bitpack_mode mode;
    int64_t low;
} plan_form;

static bitpack_series residuals_of(const loaded_vector *vector, plan_form form) {
    bitpack_series series = form.mode == BITPACK_FRAME ? vector->x : vector->e;
    series.offset += (uint64_t)form.low;
    series.zigzag = form.mode == BITPACK_ZIGZAG;
    return series;
}

// Stores the residuals' bit lengths in the encoder, and returns the largest.
static uint32_t measure(bitpack_encoder *encoder, const loaded_vector *vector, plan_form form) {
    bitpack_lengths *lengths = &encoder->lengths[form.mode];
    bitpack_series series = residuals_of(vector, form);
    encoder->loops->measure(&series, lengths);
    if (form.mode != BITPACK_FRAME)
        lengths->of[0] = 0;
    if (vector->count < BITPACK_VECTOR)
        memset(lengths->of + vector->count, 0, BITPACK_VECTOR - vector->count);
    return encoder->loops->longest(lengths);
}

typedef struct {
    plan_form form;
    uint32_t cost, width, top, outlier_count;
} candidate;

static void consider_unpatched(candidate *best, plan_form form, uint32_t top) {
    if (bitpack_cost(top, top, 0) < best->cost)
        *best = (candidate){form, bitpack_cost(top, top, 0), top, top, 0};
}

static void consider_unpatched_plans(bitpack_encoder *encoder, const loaded_vector *vector,
                                     candidate *best) {
    if (encoder->delta != DELTA_ON)
        consider_unpatched(best, (plan_form){BITPACK_FRAME, vector->x_range.lowest},
                           bit_length64(extent(vector->x_range)));
    if (encoder->delta == DELTA_OFF)
        return;
    // In a short vector the range of e includes the filling, which must not count towards `top`.
    plan_form delta = {BITPACK_DELTA, vector->e_range.lowest};
    bool is_short = vector->count < BITPACK_VECTOR;
    consider_unpatched(best, delta,
                       is_short ? measure(encoder, vector, delta)
                                : bit_length64(extent(vector->e_range)));
}

static uint32_t count_outliers(const bitpack_encoder *encoder, bitpack_mode mode, uint32_t width,
                               uint32_t top) {
    return width < top ? encoder->loops->count_longer(&encoder->lengths[mode], width) : 0;
}

// Tries a measured plan at each width that could beat the best, from the widest down. Outliers only
// get more numerous, so the search stops once those so far would lose even at width 0.
static void consider_widths(const bitpack_encoder *encoder, candidate *best, plan_form form,
                            uint32_t top) {
    uint32_t width = MIN(top + 1, DIVIDE_UP(best->cost, BITPACK_BYTES_PER_BIT)), count = 0;
    while (width-- > 0 && bitpack_cost(0, top, count) < best->cost) {
        count = count_outliers(encoder, form.mode, width, top);
        if (bitpack_cost(width, top, count) < best->cost)
            *best = (candidate){form, bitpack_cost(width, top, count), width, top, count};
    }
}

// bitpack_floor() needs this plan's best width even if the plan loses. So the search is bounded by
// the plan's own cost at a likely width, and not by the best plan so far.
static candidate patched_zigzag(bitpack_encoder *encoder, const loaded_vector *vector) {
    plan_form form = {BITPACK_ZIGZAG, 0};
    uint32_t top = measure(encoder, vector, form), likely = MIN(encoder->zigzag_width, top);
    uint32_t likely_count = count_outliers(encoder, form.mode, likely, top);
    candidate best = {.cost = bitpack_cost(likely, top, likely_count) + 1};
    consider_widths(encoder, &best, form, top);
    encoder->zigzag_width = best.width;
    return best;
}

static int64_t highest_number(uint32_t size) {
    return INT64_MAX >> (64 - 8 * size);
}

// The lowest number that is not below the floor. An offset moves the floor to the lowest signed
// number, so that everything below it wraps round to the top and cannot be the minimum.
static int64_t lowest_from_floor(const bitpack_encoder *encoder, bitpack_series series,
                                 int64_t floor) {
    int64_t highest = highest_number(series.size), drop = floor + highest + 1;
    series.offset += (uint64_t)drop;
    int64_t lowest = encoder->loops->lowest(&series);
    return MIN(lowest, highest - drop) + drop;
}

static int64_t x_at(const loaded_vector *vector, size_t index) {
    uint64_t number = (uint64_t)bitpack_number_at(vector->x.numbers, index, vector->x.size);
    return bitpack_signed(number - vector->x.offset, vector->x.size);
}

static int64_t patched_frame_low(const bitpack_encoder *encoder, const loaded_vector *vector,
                                 int64_t floor) {
    int64_t a = x_at(vector, BITPACK_PIVOT_STRIDE),
            b = x_at(vector, (size_t)2 * BITPACK_PIVOT_STRIDE);
    int64_t median = MAX(MIN(a, b), MIN(MAX(a, b), 0));
    bool may_wrap = extent(vector->x_range) > (uint64_t)highest_number(vector->x.size);
    if (!may_wrap && vector->x_range.lowest - median >= floor)
        return vector->x_range.lowest;
    bitpack_series centred = vector->x;
    centred.offset += (uint64_t)median;
    return (int64_t)((uint64_t)median + (uint64_t)lowest_from_floor(encoder, centred, floor));
}

static int64_t patched_delta_low(const bitpack_encoder *encoder, const loaded_vector *vector,
                                 int64_t floor) {
    int64_t lowest = vector->e_range.lowest;
    return lowest >= floor ? lowest : lowest_from_floor(encoder, vector->e, floor);
}

static void consider_patched_plans(bitpack_encoder *encoder, const loaded_vector *vector,
                                   candidate *best) {
    candidate zigzag = patched_zigzag(encoder, vector);
    if (encoder->delta != DELTA_OFF && zigzag.cost < best->cost)
        *best = zigzag;
    int64_t floor = bitpack_floor(zigzag.width, encoder->value_size);
    if (encoder->delta != DELTA_ON) {
        plan_form frame = {BITPACK_FRAME, patched_frame_low(encoder, vector, floor)};
        consider_widths(encoder, best, frame, measure(encoder, vector, frame));
    }
    if (encoder->delta != DELTA_OFF) {
        plan_form delta = {BITPACK_DELTA, patched_delta_low(encoder, vector, floor)};
        consider_widths(encoder, best, delta, measure(encoder, vector, delta));
    }
}

bitpack_plan bitpack_plan_vector(bitpack_encoder *encoder, uint32_t index) {
    loaded_vector vector;
    load_vector(encoder, index, &vector);
    candidate best = {.cost = UINT32_MAX};
    consider_unpatched_plans(encoder, &vector, &best);
    if (encoder->patched && best.cost > 0)
        consider_patched_plans(encoder, &vector, &best);

    uint64_t low = (uint64_t)best.form.low * (vector.scaled ? encoder->step : 1);
    bool is_frame = best.form.mode == BITPACK_FRAME;
    return (bitpack_plan){
        .shape = {best.width, best.top - best.width, best.outlier_count, best.form.mode,
                  vector.scaled},
        .cost = best.cost,
        .origin = is_frame ? vector.first + low : vector.first - low,
        .base = is_frame ? 0 : low,
        .series = residuals_of(&vector, best.form),
        .count = vector.count,
    };
}
