// Chooses a block's filter on the CPU, by the steps of codecs/filters/choice.h.
#pragma once

#include "codecs/filters/choice.h"

// Step 1. No shape has columns if the block is not to be filtered.
survey_shapes choose_shapes(const uint8_t *plain, uint32_t plain_size, const encode_params *params);

// Steps 1 to 3, but for the raw planes. The filter has no columns if the block is to have none.
filter choose_filter(const uint8_t *plain, uint32_t plain_size, const encode_params *params,
                     void *scratch);
size_t choose_filter_scratch(size_t plain_size);
