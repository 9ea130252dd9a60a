// Chooses a block's filter on the CPU, by the steps of codecs/filters/choice.h.
#pragma once

#include "codecs/filters/choice.h"

// Step 1. The shape has no columns if the block is not to be filtered.
filter choose_shape(const uint8_t *plain, uint32_t plain_size, const encode_params *params);

// Steps 1 to 4, but for the raw planes. Returns false if the block is not to be filtered.
bool choose_filter(const uint8_t *plain, uint32_t plain_size, const encode_params *params,
                   void *scratch, filter *chosen);
size_t choose_filter_scratch(size_t plain_size, const encode_params *params);
