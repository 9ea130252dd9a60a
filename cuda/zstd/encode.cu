// The zstd encoder on the GPU: lays out its memory, and runs its stages.
#include "cuda/zstd/zstd.cuh"

#include <algorithm>

#include "cuda/match/incompressible.cuh"
#include "cuda/zstd/encoder.cuh"

namespace {

using zstd::Encoding;

constexpr uint32_t WARPS = 4;

Encoding lay_out(Arena &arena, size_t block_count, size_t block_size, const encode_params &params) {
    match::Target target = match::target_for(CODEC_ZSTD, zstd_search(params.level));
    target.history_size = params.history_size;
    target.band_size = params.band_size;
    Encoding encoding = {match::lay_out_search(arena, target, block_count, block_size), {}, {}};
    encoding.incompressible_scratch =
        arena.take<uint8_t>(incompressible_gpu_scratch(block_count, block_size));
    encoding.repeated_bytes = arena.take<uint16_t>(block_count * encoding.segments);
    return encoding;
}

// A warp for each segment.
__global__ void find_repeated_bytes(const __grid_constant__ Encoding encoding) {
    uint32_t block = warp_in_grid() / encoding.segments,
             number = warp_in_grid() % encoding.segments;
    if (block >= encoding.blocks.count || !encoding.is_searched(block) ||
        number * SEGMENT_SIZE >= encoding.plain_size(block))
        return;
    const uint8_t *in = encoding.plain(block);
    const match::Segment *segments = encoding.segments_of(block);
    uint32_t begin = match::segment_begin(segments, number), end = segments[number].end;
    bool repeats = begin < end && warp_match_length(in, begin + 1, 1, end) == end - begin - 1;
    if (lane_id() == 0)
        encoding.repeated_bytes[size_t{block} * encoding.segments + number] =
            static_cast<uint16_t>(repeats ? in[begin] + 1 : 0);
}

// The incompressible blocks were marked as stored, but they have raw zstd blocks by now.
__global__ void restore_codec(Blocks blocks) {
    blocks.items[blockIdx.x].codec = CODEC_ZSTD;
}

} // namespace

uint32_t zstd_gpu_pieces(size_t block_size) {
    return zstd::PIECES * static_cast<uint32_t>(DIVIDE_UP(block_size, SEGMENT_SIZE));
}

size_t zstd_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size, params);
    return measure.size();
}

void zstd_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                     cudaStream_t stream) {
    Arena arena(scratch);
    Encoding encoding = lay_out(arena, blocks.count, blocks.largest, params);
    encoding.blocks = blocks;
    cudaMemsetAsync(encoding.states, 0, blocks.count * sizeof(match::BlockState), stream);
    if (zstd_tests_for_incompressible(&params))
        incompressible_gpu_mark(blocks, CODEC_ZSTD, encoding.incompressible_scratch, stream);
    bool has_copies = std::any_of(blocks.on_host, blocks.on_host + blocks.count,
                                  [](const DeviceBlock &item) { return item.copy_count > 0; });
    match::find_matches(encoding, stream, has_copies ? zstd::merge_far_matches : nullptr);
    find_repeated_bytes<<<DIVIDE_UP(blocks.count * encoding.segments, WARPS), WARPS * WARP, 0,
                          stream>>>(encoding);
    zstd::code_sequences(encoding, stream);
    zstd::code_literals(encoding, pieces, stream);
    restore_codec<<<blocks.count, 1, 0, stream>>>(blocks);
}
