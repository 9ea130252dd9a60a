// The DEFLATE encoder on the GPU: the shared search, and then one DEFLATE block for each section.
#include "cuda/deflate/deflate.cuh"

#include "codecs/deflate/search.h"
#include "cuda/deflate/tokens.cuh"
#include "cuda/entropy/bit_writer.cuh"
#include "cuda/entropy/prefix_code.cuh"

using match::Search;
using match::Section;

namespace {

constexpr uint32_t WARPS = 4;
constexpr uint32_t THREADS = WARPS * WARP;
constexpr uint32_t PIECES = 1 + WARPS; // of a section: its header, and the tokens of each warp
constexpr uint32_t SAMPLE_STRIDE = 13; // it shares no factor with the size of common records

// A whole stream is a single section. A block of a longer stream has history and many sections.
Search lay_out(Arena &arena, size_t block_count, size_t block_size, const encode_params &params) {
    bool is_whole = params.history_size == 0;
    match::Target target = match::target_for(params.codec, deflate_search(params.level, is_whole));
    target.effort = target.is_optimal ? target.effort : deflate_effort_of(params.level);
    target.is_for_deflate = true;
    target.bucket_bits = DEFLATE_BUCKET_BITS;
    target.stripe_size = is_whole ? uint32_t{BLOCK_SIZE_MIN} : target.stripe_size;
    target.history_size = params.history_size;
    target.band_size = params.band_size;
    return match::lay_out_search(arena, target, block_count, block_size);
}

// A thread block for each block counts the distinct byte values in a sample of it.
__global__ void choose_hashed_bytes(Search search) {
    __shared__ uint32_t seen[256];
    uint32_t block = blockIdx.x, size = search.plain_size(block);
    uint32_t stride = SAMPLE_STRIDE * DIVIDE_UP(size, BLOCK_SIZE_MIN);
    seen[threadIdx.x] = 0;
    __syncthreads();
    for (uint32_t at = stride * threadIdx.x; at < size; at += stride * blockDim.x)
        atomicOr(&seen[search.plain(block)[at]], 1);
    __syncthreads();
    auto values = static_cast<uint32_t>(__syncthreads_count(static_cast<int>(seen[threadIdx.x])));
    if (threadIdx.x == 0)
        search.states[block] = {0, 0, SEARCH_HASHED_BYTES - deflate_hashed_bytes(values)};
}

struct Workspace {
    uint32_t counts[WARPS][DEFLATE_SYMBOLS], frequencies[DEFLATE_SYMBOLS];
    // The compiler reads four keys at once, which must not reach into the next array.
    alignas(16) uint32_t spare[ROUND_UP(DEFLATE_LITERAL_SYMBOLS, 4)];
    uint32_t sorted[DEFLATE_LITERAL_SYMBOLS];
    prefix_tally tally;
    uint16_t codes[DEFLATE_SYMBOLS], run_codes[DEFLATE_RUN_SYMBOLS];
    uint8_t lengths[DEFLATE_SYMBOLS], run_lengths[DEFLATE_RUN_SYMBOLS];
    deflate_runs runs;
    uint32_t bits[PIECES];
    uint32_t stages[WARPS][WarpBitWriter::STAGE_WORDS];
};

// What one thread block codes. Its warps share the section's segments out among them.
struct SectionWork {
    const Search &search;
    uint32_t block;
    Section section;

    DEVICE_INLINE bool ends_stream() const {
        return search.history_size == 0;
    }
    // The output reuses the search's `lookup` array, which is no longer needed.
    DEVICE_INLINE uint32_t *words() const {
        return search.lookup_of(block) + section.first_segment * SEGMENT_SIZE;
    }
    template <typename Visit> DEVICE_INLINE void for_each_token_of_warp(Visit visit) const {
        uint32_t each = DIVIDE_UP(section.end_segment - section.first_segment, WARPS);
        uint32_t first = section.first_segment + warp_in_block() * each;
        for (uint32_t number = first; number < min(first + each, section.end_segment); number++)
            for_each_token(search, block, number, visit);
    }
};

// Returns the extra bits of this lane's tokens.
DEVICE_INLINE uint32_t count_tokens(const SectionWork &work, uint32_t *counts) {
    uint32_t extra_bits = 0, warp = warp_in_block();
    for (uint32_t symbol = lane_id(); symbol < DEFLATE_SYMBOLS; symbol += WARP)
        counts[symbol] = symbol == DEFLATE_END_OF_BLOCK && warp == WARPS - 1;
    __syncwarp();
    work.for_each_token_of_warp([&](Token token) {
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
        prefix_choose_lengths(space.sorted, used, limit, space.spare, &space.tally, lengths);
        prefix_assign_codes(lengths, symbols, limit, &space.tally, codes);
    }
    __syncwarp();
}

// One warp's work. Two distances always get codes, so that no code is incomplete.
DEVICE_INLINE void write_header(Workspace &space, uint32_t *words, bool is_final) {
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
    deflate_write_header(&writer, is_final, &space.runs, space.run_lengths, space.run_codes);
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

// Pieces lie a little apart, so that no two warps write to the same word.
DEVICE_INLINE uint32_t *piece_words(const SectionWork &work, const Workspace &space,
                                    uint32_t piece) {
    return work.words() + bits_before(space, piece) / 32 + 2 * piece;
}

// Where the stream goes on, an empty stored block follows the section, to end it on a whole byte.
DEVICE_INLINE uint32_t alignment_bits(const SectionWork &work, const Workspace &space) {
    uint32_t bits = bits_before(space, PIECES);
    return work.ends_stream() ? 0 : ROUND_UP(bits + 3, 8) - bits + 32;
}

// The piece starts as far into its first word as it will in the stream.
DEVICE_INLINE void write_tokens(const SectionWork &work, Workspace &space) {
    uint32_t warp = warp_in_block();
    WarpBitWriter writer = {space.stages[warp],
                            piece_words(work, space, 1 + warp),
                            {bits_before(space, 1 + warp) % 32}};
    writer.clear(0);
    work.for_each_token_of_warp([&](Token token) {
        Field field;
        if (token.present)
            field.add(space, token.first);
        if (token.present && token.offset)
            field.add(space, deflate_distance_symbol(token.offset));
        writer.put(field.value, field.size);
    });
    Field last;
    if (warp == WARPS - 1 && lane_id() == 0) {
        last.add(space, {DEFLATE_END_OF_BLOCK, 0, 0});
        last.size += alignment_bits(work, space);
        // A stored block's header ends with the complement of its length.
        last.value |= work.ends_stream() ? 0 : uint64_t{0xFFFF} << (last.size - 16);
    }
    writer.put(last.value, last.size);
}

// Each piece hands its last, unfinished word on to the next.
DEVICE_INLINE void list_pieces(const SectionWork &work, const Workspace &space, Piece *pieces) {
    uint32_t carried = 0;
    for (uint32_t piece = 0; piece < PIECES; piece++) {
        uint32_t *words = piece_words(work, space, piece);
        uint32_t bits = bits_before(space, piece) % 32 + space.bits[piece];
        words[0] |= carried;
        carried = words[bits / 32];
        uint32_t size =
            piece + 1 < PIECES ? bits / 32 * 4 : DIVIDE_UP(bits + alignment_bits(work, space), 8);
        pieces[piece] = {reinterpret_cast<uint8_t *>(words), size, 0};
    }
}

DEVICE_INLINE void list_stored(const SectionWork &work, Piece *pieces) {
    uint8_t *header = reinterpret_cast<uint8_t *>(work.words());
    deflate_write_stored_header(header, work.ends_stream(), work.section.plain_size);
    pieces[0] = {header, DEFLATE_STORED_HEADER, 0};
    pieces[1] = {work.search.plain(work.block) + work.section.begin, work.section.plain_size, 0};
}

// A thread block for each section that a block could have. A warp's own counts give the size of
// its bits as soon as the code is known, so all warps write at once.
__global__ void __launch_bounds__(THREADS)
    code_sections(const __grid_constant__ Search search, uint32_t sections, Piece *pieces) {
    __shared__ Workspace space;
    uint32_t block = blockIdx.x / sections, number = blockIdx.x % sections, warp = warp_in_block();
    pieces += size_t{blockIdx.x} * PIECES;
    if (threadIdx.x < PIECES)
        pieces[threadIdx.x] = {};
    if (number >= search.states[block].section_count)
        return;
    SectionWork work = {search, block, search.sections_of(block)[number]};
    uint32_t bits = count_tokens(work, space.counts[warp]);
    __syncthreads();
    if (warp == 0)
        write_header(space, work.words(), work.ends_stream());
    __syncthreads();
    for (uint32_t symbol = lane_id(); symbol < DEFLATE_SYMBOLS; symbol += WARP)
        bits += space.counts[warp][symbol] * space.lengths[symbol];
    bits = warp_sum(bits);
    if (lane_id() == 0)
        space.bits[1 + warp] = bits;
    __syncthreads();
    uint32_t coded_size = (bits_before(space, PIECES) + alignment_bits(work, space)) / 8;
    bool is_coded = coded_size < work.section.plain_size + DEFLATE_STORED_HEADER - 1 ||
                    work.section.plain_size > UINT16_MAX;
    if (is_coded)
        write_tokens(work, space);
    __syncthreads();
    if (threadIdx.x == 0 && is_coded)
        list_pieces(work, space, pieces);
    else if (threadIdx.x == 0)
        list_stored(work, pieces);
}

} // namespace

uint32_t deflate_gpu_pieces(size_t) {
    return PIECES;
}

uint32_t deflate_stream_gpu_pieces(size_t block_size) {
    return PIECES * static_cast<uint32_t>(DIVIDE_UP(block_size, SEGMENT_SIZE));
}

size_t deflate_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size, params);
    return measure.size();
}

void deflate_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    Arena arena(scratch);
    Search search = lay_out(arena, blocks.count, blocks.largest, params);
    search.blocks = blocks;
    uint32_t sections =
        params.history_size ? deflate_stream_gpu_pieces(blocks.largest) / PIECES : 1;
    choose_hashed_bytes<<<blocks.count, 256, 0, stream>>>(search);
    match::find_matches(search, stream);
    code_sections<<<blocks.count * sections, THREADS, 0, stream>>>(search, sections, pieces);
}
