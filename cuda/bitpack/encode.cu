// The encoder of fl and pafl on the GPU.
#include "cuda/bitpack/bitpack.cuh"

#include "cuda/bitpack/plan.cuh"
#include "cuda/entropy/bit_writer.cuh"

namespace bitpack {
namespace {

constexpr uint32_t WARPS = 2;
// Thread blocks for each multiprocessor. Unless told, the compiler takes half as many again of the
// registers that it needs, and too few warps are left to hide each other's latency.
template <typename T> constexpr int RESIDENT = sizeof(T) == 8 ? 6 : 12;
constexpr uint32_t OUTLIER_SLACK = 16; // the bit writer stores one word ahead

constexpr size_t SHARE_UNIT = sizeof(uint64_t) * BITPACK_VECTOR;

// A share is the part of a block that one warp encodes. Long shares make fewer pieces to join, but
// short ones keep the GPU busy when blocks are small.
uint32_t share_count(size_t block_size) {
    size_t fewest = MAX(DIVIDE_UP(block_size, 4 * SHARE_UNIT), 64);
    return static_cast<uint32_t>(MIN(DIVIDE_UP(block_size, SHARE_UNIT), fewest));
}

// A block's pieces are its head (the header and descriptors), then each share's words, and then
// each share's outliers.
struct Encoding {
    Blocks blocks;
    delta_choice delta;
    uint32_t share_size, shares, head_stride;
    BlockType *types;
    uint8_t *heads, *word_buffers, *outlier_buffers;
    Piece *pieces;

    DEVICE_INLINE Piece *pieces_of(uint32_t block) const {
        return pieces + size_t{block} * (1 + 2 * shares);
    }
};

Encoding lay_out(Arena &arena, size_t block_count, size_t block_size, bool patched) {
    Encoding args = {};
    args.shares = share_count(block_size);
    args.share_size =
        static_cast<uint32_t>(ROUND_UP(DIVIDE_UP(block_size, args.shares), SHARE_UNIT));
    // One-byte values make the most vectors, and so the longest head.
    args.head_stride = bitpack_words_at(args.shares * (args.share_size / BITPACK_VECTOR), 1);
    args.types = arena.take<BlockType>(block_count);
    args.heads = arena.take<uint8_t>(block_count * args.head_stride);
    args.word_buffers = arena.take<uint8_t>(block_count * args.shares * args.share_size);
    args.outlier_buffers = arena.take<uint8_t>(
        patched ? block_count * args.shares * (args.share_size + OUTLIER_SLACK) : 0);
    return args;
}

template <typename T, bool patched> struct Workspace {
    Quad<Wide<T>> residuals[BITPACK_VECTOR / QUAD];
    uint16_t positions[patched ? BITPACK_VECTOR : 1];
    uint32_t histogram[8 * sizeof(Wide<T>) + 1];
    uint32_t stage[WarpBitWriter::STAGE_WORDS];

    DEVICE_INLINE const Wide<T> *values() const {
        return residuals[0].of;
    }
};

// Each thread packs one of the format's lanes, so every store is coalesced. It first joins the
// residuals of several rows into a field of at most 32 bits, which is cheaper than to place each.
template <uint32_t joined, typename Word>
DEVICE_INLINE void pack_joined(const Word *residuals, uint32_t skipped, uint32_t width,
                               uint32_t *out) {
    uint32_t mask = ~shift_left(~0U, width), word = 0, filled = 0;
    uint32_t *mine = out + lane_id();
#pragma unroll
    for (uint32_t first = 0; first < BITPACK_VECTOR / BITPACK_LANES; first += joined) {
        uint32_t field = 0;
#pragma unroll
        for (uint32_t row = first + joined; row-- > first;)
            field = shift_left(field, width) |
                    (static_cast<uint32_t>(residuals[row * BITPACK_LANES + lane_id()] >> skipped) &
                     mask);
        word |= field << filled;
        if (filled + joined * width >= 32) {
            *in_global(mine) = word;
            mine += BITPACK_LANES;
            word = __funnelshift_l(field, 0, filled);
        }
        filled = (filled + joined * width) % 32;
    }
}

// `width` is at most 32.
template <typename Word>
DEVICE_INLINE void pack_columns(const Word *residuals, uint32_t skipped, uint32_t width,
                                uint32_t *out) {
    if (width > 16)
        pack_joined<1>(residuals, skipped, width, out);
    else if (width > 8)
        pack_joined<2>(residuals, skipped, width, out);
    else if (width > 0)
        pack_joined<4>(residuals, skipped, width, out);
}

// A bit for each outlier in the row with the lane's number. Neighbouring lanes start at different
// quads, so that they read different banks.
template <typename Word>
DEVICE_INLINE uint32_t map_outliers(const Word *residuals, uint32_t width) {
    constexpr uint32_t QUADS = BITPACK_LANES / QUAD;
    const Quad<Word> *row = reinterpret_cast<const Quad<Word> *>(residuals) + lane_id() * QUADS;
    Word widest = low_mask<Word>(width);
    uint32_t map = 0;
#pragma unroll
    for (uint32_t step = 0; step < QUADS; step++) {
        Quad<Word> quad = row[(lane_id() + step) % QUADS];
#pragma unroll
        for (uint32_t i = 0; i < QUAD; i++)
            if (quad.of[i] > widest)
                map |= 1U << (step * QUAD + i);
    }
    return __funnelshift_l(map, map, lane_id() * QUAD);
}

template <typename Word>
DEVICE_INLINE void write_outliers(const Word *residuals, bitpack_shape shape, uint16_t *positions,
                                  WarpBitWriter &writer) {
    WarpCursor found = {0};
    uint32_t row_map = map_outliers(residuals, shape.width);
    uint32_t index = found.take(count_bits(row_map));
    for (uint32_t rest = row_map; rest; rest &= rest - 1)
        positions[index++] = static_cast<uint16_t>(lane_id() * BITPACK_LANES + lowest_bit(rest));
    __syncwarp();

    auto put_each = [&](uint32_t width, auto field_of) {
        // A lane joins as many neighbouring fields as fit into 64 bits.
        uint32_t each = width <= 16 ? 4 : width <= 32 ? 2 : 1;
        for (uint32_t first = 0; first < shape.outlier_count; first += each * WARP) {
            uint64_t fields = 0;
            uint32_t mine = first + each * lane_id(), taken = 0;
            for (; taken < each && mine + taken < shape.outlier_count; taken++)
                fields |= uint64_t{field_of(positions[mine + taken])} << taken * width;
            writer.put(fields, taken * width);
        }
    };
    if (shape.outlier_count <= BITPACK_MAX_LISTED)
        put_each(BITPACK_POSITION_BITS, [](uint32_t position) { return position; });
    else
        writer.put(row_map, BITPACK_LANES);
    put_each(shape.outlier_width,
             [&](uint32_t position) { return residuals[position] >> shape.width; });
    writer.pad_to_byte();
}

// Each lane writes one byte.
template <typename T>
DEVICE_INLINE void write_descriptor(uint8_t *to, bitpack_shape shape, Wide<T> origin,
                                    Wide<T> base) {
    uint32_t at = lane_id(), value_at = at - BITPACK_SHAPE_SIZE;
    Wide<T> field = at < BITPACK_SHAPE_SIZE
                        ? bitpack_pack_shape(shape) >> 8 * at
                        : (value_at < sizeof(T) ? origin : base) >> 8 * (value_at % sizeof(T));
    if (at < bitpack_descriptor_size(sizeof(T)))
        to[at] = static_cast<uint8_t>(field);
}

template <typename T, bool patched> struct ShareEncoder {
    using Word = Wide<T>;

    const BlockType &type;
    delta_choice delta;
    Workspace<T, patched> &space;
    uint32_t *words;
    WarpBitWriter outliers;
    uint32_t word_count = 0;

    DEVICE_INLINE void stage_residuals(const Planner<T> &planner, Plan<Word> plan, uint32_t count) {
        auto keep = [&](uint32_t pass, Quad<Word> quad) {
#pragma unroll
            for (Word &value : quad.of)
                value >>= Planner<T>::SPARE_BITS;
            space.residuals[pass * WARP + lane_id()] = quad;
        };
        __syncwarp();
        if (plan.mode == BITPACK_FRAME)
            planner.template residuals<BITPACK_FRAME>(plan.low, keep);
        else if (plan.mode == BITPACK_DELTA)
            planner.template residuals<BITPACK_DELTA>(plan.low, keep);
        else if (patched)
            planner.template residuals<BITPACK_ZIGZAG>(0, keep);
        __syncwarp();
#pragma unroll 1
        for (uint32_t i = count + lane_id(); i < BITPACK_VECTOR; i += WARP)
            space.residuals[i / QUAD].of[i % QUAD] = 0;
        __syncwarp();
    }

    DEVICE_INLINE void encode(const T *in, uint32_t count, uint8_t *descriptor) {
        Planner<T> planner(in, count, space.histogram);
        if (type.step > 1)
            planner.try_scaling(type);
        Plan<Word> plan = planner.template choose<patched>(delta);
        bitpack_shape shape = {plan.width, plan.top - plan.width, plan.outlier_count, plan.mode,
                               planner.scaled};
        Word low = (plan.low >> Planner<T>::SPARE_BITS) *
                   (planner.scaled ? static_cast<Word>(type.step) : 1);
        bool is_frame = plan.mode == BITPACK_FRAME;
        write_descriptor<T>(descriptor, shape, is_frame ? planner.first + low : planner.first - low,
                            is_frame ? 0 : low);
        if (plan.top == 0)
            return;
        stage_residuals(planner, plan, count);
        uint32_t *out = words + word_count;
        word_count += plan.width * BITPACK_LANES;
        pack_columns(space.values(), 0, min(plan.width, 32U), out);
        if (sizeof(T) == 8 && plan.width > 32)
            pack_columns(space.values(), 4 * sizeof(T), plan.width - 32, out + 32 * BITPACK_LANES);
        if (patched && plan.outlier_count > 0)
            write_outliers(space.values(), shape, space.positions, outliers);
    }
};

// Each lane writes one byte of the header, and one of the padding after the descriptors.
DEVICE_INLINE Piece write_head(uint8_t *head, const DeviceBlock &item, const BlockType &type) {
    uint32_t at = lane_id(), tail = item.plain_size % type.value_size;
    uint32_t vectors = bitpack_vector_count(item.plain_size, type.value_size);
    uint32_t padding = bitpack_descriptor_at(vectors, type.value_size) + at;
    uint32_t size = bitpack_words_at(vectors, type.value_size);
    uint64_t byte = at == 0 ? type.value_size : 0;
    if (at - BITPACK_TAIL_AT < tail)
        byte = item.plain[item.plain_size - tail + at - BITPACK_TAIL_AT];
    if (at - BITPACK_STEP_AT < type.value_size)
        byte = type.step >> 8 * (at - BITPACK_STEP_AT);
    if (at < BITPACK_HEADER_SIZE)
        head[at] = static_cast<uint8_t>(byte);
    if (padding < size)
        head[padding] = 0;
    return {head, size, 0};
}

template <typename T> DEVICE_INLINE void prefetch_vector(const T *in, uint32_t at, uint32_t end) {
    constexpr uint32_t LINE = 128 / sizeof(T);
#pragma unroll
    for (uint32_t first = 0; first < BITPACK_VECTOR; first += WARP * LINE)
        if (uint32_t mine = first + lane_id() * LINE; mine < BITPACK_VECTOR && at + mine < end)
            prefetch(in + at + mine);
}

// A warp encodes each share of the blocks whose values are of type T. It reads a vector once, into
// registers, and tries every plan there. Only the chosen residuals pass through shared memory,
// because packing needs them in other lanes.
template <typename T, bool patched>
__global__ void __launch_bounds__(WARPS *WARP, RESIDENT<T>) pack_vectors(Encoding args) {
    __shared__ Workspace<T, patched> spaces[WARPS];
    uint32_t block = warp_in_grid() / args.shares, share = warp_in_grid() % args.shares;
    if (block >= args.blocks.count || any_lane(args.types[block].value_size != sizeof(T)))
        return;
    const DeviceBlock &item = args.blocks.items[block];
    // These shuffles show the compiler that the lanes take the same branches.
    BlockType type = args.types[block];
    type.step = from_lane(type.step, 0);
    uint32_t value_count = from_lane(item.plain_size, 0) / uint32_t{sizeof(T)};
    size_t buffer = size_t{block} * args.shares + share;
    uint8_t *head = args.heads + size_t{block} * args.head_stride;
    uint8_t *words = args.word_buffers + buffer * args.share_size,
            *outliers = args.outlier_buffers + buffer * (args.share_size + OUTLIER_SLACK);
    auto &space = spaces[warp_in_block()];
    ShareEncoder<T, patched> encoder = {
        type,
        args.delta,
        space,
        reinterpret_cast<uint32_t *>(words),
        {space.stage, in_global(reinterpret_cast<uint32_t *>(outliers))}};
    encoder.outliers.clear(0);

    const T *in = reinterpret_cast<const T *>(in_global(item.plain));
    uint32_t share_values = args.share_size / sizeof(T);
    uint32_t end = min(value_count, (share + 1) * share_values);
    for (uint32_t at = share * share_values; at < end; at += BITPACK_VECTOR) {
        prefetch_vector(in, at + BITPACK_VECTOR, end);
        encoder.encode(in + at, min(end - at, uint32_t{BITPACK_VECTOR}),
                       head + bitpack_descriptor_at(at / BITPACK_VECTOR, sizeof(T)));
    }

    Piece *pieces = args.pieces_of(block);
    Piece head_piece = share == 0 ? write_head(head, item, type) : Piece{};
    if (lane_id() != 0)
        return;
    if (share == 0)
        pieces[0] = head_piece;
    pieces[1 + share] = {words, encoder.word_count * uint32_t{sizeof(uint32_t)}, 0};
    pieces[1 + args.shares + share] = {outliers, encoder.outliers.bits.position / 8, 0};
}

} // namespace
} // namespace bitpack

using namespace bitpack;

uint32_t bitpack_gpu_pieces(size_t block_size) {
    return 1 + 2 * share_count(block_size);
}

size_t bitpack_gpu_encode_scratch(LaunchLimits limits, const encode_params &params) {
    Arena measure;
    lay_out(measure, limits.blocks, limits.block_size, params.codec == CODEC_PAFL);
    return measure.size();
}

// Each type has a kernel of its own, since wide values need twice the registers.
void bitpack_gpu_encode(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream) {
    bool patched = params.codec == CODEC_PAFL;
    Arena arena(scratch);
    Encoding args = lay_out(arena, blocks.count, blocks.largest, patched);
    args.blocks = blocks;
    args.delta = params.delta;
    args.pieces = pieces;
    sample_blocks(blocks, params, args.types, stream);
    void (*const kernels[][2])(Encoding) = {
        {pack_vectors<uint8_t, false>, pack_vectors<uint8_t, true>},
        {pack_vectors<uint16_t, false>, pack_vectors<uint16_t, true>},
        {pack_vectors<uint32_t, false>, pack_vectors<uint32_t, true>},
        {pack_vectors<uint64_t, false>, pack_vectors<uint64_t, true>},
    };
    for (uint32_t i = 0; i < COUNT_OF(kernels); i++)
        if (params.value_size == 0 || params.value_size == 1U << i)
            kernels[i][patched]<<<DIVIDE_UP(blocks.count * args.shares, WARPS), WARPS * WARP, 0,
                                  stream>>>(args);
}
