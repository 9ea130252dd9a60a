// The stages of the zstd encoder on the GPU, and the memory through which they pass their work.
#pragma once

#include "codecs/zstd/literals.h"
#include "codecs/zstd/search.h"
#include "codecs/zstd/sequences.h"
#include "cuda/match/search.cuh"

namespace zstd {

using match::Section;

// A section's pieces: the headers of the block and its literals, the literals' streams, the header
// of the sequences, and their bits.
constexpr uint32_t PIECES = 1 + ZSTD_STREAMS + 2;

// The start of a section's output. The bits of its sequences follow, and then the literals'
// streams.
struct Headers {
    uint8_t literals[ZSTD_BLOCK_HEADER_SIZE + ZSTD_MAX_LITERALS_HEADER];
    uint8_t sequences[ZSTD_MAX_SEQUENCES_HEADER];
    uint32_t sequences_size, bits_size;
};

// Both reuse the search's memory, where a section has four bytes for each position of its segments.
// Its literals and sequences need under 2.7 of them, and its output under 2.2.
DEVICE_INLINE uint8_t *literals_of(const match::Search &search, uint32_t block, Section section) {
    return reinterpret_cast<uint8_t *>(search.lookup_of(block) +
                                       section.first_segment * SEGMENT_SIZE);
}

DEVICE_INLINE Headers *output_of(const match::Search &search, uint32_t block, Section section) {
    return reinterpret_cast<Headers *>(search.work_of(block) +
                                       section.first_segment * SEGMENT_SIZE);
}

DEVICE_INLINE uint32_t *bits_after(Headers *headers) {
    return reinterpret_cast<uint32_t *>(headers + 1);
}

// The first gathers the literals too. The second finishes each block, and lists its pieces.
void code_sequences(const match::Search &search, cudaStream_t stream);
void code_literals(const match::Search &search, Piece *pieces, cudaStream_t stream);

} // namespace zstd
