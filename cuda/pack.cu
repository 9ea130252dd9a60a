// The kernels that join a launch's output, and that copy stored blocks back.
#include "cuda/codec.cuh"

#include "cuda/memory.cuh"
#include "cuda/pieces.cuh"

namespace {

constexpr uint32_t COPY_THREADS = 256;
constexpr uint32_t STORED_SHARE = 64 << 10;

// A warp for each block places the pieces within their payload.
__global__ void place_pieces(Blocks blocks, Piece *pieces, uint32_t pieces_per_block,
                             bool never_stored) {
    DeviceBlock &item = blocks.items[blockIdx.x];
    uint32_t size =
        warp_place_pieces(pieces + size_t{blockIdx.x} * pieces_per_block, pieces_per_block);
    if (lane_id() != 0)
        return;
    if (size >= item.plain_size && !never_stored)
        item.codec = CODEC_STORED;
    item.packed_size = item.codec == CODEC_STORED ? item.plain_size : size;
}

// Places each payload within its batch. A warp for each block adds up the sizes before it.
__global__ void place_blocks(Blocks blocks, uint32_t gap) {
    DeviceBlock &item = blocks.items[blockIdx.x];
    uint32_t before = 0;
    for (uint32_t i = item.first_in_batch + lane_id(); i < blockIdx.x; i += WARP)
        before += gap + blocks.items[i].packed_size;
    before = warp_sum(before);
    if (lane_id() == 0)
        item.packed_at = before + gap;
}

DEVICE_INLINE void copy_share(uint8_t *to, const uint8_t *from, uint32_t size, uint32_t share,
                              uint32_t shares) {
    uint32_t each = ROUND_UP(DIVIDE_UP(size, shares), 16);
    uint32_t at = min(share * each, size);
    copy_bytes(in_global(to) + at, in_global(from) + at, min(each, size - at), threadIdx.x,
               COPY_THREADS);
}

// A thread block for each piece, or for an equal share of a block that is stored.
__global__ void gather_pieces(Blocks blocks, const Piece *pieces, uint32_t pieces_per_block) {
    const DeviceBlock &item = blocks.items[blockIdx.x / pieces_per_block];
    uint8_t *payload = item.packed + item.packed_at;
    if (item.codec == CODEC_STORED) {
        copy_share(payload, item.plain, item.plain_size, blockIdx.x % pieces_per_block,
                   pieces_per_block);
        return;
    }
    Piece piece = pieces[blockIdx.x];
    if (piece.size > 0)
        copy_share(payload + piece.at, piece.bytes, piece.size, 0, 1);
}

// A thread block for each share of a stored block.
__global__ void copy_stored(Blocks blocks, uint32_t shares) {
    DeviceBlock &item = blocks.items[blockIdx.x / shares];
    if (item.codec != CODEC_STORED)
        return;
    if (item.packed_size == item.plain_size)
        copy_share(item.plain, item.packed, item.plain_size, blockIdx.x % shares, shares);
    else
        item.result = STATUS_BAD_PAYLOAD;
}

} // namespace

void pack_blocks(Blocks blocks, Piece *pieces, uint32_t pieces_per_block, block_layout layout,
                 cudaStream_t stream) {
    place_pieces<<<blocks.count, WARP, 0, stream>>>(blocks, pieces, pieces_per_block,
                                                    layout.never_stored);
    place_blocks<<<blocks.count, WARP, 0, stream>>>(blocks, BLOCK_GAP - layout.gap_cut);
    gather_pieces<<<blocks.count * pieces_per_block, COPY_THREADS, 0, stream>>>(blocks, pieces,
                                                                                pieces_per_block);
}

void unpack_stored(Blocks blocks, void *, cudaStream_t stream) {
    uint32_t shares = DIVIDE_UP(blocks.largest, STORED_SHARE);
    copy_stored<<<blocks.count * shares, COPY_THREADS, 0, stream>>>(blocks, shares);
}
