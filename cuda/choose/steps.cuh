// The kernels behind the steps of a contest. Each takes a list with an item for each input, in the
// GPU's memory, and leaves its results where the items say.
#pragma once

#include "codecs/choose/contest.h"
#include "cuda/codec.cuh"

namespace choose {

struct Sampling {
    const uint8_t *plain;
    uint8_t *to;
    table_sample sample;
};

void take_samples(const Sampling *list, uint32_t count, cudaStream_t stream);

struct Counting {
    const uint8_t *bytes; // aligned to 16
    uint32_t size, shift;
    census *result; // it starts as zeros
};

// `tables` has room for CENSUS_TABLE_WORDS for each item.
void take_censuses(const Counting *list, uint32_t count, uint32_t largest, uint32_t *tables,
                   cudaStream_t stream);

// What is to become of a codec's payload. It gets a header and a trailer, and is copied if it is
// then smaller than `best_size`.
struct Keeping {
    uint32_t *size; // the result, which is UINT32_MAX if the codec did not shrink its input
    uint8_t *best;
    uint32_t best_size;
    uint32_t header_size, trailer_size;
    uint8_t header[FILTER_HEADER_SIZE];
    const uint8_t *trailer;
};

// It has an item for each of `inputs`, which a codec has just encoded into `pieces`.
void measure_payloads(Blocks inputs, const Keeping *list, Piece *pieces, uint32_t pieces_per_block,
                      cudaStream_t stream);
void keep_payloads(uint32_t count, const Keeping *list, const Piece *pieces,
                   uint32_t pieces_per_block, cudaStream_t stream);

struct Winner {
    const uint8_t *payload;
    uint32_t size;
};

// Cuts each payload into pieces.
void list_winners(const Winner *list, uint32_t count, Piece *pieces, uint32_t pieces_per_block,
                  cudaStream_t stream);

} // namespace choose
