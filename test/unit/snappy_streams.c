// A generator of valid Snappy streams, and libsnappy behind the block's table of sizes.
#include "test/unit/snappy_streams.h"

#include <snappy-c.h>

#include "util/bytes.h"
#include "util/crc32c.h"

enum {
    LONGEST_HEADER = 5, // a tag and four bytes
};

static size_t bytes_in(size_t number) {
    size_t bytes = 1;
    while (number >>= 8)
        bytes++;
    return bytes;
}

static uint8_t *put_header(uint8_t *out, snappy_element kind, size_t tag_bits, size_t number,
                           size_t bytes) {
    *out++ = (uint8_t)(kind | tag_bits << 2);
    memcpy(out, &number, bytes);
    return out + bytes;
}

static uint8_t *put_preamble(prng *random, uint8_t *out, size_t size) {
    size_t least_bytes = prng_between(random, 1, SNAPPY_MAX_PREAMBLE);
    for (size_t bytes = 1; size >= 0x80 || bytes < least_bytes; bytes++, size >>= 7)
        *out++ = (uint8_t)(size | 0x80);
    *out++ = (uint8_t)size;
    return out;
}

static uint8_t *put_literal(prng *random, uint8_t *out, const uint8_t *bytes, size_t length,
                            bool shortest) {
    size_t extra = length <= SNAPPY_MAX_SHORT_LITERAL ? 0 : bytes_in(length - 1);
    if (!shortest)
        extra = prng_between(random, extra, 4);
    out = put_header(out, SNAPPY_LITERAL, (extra ? SNAPPY_MAX_SHORT_LITERAL + extra : length) - 1,
                     length - 1, extra);
    memcpy(out, bytes, length);
    return out + length;
}

static uint8_t *put_copy(prng *random, uint8_t *out, size_t offset, size_t length, bool shortest) {
    bool fits_short = length >= SNAPPY_MIN_MATCH && length <= SNAPPY_MAX_SHORT_COPY &&
                      offset < SNAPPY_SHORT_COPY_REACH;
    snappy_element kind = fits_short             ? SNAPPY_COPY_1
                          : offset <= UINT16_MAX ? SNAPPY_COPY_2
                                                 : SNAPPY_COPY_4;
    if (!shortest)
        kind = (snappy_element)prng_between(random, kind, SNAPPY_COPY_4);
    if (kind == SNAPPY_COPY_1)
        return put_header(out, kind, (length - SNAPPY_MIN_MATCH) | offset >> 8 << 3, offset, 1);
    return put_header(out, kind, length - 1, offset, kind == SNAPPY_COPY_2 ? 2 : 4);
}

size_t snappy_generated_bound(size_t plain_size) {
    return SNAPPY_MAX_PREAMBLE + plain_size * (LONGEST_HEADER + 1);
}

size_t snappy_generate_raw(prng *random, uint8_t *plain, size_t plain_size, uint8_t *packed) {
    // Each stream has its own mix, so that some are all near copies or all tiny elements.
    size_t longest_literal = prng_skewed(random, (size_t)2 * SNAPPY_PIECE);
    size_t longest_copy =
        prng_below(random, 2) ? SNAPPY_MAX_COPY : prng_skewed(random, SNAPPY_MAX_COPY);
    size_t reach = prng_below(random, 2) ? SIZE_MAX : prng_skewed(random, SNAPPY_PIECE);
    size_t literal_rarity = 1 + prng_skewed(random, 64), odd_form_rarity = prng_skewed(random, 256);

    uint8_t *out = put_preamble(random, packed, plain_size);
    for (size_t at = 0, length; at < plain_size; at += length) {
        bool shortest = prng_below(random, odd_form_rarity) != 0;
        if (at == 0 || prng_below(random, literal_rarity) == 0) {
            length = prng_skewed(random, MIN(longest_literal, plain_size - at));
            sample_fill(SAMPLE_RANDOM, random, plain + at, length);
            out = put_literal(random, out, plain + at, length, shortest);
        } else {
            size_t farthest = MIN(reach, at);
            size_t offset = prng_below(random, 16) ? prng_skewed(random, farthest) : farthest;
            length = prng_between(random, 1, MIN(longest_copy, plain_size - at));
            for (size_t i = at; i < at + length; i++)
                plain[i] = plain[i - offset];
            out = put_copy(random, out, offset, length, shortest);
        }
    }
    return (size_t)(out - packed);
}

static test_block snappy_block(const char *label, const uint8_t *plain, size_t plain_size,
                               const uint8_t *packed, size_t packed_size) {
    return (test_block){
        .label = label,
        .plain = plain,
        .plain_size = plain_size,
        .packed = packed,
        .packed_size = packed_size,
        .crc = plain ? crc32c(0, plain, plain_size) : 0,
        .codec = CODEC_SNAPPY,
        .result = plain ? STATUS_OK : STATUS_BAD_PAYLOAD,
    };
}

typedef size_t piece_maker(prng *random, uint8_t *plain, size_t plain_size, uint8_t *packed);

static test_block make_block(const char *label, piece_maker *make_piece, prng *random,
                             uint8_t *plain, size_t plain_size) {
    size_t count = snappy_piece_count((uint32_t)plain_size), used = count * SNAPPY_SIZE_BYTES;
    size_t piece_room =
        snappy_generated_bound(MIN(plain_size, SNAPPY_PIECE)) + snappy_max_compressed_length(0);
    uint8_t *packed = test_alloc(used + count * piece_room);
    for (size_t i = 0; i < count; i++) {
        size_t at = i * SNAPPY_PIECE;
        size_t size =
            make_piece(random, plain + at, MIN(plain_size - at, SNAPPY_PIECE), packed + used);
        store32(packed + i * SNAPPY_SIZE_BYTES, (uint32_t)size);
        used += size;
    }
    return snappy_block(label, plain, plain_size, packed, used);
}

test_block snappy_generate_block(prng *random, size_t plain_size) {
    return make_block("generated", snappy_generate_raw, random, test_alloc(plain_size), plain_size);
}

static size_t libsnappy_encode_piece(prng *random, uint8_t *plain, size_t plain_size,
                                     uint8_t *packed) {
    (void)random;
    size_t size = snappy_max_compressed_length(plain_size);
    CHECK_EQUAL(snappy_compress((const char *)plain, plain_size, (char *)packed, &size), SNAPPY_OK);
    return size;
}

test_block libsnappy_encode_block(sample_kind kind, prng *random, size_t plain_size) {
    return make_block(sample_name(kind), libsnappy_encode_piece, random,
                      sample_make(kind, random, plain_size), plain_size);
}

test_block snappy_wrap_stream(const char *label, const void *stream, size_t stream_size,
                              const void *plain, size_t plain_size) {
    uint8_t *packed = test_alloc(SNAPPY_SIZE_BYTES + stream_size);
    store32(packed, (uint32_t)stream_size);
    memcpy(packed + SNAPPY_SIZE_BYTES, stream, stream_size);
    return snappy_block(label, plain, plain_size, packed, SNAPPY_SIZE_BYTES + stream_size);
}

uint8_t *libsnappy_decode_block(const test_block *block) {
    size_t count = snappy_piece_count((uint32_t)block->plain_size),
           used = count * SNAPPY_SIZE_BYTES;
    if (used > block->packed_size)
        return NULL;
    uint8_t *plain = test_alloc(block->plain_size);
    for (size_t i = 0; i < count; i++) {
        size_t size = load32(block->packed + i * SNAPPY_SIZE_BYTES), at = i * SNAPPY_PIECE;
        size_t wanted = MIN(block->plain_size - at, SNAPPY_PIECE), got = wanted;
        if (size > block->packed_size - used ||
            snappy_uncompress((const char *)block->packed + used, size, (char *)plain + at, &got) !=
                SNAPPY_OK ||
            got != wanted)
            return NULL;
        used += size;
    }
    return used == block->packed_size ? plain : NULL;
}
