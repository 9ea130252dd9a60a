// The DEFLATE encoder on the GPU: lzss's search, and then one Huffman block for each block.
#include "cuda/deflate/deflate.cuh"

#include "codecs/deflate/search.h"
#include "cuda/bit_writer.cuh"
#include "cuda/deflate/tokens.cuh"
#include "cuda/prefix_code.cuh"

using lzss::Encoding;

namespace {

constexpr uint32_t WARPS = BLOCK_SIZE_MIN / lzss::SEGMENT;
constexpr uint32_t THREADS = WARPS * WARP;
constexpr uint32_t PIECES = 1 + WARPS; // the header, and each segment
constexpr uint32_t SAMPLE_STRIDE = 13; // shares no factor with the size of common records

Encoding lay_out(Arena &arena, size_t block_count, int level) {
    lzss::Target target = {CODEC_DEFLATE, deflate_level_of(level), DEFLATE_ROW_BITS,
                           BLOCK_SIZE_MIN};
    return lzss::lay_out_search(arena, target, block_count, BLOCK_SIZE_MIN);
}

// A thread block for each block, with a thread for each byte value.
__global__ void choose_prefixes(Encoding job) {
    __shared__ uint32_t seen[256];
    uint32_t block = blockIdx.x;
    seen[threadIdx.x] = 0;
    __syncthreads();
    for (uint32_t at = SAMPLE_STRIDE * threadIdx.x; at < job.plain_size(block);
         at += SAMPLE_STRIDE * blockDim.x)
        atomicOr(&seen[job.plain(block)[at]], 1);
    __syncthreads();
    int values = __syncthreads_count(static_cast<int>(seen[threadIdx.x]));
    if (threadIdx.x == 0)
        job.states[block] = {0, 0, LZSS_ROW_PREFIX - deflate_prefix(static_cast<uint32_t>(values))};
}

struct Workspace {
    uint32_t counts[WARPS][DEFLATE_SYMBOLS], frequencies[DEFLATE_SYMBOLS];
    // The compiler reads four keys at once, which must not reach into the next array.
    alignas(16) uint32_t spare[ROUND_UP(DEFLATE_LITERAL_SYMBOLS, 4)];
    uint32_t sorted[DEFLATE_LITERAL_SYMBOLS];
    uint16_t codes[DEFLATE_SYMBOLS], run_codes[DEFLATE_RUN_SYMBOLS];
    uint8_t lengths[DEFLATE_SYMBOLS], run_lengths[DEFLATE_RUN_SYMBOLS];
    deflate_runs runs;
    uint32_t bits[PIECES];
    uint32_t stages[WARPS][WarpBitWriter::STAGE_WORDS];
};

// The lookup is spent by now. A segment's bits fill under three quarters of its part, so the header
// goes behind the first one's.
DEVICE_INLINE uint32_t *piece_words(const Encoding &job, uint32_t block, uint32_t piece) {
    return job.lookup_of(block) + (piece ? (piece - 1) * lzss::SEGMENT : lzss::SEGMENT / 4 * 3);
}

// Returns the extra bits of this lane's tokens.
DEVICE_INLINE uint32_t count_tokens(const Encoding &job, uint32_t block, uint32_t *counts) {
    uint32_t extra_bits = 0, warp = warp_in_block();
    for (uint32_t symbol = lane_id(); symbol < DEFLATE_SYMBOLS; symbol += WARP)
        counts[symbol] = symbol == DEFLATE_END_OF_BLOCK && warp == WARPS - 1;
    __syncwarp();
    for_each_token(job, block, warp, [&](Token token) {
        if (!token.present)
            return;
        atomicAdd(&counts[token.first.symbol], 1);
        if (token.offset) {
            deflate_symbol distance = deflate_distance_symbol(token.offset);
            atomicAdd(&counts[distance.symbol], 1);
            extra_bits += token.first.extra_bits + distance.extra_bits;
        }
    });
    return extra_bits;
}

DEVICE_INLINE void build_code(Workspace &space, const uint32_t *frequencies, uint32_t symbols,
                              uint32_t limit, uint8_t *lengths, uint16_t *codes) {
    for (uint32_t symbol = lane_id(); symbol < symbols; symbol += WARP)
        lengths[symbol] = 0;
    uint32_t used = sort_used_symbols(frequencies, symbols, space.spare, space.sorted);
    if (lane_id() == 0) {
        prefix_choose_lengths(space.sorted, used, limit, space.spare, lengths);
        prefix_assign_codes(lengths, symbols, limit, codes);
    }
    __syncwarp();
}

// One warp's work. Two distances always get codes, so that no code is incomplete.
DEVICE_INLINE void write_header(Workspace &space, uint32_t *words) {
    constexpr uint32_t DISTANCES = DEFLATE_LITERAL_SYMBOLS;
    for (uint32_t symbol = lane_id(); symbol < DEFLATE_SYMBOLS; symbol += WARP) {
        uint32_t sum = 0;
        for (const uint32_t *counts : space.counts)
            sum += counts[symbol];
        space.frequencies[symbol] = max(sum, uint32_t{symbol - DISTANCES < 2});
    }
    __syncwarp();
    build_code(space, space.frequencies, DISTANCES, DEFLATE_MAX_CODE, space.lengths, space.codes);
    build_code(space, space.frequencies + DISTANCES, DEFLATE_DISTANCE_SYMBOLS, DEFLATE_MAX_CODE,
               space.lengths + DISTANCES, space.codes + DISTANCES);
    if (lane_id() == 0)
        deflate_find_runs(&space.runs, space.lengths);
    __syncwarp();
    build_code(space, space.runs.frequencies, DEFLATE_RUN_SYMBOLS, DEFLATE_MAX_RUN_CODE,
               space.run_lengths, space.run_codes);
    if (lane_id() != 0)
        return;
    field_writer writer = field_writer_to(reinterpret_cast<uint8_t *>(words));
    deflate_write_header(&writer, &space.runs, space.run_lengths, space.run_codes);
    space.bits[0] = 8 * writer.size + writer.pending_count;
    for (uint32_t i = 0; i < sizeof *words; i++)
        field_put(&writer, 0, 8);
}

DEVICE_INLINE uint32_t bits_before(const Workspace &space, uint32_t piece) {
    uint32_t sum = 0;
    for (uint32_t i = 0; i < piece; i++)
        sum += space.bits[i];
    return sum;
}

struct Field {
    uint64_t value = 0;
    uint32_t size = 0;

    DEVICE_INLINE void add(const Workspace &space, deflate_symbol next) {
        uint32_t length = space.lengths[next.symbol];
        value |= uint64_t{space.codes[next.symbol] | next.extra << length} << size;
        size += length + next.extra_bits;
    }
};

// The piece starts as far into its first word as it will in the stream.
DEVICE_INLINE void write_tokens(const Encoding &job, uint32_t block, Workspace &space) {
    uint32_t warp = warp_in_block();
    WarpBitWriter writer = {
        space.stages[warp], piece_words(job, block, 1 + warp), {bits_before(space, 1 + warp) % 32}};
    writer.clear(0);
    for_each_token(job, block, warp, [&](Token token) {
        Field field;
        if (token.present)
            field.add(space, token.first);
        if (token.present && token.offset)
            field.add(space, deflate_distance_symbol(token.offset));
        writer.put(field.value, field.size);
    });
    Field last;
    if (warp == WARPS - 1 && lane_id() == 0)
        last.add(space, {DEFLATE_END_OF_BLOCK, 0, 0});
    writer.put(last.value, last.size);
}

// Each piece hands its last, unfinished word on to the next.
DEVICE_INLINE void list_pieces(const Encoding &job, uint32_t block, const Workspace &space,
                               Piece *pieces) {
    uint32_t carried = 0;
    for (uint32_t piece = 0; piece < PIECES; piece++) {
        uint32_t *words = piece_words(job, block, piece);
        uint32_t bits = bits_before(space, piece) % 32 + space.bits[piece];
        words[0] |= carried;
        carried = words[bits / 32];
        pieces[piece] = {reinterpret_cast<uint8_t *>(words),
                         piece + 1 < PIECES ? bits / 32 * 4 : DIVIDE_UP(bits, 8), 0};
    }
}

DEVICE_INLINE void list_stored(const Encoding &job, uint32_t block, Piece *pieces) {
    uint8_t *header = reinterpret_cast<uint8_t *>(piece_words(job, block, 0));
    deflate_write_stored_header(header, job.plain_size(block));
    pieces[0] = {header, DEFLATE_STORED_HEADER, 0};
    pieces[1] = {job.plain(block), job.plain_size(block), 0};
    for (uint32_t piece = 2; piece < PIECES; piece++)
        pieces[piece] = {};
}

// A thread block for each block, and a warp for each segment. A warp's own counts give the size of
// its bits as soon as the code is known, so all warps write at once.
__global__ void __launch_bounds__(THREADS) code_blocks(Encoding job, Piece *pieces) {
    __shared__ Workspace space;
    uint32_t block = blockIdx.x, warp = warp_in_block();
    uint32_t bits = count_tokens(job, block, space.counts[warp]);
    __syncthreads();
    if (warp == 0)
        write_header(space, piece_words(job, block, 0));
    __syncthreads();
    for (uint32_t symbol = lane_id(); symbol < DEFLATE_SYMBOLS; symbol += WARP)
        bits += space.counts[warp][symbol] * space.lengths[symbol];
    bits = warp_sum(bits);
    if (lane_id() == 0)
        space.bits[1 + warp] = bits;
    __syncthreads();
    bool pays = bits_before(space, PIECES) / 8 < job.plain_size(block) + DEFLATE_STORED_HEADER - 1;
    if (pays)
        write_tokens(job, block, space);
    __syncthreads();
    if (threadIdx.x == 0 && pays)
        list_pieces(job, block, space, pieces + size_t{block} * PIECES);
    else if (threadIdx.x == 0)
        list_stored(job, block, pieces + size_t{block} * PIECES);
}

} // namespace

uint32_t deflate_gpu_pieces(size_t) {
    return PIECES;
}

size_t deflate_gpu_encode_scratch(RunLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, params.level);
    return measure.size();
}

void deflate_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    Arena arena(scratch);
    Encoding job = lay_out(arena, blocks.count, params.level);
    job.blocks = blocks;
    choose_prefixes<<<blocks.count, 256, 0, stream>>>(job);
    lzss::index_positions(job, stream);
    lzss::parse_segments(job, stream);
    code_blocks<<<blocks.count, THREADS, 0, stream>>>(job, pieces);
}
