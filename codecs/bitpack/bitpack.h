// The rows of fl and pafl in the table of codecs. One encoder serves both, by `params->codec`.
#pragma once

#include "codecs/codec.h"

size_t bitpack_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                      const encode_params *params, void *scratch);
size_t bitpack_encode_scratch(size_t plain_size, const encode_params *params);
status fl_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                 void *scratch);
status pafl_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                   void *scratch);
