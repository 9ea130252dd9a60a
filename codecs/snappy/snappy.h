// The snappy codec on the CPU: whole blocks, and the raw Snappy streams that they are made of.
#pragma once

#include "codecs/codec.h"
#include "codecs/snappy/format.h"

BEGIN_C_API

// The functions of snappy, for the table of codecs. Decoding needs no scratch.
block_encoder snappy_encode;
block_decoder snappy_decode;
size_t snappy_encode_scratch(size_t plain_size, const encode_params *params);

// Writes one stream for up to SNAPPY_PIECE bytes, which CODEC_READ_SLACK follows, and returns its
// size.
block_encoder snappy_encode_raw;

// Reads one stream of any length, which must be `packed_size` bytes long and hold `plain_size`.
// It touches nothing outside either.
block_decoder snappy_decode_raw;

// For a stream that is cut or damaged: decodes its elements up to the first that is invalid or does
// not fit into `room`, and returns the number of plain bytes.
size_t snappy_decode_start(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t room);

typedef enum {
    SNAPPY_BROKEN,
    SNAPPY_UNFINISHED, // valid as far as it goes
    SNAPPY_COMPLETE,
} snappy_validity;

// Follows the elements of a stream, or of its start, without decoding them.
snappy_validity snappy_trace(const uint8_t *packed, size_t size);

END_C_API

// A literal of one byte may have a tag and four length bytes.
ALWAYS_INLINE uint64_t snappy_most_element_bytes(uint64_t plain_size) {
    return 6 * plain_size;
}

// Whether elements of this many bytes could give the plain size. The longest copy takes three.
ALWAYS_INLINE bool snappy_sizes_agree(uint64_t element_bytes, uint64_t plain_size) {
    return element_bytes <= snappy_most_element_bytes(plain_size) &&
           3 * plain_size <= SNAPPY_MAX_COPY * element_bytes;
}
