// lzss's row in the table of codecs.
#pragma once

#include "codecs/codec.h"

size_t lzss_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                   const encode_params *params, void *scratch);
size_t lzss_encode_scratch(size_t plain_size, const encode_params *params);
status lzss_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                   void *scratch);
size_t lzss_decode_scratch(size_t plain_size);
