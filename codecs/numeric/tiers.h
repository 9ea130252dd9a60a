// The code for one page, which the CPU has once for each tier.
#pragma once

#include "codecs/numeric/decoder.h"
#include "codecs/numeric/encoder.h"

// These are encode_page() and decode_page().
typedef struct {
    uint32_t (*encode)(const page_encoder *self, const uint8_t *plain, uint32_t page,
                       uint8_t *packed);
    status (*decode)(const uint8_t *packed, uint32_t packed_size, const column_layout *layout,
                     uint32_t count, uint8_t *values, decoder_tables *tables,
                     decoder_buffers *buffers);
} page_coder;

extern const page_coder numeric_portable, numeric_avx2, numeric_avx512;
