// The stages of the CPU's encoder: a sample settles the block's header, and each vector gets a
// plan.
#pragma once

#include "codecs/bitpack/kernels.h"
#include "codecs/codec.h"

typedef struct {
    const bitpack_kernels *kernels;
    const uint8_t *plain;
    uint32_t plain_size, value_size;
    bool patched;
    delta_choice delta;
    uint64_t step;
    // The step is an odd number << step_shift, and this is that number's inverse.
    uint64_t step_inverse;
    uint32_t step_shift;
    // That of the vector before. It only shortens a search.
    uint32_t zigzag_width;

    bitpack_lengths lengths[BITPACK_MODES];
    bitpack_residuals residuals;
    bitpack_numbers differences, quotients, copied;
    uint8_t outliers[]; // they wait here until the end of the words is known
} bitpack_encoder;

// It points into the encoder, and lasts until the next is made. If it has outliers, its residuals'
// lengths are those of its mode in the encoder.
typedef struct {
    bitpack_shape shape;
    uint32_t cost;
    uint64_t origin, base;
    bitpack_series series; // its residuals, but for those that are 0 by definition
    uint32_t count;        // of the vector's values
} bitpack_plan;

uint32_t bitpack_find_value_size(bitpack_encoder *encoder);
uint64_t bitpack_find_step(const bitpack_encoder *encoder);
bitpack_plan bitpack_plan_vector(bitpack_encoder *encoder, uint32_t index);
