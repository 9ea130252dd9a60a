// The stages of the lzss encoder on the GPU, and the memory through which they pass their work.
#pragma once

#include "codecs/lzss/search.h"
#include "cuda/match/search.cuh"

namespace lzss {

using match::Section;

struct Encoding : match::Search {
    void *incompressible_scratch;
    lzss_entry *entry_list;
    uint8_t *directories;

    DEVICE_INLINE lzss_entry &entry(uint32_t block, uint32_t section) const {
        return entry_list[size_t{block} * segments + section];
    }

    // The streams reuse the search's memory, where a section has four bytes for each position of
    // its segments. They need at most 3.7. Stream LZSS_STREAMS is the extra bits.
    static DEVICE_INLINE uint32_t stream_at(const Section &section, uint32_t stream) {
        uint32_t literals = ROUND_UP(section.literal_count, 16);
        uint32_t each = ROUND_UP(section.match_count, 16);
        return 4 * SEGMENT_SIZE * section.first_segment +
               (stream ? literals + (stream - 1) * each : 0);
    }
    DEVICE_INLINE uint8_t *symbols(uint32_t block, const Section &section, uint32_t stream) const {
        return reinterpret_cast<uint8_t *>(lookup_of(block)) + stream_at(section, stream);
    }
    // Once the symbols are made, each stream has room here for as many bytes as it has symbols.
    DEVICE_INLINE uint8_t *coded(uint32_t block, uint32_t number, uint32_t stream) const {
        uint32_t at = 4 * SEGMENT_SIZE * sections_of(block)[number].first_segment;
        for (uint32_t i = 0; i < stream; i++)
            at += ROUND_UP(entry(block, number).counts[i], 16);
        return reinterpret_cast<uint8_t *>(work_of(block)) + at;
    }
};

Encoding lay_out_encoding(Arena &arena, codec_id codec, size_t block_count, size_t block_size,
                          const encode_params &params, size_t spare_size = 0);

// These run in this order. The last leaves the first `skipped` of each block's pieces to its
// caller.
void find_sections(const Encoding &encoding, cudaStream_t stream);
void make_symbols(const Encoding &encoding, cudaStream_t stream);
void code_streams(const Encoding &encoding, cudaStream_t stream);
void list_sections(const Encoding &encoding, Piece *pieces, uint32_t skipped, cudaStream_t stream);

} // namespace lzss
