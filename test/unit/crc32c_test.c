// Holds every tier of CRC-32C to published values and to the definition.
#include "util/crc32c.h"

#include "test/unit/engine.h"
#include "test/unit/samples.h"

static uint32_t extend_by_definition(uint32_t crc, uint8_t byte) {
    crc = ~crc ^ byte;
    for (int bit = 0; bit < 8; bit++)
        crc = (crc >> 1) ^ (crc & 1 ? CRC32C_POLYNOMIAL : 0);
    return ~crc;
}

// The CRC of each prefix, indexed by its length.
static uint32_t *prefix_crcs(const uint8_t *data, size_t size) {
    uint32_t *crcs = test_alloc((size + 1) * sizeof *crcs);
    for (size_t i = 0; i < size; i++)
        crcs[i + 1] = extend_by_definition(crcs[i], data[i]);
    return crcs;
}

static void check_every_tier(const uint8_t *data, const uint32_t *crcs, size_t from, size_t size) {
    for (int tier = CPU_AVX512; tier >= CPU_PORTABLE; tier--) {
        cpu_limit_tier((cpu_tier)tier);
        if (crc32c(crcs[from], data + from, size) != crcs[from + size])
            FAIL("tier %d is wrong for %zu bytes from %zu", tier, size, from);
    }
}

// The usual check value, and the examples of RFC 3720.
TEST(crc32c_gives_published_values) {
    uint8_t zeros[32] = {0}, ones[32], rising[32], falling[32];
    for (uint8_t i = 0; i < 32; i++) {
        ones[i] = 0xFF;
        rising[i] = falling[31 - i] = i;
    }
    for (const engine *const *on = engine_cpu_tiers(); *on; on++) {
        test_context("%s", (*on)->name);
        cpu_limit_tier((*on)->tier);
        CHECK_EQUAL(crc32c(0, "", 0), 0);
        CHECK_EQUAL(crc32c(0, "123456789", 9), 0xE3069283);
        CHECK_EQUAL(crc32c(0, zeros, 32), 0x8A9136AA);
        CHECK_EQUAL(crc32c(0, ones, 32), 0x62A8AB43);
        CHECK_EQUAL(crc32c(0, rising, 32), 0x46DD794E);
        CHECK_EQUAL(crc32c(0, falling, 32), 0x113FDB5C);
    }
}

TEST(crc32c_is_right_at_every_small_length_and_alignment) {
    enum {
        ALIGNMENTS = 64,
        LONGEST = 1100
    };
    const uint8_t *data = sample_make(SAMPLE_RANDOM, &(prng){1}, ALIGNMENTS + LONGEST);
    const uint32_t *crcs = prefix_crcs(data, ALIGNMENTS + LONGEST);
    for (size_t from = 0; from <= ALIGNMENTS; from++)
        for (size_t size = 0; size <= LONGEST; size++)
            check_every_tier(data, crcs, from, size);
}

TEST(crc32c_is_right_on_long_inputs) {
    enum {
        SIZE = 1 << 20,
        TWO_ROUNDS_OF_STRIPES = 6200
    };
    prng random = {2};
    const uint8_t *data = sample_make(SAMPLE_RANDOM, &random, SIZE);
    const uint32_t *crcs = prefix_crcs(data, SIZE);
    for (size_t size = 0; size <= TWO_ROUNDS_OF_STRIPES; size++)
        check_every_tier(data, crcs, SIZE - size, size);
    for (int round = 0; round < 100; round++) {
        size_t size = prng_skewed(&random, SIZE);
        check_every_tier(data, crcs, prng_between(&random, 0, SIZE - size), size);
    }
}
