// Lets the copies of --long replace matches, as codecs/zstd/far_matches.h defines it.
#include "codecs/zstd/far_matches.h"

#include "cuda/zstd/encoder.cuh"

namespace zstd {
namespace {

constexpr uint32_t WARPS = 2;

// A warp for each segment. One lane merges the two lists into the memory of `lookup`, which the
// parse no longer needs, and all lanes copy the result back.
__global__ void merge_segments(const __grid_constant__ match::Search search) {
    uint32_t block = warp_in_grid() / search.segments, number = warp_in_grid() % search.segments;
    uint32_t origin = number * SEGMENT_SIZE;
    if (block >= search.blocks.count || search.blocks.items[block].copy_count == 0 ||
        origin < search.history(block) || origin >= search.plain_size(block))
        return;
    const DeviceBlock &item = search.blocks.items[block];
    far_matches far = {item.copies, item.copy_count, search.history(block)};
    match::Segment &segment = search.segments_of(block)[number];
    uint32_t begin = match::segment_begin(search.segments_of(block), number), end = segment.end;
    if (!far_reaches_segment(far, begin, end))
        return;
    auto *matches = reinterpret_cast<segment_match *>(search.matches(block, number));
    auto *merged = reinterpret_cast<segment_match *>(search.lookup_of(block) + origin);
    uint32_t count = 0, matched = 0;
    if (lane_id() == 0)
        count = far_merge_matches(far, origin, begin, end, matches + segment.first_kept,
                                  segment.match_count - segment.first_kept, merged);
    __syncwarp();
    count = from_lane(count, 0);
    for (uint32_t i = lane_id(); i < count; i += WARP) {
        segment_match next = matches[i] = merged[i];
        matched += uint32_t{next.end} - next.start;
    }
    matched = warp_sum(matched);
    if (lane_id() == 0) {
        segment.first_kept = 0;
        segment.match_count = count;
        segment.literal_count = end - begin - matched;
    }
}

} // namespace

void merge_far_matches(const match::Search &search, cudaStream_t stream) {
    merge_segments<<<DIVIDE_UP(search.blocks.count * search.segments, WARPS), WARPS * WARP, 0,
                     stream>>>(search);
}

} // namespace zstd
