// Lays out a block of fl or pafl from its vectors' plans.
#include "codecs/bitpack/bitpack.h"
#include "codecs/bitpack/choice.h"
#include "codecs/bitpack/encoder.h"
#include "codecs/bitpack/outliers.h"

// Encoding stops before the outliers outgrow the block.
size_t bitpack_encode_scratch(size_t plain_size, const encode_params *params) {
    (void)params;
    return sizeof(bitpack_encoder) + plain_size + sizeof(uint64_t);
}

static void start_block(bitpack_encoder *encoder, const uint8_t *plain, size_t plain_size,
                        const encode_params *params) {
    encoder->kernels = bitpack_best_kernels();
    encoder->plain = plain;
    encoder->plain_size = (uint32_t)plain_size;
    encoder->patched = params->codec == CODEC_PAFL;
    encoder->delta = params->delta;
    encoder->value_size =
        params->value_size ? params->value_size : bitpack_find_value_size(encoder);
    encoder->step = bitpack_find_step(encoder);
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
    encoder->kernels->split(&plan->series, residuals);
    if (plan->shape.mode != BITPACK_FRAME)
        residuals->low[0] = residuals->high[0] = 0;
    for (size_t i = plan->count; i < BITPACK_VECTOR; i++)
        residuals->low[i] = residuals->high[i] = 0;
}

static void put_words(const bitpack_encoder *encoder, uint32_t width, uint8_t *words) {
    encoder->kernels->pack(encoder->residuals.low, MIN(width, 32), words);
    if (width > 32)
        encoder->kernels->pack(encoder->residuals.high, width - 32,
                               words + sizeof encoder->residuals.low);
}

static void put_outliers(const bitpack_encoder *encoder, bitpack_shape shape, uint8_t *outliers) {
    uint8_t map[BITPACK_VECTOR / 8];
    encoder->kernels->map_longer(&encoder->lengths[shape.mode], shape.width, map);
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
