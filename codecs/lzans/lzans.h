// lzans's row in the table of codecs.
#pragma once

#include "codecs/codec.h"

block_encoder lzans_encode;
size_t lzans_encode_scratch(size_t plain_size, const encode_params *params);
block_decoder lzans_decode;
size_t lzans_decode_scratch(size_t plain_size);
