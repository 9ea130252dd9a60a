// Chooses the matches of each segment.
#include "cuda/match/candidates.cuh"
#include "cuda/match/search.cuh"

namespace match {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t DEEP_BURST = 3; // entries that a lane probes at once; 2 and 4 are slower
constexpr uint32_t DEEP_RESIDENT_BLOCKS = 20; // the deepest search needs 48 registers
#if __CUDA_ARCH__ == 750 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 870
constexpr uint32_t RESIDENT_BLOCKS = 16; // these multiprocessors hold no more
#else
constexpr uint32_t RESIDENT_BLOCKS = 24; // holds the compiler to 40 registers
#endif
#if __CUDA_ARCH__ == 900
constexpr uint32_t SHORT_RESIDENT_BLOCKS = 32; // short buckets gain more from warps than registers
#else
constexpr uint32_t SHORT_RESIDENT_BLOCKS = RESIDENT_BLOCKS;
#endif

template <uint32_t lanes, uint32_t burst, typename Costs>
constexpr uint32_t RESIDENT_BLOCKS_FOR = burst > 1 ? MIN(RESIDENT_BLOCKS, DEEP_RESIDENT_BLOCKS)
                                         : burst == 0 && !Costs::HAS_WINDOW ? SHORT_RESIDENT_BLOCKS
                                                                            : RESIDENT_BLOCKS;

// Where the bytes from a window on equal those at an offset.
struct Agreement {
    uint32_t mask;   // a bit for each of the first 32
    uint32_t beyond; // how many follow those, if that can matter
};

// What a lane knows once its position is searched.
struct Choice {
    uint32_t key;        // of the position's best option
    uint32_t own_offset; // of the lane's own best
};

// A segment, and how far its parse has come.
struct Progress {
    const uint8_t *in;
    const uint32_t *lookup, *buckets; // with buckets, the first has the places in them
    uint2 *matches;
    uint32_t first, end, reach;
    uint32_t hash_cut;

    uint32_t count = 0;
    uint32_t latest = 0, second_latest = 0; // offsets; 0 for none
    uint32_t previous_start = first, previous_end = first, floor = first;
};

// A window is the GROUP positions that the warp looks at together, with `lanes` lanes for each.
template <uint32_t lanes, uint32_t burst, typename Costs> struct Parser : Progress {
    static constexpr uint32_t GROUP = WARP / lanes;
    static_assert(!Costs::IS_NUMERIC || GROUP - 1 + NUMERIC_SHORT_LENGTH <= WARP,
                  "one comparison of the window covers a short match at any of its positions");

    const search_effort &effort;

    DEVICE_INLINE uint32_t lazy() const {
        return Costs::IS_NUMERIC ? uint32_t{NUMERIC_LAZY} : effort.lazy;
    }

    // Positions past the end search with no room, and so find nothing.
    DEVICE_INLINE uint32_t position_in(uint32_t window) const {
        return min(window + lane_id() / lanes, end - 1);
    }

    DEVICE_INLINE uint32_t room_in(uint32_t window) const {
        uint32_t at = window + lane_id() / lanes;
        return at < end ? min(effort.horizon, reach - at) : 0;
    }

    DEVICE_INLINE uint32_t equal_at_offset(uint32_t at, uint32_t offset) const {
        // With the table, an offset may come from later in the window, and reach before the block.
        uint32_t source = (lanes == 1 ? max(at, offset) : at) - offset;
        return lanes_where((in[at] == in[source]) & (offset > 0));
    }

    DEVICE_INLINE uint32_t mask_at(uint32_t window, uint32_t offset) const {
        static_assert(WARP <= CODEC_READ_SLACK, "it reads past the block");
        return equal_at_offset(window + lane_id(), offset);
    }

    DEVICE_INLINE Agreement follow(uint32_t mask, uint32_t window, uint32_t offset) const {
        Agreement found = {mask, 0};
        if (mask >= ALL_LANES << (GROUP - 1))
            for (uint32_t run = WARP; run == WARP && found.beyond + WARP < GROUP + effort.horizon;
                 found.beyond += run)
                run = lowest_bit(
                    ~equal_at_offset(min(window + WARP + found.beyond + lane_id(), reach), offset));
        return found;
    }

    // One comparison of the window gives the lengths at all its positions.
    DEVICE_INLINE Option repeat_option(Agreement equal, uint32_t offset, uint32_t age,
                                       uint32_t room) const {
        uint32_t length = lowest_bit(~(equal.mask >> lane_id() / lanes));
        length = min(length + (length + lane_id() / lanes == WARP ? equal.beyond : 0), room);
        return {make_key(Costs::repeat_gain(length, offset, age), age, length, effort.min_repeat),
                offset};
    }

    DEVICE_INLINE uint32_t predicted_by(Agreement equal) const {
        return Costs::IS_NUMERIC ? numeric_predicted(equal.mask >> lane_id() / lanes) : 0;
    }

    // Starts the loads for a window: of the table's candidates, or of the buckets' first entries.
    DEVICE_INLINE auto look_up(uint32_t window) const {
        uint32_t word = lookup[position_in(window)];
        prefetch(lookup + min(window + (WARP + lane_id()) / 2, end - 1));
        if constexpr (lanes == 1)
            return word;
        else
            return Bucket{buckets + word, min(effort.depth, word)};
    }

    // With the table, one window serves several matches, so `candidate` is kept while it lasts.
    DEVICE_INLINE Choice search(uint32_t window, uint32_t from_table, bool is_new,
                                Option &candidate) const {
        uint32_t room = room_in(window);
        auto repeat = [&](uint32_t offset, uint32_t age) {
            return repeat_option(follow(mask_at(window, offset), window, offset), offset, age,
                                 room);
        };
        Option own = repeat(latest, 0);
        if (effort.repeats > 1)
            own.improve(repeat(second_latest, 1));
        if (is_new) {
            Position here(in, position_in(window), room);
            CandidateSearch<Costs> finder = {here, effort.min_candidate - hash_cut, 0, {}};
            finder.try_from_table(from_table);
            candidate = finder.own;
        }
        own.improve(candidate);
        return {own.key, own.offset};
    }

    // A position's lanes take the two repeat offsets in turns.
    DEVICE_INLINE Choice search(uint32_t window, Bucket bucket, bool, Option &) const {
        Position here(in, position_in(window), room_in(window));
        uint32_t masks[] = {mask_at(window, latest), mask_at(window, second_latest)};
        Agreement first = follow(masks[0], window, latest);
        Agreement second = follow(masks[1], window, second_latest);
        uint32_t age = lane_id() % 2;
        CandidateSearch<Costs> finder = {
            here, effort.min_candidate - hash_cut, predicted_by(first) | predicted_by(second),
            repeat_option(age ? second : first, age ? second_latest : latest, age, here.limit)};
        finder.template try_bucket<burst>(bucket);
        return {finder.best, finder.own.offset};
    }

    // The lazy rule: finds the first position from `lowest` that has a match, and no clearly better
    // one just after it in this window.
    DEVICE_INLINE uint32_t first_settled(uint32_t gain, uint32_t lowest) const {
        bool put_off =
            (__shfl_down_sync(ALL_LANES, gain, lanes) > gain + 1) & (lanes > 1 || lazy() >= 1);
        put_off |= (__shfl_down_sync(ALL_LANES, gain, 2 * lanes) > gain + 2) & (lazy() >= 2);
        return lowest_bit(lanes_where(gain > 0 && !put_off) & ALL_LANES << lowest * lanes) / lanes;
    }

    DEVICE_INLINE uint32_t extend_backwards(uint32_t start, uint32_t offset) const {
        uint32_t lowest = max(floor, offset);
        for (uint32_t equal = WARP; equal == WARP; start -= equal) {
            uint32_t room = start - lowest, at = start - min(lane_id() + 1, room);
            equal = min(lowest_bit(lanes_where(in[at] != in[at - offset])), room);
        }
        return start;
    }

    DEVICE_INLINE void accept(uint32_t at, uint32_t stop, uint32_t offset) {
        uint32_t start = extend_backwards(at, offset);
        if (start < previous_end && start < previous_start + SEARCH_SWALLOW) {
            count--;
        } else {
            start = max(start, previous_end);
            floor = previous_end;
        }
        matches[count] = pack_match(start - first, stop - first, offset);
        count++;
        previous_start = start;
        previous_end = stop;
        second_latest = offset == latest ? second_latest : latest;
        latest = offset;
    }

    // With the hash table a window has 32 positions, and serves all the matches that start in it.
    // Returns false if it stops before the segment's end, because a shallow start is over.
    template <bool is_shallow> DEVICE_INLINE bool run() {
        uint32_t cursor = previous_end, window = cursor;
        auto looked_up = look_up(window);
        int lead = 0;
        Option candidate;
        while (cursor < end) {
            Choice found = search(window, looked_up, cursor == window, candidate);
            uint32_t chosen = first_settled(gain_of(found.key), lanes == 1 ? cursor - window : 0);
            uint32_t at = window + chosen, offset = 0;
            if (chosen + lazy() < GROUP) {
                uint32_t key = from_lane(found.key, chosen * lanes);
                offset = from_lane(found.own_offset, chosen * lanes + order_of(key) % lanes);
                cursor = at + length_of(key);
                if (length_of(key) == effort.horizon)
                    cursor += warp_match_length(in, cursor, offset, reach);
            } else if (chosen < GROUP) {
                cursor = at;
            } else if (cursor == window) {
                cursor += search_stride(GROUP, cursor - previous_end);
            }
            // The next window's load overlaps with those of the backward extension.
            if (lanes > 1 || !offset || cursor + 4 > window + GROUP) {
                window = cursor;
                looked_up = look_up(window);
            }
            if (offset) {
                lead += offset == latest || offset == second_latest ? -1 : 1;
                accept(at, cursor, offset);
                if (is_shallow && lead == SHALLOW_LEAD && cursor < end)
                    return false;
            }
        }
        return true;
    }
};

template <uint32_t lanes, uint32_t burst, typename Costs, bool has_shallow_start>
DEVICE_INLINE void take_all_matches(const Search &search, Progress &progress) {
    if constexpr (has_shallow_start) {
        Parser<lanes, 0, Costs> shallow = {progress, search.shallow_effort};
        bool is_finished = shallow.template run<true>();
        progress = shallow;
        if (is_finished)
            return;
    }
    Parser<lanes, burst, Costs> parser = {progress, search.effort};
    parser.template run<false>();
    progress = parser;
}

// After a shuffle, the compiler keeps a value in a register that the lanes share. Otherwise it
// would work the value out again for each window.
DEVICE_INLINE uint32_t held(uint32_t value) {
    return from_lane(value, 0);
}

template <typename T> DEVICE_INLINE T *held(T *pointer) {
    size_t address = from_lane(__cvta_generic_to_global(pointer), 0);
    return static_cast<T *>(__cvta_global_to_generic(address));
}

template <uint32_t lanes, uint32_t burst, typename Costs, bool has_shallow_start>
DEVICE_INLINE void parse_segment(const Search &search, uint32_t block, uint32_t segment) {
    uint32_t size = search.plain_size(block), first = segment * SEGMENT_SIZE;
    Progress progress = {held(search.plain(block)),
                         held(lanes == 1 ? search.lookup_of(block) : search.places_of(block)),
                         held(search.buckets_of(block)),
                         held(search.matches(block, segment)),
                         held(first),
                         held(min(first + SEGMENT_SIZE, search_end_of(size))),
                         held(min(first + SEGMENT_SIZE + SEGMENT_OVERLAP, size)),
                         Costs::HAS_WINDOW ? search.states[block].hash_cut : 0};
    if (first >= search.history(block) && first < progress.end)
        take_all_matches<lanes, burst, Costs, has_shallow_start>(search, progress);
    if (lane_id() == 0)
        search.segments_of(block)[segment] = {
            progress.count, max(progress.previous_end, min(first + SEGMENT_SIZE, size)), 0, 0};
}

DEVICE_INLINE digit_counts count_digits(const Search &search, uint32_t block, uint32_t first) {
    uint32_t end = min(first + SEGMENT_SIZE, search_end_of(search.plain_size(block)));
    digit_counts counts = {};
    if (!search.detects_tables || first >= end)
        return counts;
#pragma unroll
    for (uint32_t done = 0; done < NUMERIC_SAMPLES; done += WARP) {
        const uint8_t *bytes =
            search.plain(block) + numeric_sample_at(first, end, done + lane_id());
        uint32_t digits = lanes_where(is_decimal_digit(bytes[0]));
        counts.digits += count_bits(digits);
        counts.pairs += count_bits(digits & lanes_where(is_decimal_digit(bytes[1])));
    }
    return counts;
}

// A warp for each segment, with `lanes` lanes for each position of a group. Like a CPU it searches
// only where the parse leads, which is a fraction of all positions, and so can afford to follow
// each candidate far.
template <uint32_t lanes, uint32_t burst, typename Costs>
__global__ void __launch_bounds__(WARPS *WARP, (RESIDENT_BLOCKS_FOR<lanes, burst, Costs>))
    parse(const __grid_constant__ Search search) {
    uint32_t block = warp_in_grid() / search.segments, segment = warp_in_grid() % search.segments;
    if (block >= search.blocks.count || !search.is_searched(block))
        return;
    uint32_t size = search.plain_size(block), first = segment * SEGMENT_SIZE;
    if (first >= size)
        return;
    if constexpr (lanes > 1 && !Costs::HAS_WINDOW) {
        digit_counts counts = count_digits(search, block, first);
        if (is_numeric(counts))
            return parse_segment<lanes, burst, NumericCosts, true>(search, block, segment);
        if (starts_shallow(counts))
            return parse_segment<lanes, burst, Costs, true>(search, block, segment);
    }
    parse_segment<lanes, burst, Costs, false>(search, block, segment);
}

template <typename Costs> auto parser_for(const Search &search) {
    if (search.effort.depth == 0)
        return parse<1, 0, Costs>;
    if (search.effort.depth <= BUCKET_LANES)
        return parse<BUCKET_LANES, 0, Costs>;
    return search.effort.depth <= 2 * BUCKET_LANES ? parse<BUCKET_LANES, 1, Costs>
                                                   : parse<BUCKET_LANES, DEEP_BURST, Costs>;
}

} // namespace

void parse_segments(const Search &search, cudaStream_t stream) {
    auto kernel =
        search.is_for_deflate ? parser_for<DeflateCosts>(search) : parser_for<RepeatCosts>(search);
    kernel<<<DIVIDE_UP(search.blocks.count * search.segments, WARPS), WARPS * WARP, 0, stream>>>(
        search);
}

} // namespace match
