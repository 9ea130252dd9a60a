// Single Snappy streams, as other tools' framings hold them: every engine agrees with libsnappy.
#include <snappy-c.h>
#include <string.h>

#include "test/unit/foreign_blocks.h"
#include "test/unit/snappy_streams.h"
#include "util/crc32c.h"

// Those of the framing format, Hadoop, snappy-java and a bare stream.
static const block_layout layouts[] = {
    {.gap_cut = BLOCK_GAP - 8},
    {.gap_cut = BLOCK_GAP - 8, .never_stored = true, .unchecked = true},
    {.gap_cut = BLOCK_GAP - 4, .never_stored = true, .unchecked = true},
    {.gap_cut = BLOCK_GAP, .never_stored = true, .unchecked = true},
};

static task snappy_task(block_layout layout) {
    return (task){.params = {.codec = CODEC_RAW_SNAPPY, .level = LEVEL_DEFAULT},
                  .block_size = SNAPPY_PIECE,
                  .layout = layout};
}

// NULL unless the stream is valid and has the block's size.
static const uint8_t *libsnappy_decode(const test_block *coded) {
    size_t size = coded->plain_size;
    char *plain = test_alloc(size);
    bool is_valid = snappy_uncompress((const char *)coded->packed, coded->packed_size, plain,
                                      &size) == SNAPPY_OK;
    return is_valid && size == coded->plain_size ? (const uint8_t *)plain : NULL;
}

static void check_payload(const test_block *coded, block_layout layout) {
    if (!layout.unchecked)
        CHECK_EQUAL(coded->crc, crc32c(0, coded->plain, coded->plain_size));
    if (coded->codec == CODEC_STORED && !layout.never_stored) {
        CHECK_EQUAL(coded->packed_size, coded->plain_size);
        CHECK_BYTES(coded->packed, coded->plain, coded->plain_size);
        return;
    }
    CHECK_EQUAL(coded->codec, CODEC_RAW_SNAPPY);
    CHECK(coded->packed_size <= (layout.never_stored ? SNAPPY_PIECE_BOUND : coded->plain_size - 1));
    const uint8_t *plain = libsnappy_decode(coded);
    CHECK(plain);
    CHECK_BYTES(plain, coded->plain, coded->plain_size);
}

TEST_ON_ENGINES(raw_snappy_is_read_by_libsnappy_in_each_layout) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        block_list plain = foreign_blocks(i, SNAPPY_PIECE);
        const test_block *coded = foreign_encode(on, snappy_task(layouts[i]), plain);
        for (const test_block *next = coded; next < coded + plain.count; next++) {
            test_context("%zu bytes of %s in layout %zu on the %s", next->plain_size, next->label,
                         i, on->name);
            check_payload(next, layouts[i]);
        }
        engine_check_decode(on, coded, plain.count);
    }
}

TEST_ON_ENGINES(raw_snappy_has_room_for_full_batches_that_grow) {
    enum {
        COUNT = 70
    };
    prng random = {5};
    test_block blocks[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        blocks[i] = (test_block){.label = "random bytes",
                                 .plain = sample_make(SAMPLE_RANDOM, &random, SNAPPY_PIECE),
                                 .plain_size = SNAPPY_PIECE};
    const test_block *coded = engine_encode_task(on, snappy_task(layouts[1]), blocks, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        check_payload(&coded[i], layouts[1]);
    engine_check_decode(on, coded, COUNT);
}

// Stretches of the list are unchecked.
static test_block *generated_blocks(prng *random, size_t count, size_t largest) {
    test_block *blocks = test_alloc(count * sizeof *blocks);
    for (size_t i = 0; i < count; i++) {
        size_t size = i % 16 ? prng_skewed(random, largest) : largest;
        uint8_t *plain = test_alloc(size), *packed = test_alloc(snappy_generated_bound(size));
        size_t packed_size = snappy_generate_raw(random, plain, size, packed);
        bool unchecked = i / 25 % 2;
        blocks[i] = (test_block){.label = "generated",
                                 .plain = plain,
                                 .packed = packed,
                                 .plain_size = size,
                                 .packed_size = packed_size,
                                 .crc = unchecked ? NO_CRC : crc32c(0, plain, size),
                                 .codec = CODEC_RAW_SNAPPY};
    }
    return blocks;
}

TEST_ON_ENGINES(raw_snappy_reads_every_form_of_element) {
    prng random = {6};
    engine_check_decode(on, generated_blocks(&random, 200, SNAPPY_PIECE), 200);
    engine_check_decode(on, generated_blocks(&random, 40, ENGINE_BLOCK_SIZE), 40);
}

static void damage(prng *random, test_block *victim) {
    uint8_t *packed = test_alloc(victim->packed_size + 1);
    victim->packed = memcpy(packed, victim->packed, victim->packed_size);
    size_t how = prng_below(random, 8);
    if (how == 0)
        victim->packed_size = prng_between(random, 1, victim->packed_size - 1);
    else if (how == 1)
        victim->packed_size++;
    else if (how == 2)
        victim->plain_size = prng_skewed(random, SNAPPY_PIECE);
    else
        packed[prng_skewed(random, victim->packed_size) - 1] ^=
            (uint8_t)(1 << prng_below(random, 8));
}

TEST_ON_ENGINES(raw_snappy_judges_damage_as_libsnappy_does) {
    enum {
        COUNT = 600
    };
    prng random = {7};
    test_block *blocks = generated_blocks(&random, COUNT, SNAPPY_PIECE);
    for (test_block *next = blocks; next < blocks + COUNT; next++) {
        damage(&random, next);
        next->plain = libsnappy_decode(next);
        if (!next->plain)
            next->result = STATUS_BAD_PAYLOAD;
        else if (next->crc != NO_CRC && crc32c(0, next->plain, next->plain_size) != next->crc)
            next->result = STATUS_BAD_CHECKSUM;
    }
    engine_check_decode(on, blocks, COUNT);
}
