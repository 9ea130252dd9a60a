// Chooses the matches of each segment.
#include "codecs/deflate/search.h"
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t ROW_LANES = 8; // for each position
#if __CUDA_ARCH__ == 750 || __CUDA_ARCH__ == 860 || __CUDA_ARCH__ == 870
constexpr uint32_t RESIDENT_BLOCKS = 16; // all that these multiprocessors hold
#else
constexpr uint32_t RESIDENT_BLOCKS = 24; // holds the compiler to 40 registers
#endif

// An option as a number that orders options by gain, and then by their order; 0 for none. The
// first two in order are the recent offsets.
constexpr uint32_t RECENTS = 2;

DEVICE_INLINE uint32_t make_key(int gain, uint32_t order, uint32_t length, uint32_t min_length) {
    uint32_t key = static_cast<uint32_t>(gain) << 18 | (511 - order) << 9 | length;
    return gain > 0 && length >= min_length ? key : 0;
}

DEVICE_INLINE uint32_t gain_of(uint32_t key) {
    return key >> 18;
}

DEVICE_INLINE uint32_t order_of(uint32_t key) {
    return 511 - (key >> 9 & 511);
}

DEVICE_INLINE uint32_t length_of(uint32_t key) {
    return key & 511;
}

// What a format pays for a match, and how far back it reaches.
struct LzssCosts {
    static constexpr bool HAS_WINDOW = false;
    static constexpr uint32_t WINDOW = BLOCK_SIZE_MAX;

    static DEVICE_INLINE int candidate_gain(uint32_t length, uint32_t offset) {
        return lzss_candidate_gain(length, offset);
    }
    static DEVICE_INLINE int recent_gain(uint32_t length, uint32_t, uint32_t age) {
        return lzss_recent_gain(length, age);
    }
};

struct DeflateCosts {
    static constexpr bool HAS_WINDOW = true;
    static constexpr uint32_t WINDOW = DEFLATE_WINDOW;

    static DEVICE_INLINE int candidate_gain(uint32_t length, uint32_t offset) {
        return deflate_gain(length, offset);
    }
    static DEVICE_INLINE int recent_gain(uint32_t length, uint32_t offset, uint32_t) {
        return deflate_gain(length, max(offset, 1U));
    }
};

struct Candidates {
    uint32_t key = 0;                     // the best of this lane's position
    uint32_t own_key = 0, own_offset = 0; // the best that this lane tried
};

// The bytes at one position, and how far others agree with them.
struct Needle {
    const uint8_t *in;
    uint32_t at, limit;
    uint32_t head[4];

    DEVICE_INLINE Needle(const uint8_t *in, uint32_t at, uint32_t limit)
        : in(in), at(at), limit(limit) {
        Words words(in, at);
#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            head[i] = words[i];
    }

    template <typename Mine>
    static DEVICE_INLINE uint32_t common_16(const Mine &mine, Words other) {
        uint32_t a = mine[0] ^ other[0], b = mine[1] ^ other[1];
        uint32_t c = mine[2] ^ other[2], d = mine[3] ^ other[3];
        return (a ? 0 : b ? 4 : c ? 8 : 12) + equal_bytes(a ? a : b ? b : c ? c : d);
    }

    DEVICE_INLINE uint32_t length_at(uint32_t offset) const {
        uint32_t length = common_16(head, Words(in, at - offset));
        for (uint32_t done = 16; length == done && done < limit; done += 16)
            length += common_16(Words(in, at + done), Words(in, at + done - offset));
        return min(length, limit);
    }

    // A farther option wins only by being longer, which one byte mostly rules out.
    DEVICE_INLINE bool may_exceed(uint32_t length, uint32_t offset) const {
        return length < limit && in[at + length] == in[at + length - offset];
    }
};

template <uint32_t lanes, typename Costs> struct Parser {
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

    DEVICE_INLINE void try_candidate(const Needle &needle, uint32_t offset, uint32_t order,
                                     Candidates &found) const {
        uint32_t length = needle.length_at(offset);
        uint32_t key = make_key(Costs::candidate_gain(length, offset), RECENTS + order, length,
                                level.min_candidate - prefix_cut);
        found.own_offset = key > found.own_key ? offset : found.own_offset;
        found.own_key = max(found.own_key, key);
    }

    DEVICE_INLINE Candidates search_table(const Needle &needle, uint32_t candidate) const {
        Candidates found;
        if (candidate < needle.at && (!Costs::HAS_WINDOW || needle.at - candidate <= Costs::WINDOW))
            try_candidate(needle, needle.at - candidate, 0, found);
        found.key = found.own_key;
        return found;
    }

    DEVICE_INLINE Candidates search_row(const Needle &needle, uint32_t place) const {
        uint32_t depth = min(level.depth, place), member = lane_id() % lanes;
        RowHash hash = {LZSS_ROW_PREFIX - prefix_cut, 0};
        uint32_t mine =
            lzss_row_entry(hash(uint64_t{needle.head[1]} << 32 | needle.head[0]), needle.at);
        auto entry_at = [&](uint32_t order) {
            return order < depth ? rows[place - 1 - order] : mine;
        };
        Candidates found;
        uint32_t entry = entry_at(member);
#pragma unroll 1
        for (uint32_t round = 0; round < level.depth; round += lanes) {
            uint32_t next = entry_at(round + lanes + member), offset = (mine - entry) / 256;
            bool in_reach = entry < mine && (!Costs::HAS_WINDOW || offset <= Costs::WINDOW);
            bool same_tag = in_reach && (mine - entry) % 256 == 0;
            if (same_tag && (round == 0 || needle.may_exceed(length_of(found.key), offset)))
                try_candidate(needle, offset, round + member, found);
            found.key = found.own_key;
#pragma unroll
            for (int distance = 1; distance < static_cast<int>(lanes); distance *= 2)
                found.key = max(found.key, __shfl_xor_sync(ALL_LANES, found.key, distance));
            entry = next;
            // A row is in the order of positions, so the rest of it is out of reach too.
            if (Costs::HAS_WINDOW && !any_lane(in_reach && member == lanes - 1))
                break;
        }
        return found;
    }

    DEVICE_INLINE Candidates search(uint32_t window, uint32_t looked_up) const {
        prefetch(lookup + min(window + 2 * WARP + 2 * lane_id(), end - 1));
        Needle needle(in, position_in(window), room_in(window));
        return lanes == 1 ? search_table(needle, looked_up) : search_row(needle, looked_up);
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
                found = search(window, looked_up);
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
template <uint32_t lanes, typename Costs>
__global__ void __launch_bounds__(WARPS *WARP, RESIDENT_BLOCKS)
    parse(const __grid_constant__ Encoding job) {
    uint32_t block = warp_in_grid() / job.segments, segment = warp_in_grid() % job.segments;
    if (block >= job.blocks.count || !job.is_searched(block))
        return;
    uint32_t size = job.plain_size(block), first = segment * SEGMENT;
    if (first >= size)
        return;
    Parser<lanes, Costs> parser = {job.level,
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
    return job.level.depth ? parse<ROW_LANES, Costs> : parse<1, Costs>;
}

} // namespace

void parse_segments(const Encoding &job, cudaStream_t stream) {
    auto kernel =
        job.codec == CODEC_DEFLATE ? parser_for<DeflateCosts>(job) : parser_for<LzssCosts>(job);
    kernel<<<DIVIDE_UP(job.blocks.count * job.segments, WARPS), WARPS * WARP, 0, stream>>>(job);
}

} // namespace lzss
