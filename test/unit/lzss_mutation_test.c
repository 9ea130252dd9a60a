// Every decoder agrees with the reference on seeded damage: on the verdict, and on the bytes.
#include <stdio.h>
#include <string.h>

#include "test/unit/lzss_payloads.h"
#include "util/bytes.h"

enum {
    ORIGINALS = 60,
    COPIES = 25, // of each original; every fifth is left whole, as a neighbour
    LABEL_SIZE = 120,
};

// The directory and the first code table are small, and hold most of the rules.
static size_t choose_place(prng *random, size_t size) {
    switch (prng_below(random, 4)) {
    case 0:
        return prng_below(random, MIN(size, 100));
    case 1:
        return size - prng_skewed(random, size);
    default:
        return prng_below(random, size);
    }
}

// Returns the new size. There is room for one more byte.
static size_t mutate_bytes(prng *random, uint8_t *bytes, size_t size, size_t at) {
    size_t length = prng_skewed(random, MIN(size - at, 40));
    switch (prng_below(random, 10)) {
    case 0:
        bytes[at] = (uint8_t)prng_next(random);
        return size;
    case 1:
        bytes[at]++;
        return size;
    case 2:
        bytes[at]--;
        return size;
    case 3:
        memset(bytes + at, prng_below(random, 2) ? 0xFF : 0, length);
        return size;
    case 4:
        memmove(bytes + at, bytes + prng_below(random, size - length + 1), length);
        return size;
    case 5:
        if (prng_below(random, 2))
            return MAX(at, 1);
        memmove(bytes + at + 1, bytes + at, size - at);
        return size + 1;
    case 6: // keeps a sum of two-byte sizes, so that the check of the total does not catch it
        if (at + 4 <= size)
            store32(bytes + at, load32(bytes + at) + 0xFFFF);
        return size;
    default:
        bytes[at] ^= (uint8_t)(1 << prng_below(random, 8));
        return size;
    }
}

static test_block mutate(prng *random, test_block block) {
    uint8_t *packed = memcpy(test_alloc(block.packed_size + 1), block.packed, block.packed_size);
    size_t at = choose_place(random, block.packed_size);
    size_t size = mutate_bytes(random, packed, block.packed_size, at);
    block.packed = packed;
    block.packed_size = MIN(size, block.plain_size - 1);
    const char *reason = judge_by_reference(&block);
    char *label = test_alloc(LABEL_SIZE);
    snprintf(label, LABEL_SIZE, "%s, changed at %zu: %s", block.label, at, reason);
    block.label = label;
    return block;
}

static void check_mutations(const engine *on, prng *random, const test_block *originals) {
    const size_t count = (size_t)ORIGINALS * COPIES;
    test_block *blocks = test_alloc(count * sizeof *blocks);
    size_t corrupt = 0;
    for (size_t i = 0; i < count; i++) {
        blocks[i] = i % 5 == 0 ? originals[i / COPIES] : mutate(random, originals[i / COPIES]);
        corrupt += blocks[i].result != STATUS_OK;
    }
    CHECK(corrupt > count / 4 && corrupt < count * 3 / 4); // both verdicts are well tried
    engine_check_decode(on, blocks, count);
}

TEST_ON_ENGINES(lzss_agrees_with_the_reference_on_mutated_payloads) {
    prng random = {1};
    block_writer *writer = writer_open(&random);
    test_block originals[ORIGINALS];
    for (size_t i = 0; i < ORIGINALS; i++)
        originals[i] = generate_block(writer, (i % 6 ? 200 : 20000) + prng_skewed(&random, 30000));
    check_mutations(on, &random, originals);
}

TEST_ON_ENGINES(lzss_agrees_with_the_reference_on_mutated_output) {
    static const sample_kind kinds[] = {SAMPLE_TEXT, SAMPLE_PERIODS, SAMPLE_TEXT};
    prng random = {2};
    test_block samples[ORIGINALS];
    for (size_t i = 0; i < ORIGINALS; i++) {
        sample_kind kind = kinds[i % COUNT_OF(kinds)];
        size_t size = 1500 + prng_skewed(&random, 40000);
        samples[i] = (test_block){.label = sample_name(kind),
                                  .plain = sample_make(kind, &random, size),
                                  .plain_size = size};
    }
    const encode_params params = {.codec = CODEC_LZSS, .level = LEVEL_DEFAULT};
    const test_block *originals = engine_encode(engine_cpu(), params, samples, ORIGINALS);
    for (size_t i = 0; i < ORIGINALS; i++)
        CHECK_EQUAL(originals[i].codec, CODEC_LZSS);
    check_mutations(on, &random, originals);
}
