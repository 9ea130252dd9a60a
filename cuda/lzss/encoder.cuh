// The stages of the lzss encoder on the GPU, and the memory through which they pass their work.
// codecs/lzss/search.h defines what they compute.
#pragma once

#include "codecs/lzss/search.h"
#include "cuda/codec.cuh"
#include "cuda/memory.cuh"

namespace lzss {

constexpr uint32_t SEGMENT = LZSS_SEGMENT;
constexpr uint32_t PIECES_PER_SECTION = LZSS_STREAMS + 1;

// Starts as zeros.
struct BlockState {
    uint32_t rows_taken;
    uint32_t section_count;
    uint32_t prefix_cut; // so many bytes fewer than LZSS_ROW_PREFIX are hashed
};

struct Segment {
    uint32_t match_count, reached;      // from the parse: `reached` is at least the segment's end
    uint32_t first_kept, literal_count; // once the seam is mended
};

struct Section {
    uint32_t first_segment, end_segment;
    lzss_entry entry;
};

// The format that the matches are for.
struct Target {
    codec_id codec;
    lzss_level level;
    uint32_t row_bits;
    uint32_t chunk_size; // positions that are counted together; a count must fit 16 bits
};

// How the positions of one block are sorted into rows.
struct RowHash {
    uint32_t prefix, row_bits;

    DEVICE_INLINE uint32_t operator()(uint64_t bytes) const {
        return lzss_row_hash(bytes & ~uint64_t{0} >> (64 - 8 * prefix));
    }
    DEVICE_INLINE uint32_t row(uint32_t hash) const {
        return hash >> (32 - row_bits);
    }
};

// Every array has the same room for each block, enough for the largest.
struct Encoding : Target {
    Blocks blocks;
    uint32_t segments; // for each block
    uint32_t chunks;

    void *noise_scratch;
    BlockState *states;
    Segment *segment_list;
    Section *section_list;
    uint8_t *directories;
    // A word for each position: its candidate, or its place among the rows. Later the symbols.
    uint32_t *lookup;
    // A word for each position: lzss_row_entry(), row by row, each in the order of positions.
    // Before that, how many of each chunk's positions each row has.
    uint32_t *rows;
    size_t rows_stride;
    // Where each chunk's part of each row starts. Later the matches, and then the coded streams.
    uint32_t *work;
    size_t work_stride;

    DEVICE_INLINE bool is_searched(uint32_t block) const {
        return blocks.items[block].codec == codec;
    }
    __host__ DEVICE_INLINE uint32_t row_count() const {
        return 1U << row_bits;
    }
    DEVICE_INLINE RowHash row_hash(uint32_t block) const {
        return {LZSS_ROW_PREFIX - states[block].prefix_cut, row_bits};
    }
    DEVICE_INLINE uint32_t plain_size(uint32_t block) const {
        return blocks.items[block].plain_size;
    }
    DEVICE_INLINE const uint8_t *plain(uint32_t block) const {
        return in_global(blocks.items[block].plain);
    }
    DEVICE_INLINE uint32_t *lookup_of(uint32_t block) const {
        return lookup + size_t{block} * segments * SEGMENT;
    }
    DEVICE_INLINE uint32_t *rows_of(uint32_t block) const {
        return rows + block * rows_stride;
    }
    // Two to a word.
    DEVICE_INLINE uint32_t *row_counts(uint32_t block, uint32_t chunk) const {
        return rows_of(block) + chunk * row_count() / 2;
    }
    DEVICE_INLINE uint32_t *row_starts(uint32_t block, uint32_t chunk) const {
        return work + block * work_stride + chunk * row_count();
    }
    DEVICE_INLINE uint2 *matches(uint32_t block, uint32_t segment) const {
        return reinterpret_cast<uint2 *>(work + block * work_stride + segment * SEGMENT);
    }
    DEVICE_INLINE Segment *segments_of(uint32_t block) const {
        return segment_list + size_t{block} * segments;
    }
    DEVICE_INLINE Section *sections_of(uint32_t block) const {
        return section_list + size_t{block} * segments;
    }

    // A section has four bytes for each position of its segments, in each of two arrays. Its
    // symbols and extra bits need at most 3.7. Stream LZSS_STREAMS is the extra bits.
    static DEVICE_INLINE uint32_t stream_at(const Section &section, uint32_t stream) {
        uint32_t literals = ROUND_UP(section.entry.counts[LZSS_LITERALS], 16);
        uint32_t each = ROUND_UP(section.entry.counts[LZSS_TOKENS], 16);
        return 4 * SEGMENT * section.first_segment + (stream ? literals + (stream - 1) * each : 0);
    }
    DEVICE_INLINE uint8_t *symbols(uint32_t block, const Section &section, uint32_t stream) const {
        return reinterpret_cast<uint8_t *>(lookup_of(block)) + stream_at(section, stream);
    }
    DEVICE_INLINE uint8_t *coded(uint32_t block, const Section &section, uint32_t stream) const {
        return reinterpret_cast<uint8_t *>(work + block * work_stride) + stream_at(section, stream);
    }
};

// A match within its segment, as one load or store.
DEVICE_INLINE uint2 pack_match(uint32_t start, uint32_t end, uint32_t offset) {
    return {start | end << 16, offset};
}

struct Match {
    uint32_t start, end, offset;
};

DEVICE_INLINE Match unpack_match(uint2 packed, uint32_t segment) {
    return {segment * SEGMENT + (packed.x & 0xFFFF), segment * SEGMENT + (packed.x >> 16),
            packed.y};
}

// In order. The first three find matches, and serve DEFLATE too. `states` must be set after the
// first.
Encoding lay_out_search(Arena &arena, const Target &target, size_t block_count, size_t block_size);
void index_positions(const Encoding &job, cudaStream_t stream);
void parse_segments(const Encoding &job, cudaStream_t stream);
void make_symbols(const Encoding &job, cudaStream_t stream);
void code_streams(const Encoding &job, cudaStream_t stream);

} // namespace lzss
