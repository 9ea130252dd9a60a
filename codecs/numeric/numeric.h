// The numeric codec on the CPU. codecs/numeric/format.h has its layout.
#pragma once

#include "codecs/codec.h"

block_encoder numeric_encode;
size_t numeric_encode_scratch(size_t plain_size, const encode_params *params);
block_decoder numeric_decode;
size_t numeric_decode_scratch(size_t plain_size);

// What the steps of a page show about its values. All zeros if they show nothing.
typedef struct {
    bool has_dictionary, has_decimals;
    uint32_t places; // of the decimals
    uint64_t factor; // that their differences have in common, or those of integers; 0 for none
} numeric_traits;

// Those of the first page of a payload from numeric_encode().
numeric_traits numeric_traits_of(const uint8_t *packed, size_t packed_size, size_t plain_size);
