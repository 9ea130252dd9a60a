// Codes each section's literals, and then chooses the type of its zstd block.
#include "cuda/entropy/bit_writer.cuh"
#include "cuda/entropy/prefix_code.cuh"
#include "cuda/zstd/encoder.cuh"

namespace zstd {
namespace {

constexpr uint32_t THREADS = ZSTD_STREAMS * WARP;
constexpr uint32_t AT_ONCE = 4; // literals that a lane joins into one field

struct Workspace {
    uint32_t frequencies[256]; // later each symbol's code << 8 | length
    uint32_t spare[256], sorted[256];
    zstd_literal_coder coder;
    uint32_t stream_sizes[ZSTD_STREAMS];
    uint32_t stages[ZSTD_STREAMS][WarpBitWriter::STAGE_WORDS];
};

DEVICE_INLINE void choose_code(Workspace &space, const uint8_t *literals, uint32_t count) {
    for (uint32_t i = threadIdx.x; i < 256; i += THREADS)
        space.frequencies[i] = space.coder.lengths[i] = 0;
    __syncthreads();
    count_bytes(reinterpret_cast<const uint4 *>(literals), count, space.frequencies, threadIdx.x,
                THREADS);
    __syncthreads();
    if (warp_in_block() == 0) {
        uint32_t used = sort_used_symbols(space.frequencies, 256, space.spare, space.sorted);
        if (lane_id() == 0)
            zstd_choose_literals(&space.coder, count, space.sorted, used, space.spare);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < 256; i += THREADS) {
        uint32_t length = space.coder.type == ZSTD_LITERALS_HUFFMAN ? space.coder.lengths[i] : 0;
        space.frequencies[i] = length ? uint32_t{space.coder.codes[i]} << 8 | length : 0;
    }
    __syncthreads();
}

// Each stream has room for codes of the greatest length.
DEVICE_INLINE uint32_t *stream_words(Headers *headers, uint32_t literals, uint32_t stream) {
    uint32_t each = zstd_stream_start(literals, 1) * ZSTD_MAX_CODE_LENGTH / 32 + 2;
    return bits_after(headers) + headers->bits_size / 4 + 1 + stream * each;
}

// Packs the literals from `first` up to `end`, last first, and returns the size in bytes.
DEVICE_INLINE uint32_t pack_stream(Workspace &space, const uint8_t *literals, uint32_t first,
                                   uint32_t end, uint32_t *out) {
    WarpBitWriter writer = {space.stages[warp_in_block()], out};
    writer.clear(0);
    // Each lane takes an aligned word, and passes over those of its bytes that are outside.
    auto load = [&](uint32_t top) {
        uint32_t word = top / AT_ONCE - 1 - lane_id();
        return word < top / AT_ONCE ? reinterpret_cast<const uint32_t *>(literals)[word] : 0;
    };
    uint32_t top = ROUND_UP(end, AT_ONCE), next = load(top);
    while (top > first) {
        uint32_t word = next, at = top - AT_ONCE * (lane_id() + 1), size = 0;
        top -= min(top, AT_ONCE * WARP);
        next = load(top);
        uint64_t codes = 0;
#pragma unroll
        for (uint32_t i = AT_ONCE; i-- > 0;) {
            uint32_t entry =
                at + i - first < end - first ? space.frequencies[word >> 8 * i & 0xFF] : 0;
            codes |= uint64_t{entry >> 8} << size;
            size += entry & 0xFF;
        }
        writer.put(codes, size);
    }
    writer.put(lane_id() == 0, lane_id() == 0);
    return DIVIDE_UP(writer.bits.position, 8);
}

// Returns the size of the compressed block's body.
DEVICE_INLINE uint32_t list_compressed(const Workspace &space, const uint8_t *literals,
                                       uint32_t count, Headers *headers, Piece *pieces) {
    const zstd_literal_coder *coder = &space.coder;
    zstd_write_literals_header(headers->literals + ZSTD_BLOCK_HEADER_SIZE, coder, count,
                               space.stream_sizes);
    pieces[0] = {headers->literals,
                 ZSTD_BLOCK_HEADER_SIZE + zstd_literals_header_size(coder, count), 0};
    if (coder->type != ZSTD_LITERALS_HUFFMAN)
        pieces[1] = {literals, coder->type == ZSTD_LITERALS_RLE ? 1 : count, 0};
    else
        for (uint32_t stream = 0; stream < zstd_stream_count(count); stream++)
            pieces[1 + stream] = {reinterpret_cast<uint8_t *>(stream_words(headers, count, stream)),
                                  space.stream_sizes[stream], 0};
    pieces[PIECES - 2] = {headers->sequences, headers->sequences_size, 0};
    pieces[PIECES - 1] = {reinterpret_cast<uint8_t *>(bits_after(headers)), headers->bits_size, 0};
    uint32_t size = 0;
    for (uint32_t i = 0; i < PIECES; i++)
        size += pieces[i].size;
    return size - ZSTD_BLOCK_HEADER_SIZE;
}

DEVICE_INLINE void list_uncoded(zstd_block_type type, const uint8_t *plain, uint32_t size,
                                uint8_t *header, Piece *pieces) {
    zstd_write_block_header(header, type, size);
    pieces[0] = {header, ZSTD_BLOCK_HEADER_SIZE, 0};
    pieces[1] = {plain, type == ZSTD_BLOCK_RLE ? 1 : size, 0};
    for (uint32_t i = 2; i < PIECES; i++)
        pieces[i] = {};
}

// A thread block for each section that a block could have, and a warp for each stream.
__global__ void __launch_bounds__(THREADS)
    code_sections(const __grid_constant__ match::Search search, Piece *pieces) {
    __shared__ Workspace space;
    uint32_t block = blockIdx.x / search.segments, number = blockIdx.x % search.segments;
    pieces += size_t{blockIdx.x} * PIECES;
    if (threadIdx.x < PIECES)
        pieces[threadIdx.x] = {};
    const uint8_t *in = search.plain(block);
    if (!search.is_searched(block)) {
        uint32_t at = number * ZSTD_BLOCK_MAX, size = search.plain_size(block);
        __syncwarp();
        if (threadIdx.x == 0 && at < size)
            list_uncoded(ZSTD_BLOCK_RAW, in + at, min(size - at, uint32_t{ZSTD_BLOCK_MAX}),
                         reinterpret_cast<uint8_t *>(search.work_of(block) + number), pieces);
        return;
    }
    if (number >= search.states[block].section_count)
        return;
    Section section = search.sections_of(block)[number];
    Headers *headers = output_of(search, block, section);
    const uint8_t *literals = literals_of(search, block, section);
    uint32_t count = section.literal_count, stream = warp_in_block();
    choose_code(space, literals, count);
    if (space.coder.type == ZSTD_LITERALS_HUFFMAN && stream < zstd_stream_count(count)) {
        uint32_t size =
            pack_stream(space, literals, zstd_stream_start(count, stream),
                        zstd_stream_start(count, stream + 1), stream_words(headers, count, stream));
        if (lane_id() == 0)
            space.stream_sizes[stream] = size;
    }
    __syncthreads();
    if (stream != 0)
        return;
    uint32_t begin = section.begin, size = section.plain_size;
    bool is_rle = number > 0 && warp_match_length(in, begin + 1, 1, begin + size) == size - 1;
    if (lane_id() != 0)
        return;
    uint32_t body_size = list_compressed(space, literals, count, headers, pieces);
    if (is_rle || body_size >= size)
        list_uncoded(is_rle ? ZSTD_BLOCK_RLE : ZSTD_BLOCK_RAW, in + begin, size, headers->literals,
                     pieces);
    else
        zstd_write_block_header(headers->literals, ZSTD_BLOCK_COMPRESSED, body_size);
}

} // namespace

void code_literals(const match::Search &search, Piece *pieces, cudaStream_t stream) {
    code_sections<<<search.blocks.count * search.segments, THREADS, 0, stream>>>(search, pieces);
}

} // namespace zstd
