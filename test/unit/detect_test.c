// The detector finds what a block holds, and every engine cuts blocks alike, and only to gain.
#include "codecs/choose/detect.h"
#include "test/unit/filters_records.h"

#include <string.h>

static const encode_params automatic = {.codec = CODEC_LZSS, .level = 2, .automatic = true};

// Roughly normal, with a deviation of 1.
static double bell(prng *random) {
    uint64_t bits = prng_next(random);
    double sum = 0;
    for (uint32_t shift = 0; shift < 48; shift += 16)
        sum += (double)(bits >> shift & 0xFFFF) / 32768 - 1;
    return sum;
}

static uint64_t float_bits(double value, uint32_t size) {
    float single = (float)value;
    return size == 8 ? load64(&value) : load32(&single);
}

typedef enum {
    ARRAY_SOUND,
    ARRAY_SORTED,
    ARRAY_COUNTS, // nearly all fit a byte
    ARRAY_WEIGHTS,
    ARRAY_WIDENED, // weights that were bf16
    ARRAY_DECIMALS,
    ARRAY_RECTIFIED, // half of them are zeros
    ARRAY_WHOLE,
} array_kind;

typedef struct {
    const char *name;
    array_kind kind;
    description truth;
} array_type;

static const array_type array_types[] = {
    {"sound", ARRAY_SOUND, {.kind = DATA_SIGNED, .value_size = 2, .columns = 1}},
    {"stereo", ARRAY_SOUND, {.kind = DATA_SIGNED, .value_size = 2, .columns = 2}},
    {"six channels", ARRAY_SOUND, {.kind = DATA_SIGNED, .value_size = 4, .columns = 6}},
    {"sorted u32", ARRAY_SORTED, {.kind = DATA_UNSIGNED, .value_size = 4, .columns = 1}},
    {"sorted u64", ARRAY_SORTED, {.kind = DATA_UNSIGNED, .value_size = 8, .columns = 1}},
    {"counts", ARRAY_COUNTS, {.kind = DATA_UNSIGNED, .value_size = 4, .columns = 1}},
    {"bf16", ARRAY_WEIGHTS, {.kind = DATA_BFLOAT, .value_size = 2, .columns = 1}},
    {"f32", ARRAY_WEIGHTS, {.kind = DATA_FLOAT, .value_size = 4, .columns = 1}},
    {"f64", ARRAY_WEIGHTS, {.kind = DATA_FLOAT, .value_size = 8, .columns = 1}},
    {"widened f32", ARRAY_WIDENED, {.kind = DATA_FLOAT, .value_size = 4, .columns = 1}},
    {"decimals", ARRAY_DECIMALS, {.kind = DATA_FLOAT, .value_size = 8, .columns = 1}},
    {"rectified", ARRAY_RECTIFIED, {.kind = DATA_FLOAT, .value_size = 4, .columns = 1}},
    {"whole f64", ARRAY_WHOLE, {.kind = DATA_FLOAT, .value_size = 8, .columns = 1}},
};

// `level` is where the value's column has got to.
static uint64_t next_value(const array_type *type, prng *random, double *level) {
    uint32_t size = type->truth.value_size;
    switch (type->kind) {
    case ARRAY_SOUND:
        return (uint64_t)(int64_t)(*level = 0.995 * *level + 200 * bell(random));
    case ARRAY_SORTED:
        return (uint64_t)(*level += (double)prng_below(random, 300));
    case ARRAY_COUNTS:
        return prng_skewed(random, prng_below(random, 20) ? 6 : 2000);
    case ARRAY_WEIGHTS:
        return float_bits(0.02 * bell(random), size) >> (size == 2 ? 16 : 0);
    case ARRAY_WIDENED:
        return float_bits(0.02 * bell(random), size) & 0xFFFF0000;
    case ARRAY_WHOLE:
        return float_bits((double)prng_below(random, 2000), size);
    case ARRAY_RECTIFIED:
        return prng_below(random, 2) ? float_bits(1 + 0.317 * bell(random), size) : 0;
    default:
        *level = 0.99 * *level + 30 * bell(random);
        return float_bits((double)(int64_t)(*level + 600) / 10, size);
    }
}

static void put_value(uint8_t *to, uint64_t bits, uint32_t size, bool is_big_endian) {
    for (uint32_t byte = 0; byte < size; byte++)
        to[is_big_endian ? size - 1 - byte : byte] = (uint8_t)(bits >> 8 * byte);
}

static void fill_array(const array_type *type, bool is_big_endian, prng *random, uint8_t *bytes,
                       size_t size) {
    double levels[FEW_COLUMNS] = {0};
    uint32_t value_size = type->truth.value_size;
    for (size_t i = 0; i < size / value_size; i++)
        put_value(bytes + i * value_size,
                  next_value(type, random, &levels[i % type->truth.columns]), value_size,
                  is_big_endian);
}

static uint8_t *new_block(size_t size) {
    return test_alloc(size + CODEC_READ_SLACK);
}

static void *new_scratch(void) {
    uint8_t *memory = test_alloc(DETECT_SCRATCH + 64);
    return memory + (0 - (uintptr_t)memory) % 64;
}

// Every tier must find just this.
static void check_description(const uint8_t *plain, size_t size, encode_params params,
                              description truth) {
    void *scratch = new_scratch();
    for (const engine *const *on = engine_cpu_tiers(); *on; on++) {
        cpu_limit_tier((*on)->tier);
        description found = detect_whole(plain, (uint32_t)size, &params, scratch);
        cpu_limit_tier(CPU_AVX512);
        CHECK_EQUAL(found.value_size, truth.value_size);
        CHECK_EQUAL(found.kind, truth.kind);
        CHECK_EQUAL(found.is_big_endian, truth.is_big_endian);
        CHECK_EQUAL(found.prefix, truth.prefix);
        CHECK_EQUAL(found.columns, truth.columns);
        CHECK_EQUAL(found.row_length, truth.row_length);
    }
}

TEST(detect_finds_each_type_in_both_byte_orders_and_behind_headers) {
    static const uint32_t headers[] = {0, 44, 131};
    const size_t size = KIB(200);
    prng random = {1};
    uint8_t *plain = new_block(size);
    for (const array_type *type = array_types; type < array_types + COUNT_OF(array_types); type++) {
        for (size_t i = 0; i < 2 * COUNT_OF(headers); i++) {
            description truth = type->truth;
            uint32_t header = headers[i / 2];
            truth.is_big_endian = i % 2;
            truth.prefix = header % truth.value_size;
            test_context("%s, big-endian %d, behind %u bytes", type->name, truth.is_big_endian,
                         header);
            // Moving their zeros makes these the aligned integers of the other byte order.
            if (type->kind == ARRAY_WIDENED && truth.prefix > 0)
                continue;
            sample_fill(SAMPLE_TEXT, &random, plain, header);
            fill_array(type, truth.is_big_endian, &random, plain + header, size - header);
            check_description(plain, size, automatic, truth);
        }
    }
}

// With the zero bytes at the other end, the differences of these values would wrap, and seem small.
TEST(detect_keeps_the_unused_bytes_of_random_integers_at_the_top) {
    const size_t size = KIB(200);
    uint8_t *plain = new_block(size);
    for (uint32_t value_size = 2; value_size <= 8; value_size *= 2) {
        prng random = {value_size};
        test_context("values of %u bytes", value_size);
        for (size_t at = 0; at < size; at += value_size)
            put_value(plain + at, prng_next(&random) >> (72 - 8 * value_size), value_size, false);
        check_description(plain, size, automatic,
                          (description){DATA_UNSIGNED, value_size, 1, 0, 0, false});
    }
}

TEST(detect_gives_random_values_of_a_given_type_no_prefix) {
    encode_params params = automatic;
    params.kind = DATA_UNSIGNED;
    params.value_size = 8;
    uint8_t *plain = new_block(KIB(20));
    for (uint64_t seed = 0; seed < 8; seed++) {
        sample_fill(SAMPLE_RANDOM, &(prng){seed}, plain, KIB(20));
        CHECK_EQUAL(detect_whole(plain, KIB(20), &params, new_scratch()).prefix, 0);
    }
}

// Noise that is smoothed along the rows and then down the columns, so that it is like a landscape.
static void fill_grid(const description *truth, prng *random, uint8_t *bytes, size_t size) {
    uint32_t value_size = truth->value_size, row = truth->row_length;
    double *above = test_alloc(row * sizeof *above), along = 0;
    for (size_t i = 0; i < size / value_size; i++) {
        along = 0.9 * along + 20 * bell(random);
        double value = above[i % row] = 0.9 * above[i % row] + along;
        uint64_t bits = truth->kind == DATA_FLOAT ? float_bits(value + 5000, value_size)
                                                  : (uint64_t)(int64_t)value;
        put_value(bytes + i * value_size, bits, value_size, truth->is_big_endian);
    }
}

static const description grids[] = {
    {.kind = DATA_SIGNED, .value_size = 2, .columns = 1, .row_length = 1059, .is_big_endian = true},
    {.kind = DATA_SIGNED, .value_size = 2, .columns = 1, .row_length = 4321},
    {.kind = DATA_FLOAT, .value_size = 4, .columns = 1, .row_length = 360},
    {.kind = DATA_FLOAT, .value_size = 8, .columns = 1, .row_length = 777, .is_big_endian = true},
};

TEST(detect_finds_the_rows_of_grids) {
    const size_t size = KIB(300);
    uint8_t *plain = new_block(size);
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        test_context("rows of %u", grids[i].row_length);
        fill_grid(&grids[i], &(prng){i}, plain, size);
        check_description(plain, size, automatic, grids[i]);
    }
}

// Gentle hills in whole numbers, so that many rows are alike. A few pixels are spaces.
static void fill_hills(uint32_t row, prng *random, uint8_t *bytes, size_t size) {
    double *levels = test_alloc(size * sizeof *levels), lowest = 0, highest = 0;
    for (size_t i = 0; i < size; i++)
        levels[i] = bell(random);
    for (uint32_t pass = 0; pass < 6; pass++)
        for (size_t lag = pass % 2 ? row : 1, i = lag; i < size; i++)
            levels[i] += 0.85 * levels[i - lag];
    for (size_t i = 0; i < size; i++) {
        lowest = MIN(lowest, levels[i]);
        highest = MAX(highest, levels[i]);
    }
    for (size_t i = 0; i < size; i++)
        bytes[i] = i % 997 ? (uint8_t)(40 + 150 * (levels[i] - lowest) / (highest - lowest)) : ' ';
}

TEST(detect_finds_the_rows_of_smooth_pictures_without_dark_pixels) {
    const size_t size = KIB(200);
    uint8_t *plain = new_block(size);
    for (uint32_t row = 200; row < 700; row += 41) {
        test_context("rows of %u", row);
        fill_hills(row, &(prng){row}, plain, size);
        check_description(plain, size, automatic,
                          (description){DATA_UNSIGNED, 1, 1, 0, row, false});
    }
}

// No reading suits these, so each tile may take them for values of another size.
TEST(detect_finds_the_records_of_stereo_sound_in_24_bits) {
    const size_t size = KIB(600);
    prng random = {1};
    uint8_t *plain = new_block(size);
    double levels[2] = {0};
    for (size_t i = 0; i < size / 3; i++) {
        levels[i % 2] = 0.995 * levels[i % 2] + 50000 * bell(&random);
        put_value(plain + 3 * i, (uint64_t)(int64_t)levels[i % 2], 3, false);
    }
    description found = detect_whole(plain, (uint32_t)size, &automatic, new_scratch());
    CHECK_EQUAL(description_record_size(&found), 6);
}

static void fill_even_lines(prng *random, uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) {
        size_t column = at % 23;
        bytes[at] = column == 22      ? '\n'
                    : column % 8 == 7 ? ','
                                      : (uint8_t)('0' + prng_below(random, 10));
    }
}

TEST(detect_takes_text_for_a_table_only_if_its_lines_are_even) {
    const size_t size = KIB(300);
    prng random = {1};
    uint8_t *plain = new_block(size);
    fill_even_lines(&random, plain, size);
    check_description(plain, size, automatic,
                      (description){.kind = DATA_TEXT, .value_size = 1, .columns = 23});
    sample_fill(SAMPLE_TEXT, &random, plain, size);
    check_description(plain, size, automatic, (description){.kind = DATA_TEXT});
    sample_fill(SAMPLE_RANDOM, &random, plain, size);
    check_description(plain, size, automatic, (description){.kind = DATA_BYTES});
    sample_fill(SAMPLE_ZEROS, &random, plain, size);
    check_description(plain, size, automatic, (description){.kind = DATA_BYTES});
}

TEST(detect_takes_the_users_word_as_far_as_the_block_allows) {
    const size_t size = KIB(20);
    uint8_t *plain = new_block(size);
    sample_fill(SAMPLE_ZEROS, &(prng){1}, plain, size);
    description given = {DATA_FLOAT, 4, 5, 0, 1023, true};
    encode_params params = automatic;
    params.kind = given.kind;
    params.value_size = given.value_size;
    params.columns = given.columns;
    params.row_length = given.row_length;
    params.is_big_endian = given.is_big_endian;
    check_description(plain, size, params, given);
    given.row_length = 0;
    check_description(plain, size - 1, params, given);
    check_description(plain, 20, params, given);
    check_description(plain, 19, params, (description){0});
}

// A sanitizer sees any read outside the block and its slack.
TEST(detect_gives_valid_descriptions_of_anything) {
    prng random = {1};
    void *scratch = new_scratch();
    for (int round = 0; round < 150; round++) {
        records how = {(records_kind)prng_below(&random, RECORDS_KINDS),
                       1U << prng_below(&random, 4), (uint32_t)prng_skewed(&random, 128), 0,
                       prng_skewed(&random, KIB(300))};
        test_block table = make_records(&random, how);
        test_context("%s", table.label);
        uint8_t *plain = memcpy(new_block(how.size), table.plain, how.size);
        description found = detect_whole(plain, (uint32_t)how.size, &automatic, scratch);
        if (!description_is_table(&found))
            continue;
        uint32_t record_size = description_record_size(&found);
        CHECK(is_value_size(found.value_size) && found.prefix < found.value_size);
        CHECK(record_size <= RECORD_SIZE_MAX);
        CHECK(found.row_length < (how.size - found.prefix) / record_size);
    }
}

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

// A short header takes values with it, to make a stretch. The cut after a longer one is at its end.
TEST_ON_ENGINES(detect_cuts_a_header_off_a_small_array) {
    static const struct {
        size_t header_size, size;
    } files[] = {{14400, KIB(100)}, {20160, KIB(300)}, {37440, KIB(400)}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        size_t header_size = files[i].header_size, size = files[i].size;
        prng random = {1};
        uint8_t *plain = new_block(size);
        fill_header(&random, plain, header_size);
        fill_array(&array_types[3], true, &random, plain + header_size, size - header_size);
        test_blocks coded = encode_checked(on, cutting, plain, size);
        test_context("a header of %zu bytes", header_size);
        CHECK_EQUAL(coded.count, 2);
        size_t end = coded.items[0].plain_size, expected = MAX(header_size, STRETCH_SIZE_MIN);
        CHECK(end >= STRETCH_SIZE_MIN && end + EDGE_TOLERANCE > expected &&
              end < expected + EDGE_TOLERANCE);
    }
}

TEST(detect_leaves_a_header_with_a_large_array_or_with_records) {
    const size_t header_size = 14400, size = (size_t)2 * MIXED_SIZE;
    prng random = {1};
    uint8_t *plain = new_block(size);
    fill_header(&random, plain, header_size);
    fill_array(&array_types[3], true, &random, plain + header_size, size - header_size);
    CHECK_EQUAL(count_stretches(plain, size / 4, LEVEL_DEFAULT), 2);
    CHECK_EQUAL(count_stretches(plain, size, LEVEL_DEFAULT), 1);
    fill_array(&array_types[2], true, &random, plain + header_size, size / 4);
    CHECK_EQUAL(count_stretches(plain, size / 4, LEVEL_DEFAULT), 1);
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
        tiling tiles = {labels, (uint32_t)count, MIXED_SIZE, EAGER_CUTS_LEVEL};
        stretch parts[STRETCHES_MAX] = {0};
        CHECK_EQUAL(cuts_propose(&tiles, parts), 2);
        parts[1].content = (description){DATA_UNSIGNED, 2, .columns = 4};
        description whole = {DATA_FLOAT, 4, .columns = 2};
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
