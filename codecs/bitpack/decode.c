// Decodes fl and pafl.
#include "codecs/bitpack/bitpack.h"
#include "codecs/bitpack/format.h"

static uint64_t field_at(const uint8_t *bytes, size_t at, uint32_t width) {
    uint64_t value = 0;
    for (uint32_t bit = 0; bit < width; bit++, at++)
        value |= (uint64_t)(bytes[at / 8] >> at % 8 & 1) << bit;
    return value;
}

static uint64_t lane_field(const uint8_t *words, size_t i, size_t width) {
    if (width == 0)
        return 0;
    size_t at = i / BITPACK_LANES * width;
    const uint8_t *word = words + 4 * (at / 32 * BITPACK_LANES + i % BITPACK_LANES);
    uint64_t pair = load32(word);
    if (at % 32 + width > 32)
        pair |= (uint64_t)load32(word + BITPACK_BYTES_PER_BIT) << 32;
    return pair >> at % 32 & (((uint64_t)1 << width) - 1);
}

static bool patch(uint64_t *residuals, size_t count, bitpack_shape shape, const uint8_t *bytes) {
    size_t positions[BITPACK_VECTOR], found = 0;
    if (shape.outlier_count <= BITPACK_MAX_LISTED) {
        for (; found < shape.outlier_count; found++)
            positions[found] =
                field_at(bytes, found * BITPACK_POSITION_BITS, BITPACK_POSITION_BITS);
    } else {
        for (size_t i = 0; i < BITPACK_VECTOR; i++)
            if (field_at(bytes, i, 1))
                positions[found++] = i;
    }
    if (found != shape.outlier_count)
        return false;
    for (size_t i = 0; i < found; i++) {
        if (positions[i] >= count || (i > 0 && positions[i] <= positions[i - 1]))
            return false;
        size_t at = bitpack_position_bits(shape.outlier_count) + i * shape.outlier_width;
        residuals[positions[i]] |= field_at(bytes, at, shape.outlier_width) << shape.width;
    }
    return true;
}

static status decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                     bool patched) {
    if (packed_size < BITPACK_HEADER_SIZE || !bitpack_is_value_size(packed[0]))
        return STATUS_BAD_PAYLOAD;
    uint32_t size = packed[0], vectors = bitpack_vector_count((uint32_t)plain_size, size);
    size_t words_at = bitpack_words_at(vectors, size), outliers_at = words_at, outliers_size = 0;
    if (words_at > packed_size)
        return STATUS_BAD_PAYLOAD;
    for (uint32_t v = 0; v < vectors; v++) {
        bitpack_shape shape = bitpack_unpack_shape(load32(packed + bitpack_descriptor_at(v, size)));
        if (!bitpack_shape_is_sound(shape, size, patched))
            return STATUS_BAD_PAYLOAD;
        outliers_at += (size_t)shape.width * BITPACK_BYTES_PER_BIT;
        outliers_size += bitpack_outliers_size(shape.outlier_count, shape.outlier_width);
    }
    if (outliers_at + outliers_size != packed_size)
        return STATUS_BAD_PAYLOAD;
    size_t left = plain_size / size;
    for (uint32_t v = 0; v < vectors; v++) {
        const uint8_t *descriptor = packed + bitpack_descriptor_at(v, size);
        bitpack_shape shape = bitpack_unpack_shape(load32(descriptor));
        size_t count = MIN(left, BITPACK_VECTOR);
        uint64_t residuals[BITPACK_VECTOR] = {0};
        for (size_t i = 0; i < count; i++) {
            residuals[i] = lane_field(packed + words_at, i, MIN(shape.width, 32));
            if (shape.width > 32)
                residuals[i] |= lane_field(packed + words_at + KIB(4), i, shape.width - 32) << 32;
        }
        if (!patch(residuals, count, shape, packed + outliers_at))
            return STATUS_BAD_PAYLOAD;
        uint64_t origin = load64(descriptor + BITPACK_SHAPE_SIZE), value = origin;
        uint64_t base = load64(descriptor + BITPACK_SHAPE_SIZE + size);
        uint64_t step = shape.scaled ? load64(packed + BITPACK_STEP_AT) : 1;
        for (size_t i = 0; i < count; i++, plain += size) {
            uint64_t r = residuals[i];
            if (shape.mode == BITPACK_ZIGZAG)
                r = r >> 1 ^ -(r & 1);
            value = (shape.mode == BITPACK_FRAME ? origin : value) + base + r * step;
            memcpy(plain, &value, size);
        }
        left -= count;
        words_at += (size_t)shape.width * BITPACK_BYTES_PER_BIT;
        outliers_at += bitpack_outliers_size(shape.outlier_count, shape.outlier_width);
    }
    memcpy(plain, packed + BITPACK_TAIL_AT, plain_size % size);
    return STATUS_OK;
}

status fl_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                 void *scratch) {
    (void)scratch;
    return decode(packed, packed_size, plain, plain_size, false);
}

status pafl_decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                   void *scratch) {
    (void)scratch;
    return decode(packed, packed_size, plain, plain_size, true);
}
