// Chooses a segment's matches. The one loop is compiled for each finder, level and instruction set.
#include "codecs/lzss/encode.h"
#include "codecs/lzss/find_table.h"
#include "codecs/lzss/parse_options.h"

enum {
    MAX_RECENTS = 2,
    // Chains serve a block until the rows would take only this many times its size.
    CHAIN_ADVANTAGE = 32,
};

typedef struct {
    finder *find;
    uint32_t start, end; // of the positions to search
    uint32_t reach;
    uint32_t recents[MAX_RECENTS];  // 0 where there is none yet
    uint32_t anchor;                // the previous match's end
    uint32_t previous_start, floor; // its start, and the end of the one before
    lzss_match *next;
} segment;

ALWAYS_INLINE void index_span(finder *find, uint32_t first, bool look_up, search_plan plan) {
    finder_hash(find, first + SPAN, plan);
    if (plan.kind == FIND_TABLE)
        table_index_span(find, first, look_up);
    else if (plan.kind == FIND_ROWS)
        rows_index_span(find, first, look_up, plan);
    else
        chains_index_span(find, first);
}

// Positions that the parse has passed over are only entered.
ALWAYS_INLINE void run_ahead(finder *find, uint32_t at, search_plan plan) {
    uint32_t first = find->indexed, end = MIN(at + FIND_AHEAD, find->search_end);
    for (; first + SPAN <= at; first += SPAN)
        index_span(find, first, false, plan);
    uint32_t begun = first;
    for (; first < end; first += SPAN)
        index_span(find, first, true, plan);
    if (plan.kind == FIND_TABLE)
        for (uint32_t span = begun; span < end; span += SPAN)
            table_hint_span(find, span);
    if (begun == 0)
        find->hints[0] = 0;
    memcpy(find->hints + FIND_WINDOW, find->hints, SPAN);
    find->indexed = first;
}

// Makes the candidates of a span of positions ready.
ALWAYS_INLINE void look_up(finder *find, uint32_t at, search_plan plan) {
    if (plan.kind != FIND_RINGS && UNLIKELY(at + SPAN > find->indexed))
        run_ahead(find, at, plan);
}

// A bit for each position of a span that may have an option.
ALWAYS_INLINE uint32_t promising(const segment *part, uint32_t at, search_plan plan) {
    static const uint8_t none[SPAN];
    if (plan.kind == FIND_RINGS)
        return at == 0 ? ~1U : ~0U;
    uint32_t hits = ~equal_bytes(part->find->hints + in_window(at), none, plan.wide);
    const uint8_t *bytes = part->find->plain + at;
#pragma GCC unroll 2
    for (uint32_t age = 0; age < plan.level.recents; age++) {
        if (UNLIKELY(!part->recents[age]))
            break;
        // The sign stands in for the bytes past the span.
        int32_t equal = (int32_t)equal_bytes(bytes, bytes - part->recents[age], plan.wide);
        equal &= equal >> 1;
        hits |= (uint32_t)(plan.level.min_recent < 4 ? equal : equal & equal >> 2);
    }
    return hits;
}

// Returns the best option if it is above `bar`, or else that. The `first` of a lazy run has little
// to beat, so its candidates are not worth sifting.
ALWAYS_INLINE option best_above(option bar, const segment *part, uint32_t at, bool first,
                                search_plan plan) {
    site here = {part->find->plain, at, MIN(part->reach - at, plan.level.horizon)};
    option best = bar;
#pragma GCC unroll 2
    for (uint32_t age = 0; age < plan.level.recents; age++)
        if (LIKELY(part->recents[age]))
            best = try_recent(best, here, part->recents[age], age, plan);
    return try_candidates(best, here, part->find, first, plan);
}

// In a greedy parse most positions have a good candidate and no rival, and the next step need not
// wait for gains to be compared. Returns that option, with its gain left out, or else 0.
ALWAYS_INLINE option unrivalled_option(const segment *part, uint32_t at, search_plan plan) {
    const uint8_t *plain = part->find->plain;
    if (plan.kind != FIND_TABLE || plan.level.lazy > 0 || plan.level.recents > 1 ||
        plan.level.min_recent < 4 || plan.level.horizon != SPAN || at + SPAN > part->reach ||
        load32(plain + at) == load32(plain + at - part->recents[0]))
        return 0;
    uint32_t from = entry_position(part->find->found[in_window(at)]);
    uint32_t length = span_length(plain + at, plain + from, plan.wide);
    if (UNLIKELY(length < plan.level.min_candidate || lzss_candidate_gain(length, at - from) <= 0))
        return 0;
    return option_of(0, false, at - from, length);
}

// Step 1. Moves the cursor to the first position with an option, or returns 0.
ALWAYS_INLINE option first_option(const segment *part, uint32_t *cursor, search_plan plan) {
    for (uint32_t from = *cursor; from < part->end;) {
        look_up(part->find, from, plan);
        uint32_t hits = promising(part, from, plan), step = SPAN;
        // Groups with no gaps between them are looked at together.
        uint32_t group = plan.level.group, distance = from - part->anchor;
        if (UNLIKELY(lzss_stride(group, distance + SPAN - group) > group)) {
            hits &= UINT32_MAX >> (SPAN - group);
            step = lzss_stride(group, distance);
        }
        for (; hits; hits &= hits - 1) {
            *cursor = from + lowest_bit(hits);
            if (UNLIKELY(*cursor >= part->end))
                return 0;
            option best = unrivalled_option(part, *cursor, plan);
            if (best)
                return best;
            best = best_above(option_bar(0), part, *cursor, true, plan);
            if (LIKELY(best > option_bar(0)))
                return best;
        }
        from += step;
    }
    return 0;
}

// Step 2.
ALWAYS_INLINE option defer(const segment *part, uint32_t *cursor, option best, search_plan plan) {
    for (uint32_t k = 1; k <= plan.level.lazy && *cursor + k < part->end; k++) {
        look_up(part->find, *cursor + k, plan);
        option bar = option_bar(option_gain(best) + (int)k);
        option later = best_above(bar, part, *cursor + k, false, plan);
        if (later > bar) {
            best = later;
            *cursor += k;
            k = 0;
        }
    }
    return best;
}

ALWAYS_INLINE uint32_t extend_backwards(const uint8_t *plain, uint32_t at, uint32_t offset,
                                        uint32_t floor) {
    for (; LIKELY(at - offset >= 8); at -= 8) {
        uint64_t change = load64(plain + at - 8) ^ load64(plain + at - offset - 8);
        if (LIKELY(change)) {
            at -= (uint32_t)__builtin_clzll(change) / 8;
            return MAX(at, floor);
        }
        if (at <= floor + 8)
            return floor;
    }
    while (at > MAX(floor, offset) && plain[at - 1] == plain[at - offset - 1])
        at--;
    return at;
}

// Steps 3 and 4.
ALWAYS_INLINE void take(segment *part, uint32_t at, option best, search_plan plan) {
    const uint8_t *plain = part->find->plain;
    uint32_t offset = option_offset(best), end = at + option_length(best);
    if (option_length(best) == plan.level.horizon)
        end += common_length(plain + end, plain + end - offset, part->reach - end, plan.wide);
    uint32_t start = extend_backwards(plain, at, offset, part->floor);
    if (UNLIKELY(start < MIN(part->anchor, part->previous_start + LZSS_SWALLOW))) {
        part->next--;
    } else {
        start = MAX(start, part->anchor);
        part->floor = part->anchor;
    }
    *part->next++ =
        (lzss_match){(uint16_t)(start - part->start), (uint16_t)(end - part->start), offset};
    part->previous_start = start;
    part->anchor = end;
    part->recents[1] = offset == part->recents[0] ? part->recents[1] : part->recents[0];
    part->recents[0] = offset;
}

ALWAYS_INLINE uint32_t parse_with(const lzss_parser *parser, uint32_t start, lzss_match *matches,
                                  search_plan plan) {
    finder *find = parser->memory;
    segment part = {
        .find = find,
        .start = start,
        .end = MIN(start + LZSS_SEGMENT, find->search_end),
        .reach = MIN(start + LZSS_SEGMENT + LZSS_OVERLAP, parser->plain_size),
        .anchor = start,
        .previous_start = start,
        .floor = start,
        .next = matches,
    };
    if (start == 0)
        finder_hash(find, 0, plan);
    for (;;) {
        uint32_t cursor = part.anchor;
        option best = first_option(&part, &cursor, plan);
        if (!best)
            return (uint32_t)(part.next - matches);
        best = defer(&part, &cursor, best, plan);
        take(&part, cursor, best, plan);
    }
}

ALWAYS_INLINE finder_kind kind_for_large_blocks(lzss_level level) {
    if (level.depth == 0)
        return FIND_TABLE;
    return level.depth <= FIND_LANES ? FIND_ROWS : FIND_RINGS;
}

static size_t rows_size(lzss_level level) {
    return sizeof(uint32_t) * FIND_ROW_COUNT * level.depth;
}

static finder_kind kind_for(uint32_t plain_size, lzss_level level) {
    return plain_size < rows_size(level) / CHAIN_ADVANTAGE ? FIND_CHAINS
                                                           : kind_for_large_blocks(level);
}

ALWAYS_INLINE search_plan plan_for(int level, bool wide) {
    return (search_plan){lzss_level_of(level), kind_for_large_blocks(lzss_level_of(level)), wide};
}

ALWAYS_INLINE uint32_t parse_at_level(const lzss_parser *parser, uint32_t start,
                                      lzss_match *matches, bool wide) {
    lzss_level level = lzss_level_of(parser->level);
    if (kind_for(parser->plain_size, level) == FIND_CHAINS)
        return parse_with(parser, start, matches, (search_plan){level, FIND_CHAINS, wide});
    switch (parser->level) {
    case 1:
        return parse_with(parser, start, matches, plan_for(1, wide));
    case 2:
        return parse_with(parser, start, matches, plan_for(2, wide));
    case 3:
        return parse_with(parser, start, matches, plan_for(3, wide));
    case 4:
        return parse_with(parser, start, matches, plan_for(4, wide));
    case 5:
        return parse_with(parser, start, matches, plan_for(5, wide));
    case 6:
        return parse_with(parser, start, matches, plan_for(6, wide));
    default:
        return parse_with(parser, start, matches, (search_plan){level, FIND_RINGS, wide});
    }
}

#ifdef __x86_64__
TARGET_AVX2 __attribute__((flatten)) static uint32_t
parse_avx2(const lzss_parser *parser, uint32_t start, lzss_match *matches) {
    return parse_at_level(parser, start, matches, true);
}
#endif

uint32_t lzss_parse_segment(const lzss_parser *parser, uint32_t start, lzss_match *matches) {
    return IF_WIDE(cpu_best_tier() >= CPU_AVX2, parse_avx2(parser, start, matches),
                   parse_at_level(parser, start, matches, false));
}

size_t lzss_parser_size(int level) {
    // Rings have their counts too, and are read past their end. Chains take less than any rows.
    size_t rows = FIND_ROW_COUNT + rows_size(lzss_level_of(level)) + FIND_LANES * sizeof(uint32_t);
    return sizeof(finder) + MAX(rows, TABLE_SLOTS * sizeof(uint32_t));
}

void lzss_parser_start(const lzss_parser *parser) {
    finder *find = parser->memory;
    find->plain = parser->plain;
    find->search_end = lzss_search_end(parser->plain_size);
    find->indexed = 0;
    lzss_level level = lzss_level_of(parser->level);
    const size_t cleared[] = {
        [FIND_TABLE] = 0,
        [FIND_ROWS] = rows_size(level),
        [FIND_RINGS] = FIND_ROW_COUNT,
        [FIND_CHAINS] = FIND_ROW_COUNT * sizeof(uint32_t),
    };
    memset(find->index, 0, cleared[kind_for(parser->plain_size, level)]);
}
