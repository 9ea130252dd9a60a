// Chooses the matches of each segment.
#include "cuda/lzss/candidates.cuh"
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t DEEP_BURST = 3; // 2 and 4 are slower
#if __CUDA_ARCH__ == 750 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 870
constexpr uint32_t RESIDENT_BLOCKS = 16; // all that these multiprocessors hold
#else
constexpr uint32_t RESIDENT_BLOCKS = 24; // holds the compiler to 40 registers
#endif

template <uint32_t lanes, uint32_t burst, typename Costs> struct Parser {
    static constexpr uint32_t GROUP = WARP / lanes;

    const lzss_level &level;
    const uint8_t *in;
    const uint32_t *lookup, *rows;
    uint2 *matches;
    uint32_t first, end, reach;
    uint32_t prefix_cut;

    uint32_t count = 0;
    uint32_t latest = 0, second_latest = 0; // offsets; 0 for none
    uint32_t previous_start = first, previous_end = first, floor = first;

    // Positions past the end search with no room, and so find nothing.
    DEVICE_INLINE uint32_t position_in(uint32_t window) const {
        return min(window + lane_id() / lanes, end - 1);
    }

    DEVICE_INLINE uint32_t room_in(uint32_t window) const {
        uint32_t at = window + lane_id() / lanes;
        return at < end ? min(level.horizon, reach - at) : 0;
    }

    // `rival` is the key of the best recent offset. A wide window outlasts it, so only rows use it.
    DEVICE_INLINE Candidates search(uint32_t window, uint32_t looked_up, uint32_t rival) const {
        prefetch(lookup + min(window + 2 * WARP + 2 * lane_id(), end - 1));
        Needle needle(in, position_in(window), room_in(window));
        Search<Costs> search = {needle, level.min_candidate - prefix_cut};
        if (lanes == 1)
            search.try_from_table(looked_up);
        else
            search.template try_row<burst>(rows + looked_up, min(level.depth, looked_up),
                                           LZSS_ROW_PREFIX - prefix_cut, rival);
        return search.found;
    }

    // A bit for each of 32 bytes that equals the one `offset` back.
    DEVICE_INLINE uint32_t repeats(uint32_t from, uint32_t offset) const {
        uint32_t at = min(from + lane_id(), reach);
        return lanes_where(in[at] == in[max(at, offset) - offset]);
    }

    // One comparison of the window gives the lengths at all its positions.
    DEVICE_INLINE uint32_t recent_key(uint32_t window, uint32_t mask, uint32_t offset,
                                      uint32_t age) const {
        uint32_t length = lowest_bit(~(mask >> lane_id() / lanes));
        if (mask >> (GROUP - 1) == ALL_LANES >> (GROUP - 1) && offset) {
            uint32_t beyond = 0;
            for (uint32_t run = WARP; run == WARP && beyond + WARP < GROUP + level.horizon;
                 beyond += run)
                run = lowest_bit(~repeats(window + WARP + beyond, offset));
            length += length + lane_id() / lanes == WARP ? beyond : 0;
        }
        length = offset ? min(length, room_in(window)) : 0;
        return make_key(Costs::recent_gain(length, offset, age), age, length, level.min_recent);
    }

    DEVICE_INLINE uint32_t search_recents(uint32_t window) const {
        uint32_t mask = repeats(window, latest);
        if (level.recents == 1)
            return recent_key(window, mask, latest, 0);
        uint32_t second_mask = repeats(window, second_latest);
        return max(recent_key(window, mask, latest, 0),
                   recent_key(window, second_mask, second_latest, 1));
    }

    // The first position from `lowest` that no later one puts off, as far as this window shows.
    DEVICE_INLINE uint32_t first_settled(uint32_t gain, uint32_t lowest) const {
        bool put_off = false;
        if (level.lazy >= 1)
            put_off = __shfl_down_sync(ALL_LANES, gain, lanes) > gain + 1;
        if (level.lazy >= 2)
            put_off |= __shfl_down_sync(ALL_LANES, gain, 2 * lanes) > gain + 2;
        return lowest_bit(lanes_where(gain > 0 && !put_off) & ALL_LANES << lowest * lanes) / lanes;
    }

    DEVICE_INLINE uint32_t offset_of(uint32_t key, uint32_t chosen, Candidates found) const {
        uint32_t order = order_of(key);
        uint32_t offset = from_lane(found.own_offset, chosen * lanes + (order - RECENTS) % lanes);
        return order >= RECENTS ? offset : order ? second_latest : latest;
    }

    DEVICE_INLINE uint32_t extend_backwards(uint32_t start, uint32_t offset) const {
        uint32_t lowest = max(floor, offset);
        for (uint32_t equal = WARP; equal == WARP; start -= equal) {
            uint32_t at = start - 1 - lane_id();
            bool same = lowest + lane_id() < start && in[at] == in[at - offset];
            equal = lowest_bit(lanes_where(!same));
        }
        return start;
    }

    DEVICE_INLINE void accept(uint32_t at, uint32_t stop, uint32_t offset) {
        uint32_t start = extend_backwards(at, offset);
        if (start < previous_end && start < previous_start + LZSS_SWALLOW) {
            count--;
        } else {
            start = max(start, previous_end);
            floor = previous_end;
        }
        if (lane_id() == 0)
            matches[count] = pack_match(start - first, stop - first, offset);
        count++;
        previous_start = start;
        previous_end = stop;
        second_latest = offset == latest ? second_latest : latest;
        latest = offset;
    }

    // A wide window's candidates serve for as many matches as start in it.
    DEVICE_INLINE void run() {
        if (first >= end)
            return;
        uint32_t cursor = first, window = first, looked_up = lookup[position_in(first)];
        Candidates found;
        while (cursor < end) {
            uint32_t key = search_recents(window);
            if (cursor == window)
                found = search(window, looked_up, key);
            key = max(key, found.key);
            uint32_t chosen = first_settled(gain_of(key), cursor - window);
            uint32_t at = window + chosen, offset = 0;
            if (chosen + level.lazy < GROUP) {
                key = from_lane(key, chosen * lanes);
                offset = offset_of(key, chosen, found);
                cursor = at + length_of(key);
                if (length_of(key) == level.horizon)
                    cursor += warp_match_length(in, cursor, offset, reach);
            } else if (chosen < GROUP) {
                cursor = at;
            } else if (cursor == window) {
                cursor += lzss_stride(GROUP, cursor - previous_end);
            }
            // The next window's load overlaps with those of the backward extension.
            if (lanes > 1 || !offset || cursor + 4 > window + GROUP) {
                window = cursor;
                looked_up = lookup[position_in(window)];
            }
            if (offset)
                accept(at, cursor, offset);
        }
    }
};

// A warp for each segment, with `lanes` lanes for each position of a group. Like a CPU it searches
// only where the parse leads, which is a fraction of all positions, and so can afford to follow
// each candidate far.
template <uint32_t lanes, uint32_t burst, typename Costs>
__global__ void __launch_bounds__(WARPS *WARP, RESIDENT_BLOCKS)
    parse(const __grid_constant__ Encoding job) {
    uint32_t block = warp_in_grid() / job.segments, segment = warp_in_grid() % job.segments;
    if (block >= job.blocks.count || !job.is_searched(block))
        return;
    uint32_t size = job.plain_size(block), first = segment * SEGMENT;
    if (first >= size)
        return;
    Parser<lanes, burst, Costs> parser = {job.level,
                                          job.plain(block),
                                          job.lookup_of(block),
                                          job.rows_of(block),
                                          job.matches(block, segment),
                                          first,
                                          min(first + SEGMENT, lzss_search_end(size)),
                                          min(first + SEGMENT + LZSS_OVERLAP, size),
                                          Costs::HAS_WINDOW ? job.states[block].prefix_cut : 0};
    parser.run();
    if (lane_id() == 0)
        job.segments_of(block)[segment] = {
            parser.count, max(parser.previous_end, min(first + SEGMENT, size)), 0, 0};
}

template <typename Costs> auto parser_for(const Encoding &job) {
    if (job.level.depth == 0)
        return parse<1, 0, Costs>;
    if (job.level.depth <= ROW_LANES)
        return parse<ROW_LANES, 0, Costs>;
    return job.level.depth <= 2 * ROW_LANES ? parse<ROW_LANES, 1, Costs>
                                            : parse<ROW_LANES, DEEP_BURST, Costs>;
}

} // namespace

void parse_segments(const Encoding &job, cudaStream_t stream) {
    auto kernel =
        job.codec == CODEC_DEFLATE ? parser_for<DeflateCosts>(job) : parser_for<LzssCosts>(job);
    kernel<<<DIVIDE_UP(job.blocks.count * job.segments, WARPS), WARPS * WARP, 0, stream>>>(job);
}

} // namespace lzss
