// Tests that every encoder with slow levels reports its progress, and gives up when told to.
#include "codecs/choose/choose.h"
#include "test/unit/harness.h"
#include "test/unit/samples.h"

enum {
    SIZE = 60000, // several segments, and few enough bytes for any codec
};

typedef struct {
    encode_monitor monitor;
    bool wants_result;
    size_t bytes;
} listener;

static bool listen(encode_monitor *monitor, size_t plain_size) {
    listener *self = (listener *)monitor;
    self->bytes += plain_size;
    return self->wants_result;
}

static size_t encode_for(listener *heard, codec_id id, bool automatic, const uint8_t *plain) {
    encode_params params = {.codec = id,
                            .level = LEVEL_FAST_MAX + 1,
                            .automatic = automatic,
                            .monitor = &heard->monitor};
    uint8_t *scratch = test_alloc(choosing_encode_scratch(SIZE, &params) + 64);
    codec_id used;
    return choosing_encode(plain, SIZE, test_alloc(SIZE + CODEC_WRITE_SLACK), &params,
                           scratch + -(uintptr_t)scratch % 64, &used);
}

TEST(monitor_hears_of_every_byte_and_can_end_the_search) {
    prng random = {19};
    const uint8_t *plain = sample_make(SAMPLE_TEXT, &random, SIZE + CODEC_READ_SLACK);
    FOR_EACH_CODEC (id) {
        if (!encoding_is_slow(&(encode_params){.codec = id, .level = LEVEL_MAX}))
            continue;
        test_context("%s", codecs[id].name);
        listener patient = {{listen}, .wants_result = true},
                 impatient = {{listen}, .wants_result = false};
        size_t whole_size = encode_for(&patient, id, false, plain);
        CHECK_EQUAL(patient.bytes, SIZE);
        CHECK(encode_for(&impatient, id, false, plain) > whole_size);
        CHECK(impatient.bytes < SIZE / 2);
    }
}

// Coding a large block as literals, or by further methods, would take seconds.
TEST(monitor_ends_the_entropy_coding_and_the_contest_too) {
    prng random = {19};
    const uint8_t *plain = sample_make(SAMPLE_TEXT, &random, SIZE + CODEC_READ_SLACK);
    listener impatient = {{listen}, .wants_result = false};
    CHECK_EQUAL(encode_for(&impatient, CODEC_LZANS, false, plain), SIZE);
    impatient.bytes = 0;
    CHECK_EQUAL(encode_for(&impatient, CODEC_LZSS, true, plain), SIZE);
    CHECK_EQUAL(impatient.bytes, 0);
}
