// What a codec's kernels are given and must leave behind, and the steps that all codecs share.
#pragma once

#include <array>
#include <cuda_runtime.h>

#include "codecs/batch.h"

// Marks a block that every codec's kernels must pass over.
constexpr codec_id NO_CODEC = CODEC_COUNT;

// Both buffers are followed by CODEC_READ_SLACK readable bytes. They are aligned to 16, except for
// the payload of a codec with `decodes_unaligned`.
struct DeviceBlock {
    uint8_t *plain;
    uint8_t *packed; // encoding: the start of the batch's output
    uint32_t plain_size, packed_size;
    uint32_t packed_at;      // encoding: the payload's place in the batch's output
    uint32_t first_in_batch; // the index of the first block of this block's batch
    uint32_t crc;
    uint32_t partial_crc; // the checksum's kernels add their parts up here
    codec_id codec;
    status result;
    uint32_t history_size;  // encoding: the bytes of earlier input that stand just before `plain`
    uint32_t literal_tail;  // encoding: as in encode_params
    description content;    // encoding
    const far_copy *copies; // encoding: as in encode_params
    uint32_t copy_count;
    // Decoding: the block's own part of the scratch, for a codec with decode_room().
    uint32_t room_size;
    size_t room_at;
};

// The most that a launch may hold. It decides the size of the scratch.
struct LaunchLimits {
    size_t blocks;
    size_t block_size;
    size_t plain_extent;
    size_t room_extent = 0;  // decoding: the blocks' rooms together
    uint32_t codec_bits = 0; // decoding: a bit for each codec, also if it is inside a filter

    bool has(size_t codec) const {
        return codec_bits >> codec & 1;
    }
};

// The blocks of one launch, whose plain buffers follow one another. They may have different codecs,
// so each codec's kernels skip the blocks of the others.
struct Blocks {
    DeviceBlock *items;
    uint32_t count;
    uint32_t largest;    // plain size
    size_t plain_extent; // from the first block's start to the last one's aligned end
    const DeviceBlock *on_host = nullptr; // the items as the job uploaded them
    // If a filter has moved some of the plain buffers, the items that say where they were.
    const DeviceBlock *unfiltered = nullptr;
    size_t room_extent = 0; // these two are as in LaunchLimits
    uint32_t codec_bits = 0;

    LaunchLimits limits() const {
        return {count, largest, plain_extent, room_extent, codec_bits};
    }

    __device__ size_t plain_at(uint32_t block) const {
        const DeviceBlock *placed = unfiltered ? unfiltered : items;
        return static_cast<size_t>(placed[block].plain - placed[0].plain);
    }
};

// An encoder leaves each payload in pieces, anywhere in its scratch. pack_blocks() joins them.
struct Piece {
    const uint8_t *bytes;
    uint32_t size;
    uint32_t at; // in the payload; filled in when they are joined
};

// Cuts scratch into arrays. Given no memory it only adds up their sizes, so the same code can
// measure a layout and make it.
class Arena {
  public:
    explicit Arena(void *memory = nullptr) : start(reinterpret_cast<uintptr_t>(memory)) {
    }

    template <typename T> T *take(size_t count) {
        T *array = reinterpret_cast<T *>(start + taken);
        taken += ROUND_UP(count * sizeof(T) + CODEC_READ_SLACK, ALIGNMENT);
        return array;
    }

    // The bytes that can be taken next, if size() is to stay within `limit`.
    size_t left_within(size_t limit) const {
        size_t end = limit / ALIGNMENT * ALIGNMENT;
        return end - MIN(end, taken + CODEC_READ_SLACK);
    }

    size_t size() const {
        return taken;
    }

  private:
    static constexpr size_t ALIGNMENT = 256;

    uintptr_t start;
    size_t taken = 0;
};

// A codec's functions queue kernels on the stream and return. The caller detects a failed launch.

// Sets pieces_per_block(blocks.largest) pieces for each block; the unneeded ones are empty. It may
// give a block up by setting its codec to CODEC_STORED.
using GpuEncoder = void(Blocks blocks, const encode_params &params, Piece *pieces, void *scratch,
                        cudaStream_t stream);
// Sets `result` for a block that breaks the codec's rules.
using GpuDecoder = void(Blocks blocks, void *scratch, cudaStream_t stream);

// A block to decode, as the host sees it before the launch. It may be damaged in any way.
struct Payload {
    codec_id codec;
    const uint8_t *bytes;
    uint32_t size, plain_size;
};

// The most that decode_room() returns.
constexpr size_t room_limit(size_t plain_size) {
    return ROUND_UP(9 * plain_size, 16) + 16;
}

struct GpuCodec {
    uint32_t (*pieces_per_block)(size_t block_size);
    size_t (*encode_scratch)(LaunchLimits limits, const encode_params &params);
    GpuEncoder *encode;
    size_t (*decode_scratch)(LaunchLimits limits);
    GpuDecoder *decode;
    bool decodes_unaligned = false; // a payload may start at any address
    // The scratch that this one block needs, as a multiple of 16. A codec has this function if most
    // blocks need far less than the worst, because more of them then fit into a launch.
    uint32_t (*decode_room)(const Payload &payload) = nullptr;
};

// Indexed by codec_id. A codec's row in codecs/codec.c says which of these functions it has.
using GpuCodecs = std::array<GpuCodec, CODEC_COUNT>;
extern const GpuCodecs gpu_codecs;

// Joins pieces into payloads and payloads into batches, so that only packed bytes cross the bus. It
// sets each block's packed size and position, and stores those that did not shrink if the layout
// allows.
void pack_blocks(Blocks blocks, Piece *pieces, uint32_t pieces_per_block, block_layout layout,
                 cudaStream_t stream);

GpuDecoder unpack_stored;

// Both functions need each block's `partial_crc` to be 0.
void set_checksums(Blocks blocks, checksum_kind kind, cudaStream_t stream);

// Sets `result` where `crc` is wrong. Every codec that the GPU decodes has CHECKSUM_CRC32C.
void verify_checksums(Blocks blocks, cudaStream_t stream);
