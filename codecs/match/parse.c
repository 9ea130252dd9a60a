// Chooses a segment's matches. The one loop is compiled for each finder, level and instruction set.
#include "codecs/match/parse.h"

#include "codecs/match/finder_table.h"
#include "codecs/match/greedy.h"
#include "codecs/match/optimal_parser.h"
#include "codecs/match/options.h"

enum {
    // A block uses chains if its buckets would take more than this many times its size.
    CHAIN_ADVANTAGE = 32,
};

ALWAYS_INLINE void index_span(finder *find, uint32_t first, bool look_up, search_plan plan) {
    finder_hash(find, first + SPAN, plan);
    if (plan.kind == FIND_BUCKETS)
        buckets_index_span(find, first, look_up, plan);
    else
        chains_index_span(find, first);
}

// Positions that the parse has passed over are indexed, but get no candidates.
ALWAYS_INLINE void run_ahead(finder *find, uint32_t at, search_plan plan) {
    uint32_t first = find->indexed, end = MIN(at + FIND_AHEAD, find->search_end);
    for (; first + SPAN <= at; first += SPAN)
        index_span(find, first, false, plan);
    uint32_t begun = first;
    for (; first < end; first += SPAN)
        index_span(find, first, true, plan);
    if (begun == 0)
        find->hints[0] = 0;
    memcpy(find->hints + FIND_WINDOW, find->hints, SPAN);
    find->indexed = first;
}

// Makes the candidates of a span of positions ready.
ALWAYS_INLINE void look_up(finder *find, uint32_t at, search_plan plan) {
    if (plan.kind == FIND_RINGS || LIKELY(at + SPAN <= find->indexed))
        return;
    if (plan.kind == FIND_TABLE)
        table_run_ahead(find, at);
    else
        run_ahead(find, at, plan);
}

// A bit for each position of a span that may have an option.
ALWAYS_INLINE uint32_t promising(const segment *part, uint32_t at, search_plan plan) {
    static const uint8_t none[SPAN];
    if (plan.kind == FIND_RINGS)
        return at == 0 ? ~1U : ~0U;
    uint32_t hits = plan.kind == FIND_TABLE
                        ? table_hints(part->find, at)
                        : ~equal_bytes(part->find->hints + in_window(at), none, plan.wide);
    const uint8_t *bytes = part->find->plain + at;
#pragma GCC unroll 2
    for (uint32_t age = 0; age < plan.effort.repeats; age++) {
        if (UNLIKELY(!part->repeats[age]))
            break;
        hits |= repeat_hints(bytes, part->repeats[age], plan.effort.min_repeat, plan.wide);
    }
    return hits;
}

ALWAYS_INLINE uint32_t predicted_bytes(const segment *part, uint32_t at, search_plan plan) {
    const uint8_t *bytes = part->find->plain + at;
    uint32_t predicted = 0;
#pragma GCC unroll 2
    for (uint32_t age = 0; age < plan.effort.repeats; age++)
        if (LIKELY(part->repeats[age]))
            predicted |=
                numeric_predicted(equal_bytes(bytes, bytes - part->repeats[age], plan.wide));
    return predicted;
}

// Returns the best option if it is above `bar`, or else `bar`. At the `first` position of step 2
// nearly any candidate is above it, so sifting them beforehand would not pay.
ALWAYS_INLINE option best_above(option bar, const segment *part, uint32_t at, bool first,
                                search_plan plan) {
    site here = {part->find->plain, at, MIN(part->reach - at, plan.effort.horizon),
                 plan.numeric ? predicted_bytes(part, at, plan) : 0};
    option best = bar;
#pragma GCC unroll 2
    for (uint32_t age = 0; age < plan.effort.repeats; age++)
        if (LIKELY(part->repeats[age]))
            best = try_repeat(best, here, part->repeats[age], age, plan);
    return try_candidates(best, here, part->find, first, plan);
}

// The steps are those of codecs/match/search.h.
// Step 1. Moves the cursor to the first position with an option, or returns 0.
ALWAYS_INLINE option first_option(const segment *part, uint32_t *cursor, search_plan plan) {
    for (uint32_t from = *cursor; from < part->end;) {
        look_up(part->find, from, plan);
        uint32_t hits = promising(part, from, plan), step = SPAN;
        // Groups with no gaps between them are looked at together.
        uint32_t group = plan.effort.group, distance = from - part->anchor;
        if (UNLIKELY(search_stride(group, distance + SPAN - group) > group)) {
            hits &= UINT32_MAX >> (SPAN - group);
            step = search_stride(group, distance);
        }
        for (; hits; hits &= hits - 1) {
            *cursor = from + lowest_bit(hits);
            if (UNLIKELY(*cursor >= part->end))
                return 0;
            option best = best_above(option_bar(0), part, *cursor, true, plan);
            if (LIKELY(best > option_bar(0)))
                return best;
        }
        from += step;
    }
    return 0;
}

// Step 2.
ALWAYS_INLINE option defer(const segment *part, uint32_t *cursor, option best, search_plan plan) {
    for (uint32_t k = 1; k <= plan.effort.lazy && *cursor + k < part->end; k++) {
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

// Steps 3 and 4.
ALWAYS_INLINE void take(segment *part, uint32_t at, option best, search_plan plan) {
    const uint8_t *plain = part->find->plain;
    uint32_t offset = option_offset(best), end = at + option_length(best);
    if (option_length(best) == plan.effort.horizon) {
        end += common_length(plain + end, plain + end - offset, part->reach - end, plan.wide);
        skip_indexing(part, end, offset, plan);
    }
    uint32_t start = extend_backwards(plain, at, offset, part->floor);
    if (UNLIKELY(start < MIN(part->anchor, part->previous_start + SEARCH_SWALLOW))) {
        part->next--;
    } else {
        start = MAX(start, part->anchor);
        part->floor = part->anchor;
    }
    *part->next++ =
        (segment_match){(uint16_t)(start - part->start), (uint16_t)(end - part->start), offset};
    part->previous_start = start;
    part->anchor = end;
    part->repeats[1] = offset == part->repeats[0] ? part->repeats[1] : part->repeats[0];
    part->repeats[0] = offset;
}

// Returns false if it stops before the segment's end, because a shallow start is over.
ALWAYS_INLINE bool take_matches(segment *part, search_plan plan) {
    if (plan.numeric)
        plan.effort.lazy = NUMERIC_LAZY;
    for (int lead = 0; !plan.shallow || lead < SHALLOW_LEAD;) {
        uint32_t cursor = part->anchor;
        option best = first_option(part, &cursor, plan);
        if (!best)
            return true;
        best = defer(part, &cursor, best, plan);
        uint32_t offset = option_offset(best);
        lead += offset == part->repeats[0] || offset == part->repeats[1] ? -1 : 1;
        take(part, cursor, best, plan);
        if (plan.kind == FIND_TABLE && plan.effort.lazy == 0)
            IF_WIDE(plan.wide, greedy_take_matches(part), (void)0);
    }
    return false;
}

ALWAYS_INLINE digit_counts count_digits(const segment *part) {
    digit_counts counts = {0};
    for (uint32_t sample = 0; sample < NUMERIC_SAMPLES && part->start < part->end; sample++) {
        const uint8_t *bytes =
            part->find->plain + numeric_sample_at(part->start, part->end, sample);
        counts.digits += is_decimal_digit(bytes[0]);
        counts.pairs += (uint32_t)is_decimal_digit(bytes[0]) & (uint32_t)is_decimal_digit(bytes[1]);
    }
    return counts;
}

ALWAYS_INLINE search_plan shallow_plan(search_plan plan, uint32_t min_length, bool numeric) {
    search_plan shallow = {shallow_effort_for(min_length), plan.kind, plan.wide, numeric, true};
    shallow.effort.depth = plan.effort.depth;
    return shallow;
}

ALWAYS_INLINE void take_all_matches(segment *part, const search_params *params, search_plan plan) {
    bool detects = plan.kind != FIND_TABLE && params->detects_tables;
    digit_counts counts = detects ? count_digits(part) : (digit_counts){0};
    bool numeric = is_numeric(counts);
    if (starts_shallow(counts) &&
        take_matches(part, shallow_plan(plan, params->min_length, numeric)))
        return;
    // Each call is compiled for its own plan.
    if (numeric)
        take_matches(part, (search_plan){plan.effort, plan.kind, plan.wide, true, false});
    else
        take_matches(part, plan);
}

ALWAYS_INLINE uint32_t parse_with(const match_parser *parser, search_plan plan) {
    finder *find = parser->scratch;
    uint32_t start = parser->next_origin;
    segment part = {
        .find = find,
        .start = start,
        .end = MIN(start + SEGMENT_SIZE, find->search_end),
        .reach = MIN(start + SEGMENT_SIZE + SEGMENT_OVERLAP, parser->plain_size),
        .anchor = start,
        .previous_start = start,
        .floor = start,
        .next = find->matches,
    };
    if (start == 0 && plan.kind != FIND_TABLE)
        finder_hash(find, 0, plan);
    take_all_matches(&part, &parser->params, plan);
    return (uint32_t)(part.next - find->matches);
}

ALWAYS_INLINE finder_kind kind_for_large_blocks(search_effort effort) {
    if (effort.depth == 0)
        return FIND_TABLE;
    return effort.depth <= FIND_LANES ? FIND_BUCKETS : FIND_RINGS;
}

static size_t buckets_size(search_effort effort) {
    return sizeof(uint32_t) * BUCKET_COUNT * effort.depth;
}

static finder_kind kind_for(uint32_t plain_size, search_effort effort) {
    return plain_size < buckets_size(effort) / CHAIN_ADVANTAGE ? FIND_CHAINS
                                                               : kind_for_large_blocks(effort);
}

// The compiler sees every field as a constant, except a `min_repeat` that the format may raise.
ALWAYS_INLINE search_plan plan_for(int step, uint32_t min_length, bool wide) {
    search_effort effort =
        search_effort_for((search_params){.step = step, .min_length = 2 + (min_length > 2)});
    return (search_plan){effort, kind_for_large_blocks(effort), wide, false, false};
}

ALWAYS_INLINE uint32_t parse_at_step(const match_parser *parser, bool wide) {
    search_effort effort = search_effort_for(parser->params);
    uint32_t min_length = parser->params.min_length;
    if (kind_for(parser->plain_size, effort) == FIND_CHAINS)
        return parse_with(parser, (search_plan){effort, FIND_CHAINS, wide, false, false});
    switch (parser->params.step) {
    case 1:
        return parse_with(parser, plan_for(1, min_length, wide));
    case 2:
        return parse_with(parser, plan_for(2, min_length, wide));
    case 3:
        return parse_with(parser, plan_for(3, min_length, wide));
    case 4:
        return parse_with(parser, plan_for(4, min_length, wide));
    case 5:
        return parse_with(parser, plan_for(5, min_length, wide));
    case 6:
        return parse_with(parser, plan_for(6, min_length, wide));
    default:
        return parse_with(parser, (search_plan){effort, FIND_RINGS, wide, false, false});
    }
}

#ifdef __x86_64__
TARGET_AVX2 __attribute__((flatten)) static uint32_t parse_avx2(const match_parser *parser) {
    return parse_at_step(parser, true);
}
#endif

static segment_match *parse_segment(const match_parser *parser, uint32_t *count) {
    if (search_is_optimal(parser->params.step))
        return optimal_parser_matches(parser->scratch, parser->next_origin, count);
    *count = IF_WIDE(cpu_best_tier() >= CPU_AVX2, parse_avx2(parser), parse_at_step(parser, false));
    return ((finder *)parser->scratch)->matches;
}

bool match_parser_next(match_parser *parser, parsed_segment *next) {
    uint32_t origin = parser->next_origin, begin = parser->next_begin;
    if (begin == parser->plain_size)
        return false;
    uint32_t count = 0;
    segment_match *matches = parser->is_abandoned ? NULL : parse_segment(parser, &count);
    uint32_t end = MIN(origin + SEGMENT_SIZE, parser->plain_size);
    if (count > 0)
        end = MAX(end, origin + matches[count - 1].end);
    while (count > 0 && !segment_cut_at_seam(matches, begin - origin, parser->params.min_length))
        matches++, count--;
    *next = (parsed_segment){origin, begin, end, matches, count};
    parser->next_origin += SEGMENT_SIZE;
    parser->next_begin = end;
    parser->is_abandoned = parser->is_abandoned || !monitor_report(parser->monitor, end - begin);
    return true;
}

bool match_parser_starts_section(match_parser *parser, uint32_t weight, uint32_t plain_size) {
    bool is_full = !section_has_room(parser->params.sections, weight, plain_size);
    if (!search_is_optimal(parser->params.step))
        return is_full;
    return optimal_parser_starts_section(parser->scratch, parser->next_origin - SEGMENT_SIZE,
                                         is_full);
}

size_t match_parser_scratch(search_params params, size_t size) {
    if (search_is_optimal(params.step))
        return optimal_parser_size(params.step, (uint32_t)size);
    search_effort effort = search_effort_for(params);
    if (effort.depth == 0)
        return sizeof(finder) + table_finder_size(effort, (uint32_t)size);
    if (kind_for((uint32_t)size, effort) == FIND_CHAINS)
        return sizeof(finder) + (BUCKET_COUNT + size + SPAN) * sizeof(uint32_t);
    // Rings also have a count for each bucket, and are read past their end.
    return sizeof(finder) + BUCKET_COUNT + buckets_size(effort) + FIND_LANES * sizeof(uint32_t);
}

static void start_finder(finder *find, const uint8_t *plain, uint32_t plain_size,
                         search_params params) {
    find->plain = plain;
    find->search_end = search_end_of(plain_size);
    find->indexed = 0;
    search_effort effort = search_effort_for(params);
    if (effort.depth == 0) {
        table_finder_start(find, effort, plain_size);
        return;
    }
    const size_t cleared[] = {
        [FIND_BUCKETS] = buckets_size(effort),
        [FIND_RINGS] = BUCKET_COUNT,
        [FIND_CHAINS] = BUCKET_COUNT * sizeof(uint32_t),
    };
    memset(find->table, 0, cleared[kind_for(plain_size, effort)]);
}

match_parser match_parser_start(const uint8_t *plain, uint32_t history_size, uint32_t plain_size,
                                search_params params, void *scratch) {
    if (search_is_optimal(params.step))
        optimal_parser_start(scratch, plain, history_size, plain_size, params);
    else
        start_finder(scratch, plain, plain_size, params);
    return (match_parser){params, history_size + plain_size, scratch, history_size,
                          .next_begin = history_size};
}
