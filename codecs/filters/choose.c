// Chooses a block's filter on the CPU, by the steps of choice.h.
#include "codecs/filters/filters.h"

#include "util/cpu.h"

typedef struct {
    uint8_t bytes[SAMPLE_BYTES + TRIAL_PADDING];
    uint16_t candidates[SAMPLE_BYTES / 2 + TRIAL_WINDOW];
    uint16_t latest[1 << TRIAL_HASH_BITS];
    uint16_t counts[TRIAL_GROUPS * TRIAL_SYMBOLS];
    uint32_t far_index[];
} workspace;

size_t choose_filter_scratch(size_t plain_size) {
    return MAX(sizeof(workspace) + far_index_size((uint32_t)plain_size) * sizeof(uint32_t),
               choose_branches_scratch(plain_size));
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
        for (uint32_t snippet = 0; snippet < SURVEY_SNIPPETS && shape.columns > 0; snippet++) {
            survey_votes next = survey_vote(plain, plain_size, shape, snippet);
            votes[index].cost += next.cost;
            votes[index].for_columns += next.for_columns;
            votes[index].against_columns += next.against_columns;
        }
    }
    return survey_best_shapes(votes, stride, params);
}

static size_estimate estimate_bitpack(const filter_sample *sample, delta_choice delta) {
    uint32_t bits = 0;
    for (uint32_t snippet = 1; snippet < sample->snippets; snippet += 2)
        for (uint32_t column = 0; column < sample->how.columns; column++)
            bits += packed_column_bits(sample, snippet, column, delta);
    return choice_bitpack_estimate(sample, bits);
}

// This goes backwards, so that the lowest position stays in each entry.
static void build_far_index(const filter_sample *sample, uint32_t *index) {
    const uint8_t *plain = sample->plain;
    uint32_t size = sample->plain_size, prefix = sample->how.prefix;
    memset(index, 0xFF, far_index_size(size) * sizeof *index);
    for (uint32_t i = far_position_count(size); i-- > 0;)
        index[far_hash(plain + far_position(i, prefix), size)] = far_position(i, prefix);
}

// `value_size` is the sample's own, as a constant.
ALWAYS_INLINE void filter_columns(filter_sample sample, uint8_t *bytes, uint32_t value_size) {
    sample.how.value_size = value_size;
    for (uint32_t snippet = 0; snippet < sample.snippets; snippet++)
        for (uint32_t column = 0; column < sample.how.columns; column++)
            sample_filter_column(&sample, snippet, column, 0, 1, bytes);
}

static void take_sample(const filter_sample *sample, workspace *work) {
    WITH_CONSTANT_SIZE(sample->how.value_size, filter_columns, *sample, work->bytes);
    memset(work->bytes + 2 * (size_t)sample->half_size, 0, TRIAL_PADDING);
}

static void index_positions(workspace *work, uint32_t start, uint32_t end, uint32_t step,
                            uint32_t key_size) {
    for (uint32_t at = start; at < end; at += step)
        work->latest[trial_hash(work->bytes, at, key_size)] = (uint16_t)at;
}

static void find_candidates(const filter_sample *sample, workspace *work) {
    uint32_t step = trial_index_step(&sample->how), key_size = trial_key_size(sample);
    uint32_t half = sample->half_size, window = half / TRIAL_WINDOW * TRIAL_WINDOW;
    memset(work->latest, 0, sizeof work->latest);
    index_positions(work, 0, window, step, key_size);
    for (; window < 2 * half; window += TRIAL_WINDOW) {
        for (uint32_t at = MAX(window, half); at < window + TRIAL_WINDOW; at++)
            work->candidates[at - half] = work->latest[trial_hash(work->bytes, at, key_size)];
        index_positions(work, window, window + TRIAL_WINDOW, step, key_size);
    }
}

static size_estimate estimate_lzss(const filter_sample *sample, int level, bool finds_far_matches,
                                   workspace *work) {
    take_sample(sample, work);
    find_candidates(sample, work);
    if (finds_far_matches)
        build_far_index(sample, work->far_index);
    trial_parse parse = trial_start(sample, level);
    parse.bytes = work->bytes;
    parse.candidates = work->candidates;
    parse.far_index = finds_far_matches ? work->far_index : NULL;
    parse.counts = memset(work->counts, 0, sizeof *work->counts * parse.groups * TRIAL_SYMBOLS);

    trial_totals totals = {0};
    for (uint32_t start = sample->half_size; start < 2 * sample->half_size; start += TRIAL_SEGMENT)
        totals = trial_add(totals, trial_parse_segment(&parse, start));
    uint32_t bits = 0;
    for (uint32_t stream = 0; stream < parse.groups * ALPHABETS; stream++)
        bits += trial_stream_bits(&parse, stream);
    return choice_lzss_estimate(sample, bits, totals);
}

filter choose_filter(const uint8_t *plain, uint32_t plain_size, const encode_params *params,
                     uint8_t map[BRANCH_MAP_MAX], void *scratch) {
    survey_shapes shapes = choose_shapes(plain, plain_size, params);
    choice_goal goal = {*params, codecs[params->codec].model};
    size_estimate estimates[VARIANT_COUNT] = {0};
    for (uint32_t variant = 0; variant < VARIANT_COUNT; variant++) {
        filter how = choice_variant(variant, &shapes, plain_size, &goal);
        if (how.columns == 0)
            continue;
        filter_sample sample = sample_lay_out(plain, plain_size, how);
        estimates[variant] =
            choice_packs_bits(variant)
                ? estimate_bitpack(&sample, params->delta)
                : estimate_lzss(&sample, params->level, variant == VARIANT_FAR, scratch);
    }
    uint32_t branches_save =
        choice_tries_branches(params) ? choose_branches(plain, plain_size, map, scratch) : 0;
    return choice_best(estimates, &shapes, plain_size, branches_save, &goal);
}
