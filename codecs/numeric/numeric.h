// The numeric codec on the CPU. codecs/numeric/format.h has its layout.
#pragma once

#include "codecs/codec.h"

block_encoder numeric_encode;
size_t numeric_encode_scratch(size_t plain_size, const encode_params *params);
block_decoder numeric_decode;
size_t numeric_decode_scratch(size_t plain_size);
