// How a block's filter and codec are chosen, defined once so that both devices write the same
// bytes.
//
// 1. Survey the block (survey.h), which gives a shape for each size of value. Very small blocks are
//    never filtered. Unless the user gave a type or columns, neither are blocks in which no stride
//    stands out, nor small blocks of text.
// 2. A variant is one of those shapes with one transform, or else the unfiltered block. Estimate
//    the size of each allowed variant on a sample (sample.h), by estimate_bitpack.h or
//    estimate_lzss.h. If choice_tries_branches(), also estimate what the branch filter saves
//    (branch_choice.h).
// 3. Apply the filter that choice_best() picks. If it has planes and its codec has
//    MODEL_MATCH_SEARCH, the lowest planes stay raw as long as each is incompressible. The highest
//    never does.
// 4. Encode the rest with the filter's codec. If that does not shrink, the block is stored.
#pragma once

#include "codecs/filters/branch_choice.h"
#include "codecs/filters/estimate_bitpack.h"
#include "codecs/filters/estimate_lzss.h"
#include "codecs/filters/survey.h"

// A transform is what a filter does besides separating the columns. The first four values equal the
// filter's flags.
typedef enum {
    TRANSFORM_COLUMNS = 0,
    TRANSFORM_DELTA = FILTER_DELTA,
    TRANSFORM_PLANES = FILTER_PLANES,
    TRANSFORM_DELTA_PLANES = FILTER_DELTA | FILTER_PLANES,
    TRANSFORM_PACKED, // only columns, for a codec that packs bits
    TRANSFORM_COUNT,
} filter_transform;

enum {
    // The variants below this one are numbered by size of value, and then by transform.
    VARIANT_UNFILTERED = SURVEY_SIZES * TRANSFORM_COUNT,
    VARIANT_FAR, // also unfiltered, but with far matches; it only corrects the others
    VARIANT_COUNT,

    CHOICE_MARGIN = 48, // a margin is 1/48 of a size
};

// With --codec=auto, a block may get this codec in place of the default.
#define CHOICE_PACKING_CODEC CODEC_PAFL

// The user's options, and what kernels cannot look up in the table of codecs.
typedef struct {
    encode_params params;
    size_model model; // of `params.codec`
} choice_goal;

// An estimate for the whole block.
typedef struct {
    uint32_t size; // in bytes, not counting what far matches cost
    uint32_t far_matches, far_bytes;
    uint32_t busy_strips; // the strips that are not almost free to code
} size_estimate;

// Whether the encoder goes through these steps at all.
static inline bool choice_is_wanted(const encode_params *params) {
    return codecs[params->codec].in_filter && (params->automatic || params->columns > 0);
}

static inline bool choice_tries_branches(const encode_params *params) {
    return params->automatic && is_slow_level(params->level);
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

// Whether the variant's bytes go to a codec that packs bits.
SHARED_INLINE bool choice_packs_bits(uint32_t variant) {
    return variant < VARIANT_UNFILTERED && variant % TRANSFORM_COUNT == TRANSFORM_PACKED;
}

// The shape with the largest values. Its `columns` is 0 if no shape is valid.
SHARED_INLINE filter choice_widest_shape(const survey_shapes *shapes) {
    uint32_t rank = SURVEY_SIZES - 1;
    while (rank > 0 && shapes->of_size[rank].columns == 0)
        rank--;
    return shapes->of_size[rank];
}

// A split shape has the same records as the widest, but cuts their values into narrower ones.
SHARED_INLINE bool choice_is_split(const filter *shape, const filter *widest) {
    return shape->value_size < widest->value_size && filter_stride(shape) == filter_stride(widest);
}

// Whether a transform is worth estimating for a shape. It is not if the user ruled it out, or if
// another variant gives much the same bytes. For example, without differences a split shape has the
// same planes as the widest. Short columns are not packed, because they would share vectors.
SHARED_INLINE bool choice_allows(uint32_t transform, const filter *shape, const filter *widest,
                                 uint32_t plain_size, const choice_goal *goal) {
    bool packs = goal->model == MODEL_BIT_PACKING;
    bool is_split = choice_is_split(shape, widest);
    bool fills_vectors =
        shape->columns == 1 || filter_record_count(shape, plain_size) >= 2 * BITPACK_VECTOR;
    if (transform == TRANSFORM_PACKED)
        return packs || (goal->params.automatic && fills_vectors);
    if (packs || goal->params.delta == (transform & FILTER_DELTA ? DELTA_OFF : DELTA_ON))
        return false;
    if (transform == TRANSFORM_COLUMNS)
        return shape->columns > 1 && !(is_split && shape->value_size == 1);
    return transform == TRANSFORM_DELTA ||
           (shape->value_size > 1 && !(is_split && transform == TRANSFORM_PLANES));
}

// The filter that a variant stands for. Its `columns` is 0 if the variant is not allowed.
SHARED_INLINE filter choice_variant(uint32_t variant, const survey_shapes *shapes,
                                    uint32_t plain_size, const choice_goal *goal) {
    filter widest = choice_widest_shape(shapes), how = widest;
    uint32_t transform = TRANSFORM_COLUMNS;
    bool allowed;
    if (variant < VARIANT_UNFILTERED) {
        how = shapes->of_size[variant / TRANSFORM_COUNT];
        transform = variant % TRANSFORM_COUNT;
        allowed = how.columns > 0 && choice_allows(transform, &how, &widest, plain_size, goal);
    } else {
        how.columns = MIN(widest.columns, 1U); // one column leaves the bytes in order
        allowed = how.columns > 0 && goal->model != MODEL_BIT_PACKING &&
                  (variant == VARIANT_UNFILTERED || goal->model == MODEL_MATCH_SEARCH);
    }
    how.flags = transform == TRANSFORM_PACKED ? 0 : transform;
    how.inner = transform == TRANSFORM_PACKED && goal->params.automatic ? CHOICE_PACKING_CODEC
                                                                        : goal->params.codec;
    if (!allowed || filter_record_count(&how, plain_size) == 0)
        how.columns = 0;
    return how;
}

// `bits` is the sum of packed_column_bits().
SHARED_INLINE size_estimate choice_bitpack_estimate(const filter_sample *sample, uint32_t bits) {
    size_estimate estimate = {packed_block_size(sample, bits), 0, 0, 0};
    return estimate;
}

// `bits` is the sum of trial_stream_bits(), and `totals` that of trial_parse_segment().
SHARED_INLINE size_estimate choice_lzss_estimate(const filter_sample *sample, uint32_t bits,
                                                 trial_totals totals) {
    uint64_t whole = sample->plain_size, part = sample->half_size;
    uint32_t strips = sample_strip_count(&sample->how);
    size_estimate estimate = {
        (uint32_t)((bits + totals.extra_bits) * whole / part / 8) + TRIAL_OVERHEAD,
        (uint32_t)(totals.far_matches * whole / part), (uint32_t)(totals.far_bytes * whole / part),
        MAX(strips - (uint32_t)(((uint64_t)strips * totals.free_bytes + part / 2) / part), 1U)};
    return estimate;
}

// Corrects an estimate for the far matches that its sample cannot show. They are assumed to save
// the same share of a filtered block as of the unfiltered one. But a filter scatters each repeat
// over the strips, and then it needs one match in each.
SHARED_INLINE uint32_t choice_size_with_far_matches(size_estimate estimate, const filter *how,
                                                    uint32_t plain_size,
                                                    const size_estimate *estimates) {
    size_estimate near = estimates[VARIANT_UNFILTERED], far = estimates[VARIANT_FAR];
    uint64_t records = MIN(far.far_matches, far.far_bytes / filter_stride(how));
    uint64_t matches = MAX(records * estimate.busy_strips, far.far_matches);
    uint64_t left =
        (uint64_t)estimate.size * far.size / near.size + matches * floor_log2(plain_size) / 8;
    return (uint32_t)MIN(left, estimate.size);
}

// The fastest levels index only even positions, so they miss matches between values at odd ones. A
// filter with one column mends that, as it does nothing but move the prefix away.
SHARED_INLINE bool choice_wants_alignment(const filter *widest, const choice_goal *goal) {
    return widest->prefix % 2 != 0 && goal->model == MODEL_MATCH_SEARCH &&
           search_effort_of(goal->params.level).depth == 0;
}

// Picks the filter, given the estimates of the allowed variants. If the block is better unfiltered,
// only the result's codec counts. Estimates are rough, so a filter must win by a margin
// (CHOICE_MARGIN), and a split shape by a second margin. Bit packing is many times faster, so it is
// chosen even if it loses by one margin.
SHARED_INLINE filter choice_best(const size_estimate *estimates, const survey_shapes *shapes,
                                 uint32_t plain_size, uint32_t branches_save,
                                 const choice_goal *goal) {
    filter best = {0, 1, 0, 0, 0, goal->params.codec}, widest = choice_widest_shape(shapes);
    if (branches_save > 0)
        best = branch_filter(goal->params.codec);
    uint32_t lowest = UINT32_MAX;
    for (uint32_t variant = VARIANT_UNFILTERED + 1; variant-- > 0;) {
        filter how = choice_variant(variant, shapes, plain_size, goal);
        if (how.columns == 0)
            continue;
        uint32_t size = estimates[variant].size;
        if (goal->model == MODEL_MATCH_SEARCH && !choice_packs_bits(variant))
            size = choice_size_with_far_matches(estimates[variant], &how, plain_size, estimates);
        if (variant == VARIANT_UNFILTERED) {
            size -= MIN(branches_save, size);
            lowest = size - size / CHOICE_MARGIN;
            continue;
        }
        size -= choice_packs_bits(variant) ? size / CHOICE_MARGIN : 0;
        size += FILTER_HEADER_SIZE + (choice_is_split(&how, &widest) ? size / CHOICE_MARGIN : 0);
        if (size < lowest) {
            lowest = size;
            best = how;
        }
    }
    return filter_is_none(&best) && choice_wants_alignment(&widest, goal)
               ? choice_variant(VARIANT_UNFILTERED, shapes, plain_size, goal)
               : best;
}

// The options for the codec inside a filter.
SHARED_INLINE encode_params choice_inner_params(codec_id inner, encode_params params) {
    params.codec = inner;
    params.automatic = false;
    params.columns = 0;
    return params;
}
