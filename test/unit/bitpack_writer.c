// Turns vectors into a payload, and draws valid ones.
#include "test/unit/bitpack_writer.h"

#include <string.h>

#include "test/unit/lzss_payloads.h"
#include "util/bytes.h"

static size_t outliers_size(const written_vector *vector) {
    size_t count = vector->outlier_count;
    return DIVIDE_UP((count <= MOST_LISTED ? 10 * count : VECTOR) + count * vector->outlier_width,
                     8);
}

static size_t vector_size(const written_vector *vector) {
    return (size_t)vector->width * BYTES_FOR_A_BIT + outliers_size(vector);
}

static void set_bit(uint8_t *bytes, size_t at, bool bit) {
    bytes[at / 8] = (uint8_t)((bytes[at / 8] & ~(1U << at % 8)) | (unsigned)bit << at % 8);
}

static void write_positions(uint8_t *outliers, const written_vector *vector) {
    if (vector->outlier_count <= MOST_LISTED) {
        for (size_t bit = 0; bit < 10 * vector->position_count; bit++)
            set_bit(outliers, bit, vector->positions[bit / 10] >> bit % 10 & 1);
        return;
    }
    memset(outliers, 0, VECTOR / 8);
    for (size_t i = 0; i < vector->position_count; i++)
        set_bit(outliers, vector->positions[i], true);
}

// Now and then all zeros or all ones, which random bytes would never be.
static void fill(prng *random, uint8_t *bytes, size_t size) {
    size_t style = prng_below(random, 8);
    if (style < 2)
        memset(bytes, style == 0 ? 0 : 0xFF, size);
    else
        sample_fill(SAMPLE_RANDOM, random, bytes, size);
}

test_block join_vectors(prng *random, codec_id codec, unsigned value_size, size_t plain_size,
                        const written_vector *vectors) {
    size_t count = DIVIDE_UP(plain_size / value_size, VECTOR);
    size_t words_at = size_before_words(plain_size, value_size), size = words_at, words_size = 0;
    for (size_t i = 0; i < count; i++) {
        size += vector_size(&vectors[i]);
        words_size += (size_t)vectors[i].width * BYTES_FOR_A_BIT;
    }
    uint8_t *packed = test_alloc(size), *words = packed + words_at, *outliers = words + words_size;
    sample_fill(SAMPLE_RANDOM, random, packed, words_at);
    packed[0] = (uint8_t)value_size;
    fill(random, packed + 8, value_size);
    for (size_t i = 0; i < count; i++) {
        const written_vector *vector = &vectors[i];
        uint8_t *descriptor = packed + 16 + i * (4 + 2 * value_size);
        store32(descriptor, vector->width | vector->outlier_width << 8 |
                                vector->outlier_count << 16 | vector->scaled << 27 |
                                vector->mode << 28);
        fill(random, descriptor + 4 + value_size, value_size);
        fill(random, words, (size_t)vector->width * BYTES_FOR_A_BIT);
        fill(random, outliers, outliers_size(vector));
        write_positions(outliers, vector);
        words += (size_t)vector->width * BYTES_FOR_A_BIT;
        outliers += outliers_size(vector);
    }
    return (test_block){.label = make_label("%zu vectors of %u-byte values", count, value_size),
                        .codec = codec,
                        .packed = packed,
                        .packed_size = size,
                        .plain_size = plain_size};
}

// They are spread over the vector, or crowd into a stretch at either end.
static const uint16_t *draw_positions(prng *random, size_t count, size_t value_count) {
    size_t stretch = prng_below(random, 3) ? value_count : prng_between(random, count, value_count);
    size_t first = prng_below(random, 2) ? 0 : value_count - stretch;
    uint16_t *positions = test_alloc(count * sizeof *positions);
    for (size_t i = 0, found = 0; found < count; i++)
        if (prng_below(random, stretch - i) < count - found)
            positions[found++] = (uint16_t)(first + i);
    return positions;
}

written_vector generate_vector(prng *random, codec_id codec, unsigned value_size, unsigned width,
                               size_t value_count) {
    written_vector vector = {.width = width};
    vector.scaled = (unsigned)prng_below(random, 2);
    vector.mode = (unsigned)prng_below(random, 3);
    unsigned spare = 8 * value_size - width;
    if (codec == CODEC_FL || spare == 0 || prng_below(random, 4) == 0)
        return vector;
    size_t any = prng_skewed(random, VECTOR);
    const size_t counts[] = {any, any, any, any, 1, MOST_LISTED, MOST_LISTED + 1, VECTOR};
    size_t count = counts[prng_below(random, COUNT_OF(counts))];
    vector.position_count = MIN(count, value_count);
    vector.outlier_count = (unsigned)vector.position_count;
    vector.outlier_width = prng_below(random, 4) ? (unsigned)prng_between(random, 1, spare) : spare;
    vector.positions = draw_positions(random, vector.position_count, value_count);
    return vector;
}

test_block generate_bitpack_block(prng *random, codec_id codec, unsigned value_size,
                                  size_t plain_size) {
    size_t value_count = plain_size / value_size, count = DIVIDE_UP(value_count, VECTOR);
    size_t room = plain_size - 1 - size_before_words(plain_size, value_size);
    written_vector *vectors = test_alloc(count * sizeof *vectors);
    // From the end, so that the short vector gets its share of the room.
    for (size_t i = count; i-- > 0;) {
        size_t widest = MIN(8 * (size_t)value_size, room / BYTES_FOR_A_BIT);
        written_vector vector =
            generate_vector(random, codec, value_size, (unsigned)prng_between(random, 0, widest),
                            MIN(value_count - i * VECTOR, VECTOR));
        if (vector_size(&vector) <= room)
            vectors[i] = vector;
        room -= vector_size(&vectors[i]);
    }
    test_block block = join_vectors(random, codec, value_size, plain_size, vectors);
    test_context("generating %s", block.label);
    const char *reason = judge_by_reference(&block);
    if (block.result != STATUS_OK)
        FAIL("the reference says \"%s\"", reason);
    return block;
}
