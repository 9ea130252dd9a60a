// Lays out the search's memory, runs its stages, and finishes the matches for a writer.
#include "cuda/match/search.cuh"

#include <algorithm>

#include "cuda/priority.cuh"

namespace match {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t MAX_SEGMENTS = BLOCK_SIZE_MAX / SEGMENT_SIZE;
// This many words of bucket starts are enough to fill the card, and a larger launch reuses them.
constexpr size_t STARTS_MAX = size_t{1056} << SEARCH_BUCKET_BITS;

DEVICE_INLINE uint32_t segment_count(const Search &search, uint32_t block) {
    return search.is_searched(block) ? DIVIDE_UP(search.plain_size(block), SEGMENT_SIZE) : 0;
}

// A warp for each segment cuts its matches at the seam, and counts the literals that remain.
__global__ void cut_at_seams(Search search) {
    uint32_t block = warp_in_grid() / search.segments, number = warp_in_grid() % search.segments;
    if (block >= search.blocks.count || number >= segment_count(search, block))
        return;
    Segment &segment = search.segments_of(block)[number];
    uint2 *matches = search.matches(block, number);
    uint32_t begin = segment_begin(search.segments_of(block), number);
    uint32_t dropped = 0, matched = 0;
    for (uint32_t i = segment.first_kept + lane_id(); i < segment.match_count; i += WARP) {
        Match parsed = unpack_match(matches[i], 0);
        segment_match cut = {static_cast<uint16_t>(parsed.start), static_cast<uint16_t>(parsed.end),
                             parsed.offset};
        bool is_kept = segment_cut_at_seam(&cut, begin - number * SEGMENT_SIZE, search.min_length);
        dropped += !is_kept;
        matched += is_kept ? parsed.end - cut.start : 0;
        if (is_kept && cut.start != parsed.start)
            matches[i] = pack_match(cut.start, cut.end, cut.offset);
    }
    dropped = warp_sum(dropped);
    matched = warp_sum(matched);
    if (lane_id() == 0) {
        segment.first_kept += dropped;
        segment.literal_count = segment.end - begin - matched;
    }
}

// These say whether a segment starts a section, which it does anyway if the last one `is_full`.
struct NeverDiffer {
    static constexpr uint32_t THREADS = 1;

    DEVICE_INLINE bool starts_section(const Search &, uint32_t, bool is_full) {
        return is_full;
    }
};

// It has a thread for each symbol.
struct CountsDiffer {
    static constexpr uint32_t THREADS = PRICED_SYMBOLS;

    uint32_t before = 0; // the symbol's count in the section so far

    DEVICE_INLINE bool starts_section(const Search &search, uint32_t segment, bool is_full) {
        __shared__ uint3 all_sums[2][THREADS / WARP]; // two sets, so that one barrier is enough
        uint3 *sums = all_sums[segment % 2];
        uint32_t count = search.counts_of(blockIdx.x, segment)[threadIdx.x], lane = lane_id();
        prefetch(search.counts_of(blockIdx.x, min(segment + 2, search.segments - 1)) + threadIdx.x);
        uint3 own = {warp_sum(before), warp_sum(count),
                     warp_sum(static_cast<uint32_t>(split_loss(before, count)))};
        if (lane == 0)
            sums[threadIdx.x / WARP] = own;
        __syncthreads();
        uint3 theirs = lane < THREADS / WARP ? sums[lane] : uint3{};
        uint2 totals = {};
#pragma unroll
        for (uint32_t alphabet = 0; alphabet < PRICED_ALPHABETS; alphabet++) {
            bool belongs = alphabet_of(lane * WARP) == alphabet;
            uint2 sum = {warp_sum(belongs ? theirs.x : 0), warp_sum(belongs ? theirs.y : 0)};
            totals = lane == alphabet ? sum : totals;
        }
        auto gain = static_cast<int>(
            warp_sum(static_cast<uint32_t>(split_gain(totals.x, totals.y)) - theirs.z));
        bool starts = is_full || gain > SPLIT_HEADER_PRICE;
        before = count + (starts ? 0 : before);
        return starts;
    }
};

// A thread block for each block. Each section starts where the one before ends, so they are made
// one by one, from a copy of the segments in shared memory.
template <typename Judge>
__global__ void __launch_bounds__(PRICED_SYMBOLS)
    cut_sections(const __grid_constant__ Search search) {
    __shared__ Segment segments[MAX_SEGMENTS];
    uint32_t block = blockIdx.x, count = segment_count(search, block);
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        segments[i] = search.segments_of(block)[i];
    __syncthreads();
    if (threadIdx.x >= Judge::THREADS)
        return;
    Judge judge;
    uint32_t begin = search.history(block), next = begin / SEGMENT_SIZE, finished = 0;
    uint32_t size = search.plain_size(block);
    Section open = {next, next, begin, 0, 0, 0};
    auto finish = [&] {
        if (threadIdx.x == 0)
            search.sections_of(block)[finished] = open;
        finished++;
    };
    for (; next < count && begin < size; next++) {
        Segment segment = segments[next];
        uint32_t weight = section_weight(open.literal_count, open.match_count);
        if (judge.starts_section(
                search, next,
                !section_has_room(search.sections, weight, segment.end - open.begin))) {
            finish();
            open = {next, next, begin, 0, 0, 0};
        }
        section_add(open, segment);
        begin = segment.end;
    }
    if (count > 0)
        finish();
    if (threadIdx.x == 0)
        search.states[block].section_count = finished;
}

// `work` has just been taken, and `lookup` is to follow it.
void lay_out_optimal(Arena &arena, Search &search, size_t block_count) {
    static_assert(BAND_SIZE_MIN % ZONE_SIZE == 0, "no zone is cut");
    uint32_t wanted = search.band_size / SEGMENT_SIZE;
    bool is_whole = wanted == 0 || wanted >= search.parsed_segments;
    search.band_segments = is_whole ? search.parsed_segments : wanted;
    size_t words = block_count * search.segments * SEGMENT_SIZE;
    size_t sorted = ladder_sort_size(search, block_count);
    size_t steps = block_count * search.band_segments * PARSE_POSITIONS;
    size_t borrowed = is_whole ? words : 0;
    size_t own = std::max({words + DIVIDE_UP(search.spare_size, 4),
                           3 * sorted - MIN(3 * sorted, borrowed), DIVIDE_UP(3 * steps, 2)});
    search.lookup = arena.take<uint32_t>(own);
    search.sort_words = is_whole ? search.work : search.lookup;
    search.sort_word_count = borrowed + own;
    search.step_rungs = search.lookup;
    search.step_runs = reinterpret_cast<uint16_t *>(search.step_rungs + steps);
    search.counts = arena.take<uint16_t>(block_count * search.segments * PRICED_SYMBOLS);
    search.zones = arena.take<Zone>(block_count * search.zone_count());
    search.ladders = arena.take<uint4>(block_count * search.ladder_count());
    search.sort_scratch_size = ladder_sort_scratch(sorted);
    search.sort_scratch = arena.take<uint8_t>(search.sort_scratch_size);
}

void lay_out_lazy(Arena &arena, Search &search, size_t block_count) {
    size_t positions = size_t{search.segments} * SEGMENT_SIZE;
    size_t counts = size_t{search.stripes} * search.bucket_count();
    search.buckets_stride = MAX(positions, counts / 2);
    search.lookup =
        arena.take<uint32_t>(block_count * search.buckets_stride + DIVIDE_UP(search.spare_size, 4));
    if (counts == 0)
        return;
    search.indexed_at_once = static_cast<uint32_t>(MIN(block_count, STARTS_MAX / counts));
    search.starts = arena.take<uint32_t>(search.indexed_at_once * counts);
}

} // namespace

Search lay_out_search(Arena &arena, const Target &target, size_t block_count, size_t block_size) {
    Search search = {};
    static_cast<Target &>(search) = target;
    size_t size = target.history_size + block_size;
    bool has_buckets = search.effort.depth > 0;
    search.segments = static_cast<uint32_t>(DIVIDE_UP(size, SEGMENT_SIZE));
    search.parsed_segments = static_cast<uint32_t>(DIVIDE_UP(block_size, SEGMENT_SIZE));
    search.stripes = has_buckets ? static_cast<uint32_t>(DIVIDE_UP(size, search.stripe_size)) : 0;
    size_t positions = size_t{search.segments} * SEGMENT_SIZE;
    search.states = arena.take<BlockState>(block_count);
    search.segment_list = arena.take<Segment>(block_count * search.segments);
    search.section_list = arena.take<Section>(block_count * search.segments);
    search.work = arena.take<uint32_t>(block_count * positions);
    if (search.is_optimal)
        lay_out_optimal(arena, search, block_count);
    else
        lay_out_lazy(arena, search, block_count);
    search.spare = search.lookup + block_count * positions;
    return search;
}

void find_matches(const Search &search, cudaStream_t stream, Stage *amend) {
    if (PriorityShift bulk(stream, SHIFT_FOR_BULK); search.is_optimal) {
        parse_optimally(search, stream);
    } else {
        index_positions(search, stream);
        if (search.effort.has_distant)
            offer_distant_candidates(search, stream);
        parse_segments(search, stream);
    }
    uint32_t count = search.blocks.count;
    cut_at_seams<<<DIVIDE_UP(count * search.segments, WARPS), WARPS * WARP, 0, stream>>>(search);
    if (amend)
        amend(search, stream);
    if (search.is_optimal && search.sections.weight != SECTION_ENDLESS)
        cut_sections<CountsDiffer><<<count, PRICED_SYMBOLS, 0, stream>>>(search);
    else
        cut_sections<NeverDiffer>
            <<<count, min(ROUND_UP(search.segments, WARP), 8 * WARP), 0, stream>>>(search);
}

} // namespace match
