// How a block's filter and codec are chosen, defined once so that both devices write the same
// bytes.
//
// 1. Survey the block (survey.h) for a shape for each size of value. Unless the user gave a type or
//    columns, a block in which no stride stands out is not filtered, nor is a small one of text.
//    None below SURVEY_MIN_SIZE is.
// 2. Price each candidate that is open on a sample (sample.h): by price_packed.h for fl and pafl,
//    and by price_lzss.h for lzss and snappy. CANDIDATE_FAR also has the index of repeats.h.
// 3. Take the filter that choice_best() names, and filter the block. With planes and lzss, the
//    lowest planes that are each noise by lzss's test stay raw, but never the highest.
// 4. Encode the rest with the filter's codec. If that does not shrink, the block is stored.
#pragma once

#include "codecs/filters/price_lzss.h"
#include "codecs/filters/price_packed.h"
#include "codecs/filters/survey.h"

// The first four are the filter's flags.
typedef enum {
    PLAN_COLUMNS = 0,
    PLAN_DELTA = FILTER_DELTA,
    PLAN_PLANES = FILTER_PLANES,
    PLAN_DELTA_PLANES = FILTER_DELTA | FILTER_PLANES,
    PLAN_PACKED, // columns, for fl or pafl
    PLAN_COUNT,
} filter_plan;

enum {
    // Before these comes each plan for each size of value.
    CANDIDATE_UNFILTERED = SURVEY_SIZES * PLAN_COUNT,
    CANDIDATE_FAR, // unfiltered too, and with repeats from outside the sample
    CANDIDATE_COUNT,

    CHOICE_MARGIN = 48, // one part in so many
};

// With --codec=auto, a block may get this codec in place of the default.
#define CHOICE_PACKING_CODEC CODEC_PAFL

// The user's options, and what kernels cannot look up in the table of codecs.
typedef struct {
    encode_params params;
    size_model model; // of `params.codec`
} choice_goal;

// For the whole block.
typedef struct {
    uint32_t size; // without the far matches
    uint32_t far_matches, far_bytes;
    uint32_t busy_runs; // columns and planes, less those that cost next to nothing
} choice_price;

// Whether the encoder goes through these steps at all.
static inline bool choice_is_wanted(const encode_params *params) {
    return codecs[params->codec].in_filter && (params->automatic || params->columns > 0);
}

SHARED_INLINE bool choice_needs_stride(const encode_params *params) {
    return params->value_size == 0 && params->columns == 0;
}

SHARED_INLINE bool choice_surveys(const uint8_t *plain, uint32_t plain_size,
                                  const encode_params *params) {
    if (plain_size < SURVEY_MIN_SIZE)
        return false;
    return plain_size >= SURVEY_SMALL || !choice_needs_stride(params) ||
           !survey_sees_text(plain, plain_size);
}

// Whether the candidate's bytes go to a codec that packs bits.
SHARED_INLINE bool choice_packs_bits(uint32_t candidate) {
    return candidate < CANDIDATE_UNFILTERED && candidate % PLAN_COUNT == PLAN_PACKED;
}

// It has no columns if no size has any.
SHARED_INLINE filter choice_widest_shape(const survey_shapes *shapes) {
    uint32_t rank = SURVEY_SIZES - 1;
    while (rank > 0 && shapes->of_size[rank].columns == 0)
        rank--;
    return shapes->of_size[rank];
}

// Whether the shape has the records of the widest, with their values cut into narrower ones.
SHARED_INLINE bool choice_is_split(const filter *shape, const filter *widest) {
    return shape->value_size < widest->value_size && filter_stride(shape) == filter_stride(widest);
}

// A plan is closed if the user ruled it out, or if another one does the same or nearly so: without
// differences, all planes of one stride hold the same bytes. Short columns would share pafl's
// vectors.
SHARED_INLINE bool choice_plan_is_open(uint32_t plan, const filter *shape, const filter *widest,
                                       uint32_t plain_size, const choice_goal *goal) {
    bool packs = goal->model == MODEL_BIT_PACKING;
    bool is_split = choice_is_split(shape, widest);
    bool fills_vectors =
        shape->columns == 1 || filter_record_count(shape, plain_size) >= 2 * BITPACK_VECTOR;
    if (plan == PLAN_PACKED)
        return packs || (goal->params.automatic && fills_vectors);
    if (packs || goal->params.delta == (plan & FILTER_DELTA ? DELTA_OFF : DELTA_ON))
        return false;
    if (plan == PLAN_COLUMNS)
        return shape->columns > 1 && !(is_split && shape->value_size == 1);
    return plan == PLAN_DELTA || (shape->value_size > 1 && !(is_split && plan == PLAN_PLANES));
}

// The filter that a candidate is priced with. It has no columns if the candidate is closed.
SHARED_INLINE filter choice_candidate(uint32_t candidate, const survey_shapes *shapes,
                                      uint32_t plain_size, const choice_goal *goal) {
    filter widest = choice_widest_shape(shapes), how = widest;
    uint32_t plan = PLAN_COLUMNS;
    bool open;
    if (candidate < CANDIDATE_UNFILTERED) {
        how = shapes->of_size[candidate / PLAN_COUNT];
        plan = candidate % PLAN_COUNT;
        open = how.columns > 0 && choice_plan_is_open(plan, &how, &widest, plain_size, goal);
    } else {
        how.columns = MIN(widest.columns, 1U); // one column is the bytes as they are
        open = how.columns > 0 && goal->model != MODEL_BIT_PACKING &&
               (candidate == CANDIDATE_UNFILTERED || goal->model == MODEL_MATCH_SEARCH);
    }
    how.flags = plan == PLAN_PACKED ? 0 : plan;
    how.inner =
        plan == PLAN_PACKED && goal->params.automatic ? CHOICE_PACKING_CODEC : goal->params.codec;
    if (!open || filter_record_count(&how, plain_size) == 0)
        how.columns = 0;
    return how;
}

// `bits` is the sum of packed_run_bits().
SHARED_INLINE choice_price choice_packed_price(const filter_sample *sample, uint32_t bits) {
    choice_price price = {packed_block_size(sample, bits), 0, 0, 0};
    return price;
}

// `bits` is the sum of price_stream(), and `extras` that of price_chunk().
SHARED_INLINE choice_price choice_lzss_price(const filter_sample *sample, uint32_t bits,
                                             price_extras extras) {
    uint64_t whole = sample->plain_size, part = sample->half_size;
    uint32_t runs = sample_run_count(&sample->how);
    choice_price price = {
        (uint32_t)((bits + extras.extra_bits) * whole / part / 8) + PRICE_OVERHEAD,
        (uint32_t)(extras.far_matches * whole / part), (uint32_t)(extras.far_bytes * whole / part),
        MAX(runs - (uint32_t)(((uint64_t)runs * extras.idle_bytes + part / 2) / part), 1U)};
    return price;
}

// Far repeats save a filter as large a share as they save the unfiltered bytes, but each is cut
// into a match for each of the runs that it touches.
SHARED_INLINE uint32_t choice_size_after_repeats(choice_price price, const filter *how,
                                                 uint32_t plain_size, const choice_price *prices) {
    choice_price near = prices[CANDIDATE_UNFILTERED], far = prices[CANDIDATE_FAR];
    uint64_t records = MIN(far.far_matches, far.far_bytes / filter_stride(how));
    uint64_t matches = MAX(records * price.busy_runs, far.far_matches);
    uint64_t left =
        (uint64_t)price.size * far.size / near.size + matches * floor_log2(plain_size) / 8;
    return (uint32_t)MIN(left, price.size);
}

// The fastest levels index only even positions, so values at odd ones match badly. A filter of one
// column, which only takes their lead away, mends that.
SHARED_INLINE bool choice_wants_alignment(const filter *widest, const choice_goal *goal) {
    return widest->lead % 2 != 0 && goal->model == MODEL_MATCH_SEARCH &&
           search_effort_of(goal->params.level).depth == 0;
}

// `prices` are those of the open candidates. The result has no columns if the block is not to be
// filtered, and then only its codec counts. As prices are rough, a filter must win by a margin, and
// so must a split shape; pafl, which is many times faster, may lose by one.
SHARED_INLINE filter choice_best(const choice_price *prices, const survey_shapes *shapes,
                                 uint32_t plain_size, const choice_goal *goal) {
    filter best = {0, 1, 0, 0, 0, goal->params.codec}, widest = choice_widest_shape(shapes);
    uint32_t lowest = UINT32_MAX;
    for (uint32_t candidate = CANDIDATE_UNFILTERED + 1; candidate-- > 0;) {
        filter how = choice_candidate(candidate, shapes, plain_size, goal);
        if (how.columns == 0)
            continue;
        uint32_t size = prices[candidate].size;
        if (goal->model == MODEL_MATCH_SEARCH && !choice_packs_bits(candidate))
            size = choice_size_after_repeats(prices[candidate], &how, plain_size, prices);
        if (candidate == CANDIDATE_UNFILTERED) {
            lowest = size - size / CHOICE_MARGIN;
            continue;
        }
        size -= choice_packs_bits(candidate) ? size / CHOICE_MARGIN : 0;
        size += FILTER_HEADER_SIZE + (choice_is_split(&how, &widest) ? size / CHOICE_MARGIN : 0);
        if (size < lowest) {
            lowest = size;
            best = how;
        }
    }
    return best.columns == 0 && choice_wants_alignment(&widest, goal)
               ? choice_candidate(CANDIDATE_UNFILTERED, shapes, plain_size, goal)
               : best;
}

// For a codec that is to encode filtered bytes.
SHARED_INLINE encode_params choice_inner_params(codec_id inner, encode_params params) {
    params.codec = inner;
    params.automatic = false;
    params.columns = 0;
    return params;
}
