// Finds and chooses a segment's matches.
#include "codecs/lzss/encode.h"

#define NONE UINT32_MAX

struct lzss_parser {
    const uint8_t *plain;
    uint32_t size, reach, recents[2];
    lzss_level level;
    uint32_t latest[1 << LZSS_ROW_BITS];
    uint32_t earlier[]; // each position's nearest candidate
};

typedef struct {
    int gain;
    uint32_t offset;
} option;

size_t lzss_parser_size(uint32_t plain_size, int level) {
    (void)level;
    return sizeof(lzss_parser) + plain_size * sizeof(uint32_t);
}

static void link_table(lzss_parser *parser, uint32_t at) {
    if (at % LZSS_REGION == 0)
        memset(parser->latest, 0, sizeof parser->latest);
    else if (at % LZSS_TABLE_LAG == 0)
        for (uint32_t before = at - LZSS_TABLE_LAG; before < at; before += 2)
            parser->latest[lzss_table_slot(load64(parser->plain + before))] = before;
    parser->earlier[at] = parser->latest[lzss_table_slot(load64(parser->plain + at))];
}

static void link_row(lzss_parser *parser, uint32_t at) {
    uint32_t *latest = &parser->latest[lzss_row(lzss_row_hash(load64(parser->plain + at)))];
    parser->earlier[at] = *latest;
    *latest = at;
}

lzss_parser *lzss_parser_start(void *memory, const uint8_t *plain, uint32_t plain_size, int level) {
    lzss_parser *parser = memory;
    parser->plain = plain;
    parser->size = plain_size;
    parser->level = lzss_level_of(level);
    memset(parser->latest, 0xFF, sizeof parser->latest);
    for (uint32_t at = 0; at < lzss_search_end(plain_size); at++)
        (parser->level.depth ? link_row : link_table)(parser, at);
    return parser;
}

static uint32_t length_at(const lzss_parser *parser, uint32_t at, uint32_t offset, uint32_t most) {
    uint32_t length = 0;
    while (length < most && at + length < parser->reach &&
           parser->plain[at + length] == parser->plain[at + length - offset])
        length++;
    return length;
}

static option best_at(const lzss_parser *parser, uint32_t at) {
    const lzss_level *level = &parser->level;
    option best = {0, 0};
    for (uint32_t age = 0; age < level->recents && parser->recents[age]; age++) {
        uint32_t length = length_at(parser, at, parser->recents[age], level->horizon);
        if (length >= level->min_recent && lzss_recent_gain(length, age) > best.gain)
            best = (option){lzss_recent_gain(length, age), parser->recents[age]};
    }
    uint32_t from = parser->earlier[at];
    for (uint32_t i = 0; i < MAX(level->depth, 1) && from < at; i++, from = parser->earlier[from]) {
        uint32_t length = length_at(parser, at, at - from, level->horizon);
        if (length >= level->min_candidate && lzss_candidate_gain(length, at - from) > best.gain)
            best = (option){lzss_candidate_gain(length, at - from), at - from};
    }
    return best;
}

static option defer(const lzss_parser *parser, uint32_t *at, uint32_t end) {
    option best = best_at(parser, *at);
    for (uint32_t k = 1; k <= parser->level.lazy && *at + k < end; k++) {
        option later = best_at(parser, *at + k);
        if (later.gain > best.gain + (int)k) {
            best = later;
            *at += k;
            k = 0;
        }
    }
    return best;
}

uint32_t lzss_parse_segment(lzss_parser *parser, uint32_t start, lzss_match *matches) {
    const uint8_t *plain = parser->plain;
    uint32_t end = MIN(start + LZSS_SEGMENT, lzss_search_end(parser->size)), count = 0;
    parser->reach = MIN(start + LZSS_SEGMENT + LZSS_OVERLAP, parser->size);
    parser->recents[0] = parser->recents[1] = 0;
    for (uint32_t cursor = start, anchor = start; cursor < end;) {
        uint32_t at = cursor, group_end = MIN(cursor + parser->level.group, end);
        while (at < group_end && best_at(parser, at).gain == 0)
            at++;
        if (at == group_end) {
            cursor += lzss_stride(parser->level.group, cursor - anchor);
            continue;
        }
        uint32_t offset = defer(parser, &at, end).offset;
        cursor = at + length_at(parser, at, offset, NONE);
        uint32_t floor = MAX(start + (count > 1 ? matches[count - 2].end : 0), offset);
        while (at > floor && plain[at - 1] == plain[at - 1 - offset])
            at--;
        if (at < anchor && at < start + matches[count - 1].start + LZSS_SWALLOW)
            count--;
        else
            at = MAX(at, anchor);
        matches[count++] = (lzss_match){(uint16_t)(at - start), (uint16_t)(cursor - start), offset};
        if (offset != parser->recents[0])
            parser->recents[1] = parser->recents[0];
        parser->recents[0] = offset;
        anchor = cursor;
    }
    return count;
}
