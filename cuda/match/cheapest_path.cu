// One pass of the optimal parse, as codecs/match/optimal.h defines it.
#include "cuda/match/search.cuh"

namespace match {
namespace {

constexpr uint32_t WARPS = 4;
constexpr uint32_t THREADS = WARPS * WARP;
constexpr uint32_t RING = LADDER_MAX_LENGTH + 1;
constexpr uint32_t PASSED_LITERALS_MIN = 3; // fewer are quicker one by one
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

// What the parse needs to know of a position, and that does not depend on the path.
struct alignas(16) Outlook {
    ladder matches;
    uint16_t offset_prices[LADDER_RUNGS];
    uint32_t rung_lengths; // of all but the last rung, in fields for rung_for()
    uint16_t byte_price, longest;
};

// One subtraction compares a length with each field, and borrows from its guard if it is greater.
constexpr uint32_t EACH_FIELD = 1 << 20 | 1 << 10 | 1, FIELD_GUARDS = EACH_FIELD << 8;

DEVICE_INLINE uint32_t rung_for(uint32_t rung_lengths, uint32_t length) {
    return count_bits(~(rung_lengths - length * EACH_FIELD) & FIELD_GUARDS);
}

struct WarpSpace {
    Arrival ring[RING]; // for the positions ahead
    Outlook row[WARP];
    parse_jump jump;
};

// The warp takes the positions in rows of up to 32. Before a row, each lane prepares one of them,
// and after it each writes one down. In between, all lanes hold the same states, and differ in the
// length that they try.
struct Walk {
    const Search &search;
    const optimal_effort &effort;
    const parse_prices &prices;
    WarpSpace &space;
    const uint8_t *in;
    const uint4 *ladders; // by position
    // For the way back, by position: the rung and the run of the state after a match. A jump's rung
    // has the greatest length, and its true length stands in place of the run before.
    uint32_t *step_rungs;
    uint16_t *step_runs;
    parse_bounds bounds;

    uint32_t at = bounds.start, row_end = 0;
    parse_state matched = {prices.empty_run, {}, 0, 0}, literal = {COST_UNREACHED, {}, 0, 0};
    int skip_price = 0; // so low while a jump is due that no position is skipped
    uint32_t known_offset = 0, known_end = 0;

    DEVICE_INLINE parse_state state_on(bool after_literal) const {
        return after_literal ? literal : matched;
    }

    DEVICE_INLINE void start_afresh() {
        __syncwarp();
#pragma unroll
        for (uint32_t i = 0; i < RING; i += WARP)
            space.ring[i + lane_id()].x = COST_UNREACHED;
        if (lane_id() == 0)
            space.jump = {};
        skip_price = effort.skip_price;
        __syncwarp();
    }

    // `cost` lacks the price of the length.
    DEVICE_INLINE void offer_jump(const parse_state &from, uint32_t cost, uint32_t offset) {
        parse_jump jump = space.jump;
        jump_offer(&jump, &prices, &search.costs, search.min_length, &from, cost, offset,
                   long_length_at(offset), at, effort.patience);
        __syncwarp();
        if (lane_id() == 0)
            space.jump = jump;
        __syncwarp();
        row_end = min(row_end, jump.due);
        skip_price = INT32_MIN;
    }

    DEVICE_INLINE void try_length(const parse_state &from, uint32_t cost, uint32_t offset,
                                  uint32_t length) {
        Arrival &target = space.ring[(at + length) % RING];
        cost += prices.lengths[length];
        if (cost < target.x)
            target = make_arrival(state_after_match(&from, cost, offset, length));
    }

    // Calls `attempt` with this lane's lengths, of which there are at most two, and then `jump` if
    // the match is that long.
    template <typename Attempt, typename Jump>
    DEVICE_INLINE void for_each_length(uint32_t longest, Attempt attempt, Jump jump) {
        static_assert(TRIED_LENGTHS == WARP,
                      "a lane has one of the shortest and one of the longest");
        if (search.min_length + lane_id() <= longest)
            attempt(search.min_length + lane_id());
        if (longest >= search.min_length + TRIED_LENGTHS) {
            uint32_t last = min(longest, LADDER_MAX_LENGTH - 1U);
            uint32_t length = first_long_length(search.min_length, last) + lane_id();
            if (length <= last)
                attempt(length);
            if (longest == LADDER_MAX_LENGTH)
                jump();
        }
        __syncwarp();
    }

    // Inside a long match the same offsets are asked for again and again. So each lane remembers
    // where the match at one offset ends, which saves waiting for memory.
    DEVICE_INLINE uint32_t long_length_at(uint32_t offset) {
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

    DEVICE_INLINE uint32_t length_at(uint32_t offset) {
        static_assert(WARP <= CODEC_READ_SLACK, "it reads past the block");
        uint32_t mine = at + lane_id(), unequal = lanes_where(in[mine] != in[mine - offset]);
        return unequal ? min(lowest_bit(unequal), bounds.reach - at)
                       : min(long_length_at(offset), uint32_t{LADDER_MAX_LENGTH});
    }

    // Step 1. First four lanes for each repeat offset of each state compare the byte before this
    // position and the three from it on. Then the first of the four says whether it is tried.
    DEVICE_INLINE void try_repeats(uint32_t best) {
        constexpr uint32_t AFTER_LITERAL = 0xFFFF0000, TRIED = 0x01110110;
        bool side = lane_id() >= WARP / 2;
        uint32_t age = lane_id() / 4 % 4, mine = at - 1 + lane_id() % 4;
        parse_state state = state_on(side);
        uint32_t own = state.cost < best + STATE_MARGIN ? repeat_at(state.repeats, age) : 0;
        uint32_t equal = lanes_where(own > 0 && in[mine] == in[mine - own]);
        uint32_t rest = equal >> 1 & equal >> 2 & equal >> search.min_length;
        for (rest &= ~(equal & AFTER_LITERAL) & TRIED; rest; rest &= rest - 1) {
            uint32_t chosen = lowest_bit(rest), offset = from_lane(own, chosen);
            parse_state from = state_on(chosen >= WARP / 2);
            uint32_t cost = from.cost + prices.kinds[chosen / 4];
            for_each_length(
                length_at(offset), [&](uint32_t length) { try_length(from, cost, offset, length); },
                [&] { offer_jump(from, cost, offset); });
        }
    }

    // Step 2. Each lane picks the rung for its length.
    DEVICE_INLINE void try_ladder(const Outlook &here) {
        uint32_t after_match = matched.cost + prices.kinds[NO_REPEAT];
        uint32_t after_literal = literal.cost + prices.kinds[4 + NO_REPEAT];
        parse_state from = state_on(after_literal < after_match);
        uint32_t cost = min(after_literal, after_match);
        for_each_length(
            here.longest,
            [&](uint32_t length) {
                uint32_t rung = rung_for(here.rung_lengths, length);
                try_length(from, cost + here.offset_prices[rung],
                           rung_offset(here.matches.rungs[rung]), length);
            },
            [&] {
                uint32_t top = rung_for(here.rung_lengths, LADDER_MAX_LENGTH);
                offer_jump(from, cost + here.offset_prices[top],
                           rung_offset(here.matches.rungs[top]));
            });
    }

    // Goes on to the next position.
    DEVICE_INLINE void step(const Outlook &here) {
        Arrival &next = space.ring[(at + 1) % RING];
        uint32_t best = min(matched.cost, literal.cost);
        if (static_cast<int>(next.x - best) >= skip_price) {
            if (search.costs.repeats != REPEATS_NONE)
                try_repeats(best);
            if (here.longest > 0)
                try_ladder(here);
        }
        literal = state_after_literal(&prices, &search.costs, &matched, &literal);
        literal.cost += here.byte_price;
        matched = state_of(next); // no match is so short that it was offered just now
        at++;
        __syncwarp();
        if (lane_id() == 0)
            next.x = COST_UNREACHED;
    }

    // A bit for each of the next 32 positions at which two bytes match at this offset.
    DEVICE_INLINE uint32_t pairs_at(uint32_t offset) const {
        uint32_t mine = at + lane_id(), equal = lanes_where(in[mine] == in[mine - offset]);
        return offset ? equal & (equal >> 1 | 1U << (WARP - 1)) : 0;
    }

    // Call it where no match has arrived. Until one starts or arrives, step() would only add
    // literals, so this adds them all at once. `laddered` has a bit for each position from here on
    // that has a ladder. Returns how far it got.
    DEVICE_INLINE uint32_t pass_literals(const Outlook *here, uint32_t laddered) {
        uint32_t busy = laddered |
                        lanes_where(space.ring[(at + 1 + lane_id()) % RING].x != COST_UNREACHED) |
                        pairs_at(literal.repeats.first) | pairs_at(literal.repeats.second) |
                        pairs_at(literal.repeats.third);
        uint32_t count = min(lowest_bit(busy), row_end - at);
        literal.cost += warp_sum(lane_id() < count ? here[lane_id()].byte_price : 0) +
                        run_price(&search.costs, prices.symbols, literal.run + count) -
                        run_price(&search.costs, prices.symbols, literal.run);
        literal.run += count;
        at += count;
        __syncwarp();
        return count;
    }

    DEVICE_INLINE Outlook outlook_at(uint32_t position) const {
        uint4 rungs = __ldcs(ladders + position);
        Outlook here = {{{rungs.x, rungs.y, rungs.z, rungs.w}}, {}, FIELD_GUARDS};
#pragma unroll
        for (uint32_t i = 0; i < LADDER_RUNGS; i++) {
            uint32_t rung = here.matches.rungs[i];
            here.offset_prices[i] = static_cast<uint16_t>(
                number_price(prices.symbols, offset_number(&search.costs, rung_offset(rung))));
            if (i + 1 < LADDER_RUNGS)
                here.rung_lengths |= (rung == RUNG_EMPTY ? LADDER_MAX_LENGTH : rung_length(rung))
                                     << 10 * i;
        }
        here.byte_price = prices.symbols[PRICED_LITERALS + in[position]];
        here.longest = static_cast<uint16_t>(
            min(rung_length(ladder_top(&here.matches)), bounds.reach - position));
        return here;
    }

    DEVICE_INLINE void walk_row() {
        uint32_t mine = at + lane_id(), rung = 0, run = 0;
        row_end = min(min(at + WARP, bounds.stop), space.jump.end ? space.jump.due : UINT32_MAX);
        space.row[lane_id()] = outlook_at(min(mine, bounds.stop - 1));
        prefetch(ladders + min(mine + WARP, bounds.stop - 1));
        __syncwarp();
        uint32_t laddered = lanes_where(space.row[lane_id()].longest > 0);
        const Outlook *here = space.row;
        do {
            if (matched.cost == COST_UNREACHED) {
                uint32_t ahead = laddered >> (here - space.row);
                if (ahead % (1U << PASSED_LITERALS_MIN) == 0)
                    here += pass_literals(here, ahead);
                if (at == row_end)
                    break;
            }
            if (at == mine) {
                rung = matched.repeats.first << 8 | matched.length;
                run = matched.run;
            }
            step(*here++);
        } while (at < row_end);
        if (mine < at) {
            step_rungs[mine] = rung;
            step_runs[mine] = static_cast<uint16_t>(run);
        }
    }

    DEVICE_INLINE void take_jump() {
        at = space.jump.end;
        matched = space.jump.state;
        literal.cost = COST_UNREACHED;
        if (at < bounds.stop) {
            if (lane_id() == 0)
                step_runs[at - 1] = static_cast<uint16_t>(matched.length);
            matched.length = LADDER_MAX_LENGTH;
        }
        start_afresh();
    }

    DEVICE_INLINE void walk_forwards() {
        start_afresh();
        while (at < bounds.stop) {
            walk_row();
            if (space.jump.end && at >= min(space.jump.due, bounds.stop))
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
    find_paths(const __grid_constant__ Search search, uint32_t passes_left) {
    __shared__ WarpSpace spaces[WARPS];
    __shared__ parse_prices prices;
    uint32_t units = DIVIDE_UP(search.band_segments, WARPS), block = blockIdx.x / units;
    uint32_t nth = blockIdx.x % units * WARPS, size = search.plain_size(block);
    uint32_t origin = search.band_start(block) + nth * SEGMENT_SIZE;
    if (!search.is_searched(block) || origin >= size)
        return;
    const Zone &zone = search.zone_at(block, origin);
    uint32_t extent = search.pass_for(zone, passes_left).extent;
    if (extent == 0)
        return;
    for (uint32_t i = threadIdx.x; i < sizeof prices / sizeof(uint32_t); i += THREADS)
        reinterpret_cast<uint32_t *>(&prices)[i] =
            reinterpret_cast<const uint32_t *>(&zone.prices)[i];
    __syncthreads();
    nth += warp_in_block();
    origin += warp_in_block() * SEGMENT_SIZE;
    if (origin >= size)
        return;
    parse_bounds bounds = parse_bounds_of(origin, extent, search.history(block), size);
    size_t steps = (size_t{block} * search.band_segments + nth) * PARSE_POSITIONS;
    // The compiler would work out a constant address in shared memory again at each use.
    const parse_prices &kept_prices = (&prices)[from_lane(0, 0)];
    Walk walk = {search,
                 search.effort_of(zone),
                 kept_prices,
                 spaces[warp_in_block()],
                 search.plain(block),
                 search.ladders_of(block),
                 search.step_rungs + steps - bounds.start,
                 search.step_runs + steps - bounds.start,
                 bounds};
    walk.walk_forwards();
    Segment kept = walk.walk_back(search.matches(block, origin / SEGMENT_SIZE));
    if (lane_id() == 0)
        search.segments_of(block)[origin / SEGMENT_SIZE] = kept;
}

} // namespace

void find_cheapest_paths(const Search &search, uint32_t passes_left, cudaStream_t stream) {
    find_paths<<<search.blocks.count * DIVIDE_UP(search.band_segments, WARPS), THREADS, 0,
                 stream>>>(search, passes_left);
}

} // namespace match
