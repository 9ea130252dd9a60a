// Finds a block's value size and step from its sample, as choice.h defines them.
#include "codecs/bitpack/choice.h"
#include "codecs/bitpack/encoder.h"

enum {
    SAMPLE_SIZE = BITPACK_SPANS * BITPACK_SPAN,
    UNCOUNTED_BYTES = 8, // at the start of each span
};

_Static_assert(SAMPLE_SIZE == sizeof(bitpack_numbers), "the sample is whole vectors of any size");

static const uint8_t *span_start(const bitpack_encoder *encoder, uint32_t span) {
    return encoder->plain + bitpack_span_at(encoder->plain_size, span);
}

static uint32_t total_length(const bitpack_lengths *lengths) {
    uint32_t total = 0;
    for (size_t i = 0; i < BITPACK_VECTOR; i++)
        total += lengths->of[i];
    return total;
}

// The spans lie end to end in `copied`, so that they can be measured like vectors.
static uint32_t sample_cost(bitpack_encoder *encoder, uint32_t size) {
    uint32_t cost = BITPACK_SPANS * (BITPACK_SPAN - UNCOUNTED_BYTES) / size;
    bitpack_lengths *lengths = &encoder->lengths[BITPACK_ZIGZAG];
    for (size_t at = 0; at < SAMPLE_SIZE; at += (size_t)BITPACK_VECTOR * size) {
        bitpack_series values = {.numbers = encoder->copied.bytes + at, .size = size};
        bitpack_series zigzags = {
            .numbers = encoder->differences.bytes, .size = size, .zigzag = true};
        bitpack_range unused[2];
        encoder->kernels->survey(&values, &encoder->differences, &unused[0], &unused[1]);
        encoder->kernels->measure(&zigzags, lengths);
        for (size_t first = 0; first < BITPACK_VECTOR; first += BITPACK_SPAN / size)
            memset(lengths->of + first, 0, UNCOUNTED_BYTES / size);
        cost += total_length(lengths);
    }
    return cost;
}

uint32_t bitpack_find_value_size(bitpack_encoder *encoder) {
    uint32_t best = sizeof(uint64_t), least_cost = UINT32_MAX;
    if (encoder->plain_size < BITPACK_SPAN)
        return best;
    for (uint32_t span = 0; span < BITPACK_SPANS; span++)
        memcpy(encoder->copied.bytes + (size_t)span * BITPACK_SPAN, span_start(encoder, span),
               BITPACK_SPAN);
    for (uint32_t size = best; size > 0; size /= 2) {
        uint32_t cost = sample_cost(encoder, size);
        if (cost < least_cost) {
            least_cost = cost;
            best = size;
        }
    }
    return best;
}

static uint64_t distance_from_previous(const uint8_t *values, size_t index, uint32_t size) {
    uint64_t value = (uint64_t)bitpack_number_at(values, index, size);
    int64_t change =
        bitpack_signed(value - (uint64_t)bitpack_number_at(values, index - 1, size), size);
    return change < 0 ? -(uint64_t)change : (uint64_t)change;
}

uint64_t bitpack_find_step(const bitpack_encoder *encoder) {
    if (encoder->plain_size < BITPACK_SPAN)
        return 1;
    uint64_t step = 0;
    for (uint32_t span = 0; span < BITPACK_SPANS && step != 1; span++) {
        const uint8_t *values = span_start(encoder, span);
        for (size_t i = 1; i <= BITPACK_STEP_SAMPLE; i++)
            step = bitpack_common_divisor(distance_from_previous(values, i, encoder->value_size),
                                          step);
    }
    return MAX(step, 1);
}
