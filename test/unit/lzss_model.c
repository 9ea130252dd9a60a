// A literal reading of codecs/lzss/search.h, to hold the encoder to.
#include "test/unit/lzss_model.h"

#include "test/unit/harness.h"

#define NONE UINT32_MAX

static void index_table(const lzss_model *model) {
    uint32_t latest[1 << LZSS_TABLE_BITS];
    for (uint32_t at = 0; at < lzss_search_end(model->size); at++) {
        if (at % LZSS_REGION == 0)
            memset(latest, 0, sizeof latest);
        else if (at % LZSS_TABLE_LAG == 0)
            for (uint32_t before = at - LZSS_TABLE_LAG; before < at; before += 2)
                latest[lzss_table_slot(load64(model->plain + before))] = before;
        model->nearest[at] = latest[lzss_table_slot(load64(model->plain + at))];
    }
}

static void index_rows(const lzss_model *model) {
    uint32_t latest[1 << LZSS_ROW_BITS];
    memset(latest, 0xFF, sizeof latest);
    for (uint32_t at = 0; at < lzss_search_end(model->size); at++) {
        uint32_t row = lzss_row(lzss_row_hash(load64(model->plain + at)));
        model->nearest[at] = latest[row];
        latest[row] = at;
    }
}

lzss_model lzss_model_index(const uint8_t *plain, uint32_t size, int level) {
    lzss_model model = {plain, size, lzss_level_of(level), test_alloc(size * sizeof(uint32_t))};
    (model.level.depth ? index_rows : index_table)(&model);
    return model;
}

typedef struct {
    const lzss_model *model;
    uint32_t end, reach;
    uint32_t recents[2]; // 0 where there is none yet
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

static option best_at(const segment *part, uint32_t at) {
    const lzss_level *level = &part->model->level;
    option best = {0, 0};
    for (uint32_t age = 0; age < level->recents && part->recents[age]; age++) {
        uint32_t length = length_at(part, at, part->recents[age], level->horizon);
        if (length >= level->min_recent && lzss_recent_gain(length, age) > best.gain)
            best = (option){lzss_recent_gain(length, age), part->recents[age]};
    }
    uint32_t from = part->model->nearest[at];
    for (uint32_t i = 0; i < MAX(level->depth, 1) && from < at; i++) {
        uint32_t length = length_at(part, at, at - from, level->horizon);
        if (length >= level->min_candidate && lzss_candidate_gain(length, at - from) > best.gain)
            best = (option){lzss_candidate_gain(length, at - from), at - from};
        from = part->model->nearest[from];
    }
    return best;
}

static option defer(const segment *part, uint32_t *at) {
    option best = best_at(part, *at);
    for (uint32_t k = 1; k <= part->model->level.lazy && *at + k < part->end; k++) {
        option later = best_at(part, *at + k);
        if (later.gain > best.gain + (int)k) {
            best = later;
            *at += k;
            k = 0;
        }
    }
    return best;
}

uint32_t lzss_model_parse(const lzss_model *model, uint32_t start, lzss_match *matches) {
    segment part = {
        .model = model,
        .end = MIN(start + LZSS_SEGMENT, lzss_search_end(model->size)),
        .reach = MIN(start + LZSS_SEGMENT + LZSS_OVERLAP, model->size),
    };
    uint32_t count = 0;
    for (uint32_t cursor = start, previous_end = start; cursor < part.end;) {
        uint32_t at = cursor, group_end = MIN(cursor + model->level.group, part.end);
        while (at < group_end && best_at(&part, at).gain == 0)
            at++;
        if (at == group_end) {
            cursor += lzss_stride(model->level.group, cursor - previous_end);
            continue;
        }

        uint32_t offset = defer(&part, &at).offset;
        cursor = at + length_at(&part, at, offset, NONE);
        uint32_t floor = MAX(start + (count > 1 ? matches[count - 2].end : 0), offset);
        while (at > floor && model->plain[at - 1] == model->plain[at - 1 - offset])
            at--;
        if (at < previous_end && at < start + matches[count - 1].start + LZSS_SWALLOW)
            count--;
        else
            at = MAX(at, previous_end);
        matches[count++] = (lzss_match){(uint16_t)(at - start), (uint16_t)(cursor - start), offset};

        if (offset != part.recents[0])
            part.recents[1] = part.recents[0];
        part.recents[0] = offset;
        previous_end = cursor;
    }
    return count;
}
