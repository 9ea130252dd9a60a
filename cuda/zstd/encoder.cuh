// The stages of the zstd encoder on the GPU, and the memory through which they pass their work.
#pragma once

#include "codecs/zstd/literals.h"
#include "codecs/zstd/search.h"
#include "codecs/zstd/sequences.h"
#include "cuda/match/search.cuh"

namespace zstd {

using match::Section;

// A zstd block's pieces: the headers of the block and its literals, the literals' streams, the
// header of the sequences, and their bits.
constexpr uint32_t PIECES = 1 + ZSTD_STREAMS + 2;

// The start of a zstd block's output. The bits of its sequences follow, and then the literals'
// streams.
struct Headers {
    uint8_t literals[ZSTD_BLOCK_HEADER_SIZE + ZSTD_MAX_LITERALS_HEADER];
    uint8_t sequences[ZSTD_MAX_SEQUENCES_HEADER];
    uint32_t sequence_count, sequences_size, bits_size;
};

struct Encoding : match::Search {
    void *incompressible_scratch;
    // For each segment, one more than the byte that it repeats throughout, or else 0.
    uint16_t *repeated_bytes;
};

// One of the zstd blocks that a section becomes, as codecs/zstd/search.h describes. Most sections
// have only one. "Block" alone means one of gcz's.
struct ZstdBlock : Section {
    bool is_rle;
    // These reuse the search's memory, which has four bytes for each position in each of two
    // arrays. The literals and the sequences after them need under 2.7, and the output under 2.2.
    uint8_t *literals;
    Headers *headers;

    DEVICE_INLINE uint32_t *bits() const {
        return reinterpret_cast<uint32_t *>(headers + 1);
    }
};

template <typename Visit>
DEVICE_INLINE void for_each_zstd_block(const Encoding &encoding, uint32_t block,
                                       const Section &section, Visit visit) {
    const match::Segment *segments = encoding.segments_of(block);
    const uint16_t *repeated = encoding.repeated_bytes + size_t{block} * encoding.segments;
    for (uint32_t first = section.first_segment; first < section.end_segment;) {
        uint32_t begin = match::segment_begin(segments, first);
        ZstdBlock zstd_block = {
            {first, first, begin, 0, 0, 0},
            begin > encoding.history(block) && repeated[first] > 0,
            reinterpret_cast<uint8_t *>(encoding.lookup_of(block) + first * SEGMENT_SIZE),
            reinterpret_cast<Headers *>(encoding.work_of(block) + first * SEGMENT_SIZE)};
        for (uint32_t next = first;
             next < section.end_segment && segments[next].end - begin <= ZSTD_BLOCK_MAX; next++) {
            match::section_add(zstd_block, segments[next]);
            zstd_block.is_rle &= repeated[next] == repeated[first];
        }
        visit(zstd_block);
        first = zstd_block.end_segment;
    }
}

// A stage of the search, for a launch that has far repeats.
void merge_far_matches(const match::Search &search, cudaStream_t stream);

// These run in this order. code_sequences() also gathers the literals, and code_literals() also
// finishes each zstd block and lists its pieces.
void code_sequences(const Encoding &encoding, cudaStream_t stream);
void code_literals(const Encoding &encoding, Piece *pieces, cudaStream_t stream);

} // namespace zstd
