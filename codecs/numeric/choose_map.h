// Chooses the steps that map values to streams, from a sample, and applies them.
#pragma once

#include "codecs/numeric/sample.h"

enum {
    DECIMAL_PICKS = 128,
    MISSED_DECIMAL_BITS = 5, // for each byte of a float that is not the decimal it is taken for
    DECIMAL_ERROR_MAX = 16,  // in units of the last place
};

// Stands for the fill among the picks. An integer that happens to equal it is only passed over.
#define NO_PICK 0x8000000000000001U

typedef struct {
    value_map map;
    stream_plan streams[PAGE_STREAMS_MAX];
    uint32_t cost, unpredicted_cost; // of one value
} values_plan;

// A map, with the constants that its loop needs.
typedef struct {
    value_map map;
    double power, twice_power, twice_inverse;
    bool is_signed;
} prepared_map;

SHARED_INLINE prepared_map prepare_map(const value_map *map, uint32_t size, data_kind kind) {
    double power = power_of_ten(map->exponent);
    prepared_map prepared = {*map, power, 2 * power, 2 / to_double(map->factor, MAX(size, 4U)),
                             kind != DATA_UNSIGNED && kind != DATA_BYTES && kind != DATA_TEXT};
    return prepared;
}

// Whether round_half() can take this. It is false for a NaN.
SHARED_INLINE bool is_roundable(double twice, uint32_t size) {
    double limit = size == 4 ? 0x1p31 - 1 : 0x1p62;
    return (twice < limit) & (twice > -limit);
}

// Rounds a number to an integer, given twice that number. Adding a half would be simpler, but a
// compiler may fuse that with the multiplication before it.
SHARED_INLINE uint64_t round_half(double twice, uint32_t size) {
    if (size == 4) {
        int32_t halves = (int32_t)twice;
        return (uint32_t)((halves + (halves > 0)) >> 1);
    }
    int64_t halves = (int64_t)twice;
    return (uint64_t)((halves + (halves > 0)) >> 1);
}

// What `base + factor * number` should come to: a decimal's digits, or else the value after the
// step for floats. It is `base` for a value that is too large for its digits.
SHARED_INLINE uint64_t value_as_integer(uint64_t value, const prepared_map *prepared,
                                        uint32_t steps, uint32_t size) {
    if (steps & PAGE_DECIMAL) {
        double twice = float_from_bits(value, size) * prepared->twice_power;
        return is_roundable(twice, size) ? round_half(twice, size) : prepared->map.base;
    }
    if (steps & PAGE_ORDERED)
        return order_float(value, size);
    return steps & PAGE_SIGN_LOW ? lower_sign(value, size) : value;
}

// In these two, `steps` are the map's own, but for PAGE_FILL, as a constant.
SHARED_INLINE void map_value(uint64_t value, prepared_map prepared, value_streams streams,
                             uint32_t i, uint32_t steps, uint32_t size) {
    value_map map = prepared.map;
    uint64_t integer = value_as_integer(value, &prepared, steps, size), number = integer;
    if (size < 4 && prepared.is_signed && !(steps & PAGE_SIGN_LOW))
        number = (uint64_t)extend_sign(number, size);
    if (steps & PAGE_LINEAR) {
        number = cut_to_size(integer - map.base, size);
        if (map.factor > 1) {
            double twice = to_double(number, size) * prepared.twice_inverse;
            number = is_roundable(twice, size) ? round_half(twice, size) : 0;
        }
        bool is_fill = steps & PAGE_DECIMAL && map.steps & PAGE_FILL && value == map.fill;
        if (steps & PAGE_DECIMAL && map.steps & PAGE_FILL)
            number = is_fill ? map.fill_number : number ^ (number == map.fill_number);
        uint64_t near = map.base + map.factor * number;
        uint64_t remainder = steps & PAGE_DECIMAL ? value - decimal_bits(near, prepared.power, size)
                                                  : integer - near;
        remainder = is_fill ? 0 : remainder;
        streams.remainders[i] = (uint32_t)remainder;
        if (size == 8)
            streams.high_remainders[i] = high_half(remainder);
    }
    streams.numbers[i] = (uint32_t)number;
    if (size == 8)
        streams.high_numbers[i] = high_half(number);
}

TEAM_LOOP void map_with(value_array values, prepared_map prepared, value_streams streams,
                        uint32_t steps, uint32_t size) {
    values.size = size;
    TEAM_FOR_BURSTS (values.count) {
        uint64_t loaded[BURST_SIZE];
        load_burst(&values, burst_start, loaded);
        FOR_STORES (k, i)
            map_value(loaded[k], prepared, streams, i, steps, size);
    }
}

TEAM_LOOP void map_of_size(const page_encoder *self, const value_array *values,
                           const value_map *map, uint32_t size) {
    WITH_CONSTANT_STEPS(map->steps, size, map_with, *values,
                        prepare_map(map, size, self->task.kind),
                        streams_in(buffers_of(self)->streams, size));
}

// Fills the encoder's streams.
TEAM_STEP void map_values(const page_encoder *self, const value_array *values,
                          const value_map *map) {
    WITH_CONSTANT_SIZE(values->size, map_of_size, self, values, map);
    team_wait();
}

// Whether the value is a decimal with this many places, give or take a few roundings. The more
// digits it has, the likelier that is by chance, and so the less error is allowed.
SHARED_INLINE bool is_decimal(uint64_t value, double power, uint32_t size) {
    double twice = float_from_bits(value, size) * (2 * power);
    if (!is_roundable(twice, size))
        return false;
    uint64_t digits = round_half(twice, size);
    uint64_t error =
        cut_to_size(value - decimal_bits(digits, power, size) + DECIMAL_ERROR_MAX, size);
    const uint64_t span = 2 * (uint64_t)DECIMAL_ERROR_MAX;
    if (error > span)
        return false;
    error = MAX(error, span - error) - DECIMAL_ERROR_MAX;
    int64_t signed_digits = extend_sign(digits, size);
    uint64_t limit = ((uint64_t)1 << (size == 4 ? 23 : 51)) / (4 * error + 1);
    return (uint64_t)MAX(signed_digits, -signed_digits) < limit;
}

// Gives a map with PAGE_DECIMAL if most of the sample is decimals, or else one without steps. The
// first value that is too large for any digits, or is a NaN, becomes the fill. If more places
// come close by a rough estimate, they are the rival exponent, and otherwise that is 0.
TEAM_STEP value_map find_decimals(const page_encoder *self, const value_array *sample,
                                  uint32_t size, uint32_t *rival_exponent) {
    uint32_t *counts = tables_of(self)->picks, picks = MIN(size, (uint32_t)DECIMAL_PICKS);
    uint32_t exponents = sample->size == 4 ? 10 : DECIMAL_EXPONENT_MAX + 1;
    TEAM_FOR (exponent, exponents)
        counts[exponent] = 0;
    team_wait();
    uint64_t fills = 0, first_fill = 0;
    TEAM_FOR (i, size) {
        if (!is_roundable(float_from_bits(value_at(sample, i), sample->size), sample->size))
            first_fill = MAX(first_fill, size - i);
    }
    TEAM_FOR (i, picks) {
        uint64_t value = value_at(sample, i * size / picks);
        fills += !is_roundable(float_from_bits(value, sample->size), sample->size);
        uint32_t exponent = 0;
        for (double power = 1; exponent < exponents && !is_decimal(value, power, sample->size);
             exponent++)
            power *= 10;
        if (exponent < exponents)
            team_add(&counts[exponent], 1U);
    }
    picks -= (uint32_t)team_sum(fills);
    // Each place costs every value 3.3 bits, and a value with more places costs most of its own.
    value_map map = {0, 0, 0, 1, 0, 0};
    uint32_t lowest = UINT32_MAX, fitting = 0;
    for (uint32_t exponent = 0; exponent < exponents; exponent++) {
        fitting += counts[exponent];
        uint32_t cost =
            exponent * picks * 10 / 3 + (picks - fitting) * MISSED_DECIMAL_BITS * sample->size;
        if (cost < lowest && 3 * fitting > 2 * picks) {
            lowest = cost;
            map.steps = PAGE_LINEAR | PAGE_DECIMAL;
            map.exponent = exponent;
            *rival_exponent = 0;
        } else if (map.steps != 0 && counts[exponent] > picks / 32 && cost < lowest + 4 * picks) {
            *rival_exponent = exponent;
        }
    }
    first_fill = team_largest(first_fill);
    if (map.steps != 0 && first_fill > 0) {
        map.steps |= PAGE_FILL;
        map.fill = value_at(sample, size - (uint32_t)first_fill);
    }
    return map;
}

// Sets the picks, which are integers from all over the sample.
TEAM_STEP void take_picks(const page_encoder *self, const value_array *sample, uint32_t size,
                          const value_map *map) {
    prepared_map prepared = prepare_map(map, sample->size, self->task.kind);
    uint64_t *picks = tables_of(self)->wide_picks;
    TEAM_FOR (i, DIVISOR_PICKS) {
        uint64_t value = value_at(sample, i * size / DIVISOR_PICKS);
        bool is_fill = map->steps & PAGE_FILL && value == map->fill;
        picks[i] = is_fill ? NO_PICK : value_as_integer(value, &prepared, map->steps, sample->size);
    }
    team_wait();
}

SHARED_INLINE uint64_t distance_between(uint64_t a, uint64_t b, uint32_t size) {
    uint64_t difference = (uint64_t)extend_sign(a - b, size);
    return (int64_t)difference < 0 ? 0 - difference : difference;
}

// Returns the divisor of the differences in one group of the picks, and sets `*first` to one of
// them. The divisor is 0 if they are all equal.
SHARED_INLINE uint64_t group_divisor(const uint64_t *picks, uint32_t size, uint32_t group,
                                     uint64_t *first) {
    uint64_t divisor = 0;
    *first = NO_PICK;
    for (uint32_t i = group; i < DIVISOR_PICKS && divisor != 1; i += DIVISOR_GROUPS) {
        *first = *first == NO_PICK ? picks[i] : *first;
        if (picks[i] != NO_PICK)
            divisor = greatest_common_divisor(distance_between(picks[i], *first, size), divisor);
    }
    return divisor;
}

// What the picks would save by a factor, less what it costs to tell which of them it misses. Those
// at the base fit any factor, and so say nothing.
SHARED_INLINE uint64_t gain_of_factor(const uint64_t *picks, uint32_t size, uint64_t base,
                                      uint64_t factor, bool is_decimal) {
    if (factor <= 1 || factor >= sign_bit(size))
        return 0;
    uint32_t hits = 0, misses = 0;
    for (uint32_t i = 0; i < DIVISOR_PICKS; i++) {
        if (picks[i] != NO_PICK && picks[i] != base)
            *(distance_between(picks[i], base, size) % factor == 0 ? &hits : &misses) += 1;
    }
    uint32_t excess = MAX(bit_length64(factor), 32U) - 32;
    uint64_t saved = (uint64_t)hits * (cost_log2((uint32_t)(factor >> excess)) + excess * COST_BIT);
    uint64_t cost = count_log2(hits + misses) - count_log2(hits) - count_log2(misses);
    cost += is_decimal ? (uint64_t)misses * MISSED_DECIMAL_BITS * size * COST_BIT : 0;
    return hits > misses + 2 && saved > cost ? saved - cost : 0;
}

// Sets the map's base and factor. A few strays must not hide a common divisor, so small groups of
// the picks each propose theirs.
TEAM_STEP void find_multiples(const page_encoder *self, const value_array *sample, uint32_t size,
                              value_map *map) {
    take_picks(self, sample, size, map);
    uint64_t *picks = tables_of(self)->wide_picks;
    uint64_t *divisors = picks + DIVISOR_PICKS, *firsts = divisors + DIVISOR_GROUPS;
    TEAM_FOR (group, DIVISOR_GROUPS)
        divisors[group] = group_divisor(picks, sample->size, group, &firsts[group]);
    team_wait();
    uint64_t winner = 0;
    TEAM_FOR (group, DIVISOR_GROUPS) {
        bool is_new = true;
        for (uint32_t other = 0; other < group; other++)
            is_new &= divisors[other] != divisors[group];
        uint64_t gain = is_new ? gain_of_factor(picks, sample->size, firsts[group], divisors[group],
                                                map->steps & PAGE_DECIMAL)
                               : 0;
        winner = MAX(winner, gain * DIVISOR_GROUPS + (gain > 0 ? group : 0));
    }
    winner = team_largest(winner);
    map->factor = winner > 0 ? divisors[winner % DIVISOR_GROUPS] : 1;
    map->base = firsts[winner % DIVISOR_GROUPS];
    team_wait();
    // Without a factor, a base only helps wide values to fit into one stream.
    uint64_t top = (uint64_t)extend_sign(map->base, sample->size) + (1U << 30);
    if (map->factor > 1 || (sample->size == 8 && top >> 31 != 0 && self->task.kind < DATA_FLOAT))
        map->steps |= PAGE_LINEAR;
    if (!(map->steps & PAGE_LINEAR) || map->base == NO_PICK)
        map->base = 0;
}

// The fill's number lies a little below the others, where it disturbs predictions least.
TEAM_STEP void place_fill(const page_encoder *self, const value_array *sample, uint32_t size,
                          value_map *map) {
    map->fill_number = 0;
    map_values(self, sample, map);
    uint64_t depth = 0;
    TEAM_FOR (i, size) {
        int32_t number = (int32_t)buffers_of(self)->streams[0][i];
        depth = MAX(depth, (uint64_t)MAX(-(int64_t)number, 0));
    }
    depth = team_largest(depth);
    map->fill_number = cut_to_size(0 - depth - depth / 4 - 2, sample->size);
}

SHARED_INLINE bool plan_has_several_streams(const values_plan *plan) {
    return plan->streams[0].residuals.cost < plan->cost;
}

// Replaces the best plan if this map is cheaper. Returns whether it takes several streams.
TEAM_STEP bool weigh_map(const page_encoder *self, const value_array *sample, uint32_t size,
                         const value_map *map, uint32_t row_length, delta_choice delta,
                         values_plan *best) {
    values_plan plan;
    memset(&plan, 0, sizeof plan);
    plan.map = *map;
    if (plan.map.steps & PAGE_FILL)
        place_fill(self, sample, size, &plan.map);
    map_values(self, sample, &plan.map);
    for (uint32_t i = 0; i < map_stream_count(&plan.map, sample->size); i++) {
        plan.streams[i] = choose_prediction(self, buffers_of(self)->streams[i], size, row_length,
                                            i == 0 || delta == DELTA_OFF ? delta : DELTA_AUTO,
                                            &plan.unpredicted_cost);
        plan.cost += plan.streams[i].residuals.cost;
    }
    plan.unpredicted_cost = best->unpredicted_cost =
        MIN(best->unpredicted_cost, plan.unpredicted_cost);
    if (plan.cost < best->cost)
        *best = plan;
    return plan_has_several_streams(&plan);
}

// A decimal that a factor misses costs most of its own bits, and the picks are too few to tell how
// many do. So the whole sample decides about such a factor.
TEAM_STEP void try_map(const page_encoder *self, const value_array *sample, uint32_t size,
                       value_map map, uint32_t row_length, delta_choice delta, values_plan *best) {
    if (sample->size >= 4)
        find_multiples(self, sample, size, &map);
    bool has_misses = weigh_map(self, sample, size, &map, row_length, delta, best);
    if (has_misses && map.steps & PAGE_DECIMAL && map.factor > 1) {
        map.factor = 1;
        weigh_map(self, sample, size, &map, row_length, delta, best);
    }
}

// Floats are tried as decimals, then in their order, and then with their signs lowered. The sample
// of the values stays in the buffers.
TEAM_STEP void plan_values(const page_encoder *self, const value_array *values, uint32_t row_length,
                           delta_choice delta, values_plan *best) {
    value_array sample = take_sample(self, values, row_length);
    uint32_t size = sample_size(&self->task, values->count);
    bool is_float = self->task.kind >= DATA_FLOAT && values->size > 1;
    value_map map = {0, 0, 0, 1, 0, 0};
    memset(best, 0, sizeof *best);
    best->cost = best->unpredicted_cost = UINT32_MAX;
    uint32_t rival_exponent = 0;
    value_map decimals =
        is_float && values->size >= 4 ? find_decimals(self, &sample, size, &rival_exponent) : map;
    if (decimals.steps != 0) {
        try_map(self, &sample, size, decimals, row_length, delta, best);
        decimals.exponent = rival_exponent;
        if (rival_exponent > 0)
            try_map(self, &sample, size, decimals, row_length, delta, best);
        // Short decimals leave no doubt.
        if (!plan_has_several_streams(best) && values->size == 8 && best->cost > 0)
            return;
    }
    map.steps = is_float ? PAGE_ORDERED : 0;
    try_map(self, &sample, size, map, row_length, delta, best);
    map.steps = PAGE_SIGN_LOW;
    if (is_float)
        try_map(self, &sample, size, map, row_length, delta == DELTA_AUTO ? DELTA_OFF : delta,
                best);
}
