// Checks that any input, encoded with any options, decodes to itself.
#include <stdlib.h>
#include <string.h>

#include "codecs/batch.h"
#include "codecs/choose/choose.h"
#include "test/fuzz/payload.h"

#define LONGEST_BLOCK KIB(160)

static encode_params take_params(fuzz_bytes *input) {
    encode_params encoders[1 + CODEC_COUNT] = {{.codec = CODEC_DEFAULT, .automatic = true}};
    size_t count = 1;
    FOR_EACH_CODEC (id) {
        if (codecs[id].encode)
            encoders[count++] = (encode_params){.codec = id};
    }
    encode_params params = encoders[fuzz_take(input, 1) % count];
    params.level = LEVEL_MIN + (int)(fuzz_take(input, 1) % LEVEL_MAX);
    uint32_t type = fuzz_take(input, 1), delta = fuzz_take(input, 1), columns = fuzz_take(input, 2);
    if (codecs[params.codec].in_gcz) {
        params.value_size = (1U << type % 5) / 2;
        params.delta = (delta_choice)(delta % (DELTA_OFF + 1));
        params.columns = columns % (FILTER_MAX_STRIDE / MAX(params.value_size, 1) + 1);
    }
    return params;
}

// A short input may stand for a long block: it is repeated, with a step added to one byte in eight.
static fuzz_bytes take_block(fuzz_bytes *input, size_t most) {
    uint32_t repeats = fuzz_take(input, 1), step = fuzz_take(input, 1);
    size_t size = MIN(input->size * (repeats < 200 ? 1 : repeats - 198), most);
    uint8_t *plain = test_alloc(size + CODEC_READ_SLACK);
    for (size_t at = 0, round = 0; at < size; at += input->size, round++) {
        size_t length = MIN(input->size, size - at);
        memcpy(plain + at, input->bytes, length);
        for (size_t i = 0; i < length; i += 8)
            plain[at + i] += (uint8_t)(round * step);
    }
    return (fuzz_bytes){plain, size};
}

// The result is empty if the block is to be stored.
static fuzz_bytes encode(fuzz_bytes plain, const encode_params *params, codec_id *used) {
    uint8_t *packed = test_alloc(plain.size + CODEC_WRITE_SLACK);
    void *scratch =
        aligned_alloc(64, ROUND_UP(choosing_encode_scratch(plain.size, params) + 1, 64));
    CHECK(scratch);
    size_t size = choosing_encode(plain.bytes, plain.size, packed, params, scratch, used);
    free(scratch);
    CHECK(size != CODEC_OUT_OF_MEMORY);
    bool is_stored = size >= plain.size && codecs[params->codec].in_gcz;
    return (fuzz_bytes){packed, is_stored ? 0 : size};
}

// The input is a tier, six bytes of options, two for the repeats, and the bytes to repeat.
void fuzz_round_trip(fuzz_bytes input, unsigned variant) {
    (void)variant;
    fuzz_take_tier(&input);
    encode_params params = take_params(&input);
    fuzz_bytes plain = take_block(&input, MIN(codecs[params.codec].encode_limit, LONGEST_BLOCK));
    if (plain.size == 0)
        return;
    codec_id used;
    fuzz_bytes packed = encode(plain, &params, &used);
    CHECK(packed.size <= plain.size + BLOCK_GROWTH_MAX);
    if (packed.size > 0) {
        const uint8_t *restored = payload_decode(used, packed, plain.size);
        CHECK(restored);
        CHECK_BYTES(restored, plain.bytes, plain.size);
    }
    // An archive must not depend on the machine that wrote it, nor on the bytes after a block.
    cpu_limit_tier(CPU_PORTABLE);
    memset((uint8_t *)plain.bytes + plain.size, 0xFF, CODEC_READ_SLACK);
    fuzz_bytes again = encode(plain, &params, &used);
    CHECK_EQUAL(again.size, packed.size);
    CHECK_BYTES(again.bytes, packed.bytes, packed.size);
}
