// Tells which zones are regular, as codecs/match/regular.h defines it.
#include "cuda/match/search.cuh"

namespace match {
namespace {

// Enters the warp's positions into the table, and returns this lane's candidate.
DEVICE_INLINE uint32_t exchange_latest(regular_scratch &scratch, uint32_t hash, uint32_t first) {
    uint32_t peers = __match_any_sync(ALL_LANES, hash), earlier = peers & lanes_below();
    uint32_t candidate = earlier ? first + highest_bit(earlier) : scratch.latest[hash];
    __syncwarp();
    if (lane_id() == highest_bit(peers))
        scratch.latest[hash] = static_cast<uint16_t>(first + lane_id());
    __syncwarp();
    return candidate;
}

DEVICE_INLINE uint32_t warp_match_end(zone_sample sample, uint32_t at, uint32_t offset) {
    for (uint32_t equal = WARP; equal == WARP; at += equal) {
        uint32_t mine = at + lane_id();
        equal = lowest_bit(lanes_where(sample_match_end(sample, mine, offset, mine + 1) == mine));
    }
    return at;
}

// The lanes try 32 positions at once, and try again after each match, which changes the repeats.
DEVICE_INLINE sample_counts parse_sample(zone_sample sample, regular_scratch &scratch) {
    for (uint32_t i = lane_id(); i < COUNT_OF(scratch.latest); i += WARP)
        scratch.latest[i] = 0;
    __syncwarp();
    repeat_offsets repeats = {};
    sample_counts counts = {};
    for (uint32_t first = 0, covered = 0; first + 4 <= sample.size; first += WARP) {
        uint32_t at = first + lane_id();
        bool is_parsed = at + 4 <= sample.size;
        uint32_t candidate =
            exchange_latest(scratch, is_parsed ? sample_hash(sample, at) : 0, first);
        counts.digits += count_bits(lanes_where(is_parsed && is_decimal_digit(sample.bytes[at])));
        while (true) {
            sample_match own = {};
            if (is_parsed && at >= covered)
                own = sample_match_at(sample, at, repeats, candidate);
            uint32_t chosen = lowest_bit(lanes_where(own.offset > 0));
            if (chosen == WARP)
                break;
            uint32_t offset = from_lane(own.offset, chosen);
            uint32_t is_new = from_lane(uint32_t{own.is_new}, chosen);
            counts.repeated += 1 - is_new;
            counts.fresh += is_new;
            covered = warp_match_end(sample, first + chosen, offset);
            repeats = repeats_after(repeats, offset);
        }
    }
    return counts;
}

// A thread block for each zone, and a warp for each of its samples.
__global__ void __launch_bounds__(REGULAR_SAMPLES *WARP)
    judge_zones(const __grid_constant__ Search search) {
    __shared__ regular_scratch scratch[REGULAR_SAMPLES];
    uint32_t block = blockIdx.x / search.zone_count(), number = warp_in_block();
    uint32_t origin = search.history(block) + blockIdx.x % search.zone_count() * ZONE_SIZE;
    if (!search.is_searched(block) || origin >= search.plain_size(block))
        return;
    uint32_t size = min(search.plain_size(block) - origin, uint32_t{ZONE_SIZE});
    zone_sample sample = sample_of_zone(search.plain(block) + origin, size, number);
    bool is_regular = search.detects_tables &&
                      is_regular_sample(parse_sample(sample, scratch[number]), sample.size);
    int count = __syncthreads_count(is_regular && lane_id() == 0);
    if (threadIdx.x == 0)
        search.zone_at(block, origin).is_regular = count >= REGULAR_MIN_SAMPLES;
}

} // namespace

void find_regular_zones(const Search &search, cudaStream_t stream) {
    judge_zones<<<search.blocks.count * search.zone_count(), REGULAR_SAMPLES * WARP, 0, stream>>>(
        search);
}

} // namespace match
