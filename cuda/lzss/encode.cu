// The lzss encoder on the GPU: lays out its memory, runs its stages, and lists the pieces.
#include "cuda/lzss/lzss.cuh"

#include "codecs/entropy/huffman.h"
#include "cuda/lzss/encoder.cuh"
#include "cuda/match/incompressible.cuh"

namespace lzss {
namespace {

constexpr uint32_t THREADS = 128;
constexpr uint32_t PIECES_PER_SECTION = LZSS_STREAMS + 1;

__host__ __device__ size_t directory_size(size_t sections) {
    return LZSS_COUNT_SIZE + sections * LZSS_ENTRY_SIZE;
}

// A warp for each block adds the sections that follow its parsed bytes, and a lane takes each.
__global__ void add_literal_sections(const __grid_constant__ Encoding encoding) {
    uint32_t block = blockIdx.x, size = encoding.blocks.items[block].plain_size;
    uint32_t parsed_size = encoding.plain_size(block);
    if (!encoding.is_searched(block) || parsed_size == size)
        return;
    uint32_t first = encoding.states[block].section_count;
    uint32_t count = DIVIDE_UP(size - parsed_size, LZSS_LITERAL_SECTION);
    for (uint32_t i = lane_id(); i < count; i += WARP) {
        uint32_t begin = parsed_size + i * LZSS_LITERAL_SECTION;
        uint32_t end = min(begin + LZSS_LITERAL_SECTION, size);
        Section section = {
            begin / SEGMENT_SIZE, DIVIDE_UP(end, SEGMENT_SIZE), begin, end - begin, end - begin, 0};
        encoding.sections_of(block)[first + i] = section;
        for (uint32_t segment = section.first_segment; segment < section.end_segment; segment++)
            encoding.segments_of(block)[segment] = {};
    }
    __syncwarp();
    if (lane_id() == 0)
        encoding.states[block].section_count = first + count;
}

// A thread for each section that a block could have.
__global__ void list_pieces(const __grid_constant__ Encoding encoding, Piece *pieces,
                            uint32_t skipped) {
    uint32_t unit = blockIdx.x * THREADS + threadIdx.x;
    uint32_t block = unit / encoding.segments, number = unit % encoding.segments;
    if (block >= encoding.blocks.count)
        return;
    uint32_t count = encoding.states[block].section_count;
    uint8_t *directory = encoding.directories + block * directory_size(encoding.segments);
    pieces += size_t{block} * (skipped + 1 + encoding.segments * PIECES_PER_SECTION) + skipped;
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
    const Section &section = encoding.sections_of(block)[number];
    const lzss_entry &entry = encoding.entry(block, number);
    lzss_write_entry(directory + directory_size(number), &entry);
    for (uint32_t i = 0; i < LZSS_STREAMS; i++) {
        bool coded = stream_form_of(entry.counts[i], entry.sizes[i]) == STREAM_HUFFMAN;
        pieces[i] = {coded ? encoding.coded(block, number, i) : encoding.symbols(block, section, i),
                     entry.sizes[i], 0};
    }
    pieces[LZSS_STREAMS] = {encoding.symbols(block, section, LZSS_STREAMS), entry.extra_size, 0};
}

} // namespace

Encoding lay_out_encoding(Arena &arena, codec_id codec, size_t block_count, size_t block_size,
                          const encode_params &params, size_t spare_size) {
    match::Target target = match::target_for(codec, lzss_search(params.level));
    target.band_size = params.band_size;
    target.spare_size = spare_size;
    Encoding encoding = {match::lay_out_search(arena, target, block_count, block_size), {}, {}, {}};
    encoding.incompressible_scratch =
        arena.take<uint8_t>(incompressible_gpu_scratch(block_count, block_size));
    encoding.entry_list = arena.take<lzss_entry>(block_count * encoding.segments);
    encoding.directories = arena.take<uint8_t>(block_count * directory_size(encoding.segments));
    return encoding;
}

void find_sections(const Encoding &encoding, cudaStream_t stream) {
    cudaMemsetAsync(encoding.states, 0, encoding.blocks.count * sizeof(match::BlockState), stream);
    incompressible_gpu_mark(encoding.blocks, encoding.codec, encoding.incompressible_scratch,
                            stream);
    match::find_matches(encoding, stream);
    add_literal_sections<<<encoding.blocks.count, WARP, 0, stream>>>(encoding);
}

void list_sections(const Encoding &encoding, Piece *pieces, uint32_t skipped, cudaStream_t stream) {
    uint32_t grid = DIVIDE_UP(encoding.blocks.count * encoding.segments, THREADS);
    list_pieces<<<grid, THREADS, 0, stream>>>(encoding, pieces, skipped);
}

} // namespace lzss

using namespace lzss;

// A block's first piece is its directory.
uint32_t lzss_gpu_pieces(size_t block_size) {
    return 1 + lzss_max_sections(static_cast<uint32_t>(block_size)) * PIECES_PER_SECTION;
}

size_t lzss_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out_encoding(measure, CODEC_LZSS, limits.blocks, limits.block_size, params);
    return measure.size();
}

void lzss_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                     cudaStream_t stream) {
    Arena arena(scratch);
    Encoding encoding = lay_out_encoding(arena, CODEC_LZSS, blocks.count, blocks.largest, params);
    encoding.blocks = blocks;
    find_sections(encoding, stream);
    make_symbols(encoding, stream);
    code_streams(encoding, stream);
    list_sections(encoding, pieces, 0, stream);
}
