// The kernels that take samples and censuses, and that keep each block's best payload.
#include "cuda/choose/steps.cuh"

#include "cuda/memory.cuh"
#include "cuda/pieces.cuh"

namespace choose {
namespace {

constexpr uint32_t COPY_THREADS = 256;
constexpr uint32_t CENSUS_SHARE = 256, CENSUS_THREADS = CENSUS_TILE / CENSUS_SHARE;

// A thread block for each span of each sample.
__global__ void copy_spans(const Sampling *list) {
    Sampling item = list[blockIdx.x / SAMPLE_SPANS_MAX];
    uint32_t span = blockIdx.x % SAMPLE_SPANS_MAX, size = sample_span_size(&item.sample);
    if (span < item.sample.spans)
        copy_bytes(in_global(item.to) + span * size,
                   in_global(item.plain) + sample_span_at(&item.sample, span), size, threadIdx.x,
                   COPY_THREADS);
}

// Calls `visit` with each byte from `start`, which is aligned to 16, up to `end`.
template <typename Visit>
DEVICE_INLINE void for_each_byte(const uint8_t *bytes, uint32_t start, uint32_t end, Visit visit) {
    for (; start + 16 <= end; start += 16) {
        uint4 vector = *reinterpret_cast<const uint4 *>(bytes + start);
        uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
        for (uint32_t i = 0; i < 16; i++)
            visit(static_cast<uint8_t>(words[i / 4] >> i % 4 * 8));
    }
    for (; start < end; start++)
        visit(bytes[start]);
}

// Returns whether the bit was clear. Reading first avoids most atomic steps on a frequent anchor,
// which would queue up.
DEVICE_INLINE bool set_bit(uint32_t *table, uint32_t bit) {
    uint32_t *word = table + bit / 32, mask = 1U << bit % 32;
    return !(__ldcg(word) & mask) && !(atomicOr(word, mask) & mask);
}

// A thread block for each tile, and a thread for each share of it. The thread first rolls the
// bytes before its share into its state.
__global__ void __launch_bounds__(CENSUS_THREADS)
    count_tiles(const Counting *list, uint32_t tiles, uint32_t *tables) {
    __shared__ uint32_t counts[256], price;
    Counting item = list[blockIdx.x / tiles];
    uint32_t tile = blockIdx.x % tiles * CENSUS_TILE;
    if (tile >= item.size)
        return;
    for (uint32_t i = threadIdx.x; i < 256; i += CENSUS_THREADS)
        counts[i] = 0;
    if (threadIdx.x == 0)
        price = 0;
    __syncthreads();

    const uint8_t *bytes = in_global(item.bytes);
    uint32_t *table = tables + size_t{blockIdx.x / tiles} * CENSUS_TABLE_WORDS;
    uint32_t start = tile + threadIdx.x * CENSUS_SHARE, rarity = census_rarity(item.size);
    uint32_t anchors = 0, bits_set = 0;
    if (start < item.size) {
        uint64_t state = 0;
        uint32_t length = ROUND_UP(DIVIDE_UP(CENSUS_LENGTH_MAX, item.shift), 16);
        for_each_byte(bytes, start - min(start, length), start,
                      [&](uint8_t byte) { state = census_roll(state, byte, item.shift); });
        for_each_byte(bytes, start, min(start + CENSUS_SHARE, item.size), [&](uint8_t byte) {
            atomicAdd(&counts[byte], 1);
            state = census_roll(state, byte, item.shift);
            uint64_t hash = census_hash(state);
            if (census_is_anchor(hash, rarity)) {
                anchors++;
                bits_set += set_bit(table, census_bit(hash));
            }
        });
    }
    __syncthreads();
    uint32_t own = 0, tile_size = min(item.size - tile, uint32_t{CENSUS_TILE});
    for (uint32_t i = threadIdx.x; i < 256; i += CENSUS_THREADS)
        own += census_price(counts[i], tile_size);
    own = warp_sum(own);
    anchors = warp_sum(anchors);
    bits_set = warp_sum(bits_set);
    if (lane_id() == 0) {
        atomicAdd(&price, own);
        atomicAdd(&item.result->anchors, anchors);
        atomicAdd(&item.result->bits_set, bits_set);
    }
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&item.result->entropy_size, price / (8 * PRICE_BIT));
}

// A warp for each payload places its pieces.
__global__ void place_pieces(Blocks inputs, const Keeping *list, Piece *pieces,
                             uint32_t pieces_per_block) {
    const DeviceBlock &input = inputs.items[blockIdx.x];
    const Keeping &item = list[blockIdx.x];
    uint32_t size =
        warp_place_pieces(pieces + size_t{blockIdx.x} * pieces_per_block, pieces_per_block);
    if (lane_id() == 0)
        *item.size = input.codec == CODEC_STORED || size >= input.plain_size
                         ? UINT32_MAX
                         : item.header_size + size + item.trailer_size;
}

// A thread block for each piece of each payload. That of the first also copies the header and the
// trailer, which are short.
__global__ void copy_pieces(const Keeping *list, const Piece *pieces, uint32_t pieces_per_block) {
    const Keeping &item = list[blockIdx.x / pieces_per_block];
    uint32_t size = *item.size;
    if (size >= item.best_size)
        return;
    uint8_t *best = in_global(item.best);
    Piece piece = pieces[blockIdx.x];
    if (piece.size > 0)
        copy_bytes(best + item.header_size + piece.at, in_global(piece.bytes), piece.size,
                   threadIdx.x, COPY_THREADS);
    if (blockIdx.x % pieces_per_block != 0)
        return;
    if (threadIdx.x < item.header_size)
        best[threadIdx.x] = item.header[threadIdx.x];
    for (uint32_t i = threadIdx.x; i < item.trailer_size; i += COPY_THREADS)
        best[size - item.trailer_size + i] = item.trailer[i];
}

// A warp for each block.
__global__ void cut_winners(const Winner *list, Piece *pieces, uint32_t pieces_per_block) {
    Winner winner = list[blockIdx.x];
    uint32_t each = ROUND_UP(DIVIDE_UP(winner.size, pieces_per_block), 16);
    for (uint32_t i = lane_id(); i < pieces_per_block; i += WARP) {
        uint32_t at = min(i * each, winner.size);
        pieces[size_t{blockIdx.x} * pieces_per_block + i] = {winner.payload + at,
                                                             min(each, winner.size - at), 0};
    }
}

} // namespace

void take_samples(const Sampling *list, uint32_t count, cudaStream_t stream) {
    copy_spans<<<count * SAMPLE_SPANS_MAX, COPY_THREADS, 0, stream>>>(list);
}

void take_censuses(const Counting *list, uint32_t count, uint32_t largest, uint32_t *tables,
                   cudaStream_t stream) {
    uint32_t tiles = DIVIDE_UP(largest, CENSUS_TILE);
    cudaMemsetAsync(tables, 0, size_t{count} * CENSUS_TABLE_WORDS * sizeof *tables, stream);
    count_tiles<<<count * tiles, CENSUS_THREADS, 0, stream>>>(list, tiles, tables);
}

void measure_payloads(Blocks inputs, const Keeping *list, Piece *pieces, uint32_t pieces_per_block,
                      cudaStream_t stream) {
    place_pieces<<<inputs.count, WARP, 0, stream>>>(inputs, list, pieces, pieces_per_block);
}

void keep_payloads(uint32_t count, const Keeping *list, const Piece *pieces,
                   uint32_t pieces_per_block, cudaStream_t stream) {
    copy_pieces<<<count * pieces_per_block, COPY_THREADS, 0, stream>>>(list, pieces,
                                                                       pieces_per_block);
}

void list_winners(const Winner *list, uint32_t count, Piece *pieces, uint32_t pieces_per_block,
                  cudaStream_t stream) {
    cut_winners<<<count, WARP, 0, stream>>>(list, pieces, pieces_per_block);
}

} // namespace choose
