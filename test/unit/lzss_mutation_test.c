// Every decoder agrees with the reference on seeded damage: on the verdict, and on the bytes.
#include "test/unit/lzss_payloads.h"
#include "test/unit/mutations.h"

enum {
    ORIGINALS = 60,
};

TEST_ON_ENGINES(lzss_agrees_with_the_reference_on_mutated_payloads) {
    prng random = {1};
    block_writer *writer = writer_open(&random);
    test_block originals[ORIGINALS];
    for (size_t i = 0; i < ORIGINALS; i++)
        originals[i] = generate_block(writer, (i % 6 ? 200 : 20000) + prng_skewed(&random, 30000));
    check_mutations(on, &random, originals, ORIGINALS);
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
    check_mutations(on, &random, originals, ORIGINALS);
}
