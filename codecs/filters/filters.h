// Filtered blocks on the CPU: their row in the table of codecs, and the encoder that chooses them.
#pragma once

#include "codecs/filters/format.h"

block_decoder filtered_decode;
size_t filtered_decode_scratch(size_t plain_size);

// Encodes as a codec does, with a filter if choice_is_wanted() and one pays. `*used` is the codec
// for the block's record.
size_t choosing_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                       const encode_params *params, void *scratch, codec_id *used);
size_t choosing_encode_scratch(size_t plain_size, const encode_params *params);
