// The functions of fl and pafl, for the table of codecs. One encoder serves both.
#pragma once

#include "codecs/codec.h"

block_encoder bitpack_encode;
size_t bitpack_encode_scratch(size_t plain_size, const encode_params *params);
block_decoder fl_decode, pafl_decode;
