// How a block's filter and codec are chosen, defined once so that both devices write the same
// bytes.
//
// 1. Survey the block (codecs/filters/survey.h). Unless the user gave a type or columns, a block in
//    which no stride stands out is not filtered, nor is one below SURVEY_MIN_SIZE.
// 2. Join CHOICE_SPANS runs of its records into a sample.
// 3. Filter the sample by each plan that is open, and encode it with choice_trial_params(). A
//    trial's size is the packed size, or the sample's if that is no more.
// 4. Take the plan that choice_best_plan() names, and filter the block. With planes and lzss, the
//    lowest planes that are each noise by lzss's test stay raw, but never the highest.
// 5. Encode the rest with the plan's codec. If that does not shrink, the block is stored.
#pragma once

#include "codecs/filters/survey.h"

typedef enum {
    PLAN_UNFILTERED,
    PLAN_COLUMNS,
    PLAN_PLANES,
    PLAN_DELTA,
    PLAN_DELTA_PLANES,
    PLAN_PACKED, // columns, for fl or pafl
    PLAN_COUNT,
} filter_plan;

enum {
    CHOICE_SPANS = 4,
    CHOICE_MIN_SAMPLE = 16 << 10,
    CHOICE_SAMPLE_SHARE = 32,
};

// Whether the encoder goes through these steps at all.
SHARED_INLINE bool choice_is_wanted(const encode_params *params) {
    return params->automatic || params->columns > 0;
}

SHARED_INLINE bool choice_needs_stride(const encode_params *params) {
    return params->value_size == 0 && params->columns == 0;
}

SHARED_INLINE uint32_t choice_sample_limit(uint32_t plain_size) {
    return MAX(plain_size / CHOICE_SAMPLE_SHARE, (uint32_t)CHOICE_MIN_SAMPLE);
}

// The records in each run. With none, the block is not filtered.
SHARED_INLINE uint32_t choice_span_records(const filter *shape, uint32_t plain_size) {
    uint32_t wanted = choice_sample_limit(plain_size) / filter_stride(shape);
    return MIN(wanted, filter_record_count(shape, plain_size)) / CHOICE_SPANS;
}

// Each run lies in the middle of its part of the block.
SHARED_INLINE uint32_t choice_span_at(const filter *shape, uint32_t plain_size, uint32_t span) {
    uint32_t part = filter_record_count(shape, plain_size) / CHOICE_SPANS;
    uint32_t record = span * part + (part - choice_span_records(shape, plain_size)) / 2;
    return shape->lead + record * filter_stride(shape);
}

SHARED_INLINE bool choice_packs_bits(codec_id id) {
    return id == CODEC_FL || id == CODEC_PAFL;
}

// A plan is closed if the user ruled it out, or if another one does the same for this shape.
SHARED_INLINE bool choice_plan_is_open(uint32_t plan, const filter *shape,
                                       const encode_params *params) {
    bool packs = choice_packs_bits(params->codec);
    if (plan == PLAN_UNFILTERED)
        return true;
    if (plan == PLAN_PACKED)
        return packs || params->automatic;
    bool delta = plan == PLAN_DELTA || plan == PLAN_DELTA_PLANES;
    bool planes = plan == PLAN_PLANES || plan == PLAN_DELTA_PLANES;
    return !packs && params->delta != (delta ? DELTA_OFF : DELTA_ON) &&
           (!planes || shape->value_size > 1) && (plan != PLAN_COLUMNS || shape->columns > 1);
}

SHARED_INLINE filter choice_plan_filter(uint32_t plan, filter shape, const encode_params *params) {
    shape.flags = (plan == PLAN_DELTA || plan == PLAN_DELTA_PLANES ? (uint32_t)FILTER_DELTA : 0) |
                  (plan == PLAN_PLANES || plan == PLAN_DELTA_PLANES ? (uint32_t)FILTER_PLANES : 0);
    shape.inner = plan == PLAN_PACKED && params->automatic ? CODEC_PAFL : params->codec;
    return shape;
}

// For a codec that is to encode filtered bytes.
SHARED_INLINE encode_params choice_inner_params(codec_id inner, encode_params params) {
    params.codec = inner;
    params.automatic = false;
    params.columns = 0;
    return params;
}

// lzss at its fastest ranks the plans as it does at its best. It stands in for snappy, whose sizes
// differ between devices.
SHARED_INLINE encode_params choice_trial_params(codec_id inner, encode_params params) {
    params.level = LEVEL_MIN;
    return choice_inner_params(choice_packs_bits(inner) ? inner : CODEC_LZSS, params);
}

// A sample hides long repeats, which unfiltered bytes keep best, and lzss gains from its level
// where bit packing does not; so each of those must win by a margin.
SHARED_INLINE uint32_t choice_best_plan(const uint32_t *trial_sizes, const filter *shape,
                                        const encode_params *params) {
    uint32_t best = PLAN_UNFILTERED, lowest = trial_sizes[best] - trial_sizes[best] / 32;
    for (uint32_t plan = PLAN_COLUMNS; plan < PLAN_COUNT; plan++) {
        if (!choice_plan_is_open(plan, shape, params))
            continue;
        uint32_t size = trial_sizes[plan];
        size += plan == PLAN_PACKED && params->automatic ? size / 16 : 0;
        if (size < lowest) {
            lowest = size;
            best = plan;
        }
    }
    return best;
}
