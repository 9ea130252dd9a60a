// Runs the passes of the optimal parse: counts their symbols, and sets their prices.
#include <algorithm>

#include "cuda/match/repeats.cuh"
#include "cuda/match/search.cuh"

namespace match {
namespace {

constexpr uint32_t WARPS = 4;

// Each lane has a run. Short ones are counted side by side, and the warp shares each longer one.
DEVICE_INLINE void count_literals(const uint8_t *in, uint32_t from, uint32_t run,
                                  uint32_t *counts) {
    constexpr uint32_t SHORT_RUN = 8;
    for (uint32_t i = 0; run <= SHORT_RUN && i < run; i++)
        atomicAdd(&counts[PRICED_LITERALS + in[from + i]], 1);
    for (uint32_t rest = lanes_where(run > SHORT_RUN); rest; rest &= rest - 1) {
        uint32_t first = from_lane(from, lowest_bit(rest)),
                 end = first + from_lane(run, lowest_bit(rest));
#pragma unroll 4
        for (uint32_t at = first + lane_id(); at < end; at += WARP)
            atomicAdd(&counts[PRICED_LITERALS + in[at]], 1);
    }
}

// A warp for each segment of the band, and a lane for each of 32 matches at a time. Before the
// first pass it counts that pass's extent as literals, and gives every segment no matches, those of
// the history too.
__global__ void count_symbols(const __grid_constant__ Search search, uint32_t passes_left,
                              bool is_parsed) {
    __shared__ uint32_t all_counts[WARPS][PRICED_SYMBOLS];
    uint32_t block = warp_in_grid() / search.segments, number = warp_in_grid() % search.segments;
    uint32_t covered = number * SEGMENT_SIZE, *counts = all_counts[warp_in_block()];
    if (block >= search.blocks.count || !search.is_searched(block) ||
        covered >= search.plain_size(block))
        return;
    if (covered >= search.history(block) &&
        covered - search.band_start(block) >= search.band_segments * SEGMENT_SIZE)
        return;
    if (!is_parsed && lane_id() == 0)
        search.segments_of(block)[number] = {0, covered + SEGMENT_SIZE, 0, 0};
    if (covered < search.history(block))
        return;
    const Zone &zone = search.zone_at(block, covered);
    uint32_t extent = is_parsed ? search.pass_for(zone, passes_left).extent
                                : pass_of(&search.effort_of(zone), 0).extent;
    if (extent == 0)
        return;
    for (uint32_t symbol = lane_id(); symbol < PRICED_SYMBOLS; symbol += WARP)
        counts[symbol] = 0;
    __syncwarp();
    const uint8_t *in = search.plain(block);
    uint32_t end = min(covered + extent, search.plain_size(block));
    repeat_offsets repeats = {};
    for_each_match(
        search, block, {number, number + is_parsed, 0, 0, 0, 0}, [&](Match next, uint32_t count) {
            Literals before = literals_before(next, count, covered);
            sequence_symbols symbols =
                symbols_of(&search.costs, pass_repeats(repeats, next.offset, count), before.count,
                           next.end - next.start - search.min_length, next.offset);
#pragma unroll
            for (uint32_t i = 0; i < COUNT_OF(symbols.symbols); i++)
                if (lane_id() < count && i < symbols.count)
                    atomicAdd(&counts[symbols.symbols[i]], 1);
            count_literals(in, before.start, before.count, counts);
        });
    count_literals(in, covered, lane_id() == 0 ? end - min(covered, end) : 0, counts);
    __syncwarp();
    for (uint32_t symbol = lane_id(); symbol < PRICED_SYMBOLS; symbol += WARP)
        search.counts_of(block, number)[symbol] = static_cast<uint16_t>(counts[symbol]);
}

DEVICE_INLINE void add_from_warp(uint32_t &total, uint32_t value) {
    value = warp_sum(value);
    if (lane_id() == 0)
        atomicAdd(&total, value);
}

// A thread block for each zone of the band, and a thread for each symbol.
__global__ void __launch_bounds__(PRICED_SYMBOLS)
    set_prices(const __grid_constant__ Search search, uint32_t passes_left) {
    __shared__ uint32_t totals[PRICED_ALPHABETS], cost;
    __shared__ bool is_cheapest;
    uint32_t zones = DIVIDE_UP(search.band_segments, ZONE_SEGMENTS), block = blockIdx.x / zones;
    uint32_t origin = search.band_start(block) + blockIdx.x % zones * ZONE_SIZE;
    uint32_t end = min(origin + ZONE_SIZE, search.plain_size(block)), symbol = threadIdx.x;
    if (!search.is_searched(block) || origin >= end)
        return;
    Zone &zone = search.zone_at(block, origin);
    parse_pass pass = search.pass_for(zone, passes_left);
    if (pass.extent == 0)
        return;
    if (symbol < PRICED_ALPHABETS)
        totals[symbol] = 0;
    if (symbol == 0)
        cost = 0;
    __syncthreads();
    uint32_t count = 0;
#pragma unroll 8
    for (uint32_t at = origin; at < end; at += SEGMENT_SIZE)
        count += search.counts_of(block, at / SEGMENT_SIZE)[symbol];
    add_from_warp(totals[alphabet_of(symbol)], count);
    __syncthreads();
    uint32_t price = symbol_price(&search.costs, symbol, count, totals);
    add_from_warp(cost, count * (price + symbol_extra_price(&search.costs, symbol)));
    __syncthreads();
    if (symbol == 0)
        is_cheapest = note_cost(&zone.history, pass.source, cost);
    __syncthreads();
    zone.prices.symbols[symbol] =
        next_price(&zone.history, pass.source, is_cheapest, symbol, price);
    __syncthreads();
    if (threadIdx.x <= LADDER_MAX_LENGTH)
        derive_prices(&zone.prices, &search.costs, search.min_length, threadIdx.x);
}

void parse_band(const Search &search, cudaStream_t stream) {
    find_ladders(search, stream);
    uint32_t grid = DIVIDE_UP(search.blocks.count * search.segments, WARPS);
    uint32_t zones = search.blocks.count * DIVIDE_UP(search.band_segments, ZONE_SEGMENTS);
    uint32_t left = std::max(pass_count(&search.optimal),
                             search.detects_tables ? pass_count(&search.regular) : 0);
    count_symbols<<<grid, WARPS * WARP, 0, stream>>>(search, left, false);
    for (; left > 0; left--) {
        set_prices<<<zones, PRICED_SYMBOLS, 0, stream>>>(search, left);
        find_cheapest_paths(search, left, stream);
        count_symbols<<<grid, WARPS * WARP, 0, stream>>>(search, left, true);
    }
}

} // namespace

void parse_optimally(const Search &search, cudaStream_t stream) {
    find_regular_zones(search, stream);
    for (Search next = search; next.first_in_band < next.parsed_segments;
         next.first_in_band += next.band_segments)
        parse_band(next, stream);
}

} // namespace match
