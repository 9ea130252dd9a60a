// Runs the passes of the optimal parse, and counts their symbols.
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
// first pass it gives every segment no matches, those of the history too.
__global__ void count_symbols(const __grid_constant__ Search search, uint32_t extent,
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

void parse_band(const Search &search, cudaStream_t stream) {
    find_ladders(search, stream);
    uint32_t grid = DIVIDE_UP(search.blocks.count * search.segments, WARPS);
    count_symbols<<<grid, WARPS * WARP, 0, stream>>>(search, search.optimal.extents[0], false);
    for (const uint16_t *extent = search.optimal.extents; *extent; extent++) {
        find_cheapest_paths(search, *extent, stream);
        count_symbols<<<grid, WARPS * WARP, 0, stream>>>(search, *extent, true);
    }
}

} // namespace

void parse_optimally(const Search &search, cudaStream_t stream) {
    for (Search next = search; next.first_in_band < next.parsed_segments;
         next.first_in_band += next.band_segments)
        parse_band(next, stream);
}

} // namespace match
