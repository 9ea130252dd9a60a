// The branch filter and the codec that holds it: decoding, refusing, and choosing.
#include "codecs/filters/filters.h"
#include "test/unit/bitpack_columns.h"
#include "test/unit/forced_filter.h"
#include "test/unit/lzss_payloads.h"
#include "test/unit/mutations.h"

// The format's numbers are restated here, so that a mistake in the codec's header is caught.
enum {
    AT_INNER = 0,
    AT_FLAGS = 2,
    AT_CRC = 12,
    HEADER_SIZE = 16,
    BRANCHES = 4,

    REGION = 65536,
    TILE = 2048,
    NO_CODE = 0,
    X86 = 1,
    ARM = 2,
    KINDS = 6,
};

static const encode_params slow_auto = {
    .codec = CODEC_LZANS, .level = LEVEL_FAST_MAX + 1, .automatic = true};

// Goes round the codecs that gcz(5) allows inside filtered2.
static codec_id any_inner_codec(size_t nth) {
    return nth % (INNER_CODECS + 1) == INNER_CODECS ? CODEC_LZANS
                                                    : inner_codec(nth % (INNER_CODECS + 1));
}

// Mostly bytes that matter to a scan, so that branches overlap each other and the ends of tiles.
static uint8_t *make_dense_branches(prng *random, size_t size) {
    static const uint8_t telling[] = {0xE8, 0xE8, 0x00, 0xFF, 0x00, 0xFF, 0x89, 0x8B, 0x8D, 0x8F,
                                      0x05, 0x3D, 0x15, 0x94, 0x97, 0x90, 0xF0, 0xFE, 0x01};
    uint8_t *bytes = test_alloc(size);
    for (size_t at = 0; at < size; at++) {
        size_t pick = prng_below(random, COUNT_OF(telling) + 2);
        bytes[at] = pick < COUNT_OF(telling) ? telling[pick] : (uint8_t)prng_next(random);
    }
    return bytes;
}

TEST(branches_become_the_targets_that_a_disassembler_shows) {
    uint8_t *block = test_alloc(REGION + KIB(16)), *x86 = block + 0x100, *arm = block + 0x13001;
    const uint8_t call_and_lea[] = {0xE8, 0xFB, 0xFD, 0xFF, 0xFF, 0x48, 0x8D, 0x3D, 0x04, 0, 0, 0};
    memcpy(x86, call_and_lea, sizeof call_and_lea);
    store32(arm, 0x97FFFFFF);     // bl to the instruction before
    store32(arm + 4, 0xB0000003); // adrp x3 of the next page
    branches_convert(block, REGION + KIB(16), (const uint8_t[]){X86, ARM + 1}, false);
    CHECK_EQUAL(load32(x86 + 1), 0xFFFFFF00);
    CHECK_EQUAL(load32(x86 + 8), 0x110);
    CHECK_EQUAL(load32(arm), 0x94000000 + 0x12FFC / 4);
    CHECK_EQUAL(load32(arm + 4), 0x90000003 + (0x14 / 4 << 5));
}

// At the end of the largest block, the sums wrap.
TEST(branches_are_restored_from_any_bytes) {
    prng random = {1};
    uint8_t *block = test_alloc(BLOCK_SIZE_MAX);
    for (uint32_t i = 0; i < 1000; i++) {
        uint32_t kind = i % KINDS, length = (uint32_t)(i < 500 ? 1 + i / KINDS : TILE - i % 70);
        uint32_t start = i % 7 * (BLOCK_SIZE_MAX - TILE) / 6 / TILE * TILE;
        const uint8_t *original = make_dense_branches(&random, length);
        memcpy(block + start, original, length);
        test_context("kind %u, %u bytes at %u", kind, length, start);
        branch_convert_tile(block, start + length, start, kind, false);
        branch_convert_tile(block, start + length, start, kind, true);
        CHECK_BYTES(block + start, original, length);
    }
}

// Gives the header its CRC, and has the reference judge the block.
static test_block sealed(test_block block) {
    uint8_t *packed = memcpy(test_alloc(block.packed_size), block.packed, block.packed_size);
    store32(packed + AT_CRC, crc32c(0, packed, AT_CRC));
    block.packed = packed;
    block.codec = CODEC_FILTERED2;
    judge_by_reference(&block);
    return block;
}

// Any inner block is valid, so the reference says what it stands for. The map counts up from
// `kind`.
static test_block write_block(prng *random, codec_id inner_id, size_t size, uint32_t kind) {
    uint8_t *bytes = make_dense_branches(random, size);
    memset(bytes + size / 8, 0, MIN(size / 2, 3000)); // so that every codec shrinks it
    encode_params params = {.codec = inner_id, .level = LEVEL_MIN, .value_size = 1};
    test_block block = {.plain = bytes, .plain_size = size};
    block = *engine_encode(engine_cpu(), params, &block, 1);
    CHECK_EQUAL(block.codec, inner_id);

    size_t regions = DIVIDE_UP(size, REGION), map_at = HEADER_SIZE + block.packed_size;
    uint8_t *packed = test_alloc(map_at + regions);
    packed[AT_INNER] = codecs[inner_id].number;
    packed[AT_FLAGS] = BRANCHES;
    memcpy(packed + HEADER_SIZE, block.packed, block.packed_size);
    for (size_t region = 0; region < regions; region++)
        packed[map_at + region] = (uint8_t)((kind + region) % KINDS);
    block.packed = packed;
    block.packed_size = map_at + regions;
    block.label = make_label("branches of kind %u and up in %s", kind, codecs[inner_id].name);
    block = sealed(block);
    check_with_reference(&block, 1);
    return block;
}

// Tables of both filtering codecs share the launch.
TEST_ON_ENGINE_LIST(branches_decode_each_kind_with_each_inner_codec_and_length) {
    prng random = {2};
    test_block blocks[3 * 12 * KINDS + 2], *next = blocks;
    for (uint32_t i = 0; i < 12 * KINDS; i++) {
        uint32_t size = 3 * TILE - 5 + i / KINDS;
        *next++ = write_block(&random, any_inner_codec(i / KINDS), size, i % KINDS);
        filter how = {
            .inner = any_inner_codec(i), .value_size = 2, .columns = 3, .flags = i / 4 % 4};
        *next = make_filtered_block(&random, how, size);
        next[1] = sealed(*next);
        CHECK_EQUAL(next[1].result, STATUS_OK);
        next += 2;
    }
    *next++ = write_block(&random, CODEC_LZSS, REGION, X86);
    *next++ = write_block(&random, CODEC_LZSS, KINDS * REGION + 7, X86);
    for (; *engines; engines++)
        engine_check_decode(*engines, blocks, COUNT_OF(blocks));
}

static test_block with_byte(test_block block, size_t at, uint8_t value) {
    uint8_t *packed = memcpy(test_alloc(block.packed_size), block.packed, block.packed_size);
    packed[at] = value;
    block.packed = packed;
    block.label = make_label("%u at byte %zu of %s", value, at, block.label);
    judge_by_reference(&block);
    return block;
}

static test_block expecting(status expected, test_block block) {
    test_context("%s", block.label);
    CHECK_EQUAL(block.result, expected);
    return block;
}

TEST_ON_ENGINES(branches_tell_a_newer_header_from_damage) {
    prng random = {3};
    test_block valid = write_block(&random, CODEC_LZSS, 3000, X86), blocks[80], *next = blocks;
    static const uint8_t inners[] = {0, 5, 7, 200, 255}, flags[] = {5, 6, 7, 12, 16, 128};
    for (size_t i = 0; i < COUNT_OF(inners); i++)
        *next++ = expecting(STATUS_NEWER, sealed(with_byte(valid, AT_INNER, inners[i])));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *next++ = expecting(STATUS_NEWER, sealed(with_byte(valid, AT_FLAGS, flags[i])));
    for (size_t at = 0; at < HEADER_SIZE; at++) {
        test_block changed = with_byte(valid, at, valid.packed[at] ^ 0x40);
        *next++ = expecting(STATUS_BAD_PAYLOAD, changed);
        *next++ = expecting(at < AT_CRC ? STATUS_NEWER : STATUS_OK, sealed(changed));
    }
    *next++ = expecting(STATUS_BAD_PAYLOAD, sealed(with_byte(valid, AT_FLAGS, 0)));
    *next++ = expecting(STATUS_BAD_PAYLOAD, with_byte(valid, valid.packed_size - 1, KINDS));
    for (size_t size = HEADER_SIZE - 1; size <= HEADER_SIZE + 2; size++) {
        *next = valid;
        next->packed_size = size;
        judge_by_reference(next);
        expecting(STATUS_BAD_PAYLOAD, *next++);
    }
    // The map is checked before the inner payload, whose first byte is reserved here.
    test_block newer = with_byte(write_block(&random, CODEC_LZANS, 3000, X86), HEADER_SIZE, 0xFF);
    *next++ = expecting(STATUS_NEWER, newer);
    *next++ = expecting(STATUS_BAD_PAYLOAD, with_byte(newer, newer.packed_size - 1, KINDS));
    // The older codec holds neither branches nor lzans.
    filter table = {.inner = CODEC_LZANS, .value_size = 2, .columns = 3};
    const test_block later[] = {valid, make_filtered_block(&random, table, 3000)};
    for (size_t i = 0; i < COUNT_OF(later); i++) {
        CHECK_EQUAL(later[i].codec, CODEC_FILTERED2);
        *next = later[i];
        next->codec = CODEC_FILTERED;
        for (size_t at = AT_CRC; at < HEADER_SIZE; at++)
            *next = with_byte(*next, at, 0);
        expecting(STATUS_BAD_PAYLOAD, *next++);
    }
    engine_check_decode(on, blocks, (size_t)(next - blocks));
}

TEST_ON_ENGINES(branches_agree_with_the_reference_on_mutated_payloads) {
    prng random = {4};
    test_block originals[2 * KINDS];
    for (uint32_t i = 0; i < COUNT_OF(originals); i++)
        originals[i] = write_block(&random, any_inner_codec(i), 6000 + i, i % KINDS);
    check_mutations(on, &random, originals, COUNT_OF(originals));
}

// Calls to a few functions, between other instructions of no fixed length. In an object file, which
// is not linked, every distance is 0.
static void fill_code(prng *random, uint8_t *block, size_t at, size_t end, uint32_t kind,
                      bool is_linked) {
    for (at += kind == X86 ? 0 : kind - ARM; at + 48 < end; at += 4) {
        for (size_t others = prng_between(random, 1, 9); others > 0; others--, at += 4)
            store32(block + at, 0x2A0103E0 + 0x10001 * (uint32_t)prng_below(random, 3));
        if (kind == X86)
            block[at++] = 0xE8;
        uint32_t distance = is_linked ? (uint32_t)(400 * prng_below(random, 30) - at / 4 * 4) : 0;
        store32(block + at, kind != X86 ? 0x94000000 | distance << 4 >> 6
                            : is_linked ? distance - (uint32_t)at % 4
                                        : 0);
    }
}

// `kinds` has a digit for each region, which is its byte of the map. The last region is short,
// but not so short that a block of its size gets less effort.
static test_block make_program(prng *random, const char *kinds, bool is_linked) {
    size_t size = (strlen(kinds) - 1) * REGION + 40001;
    uint8_t *plain = test_alloc(size);
    for (size_t region = 0; kinds[region]; region++) {
        size_t at = region * REGION, end = MIN(at + 40001, size);
        if (kinds[region] == '0')
            sample_fill(SAMPLE_TEXT, random, plain + at, end - at);
        else
            fill_code(random, plain, at, end, (uint32_t)(kinds[region] - '0'), is_linked);
    }
    return (test_block){.label = kinds, .plain = plain, .plain_size = size};
}

TEST_ON_ENGINE_LIST(branches_are_found_region_by_region_at_the_slow_levels) {
    static const char *const maps[] = {"1", "2", "3", "4", "5", "0130"};
    prng random = {5};
    test_block blocks[COUNT_OF(maps)];
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        blocks[i] = make_program(&random, maps[i], true);
    encode_params fast = slow_auto, unfiltered = slow_auto;
    fast.level = LEVEL_FAST_MAX;
    unfiltered.automatic = false;
    const test_block *without = engine_encode(*engines, unfiltered, blocks, COUNT_OF(maps));
    const test_block *coded = engine_encode(*engines, slow_auto, blocks, COUNT_OF(maps));
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        test_context("the program with the map %s", maps[i]);
        CHECK_EQUAL(coded[i].codec, CODEC_FILTERED2);
        CHECK_EQUAL(coded[i].packed[AT_FLAGS], BRANCHES);
        size_t regions = strlen(maps[i]);
        for (size_t region = 0; region < regions; region++)
            CHECK_EQUAL(coded[i].packed[coded[i].packed_size - regions + region],
                        maps[i][region] - '0');
        CHECK(coded[i].packed_size < without[i].packed_size);
    }
    check_with_reference(coded, COUNT_OF(maps));
    CHECK(engine_encode(*engines, fast, blocks, 1)->codec != CODEC_FILTERED2);
}

static bool branches_are_chosen(const uint8_t *plain, size_t size) {
    branch_votes votes = choose_branches(plain, (uint32_t)size, test_alloc(DIVIDE_UP(size, REGION)),
                                         test_alloc(choose_branches_scratch(size)));
    return branch_filter_may_pay(&votes, (uint32_t)size);
}

TEST(branches_are_left_alone_where_the_filter_would_cost) {
    prng random = {6};
    for (sample_kind kind = 0; kind < SAMPLE_KINDS; kind++) {
        test_context("%s", sample_name(kind));
        CHECK(!branches_are_chosen(sample_make(kind, &random, MIB(1)), MIB(1)));
    }
    for (const char *const *map = (const char *const[]){"1", "2", NULL}; *map; map++) {
        test_context("the program with the map %s", *map);
        test_block code = make_program(&random, *map, false);
        CHECK(!branches_are_chosen(code.plain, code.plain_size));
        code = make_program(&random, *map, true);
        uint8_t *twice = memcpy(test_alloc(KIB(128)), code.plain, code.plain_size);
        CHECK(branches_are_chosen(twice, KIB(128)));
        memcpy(twice + REGION, code.plain, code.plain_size);
        CHECK(!branches_are_chosen(twice, KIB(128)));
    }
}

// Copies of code that lie between linked code are in its regions, and the filter makes them differ.
TEST(branches_never_lose_to_lzss_where_code_is_partly_copied) {
    enum {
        PART = 2 << 10,
        SIZE = 48 * PART,
    };
    encode_params plain = slow_auto;
    plain.automatic = false;
    prng random = {8};
    for (uint32_t copies = 0; copies < 8; copies++) {
        uint8_t *bytes = test_alloc(SIZE);
        fill_code(&random, bytes, 0, SIZE, copies % 2 ? X86 : ARM, true);
        for (size_t at = PART; at < SIZE; at += PART)
            if (prng_below(&random, 12) < copies)
                memcpy(bytes + at, bytes, PART);
        test_block block = {.label = "code", .plain = bytes, .plain_size = SIZE};
        test_context("code with %u copied parts in 12", copies);
        CHECK(engine_encode(engine_cpu(), slow_auto, &block, 1)->packed_size <=
              engine_encode(engine_cpu(), plain, &block, 1)->packed_size);
    }
}

// Blocks with branches, with packed numbers and with no filter share a launch, and so its scratch.
TEST(branches_and_packed_numbers_have_the_same_bytes_on_gpu) {
    const engine *gpu = engine_gpu();
    prng random = {7};
    test_block blocks[8];
    for (uint32_t i = 0; i < COUNT_OF(blocks); i++) {
        size_t size = ENGINE_BLOCK_SIZE - (i + 1 == COUNT_OF(blocks) ? 1001 : 0);
        uint8_t *plain = sample_make(i % 4 == 2 ? SAMPLE_RANDOM : SAMPLE_TEXT, &random, size);
        if (i % 2 == 1)
            fill_code(&random, plain, KIB(50), size, i % 4 == 1 ? X86 : ARM + i / 2, true);
        blocks[i] =
            (test_block){.label = "code or other bytes", .plain = plain, .plain_size = size};
        if (i % 4 == 0) {
            blocks[i] = make_column(&random, (column){.pattern = COLUMN_UNIFORM,
                                                      .value_size = 4,
                                                      .width = 11,
                                                      .outliers = i,
                                                      .outlier_width = 20,
                                                      .count = size / 4});
        }
    }
    const test_block *expected = engine_encode(engine_cpu(), slow_auto, blocks, COUNT_OF(blocks));
    CHECK(codecs[expected[0].codec].in_auto);
    CHECK_EQUAL(expected[1].codec, CODEC_FILTERED2);
    const test_block *actual = engine_encode(gpu, slow_auto, blocks, COUNT_OF(blocks));
    for (size_t i = 0; i < COUNT_OF(blocks); i++) {
        test_context("block %zu (%s): its codec, header, last bytes and payload", i,
                     blocks[i].label);
        CHECK_EQUAL(actual[i].codec, expected[i].codec);
        CHECK_BYTES(actual[i].packed, expected[i].packed, HEADER_SIZE);
        CHECK_BYTES(actual[i].packed + actual[i].packed_size - 4,
                    expected[i].packed + expected[i].packed_size - 4, 4);
        CHECK_EQUAL(actual[i].packed_size, expected[i].packed_size);
        CHECK_BYTES(actual[i].packed, expected[i].packed, expected[i].packed_size);
    }
}
