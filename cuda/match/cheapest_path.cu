// One pass of the optimal parse, as codecs/match/optimal.h defines it.
#include "cuda/match/search.cuh"

namespace match {
namespace {

constexpr uint32_t WARPS = 4;
constexpr uint32_t THREADS = WARPS * WARP;
constexpr uint32_t RING = LADDER_MAX_LENGTH + 1;
static_assert(ZONE_SEGMENTS % WARPS == 0, "the warps of a thread block share their prices");

// The cheapest match that ends at a position: its cost, its rung, and its other two repeat offsets,
// each above a byte of the run before it.
using Arrival = uint4;

DEVICE_INLINE Arrival make_arrival(const parse_state &state) {
    return {state.cost, state.repeats.first << 8 | state.length,
            __byte_perm(state.repeats.second, state.run, 0x2104),
            __byte_perm(state.repeats.third, state.run, 0x2105)};
}

DEVICE_INLINE parse_state state_of(Arrival arrival) {
    return {arrival.x,
            {arrival.y >> 8, arrival.z >> 8, arrival.w >> 8},
            arrival.y & 0xFF,
            __byte_perm(arrival.z, arrival.w, 0x40) & 0xFFFF};
}

struct Workspace {
    Arrival rings[WARPS][RING]; // for the positions ahead of each warp
    parse_prices prices;
    uint32_t totals[PRICED_ALPHABETS];
};

DEVICE_INLINE void set_prices(const Search &search, uint32_t block, uint32_t first, uint32_t end,
                              Workspace &space) {
    auto *sums = reinterpret_cast<uint32_t *>(space.rings);
    if (threadIdx.x < PRICED_ALPHABETS)
        space.totals[threadIdx.x] = 0;
    __syncthreads();
    for (uint32_t symbol = threadIdx.x; symbol < PRICED_SYMBOLS; symbol += THREADS) {
        uint32_t sum = 0;
#pragma unroll 8
        for (uint32_t segment = first; segment < end; segment++)
            sum += search.counts_of(block, segment)[symbol];
        sums[symbol] = sum;
        sum = warp_sum(sum);
        if (lane_id() == 0)
            atomicAdd(&space.totals[alphabet_of(symbol)], sum);
    }
    __syncthreads();
    for (uint32_t symbol = threadIdx.x; symbol < PRICED_SYMBOLS; symbol += THREADS)
        space.prices.symbols[symbol] =
            static_cast<uint16_t>(symbol_price(&search.costs, symbol, sums[symbol], space.totals));
    __syncthreads();
    for (uint32_t index = threadIdx.x; index <= LADDER_MAX_LENGTH; index += THREADS)
        derive_prices(&space.prices, &search.costs, search.min_length, index);
    __syncthreads();
}

// All lanes hold the same states. They differ in the length that they try.
struct Walk {
    const Search &search;
    const parse_prices &prices;
    Arrival *ring;
    const uint8_t *in;
    const uint4 *ladders; // by position
    // For the way back, by position: the rung and the run of the state after a match. A jump's rung
    // has the greatest length, and its true length stands in place of the run before.
    uint32_t *step_rungs;
    uint16_t *step_runs;
    parse_bounds bounds;

    uint32_t at = bounds.start;
    parse_state matched = {prices.empty_run, {}, 0, 0}, literal = {COST_UNREACHED, {}, 0, 0};
    parse_jump jump = {};
    uint32_t known_offset = 0, known_end = 0;

    DEVICE_INLINE parse_state state_on(bool after_literal) const {
        return after_literal ? literal : matched;
    }

    DEVICE_INLINE void clear_ring() {
        __syncwarp();
#pragma unroll
        for (uint32_t i = 0; i < RING; i += WARP)
            ring[i + lane_id()].x = COST_UNREACHED;
        __syncwarp();
    }

    // `cost` lacks the price of the length.
    DEVICE_INLINE void offer_jump(const parse_state &from, uint32_t cost, uint32_t offset) {
        jump_offer(&jump, &prices, &search.costs, search.min_length, &from, cost, offset,
                   length_at(offset), at, search.optimal.patience);
    }

    DEVICE_INLINE void try_length(const parse_state &from, uint32_t cost, uint32_t offset,
                                  uint32_t length) {
        Arrival &target = ring[(at + length) % RING];
        cost += prices.lengths[length];
        if (cost < target.x)
            target = make_arrival(state_after_match(&from, cost, offset, length));
    }

    // Calls `attempt` with this lane's lengths, of which there are at most two.
    template <typename Attempt>
    DEVICE_INLINE void for_each_length(uint32_t longest, Attempt attempt) {
        static_assert(TRIED_LENGTHS == WARP,
                      "a lane has one of the shortest and one of the longest");
        longest = min(longest, LADDER_MAX_LENGTH - 1U);
        if (search.min_length + lane_id() <= longest)
            attempt(search.min_length + lane_id());
        if (longest >= search.min_length + TRIED_LENGTHS) {
            uint32_t length = first_long_length(search.min_length, longest) + lane_id();
            if (length <= longest)
                attempt(length);
        }
        __syncwarp();
    }

    // Inside a long match the same offsets are asked for again and again. So each lane remembers
    // where the match at one offset ends, which saves waiting for memory.
    DEVICE_INLINE uint32_t length_at(uint32_t offset) {
        uint32_t known = warp_max(known_offset == offset ? known_end : 0);
        if (known > at)
            return known - at;
        uint32_t length = warp_match_length(in, at, offset, bounds.reach);
        if (lane_id() == offset * 0x9E3779B1U >> 27) {
            known_offset = offset;
            known_end = at + length;
        }
        return length;
    }

    // Step 1. First a lane for each repeat offset of each state compares two bytes.
    DEVICE_INLINE void try_repeats(uint32_t best, uint32_t most) {
        uint32_t side = lane_id() / 4 % 2, age = lane_id() % 4;
        uint32_t own = side ? repeat_at(literal.repeats, age) : repeat_at(matched.repeats, age);
        uint32_t cost = side ? literal.cost : matched.cost;
        own = cost < best + STATE_MARGIN ? own : 0;
        uint32_t before = at - (own > 0 ? side : 0);
        bool agrees = (in[at] == in[at - own]) & (in[at + 1] == in[at + 1 - own]) & (own > 0) &
                      (!side | (in[before] != in[before - own]));
        constexpr uint32_t TRIED = 0x76; // the lanes of the ages that each side tries
        for (uint32_t rest = lanes_where(agrees) & TRIED; rest; rest &= rest - 1) {
            uint32_t chosen = lowest_bit(rest), offset = from_lane(own, chosen);
            uint32_t longest = min(length_at(offset), most);
            parse_state from = state_on(chosen / 4);
            uint32_t base = from.cost + prices.kinds[chosen];
            if (longest == LADDER_MAX_LENGTH)
                offer_jump(from, base, offset);
            for_each_length(longest,
                            [&](uint32_t length) { try_length(from, base, offset, length); });
        }
    }

    // Step 2. Each lane picks the rung for its length.
    DEVICE_INLINE void try_ladder(uint4 rungs, uint32_t most) {
        uint32_t after_match = matched.cost + prices.kinds[NO_REPEAT];
        uint32_t after_literal = literal.cost + prices.kinds[4 + NO_REPEAT];
        parse_state from = state_on(after_literal < after_match);
        auto cost_of = [&](uint32_t offset) {
            return min(after_literal, after_match) +
                   number_price(prices.symbols, offset_number(&search.costs, offset));
        };
        ladder matches = {{rungs.x, rungs.y, rungs.z, rungs.w}};
        uint32_t top = ladder_top(&matches), longest = min(rung_length(top), most);
        if (longest == LADDER_MAX_LENGTH)
            offer_jump(from, cost_of(rung_offset(top)), rung_offset(top));
        for_each_length(longest, [&](uint32_t length) {
            uint32_t rung = length <= rung_length(rungs.z) ? rungs.z : top;
            rung = length <= rung_length(rungs.y) ? rungs.y : rung;
            rung = length <= rung_length(rungs.x) ? rungs.x : rung;
            try_length(from, cost_of(rung_offset(rung)), rung_offset(rung), length);
        });
    }

    DEVICE_INLINE void try_matches(uint4 rungs) {
        uint32_t best = min(matched.cost, literal.cost);
        if (static_cast<int>(ring[(at + 1) % RING].x - best) < search.optimal.skip_price &&
            !jump.end)
            return;
        uint32_t most = min(bounds.reach - at, uint32_t{LADDER_MAX_LENGTH});
        if (search.costs.repeats != REPEATS_NONE)
            try_repeats(best, most);
        if (rungs.x != RUNG_EMPTY)
            try_ladder(rungs, most);
    }

    DEVICE_INLINE void note_step(uint32_t length) const {
        if (lane_id() == 0 && at < bounds.stop) {
            step_rungs[at] = matched.repeats.first << 8 | length;
            step_runs[at] = static_cast<uint16_t>(matched.run);
        }
    }

    DEVICE_INLINE void take_jump() {
        at = jump.end;
        jump.end = 0;
        matched = jump.state;
        literal.cost = COST_UNREACHED;
        note_step(LADDER_MAX_LENGTH);
        if (lane_id() == 0 && at < bounds.stop)
            step_runs[at - 1] = static_cast<uint16_t>(matched.length);
        clear_ring();
    }

    DEVICE_INLINE void walk_forwards() {
        clear_ring();
        while (at < bounds.stop) {
            uint4 rungs = __ldg(ladders + at);
            if (at % 8 == 0)
                prefetch(ladders + min(at + 16, bounds.stop - 1));
            uint32_t byte_price = prices.symbols[PRICED_LITERALS + in[at]];
            try_matches(rungs);
            literal = state_after_literal(&prices, &search.costs, &matched, &literal);
            literal.cost += byte_price;
            Arrival &next = ring[++at % RING];
            matched = state_of(next);
            __syncwarp();
            if (matched.cost != COST_UNREACHED) {
                if (lane_id() == 0)
                    next.x = COST_UNREACHED;
                note_step(matched.length);
            }
            __syncwarp();
            if (jump.end && at >= min(jump.due, bounds.stop))
                take_jump();
        }
    }

    // Leaves the kept matches at the end of their room.
    DEVICE_INLINE Segment walk_back(uint2 *matches) {
        __syncwarp();
        Segment kept = {SEGMENT_MAX_MATCHES, bounds.extent_end, SEGMENT_MAX_MATCHES, 0};
        parse_state last = state_on(literal.cost < matched.cost);
        for (uint32_t offset = last.repeats.first, length = last.length, run = last.run;;) {
            segment_match found;
            if (length &&
                parse_keeps(&bounds, search.min_length, at - length, at, offset, &found)) {
                kept.end = max(kept.end, at);
                kept.first_kept--;
                if (lane_id() == 0)
                    matches[kept.first_kept] = pack_match(found.start, found.end, offset);
            }
            at -= length + run;
            if (at <= bounds.start)
                return kept;
            uint32_t rung = step_rungs[at];
            offset = rung_offset(rung);
            run = step_runs[at];
            length = rung_length(rung) == LADDER_MAX_LENGTH ? step_runs[at - 1] : rung_length(rung);
        }
    }
};

// A warp for each segment. It takes the positions in order, with a lane for each length of a match.
__global__ void __launch_bounds__(THREADS, 8)
    find_paths(const __grid_constant__ Search search, uint32_t extent) {
    __shared__ Workspace space;
    uint32_t units = DIVIDE_UP(search.band_segments, WARPS), block = blockIdx.x / units;
    uint32_t history = search.history(block), size = search.plain_size(block);
    uint32_t skipped = search.band_start(block) / SEGMENT_SIZE,
             count = DIVIDE_UP(size, SEGMENT_SIZE);
    uint32_t nth = blockIdx.x % units * WARPS;
    if (!search.is_searched(block) || skipped + nth >= count)
        return;
    uint32_t zone = skipped + nth / ZONE_SEGMENTS * ZONE_SEGMENTS;
    set_prices(search, block, zone, min(zone + ZONE_SEGMENTS, count), space);
    uint32_t segment = skipped + nth + warp_in_block();
    if (segment >= count)
        return;
    parse_bounds bounds = parse_bounds_of(segment * SEGMENT_SIZE, extent, history, size);
    size_t steps = (size_t{block} * search.band_segments + segment - skipped) * PARSE_POSITIONS;
    Walk walk = {search,
                 space.prices,
                 space.rings[warp_in_block()],
                 search.plain(block),
                 search.ladders_of(block),
                 search.step_rungs + steps - bounds.start,
                 search.step_runs + steps - bounds.start,
                 bounds};
    walk.walk_forwards();
    Segment kept = walk.walk_back(search.matches(block, segment));
    if (lane_id() == 0)
        search.segments_of(block)[segment] = kept;
}

} // namespace

void find_cheapest_paths(const Search &search, uint32_t extent, cudaStream_t stream) {
    find_paths<<<search.blocks.count * DIVIDE_UP(search.band_segments, WARPS), THREADS, 0,
                 stream>>>(search, extent);
}

} // namespace match
