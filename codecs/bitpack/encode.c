// Encodes a block of fl or pafl: samples it for the header, and writes each vector as planned.
#include "codecs/bitpack/bitpack.h"
#include "codecs/bitpack/choice.h"
#include "codecs/bitpack/encoder.h"
#include "codecs/bitpack/loops.h"

enum {
    SAMPLE_SIZE = BITPACK_SNIPPETS * BITPACK_SNIPPET,
    UNCOUNTED_BYTES = 8, // at the start of each snippet
};

_Static_assert(SAMPLE_SIZE == sizeof(bitpack_numbers), "the sample is whole vectors of any size");

static const uint8_t *snippet_start(const bitpack_encoder *encoder, uint32_t snippet) {
    return encoder->plain + bitpack_snippet_at(encoder->plain_size, snippet);
}

static uint32_t total_length(const bitpack_lengths *lengths) {
    uint32_t total = 0;
    for (size_t i = 0; i < BITPACK_VECTOR; i++)
        total += lengths->of[i];
    return total;
}

// The snippets have been copied end to end, so that the loops for vectors can measure them.
static uint32_t sample_cost(bitpack_encoder *encoder, uint32_t size) {
    uint32_t cost = BITPACK_SNIPPETS * (BITPACK_SNIPPET - UNCOUNTED_BYTES) / size;
    bitpack_lengths *lengths = &encoder->lengths[BITPACK_ZIGZAG];
    for (size_t at = 0; at < SAMPLE_SIZE; at += (size_t)BITPACK_VECTOR * size) {
        bitpack_series values = {.numbers = encoder->copied.bytes + at, .size = size};
        bitpack_series zigzags = {
            .numbers = encoder->differences.bytes, .size = size, .zigzag = true};
        bitpack_range unused[2];
        encoder->loops->differentiate(&values, &encoder->differences, &unused[0], &unused[1]);
        encoder->loops->measure(&zigzags, lengths);
        for (size_t first = 0; first < BITPACK_VECTOR; first += BITPACK_SNIPPET / size)
            memset(lengths->of + first, 0, UNCOUNTED_BYTES / size);
        cost += total_length(lengths);
    }
    return cost;
}

static uint32_t find_value_size(bitpack_encoder *encoder) {
    uint32_t best = sizeof(uint64_t), least_cost = UINT32_MAX;
    if (encoder->plain_size < BITPACK_SNIPPET)
        return best;
    for (uint32_t snippet = 0; snippet < BITPACK_SNIPPETS; snippet++)
        memcpy(encoder->copied.bytes + (size_t)snippet * BITPACK_SNIPPET,
               snippet_start(encoder, snippet), BITPACK_SNIPPET);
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

static uint64_t find_step(const bitpack_encoder *encoder) {
    if (encoder->plain_size < BITPACK_SNIPPET)
        return 1;
    uint64_t step = 0;
    for (uint32_t snippet = 0; snippet < BITPACK_SNIPPETS && step != 1; snippet++) {
        const uint8_t *values = snippet_start(encoder, snippet);
        for (size_t i = 1; i <= BITPACK_STEP_SAMPLE; i++)
            step = greatest_common_divisor(distance_from_previous(values, i, encoder->value_size),
                                           step);
    }
    return MAX(step, 1);
}

// The outliers need no more room than the block, because encoding gives up before that.
size_t bitpack_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)params;
    return sizeof(bitpack_encoder) + plain_size + sizeof(uint64_t);
}

static void start_block(bitpack_encoder *encoder, const uint8_t *plain, size_t plain_size,
                        const encode_params *params) {
    encoder->loops = bitpack_best_loops();
    encoder->plain = plain;
    encoder->plain_size = (uint32_t)plain_size;
    encoder->patched = params->codec == CODEC_PAFL;
    encoder->delta = params->delta;
    encoder->value_size = params->value_size ? params->value_size : find_value_size(encoder);
    encoder->step = find_step(encoder);
    encoder->step_shift = (uint32_t)__builtin_ctzll(encoder->step);
    encoder->step_inverse = bitpack_inverse(encoder->step >> encoder->step_shift);
    encoder->zigzag_width = 0;
}

static void put_header(const bitpack_encoder *encoder, uint8_t *packed) {
    size_t tail_size = encoder->plain_size % encoder->value_size;
    store64(packed, encoder->value_size);
    memcpy(packed + BITPACK_TAIL_AT, encoder->plain + encoder->plain_size - tail_size, tail_size);
    store64(packed + BITPACK_STEP_AT, encoder->step);
}

static void put_descriptor(const bitpack_plan *plan, size_t size, uint8_t *descriptor) {
    store32(descriptor, bitpack_pack_shape(plan->shape));
    memcpy(descriptor + BITPACK_SHAPE_SIZE, &plan->origin, size);
    memcpy(descriptor + BITPACK_SHAPE_SIZE + size, &plan->base, size);
}

static void make_residuals(bitpack_encoder *encoder, const bitpack_plan *plan) {
    bitpack_residuals *residuals = &encoder->residuals;
    encoder->loops->split(&plan->series, residuals);
    if (plan->shape.mode != BITPACK_FRAME)
        residuals->low[0] = residuals->high[0] = 0;
    for (size_t i = plan->count; i < BITPACK_VECTOR; i++)
        residuals->low[i] = residuals->high[i] = 0;
}

static void put_words(const bitpack_encoder *encoder, uint32_t width, uint8_t *words) {
    encoder->loops->pack(encoder->residuals.low, MIN(width, 32), words);
    if (width > 32)
        encoder->loops->pack(encoder->residuals.high, width - 32,
                             words + sizeof encoder->residuals.low);
}

static void put_outliers(const bitpack_encoder *encoder, bitpack_shape shape, uint8_t *outliers) {
    uint8_t map[BITPACK_VECTOR / 8];
    encoder->loops->map_longer(&encoder->lengths[shape.mode], shape.width, map);
    bitpack_put_outliers(&encoder->residuals, shape, map, outliers);
}

size_t bitpack_encode(const uint8_t *plain, size_t plain_size, uint8_t *packed,
                      const encode_params *params, void *scratch) {
    bitpack_encoder *encoder = scratch;
    start_block(encoder, plain, plain_size, params);
    put_header(encoder, packed);
    uint32_t size = encoder->value_size;
    uint32_t vector_count = bitpack_vector_count(encoder->plain_size, size);
    size_t descriptors_end = bitpack_descriptor_at(vector_count, size);
    size_t words_end = bitpack_words_at(vector_count, size), outliers_size = 0;
    memset(packed + descriptors_end, 0, words_end - descriptors_end);

    for (uint32_t index = 0; index < vector_count; index++) {
        bitpack_plan plan = bitpack_plan_vector(encoder, index);
        if (words_end + outliers_size + plan.cost >= plain_size)
            return plain_size;
        put_descriptor(&plan, size, packed + bitpack_descriptor_at(index, size));
        if (plan.cost == 0)
            continue;
        make_residuals(encoder, &plan);
        put_words(encoder, plan.shape.width, packed + words_end);
        if (plan.shape.outlier_count > 0)
            put_outliers(encoder, plan.shape, encoder->outliers + outliers_size);
        words_end += (size_t)plan.shape.width * BITPACK_BYTES_PER_BIT;
        outliers_size += bitpack_outliers_size(plan.shape.outlier_count, plan.shape.outlier_width);
    }
    memcpy(packed + words_end, encoder->outliers, outliers_size);
    return words_end + outliers_size;
}
