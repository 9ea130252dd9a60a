// Filters blocks as chosen, hands them to their codecs, and lists the pieces of the result.
#include "cuda/filters/filters.cuh"

#include <algorithm>

#include "cuda/match/incompressible.cuh"
#include "cuda/memory.cuh"

namespace filters {
namespace {

constexpr uint32_t LOW_PLANES = 7; // the most that can stay raw
constexpr uint32_t THREADS = 256;
constexpr uint32_t RAW_PIECES = 64; // so that many thread blocks copy the trailer

// A codec that some blocks may be given to. Its pieces point into its scratch.
struct InnerCodec {
    encode_params params;
    uint8_t number;
    uint32_t pieces_per_block;
    Piece *pieces;
    void *scratch;
};

struct Encoding {
    Blocks blocks, inner, planes;
    filter *chosen;
    Transposition *gathers;
    Conversion *conversions;
    uint8_t *filtered, *headers, *maps;
    size_t stride;
    uint32_t map_stride;
    InnerCodec codecs[2];
    uint32_t codec_count;
    bool shares_scratch; // the packing codec runs first, and then gives its scratch up
    bool tests_planes;   // incompressible planes are to stay raw
    void *early_scratch; // used before the codecs run, so it overlaps their memory

    __device__ const InnerCodec &codec_of(uint32_t block) const {
        return codecs[chosen[block].inner != codecs[0].params.codec];
    }
};

Encoding lay_out(Arena &arena, LaunchLimits limits, const encode_params &params) {
    Encoding args = {};
    uint32_t count = static_cast<uint32_t>(limits.blocks),
             largest = static_cast<uint32_t>(limits.block_size);
    args.stride = ROUND_UP(limits.block_size, 16);
    args.inner = {arena.take<DeviceBlock>(count), count, largest, 0};
    args.planes = {arena.take<DeviceBlock>(count * LOW_PLANES), count * LOW_PLANES,
                   DIVIDE_UP(largest, 2), 0};
    args.chosen = arena.take<filter>(count);
    args.gathers = arena.take<Transposition>(count);
    args.conversions = arena.take<Conversion>(count);
    args.map_stride = branch_map_size(largest);
    args.maps = arena.take<uint8_t>(size_t{count} * args.map_stride);
    args.filtered = arena.take<uint8_t>(count * args.stride);
    args.headers = arena.take<uint8_t>(count * FILTER_HEADER_SIZE);

    args.tests_planes = codecs[params.codec].model == MODEL_MATCH_SEARCH;
    args.codec_count = params.automatic ? 2 : 1;
    size_t sizes[2] = {};
    for (uint32_t i = 0; i < args.codec_count; i++) {
        InnerCodec &codec = args.codecs[i];
        codec.params = choice_inner_params(i ? CHOICE_PACKING_CODEC : params.codec, params);
        codec.number = codecs[codec.params.codec].number;
        const GpuCodec &row = gpu_codecs[codec.params.codec];
        codec.pieces_per_block = row.pieces_per_block(largest);
        codec.pieces = arena.take<Piece>(size_t{count} * codec.pieces_per_block);
        sizes[i] = ROUND_UP(row.encode_scratch(limits, codec.params) + CODEC_READ_SLACK, 256);
    }

    // Sharing costs a copy, which only the slow levels can afford. Only they are short of memory.
    args.shares_scratch = params.automatic && is_slow_level(params.level);
    size_t packing_at = args.shares_scratch ? 0 : sizes[0];
    uint8_t *scratch =
        arena.take<uint8_t>(std::max({sizes[0], packing_at + sizes[1], choose_scratch(limits),
                                      incompressible_gpu_scratch(args.planes.count)}));
    args.early_scratch = args.codecs[0].scratch = scratch;
    args.codecs[1].scratch = scratch + packing_at;
    return args;
}

// A thread for each block describes how to filter it, and the low planes that are to be tested.
__global__ void prepare_filters(Encoding args) {
    uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= args.blocks.count)
        return;
    const DeviceBlock &item = args.blocks.items[block];
    filter how = args.chosen[block];
    uint8_t *filtered = args.filtered + block * args.stride;
    args.gathers[block] = {item.plain, filtered, how.columns ? item.plain_size : 0, how, nullptr};
    args.conversions[block] = {item.plain, filtered, args.maps + block * args.map_stride,
                               filter_has_branches(&how) ? item.plain_size : 0};
    for (uint32_t byte = 0; byte < LOW_PLANES; byte++) {
        DeviceBlock plane = {};
        plane.codec = NO_CODEC;
        if (how.flags & FILTER_PLANES && args.tests_planes && byte + 1 < how.value_size) {
            plane.plain_size = filter_plane_size(&how, item.plain_size);
            plane.plain = filtered + (how.value_size - 1 - byte) * plane.plain_size;
            plane.codec = how.inner;
        }
        args.planes.items[block * LOW_PLANES + byte] = plane;
    }
}

// A thread for each block counts its raw planes, writes its header, and describes the inner block.
__global__ void prepare_inner(const __grid_constant__ Encoding args) {
    uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= args.blocks.count)
        return;
    DeviceBlock inner = args.blocks.items[block];
    filter how = args.chosen[block];
    inner.codec = how.inner;
    if (!filter_is_none(&how)) {
        const DeviceBlock *planes = args.planes.items + block * LOW_PLANES;
        while (how.raw_planes < LOW_PLANES && planes[how.raw_planes].codec == CODEC_STORED)
            how.raw_planes++;
        filter_write_header(args.headers + block * FILTER_HEADER_SIZE, &how,
                            args.codec_of(block).number);
        inner.plain = args.filtered + block * args.stride;
        inner.plain_size = filter_coded_size(&how, inner.plain_size);
    }
    args.inner.items[block] = inner;
}

// Moves the packing codec's payloads out of its scratch, over the filtered bytes that they stand
// for. One that does not fit is never read, since its block will be stored. A thread block takes
// each piece.
__global__ void move_packed_pieces(const __grid_constant__ Encoding args) {
    const InnerCodec &codec = args.codecs[1];
    uint32_t block = blockIdx.x / codec.pieces_per_block,
             index = blockIdx.x % codec.pieces_per_block;
    const DeviceBlock &inner = args.inner.items[block];
    if (inner.codec != codec.params.codec)
        return;
    Piece *pieces = codec.pieces + size_t{block} * codec.pieces_per_block;
    uint32_t at = 0;
    for (uint32_t i = lane_id(); i < index; i += WARP)
        at += pieces[i].size;
    at = warp_sum(at);
    Piece piece = pieces[index];
    if (piece.size == 0 || at + piece.size > inner.plain_size)
        return;
    uint8_t *to = args.filtered + block * args.stride + at;
    copy_bytes(in_global(to), in_global(piece.bytes), piece.size, threadIdx.x, THREADS);
    __syncthreads();
    if (threadIdx.x == 0)
        pieces[index].bytes = to;
}

// A thread block for each block lists its pieces: the header, the inner codec's, and the trailer.
__global__ void list_pieces(const __grid_constant__ Encoding args, Piece *pieces,
                            uint32_t pieces_per_block) {
    uint32_t block = blockIdx.x;
    DeviceBlock &item = args.blocks.items[block];
    const DeviceBlock &inner = args.inner.items[block];
    const InnerCodec &codec = args.codec_of(block);
    filter how = args.chosen[block];
    bool filtered = !filter_is_none(&how);
    pieces += size_t{block} * pieces_per_block;
    for (uint32_t i = threadIdx.x; i + 1 + RAW_PIECES < pieces_per_block; i += THREADS)
        pieces[1 + i] = i < codec.pieces_per_block
                            ? codec.pieces[size_t{block} * codec.pieces_per_block + i]
                            : Piece{};
    Piece trailer = {inner.plain + inner.plain_size, item.plain_size - inner.plain_size, 0};
    if (filter_has_branches(&how))
        trailer = {args.conversions[block].map, branch_map_size(item.plain_size), 0};
    uint32_t each = DIVIDE_UP(trailer.size, RAW_PIECES), at = min(threadIdx.x * each, trailer.size);
    if (threadIdx.x < RAW_PIECES)
        pieces[pieces_per_block - RAW_PIECES + threadIdx.x] = {trailer.bytes + at,
                                                               min(each, trailer.size - at), 0};
    if (threadIdx.x != 0)
        return;
    pieces[0] = {args.headers + block * FILTER_HEADER_SIZE,
                 filtered ? uint32_t{FILTER_HEADER_SIZE} : 0, 0};
    item.codec =
        filtered && inner.codec != CODEC_STORED ? filter_codec(&how, codec.number) : inner.codec;
}

} // namespace
} // namespace filters

using namespace filters;

uint32_t filters_gpu_pieces(size_t block_size) {
    uint32_t most = 0;
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_filter)
            most = MAX(most, gpu_codecs[id].pieces_per_block(block_size));
    }
    return 1 + most + RAW_PIECES;
}

size_t filters_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits, params);
    return measure.size();
}

void filters_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    Arena arena(scratch);
    Encoding args = lay_out(arena, {blocks.count, blocks.largest, blocks.plain_extent}, params);
    args.blocks = blocks;
    uint32_t grid = DIVIDE_UP(blocks.count, THREADS);
    choose(blocks, params, args.chosen, args.maps, args.early_scratch, stream);
    prepare_filters<<<grid, THREADS, 0, stream>>>(args);
    if (choice_tries_branches(&params))
        convert_branches(args.conversions, blocks.count, blocks.largest, false, stream);
    gather(args.gathers, blocks.count, blocks.largest, stream);
    incompressible_gpu_mark(args.planes, params.codec, args.early_scratch, stream);
    prepare_inner<<<grid, THREADS, 0, stream>>>(args);
    for (uint32_t i = args.codec_count; i-- > 0;) {
        const InnerCodec &codec = args.codecs[i];
        gpu_codecs[codec.params.codec].encode(args.inner, codec.params, codec.pieces, codec.scratch,
                                              stream);
        if (i > 0 && args.shares_scratch)
            move_packed_pieces<<<blocks.count * codec.pieces_per_block, THREADS, 0, stream>>>(args);
    }
    list_pieces<<<blocks.count, THREADS, 0, stream>>>(args, pieces,
                                                      filters_gpu_pieces(blocks.largest));
}
