// lzss's row in the table of codecs.
#pragma once

#include "codecs/codec.h"

block_encoder lzss_encode;
size_t lzss_encode_scratch(size_t plain_size, const encode_params *params);
block_decoder lzss_decode;
size_t lzss_decode_scratch(size_t plain_size);
