// Decodes filtered blocks: hands their inner payloads to the other codecs, and scatters the result.
//
// A call of a codec takes about as long for one large block as for several. So the blocks that have
// such a codec and no filter go into the same call.
#include "cuda/filters/filters.cuh"

#include "cuda/memory.cuh"

namespace filters {
namespace {

constexpr uint32_t THREADS = 256;
constexpr uint32_t SHARE = 64 << 10;

struct Decoding {
    Blocks blocks, inner;
    Transposition *scatters;
    Conversion *conversions;
    uint8_t *filtered;
    uint64_t *sums;
    void *inner_scratch;
};

Decoding lay_out(Arena &arena, LaunchLimits limits) {
    size_t inner_scratch = 0;
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_filter && limits.has(id))
            inner_scratch = MAX(inner_scratch, gpu_codecs[id].decode_scratch(limits));
    }
    Decoding args = {};
    args.inner.items = arena.take<DeviceBlock>(limits.blocks);
    args.scatters = arena.take<Transposition>(limits.blocks);
    args.conversions = arena.take<Conversion>(limits.blocks);
    args.filtered = arena.take<uint8_t>(limits.plain_extent);
    args.sums = arena.take<uint64_t>(sums_for(limits.plain_extent, limits.blocks));
    args.inner_scratch = arena.take<uint8_t>(inner_scratch);
    return args;
}

__host__ __device__ bool is_filter(codec_id codec) {
    return codec == CODEC_FILTERED || codec == CODEC_FILTERED2;
}

// A thread for each block checks its header, and describes the inner block and what to undo.
// `inner_codecs` has a bit for each codec that a filter may hold.
__global__ void read_headers(Decoding args, inner_numbers numbers, uint32_t inner_codecs) {
    uint32_t block = blockIdx.x * THREADS + threadIdx.x;
    if (block >= args.blocks.count)
        return;
    DeviceBlock &item = args.blocks.items[block];
    size_t plain_at = args.blocks.plain_at(block);
    DeviceBlock inner = {};
    inner.plain = args.filtered + plain_at;
    inner.codec = NO_CODEC;
    inner.room_at = item.room_at;
    inner.room_size = item.room_size;
    Transposition scatter = {item.plain, inner.plain, 0, {}, args.sums + sums_for(plain_at, block)};
    Conversion conversion = {inner.plain, item.plain, nullptr, 0};
    if (inner_codecs >> item.codec & 1)
        inner = item;
    if (is_filter(item.codec))
        item.result = filter_read_header(item.codec, item.packed, item.packed_size, item.plain_size,
                                         &numbers, &scatter.how, &inner.packed_size);
    if (is_filter(item.codec) && item.result == STATUS_OK) {
        inner.packed = item.packed + FILTER_HEADER_SIZE;
        inner.plain_size = filter_coded_size(&scatter.how, item.plain_size);
        inner.codec = scatter.how.inner;
        conversion.map = inner.packed + inner.packed_size;
        (filter_has_branches(&scatter.how) ? conversion.size : scatter.size) = item.plain_size;
    }
    args.inner.items[block] = inner;
    args.scatters[block] = scatter;
    args.conversions[block] = conversion;
}

// Appends the raw bytes to the decoded ones. A thread block copies each SHARE of them.
__global__ void add_raw_bytes(Decoding args, uint32_t shares) {
    uint32_t block = blockIdx.x / shares, at = blockIdx.x % shares * SHARE;
    const DeviceBlock &inner = args.inner.items[block];
    DeviceBlock &item = args.blocks.items[block];
    if (inner.codec == NO_CODEC)
        return;
    uint32_t raw_size = item.plain_size - inner.plain_size;
    if (inner.result != STATUS_OK) {
        item.result = inner.result;
        args.scatters[block].size = 0;
        args.conversions[block].size = 0;
    } else if (at < raw_size) {
        copy_bytes(in_global(inner.plain) + inner.plain_size + at,
                   in_global(inner.packed) + inner.packed_size + at, min(raw_size - at, SHARE),
                   threadIdx.x, THREADS);
    }
}

} // namespace
} // namespace filters

using namespace filters;

Payload filters_unwrap(const Payload &payload) {
    if (!is_filter(payload.codec))
        return payload;
    inner_numbers numbers = filter_inner_numbers();
    filter how;
    uint32_t size;
    if (filter_read_header(payload.codec, payload.bytes, payload.size, payload.plain_size, &numbers,
                           &how, &size) != STATUS_OK)
        return payload;
    return {how.inner, payload.bytes + FILTER_HEADER_SIZE, size,
            filter_coded_size(&how, payload.plain_size)};
}

size_t filters_gpu_decode_scratch(LaunchLimits limits) {
    Arena measure;
    lay_out(measure, limits);
    return measure.size();
}

void filters_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Decoding args = lay_out(arena, blocks.limits());
    args.blocks = blocks;
    args.inner = {args.inner.items, blocks.count, blocks.largest,     blocks.plain_extent,
                  nullptr,          blocks.items, blocks.room_extent, blocks.codec_bits};
    uint32_t inner_codecs = 0;
    FOR_EACH_CODEC (id)
        inner_codecs |= uint32_t{codecs[id].in_filter} << id;
    read_headers<<<DIVIDE_UP(blocks.count, THREADS), THREADS, 0, stream>>>(
        args, filter_inner_numbers(), inner_codecs);
    FOR_EACH_CODEC (id) {
        if (codecs[id].in_filter && blocks.limits().has(id))
            gpu_codecs[id].decode(args.inner, args.inner_scratch, stream);
    }
    uint32_t shares = DIVIDE_UP(blocks.largest, SHARE);
    add_raw_bytes<<<blocks.count * shares, THREADS, 0, stream>>>(args, shares);
    scatter(args.scatters, blocks.count, blocks.largest, stream);
    convert_branches(args.conversions, blocks.count, blocks.largest, true, stream);
}
