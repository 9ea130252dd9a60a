// Runs the passes of the optimal parse over each zone, and counts their symbols.
#include "codecs/match/optimal_parser.h"

#include "codecs/match/cheapest_path.h"

typedef struct {
    segment_match *first; // they end with `matches`
    segment_match matches[SEGMENT_MAX_MATCHES];
    uint16_t counts[PRICED_SYMBOLS];
} segment_parse;

struct optimal_parser {
    optimal_effort effort, regular_effort;
    price_history history;
    uint32_t first; // the first position that is not history
    uint32_t section_counts[PRICED_SYMBOLS];
    segment_parse segments[ZONE_SEGMENTS];
    path_search search;
    ladder_finder finder;
    _Alignas(64) uint32_t tables[];
};

size_t optimal_parser_size(int step, uint32_t size) {
    optimal_effort effort = optimal_effort_of(step);
    return sizeof(optimal_parser) + ladder_finder_tables_size(&effort, size);
}

void optimal_parser_start(optimal_parser *parser, const uint8_t *plain, uint32_t history_size,
                          uint32_t plain_size, search_params params) {
    parser->effort = optimal_effort_of(params.step);
    parser->regular_effort = regular_effort();
    parser->first = history_size;
    memset(parser->section_counts, 0, sizeof parser->section_counts);
    ladder_finder *finder = &parser->finder;
    finder->plain = plain;
    finder->size = history_size + plain_size;
    finder->window = optimal_window(&params.costs, history_size, plain_size);
    finder->effort = &parser->effort;
    finder->history_size = finder->first = history_size;
    for (uint32_t at = 0; at < plain_size; at += ZONE_SIZE) {
        bool is_regular =
            params.detects_tables &&
            is_regular_zone(plain + history_size + at, MIN(plain_size - at, (uint32_t)ZONE_SIZE));
        finder->zone_efforts[at / ZONE_SIZE] =
            is_regular ? &parser->regular_effort : &parser->effort;
    }
    ladder_finder_start(finder, parser->tables);
    parser->search.finder = finder;
    parser->search.model = params.costs;
    parser->search.min_length = params.min_length;
}

static void count_symbols(const optimal_parser *parser, segment_parse *segment,
                          parse_bounds bounds) {
    const path_search *search = &parser->search;
    const uint8_t *plain = parser->finder.plain + bounds.origin;
    uint16_t *counts = memset(segment->counts, 0, sizeof segment->counts);
    repeat_offsets repeats = {0};
    uint32_t at = 0;
    for (const segment_match *match = segment->first;
         match < segment->matches + SEGMENT_MAX_MATCHES; match++) {
        uint32_t run = match->start - at, length = (uint32_t)match->end - match->start;
        for (; at < match->start; at++)
            counts[PRICED_LITERALS + plain[at]]++;
        sequence_symbols symbols =
            symbols_of(&search->model, repeats, run, length - search->min_length, match->offset);
        for (size_t i = 0; i < symbols.count; i++)
            counts[symbols.symbols[i]]++;
        repeats = repeats_after(repeats, match->offset);
        at = match->end;
    }
    for (; at < bounds.extent_end - bounds.origin; at++)
        counts[PRICED_LITERALS + plain[at]]++;
}

static void set_prices(optimal_parser *parser, size_t segments, price_source source) {
    uint32_t counts[PRICED_SYMBOLS] = {0}, totals[PRICED_ALPHABETS] = {0};
    for (size_t i = 0; i < segments; i++)
        for (size_t symbol = 0; symbol < PRICED_SYMBOLS; symbol++)
            counts[symbol] += parser->segments[i].counts[symbol];
    for (uint32_t symbol = 0; symbol < PRICED_SYMBOLS; symbol++)
        totals[alphabet_of(symbol)] += counts[symbol];
    path_search *search = &parser->search;
    uint16_t *prices = search->prices.symbols;
    uint32_t cost = 0;
    for (uint32_t symbol = 0; symbol < PRICED_SYMBOLS; symbol++) {
        prices[symbol] = (uint16_t)symbol_price(&search->model, symbol, counts[symbol], totals);
        cost += counts[symbol] * (prices[symbol] + symbol_extra_price(&search->model, symbol));
    }
    bool is_cheapest = note_cost(&parser->history, source, cost);
    for (uint32_t symbol = 0; symbol < PRICED_SYMBOLS; symbol++)
        prices[symbol] = next_price(&parser->history, source, is_cheapest, symbol, prices[symbol]);
    path_set_prices(search);
}

// Without `parses`, it counts the extents as literals.
static void run_pass(optimal_parser *parser, uint32_t origin, size_t segments, uint32_t extent,
                     bool parses) {
    for (segment_parse *next = parser->segments; next < parser->segments + segments; next++) {
        parse_bounds bounds = parse_bounds_of(origin, extent, parser->first, parser->finder.size);
        segment_match *end = next->matches + SEGMENT_MAX_MATCHES;
        next->first = parses ? path_find(&parser->search, bounds, end) : end;
        count_symbols(parser, next, bounds);
        origin += SEGMENT_SIZE;
    }
}

static void parse_zone(optimal_parser *parser, uint32_t origin) {
    uint32_t size = parser->finder.size, end = MIN(origin + ZONE_SIZE, size);
    size_t segments = DIVIDE_UP(end - origin, SEGMENT_SIZE);
    ladder_finder_advance(&parser->finder,
                          origin - MIN(origin - parser->first, (uint32_t)PARSE_MARGIN),
                          MIN(end + PARSE_MARGIN, size));
    const optimal_effort *effort = parser->search.effort = effort_at(&parser->finder, origin);
    run_pass(parser, origin, segments, pass_of(effort, 0).extent, false);
    for (uint32_t index = 0; index < pass_count(effort); index++) {
        parse_pass pass = pass_of(effort, index);
        set_prices(parser, segments, pass.source);
        run_pass(parser, origin, segments, pass.extent, true);
    }
}

static segment_parse *segment_at(optimal_parser *parser, uint32_t origin) {
    return &parser->segments[(origin - parser->first) / SEGMENT_SIZE % ZONE_SEGMENTS];
}

segment_match *optimal_parser_matches(optimal_parser *parser, uint32_t origin, uint32_t *count) {
    segment_parse *segment = segment_at(parser, origin);
    if (segment == parser->segments)
        parse_zone(parser, origin);
    *count = (uint32_t)(segment->matches + SEGMENT_MAX_MATCHES - segment->first);
    return segment->first;
}

bool optimal_parser_starts_section(optimal_parser *parser, uint32_t origin, bool is_full) {
    const uint16_t *counts = segment_at(parser, origin)->counts;
    uint32_t *before = parser->section_counts, totals[PRICED_ALPHABETS][2] = {0};
    int gain = 0;
    for (uint32_t symbol = 0; symbol < PRICED_SYMBOLS; symbol++) {
        gain -= split_loss(before[symbol], counts[symbol]);
        totals[alphabet_of(symbol)][0] += before[symbol];
        totals[alphabet_of(symbol)][1] += counts[symbol];
    }
    for (size_t alphabet = 0; alphabet < PRICED_ALPHABETS; alphabet++)
        gain += split_gain(totals[alphabet][0], totals[alphabet][1]);
    bool starts = is_full || gain > SPLIT_HEADER_PRICE;
    for (size_t symbol = 0; symbol < PRICED_SYMBOLS; symbol++)
        before[symbol] = counts[symbol] + (starts ? 0 : before[symbol]);
    return starts;
}
