// Every engine cuts blocks alike, and only to gain.
#include "test/unit/detect_arrays.h"

#include <string.h>

enum {
    MIXED_SIZE = 1 << 20,
    MIXED_PARTS = 4,
    EDGE_TOLERANCE = 1 << 10,
};

// Text, sound, sorted integers and doubles, which end at these offsets.
static const size_t mixed_ends[MIXED_PARTS] = {250000, 530008, 770000, MIXED_SIZE};

static void fill_mixed(prng *random, uint8_t *bytes) {
    static const size_t types[MIXED_PARTS - 1] = {0, 3, 8};
    sample_fill(SAMPLE_TEXT, random, bytes, mixed_ends[0]);
    for (size_t i = 0; i < COUNT_OF(types); i++)
        fill_array(&array_types[types[i]], false, random, bytes + mixed_ends[i],
                   mixed_ends[i + 1] - mixed_ends[i]);
}

// The same text stands on both sides of an array, which gains less than the repeat does.
static void fill_sandwich(prng *random, uint8_t *bytes) {
    const size_t side = KIB(384);
    sample_fill(SAMPLE_TEXT, random, bytes, side);
    memcpy(bytes + MIXED_SIZE - side, bytes, side);
    fill_array(&array_types[6], false, random, bytes + side, MIXED_SIZE - 2 * side);
}

static const task cutting = {.params = {.codec = CODEC_LZSS, .level = 4, .automatic = true},
                             .block_size = MIXED_SIZE};

// The engine must write what the portable tier does, and get the input back from it.
static test_blocks encode_checked(const engine *on, task what, const uint8_t *plain, size_t size) {
    test_blocks coded = engine_encode_stream(on, what, plain, size);
    test_blocks expected = engine_encode_stream(engine_cpu_tiers()[0], what, plain, size);
    for (size_t i = 0; i < MIN(coded.count, expected.count); i++) {
        const test_block *own = &coded.items[i], *other = &expected.items[i];
        test_context("block %zu, from byte %td, on the %s", i, own->plain - plain, on->name);
        CHECK_EQUAL(own->plain_size, other->plain_size);
        CHECK_EQUAL(own->codec, other->codec);
        CHECK_BYTES(own->packed, other->packed, MIN(own->packed_size, other->packed_size));
        CHECK_EQUAL(own->packed_size, other->packed_size);
        CHECK_EQUAL(own->crc, other->crc);
    }
    CHECK_EQUAL(coded.count, expected.count);
    engine_check_decode(on, coded.items, coded.count);
    return coded;
}

// Two blocks share a batch. The first is cut, the second loses by its cuts, and the next batch has
// a block with nothing to cut, and then a short one.
static void check_cuts(const engine *on) {
    const size_t size = 3 * MIXED_SIZE + 1001;
    prng random = {1};
    uint8_t *plain = new_block(size);
    fill_mixed(&random, plain);
    fill_sandwich(&random, plain + MIXED_SIZE);
    fill_array(&array_types[1], true, &random, plain + (size_t)2 * MIXED_SIZE, MIXED_SIZE + 1001);
    detection found;
    detect(plain + MIXED_SIZE, MIXED_SIZE, &cutting.params, true, &found, new_scratch());
    CHECK_EQUAL(found.stretch_count, 3);

    test_blocks coded = encode_checked(on, cutting, plain, size);
    CHECK_EQUAL(coded.count, MIXED_PARTS + 3);
    for (size_t i = 0; i < MIXED_PARTS; i++) {
        size_t end = (size_t)(coded.items[i].plain - plain) + coded.items[i].plain_size;
        test_context("the end of part %zu, at %zu", i, end);
        CHECK(end + EDGE_TOLERANCE > mixed_ends[i] && end < mixed_ends[i] + EDGE_TOLERANCE);
    }
    CHECK_EQUAL(coded.items[MIXED_PARTS].plain_size, MIXED_SIZE);
}

TEST(detect_cuts_at_the_edges_but_only_where_that_gains_on_cpu) {
    check_cuts(engine_cpu());
}

TEST(detect_cuts_at_the_edges_but_only_where_that_gains_on_gpu) {
    check_cuts(engine_gpu());
}

static uint32_t count_stretches(const uint8_t *plain, size_t size, int level) {
    encode_params params = automatic;
    params.level = level;
    detection found;
    detect(plain, (uint32_t)size, &params, true, &found, new_scratch());
    return found.stretch_count;
}

TEST(detect_gives_each_small_array_a_stretch) {
    static const size_t types[] = {0, 3, 8, 7, 4, 6};
    const size_t each = KIB(50) + 512, count = 2 * COUNT_OF(types);
    prng random = {1};
    uint8_t *plain = new_block(count * each);
    for (size_t i = 0; i < count; i++)
        fill_array(&array_types[types[i % COUNT_OF(types)]], false, &random, plain + i * each,
                   each);
    CHECK_EQUAL(count_stretches(plain, count * each, LEVEL_DEFAULT), count);
}

// Lines of 80 characters, mostly spaces, as FITS files have.
static void fill_header(prng *random, uint8_t *bytes, size_t size) {
    sample_fill(SAMPLE_TEXT, random, bytes, size);
    for (size_t at = 0; at < size; at++)
        bytes[at] = at % 80 < 30 && bytes[at] != '\n' ? bytes[at] : ' ';
}

// A cut may be a step from where the array starts or ends.
static bool is_near_cut(size_t found, size_t truth) {
    return found + EDGE_STEP >= truth && found <= truth + EDGE_STEP;
}

TEST_ON_ENGINES(detect_cuts_the_margins_off_a_small_array) {
    static const struct {
        size_t header_size, trailer_size, size;
    } files[] = {{2880, 0, KIB(40)},
                 {14400, 0, KIB(100)},
                 {37440, 0, KIB(400)},
                 {640, 2000, KIB(64)},
                 {2880, 9001, KIB(300) + 1}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        size_t start = files[i].header_size, size = files[i].size,
               end = size - files[i].trailer_size;
        prng random = {1};
        uint8_t *plain = new_block(size);
        fill_header(&random, plain, start);
        fill_array(&array_types[3], true, &random, plain + start, end - start);
        sample_fill(SAMPLE_TEXT, &random, plain + end, size - end);
        task what = cutting;
        what.block_size = MAX(size, BLOCK_SIZE_MIN);
        test_blocks coded = encode_checked(on, what, plain, size);
        test_context("a header of %zu bytes", start);
        CHECK_EQUAL(coded.count, end < size ? 3 : 2);
        CHECK(is_near_cut(coded.items[0].plain_size, start));
        CHECK(is_near_cut(coded.items[0].plain_size + coded.items[1].plain_size, end));
    }
}

TEST(detect_leaves_a_header_that_is_a_small_share_or_has_no_words) {
    const size_t header_size = 2880, size = MARGINED_SIZE_MAX;
    prng random = {1};
    uint8_t *plain = new_block(size);
    fill_header(&random, plain, header_size);
    fill_array(&array_types[3], true, &random, plain + header_size, size - header_size);
    CHECK_EQUAL(count_stretches(plain, size / 4, LEVEL_DEFAULT), 2);
    CHECK_EQUAL(count_stretches(plain, size, LEVEL_DEFAULT), 1);
    sample_fill(SAMPLE_RANDOM, &random, plain, header_size);
    CHECK_EQUAL(count_stretches(plain, size / 4, LEVEL_DEFAULT), 1);
}

// The block before it has cuts whose edges must still be found.
TEST_ON_ENGINES(detect_cuts_only_the_header_off_long_mixed_records) {
    const size_t header_size = 2560, size = KIB(320);
    prng random = {1};
    uint8_t *plain = new_block(MIXED_SIZE + size), *file = plain + MIXED_SIZE;
    fill_mixed(&random, plain);
    fill_header(&random, file, header_size);
    fill_reports(&random, file + header_size, size - header_size);
    test_blocks coded = encode_checked(on, cutting, plain, MIXED_SIZE + size);
    CHECK_EQUAL(coded.count, MIXED_PARTS + 2);
    CHECK_EQUAL(coded.items[MIXED_PARTS].plain_size, header_size);
    CHECK_EQUAL(coded.items[MIXED_PARTS + 1].packed[0], codecs[CODEC_NUMERIC].number);
}

// The tiles of these records happen to show two kinds of array.
TEST(cuts_trust_no_tiles_of_long_mixed_records) {
    tile_label labels[MIXED_SIZE / TILE_SIZE];
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        labels[i] = i < COUNT_OF(labels) / 2 ? LABEL_NUMBERS + LABEL_FLOATS + 4 : LABEL_BYTES;
    tiling tiles = {labels, COUNT_OF(labels), MIXED_SIZE, LEVEL_DEFAULT, {.header_size = 2560}};
    description whole = {DATA_FLOAT, 4, .columns = REPORT_COLUMNS, .columns_differ = true};
    stretch parts[STRETCHES_MAX] = {0};
    CHECK_EQUAL(cuts_propose(&tiles, &whole, parts), 2);
    CHECK_EQUAL(parts[1].at, 2560);

    tiles.around.header_size = 0;
    CHECK_EQUAL(cuts_propose(&tiles, &whole, parts), 2);
    parts[0].content = (description){DATA_FLOAT, 4, .columns = 1};
    CHECK_EQUAL(cuts_settle(&tiles, parts, 2, &whole), 2);
    CHECK_EQUAL(whole.columns, REPORT_COLUMNS);
}

// As in a program, there are scraps of other numbers around the records.
TEST(detect_leaves_records_among_strays_to_the_higher_levels) {
    prng random = {1};
    uint8_t *plain = new_block(MIXED_SIZE);
    sample_fill(SAMPLE_TEXT, &random, plain, MIXED_SIZE);
    fill_array(&array_types[2], false, &random, plain + KIB(300), KIB(300));
    for (size_t at = KIB(704); at < MIXED_SIZE; at += KIB(80))
        fill_array(&array_types[3], false, &random, plain + at, TILE_SIZE);
    CHECK_EQUAL(count_stretches(plain, MIXED_SIZE, EAGER_CUTS_LEVEL - 1), 1);
    CHECK_EQUAL(count_stretches(plain, MIXED_SIZE, EAGER_CUTS_LEVEL), 3);
}

// The second half of the block is records, in which every fourth tile is a stray.
TEST(cuts_that_only_higher_levels_make_leave_the_whole_block_described) {
    tile_label labels[MIXED_SIZE / TILE_SIZE];
    const size_t count = COUNT_OF(labels);
    for (int has_strays = 0; has_strays <= 1; has_strays++) {
        for (size_t i = 0; i < count; i++)
            labels[i] = i < count / 2              ? LABEL_NO_TABLE
                        : has_strays && i % 4 == 0 ? LABEL_NUMBERS + 4
                                                   : LABEL_RECORDS + 7;
        tiling tiles = {labels, (uint32_t)count, MIXED_SIZE, EAGER_CUTS_LEVEL, {0, 0}};
        stretch parts[STRETCHES_MAX] = {0};
        description whole = {DATA_FLOAT, 4, .columns = 2};
        CHECK_EQUAL(cuts_propose(&tiles, &whole, parts), 2);
        parts[1].content = (description){DATA_UNSIGNED, 2, .columns = 4};
        CHECK_EQUAL(cuts_settle(&tiles, parts, 2, &whole), 2);
        CHECK_EQUAL(description_is_table(&whole), has_strays);
    }
}

// Each block is text around a small table. Filters save much of the first table, and little of the
// second.
TEST_ON_ENGINES(detect_cuts_at_the_slow_levels_only_for_a_good_saving) {
    test_skip_if_sanitized();
    const size_t table_at = KIB(416), table_size = KIB(224), types[] = {3, 5};
    prng random = {1};
    uint8_t *plain = new_block((size_t)2 * MIXED_SIZE);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        sample_fill(SAMPLE_TEXT, &random, plain + i * MIXED_SIZE, MIXED_SIZE);
        fill_array(&array_types[types[i]], false, &random, plain + i * MIXED_SIZE + table_at,
                   table_size);
    }
    task what = cutting;
    CHECK_EQUAL(encode_checked(on, what, plain, (size_t)2 * MIXED_SIZE).count, 6);
    what.params.level = LEVEL_FAST_MAX + 1;
    test_blocks coded = encode_checked(on, what, plain, (size_t)2 * MIXED_SIZE);
    CHECK_EQUAL(coded.count, 4);
    CHECK_EQUAL(coded.items[3].plain_size, MIXED_SIZE);
}

// The optimal parse gains nothing on noise, so it cannot make up for a cut that is not tried.
TEST_ON_ENGINES(detect_cuts_at_the_slow_levels_for_a_small_saving_in_noise) {
    prng random = {1};
    uint8_t *plain = new_block(MIXED_SIZE);
    sample_fill(SAMPLE_RANDOM, &random, plain, MIXED_SIZE);
    fill_array(&array_types[0], false, &random, plain + KIB(416), KIB(160));
    task what = cutting;
    what.params.level = LEVEL_FAST_MAX + 1;
    CHECK_EQUAL(encode_checked(on, what, plain, MIXED_SIZE).count, 3);
}

// There are more stretches than the GPU's scratch holds at once, and they have all kinds of
// content.
TEST(detect_cuts_random_mixtures_alike_on_gpu) {
    const engine *on = engine_gpu();
    const size_t size = MIB(20);
    prng random = {1};
    uint8_t *plain = new_block(size);
    for (size_t at = 0, part; at < size; at += part) {
        part = prng_between(&random, KIB(20), KIB(700));
        part = MIN(part, size - at);
        size_t kind = prng_below(&random, COUNT_OF(array_types) + 6);
        if (kind < COUNT_OF(array_types))
            fill_array(&array_types[kind], prng_below(&random, 2), &random, plain + at, part);
        else if (kind < COUNT_OF(array_types) + 2)
            fill_grid(&grids[prng_below(&random, COUNT_OF(grids))], &random, plain + at, part);
        else if (kind < COUNT_OF(array_types) + 3)
            fill_even_lines(&random, plain + at, part);
        else
            sample_fill((sample_kind)prng_below(&random, SAMPLE_KINDS), &random, plain + at, part);
    }
    task what = cutting;
    for (what.block_size = MIB(2); what.block_size > KIB(256);
         what.block_size = what.block_size / 3 + 1)
        CHECK(encode_checked(on, what, plain, size).count > DIVIDE_UP(size, what.block_size));
}
