// Filters blocks as chosen, hands them to their codecs, and lists the pieces of the result.
#include "cuda/filters/filters.cuh"

#include "cuda/match/incompressible.cuh"
#include "cuda/warp.cuh"

namespace filters {
namespace {

constexpr uint32_t LOW_PLANES = 7; // the most that can stay raw
constexpr uint32_t THREADS = 256;
constexpr uint32_t RAW_PIECES = 64; // so that many thread blocks copy the raw bytes

// A codec that some blocks may be given to. Its pieces point into its scratch, so each has its own.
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
    uint8_t *filtered, *headers;
    size_t stride;
    InnerCodec codecs[2];
    uint32_t codec_count;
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
    args.filtered = arena.take<uint8_t>(count * args.stride);
    args.headers = arena.take<uint8_t>(count * FILTER_HEADER_SIZE);

    Arena early = arena;
    args.early_scratch = early.take<uint8_t>(
        MAX(choose_scratch(limits), incompressible_gpu_scratch(args.planes.count)));
    args.tests_planes = codecs[params.codec].model == MODEL_MATCH_SEARCH;
    args.codec_count = params.automatic ? 2 : 1;
    for (uint32_t i = 0; i < args.codec_count; i++) {
        InnerCodec &codec = args.codecs[i];
        codec.params = choice_inner_params(i ? CHOICE_PACKING_CODEC : params.codec, params);
        codec.number = codecs[codec.params.codec].number;
        const GpuCodec &row = gpu_codecs[codec.params.codec];
        codec.pieces_per_block = row.pieces_per_block(largest);
        codec.pieces = arena.take<Piece>(size_t{count} * codec.pieces_per_block);
        codec.scratch = arena.take<uint8_t>(row.encode_scratch(limits, codec.params));
    }
    if (early.size() > arena.size())
        arena = early;
    return args;
}

// A thread for each block describes its transposition, and the low planes that are to be tested.
__global__ void prepare_filters(Encoding args) {
    uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= args.blocks.count)
        return;
    const DeviceBlock &item = args.blocks.items[block];
    filter how = args.chosen[block];
    uint8_t *filtered = args.filtered + block * args.stride;
    args.gathers[block] = {item.plain, filtered, how.columns ? item.plain_size : 0, how, nullptr};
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
    if (how.columns) {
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

// A thread block for each block lists its pieces: the header, the inner codec's, and the raw bytes.
__global__ void list_pieces(const __grid_constant__ Encoding args, Piece *pieces,
                            uint32_t pieces_per_block) {
    uint32_t block = blockIdx.x;
    DeviceBlock &item = args.blocks.items[block];
    const DeviceBlock &inner = args.inner.items[block];
    const InnerCodec &codec = args.codec_of(block);
    bool filtered = args.chosen[block].columns > 0;
    pieces += size_t{block} * pieces_per_block;
    for (uint32_t i = threadIdx.x; i + 1 + RAW_PIECES < pieces_per_block; i += THREADS)
        pieces[1 + i] = i < codec.pieces_per_block
                            ? codec.pieces[size_t{block} * codec.pieces_per_block + i]
                            : Piece{};
    uint32_t each = DIVIDE_UP(item.plain_size - inner.plain_size, RAW_PIECES);
    uint32_t at = min(inner.plain_size + threadIdx.x * each, item.plain_size);
    if (threadIdx.x < RAW_PIECES)
        pieces[pieces_per_block - RAW_PIECES + threadIdx.x] = {inner.plain + at,
                                                               min(each, item.plain_size - at), 0};
    if (threadIdx.x != 0)
        return;
    pieces[0] = {args.headers + block * FILTER_HEADER_SIZE,
                 filtered ? uint32_t{FILTER_HEADER_SIZE} : 0, 0};
    item.codec = filtered && inner.codec != CODEC_STORED ? CODEC_FILTERED : inner.codec;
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
    choose(blocks, params, args.chosen, args.early_scratch, stream);
    prepare_filters<<<grid, THREADS, 0, stream>>>(args);
    gather(args.gathers, blocks.count, blocks.largest, stream);
    incompressible_gpu_mark(args.planes, params.codec, args.early_scratch, stream);
    prepare_inner<<<grid, THREADS, 0, stream>>>(args);
    for (const InnerCodec *codec = args.codecs; codec < args.codecs + args.codec_count; codec++)
        gpu_codecs[codec->params.codec].encode(args.inner, codec->params, codec->pieces,
                                               codec->scratch, stream);
    list_pieces<<<blocks.count, THREADS, 0, stream>>>(args, pieces,
                                                      filters_gpu_pieces(blocks.largest));
}
