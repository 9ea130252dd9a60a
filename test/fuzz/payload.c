// Compares each decoder with one that shares no code with it.
#include "test/fuzz/payload.h"

#include <snappy-c.h>
#include <stdlib.h>

#include "codecs/batch.h"
#include "codecs/filters/format.h"
#include "test/reference/reference.h"

fuzz_bytes payload_by_libsnappy(fuzz_bytes stream, size_t most) {
    const char *packed = (const char *)stream.bytes;
    size_t size;
    if (snappy_uncompressed_length(packed, stream.size, &size) != SNAPPY_OK || size > most)
        return (fuzz_bytes){0};
    void *plain = test_alloc(size);
    // libsnappy 1.1.9 takes a literal of 2^32 bytes for one of none, so it is not the only judge.
    bool is_valid = reference_decode_snappy_stream(stream.bytes, stream.size, plain, size) &&
                    snappy_uncompress(packed, stream.size, plain, &size) == SNAPPY_OK;
    return is_valid ? (fuzz_bytes){plain, size} : (fuzz_bytes){0};
}

// Returns the status that gcz must give. If that is STATUS_OK, it sets `*plain`.
static status second_opinion(codec_id id, fuzz_bytes payload, size_t plain_size,
                             const uint8_t **plain) {
    if (id == CODEC_RAW_SNAPPY) {
        fuzz_bytes decoded = payload_by_libsnappy(payload, plain_size);
        *plain = decoded.bytes;
        return decoded.size == plain_size ? STATUS_OK : STATUS_BAD_PAYLOAD;
    }
    uint8_t *decoded = test_alloc(plain_size);
    *plain = decoded;
    reference_verdict verdict = reference_decode_payload(codecs[id].number, payload.bytes,
                                                         payload.size, decoded, plain_size);
    return verdict.outcome == REFERENCE_VALID   ? STATUS_OK
           : verdict.outcome == REFERENCE_NEWER ? STATUS_NEWER
                                                : STATUS_BAD_PAYLOAD;
}

// It keeps what earlier inputs left in it, as a worker's does.
static void *decode_scratch(void) {
    static void *scratch;
    if (!scratch) {
        size_t size = 0;
        FOR_EACH_CODEC (id) {
            size = MAX(size, codec_decode_scratch(id, BLOCK_SIZE_MAX));
        }
        scratch = aligned_alloc(64, size);
    }
    CHECK(scratch);
    return scratch;
}

const uint8_t *payload_decode(codec_id id, fuzz_bytes payload, size_t plain_size) {
    uint8_t *plain = test_alloc(plain_size);
    status result = codec_decode(id, fuzz_with_slack(payload.bytes, payload.size), payload.size,
                                 plain, plain_size, 0, decode_scratch());
    // The other codecs are decoded by other projects' libraries, which need no second opinion.
    if (codecs[id].in_gcz || id == CODEC_RAW_SNAPPY) {
        const uint8_t *expected;
        CHECK_EQUAL(result, second_opinion(id, payload, plain_size, &expected));
        if (result == STATUS_OK)
            CHECK_BYTES(plain, expected, plain_size);
    }
    return result == STATUS_OK ? plain : NULL;
}

// No mutation would get past the CRC in a filter's header by itself.
static fuzz_bytes with_header_sealed(fuzz_bytes payload) {
    uint8_t *copy = fuzz_with_slack(payload.bytes, payload.size);
    store32(copy + FILTER_HEADER_SIZE - 4, crc32c(0, copy, FILTER_HEADER_SIZE - 4));
    return (fuzz_bytes){copy, payload.size};
}

// The input is a tier, the plain size less one in three bytes, and the payload.
void fuzz_decoder(fuzz_bytes input, unsigned variant) {
    fuzz_take_tier(&input);
    size_t plain_size = 1 + fuzz_take(&input, 3) % KIB(256);
    if (variant == CODEC_FILTERED2 && input.size > FILTER_HEADER_SIZE)
        input = with_header_sealed(input);
    // An archive's reader rejects any other size before it decodes.
    if (input.size > 0 && input.size < plain_size)
        payload_decode((codec_id)variant, input, plain_size);
}
