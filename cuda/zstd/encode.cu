// The zstd encoder on the GPU: lays out its memory, and runs its stages.
#include "cuda/zstd/zstd.cuh"

#include "cuda/match/incompressible.cuh"
#include "cuda/zstd/encoder.cuh"

namespace {

struct Memory {
    match::Search search;
    void *incompressible_scratch;
};

Memory lay_out(Arena &arena, size_t block_count, size_t block_size, int level) {
    match::Target target = match::target_for(CODEC_ZSTD, zstd_search(level));
    return {match::lay_out_search(arena, target, block_count, block_size),
            arena.take<uint8_t>(incompressible_gpu_scratch(block_count))};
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
    lay_out(measure, limits.blocks, limits.block_size, params.level);
    return measure.size();
}

void zstd_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                     cudaStream_t stream) {
    Arena arena(scratch);
    auto [search, incompressible_scratch] =
        lay_out(arena, blocks.count, blocks.largest, params.level);
    search.blocks = blocks;
    cudaMemsetAsync(search.states, 0, blocks.count * sizeof(match::BlockState), stream);
    incompressible_gpu_mark(blocks, CODEC_ZSTD, incompressible_scratch, stream);
    match::find_matches(search, stream);
    zstd::code_sequences(search, stream);
    zstd::code_literals(search, pieces, stream);
    restore_codec<<<blocks.count, 1, 0, stream>>>(blocks);
}
