// Checks the layout of a block of fl or pafl, and decodes its vectors.
#include "codecs/bitpack/bitpack.h"
#include "codecs/bitpack/loops.h"

typedef struct {
    const bitpack_loops *loops;
    const uint8_t *packed;
    const uint8_t *words, *outliers; // of the next vector
    uint32_t value_size, vector_count;
} block_reader;

static const uint8_t *descriptor_of(const block_reader *reader, uint32_t index) {
    return reader->packed + bitpack_descriptor_at(index, reader->value_size);
}

// Checks the header, the descriptors and the payload's size. Only outliers' positions remain.
static bool open_block(block_reader *reader, const uint8_t *packed, size_t packed_size,
                       size_t plain_size, bool patched) {
    if (packed_size < BITPACK_HEADER_SIZE || !is_value_size(packed[0]))
        return false;
    *reader = (block_reader){
        .loops = bitpack_best_loops(),
        .packed = packed,
        .value_size = packed[0],
        .vector_count = bitpack_vector_count((uint32_t)plain_size, packed[0]),
    };
    size_t words_at = bitpack_words_at(reader->vector_count, reader->value_size);
    size_t words_end = words_at, outliers_size = 0;
    if (words_at > packed_size)
        return false;
    for (uint32_t index = 0; index < reader->vector_count; index++) {
        bitpack_shape shape = bitpack_unpack_shape(load32(descriptor_of(reader, index)));
        if (!bitpack_shape_is_valid(shape, reader->value_size, patched))
            return false;
        words_end += (size_t)shape.width * BITPACK_BYTES_PER_BIT;
        outliers_size += bitpack_outliers_size(shape.outlier_count, shape.outlier_width);
    }
    if (words_end + outliers_size != packed_size)
        return false;
    reader->words = packed + words_at;
    reader->outliers = packed + words_end;
    return true;
}

// These loads read past a narrow value, but restore() ignores the extra bytes.
static bitpack_descriptor read_descriptor(const block_reader *reader, uint32_t index) {
    const uint8_t *descriptor = descriptor_of(reader, index);
    return (bitpack_descriptor){
        .shape = bitpack_unpack_shape(load32(descriptor)),
        .size = reader->value_size,
        .origin = load64(descriptor + BITPACK_SHAPE_SIZE),
        .base = load64(descriptor + BITPACK_SHAPE_SIZE + reader->value_size),
        .step = load64(reader->packed + BITPACK_STEP_AT),
    };
}

static void take_words(block_reader *reader, bitpack_shape shape, bitpack_residuals *residuals) {
    uint32_t low_width = MIN(shape.width, 32);
    reader->loops->unpack(reader->words, low_width, residuals->low);
    if (bitpack_is_wide(shape))
        reader->loops->unpack(reader->words + (size_t)low_width * BITPACK_BYTES_PER_BIT,
                              shape.width - low_width, residuals->high);
    reader->words += (size_t)shape.width * BITPACK_BYTES_PER_BIT;
}

static bool take_outliers(block_reader *reader, bitpack_shape shape, uint32_t count,
                          bitpack_residuals *residuals) {
    const uint8_t *outliers = reader->outliers;
    reader->outliers += bitpack_outliers_size(shape.outlier_count, shape.outlier_width);
    if (reader->loops->patch && bitpack_suits_patch_loop(shape))
        return reader->loops->patch(outliers, shape, count, residuals->low);
    return bitpack_patch(outliers, shape, count, residuals);
}

static bool decode_vector(block_reader *reader, uint32_t index, uint32_t count, uint8_t *values) {
    bitpack_descriptor fields = read_descriptor(reader, index);
    bitpack_residuals residuals;
    take_words(reader, fields.shape, &residuals);
    if (fields.shape.outlier_count > 0 && !take_outliers(reader, fields.shape, count, &residuals))
        return false;
    if (count == BITPACK_VECTOR) {
        reader->loops->restore(&residuals, &fields, values);
    } else {
        bitpack_numbers whole;
        reader->loops->restore(&residuals, &fields, whole.bytes);
        memcpy(values, whole.bytes, (size_t)count * fields.size);
    }
    return true;
}

static status decode(const uint8_t *packed, size_t packed_size, uint8_t *plain, size_t plain_size,
                     bool patched) {
    block_reader reader;
    if (!open_block(&reader, packed, packed_size, plain_size, patched))
        return STATUS_BAD_PAYLOAD;
    size_t size = reader.value_size, value_count = plain_size / size;
    for (uint32_t index = 0; index < reader.vector_count; index++) {
        size_t first = (size_t)index * BITPACK_VECTOR;
        uint32_t count = (uint32_t)MIN(value_count - first, BITPACK_VECTOR);
        if (!decode_vector(&reader, index, count, plain + first * size))
            return STATUS_BAD_PAYLOAD;
    }
    memcpy(plain + value_count * size, packed + BITPACK_TAIL_AT, plain_size % size);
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
