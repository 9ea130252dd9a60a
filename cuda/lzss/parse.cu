// Chooses the matches of each segment.
#include "cuda/lzss/encoder.cuh"

namespace lzss {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t PARSE_BLOCKS = 16;
constexpr uint32_t ROW_LANES = 8; // for each position

// The best option so far. Its key orders options by gain and then by their order.
struct Option {
    uint32_t key = 0, offset = 0;

    DEVICE_INLINE uint32_t gain() const {
        return key >> 18;
    }
    DEVICE_INLINE uint32_t length() const {
        return key & 511;
    }

    DEVICE_INLINE void keep_better(uint32_t other_key, uint32_t other_offset) {
        offset = other_key > key ? other_offset : offset;
        key = max(key, other_key);
    }

    DEVICE_INLINE void consider(int its_gain, uint32_t order, uint32_t its_length,
                                uint32_t its_offset) {
        if (its_gain > 0)
            keep_better(static_cast<uint32_t>(its_gain) << 18 | (511 - order) << 9 | its_length,
                        its_offset);
    }

    // Among the `lanes` neighbours that work on one position.
    template <uint32_t lanes> DEVICE_INLINE void agree() {
#pragma unroll
        for (int distance = 1; distance < static_cast<int>(lanes); distance *= 2)
            keep_better(__shfl_xor_sync(ALL_LANES, key, distance),
                        __shfl_xor_sync(ALL_LANES, offset, distance));
    }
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

template <uint32_t lanes> struct Parser {
    static constexpr uint32_t GROUP = WARP / lanes;

    const lzss_level &level;
    const uint8_t *in;
    const uint32_t *lookup, *rows;
    uint2 *matches;
    uint32_t first, end, reach;

    uint32_t count = 0;
    uint32_t latest = 0, second_latest = 0; // offsets; 0 for none
    uint32_t previous_start = first, previous_end = first, floor = first;

    DEVICE_INLINE void try_recent(const Needle &needle, uint32_t age, Option &best) const {
        uint32_t offset = age ? second_latest : latest;
        if (age >= level.recents || offset - 1 >= needle.at)
            return;
        uint32_t length = needle.length_at(offset);
        if (length >= level.min_recent)
            best.consider(lzss_recent_gain(length, age), age, length, offset);
    }

    DEVICE_INLINE void try_candidate(const Needle &needle, uint32_t position, uint32_t order,
                                     Option &best) const {
        uint32_t offset = needle.at - position;
        uint32_t length = needle.length_at(offset);
        if (length >= level.min_candidate)
            best.consider(lzss_candidate_gain(length, offset), 2 + order, length, offset);
    }

    DEVICE_INLINE Option search_table(const Needle &needle, uint32_t candidate) const {
        Option best;
        if (candidate < needle.at)
            try_candidate(needle, candidate, 0, best);
        try_recent(needle, 0, best);
        try_recent(needle, 1, best);
        return best;
    }

    DEVICE_INLINE Option search_row(const Needle &needle, uint32_t place) const {
        uint32_t member = lane_id() % lanes;
        uint32_t depth = min(level.depth, place);
        uint32_t mine = lzss_row_entry(
            lzss_row_hash(uint64_t{needle.head[1]} << 32 | needle.head[0]), needle.at);
        auto entry_at = [&](uint32_t order) {
            return order < depth ? rows[place - 1 - order] : mine;
        };
        auto is_candidate = [&](uint32_t entry) {
            return entry < mine && (mine - entry) % 256 == 0;
        };

        Option best;
        uint32_t entry = entry_at(member);
        try_recent(needle, member, best);
        for (uint32_t round = 0; round < level.depth; round += lanes) {
            uint32_t next = entry_at(round + lanes + member);
            if (is_candidate(entry) &&
                (round == 0 || needle.may_exceed(best.length(), (mine - entry) / 256)))
                try_candidate(needle, entry / 256, round + member, best);
            best.agree<lanes>();
            entry = next;
        }
        return best;
    }

    // Positions past the end search with no room, and so find nothing.
    DEVICE_INLINE Option search(uint32_t cursor) const {
        uint32_t wanted = cursor + lane_id() / lanes;
        uint32_t at = min(wanted, end - 1);
        uint32_t looked_up = lookup[at];
        prefetch(lookup + min(cursor + WARP + 2 * lane_id(), end - 1));
        Needle needle(in, at, wanted < end ? min(level.horizon, reach - at) : 0);
        return lanes == 1 ? search_table(needle, looked_up) : search_row(needle, looked_up);
    }

    // The first position that no later one puts off, as far as this group shows; or GROUP.
    DEVICE_INLINE uint32_t first_settled(uint32_t gain) const {
        bool beaten_by_next = __shfl_down_sync(ALL_LANES, gain, lanes) > gain + 1;
        bool beaten_by_second = __shfl_down_sync(ALL_LANES, gain, 2 * lanes) > gain + 2;
        bool put_off = (level.lazy >= 1 && beaten_by_next) || (level.lazy >= 2 && beaten_by_second);
        return lowest_bit(lanes_where(gain > 0 && !put_off)) / lanes;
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

    DEVICE_INLINE void accept(uint32_t at, uint32_t length, uint32_t offset) {
        uint32_t stop = at + length;
        if (length == level.horizon)
            stop += warp_match_length(in, stop, offset, reach);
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

    DEVICE_INLINE void run() {
        for (uint32_t cursor = first; cursor < end;) {
            Option best = search(cursor);
            uint32_t chosen = first_settled(best.gain());
            if (chosen == GROUP) {
                cursor += lzss_stride(GROUP, cursor - previous_end);
            } else if (chosen + level.lazy >= GROUP) {
                cursor += chosen;
            } else {
                accept(cursor + chosen, from_lane(best.length(), chosen * lanes),
                       from_lane(best.offset, chosen * lanes));
                cursor = previous_end;
            }
        }
    }
};

// A warp for each segment, with `lanes` lanes for each position of a group. Like a CPU it searches
// only where the parse leads, which is a fraction of all positions, and so can afford to follow
// each candidate far.
template <uint32_t lanes>
__global__ void __launch_bounds__(WARPS *WARP, PARSE_BLOCKS)
    parse(const __grid_constant__ Encoding job) {
    uint32_t block = warp_in_grid() / job.segments, segment = warp_in_grid() % job.segments;
    if (block >= job.blocks.count || !job.is_searched(block))
        return;
    uint32_t size = job.plain_size(block), first = segment * SEGMENT;
    if (first >= size)
        return;
    Parser<lanes> parser = {job.level,
                            job.plain(block),
                            job.lookup_of(block),
                            job.rows_of(block),
                            job.matches(block, segment),
                            first,
                            min(first + SEGMENT, lzss_search_end(size)),
                            min(first + SEGMENT + LZSS_OVERLAP, size)};
    parser.run();
    if (lane_id() == 0)
        job.segments_of(block)[segment] = {
            parser.count, max(parser.previous_end, min(first + SEGMENT, size)), 0, 0};
}

} // namespace

void parse_segments(const Encoding &job, cudaStream_t stream) {
    auto kernel = job.level.depth ? parse<ROW_LANES> : parse<1>;
    kernel<<<DIVIDE_UP(job.blocks.count * job.segments, WARPS), WARPS * WARP, 0, stream>>>(job);
}

} // namespace lzss
