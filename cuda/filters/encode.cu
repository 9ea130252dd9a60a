// Filters blocks as chosen, hands them to their codecs, and lists the pieces of the result.
#include "cuda/filters/filters.cuh"

#include "cuda/filters/choose.cuh"
#include "cuda/filters/transpose.cuh"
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
    void *early_scratch; // for choosing and for the test of planes; shares the codecs' memory

    __device__ const InnerCodec &codec_of(uint32_t block) const {
        return codecs[chosen[block].inner != codecs[0].params.codec];
    }
};

Encoding lay_out(Arena &arena, RunLimits limits, const encode_params &params) {
    Encoding job = {};
    uint32_t count = static_cast<uint32_t>(limits.blocks),
             largest = static_cast<uint32_t>(limits.block_size);
    job.stride = ROUND_UP(limits.block_size, 16);
    job.inner = {arena.take<DeviceBlock>(count), count, largest, 0};
    job.planes = {arena.take<DeviceBlock>(count * LOW_PLANES), count * LOW_PLANES,
                  DIVIDE_UP(largest, 2), 0};
    job.chosen = arena.take<filter>(count);
    job.gathers = arena.take<Transposition>(count);
    job.filtered = arena.take<uint8_t>(count * job.stride);
    job.headers = arena.take<uint8_t>(count * FILTER_HEADER_SIZE);

    Arena early = arena;
    job.early_scratch = early.take<uint8_t>(
        MAX(choose_scratch(limits), incompressible_gpu_scratch(job.planes.count)));
    job.tests_planes = codecs[params.codec].model == MODEL_MATCH_SEARCH;
    job.codec_count = params.automatic ? 2 : 1;
    for (uint32_t i = 0; i < job.codec_count; i++) {
        InnerCodec &codec = job.codecs[i];
        codec.params = choice_inner_params(i ? CHOICE_PACKING_CODEC : params.codec, params);
        codec.number = codecs[codec.params.codec].number;
        const GpuCodec &row = gpu_codecs[codec.params.codec];
        codec.pieces_per_block = row.pieces_per_block(largest);
        codec.pieces = arena.take<Piece>(size_t{count} * codec.pieces_per_block);
        codec.scratch = arena.take<uint8_t>(row.encode_scratch(limits, codec.params));
    }
    if (early.size() > arena.size())
        arena = early;
    return job;
}

// A thread for each block.
__global__ void prepare_filters(Encoding job) {
    uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= job.blocks.count)
        return;
    const DeviceBlock &item = job.blocks.items[block];
    filter how = job.chosen[block];
    uint8_t *filtered = job.filtered + block * job.stride;
    job.gathers[block] = {item.plain, filtered, how.columns ? item.plain_size : 0, how, nullptr};
    for (uint32_t byte = 0; byte < LOW_PLANES; byte++) {
        DeviceBlock plane = {};
        plane.codec = NO_CODEC;
        if (how.flags & FILTER_PLANES && job.tests_planes && byte + 1 < how.value_size) {
            plane.plain_size = filter_plane_size(&how, item.plain_size);
            plane.plain = filtered + (how.value_size - 1 - byte) * plane.plain_size;
            plane.codec = how.inner;
        }
        job.planes.items[block * LOW_PLANES + byte] = plane;
    }
}

// A thread for each block.
__global__ void prepare_inner(const __grid_constant__ Encoding job) {
    uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= job.blocks.count)
        return;
    DeviceBlock inner = job.blocks.items[block];
    filter how = job.chosen[block];
    inner.codec = how.inner;
    if (how.columns) {
        const DeviceBlock *planes = job.planes.items + block * LOW_PLANES;
        while (how.raw_planes < LOW_PLANES && planes[how.raw_planes].codec == CODEC_STORED)
            how.raw_planes++;
        filter_write_header(job.headers + block * FILTER_HEADER_SIZE, &how,
                            job.codec_of(block).number);
        inner.plain = job.filtered + block * job.stride;
        inner.plain_size = filter_coded_size(&how, inner.plain_size);
    }
    job.inner.items[block] = inner;
}

// A thread block for each block: the header, the inner codec's pieces, and the raw bytes.
__global__ void list_pieces(const __grid_constant__ Encoding job, Piece *pieces,
                            uint32_t pieces_per_block) {
    uint32_t block = blockIdx.x;
    DeviceBlock &item = job.blocks.items[block];
    const DeviceBlock &inner = job.inner.items[block];
    const InnerCodec &codec = job.codec_of(block);
    bool filtered = job.chosen[block].columns > 0;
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
    pieces[0] = {job.headers + block * FILTER_HEADER_SIZE,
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

size_t filters_gpu_encode_scratch(RunLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits, params);
    return measure.size();
}

void filters_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    Arena arena(scratch);
    Encoding job = lay_out(arena, {blocks.count, blocks.largest, blocks.plain_extent}, params);
    job.blocks = blocks;
    uint32_t grid = DIVIDE_UP(blocks.count, THREADS);
    choose(blocks, params, job.chosen, job.early_scratch, stream);
    prepare_filters<<<grid, THREADS, 0, stream>>>(job);
    gather(job.gathers, blocks.count, blocks.largest, stream);
    incompressible_gpu_mark(job.planes, params.codec, job.early_scratch, stream);
    prepare_inner<<<grid, THREADS, 0, stream>>>(job);
    for (const InnerCodec *codec = job.codecs; codec < job.codecs + job.codec_count; codec++)
        gpu_codecs[codec->params.codec].encode(job.inner, codec->params, codec->pieces,
                                               codec->scratch, stream);
    list_pieces<<<blocks.count, THREADS, 0, stream>>>(job, pieces,
                                                      filters_gpu_pieces(blocks.largest));
}
