// Compares each decoder with one that shares no code with it.
#include "test/fuzz/payload.h"

#include <snappy-c.h>
#include <stdlib.h>

#include "codecs/batch.h"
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

static const uint8_t *second_opinion(codec_id id, fuzz_bytes payload, size_t plain_size) {
    if (id == CODEC_RAW_SNAPPY) {
        fuzz_bytes plain = payload_by_libsnappy(payload, plain_size);
        return plain.size == plain_size ? plain.bytes : NULL;
    }
    uint8_t *plain = test_alloc(plain_size);
    reference_verdict verdict =
        reference_decode_payload(codecs[id].number, payload.bytes, payload.size, plain, plain_size);
    return verdict.outcome == REFERENCE_VALID ? plain : NULL;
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
        const uint8_t *expected = second_opinion(id, payload, plain_size);
        CHECK_EQUAL(result, expected ? STATUS_OK : STATUS_BAD_PAYLOAD);
        if (expected)
            CHECK_BYTES(plain, expected, plain_size);
    }
    return result == STATUS_OK ? plain : NULL;
}

// The input is a tier, the plain size less one in three bytes, and the payload.
void fuzz_decoder(fuzz_bytes input, unsigned variant) {
    fuzz_take_tier(&input);
    size_t plain_size = 1 + fuzz_take(&input, 3) % KIB(256);
    // An archive's reader rejects any other size before it decodes.
    if (input.size > 0 && input.size < plain_size)
        payload_decode((codec_id)variant, input, plain_size);
}
