// The lzss encoder on the GPU: lays out its memory, runs its stages, and lists the pieces.
#include "cuda/lzss/lzss.cuh"

#include "codecs/lzss/huffman.h"
#include "cuda/lzss/encoder.cuh"
#include "cuda/priority.cuh"

namespace lzss {
namespace {

constexpr uint32_t THREADS = 128;
constexpr uint32_t CHUNK = 62 << 10;

__host__ __device__ size_t directory_size(size_t sections) {
    return LZSS_COUNT_SIZE + sections * LZSS_ENTRY_SIZE;
}

Encoding lay_out(Arena &arena, size_t block_count, size_t block_size, int level) {
    Target target = {CODEC_LZSS, lzss_level_of(level), LZSS_ROW_BITS, CHUNK};
    Encoding job = lay_out_search(arena, target, block_count, block_size);
    job.noise_scratch = arena.take<uint8_t>(lzss_gpu_noise_scratch(block_count));
    job.section_list = arena.take<Section>(block_count * job.segments);
    job.directories = arena.take<uint8_t>(block_count * directory_size(job.segments));
    return job;
}

// A thread for each section that a block could have.
__global__ void list_pieces(Encoding job, Piece *pieces) {
    uint32_t unit = blockIdx.x * THREADS + threadIdx.x;
    uint32_t block = unit / job.segments, number = unit % job.segments;
    if (block >= job.blocks.count)
        return;
    uint32_t count = job.states[block].section_count;
    uint8_t *directory = job.directories + block * directory_size(job.segments);
    pieces += size_t{block} * (1 + job.segments * PIECES_PER_SECTION);
    if (number == 0) {
        store16(directory, static_cast<uint16_t>(count));
        pieces[0] = {directory, static_cast<uint32_t>(directory_size(count)), 0};
    }
    pieces += 1 + number * PIECES_PER_SECTION;
    if (number >= count) {
        for (uint32_t i = 0; i < PIECES_PER_SECTION; i++)
            pieces[i] = {};
        return;
    }
    const Section &section = job.sections_of(block)[number];
    const lzss_entry &entry = section.entry;
    lzss_write_entry(directory + directory_size(number), &entry);
    for (uint32_t i = 0; i < LZSS_STREAMS; i++) {
        bool coded = stream_form_of(entry.counts[i], entry.sizes[i]) == STREAM_HUFFMAN;
        pieces[i] = {coded ? job.coded(block, section, i) : job.symbols(block, section, i),
                     entry.sizes[i], 0};
    }
    pieces[LZSS_STREAMS] = {job.symbols(block, section, LZSS_STREAMS), entry.extra_size, 0};
}

} // namespace
} // namespace lzss

using namespace lzss;

// The first one is the directory.
uint32_t lzss_gpu_pieces(size_t block_size) {
    return 1 + lzss_max_sections(static_cast<uint32_t>(block_size)) * PIECES_PER_SECTION;
}

size_t lzss_gpu_encode_scratch(RunLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size, params.level);
    return measure.size();
}

void lzss_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                     cudaStream_t stream) {
    Arena arena(scratch);
    Encoding job = lay_out(arena, blocks.count, blocks.largest, params.level);
    job.blocks = blocks;
    cudaMemsetAsync(job.states, 0, blocks.count * sizeof(BlockState), stream);
    lzss_gpu_store_noise(blocks, job.noise_scratch, stream);
    set_priority(stream, PRIORITY_BULK);
    index_positions(job, stream);
    parse_segments(job, stream);
    set_priority(stream, PRIORITY_USUAL);
    make_symbols(job, stream);
    code_streams(job, stream);
    list_pieces<<<DIVIDE_UP(blocks.count * job.segments, THREADS), THREADS, 0, stream>>>(job,
                                                                                         pieces);
}
