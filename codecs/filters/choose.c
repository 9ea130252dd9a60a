// Chooses a block's filter on the CPU: surveys it, and prices each candidate on a sample.
#include "codecs/filters/choose.h"

#include "codecs/filters/transpose.h"
#include "util/cpu.h"

typedef struct {
    uint8_t bytes[SAMPLE_BYTES + PRICE_PADDING];
    uint16_t candidates[SAMPLE_BYTES / 2 + PRICE_LAG];
    uint16_t latest[1 << PRICE_SLOT_BITS];
    uint16_t counts[PRICE_GROUPS * PRICE_SYMBOLS];
    uint32_t repeats[];
} workspace;

size_t choose_filter_scratch(size_t plain_size) {
    return sizeof(workspace) + repeat_slot_count((uint32_t)plain_size) * sizeof(uint32_t);
}

ALWAYS_INLINE uint32_t find_stride(const uint8_t *plain, uint32_t plain_size) {
    uint32_t distances[SURVEY_MAX_LAG] = {0}, lag_count = survey_lag_count(plain_size);
    for (uint32_t lag = 1; lag <= lag_count; lag++)
        distances[lag - 1] = survey_lag_distance(plain, plain_size, lag);
    return survey_stride(distances, lag_count);
}

#ifdef __x86_64__
TARGET_AVX2 static uint32_t find_stride_avx2(const uint8_t *plain, uint32_t plain_size) {
    return find_stride(plain, plain_size);
}
#endif

static uint32_t find_stride_at_best_tier(const uint8_t *plain, uint32_t plain_size) {
#ifdef __x86_64__
    if (cpu_best_tier() >= CPU_AVX2)
        return find_stride_avx2(plain, plain_size);
#endif
    return find_stride(plain, plain_size);
}

survey_shapes choose_shapes(const uint8_t *plain, uint32_t plain_size,
                            const encode_params *params) {
    if (!choice_surveys(plain, plain_size, params))
        return (survey_shapes){0};
    uint32_t stride = find_stride_at_best_tier(plain, plain_size);
    if (stride == 0 && choice_needs_stride(params))
        return (survey_shapes){0};
    survey_votes votes[SURVEY_SHAPES] = {0};
    for (uint32_t index = 0; index < SURVEY_SHAPES; index++) {
        filter shape = survey_shape(index, stride, params);
        for (uint32_t span = 0; span < SURVEY_SPANS && shape.columns > 0; span++) {
            survey_votes next = survey_vote(plain, plain_size, shape, span);
            votes[index].cost += next.cost;
            votes[index].for_columns += next.for_columns;
            votes[index].against_columns += next.against_columns;
        }
    }
    return survey_best_shapes(votes, stride, params);
}

static choice_price price_packed(const filter_sample *sample, delta_choice delta) {
    uint32_t bits = 0;
    for (uint32_t span = 1; span < sample->spans; span += 2)
        for (uint32_t column = 0; column < sample->how.columns; column++)
            bits += packed_run_bits(sample, span, column, delta);
    return choice_packed_price(sample, bits);
}

// Backwards, so that the lowest place stays.
static void index_repeats(const filter_sample *sample, uint32_t *index) {
    const uint8_t *plain = sample->plain;
    uint32_t size = sample->plain_size, lead = sample->how.lead;
    memset(index, 0xFF, repeat_slot_count(size) * sizeof *index);
    for (uint32_t i = repeat_place_count(size); i-- > 0;)
        index[repeat_slot(plain + repeat_place(i, lead), size)] = repeat_place(i, lead);
}

// `value_size` is the sample's own, as a constant.
ALWAYS_INLINE void filter_runs(filter_sample sample, uint8_t *bytes, uint32_t value_size) {
    sample.how.value_size = value_size;
    for (uint32_t span = 0; span < sample.spans; span++)
        for (uint32_t column = 0; column < sample.how.columns; column++)
            sample_filter_run(&sample, span, column, 0, 1, bytes);
}

static void take_sample(const filter_sample *sample, workspace *work) {
    WITH_CONSTANT_SIZE(sample->how.value_size, filter_runs, *sample, work->bytes);
    memset(work->bytes + 2 * (size_t)sample->half_size, 0, PRICE_PADDING);
}

static void index_positions(workspace *work, uint32_t start, uint32_t end, uint32_t step,
                            uint32_t key_size) {
    for (uint32_t at = start; at < end; at += step)
        work->latest[price_slot(work->bytes, at, key_size)] = (uint16_t)at;
}

static void find_candidates(const filter_sample *sample, workspace *work) {
    uint32_t step = price_index_step(&sample->how), key_size = price_key_size(sample);
    uint32_t half = sample->half_size, window = half / PRICE_LAG * PRICE_LAG;
    memset(work->latest, 0, sizeof work->latest);
    index_positions(work, 0, window, step, key_size);
    for (; window < 2 * half; window += PRICE_LAG) {
        for (uint32_t at = MAX(window, half); at < window + PRICE_LAG; at++)
            work->candidates[at - half] = work->latest[price_slot(work->bytes, at, key_size)];
        index_positions(work, window, window + PRICE_LAG, step, key_size);
    }
}

static choice_price price_lzss(const filter_sample *sample, int level, bool looks_far,
                               workspace *work) {
    take_sample(sample, work);
    find_candidates(sample, work);
    if (looks_far)
        index_repeats(sample, work->repeats);
    price_parse parse = price_start(sample, level);
    parse.bytes = work->bytes;
    parse.candidates = work->candidates;
    parse.repeats = looks_far ? work->repeats : NULL;
    parse.counts = memset(work->counts, 0, sizeof *work->counts * parse.groups * PRICE_SYMBOLS);

    price_extras extras = {0};
    for (uint32_t start = sample->half_size; start < 2 * sample->half_size; start += PRICE_CHUNK)
        extras = price_add(extras, price_chunk(&parse, start));
    uint32_t bits = 0;
    for (uint32_t stream = 0; stream < parse.groups * ALPHABETS; stream++)
        bits += price_stream(&parse, stream);
    return choice_lzss_price(sample, bits, extras);
}

filter choose_filter(const uint8_t *plain, uint32_t plain_size, const encode_params *params,
                     void *scratch) {
    survey_shapes shapes = choose_shapes(plain, plain_size, params);
    choice_goal goal = {*params, codecs[params->codec].model};
    choice_price prices[CANDIDATE_COUNT] = {0};
    for (uint32_t candidate = 0; candidate < CANDIDATE_COUNT; candidate++) {
        filter how = choice_candidate(candidate, &shapes, plain_size, &goal);
        if (how.columns == 0)
            continue;
        filter_sample sample = sample_lay_out(plain, plain_size, how);
        prices[candidate] =
            choice_packs_bits(candidate)
                ? price_packed(&sample, params->delta)
                : price_lzss(&sample, params->level, candidate == CANDIDATE_FAR, scratch);
    }
    return choice_best(prices, &shapes, plain_size, &goal);
}
