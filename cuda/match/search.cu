// Lays out the search's memory, runs its stages, and finishes the matches for a writer.
#include "cuda/match/search.cuh"

#include "cuda/priority.cuh"

namespace match {
namespace {

constexpr uint32_t WARPS = 2;
constexpr uint32_t MAX_SEGMENTS = BLOCK_SIZE_MAX / SEGMENT_SIZE;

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
    for (uint32_t i = lane_id(); i < segment.match_count; i += WARP) {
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
        segment.first_kept = dropped;
        segment.literal_count = segment.end - begin - matched;
    }
}

// A thread block for each block. Each section starts where the one before ends, so one thread
// makes them all. The others only copy the segments into shared memory for it.
__global__ void cut_sections(Search search) {
    __shared__ Segment segments[MAX_SEGMENTS];
    uint32_t block = blockIdx.x, count = segment_count(search, block);
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        segments[i] = search.segments_of(block)[i];
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    uint32_t size = search.plain_size(block), sections = 0;
    for (uint32_t next = search.history(block) / SEGMENT_SIZE;
         next < count && segment_begin(segments, next) < size;) {
        uint32_t first = next, begin = segment_begin(segments, first), literals = 0, matches = 0;
        for (; next < count && section_has_room(search.sections, section_weight(literals, matches),
                                                segments[next].end - begin);
             next++) {
            literals += segments[next].literal_count;
            matches += segments[next].match_count - segments[next].first_kept;
        }
        search.sections_of(block)[sections++] = {
            first, next, begin, segment_begin(segments, next) - begin, literals, matches};
    }
    search.states[block].section_count = sections;
}

} // namespace

Search lay_out_search(Arena &arena, const Target &target, size_t block_count, size_t block_size) {
    Search search = {};
    static_cast<Target &>(search) = target;
    size_t size = target.history_size + block_size;
    bool has_buckets = search.effort.depth > 0;
    search.segments = static_cast<uint32_t>(DIVIDE_UP(size, SEGMENT_SIZE));
    search.stripes = has_buckets ? static_cast<uint32_t>(DIVIDE_UP(size, search.stripe_size)) : 0;
    size_t positions = size_t{search.segments} * SEGMENT_SIZE;
    size_t counts = size_t{search.stripes} * search.bucket_count();
    search.buckets_stride = has_buckets ? MAX(positions, counts / 2) : 0;
    search.work_stride = MAX(positions, counts);
    search.states = arena.take<BlockState>(block_count);
    search.segment_list = arena.take<Segment>(block_count * search.segments);
    search.section_list = arena.take<Section>(block_count * search.segments);
    search.lookup = arena.take<uint32_t>(block_count * positions);
    search.buckets = arena.take<uint32_t>(block_count * search.buckets_stride);
    search.work = arena.take<uint32_t>(block_count * search.work_stride);
    return search;
}

void find_matches(const Search &search, cudaStream_t stream) {
    set_priority(stream, PRIORITY_BULK);
    index_positions(search, stream);
    parse_segments(search, stream);
    set_priority(stream, PRIORITY_USUAL);
    uint32_t count = search.blocks.count;
    cut_at_seams<<<DIVIDE_UP(count * search.segments, WARPS), WARPS * WARP, 0, stream>>>(search);
    cut_sections<<<count, min(ROUND_UP(search.segments, WARP), 8 * WARP), 0, stream>>>(search);
}

} // namespace match
