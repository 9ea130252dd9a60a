// A literal reading of codecs/match/search.h, to hold the encoder to.
#include "test/unit/match_model.h"

#include "codecs/match/distant.h"
#include "test/unit/harness.h"

#define NONE UINT32_MAX

static void index_table(const match_model *model) {
    uint32_t latest[1 << SEARCH_TABLE_BITS];
    for (uint32_t at = 0; at < search_end_of(model->size); at++) {
        if (at % SEARCH_PERIOD == 0)
            for (size_t i = 0; i < COUNT_OF(latest); i++)
                latest[i] = search_table_default(at);
        else if (at % SEARCH_TABLE_LAG == 0)
            for (uint32_t before = at - SEARCH_TABLE_LAG; before < at; before += 2)
                latest[search_table_index(load64(model->plain + before))] = before;
        model->nearest[at] = latest[search_table_index(load64(model->plain + at))];
    }
}

static uint32_t anchor_of(const uint8_t *plain, uint32_t interval) {
    uint32_t first = interval * DISTANT_INTERVAL, least = NONE;
    for (uint32_t place = 0; place < DISTANT_INTERVAL; place++)
        least = MIN(least, distant_rank(load32(plain + first + place), place));
    return first + least % DISTANT_INTERVAL;
}

static void offer_distant(const match_model *model, uint32_t intervals) {
    const uint8_t *plain = model->plain;
    uint32_t bits = distant_table_bits(intervals);
    uint32_t *earliest =
        memset(test_alloc(sizeof(uint32_t) << bits), 0xFF, sizeof(uint32_t) << bits);
    for (uint32_t interval = 0; interval < intervals; interval++) {
        uint32_t at = anchor_of(plain, interval);
        uint32_t key = distant_key(load64(plain + at), load64(plain + at + 8), 0);
        uint32_t *source = &earliest[distant_index(key, bits)];
        if (*source == NONE)
            *source = at;
        else if (memcmp(plain + at, plain + *source, DISTANT_LENGTH) == 0)
            model->nearest[at] = *source;
    }
}

static void index_buckets(const match_model *model) {
    uint32_t latest[1 << SEARCH_BUCKET_BITS];
    memset(latest, 0xFF, sizeof latest);
    for (uint32_t at = 0; at < search_end_of(model->size); at++) {
        uint32_t bucket = search_bucket(search_hash(load64(model->plain + at)));
        model->nearest[at] = latest[bucket];
        latest[bucket] = at;
    }
}

match_model match_model_index(const uint8_t *plain, uint32_t size, search_params params) {
    match_model model = {plain,
                         size,
                         search_effort_for(params),
                         shallow_effort_for(params.min_length),
                         params.detects_tables,
                         test_alloc(size * sizeof(uint32_t))};
    (model.effort.depth ? index_buckets : index_table)(&model);
    if (model.effort.has_distant && distant_interval_count(size) > 0)
        offer_distant(&model, distant_interval_count(size));
    return model;
}

typedef struct {
    const match_model *model;
    const search_effort *effort;
    uint32_t end, reach;
    uint32_t repeats[2]; // 0 where there is none yet
    bool numeric;
} segment;

typedef struct {
    int gain;
    uint32_t offset;
} option;

static uint32_t length_at(const segment *part, uint32_t at, uint32_t offset, uint32_t most) {
    const uint8_t *plain = part->model->plain;
    uint32_t length = 0;
    while (length < most && at + length < part->reach &&
           plain[at + length] == plain[at + length - offset])
        length++;
    return length;
}

static uint32_t predicted_at(const segment *part, uint32_t at) {
    uint32_t predicted = 0;
    for (uint32_t age = 0; age < part->effort->repeats && part->repeats[age]; age++)
        for (uint32_t i = 2; i < NUMERIC_SHORT_LENGTH; i++)
            predicted |= (uint32_t)(length_at(part, at + i - 2, part->repeats[age], 3) == 3) << i;
    return predicted;
}

static option best_at(const segment *part, uint32_t at) {
    const search_effort *effort = part->effort;
    option best = {0, 0};
    for (uint32_t age = 0; age < effort->repeats && part->repeats[age]; age++) {
        uint32_t length = length_at(part, at, part->repeats[age], effort->horizon);
        int gain = (part->numeric ? numeric_repeat_gain : search_repeat_gain)(length, age);
        if (length >= effort->min_repeat && gain > best.gain)
            best = (option){gain, part->repeats[age]};
    }
    uint32_t from = part->model->nearest[at],
             predicted = part->numeric ? predicted_at(part, at) : 0;
    for (uint32_t i = 0; i < MAX(effort->depth, 1) && from < at; i++) {
        uint32_t length = length_at(part, at, at - from, effort->horizon);
        int gain = part->numeric ? numeric_candidate_gain(length, at - from, i, predicted)
                                 : search_candidate_gain(length, at - from);
        if (length >= effort->min_candidate && gain > best.gain)
            best = (option){gain, at - from};
        from = part->model->nearest[from];
    }
    return best;
}

static option defer(const segment *part, uint32_t *at) {
    option best = best_at(part, *at);
    uint32_t lazy = part->numeric ? NUMERIC_LAZY : part->effort->lazy;
    for (uint32_t k = 1; k <= lazy && *at + k < part->end; k++) {
        option later = best_at(part, *at + k);
        if (later.gain > best.gain + (int)k) {
            best = later;
            *at += k;
            k = 0;
        }
    }
    return best;
}

static digit_counts count_digits(const match_model *model, uint32_t start, uint32_t end) {
    digit_counts counts = {0};
    if (!model->detects_tables || model->effort.depth == 0 || start >= end)
        return counts;
    for (uint32_t sample = 0; sample < NUMERIC_SAMPLES; sample++) {
        const uint8_t *bytes = model->plain + numeric_sample_at(start, end, sample);
        counts.digits += is_decimal_digit(bytes[0]);
        counts.pairs += is_decimal_digit(bytes[0]) && is_decimal_digit(bytes[1]);
    }
    return counts;
}

uint32_t match_model_parse(const match_model *model, uint32_t start, segment_match *matches) {
    segment part = {
        .model = model,
        .end = MIN(start + SEGMENT_SIZE, search_end_of(model->size)),
        .reach = MIN(start + SEGMENT_SIZE + SEGMENT_OVERLAP, model->size),
    };
    digit_counts counts = count_digits(model, start, part.end);
    part.numeric = is_numeric(counts);
    part.effort = starts_shallow(counts) ? &model->shallow_effort : &model->effort;

    uint32_t count = 0;
    int lead = 0;
    for (uint32_t cursor = start, previous_end = start; cursor < part.end;) {
        uint32_t at = cursor, group_end = MIN(cursor + model->effort.group, part.end);
        while (at < group_end && best_at(&part, at).gain == 0)
            at++;
        if (at == group_end) {
            cursor += search_stride(model->effort.group, cursor - previous_end);
            continue;
        }

        uint32_t offset = defer(&part, &at).offset;
        cursor = at + length_at(&part, at, offset, NONE);
        uint32_t floor = MAX(start + (count > 1 ? matches[count - 2].end : 0), offset);
        while (at > floor && model->plain[at - 1] == model->plain[at - 1 - offset])
            at--;
        if (at < previous_end && at < start + matches[count - 1].start + SEARCH_SWALLOW)
            count--;
        else
            at = MAX(at, previous_end);
        matches[count++] =
            (segment_match){(uint16_t)(at - start), (uint16_t)(cursor - start), offset};

        lead += offset == part.repeats[0] || offset == part.repeats[1] ? -1 : 1;
        if (lead == SHALLOW_LEAD)
            part.effort = &model->effort;
        if (offset != part.repeats[0])
            part.repeats[1] = part.repeats[0];
        part.repeats[0] = offset;
        previous_end = cursor;
    }
    return count;
}
