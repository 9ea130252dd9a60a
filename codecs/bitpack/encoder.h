// The state of the CPU's encoder for fl and pafl, and the plan that it makes for each vector.
#pragma once

#include "codecs/bitpack/loops.h"

typedef struct {
    const bitpack_loops *loops;
    const uint8_t *plain;
    uint32_t plain_size, value_size;
    bool patched; // the codec is pafl
    delta_choice delta;
    uint64_t step;
    // The step is an odd number << step_shift, and this is that number's inverse.
    uint64_t step_inverse;
    uint32_t step_shift;
    // The best zigzag width of the vector before. It speeds the next search up, but never alters
    // it.
    uint32_t zigzag_width;

    bitpack_lengths lengths[BITPACK_MODES];
    bitpack_residuals residuals;
    bitpack_numbers differences, quotients, copied;
    uint8_t outliers[]; // they wait here until the end of the words is known
} bitpack_encoder;

// A plan points into the encoder, so it is valid only until the next one is made. If it has
// outliers, `lengths[shape.mode]` in the encoder holds the bit lengths of its residuals.
typedef struct {
    bitpack_shape shape;
    uint32_t cost;
    uint64_t origin, base;
    bitpack_series series; // its residuals, except those that choice.h defines as 0
    uint32_t count;        // of the vector's values
} bitpack_plan;

bitpack_plan bitpack_plan_vector(bitpack_encoder *encoder, uint32_t index);
