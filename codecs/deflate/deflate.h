// DEFLATE on the CPU, through zlib: one whole stream for each block.
#pragma once

#include "codecs/codec.h"

enum {
    // The encoder takes what one stored block holds, so that no stream grows by more than that
    // block's header.
    DEFLATE_PLAIN_LIMIT = 65535,
    DEFLATE_GROWTH_LIMIT = 5,
    DEFLATE_DECODE_SCRATCH = 128 << 10,
};

BEGIN_C_API

// As `codec` describes them.
size_t deflate_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                      const encode_params *params, void *scratch);
status deflate_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                      void *scratch);
size_t deflate_encode_scratch(size_t plain_size, const encode_params *params);
static inline size_t deflate_decode_scratch(size_t plain_size) {
    (void)plain_size;
    return DEFLATE_DECODE_SCRATCH;
}

END_C_API
