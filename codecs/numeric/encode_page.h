// Encodes one page with a team of threads, on either device. The file that includes this defines
// the one step that is written for its hardware.
#pragma once

#include "codecs/numeric/choose_map.h"
#include "codecs/numeric/choose_model.h"
#include "codecs/numeric/dictionary.h"
#include "codecs/numeric/lpc.h"

enum {
    SPARSE_MAX = 40, // more exceptions cost more than a model and the lanes' states
    DICTIONARY_COST = 400 * COST_BIT, // of its further stream, before any numbers
    LPC_COUNT_MIN = 1024,
    LPC_COST_MIN = 2 * COST_BIT,
};

// Codes the numbers less `center`, by the tables' model and the buffers' codes. It sets the tables'
// states, and returns the count of words, which it leaves at the end of the buffers' words.
TEAM_STEP uint32_t encode_lanes(const page_encoder *self, const uint32_t *numbers, uint32_t count,
                                uint32_t center);

// The place in the model of the entry that a residual's final code stands for.
SHARED_INLINE uint32_t entry_index(uint32_t table_map, uint32_t code) {
    return table_of_context(table_map, code / BINS_MAX) * BINS_MAX + code % BINS_MAX;
}

// Takes the first differences, and with a `lag` the differences of those. Numbers before the first
// count as 0.
TEAM_STEP void take_differences(const uint32_t *numbers, uint32_t count, uint32_t lag,
                                uint32_t *__restrict__ differences) {
    uint32_t edge = lag > 0 ? lag : count; // those before it have no second difference
    uint32_t taken[BURST_SIZE];
    TEAM_FOR_BURSTS (edge - 1) {
        FOR_LOADS (k, i)
            taken[k] = (numbers + 1)[i] - numbers[i];
        FOR_STORES (k, i)
            (differences + 1)[i] = taken[k];
    }
    const uint32_t *left = numbers + edge;
    TEAM_FOR_BURSTS (lag > 0 ? count - lag - 1 : 0) {
        FOR_LOADS (k, i)
            taken[k] = (left + 1)[i] - left[i] - ((numbers + 1)[i] - numbers[i]);
        FOR_STORES (k, i)
            (differences + edge + 1)[i] = taken[k];
    }
    if (team_leads()) {
        differences[0] = numbers[0];
        if (lag > 0)
            differences[lag] = numbers[lag] - numbers[lag - 1] - numbers[0];
    }
    team_wait();
}

TEAM_STEP uint32_t count_exceptions(const uint32_t *numbers, uint32_t count, uint32_t center) {
    uint32_t exceptions = 0;
    TEAM_FOR_BURSTS (count) {
        uint32_t loaded[BURST_SIZE];
        FOR_LOADS (k, i)
            loaded[k] = numbers[i];
        FOR_STORES (k, i)
            exceptions += loaded[k] != center;
    }
    return (uint32_t)team_sum(exceptions);
}

// `exceptions` is their number, at most SPARSE_MAX.
TEAM_STEP uint8_t *put_exceptions(uint8_t *to, encoder_tables *tables, const uint32_t *numbers,
                                  uint32_t count, uint32_t center, uint32_t exceptions) {
    ASSUME_SHARED(tables);
    to = put_field(to, exceptions, 2);
    if (exceptions == 0)
        return to;
    if (team_leads())
        tables->taken = 0;
    team_wait();
    TEAM_FOR_BURSTS (count) {
        uint32_t loaded[BURST_SIZE];
        FOR_LOADS (k, i)
            loaded[k] = numbers[i];
        FOR_STORES (k, i)
            if (loaded[k] != center)
                tables->picks[team_take(&tables->taken)] = i;
    }
    team_wait();
    TEAM_FOR (i, exceptions) {
        uint32_t position = tables->picks[i], rank = 0;
        for (uint32_t other = 0; other < exceptions; other++)
            rank += tables->picks[other] < position;
        store16(to + (size_t)rank * EXCEPTION_SIZE, (uint16_t)position);
        store32(to + (size_t)rank * EXCEPTION_SIZE + 2, numbers[position] - center);
    }
    team_wait();
    return to + (size_t)exceptions * EXCEPTION_SIZE;
}

SHARED_INLINE uint8_t *put_stream_header(uint8_t *to, const stream_plan *plan) {
    to = put_field(put_field(to, steps_field(plan->steps), 2), plan->residuals.center, 4);
    return plan->lag > 0 ? put_field(to, plan->lag, 2) : to;
}

// Writes a stream's model, states and words. It returns `limit` if they would reach that far.
TEAM_STEP uint8_t *put_lanes(uint8_t *to, uint8_t *limit, const page_encoder *self,
                             const uint32_t *numbers, uint32_t count,
                             const residual_summary *summary, bool is_predicted) {
    choose_model(self, numbers, count, summary, is_predicted);
    uint32_t word_count = encode_lanes(self, numbers, count, summary->center);
    uint32_t model_size =
        (uint32_t)team_sum(team_leads() ? model_write(&tables_of(self)->model, to + 2) : 0);
    to = put_field(put_field(to, model_size, 2) + model_size, word_count, 4);
    uint32_t states_size = lane_count(count) * 4;
    if (limit - to <= (int64_t)states_size + 2 * (int64_t)word_count)
        return limit;
    const uint16_t *words =
        buffers_of(self)->words + COUNT_OF(buffers_of(self)->words) - word_count;
    team_copy(to, (const uint8_t *)tables_of(self)->states, states_size);
    team_copy(to + states_size, (const uint8_t *)words, 2 * word_count);
    team_wait();
    return to + states_size + 2 * (size_t)word_count;
}

// Linear prediction takes the place of a second difference at lag 1, which it can imitate. If it
// wins, the plan changes, and its residuals are in the buffers' differences or in `numbers`.
TEAM_STEP const uint32_t *try_lpc(const page_encoder *self, uint32_t *numbers, uint32_t count,
                                  stream_plan *plan) {
    encoder_buffers *buffers = buffers_of(self);
    stream_plan linear = {plan->steps | STREAM_LPC, plan->lag, false, plan->residuals};
    if (plan->lag == 1) {
        linear.steps = STREAM_DELTA | STREAM_LPC;
        linear.lag = linear.residuals.center = 0;
    }
    const uint32_t *input = linear.steps & STREAM_DELTA ? buffers->differences : numbers;
    if (input != numbers)
        take_differences(numbers, count, linear.lag, buffers->differences);
    find_coefficients(tables_of(self), input, count, &linear.residuals, (uint32_t *)buffers->words);
    if (estimate_lpc(self, input, count, &linear.residuals) + COST_BIT / 16 >= plan->residuals.cost)
        return NULL;
    uint32_t *residuals = input == numbers ? buffers->differences : numbers;
    apply_lpc(tables_of(self), input, count, &linear.residuals, residuals);
    *plan = linear;
    return residuals;
}

// Writes one stream, and may overwrite its numbers. It returns at least `limit` if it has no room.
TEAM_STEP uint8_t *put_stream(uint8_t *to, uint8_t *limit, const page_encoder *self,
                              uint32_t *numbers, uint32_t count, stream_plan plan) {
    const uint32_t *residuals = NULL;
    if (plan.tries_lpc && !self->task.is_hurried && count >= LPC_COUNT_MIN &&
        plan.residuals.cost >= LPC_COST_MIN && plan.residuals.spread <= LPC_SPREAD_MAX)
        residuals = try_lpc(self, numbers, count, &plan);
    residual_summary summary = plan.residuals;
    if (residuals) {
        uint32_t size = lane_count(count) * LPC_ORDER * 2;
        to = put_field(put_stream_header(to, &plan), lpc_shift_for(summary.spread), 2);
        team_copy(to, (const uint8_t *)tables_of(self)->coefficients, size);
        to += size;
        summary.center = summary.spike = 0;
    } else {
        residuals = plan.steps != 0 ? buffers_of(self)->differences : numbers;
        if (plan.steps != 0)
            take_differences(numbers, count, plan.lag, buffers_of(self)->differences);
        bool may_be_sparse = summary.cost < COST_BIT / 4 || count <= 2 * PICKS;
        uint32_t exceptions =
            may_be_sparse ? count_exceptions(residuals, count, summary.center) : count;
        if (exceptions <= MIN(lane_count(count) + 4, (uint32_t)SPARSE_MAX)) {
            plan.steps |= STREAM_SPARSE;
            return put_exceptions(put_stream_header(to, &plan), tables_of(self), residuals, count,
                                  summary.center, exceptions);
        }
        to = put_stream_header(to, &plan);
    }
    return put_lanes(to, limit, self, residuals, count, &summary, plan.steps != 0);
}

typedef struct {
    value_array mapped; // the page's values, or its dictionary
    values_plan values;
    bool has_dictionary;
    stream_plan indexes;
} page_plan;

TEAM_STEP void plan_page(const page_encoder *self, const value_array *values, page_plan *plan) {
    const numeric_task *task = &self->task;
    uint32_t count = values->count, size = sample_size(task, count), unused = 0;
    uint32_t row_length = task->row_length > 1 && task->row_length < count ? task->row_length : 0;
    memset(plan, 0, sizeof *plan);
    plan->mapped = *values;
    plan_values(self, values, row_length, task->delta, &plan->values);
    if (task->is_hurried && task->kind < DATA_FLOAT && plan->values.streams[0].steps != 0)
        return;
    if (!dictionary_is_promising(self, values, plan->values.unpredicted_cost,
                                 plan_has_several_streams(&plan->values)))
        return;
    value_array dictionary = make_dictionary(self, values);
    if (dictionary.count == 0)
        return;
    value_array indexes = {(const uint8_t *)buffers_of(self)->indexes, count, 4, false};
    plan->indexes =
        choose_prediction(self, (const uint32_t *)take_sample(self, &indexes, row_length).bytes,
                          size, row_length, task->delta, &unused);
    values_plan entries;
    plan_values(self, &dictionary, 0, DELTA_AUTO, &entries);
    uint64_t cost = (uint64_t)plan->indexes.residuals.cost * count +
                    (uint64_t)entries.cost * dictionary.count + DICTIONARY_COST;
    plan->has_dictionary = cost < (uint64_t)plan->values.cost * count;
    if (plan->has_dictionary) {
        plan->mapped = dictionary;
        plan->values = entries;
    }
}

// Returns the page's packed size. `packed` has room for its plain size and PAGE_WRITE_SLACK.
TEAM_STEP uint32_t encode_page(const page_encoder *self, const uint8_t *plain, uint32_t page,
                               uint8_t *packed) {
    const column_layout *layout = &self->task.layout;
    value_array values = {plain + page_plain_at(layout, page), page_value_count(layout, page),
                          layout->value_size, layout->is_big_endian};
    page_plan plan;
    plan_page(self, &values, &plan);
    uint32_t plain_size = values.count * values.size;
    uint32_t map_streams = map_stream_count(&plan.values.map, values.size);
    uint8_t *limit = packed + plain_size;
    uint8_t *to = put_page_header(packed, &plan.values.map, values.size,
                                  plan.has_dictionary ? plan.mapped.count : 0);
    map_values(self, &plan.mapped, &plan.values.map);
    for (uint32_t i = 0; i < map_streams + plan.has_dictionary && to < limit; i++) {
        bool is_map = i < map_streams;
        to = put_stream(to, limit, self,
                        is_map ? buffers_of(self)->streams[i] : buffers_of(self)->indexes,
                        is_map ? plan.mapped.count : values.count,
                        is_map ? plan.values.streams[i] : plan.indexes);
    }
    team_wait();
    if (to < limit)
        return (uint32_t)(to - packed);
    team_copy(packed, values.bytes, plain_size);
    return plain_size;
}
