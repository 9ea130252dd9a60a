// The decoder of fl and pafl on the GPU.
#include "cuda/bitpack/bitpack.cuh"

#include <cub/block/block_scan.cuh>

#include "cuda/bitpack/values.cuh"

namespace bitpack {
namespace {

constexpr uint32_t PLACE_THREADS = 1024;
constexpr uint32_t WARPS = 4;
// A share is the part of a block that one warp decodes: as many bytes as the widest vector has.
constexpr uint32_t SHARE = 8 * BITPACK_VECTOR;

// A checked descriptor, with the places of its vector's data.
struct alignas(16) Vector {
    uint32_t shape, words_at, outliers_at;
    uint64_t origin, base;
};

struct Decoding {
    Blocks blocks;
    codec_id codec;
    Vector *vector_list;
    uint32_t *outlier_areas; // where the outliers start in each block's payload

    static __host__ __device__ size_t place(size_t plain_at, size_t block) {
        return plain_at / BITPACK_VECTOR + block;
    }
    DEVICE_INLINE Vector *vectors(uint32_t block) const {
        return vector_list + place(blocks.plain_at(block), block);
    }
};

Decoding lay_out(Arena &arena, size_t block_count, size_t plain_extent) {
    Decoding args = {};
    args.vector_list = arena.take<Vector>(Decoding::place(plain_extent, block_count));
    args.outlier_areas = arena.take<uint32_t>(block_count);
    return args;
}

template <typename T>
DEVICE_INLINE Vector read_descriptor(const uint8_t *payload, uint32_t number) {
    const uint8_t *descriptor = payload + bitpack_descriptor_at(number, sizeof(T));
    const uint8_t *origin = descriptor + BITPACK_SHAPE_SIZE;
    return {load32(descriptor), 0, 0, load_value<T>(origin), load_value<T>(origin + sizeof(T))};
}

// Checks a block's descriptors, and finds where each vector's data starts. One 64-bit prefix sum
// adds the sizes of the words in its low half and of the outliers in its high half. With valid
// shapes, neither half can overflow.
DEVICE_INLINE bool place_vectors(const Decoding &args, uint32_t block) {
    using Scan = cub::BlockScan<uint64_t, PLACE_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ Scan::TempStorage storage;
    const DeviceBlock &item = args.blocks.items[block];
    uint32_t value_size = item.packed[0];
    if (!is_value_size(value_size))
        return false;
    uint32_t count = bitpack_vector_count(item.plain_size, value_size);
    uint64_t ends = bitpack_words_at(count, value_size);
    if (ends > item.packed_size)
        return false;
    for (uint32_t first = 0; first < count; first += PLACE_THREADS) {
        uint32_t number = first + threadIdx.x;
        Vector vector = {};
        if (number < count)
            with_type(value_size, [&](auto zero) {
                vector = read_descriptor<decltype(zero)>(item.packed, number);
            });
        bitpack_shape shape = bitpack_unpack_shape(vector.shape);
        if (__syncthreads_or(!bitpack_shape_is_valid(shape, value_size, args.codec == CODEC_PAFL)))
            return false;
        uint64_t outliers = bitpack_outliers_size(shape.outlier_count, shape.outlier_width);
        uint64_t before, total;
        Scan(storage).ExclusiveSum(outliers << 32 | shape.width * BITPACK_BYTES_PER_BIT, before,
                                   total);
        vector.words_at = static_cast<uint32_t>(ends + before);
        vector.outliers_at = static_cast<uint32_t>((ends + before) >> 32);
        if (number < count)
            args.vectors(block)[number] = vector;
        ends += total;
    }
    uint32_t words_end = static_cast<uint32_t>(ends);
    if (threadIdx.x == 0)
        args.outlier_areas[block] = words_end;
    return words_end + (ends >> 32) == item.packed_size;
}

// A thread block for each block, and a thread for each descriptor.
__global__ void __launch_bounds__(PLACE_THREADS) read_descriptors(Decoding args) {
    DeviceBlock &item = args.blocks.items[blockIdx.x];
    if (item.codec == args.codec && !place_vectors(args, blockIdx.x) && threadIdx.x == 0)
        item.result = STATUS_BAD_PAYLOAD;
}

// Unpacks this lane's four residuals of a pass. `width` is at most 32.
DEVICE_INLINE uint4 unpack_quad(const uint4 *words, uint32_t width, uint32_t pass) {
    constexpr uint32_t QUADS = BITPACK_LANES / QUAD;
    uint32_t bit = (pass * (WARP / QUADS) + lane_id() / QUADS) * width;
    const uint4 *mine = words + lane_id() % QUADS;
    uint4 low = mine[bit / 32 * QUADS], high = mine[(bit + width - 1) / 32 * QUADS];
    uint32_t mask = ~shift_left(~0U, width);
    return {__funnelshift_r(low.x, high.x, bit) & mask, __funnelshift_r(low.y, high.y, bit) & mask,
            __funnelshift_r(low.z, high.z, bit) & mask, __funnelshift_r(low.w, high.w, bit) & mask};
}

template <typename Word>
DEVICE_INLINE Quad<Word> unpack_residuals(const uint4 *words, uint32_t width, uint32_t pass) {
    uint4 low = width ? unpack_quad(words, min(width, 32U), pass) : uint4{};
    if constexpr (sizeof(Word) == 8) {
        if (width > 32) {
            uint4 high = unpack_quad(words + 32 * BITPACK_LANES / QUAD, width - 32, pass);
            return {{Word{high.x} << 32 | low.x, Word{high.y} << 32 | low.y,
                     Word{high.z} << 32 | low.z, Word{high.w} << 32 | low.w}};
        }
    }
    return {{low.x, low.y, low.z, low.w}};
}

// A vector's outliers. Listed positions are turned into a bitmap too, and lane r keeps its row r.
struct Outliers {
    const uint32_t *words; // of the payload
    uint32_t first_bit;
    bitpack_shape shape;
    uint32_t row_map = 0, before_row = 0;

    DEVICE_INLINE uint32_t bits_at(uint32_t bit) const {
        bit += first_bit;
        return __funnelshift_r(words[bit / 32], words[bit / 32 + 1], bit);
    }

    DEVICE_INLINE bool map_list(uint32_t *map) {
        map[lane_id()] = 0;
        __syncwarp();
        bool ascending = true;
        for (uint32_t i = lane_id(); i < shape.outlier_count; i += WARP) {
            uint32_t two = bits_at(i * BITPACK_POSITION_BITS), position = two % BITPACK_VECTOR;
            ascending &= i + 1 == shape.outlier_count ||
                         (two >> BITPACK_POSITION_BITS) % BITPACK_VECTOR > position;
            atomicOr(&map[position / 32], 1U << position % 32);
        }
        __syncwarp();
        row_map = map[lane_id()];
        return ascending;
    }

    DEVICE_INLINE bool read_positions(uint32_t value_count, uint32_t *map) {
        bool valid = true;
        if (shape.outlier_count <= BITPACK_MAX_LISTED)
            valid = map_list(map);
        else
            row_map = bits_at(32 * lane_id());
        WarpCursor seen = {0};
        before_row = seen.take(count_bits(row_map));
        uint32_t in_row = value_count - min(value_count, 32 * lane_id());
        return !any_lane(!valid || shift_right(row_map, in_row)) &&
               seen.position == shape.outlier_count;
    }

    template <typename Word> DEVICE_INLINE void patch(Quad<Word> &residuals, uint32_t pass) const {
        uint32_t row = quad_start(pass) / 32, column = quad_start(pass) % 32;
        uint32_t map = from_lane(row_map, row);
        uint32_t index = from_lane(before_row, row) + count_bits(map & ((1U << column) - 1));
        uint32_t bit = bitpack_position_bits(shape.outlier_count) + index * shape.outlier_width;
        Word mask = low_mask<Word>(shape.outlier_width);
#pragma unroll
        for (uint32_t i = 0; i < QUAD; i++) {
            if (!(map >> column >> i & 1))
                continue;
            Word upper = bits_at(bit);
            if constexpr (sizeof(Word) == 8)
                upper |= static_cast<Word>(bits_at(bit + 32)) << 32;
            residuals.of[i] |= (upper & mask) << shape.width;
            bit += shape.outlier_width;
        }
    }
};

// Turns residuals into values, pass by pass. `previous` starts as the origin.
template <typename Word> struct Restorer {
    uint32_t mode;
    Word previous, base, factor;

    DEVICE_INLINE void restore(Quad<Word> &quad) {
#pragma unroll
        for (Word &value : quad.of)
            value = (mode == BITPACK_ZIGZAG ? unzigzag(value) : value) * factor + base;
        if (mode != BITPACK_FRAME) {
            previous = add_up(quad, previous, WARP);
            return;
        }
#pragma unroll
        for (Word &value : quad.of)
            value += previous;
    }
};

template <typename T>
DEVICE_INLINE void store_quad(T *out, uint32_t at, uint32_t count, Quad<Wide<T>> quad) {
    Quad<T> values = narrow<T>(quad);
    if (at + QUAD <= count) {
        *reinterpret_cast<Quad<T> *>(out + at) = values;
        return;
    }
#pragma unroll
    for (uint32_t i = 0; i < QUAD - 1; i++)
        if (at + i < count)
            out[at + i] = values.of[i];
}

template <typename T, bool patched>
DEVICE_INLINE bool decode_vector(const uint8_t *payload, uint32_t outlier_area, Vector vector,
                                 T *out, uint32_t count, uint32_t *map) {
    using Word = Wide<T>;
    bitpack_shape shape = bitpack_unpack_shape(vector.shape);
    const uint4 *words = reinterpret_cast<const uint4 *>(payload + vector.words_at);
    if (lane_id() < shape.width)
        prefetch(payload + vector.words_at + lane_id() * BITPACK_BYTES_PER_BIT);
    Outliers outliers = {reinterpret_cast<const uint32_t *>(payload),
                         8 * (outlier_area + vector.outliers_at), shape};
    bool has_outliers = patched && shape.outlier_count > 0;
    if (has_outliers && !outliers.read_positions(count, map))
        return false;
    Word factor = shape.scaled ? *reinterpret_cast<const Word *>(payload + BITPACK_STEP_AT) : 1;
    Restorer<Word> restorer = {shape.mode, static_cast<Word>(vector.origin),
                               static_cast<Word>(vector.base), factor};
#pragma unroll 2
    for (uint32_t pass = 0; pass < PASSES; pass++) {
        Quad<Word> quad = unpack_residuals<Word>(words, shape.width, pass);
        if (has_outliers)
            outliers.patch(quad, pass);
        restorer.restore(quad);
        store_quad(out, quad_start(pass), count, quad);
    }
    return true;
}

template <typename T, bool patched>
DEVICE_INLINE void decode_share(const Decoding &args, uint32_t block, uint32_t share,
                                uint32_t *map) {
    DeviceBlock &item = args.blocks.items[block];
    const uint8_t *payload = in_global(item.packed);
    T *out = reinterpret_cast<T *>(in_global(item.plain));
    uint32_t values = item.plain_size / sizeof(T);
    if (share == 0 && lane_id() < item.plain_size % sizeof(T))
        item.plain[values * sizeof(T) + lane_id()] = payload[BITPACK_TAIL_AT + lane_id()];
    uint32_t end = min(values, (share + 1) * (SHARE / uint32_t{sizeof(T)}));
    for (uint32_t at = share * (SHARE / sizeof(T)); at < end; at += BITPACK_VECTOR)
        if (!decode_vector<T, patched>(payload, args.outlier_areas[block],
                                       args.vectors(block)[at / BITPACK_VECTOR], out + at, end - at,
                                       map))
            item.result = STATUS_BAD_PAYLOAD;
}

// A warp decodes each share of a block, one vector at a time. Every load and store is coalesced,
// and only the bitmap of outliers passes through shared memory.
template <bool patched>
__global__ void __launch_bounds__(WARPS *WARP) unpack_vectors(Decoding args, uint32_t shares) {
    __shared__ uint32_t maps[WARPS][WARP];
    uint32_t block = warp_in_grid() / shares, share = warp_in_grid() % shares;
    if (block >= args.blocks.count)
        return;
    const DeviceBlock &item = args.blocks.items[block];
    if (item.codec != args.codec || any_lane(item.result != STATUS_OK))
        return;
    with_type(item.packed[0], [&](auto zero) {
        decode_share<decltype(zero), patched>(args, block, share, maps[warp_in_block()]);
    });
}

template <bool patched> void decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    Arena arena(scratch);
    Decoding args = lay_out(arena, blocks.count, blocks.plain_extent);
    args.blocks = blocks;
    args.codec = patched ? CODEC_PAFL : CODEC_FL;
    uint32_t shares = DIVIDE_UP(blocks.largest, SHARE);
    read_descriptors<<<blocks.count, PLACE_THREADS, 0, stream>>>(args);
    unpack_vectors<patched>
        <<<DIVIDE_UP(blocks.count * shares, WARPS), WARPS * WARP, 0, stream>>>(args, shares);
}

} // namespace
} // namespace bitpack

size_t bitpack_gpu_decode_scratch(LaunchLimits limits) {
    Arena measure;
    bitpack::lay_out(measure, limits.blocks, limits.plain_extent);
    return measure.size();
}

void fl_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    bitpack::decode<false>(blocks, scratch, stream);
}

void pafl_gpu_decode(Blocks blocks, void *scratch, cudaStream_t stream) {
    bitpack::decode<true>(blocks, scratch, stream);
}
