// The optimal parse of levels 10 and up, defined once so that both devices choose the same matches.
// It takes the place of the candidates, the options and the parse of codecs/match/search.h, whose
// segments, seams and sections it keeps.
//
// Ladders. Each position gets a ladder of matches (codecs/match/ladder.h), whose lengths are
// counted up to LADDER_MAX_LENGTH. These offsets are offered to it in turn, where they lie within
// the window:
//   1. For each prefix size, those of the latest `depth` earlier positions whose prefixes have the
//      same hash, nearest first. Such a match must be as long as the prefix. This is done
//      only where prefix_may_help().
//   2. That of the top rung at each of the `neighbours` distances ahead, as step 1 left it. Nearer,
//      shorter matches often hide a long one at its start, and this finds it from further on.
//
// Passes. A zone is ZONE_SEGMENTS segments that share prices (codecs/match/prices.h). Each pass
// parses the first `extents` bytes of every segment, and its symbols' counts give the next pass its
// prices. The first prices are a guess, from the literals of the first extent alone.
//
// Trials. Where the prices settle depends on where they start. So some efforts begin with `trials`
// passes from that guess, and as many from one with cheaper offsets. Each is priced by its own
// counts, and those of the cheapest give the next pass its prices.
//
// Regular zones (codecs/match/regular.h) have one effort at all steps, for their ladders too.
//
// The parse of an extent is a search for the cheapest path. A position has two states: the cheapest
// way to reach it with a match, and the cheapest with a literal. Each has its own repeat offsets.
// From a position, in this order, with ties going to the earlier:
//   1. Each state that costs less than STATE_MARGIN above the other tries its repeat offsets. The
//      state after a match leaves out the offset of that match. The state after a literal leaves
//      out those that match that literal too, since they were tried a position earlier.
//   2. The state from which a new offset is cheaper tries the ladder, each length at its nearest
//      rung.
//   3. The state from which a literal is cheaper goes on to the next position.
// A match is cut short to let the next one start, which is near one of its ends. So only the
// shortest and the longest TRIED_LENGTHS lengths are tried.
// Steps 1 and 2 are skipped where a match reaches the next position for less than this one's cost
// plus `skip_price`, unless a jump is due.
//
// Jumps. A match of LADDER_MAX_LENGTH bytes is followed to its end, and the parse will jump there.
// It first goes on for `patience` positions, in case a better one starts soon.
//
// A whole segment's parse starts PARSE_MARGIN bytes early and stops as much late, so that it has
// mostly met its neighbours' paths at the seams. It keeps the matches that start before the end of
// its extent, cut to the start of the segment.
#pragma once

#include "codecs/match/ladder.h"
#include "codecs/match/prices.h"
#include "codecs/match/regular.h"

enum {
    ZONE_SEGMENTS = 16,
    ZONE_SIZE = ZONE_SEGMENTS * SEGMENT_SIZE,
    TRIAL_EXTENT = 1024,
    TRIAL_DISCOUNT = 4 * PRICE_BIT, // on each offset, in the second guess
    PARSE_MARGIN = 256,
    // The positions that a parse can reach, other than by a jump.
    PARSE_POSITIONS = SEGMENT_SIZE + 2 * PARSE_MARGIN + 1,
    TRIED_LENGTHS = 32,
    STATE_MARGIN = 12 * PRICE_BIT,
    JUMP_BYTE_PRICE = PRICE_BIT / 10, // what a longer jump may cost for each further byte
    LONGEST_PRICE = 2 * PRICE_BIT,    // of the symbol for the longest match, where that is common
    COST_UNREACHED = 1 << 29,

    MAX_PREFIXES = 10,
    MAX_PREFIX_DEPTH = 4,
    MAX_NEIGHBOURS = 6,
    MAX_NEIGHBOUR_DISTANCE = 32,
    MAX_PASSES = 4,
    OPTIMAL_LAST_STEP = LEVEL_MAX + 1,
};

// Each list ends at its first 0.
typedef struct {
    uint8_t prefix_sizes[MAX_PREFIXES + 1];
    uint8_t depth;
    uint8_t neighbours[MAX_NEIGHBOURS + 1];
    uint8_t patience; // below LADDER_MAX_LENGTH - 1
    int16_t skip_price;
    uint8_t trials;
    uint16_t extents[MAX_PASSES + 1];
} optimal_effort;

BEGIN_C_API
// The step is above SEARCH_STEPS. It is the level, unless a writer asks for more.
optimal_effort optimal_effort_of(int step);
// Every level has all of its prefix sizes, and at least its depth.
optimal_effort regular_effort(void);
END_C_API

// How many earlier positions with the same prefix are offered.
SHARED_INLINE uint32_t depth_for_prefix(const optimal_effort *effort, uint32_t prefix_size) {
    for (const uint8_t *size = effort->prefix_sizes; *size; size++)
        if (*size == prefix_size)
            return effort->depth;
    return 0;
}

// Whether the latest `depth` positions with the same prefix are likely to add a rung, given the
// length of the top rung so far. If that is as long as the prefix, it has most likely come from the
// first of them. If it is far shorter, the shorter prefixes have shown that there are none.
SHARED_INLINE bool prefix_may_help(uint32_t prefix_size, uint32_t depth, uint32_t top_length) {
    uint32_t least = prefix_size <= 8 ? 0 : MIN(prefix_size / 3, 12U);
    return top_length >= least && (depth > 1 || top_length < prefix_size);
}

typedef enum {
    PRICES_GUESSED,
    PRICES_DISCOUNTED,
    PRICES_OF_LAST_PASS,
    PRICES_OF_BEST_TRIAL,
} price_source;

typedef struct {
    uint32_t extent;
    price_source source;
} parse_pass;

SHARED_INLINE uint32_t pass_count(const optimal_effort *effort) {
    uint32_t count = 0;
    while (effort->extents[count])
        count++;
    return 2U * effort->trials + count;
}

SHARED_INLINE parse_pass pass_of(const optimal_effort *effort, uint32_t index) {
    uint32_t all_trials = 2U * effort->trials;
    parse_pass pass = {TRIAL_EXTENT, PRICES_OF_LAST_PASS};
    if (index >= all_trials)
        pass.extent = effort->extents[index - all_trials];
    if (index == 0)
        pass.source = PRICES_GUESSED;
    else if (index == effort->trials)
        pass.source = PRICES_DISCOUNTED;
    else if (index == all_trials)
        pass.source = PRICES_OF_BEST_TRIAL;
    return pass;
}

// What a zone keeps from one pass to the next.
typedef struct {
    uint16_t guessed[PRICED_SYMBOLS], best[PRICED_SYMBOLS];
    uint32_t best_cost;
} price_history;

// Takes the cost of the last pass at its own prices, and says whether it is the cheapest so far.
// Only that of a trial matters.
SHARED_INLINE bool note_cost(price_history *history, price_source source, uint32_t cost) {
    history->best_cost = source == PRICES_GUESSED ? UINT32_MAX : MIN(history->best_cost, cost);
    return cost == history->best_cost;
}

// Takes a symbol's price from the counts of the last pass, and returns that for the next.
SHARED_INLINE uint16_t next_price(price_history *history, price_source source, bool is_cheapest,
                                  uint32_t symbol, uint32_t price) {
    if (source == PRICES_GUESSED)
        history->guessed[symbol] = (uint16_t)price;
    if (is_cheapest)
        history->best[symbol] = (uint16_t)price;
    if (source == PRICES_DISCOUNTED)
        return (uint16_t)(history->guessed[symbol] - (symbol >= PRICED_OFFSETS) * TRIAL_DISCOUNT);
    return source == PRICES_OF_BEST_TRIAL ? history->best[symbol] : (uint16_t)price;
}

SHARED_INLINE uint32_t optimal_window(const cost_model *model, uint32_t history_size,
                                      uint32_t plain_size) {
    return MIN(model->window, MAX(history_size, plain_size));
}

// The positions of one parse.
typedef struct {
    uint32_t origin, extent_end; // of the matches that it keeps
    uint32_t start, stop;        // of its path
    uint32_t reach;              // no match goes beyond
} parse_bounds;

SHARED_INLINE parse_bounds parse_bounds_of(uint32_t origin, uint32_t extent, uint32_t first,
                                           uint32_t size) {
    uint32_t margin = extent == SEGMENT_SIZE ? (uint32_t)PARSE_MARGIN : 0;
    parse_bounds bounds = {origin, MIN(origin + extent, size), origin - MIN(margin, origin - first),
                           MIN(origin + extent + margin, size),
                           MIN(origin + SEGMENT_SIZE + SEGMENT_OVERLAP, size)};
    return bounds;
}

// The prices of a pass, and those that the parse works out from them beforehand.
typedef struct {
    uint16_t symbols[PRICED_SYMBOLS];
    uint16_t lengths[LADDER_MAX_LENGTH + 1];
    // What one more literal adds to the price of a run. It wraps around where that is negative.
    uint32_t run_steps[LADDER_MAX_LENGTH + 1];
    // By the age of the offset: four after a match, and four after a literal. Each includes the
    // price of the empty run that follows the match.
    uint16_t kinds[2 * (NO_REPEAT + 1)];
    uint16_t empty_run;
} parse_prices;

SHARED_INLINE uint32_t run_step(const uint16_t *symbols, const cost_model *model, uint32_t run) {
    return run_price(model, symbols, run + 1) - run_price(model, symbols, run);
}

// Call it with each index up to LADDER_MAX_LENGTH.
SHARED_INLINE void derive_prices(parse_prices *prices, const cost_model *model, uint32_t min_length,
                                 uint32_t index) {
    const uint16_t *symbols = prices->symbols;
    uint32_t empty_run = run_price(model, symbols, 0);
    prices->lengths[index] =
        (uint16_t)number_price(symbols, length_number(model, index - MIN(index, min_length)));
    prices->run_steps[index] = run_step(symbols, model, index);
    if (index < COUNT_OF(prices->kinds))
        prices->kinds[index] =
            (uint16_t)(empty_run +
                       number_price(symbols, kind_number(model, index > NO_REPEAT, index % 4)));
    if (index == 0)
        prices->empty_run = (uint16_t)empty_run;
}

// The first of the longest lengths that are tried. None is among the shortest too.
SHARED_INLINE uint32_t first_long_length(uint32_t min_length, uint32_t longest) {
    return MAX(min_length + 2 * TRIED_LENGTHS, longest + 1) - TRIED_LENGTHS;
}

// A way to reach a position. Its cost includes the price of its run of literals so far.
typedef struct {
    uint32_t cost;
    repeat_offsets repeats;
    uint32_t length; // of the match that ends here, or 0
    uint32_t run;    // of the literals before that match, or before this position
} parse_state;

SHARED_INLINE parse_state state_after_match(const parse_state *from, uint32_t cost, uint32_t offset,
                                            uint32_t length) {
    parse_state next = {cost, repeats_after(from->repeats, offset), length,
                        from->length ? 0 : from->run};
    return next;
}

// Step 3, but for the price of the byte itself.
SHARED_INLINE parse_state state_after_literal(const parse_prices *prices, const cost_model *model,
                                              const parse_state *matched,
                                              const parse_state *literal) {
    uint32_t starting = matched->cost + prices->run_steps[0];
    uint32_t going_on = literal->cost + (LIKELY(literal->run <= LADDER_MAX_LENGTH)
                                             ? prices->run_steps[literal->run]
                                             : run_step(prices->symbols, model, literal->run));
    bool goes_on = going_on < starting;
    parse_state next = {MIN(starting, going_on), goes_on ? literal->repeats : matched->repeats, 0,
                        goes_on ? literal->run + 1 : 1};
    return next;
}

typedef struct {
    parse_state state; // at its end
    uint32_t end;      // 0 while there is no jump
    uint32_t due;      // the position from which it is taken
} parse_jump;

// `cost` is that of the path and the offset. In a format with a longest match, a jump is a whole
// number of those, since what is left is better parsed with what follows.
SHARED_INLINE void jump_offer(parse_jump *jump, const parse_prices *prices, const cost_model *model,
                              uint32_t min_length, const parse_state *from, uint32_t cost,
                              uint32_t offset, uint32_t length, uint32_t at, uint32_t patience) {
    if (model->longest && length >= model->longest) {
        uint32_t parts = length / model->longest;
        length = parts * model->longest;
        cost = from->cost + parts * (cost - from->cost + LONGEST_PRICE);
    } else {
        cost += number_price(prices->symbols, length_number(model, length - min_length));
    }
    int further = (int)(at + length - jump->end);
    if (jump->end && (int)(cost - jump->state.cost) >= further * JUMP_BYTE_PRICE)
        return;
    jump->due = jump->end ? jump->due : at + patience;
    jump->state = state_after_match(from, cost, offset, length);
    jump->end = at + length;
}

// Whether a match of the path is kept, and if so, how.
SHARED_INLINE bool parse_keeps(const parse_bounds *bounds, uint32_t min_length, uint32_t start,
                               uint32_t end, uint32_t offset, segment_match *kept) {
    kept->start = (uint16_t)(MAX(start, bounds->origin) - bounds->origin);
    kept->end = (uint16_t)(end - bounds->origin);
    kept->offset = offset;
    return start < bounds->extent_end && end >= bounds->origin + min_length;
}
