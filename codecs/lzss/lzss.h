// The functions of lzss, for its row in the table of codecs.
#pragma once

#include "codecs/codec.h"

block_encoder lzss_encode;
size_t lzss_encode_scratch(size_t plain_size, const encode_params *params);
block_decoder lzss_decode;
size_t lzss_decode_scratch(size_t plain_size);

// As lzss_encode(), but `packed` has room for `limit` plus CODEC_WRITE_SLACK bytes. Returns 0 if
// the block is incompressible, or if its sections take more than `limit`.
size_t lzss_encode_within(const uint8_t *plain, uint32_t size, uint8_t *packed, size_t limit,
                          const encode_params *params, void *scratch);
