// The search for matches on the GPU, which codecs/match/search.h defines. It leaves each block's
// finished matches and sections in memory, for the kernels of a writer.
#pragma once

#include "codecs/match/optimal.h"
#include "cuda/codec.cuh"
#include "cuda/memory.cuh"

namespace match {

// It starts as zeros.
struct BlockState {
    uint32_t entries_placed; // in the buckets
    uint32_t section_count;
    uint32_t hash_cut; // this many bytes fewer than SEARCH_HASHED_BYTES are hashed
};

struct Segment {
    uint32_t match_count, end;          // from the parse; a match can take `end` past the segment
    uint32_t first_kept, literal_count; // final once the matches are cut at the seam
};

struct Section {
    uint32_t first_segment, end_segment;
    uint32_t begin, plain_size;
    uint32_t literal_count, match_count;
};

DEVICE_INLINE void section_add(Section &section, Segment next) {
    section.end_segment++;
    section.plain_size = next.end - section.begin;
    section.literal_count += next.literal_count;
    section.match_count += next.match_count - next.first_kept;
}

// The optimal parse's state for one zone.
struct Zone {
    parse_prices prices; // for the next pass
    price_history history;
    bool is_regular;
};

// What a writer asks of the search.
struct Target {
    codec_id codec; // blocks of other codecs are passed over
    search_effort effort, shallow_effort;
    uint32_t min_length;
    section_limits sections;
    cost_model costs;
    bool is_optimal;
    optimal_effort optimal, regular; // the second is for regular zones
    bool detects_tables = false;
    bool is_for_deflate = false; // which has a short window, and costs of its own
    uint32_t bucket_bits = SEARCH_BUCKET_BITS;
    // A stripe is the positions that one thread block sorts. A count of them must fit 16 bits.
    uint32_t stripe_size = (64 << 10) - 512;
    uint32_t history_size = 0; // the most that a block has
    uint32_t band_size = 0;    // as in encode_params
    size_t spare_size = 0;     // the bytes that the writer wants once the search is over
};

inline Target target_for(codec_id codec, search_params params) {
    bool is_optimal = search_is_optimal(params.step);
    return {codec,
            is_optimal ? search_effort{} : search_effort_for(params),
            shallow_effort_for(params.min_length),
            params.min_length,
            params.sections,
            params.costs,
            is_optimal,
            is_optimal ? optimal_effort_of(params.step) : optimal_effort{},
            regular_effort(),
            params.detects_tables};
}

// How the positions of one block are sorted into buckets.
struct BucketHash {
    uint32_t hashed_bytes, bucket_bits;

    DEVICE_INLINE uint32_t operator()(uint64_t bytes) const {
        return search_hash(bytes & ~uint64_t{0} >> (64 - 8 * hashed_bytes));
    }
    DEVICE_INLINE uint32_t bucket(uint32_t hash) const {
        return hash >> (32 - bucket_bits);
    }
};

// Every array has the same room for each block, enough for the largest.
struct Search : Target {
    Blocks blocks;
    uint32_t segments, parsed_segments, stripes; // for each block; the second are not history

    BlockState *states;
    Segment *segment_list;
    Section *section_list;
    // A word for each position. With the hash table it is the position's candidate. Otherwise these
    // are the buckets: a search_entry() for each position, bucket by bucket, each in the order of
    // positions. Before those are written, they hold the size of each bucket in each stripe.
    // The parse is the last to read `lookup`, so a writer may then use the memory.
    uint32_t *lookup;
    size_t buckets_stride;
    void *spare; // follows `lookup`, where the optimal parse has more memory anyway
    // A word for each position. First it is the position's place in the buckets, or part of the
    // table of anchors. Then the matches overwrite it. A match takes two words and covers at least
    // two positions, so the parse has passed those.
    uint32_t *work;
    // Where each stripe's part of each bucket starts, for the `indexed_at_once` blocks that are
    // being sorted.
    uint32_t *starts;
    uint32_t indexed_at_once;

    // The optimal parse has no buckets. It takes the same band of every block at once, which is
    // `band_segments` from the `first_in_band` after the history. Its sorts and then its
    // steps use the memory of `lookup`. If a band is the whole block, the sorts use `work` too.
    uint32_t band_segments, first_in_band;
    uint4 *ladders;
    uint32_t *sort_words;
    size_t sort_word_count;
    void *sort_scratch;
    size_t sort_scratch_size;
    uint32_t *step_rungs;
    uint16_t *step_runs, *counts;
    Zone *zones;

    DEVICE_INLINE bool is_searched(uint32_t block) const {
        return blocks.items[block].codec == codec;
    }
    __host__ DEVICE_INLINE uint32_t bucket_count() const {
        return 1U << bucket_bits;
    }
    DEVICE_INLINE BucketHash bucket_hash(uint32_t block) const {
        return {SEARCH_HASHED_BYTES - states[block].hash_cut, bucket_bits};
    }

    // Positions count from the start of the history.
    DEVICE_INLINE uint32_t history(uint32_t block) const {
        return search_history(blocks.items[block].history_size);
    }
    DEVICE_INLINE uint32_t plain_size(uint32_t block) const {
        const DeviceBlock &item = blocks.items[block];
        return history(block) + search_parsed_size(item.plain_size, item.literal_tail);
    }
    DEVICE_INLINE const uint8_t *plain(uint32_t block) const {
        return in_global(blocks.items[block].plain - history(block));
    }

    DEVICE_INLINE uint32_t *lookup_of(uint32_t block) const {
        return lookup + size_t{block} * segments * SEGMENT_SIZE;
    }
    DEVICE_INLINE uint32_t *buckets_of(uint32_t block) const {
        return lookup + block * buckets_stride;
    }
    DEVICE_INLINE uint32_t *work_of(uint32_t block) const {
        return work + size_t{block} * segments * SEGMENT_SIZE;
    }
    DEVICE_INLINE uint32_t *places_of(uint32_t block) const {
        return work_of(block);
    }
    // A word holds two sizes.
    DEVICE_INLINE uint32_t *bucket_sizes(uint32_t block, uint32_t stripe) const {
        return buckets_of(block) + stripe * bucket_count() / 2;
    }
    DEVICE_INLINE uint32_t *bucket_starts(uint32_t block, uint32_t stripe) const {
        return starts + (block % indexed_at_once * stripes + stripe) * bucket_count();
    }
    DEVICE_INLINE uint2 *matches(uint32_t block, uint32_t segment) const {
        return reinterpret_cast<uint2 *>(work_of(block) + segment * SEGMENT_SIZE);
    }
    DEVICE_INLINE uint32_t band_start(uint32_t block) const {
        return history(block) + first_in_band * SEGMENT_SIZE;
    }
    // A band has ladders in the margin before it, and in two after it: the second holds the
    // neighbours of the first.
    __host__ DEVICE_INLINE uint32_t ladder_count() const {
        return band_segments * SEGMENT_SIZE + 3 * PARSE_MARGIN;
    }
    // A position is the index.
    DEVICE_INLINE uint4 *ladders_of(uint32_t block) const {
        return ladders + size_t{block} * ladder_count() + PARSE_MARGIN - band_start(block);
    }
    DEVICE_INLINE uint16_t *counts_of(uint32_t block, uint32_t segment) const {
        return counts + (size_t{block} * segments + segment) * PRICED_SYMBOLS;
    }
    __host__ DEVICE_INLINE uint32_t zone_count() const {
        return DIVIDE_UP(parsed_segments, ZONE_SEGMENTS);
    }
    DEVICE_INLINE Zone &zone_at(uint32_t block, uint32_t at) const {
        return zones[block * zone_count() + (at - history(block)) / ZONE_SIZE];
    }
    DEVICE_INLINE const optimal_effort &effort_of(const Zone &zone) const {
        return zone.is_regular ? regular : optimal;
    }
    // Zones with fewer passes start later, so that all run their long last pass together. Those
    // that have not started get an extent of 0.
    DEVICE_INLINE parse_pass pass_for(const Zone &zone, uint32_t passes_left) const {
        uint32_t count = pass_count(&effort_of(zone));
        return passes_left > count ? parse_pass{} : pass_of(&effort_of(zone), count - passes_left);
    }
    DEVICE_INLINE uint32_t window(uint32_t block) const {
        return optimal_window(&costs, history(block), plain_size(block) - history(block));
    }
    DEVICE_INLINE Segment *segments_of(uint32_t block) const {
        return segment_list + size_t{block} * segments;
    }
    DEVICE_INLINE Section *sections_of(uint32_t block) const {
        return section_list + size_t{block} * segments;
    }
};

DEVICE_INLINE uint32_t segment_begin(const Segment *segments, uint32_t segment) {
    return segment ? segments[segment - 1].end : 0;
}

// This is a segment_match, in the form that the compiler keeps to one load or store.
DEVICE_INLINE uint2 pack_match(uint32_t start, uint32_t end, uint32_t offset) {
    return {start | end << 16, offset};
}

struct Match {
    uint32_t start, end, offset;
};

// Gives positions in the block.
DEVICE_INLINE Match unpack_match(uint2 packed, uint32_t segment) {
    return {segment * SEGMENT_SIZE + (packed.x & 0xFFFF), segment * SEGMENT_SIZE + (packed.x >> 16),
            packed.y};
}

// The whole warp calls `visit` for each 32 matches of a section or fewer, with a match for each
// lane and their number.
template <typename Visit>
DEVICE_INLINE void for_each_match(const Search &search, uint32_t block, const Section &section,
                                  Visit visit) {
    for (uint32_t number = section.first_segment; number < section.end_segment; number++) {
        Segment segment = search.segments_of(block)[number];
        const uint2 *matches = search.matches(block, number);
        for (uint32_t i = segment.first_kept; i < segment.match_count; i += WARP) {
            uint32_t last = segment.match_count - 1;
            Match next = unpack_match(matches[min(i + lane_id(), last)], number);
            prefetch(matches + min(i + WARP + lane_id(), last));
            visit(next, min(segment.match_count - i, WARP));
        }
    }
}

struct Literals {
    uint32_t start, count;
};

// For a visit of for_each_match(): the run before this lane's match. Moves `covered` past them all.
DEVICE_INLINE Literals literals_before(Match next, uint32_t count, uint32_t &covered) {
    uint32_t start = __shfl_up_sync(ALL_LANES, next.end, 1);
    start = lane_id() ? start : covered;
    covered = from_lane(next.end, count - 1);
    return {start, lane_id() < count ? next.start - start : 0};
}

Search lay_out_search(Arena &arena, const Target &target, size_t block_count, size_t block_size);

// Runs the stages below, for the lazy or the optimal parse. The caller has set `blocks` and
// `states`. If there is an `amend`, it may change the finished matches before sections are cut.
using Stage = void(const Search &search, cudaStream_t stream);
void find_matches(const Search &search, cudaStream_t stream, Stage *amend = nullptr);

void index_positions(const Search &search, cudaStream_t stream);
void offer_distant_candidates(const Search &search, cudaStream_t stream);
void parse_segments(const Search &search, cudaStream_t stream);

void parse_optimally(const Search &search, cudaStream_t stream);
// The most positions that one sort takes. Each needs at least three of the `sort_words`.
size_t ladder_sort_size(const Search &search, size_t block_count);
size_t ladder_sort_scratch(size_t positions);
void find_regular_zones(const Search &search, cudaStream_t stream);
void find_ladders(const Search &search, cudaStream_t stream);
void find_cheapest_paths(const Search &search, uint32_t passes_left, cudaStream_t stream);

} // namespace match
