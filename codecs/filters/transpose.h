// Turns plain bytes into filtered bytes and back, on the CPU. Both are `plain_size` long.
#pragma once

#include "codecs/filters/format.h"

void filter_gather(const filter *how, const uint8_t *plain, uint32_t plain_size, uint8_t *filtered);

// The filtered bytes come in two parts: the first filter_coded_size(), and the others.
void filter_scatter(const filter *how, const uint8_t *coded, const uint8_t *raw, uint8_t *plain,
                    uint32_t plain_size);
