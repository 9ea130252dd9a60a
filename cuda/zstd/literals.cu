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
    prefix_tally tally;
    zstd_literal_coder coder;
    uint32_t stream_sizes[ZSTD_STREAMS];
    uint32_t stages[ZSTD_STREAMS][WarpBitWriter::STAGE_WORDS];
};

DEVICE_INLINE void choose_code(const Encoding &encoding, uint32_t block, const Section &section,
                               Workspace &space) {
    for (uint32_t i = threadIdx.x; i < 256; i += THREADS)
        space.frequencies[i] = space.coder.lengths[i] = 0;
    __syncthreads();
    uint32_t count = 0;
    for_each_zstd_block(encoding, block, section, [&](const ZstdBlock &zstd_block) {
        uint32_t own = zstd_block.is_rle ? 0 : zstd_block.literal_count;
        count_bytes(reinterpret_cast<const uint4 *>(zstd_block.literals), own, space.frequencies,
                    threadIdx.x, THREADS);
        count += own;
    });
    __syncthreads();
    if (warp_in_block() == 0) {
        uint32_t used = sort_used_symbols(space.frequencies, 256, space.spare, space.sorted);
        if (lane_id() == 0)
            zstd_choose_literals(&space.coder, count, space.sorted, used, space.spare,
                                 &space.tally);
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < 256; i += THREADS) {
        uint32_t length = space.coder.type == ZSTD_LITERALS_HUFFMAN ? space.coder.lengths[i] : 0;
        space.frequencies[i] = length ? uint32_t{space.coder.codes[i]} << 8 | length : 0;
    }
    __syncthreads();
}

// Each stream has room for codes of the greatest length.
DEVICE_INLINE uint32_t *stream_words(const ZstdBlock &zstd_block, uint32_t stream) {
    uint32_t each = zstd_stream_start(zstd_block.literal_count, 1) * ZSTD_MAX_CODE_LENGTH / 32 + 2;
    return zstd_block.bits() + zstd_block.headers->bits_size / 4 + 1 + stream * each;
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
DEVICE_INLINE uint32_t list_compressed(const Workspace &space, const ZstdBlock &zstd_block,
                                       zstd_literals_type type, Piece *pieces) {
    Headers *headers = zstd_block.headers;
    uint32_t count = zstd_block.literal_count;
    zstd_write_literals_header(headers->literals + ZSTD_BLOCK_HEADER_SIZE, &space.coder, type,
                               count, space.stream_sizes);
    pieces[0] = {headers->literals,
                 ZSTD_BLOCK_HEADER_SIZE + zstd_literals_header_size(&space.coder, type, count), 0};
    if (!zstd_has_streams(type))
        pieces[1] = {zstd_block.literals, type == ZSTD_LITERALS_RLE ? 1 : count, 0};
    else
        for (uint32_t stream = 0; stream < zstd_stream_count(count); stream++)
            pieces[1 + stream] = {reinterpret_cast<uint8_t *>(stream_words(zstd_block, stream)),
                                  space.stream_sizes[stream], 0};
    pieces[PIECES - 2] = {headers->sequences, headers->sequences_size, 0};
    pieces[PIECES - 1] = {reinterpret_cast<uint8_t *>(zstd_block.bits()), headers->bits_size, 0};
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

DEVICE_INLINE void code_part(Workspace &space, const ZstdBlock &zstd_block, bool was_sent,
                             const uint8_t *in, Piece *pieces) {
    uint32_t count = zstd_block.literal_count, stream = warp_in_block();
    zstd_literals_type type = zstd_literals_type_of(&space.coder, count, was_sent);
    if (!zstd_block.is_rle && zstd_has_streams(type) && stream < zstd_stream_count(count)) {
        uint32_t size =
            pack_stream(space, zstd_block.literals, zstd_stream_start(count, stream),
                        zstd_stream_start(count, stream + 1), stream_words(zstd_block, stream));
        if (lane_id() == 0)
            space.stream_sizes[stream] = size;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        uint8_t *header = zstd_block.headers->literals;
        uint32_t body_size = zstd_block.is_rle ? zstd_block.plain_size
                                               : list_compressed(space, zstd_block, type, pieces);
        if (body_size < zstd_block.plain_size)
            zstd_write_block_header(header, ZSTD_BLOCK_COMPRESSED, body_size);
        else
            list_uncoded(zstd_block.is_rle ? ZSTD_BLOCK_RLE : ZSTD_BLOCK_RAW, in + zstd_block.begin,
                         zstd_block.plain_size, header, pieces);
    }
    __syncthreads();
}

// A thread block for each section that a block could have, and a warp for each stream. A zstd block
// has the pieces of its first segment.
__global__ void __launch_bounds__(THREADS)
    code_sections(const __grid_constant__ Encoding encoding, Piece *pieces) {
    __shared__ Workspace space;
    uint32_t block = blockIdx.x / encoding.parsed_segments,
             number = blockIdx.x % encoding.parsed_segments;
    pieces += size_t{block} * encoding.parsed_segments * PIECES;
    const DeviceBlock &item = encoding.blocks.items[block];
    uint32_t at = number * ZSTD_BLOCK_MAX;
    if (!encoding.is_searched(block) && threadIdx.x == 0 && at < item.plain_size)
        list_uncoded(ZSTD_BLOCK_RAW, item.plain + at,
                     min(item.plain_size - at, uint32_t{ZSTD_BLOCK_MAX}),
                     reinterpret_cast<uint8_t *>(encoding.work_of(block) + number),
                     pieces + number * PIECES);
    if (number >= encoding.states[block].section_count)
        return;
    Section section = encoding.sections_of(block)[number];
    choose_code(encoding, block, section, space);
    bool was_sent = false;
    for_each_zstd_block(encoding, block, section, [&](const ZstdBlock &zstd_block) {
        uint32_t nth = zstd_block.first_segment - encoding.history(block) / SEGMENT_SIZE;
        code_part(space, zstd_block, was_sent, encoding.plain(block), pieces + nth * PIECES);
        was_sent |= !zstd_block.is_rle && zstd_block.literal_count > 0;
    });
}

} // namespace

void code_literals(const Encoding &encoding, Piece *pieces, cudaStream_t stream) {
    uint32_t sections = encoding.blocks.count * encoding.parsed_segments;
    cudaMemsetAsync(pieces, 0, size_t{sections} * PIECES * sizeof(Piece), stream);
    code_sections<<<sections, THREADS, 0, stream>>>(encoding, pieces);
}

} // namespace zstd
