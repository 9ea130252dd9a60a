// Finds the cheapest path through an extent, as codecs/match/optimal.h defines it.
#include "codecs/match/cheapest_path.h"

#include "codecs/match/spans.h"

// Costs stay below 2^31 even when doubled, and vector units compare signed numbers best.
typedef int32_t lanes
    __attribute__((vector_size(PATH_LANES * sizeof(int32_t)), aligned(4), may_alias));

typedef struct {
    path_search *search;
    const uint8_t *plain;
    parse_bounds bounds;
    uint32_t at;
    parse_state *states; // of this position: after a match, and after a literal
    parse_jump jump;
} walk;

void path_set_prices(path_search *search) {
    memset(search->length_prices, 0, sizeof search->length_prices);
    for (uint32_t index = 0; index <= LADDER_MAX_LENGTH; index++) {
        derive_prices(&search->prices, &search->model, search->min_length, index);
        search->length_prices[index] = 2U * search->prices.lengths[index];
    }
}

static void offer_jump(walk *self, uint32_t side, uint32_t cost, uint32_t offset, bool wide) {
    const path_search *search = self->search;
    const uint8_t *here = self->plain + self->at;
    uint32_t length = common_length(here, here - offset, self->bounds.reach - self->at, wide);
    jump_offer(&self->jump, &search->prices, &search->model, search->min_length,
               &self->states[side], cost, offset, length, self->at, search->effort->patience);
}

// Tries one offset at the lengths from `shortest` to `longest`. `cost` lacks the length's price.
ALWAYS_INLINE void try_range(walk *self, uint32_t side, uint32_t cost, uint32_t offset,
                             uint32_t shortest, uint32_t longest) {
    path_search *search = self->search;
    size_t here = self->at - self->bounds.start;
    for (uint32_t length = shortest; length <= longest; length += PATH_LANES) {
        lanes *costs = (lanes *)&search->costs[here + length];
        lanes *arrivals = (lanes *)&search->arrivals[here + length];
        lanes lengths = (lanes){0, 1, 2, 3, 4, 5, 6, 7} + (int32_t)length;
        lanes offered = *(lanes *)&search->length_prices[length] + (int32_t)(2 * cost + side);
        lanes wins = ((offered | 1) < *costs) & (lengths <= (int32_t)longest);
        *costs = (offered & wins) | (*costs & ~wins);
        *arrivals = ((lengths | (int32_t)(offset << 8)) & wins) | (*arrivals & ~wins);
    }
}

// The same, without the middle lengths of an option whose greatest is `top`, and with its jump.
ALWAYS_INLINE void try_lengths(walk *self, uint32_t side, uint32_t cost, uint32_t offset,
                               uint32_t shortest, uint32_t longest, uint32_t top, bool wide) {
    uint32_t min_length = self->search->min_length;
    try_range(self, side, cost, offset, shortest, MIN(longest, min_length + TRIED_LENGTHS - 1));
    if (LIKELY(longest < min_length + TRIED_LENGTHS))
        return;
    if (longest == LADDER_MAX_LENGTH)
        offer_jump(self, side, cost, offset, wide);
    uint32_t first = first_long_length(min_length, MIN(top, LADDER_MAX_LENGTH - 1U));
    try_range(self, side, cost, offset, MAX(shortest, first), MIN(longest, LADDER_MAX_LENGTH - 1U));
}

// Step 1, for one state.
ALWAYS_INLINE void try_repeats(walk *self, uint32_t side, uint32_t most, bool wide) {
    const path_search *search = self->search;
    const parse_state *state = &self->states[side];
    const uint8_t *here = self->plain + self->at;
#pragma GCC unroll 3
    for (uint32_t age = !side; age < REPEAT_COUNT; age++) {
        uint32_t offset = repeat_at(state->repeats, age);
        if (LIKELY(load16(here) != load16(here - offset)) || offset == 0 ||
            (side && here[-1] == (here - offset)[-1]))
            continue;
        uint32_t longest = common_length(here, here - offset, most, wide);
        try_lengths(self, side, state->cost + search->prices.kinds[4 * side + age], offset,
                    search->min_length, longest, longest, wide);
    }
}

// Step 2.
ALWAYS_INLINE void try_ladder(walk *self, uint32_t most, bool wide) {
    const path_search *search = self->search;
    const ladder *matches = &search->finder->ladders[self->at - search->finder->first];
    uint32_t matched = self->states[0].cost + search->prices.kinds[NO_REPEAT];
    uint32_t literal = self->states[1].cost + search->prices.kinds[4 + NO_REPEAT];
    uint32_t shortest = search->min_length, top = MIN(rung_length(ladder_top(matches)), most);
    for (size_t i = 0; i < LADDER_RUNGS && matches->rungs[i] != RUNG_EMPTY && shortest <= most;
         i++) {
        uint32_t offset = rung_offset(matches->rungs[i]);
        uint32_t longest = MIN(rung_length(matches->rungs[i]), most);
        uint32_t price =
            number_price(search->prices.symbols, offset_number(&search->model, offset));
        try_lengths(self, literal < matched, MIN(literal, matched) + price, offset, shortest,
                    longest, top, wide);
        shortest = longest + 1;
    }
}

ALWAYS_INLINE parse_state state_by_match(const walk *self) {
    const path_search *search = self->search;
    size_t here = self->at - self->bounds.start;
    uint32_t cost = search->costs[here], arrival = search->arrivals[here];
    if (cost / 2 == COST_UNREACHED)
        return (parse_state){.cost = COST_UNREACHED};
    const parse_state *from =
        search->states[(self->at - rung_length(arrival)) % COUNT_OF(search->states)];
    return state_after_match(&from[cost % 2], cost / 2, rung_offset(arrival), rung_length(arrival));
}

static void forget_arrivals(path_search *search, size_t first, size_t end) {
    for (size_t i = first; i < MIN(end, (size_t)PATH_ROOM); i++)
        search->costs[i] = 2 * COST_UNREACHED;
}

ALWAYS_INLINE void try_matches(walk *self, bool wide) {
    const path_search *search = self->search;
    uint32_t best = MIN(self->states[0].cost, self->states[1].cost);
    uint32_t next_cost = search->costs[self->at + 1 - self->bounds.start] / 2;
    if ((int)(next_cost - best) < search->effort->skip_price && !self->jump.end)
        return;
    uint32_t most = MIN((uint32_t)LADDER_MAX_LENGTH, self->bounds.reach - self->at);
#pragma GCC unroll 2
    for (uint32_t side = 0; side < 2; side++)
        if (self->states[side].cost < best + STATE_MARGIN && search->model.repeats != REPEATS_NONE)
            try_repeats(self, side, most, wide);
    try_ladder(self, most, wide);
}

// Goes through the positions, and returns the cheaper state of the last.
ALWAYS_INLINE parse_state walk_forwards(walk *self, bool wide) {
    path_search *search = self->search;
    parse_bounds bounds = self->bounds;
    forget_arrivals(search, 0, bounds.stop - bounds.start + LADDER_MAX_LENGTH + PATH_LANES);
    parse_state matched = {.cost = search->prices.empty_run}, literal = {.cost = COST_UNREACHED};
    while (self->at < bounds.stop) {
        size_t here = self->at - bounds.start;
        search->steps[here].offset = matched.repeats.first;
        search->steps[here].length = (uint16_t)matched.length;
        search->steps[here].run = (uint16_t)matched.run;
        self->states = search->states[self->at % COUNT_OF(search->states)];
        self->states[0] = matched;
        self->states[1] = literal;
        try_matches(self, wide);
        literal = state_after_literal(&search->prices, &search->model, &matched, &literal);
        literal.cost += search->prices.symbols[PRICED_LITERALS + self->plain[self->at++]];
        matched = state_by_match(self);
        if (UNLIKELY(self->jump.end) && self->at >= MIN(self->jump.due, bounds.stop)) {
            forget_arrivals(search, self->jump.end - bounds.start, here + LADDER_MAX_LENGTH + 1);
            matched = self->jump.state;
            literal.cost = COST_UNREACHED;
            self->at = self->jump.end;
            self->jump.end = 0;
        }
    }
    return literal.cost < matched.cost ? literal : matched;
}

#ifdef __x86_64__
TARGET_AVX2 __attribute__((flatten)) static parse_state walk_forwards_avx2(walk *self) {
    return walk_forwards(self, true);
}
#endif

segment_match *path_find(path_search *search, parse_bounds bounds, segment_match *end) {
    walk self = {
        .search = search, .plain = search->finder->plain, .bounds = bounds, .at = bounds.start};
    parse_state last = IF_WIDE(cpu_best_tier() >= CPU_AVX2, walk_forwards_avx2(&self),
                               walk_forwards(&self, false));
    uint32_t offset = last.repeats.first, length = last.length, run = last.run;
    for (uint32_t at = self.at; at > bounds.start;) {
        segment_match kept;
        if (length && parse_keeps(&bounds, search->min_length, at - length, at, offset, &kept))
            *--end = kept;
        at -= length + run;
        offset = search->steps[at - bounds.start].offset;
        length = search->steps[at - bounds.start].length;
        run = search->steps[at - bounds.start].run;
    }
    return end;
}
