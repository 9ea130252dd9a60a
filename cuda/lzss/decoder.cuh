// The stages of the lzss decoder on the GPU, and the memory through which they pass their work.
// A stage that finds a fault sets the block's result, and later stages leave that block alone.
#pragma once

#include "codecs/lzss/format.h"
#include "cuda/codec.cuh"
#include "cuda/memory.cuh"

namespace lzss {

constexpr uint32_t TILE = 16 << 10; // bytes of output that a thread block builds at once

// A directory entry, with the positions that follow from the entries before it.
struct PlacedSection {
    lzss_entry entry;
    uint32_t packed_at, plain_at, literals_at, sequences_at; // within the block
};

// A match and the literals before it, which include those left at the end of an earlier section.
struct alignas(16) Sequence {
    uint32_t match_start, match_end, offset;
    uint32_t literal_lag; // a literal's place in the output, less its index among the literals
};

// What lzans puts before an lzss payload.
struct Preamble {
    uint32_t size;
    uint32_t modelled; // a bit for each kind of stream that lzans decodes, unless raw or constant
};

struct BlockProgress {
    uint32_t section_count, sequence_count;
    uint32_t tiles_done;
};

// The arguments of every stage. Each list is shared out among the blocks: a block gets one entry
// for a fixed number of its plain bytes, and two more.
struct Decoding {
    Blocks blocks;
    codec_id codec;            // blocks of other codecs are passed over
    const Preamble *preambles; // one for each block, or null
    BlockProgress *progress;
    uint32_t *tickets_taken; // the counter from which thread blocks learn their tiles
    PlacedSection *section_list;
    // A block's room has its sequences, one more for its last literals, and then the symbols of its
    // tokens, offsets and literals.
    uint8_t *rooms;
    uint32_t *tile_list; // the first sequence that ends past each tile's start

    static __host__ __device__ size_t share_at(size_t plain_at, size_t block, uint32_t bytes_each) {
        return plain_at / bytes_each + 2 * block;
    }
    DEVICE_INLINE size_t share_at(uint32_t block, uint32_t bytes_each) const {
        return share_at(blocks.plain_at(block), block, bytes_each);
    }

    DEVICE_INLINE bool is_pending(uint32_t block) const {
        return blocks.items[block].codec == codec && blocks.items[block].result == STATUS_OK;
    }
    DEVICE_INLINE Preamble preamble(uint32_t block) const {
        return preambles ? preambles[block] : Preamble{};
    }
    DEVICE_INLINE void reject(uint32_t block) const {
        blocks.items[block].result = STATUS_BAD_PAYLOAD;
    }
    DEVICE_INLINE PlacedSection *sections(uint32_t block) const {
        return section_list + share_at(block, LZSS_BYTES_PER_SECTION);
    }
    DEVICE_INLINE uint8_t *tokens(uint32_t block) const {
        return reinterpret_cast<uint8_t *>(sequences(block) + progress[block].sequence_count + 1);
    }
    DEVICE_INLINE uint8_t *literals(uint32_t block) const {
        return tokens(block) + 2 * progress[block].sequence_count;
    }
    // The runs and the lengths use the block's output, which is not written until they are read.
    DEVICE_INLINE uint8_t *symbols(uint32_t block, const PlacedSection &section,
                                   uint32_t stream) const {
        const DeviceBlock &item = blocks.items[block];
        if (stream == LZSS_LITERALS)
            return literals(block) + section.literals_at;
        if (stream == LZSS_RUNS || stream == LZSS_LENGTHS)
            return in_global(item.plain) +
                   (stream - LZSS_RUNS) * (item.plain_size / LZSS_MIN_MATCH) + section.sequences_at;
        return tokens(block) + (stream == LZSS_TOKENS ? 0 : progress[block].sequence_count) +
               section.sequences_at;
    }
    DEVICE_INLINE Sequence *sequences(uint32_t block) const {
        return reinterpret_cast<Sequence *>(rooms + blocks.items[block].room_at);
    }
    DEVICE_INLINE uint32_t *tiles(uint32_t block) const {
        return tile_list + share_at(block, TILE);
    }
};

// Where a stream starts in the payload. Stream LZSS_STREAMS is the extra bits.
DEVICE_INLINE uint32_t stream_start(const PlacedSection &section, uint32_t stream) {
    return section.packed_at + lzss_stream_at(&section.entry, stream);
}

Decoding lay_out_decoding(Arena &arena, codec_id codec, LaunchLimits limits);

// The room for a payload whose directory starts at `directory_at`.
uint32_t room_for(const Payload &payload, uint32_t directory_at);

// These run in this order.
void read_directories(const Decoding &args, cudaStream_t stream);
void decode_streams(const Decoding &args, cudaStream_t stream);
void decode_sequences(const Decoding &args, cudaStream_t stream);
void build_output(const Decoding &args, cudaStream_t stream);

} // namespace lzss
