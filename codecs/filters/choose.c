// Chooses a block's filter on the CPU: surveys it, and tries each plan on a sample.
#include "codecs/filters/choose.h"

#include "codecs/filters/transpose.h"

static uint32_t find_stride(const uint8_t *plain, uint32_t plain_size) {
    uint32_t distances[SURVEY_MAX_LAG] = {0}, lag_count = survey_lag_count(plain_size);
    for (uint32_t lag = 1; lag <= lag_count; lag++)
        distances[lag - 1] = survey_lag_distance(plain, plain_size, lag);
    return survey_stride(distances, lag_count);
}

filter choose_shape(const uint8_t *plain, uint32_t plain_size, const encode_params *params) {
    if (plain_size < SURVEY_MIN_SIZE)
        return (filter){0};
    uint32_t stride = find_stride(plain, plain_size);
    if (stride == 0 && choice_needs_stride(params))
        return (filter){0};
    uint32_t costs[SURVEY_SHAPES] = {0};
    for (uint32_t index = 0; index < SURVEY_SHAPES; index++) {
        filter shape = survey_shape(index, stride, params);
        for (uint32_t span = 0; span < SURVEY_SPANS && shape.columns > 0; span++)
            costs[index] += survey_shape_cost(plain, plain_size, &shape, span);
    }
    return survey_best_shape(costs, stride, params);
}

typedef struct {
    uint32_t size;
    uint8_t *plain, *filtered, *packed;
    void *codec_scratch;
} sample;

static size_t sample_room(size_t plain_size) {
    return ROUND_UP((size_t)choice_sample_limit((uint32_t)plain_size) + CODEC_READ_SLACK, 64);
}

size_t choose_filter_scratch(size_t plain_size, const encode_params *params) {
    size_t room = sample_room(plain_size), largest = 0;
    for (codec_id inner = CODEC_SNAPPY; inner < CODEC_FILTERED; inner++) {
        encode_params trial = choice_trial_params(inner, *params);
        largest = MAX(largest, codecs[trial.codec].encode_scratch(room, &trial));
    }
    return 3 * room + CODEC_WRITE_SLACK + largest;
}

static sample take_sample(const uint8_t *plain, uint32_t plain_size, const filter *shape,
                          uint8_t *scratch) {
    size_t room = sample_room(plain_size);
    uint32_t span_size = choice_span_records(shape, plain_size) * filter_stride(shape);
    for (uint32_t span = 0; span < CHOICE_SPANS; span++)
        memcpy(scratch + (size_t)span * span_size, plain + choice_span_at(shape, plain_size, span),
               span_size);
    return (sample){CHOICE_SPANS * span_size, scratch, scratch + room, scratch + 2 * room,
                    scratch + 3 * room + CODEC_WRITE_SLACK};
}

static uint32_t try_plan(const sample *from, uint32_t plan, filter shape,
                         const encode_params *params) {
    filter how = choice_plan_filter(plan, shape, params);
    how.lead = 0;
    const uint8_t *bytes = from->plain;
    if (plan != PLAN_UNFILTERED) {
        filter_gather(&how, from->plain, from->size, from->filtered);
        bytes = from->filtered;
    }
    encode_params trial = choice_trial_params(how.inner, *params);
    size_t size =
        codecs[trial.codec].encode(bytes, from->size, from->packed, &trial, from->codec_scratch);
    return (uint32_t)MIN(size, from->size);
}

bool choose_filter(const uint8_t *plain, uint32_t plain_size, const encode_params *params,
                   void *scratch, filter *chosen) {
    filter shape = choose_shape(plain, plain_size, params);
    if (shape.columns == 0 || choice_span_records(&shape, plain_size) == 0)
        return false;
    sample taken = take_sample(plain, plain_size, &shape, scratch);
    uint32_t trial_sizes[PLAN_COUNT] = {0};
    for (uint32_t plan = 0; plan < PLAN_COUNT; plan++)
        if (choice_plan_is_open(plan, &shape, params))
            trial_sizes[plan] = try_plan(&taken, plan, shape, params);
    uint32_t best = choice_best_plan(trial_sizes, &shape, params);
    *chosen = choice_plan_filter(best, shape, params);
    return best != PLAN_UNFILTERED;
}
