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
    DEVICE_INLINE uint8_t *coded(uint32_t block, const Section &section, uint32_t stream) const {
        return reinterpret_cast<uint8_t *>(work_of(block)) + stream_at(section, stream);
    }
};

void make_symbols(const Encoding &encoding, cudaStream_t stream);
void code_streams(const Encoding &encoding, cudaStream_t stream);

} // namespace lzss
