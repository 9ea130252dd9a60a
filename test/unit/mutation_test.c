// Seeded damage to filtered blocks, to snappy's, to a mix of all codecs, and to foreign payloads.
#include "lib/formats/formats.h"
#include "test/unit/bitpack_writer.h"
#include "test/unit/forced_filter.h"
#include "test/unit/lzss_payloads.h"
#include "test/unit/mutations.h"
#include "test/unit/snappy_streams.h"

TEST_ON_ENGINES(filters_agree_with_the_reference_on_mutated_payloads) {
    prng random = {1};
    test_block originals[4 * 4 * 4]; // each inner codec with each value size and flag
    for (uint32_t i = 0; i < COUNT_OF(originals); i++) {
        filter how = {.inner = inner_codec(i), .value_size = 1U << i / 4 % 4, .flags = i / 16};
        how.flags |= i % 3 == 0 ? FILTER_BIG_ENDIAN : 0;
        how.columns = (uint32_t)prng_skewed(&random, 20);
        how.prefix = (uint32_t)prng_below(&random, 20);
        if (how.flags & FILTER_PLANES)
            how.raw_planes = (uint32_t)prng_below(&random, how.value_size / 2 + 1);
        size_t size = 4000 + prng_skewed(&random, i % 7 ? 8000 : 80000);
        originals[i] = make_filtered_block(&random, how, (uint32_t)size);
    }
    check_mutations(on, &random, originals, COUNT_OF(originals));
}

TEST_ON_ENGINES(snappy_agrees_with_the_reference_on_mutated_payloads) {
    prng random = {2};
    test_block originals[40];
    for (size_t i = 0; i < COUNT_OF(originals); i++) {
        size_t size = (i % 8 ? 3000 : SNAPPY_PIECE) + prng_skewed(&random, 8000);
        originals[i] = libsnappy_encode_block(i % 2 ? SAMPLE_TEXT : SAMPLE_PERIODS, &random, size);
    }
    check_mutations(on, &random, originals, COUNT_OF(originals));
}

// One launch that reaches every decoder, and is small enough for compute-sanitizer's racecheck.
TEST_ON_ENGINES(few_of_each_codec_agree_with_the_reference_on_mutated_payloads) {
    prng random = {4};
    block_writer *writer = writer_open(&random);
    test_block originals[4 * 5], *next = originals;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t size = i ? 5000 + i : 70000, value_size = 1U << i;
        filter how = {.inner = inner_codec(i), .value_size = value_size, .prefix = i};
        how.columns = 1 + i;
        how.flags = i;
        *next++ = libsnappy_encode_block(i % 2 ? SAMPLE_TEXT : SAMPLE_PERIODS, &random, size);
        *next++ = generate_block(writer, size);
        *next++ = generate_bitpack_block(&random, CODEC_FL, value_size, size);
        *next++ = generate_bitpack_block(&random, CODEC_PAFL, value_size, size);
        *next++ = make_filtered_block(&random, how, size);
    }
    check_mutations(on, &random, originals, COUNT_OF(originals));
}

TEST(raw_snappy_and_deflate_stay_inside_their_blocks_on_mutants) {
    prng random = {3};
    test_block mutants[1000];
    for (format_id id = FORMAT_GZIP; id <= FORMAT_SZ; id++) {
        test_block plain = {.label = formats[id].name, .plain_size = 3000};
        plain.plain = sample_make(SAMPLE_PERIODS, &random, plain.plain_size);
        task what =
            format_encoding_task(id, SEEKABLE_DEFAULT, (task){.params.level = LEVEL_DEFAULT});
        const test_block *original = engine_encode_task(engine_cpu(), what, &plain, 1);
        for (size_t i = 0; i < COUNT_OF(mutants); i++)
            mutants[i] = mutate_payload(&random, *original);
        for (const engine *const *tier = engine_cpu_tiers(); *tier; tier++)
            check_writes_stay_inside(*tier, mutants, COUNT_OF(mutants));
    }
}
