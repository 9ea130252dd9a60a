// Every decoder refuses what man/gcz.5 forbids, and leaves the neighbouring blocks intact.
#include <string.h>

#include "test/unit/lzss_payloads.h"
#include "util/bytes.h"

#define RAW(text)                                                                                  \
    { sizeof(text) - 1, sizeof(text) - 1, (text) }
#define SAME(count, text)                                                                          \
    { (count), 1, (text) }
#define NONE                                                                                       \
    { 0, 0, NULL }

enum {
    MOST_CASES = 400,
    BALLAST_SIZE = 20000,
};

// Allows a block a second section, and keeps its payload smaller than its plain size.
static const written_section ballast = {
    BALLAST_SIZE, {SAME(BALLAST_SIZE, "b"), NONE, NONE, NONE, NONE}, NONE};

typedef struct {
    test_block blocks[MOST_CASES], neighbour;
    size_t count;
} case_list;

static case_list *open_cases(void) {
    case_list *cases = test_alloc(sizeof *cases);
    cases->neighbour = generate_block(writer_open(&(prng){1}), 3000);
    cases->blocks[cases->count++] = cases->neighbour;
    return cases;
}

// Comparing the reference decoder's reason shows that the case breaks the intended rule.
static void add_case(case_list *cases, test_block block, const char *reason) {
    test_context("%s", block.label);
    CHECK(block.packed_size < block.plain_size && cases->count + 2 <= MOST_CASES);
    const char *found = judge_by_reference(&block);
    if (strcmp(found, reason) != 0)
        FAIL("the reference says \"%s\", not \"%s\"", found, reason);
    cases->blocks[cases->count++] = block;
    cases->blocks[cases->count++] = cases->neighbour;
}

static test_block before_ballast(const char *label, written_section section) {
    return join_sections(label, (written_section[]){section, ballast}, 2);
}

static test_block after_ballast(const char *label, written_section section) {
    return join_sections(label, (written_section[]){ballast, section}, 2);
}

static const char valid[] = "valid", too_many[] = "too many plain bytes",
                  too_few[] = "too few plain bytes", no_symbol[] = "a symbol is missing",
                  spare_symbol[] = "a symbol is left over", no_bits[] = "extra bits are missing",
                  spare_bits[] = "extra bits are left over",
                  too_far[] = "an offset reaches before the start",
                  high_number[] = "a number's symbol is too high",
                  high_offset[] = "an offset's symbol is too high",
                  bad_size[] = "a stream's size does not suit its count",
                  incomplete[] = "a code table is incomplete",
                  bad_length[] = "a code length is out of range",
                  short_stream[] = "a stream is cut off", short_part[] = "a part is cut off",
                  spare_part[] = "a part has bytes left over",
                  short_payload[] = "the payload is cut off",
                  bad_count[] = "the count of sections is out of range",
                  large_sections[] = "the sections are larger than the block";

// Tokens: 0x02 is a run of 2 and a match of 2; 0x03 takes a run's symbol, 0x7C a length's, and
// 0x80 an offset's. The symbol 0x40 is 64 and three bits, and 0x10 is offset 8 or 12 by one bit.
// clang-format off
static const struct {
    const char *label, *reason;
    written_section section;
} sequence_cases[] = {
    {"a run and a match", valid, {4, {RAW("ab"), RAW("\x02")}, NONE}},
    {"a match past the end", too_many, {3, {RAW("ab"), RAW("\x02")}, NONE}},
    {"a run past the end", too_many, {1, {RAW("ab"), RAW("\x02")}, NONE}},
    {"last literals past the end", too_many, {4, {RAW("abc"), RAW("\x02")}, NONE}},
    {"a byte short", too_few, {5, {RAW("ab"), RAW("\x02")}, NONE}},
    {"only literals, one too many", too_many, {1, {RAW("ab")}, NONE}},
    {"only literals, one too few", too_few, {3, {RAW("ab")}, NONE}},
    {"no symbols at all", too_few, {1, {NONE}, NONE}},
    {"no plain bytes", "a section is empty", {0, {NONE}, NONE}},
    {"the most tokens in a few bytes", too_many, {9, {SAME(65535, "a"), SAME(65535, "\x01")}, NONE}},
    {"the longest match", too_many,
     {40, {RAW("ab"), RAW("\x7E"), NONE, RAW("\xCF")}, RAW("\xFF\xFF\xFF")}},

    {"a literal missing", no_symbol, {4, {RAW("a"), RAW("\x02")}, NONE}},
    {"a literal missing, and not counted", no_symbol, {3, {RAW("a"), RAW("\x02")}, NONE}},
    {"a run missing", no_symbol, {5, {RAW("abc"), RAW("\x03")}, NONE}},
    {"a length missing", no_symbol, {35, {RAW("ab"), RAW("\x7E")}, NONE}},
    {"an offset missing", no_symbol, {4, {RAW("ab"), RAW("\x82")}, NONE}},
    {"the last of many offsets missing", no_symbol,
     {3000, {SAME(1000, "a"), SAME(1000, "\x81"), NONE, NONE, SAME(999, "\x09")}, NONE}},
    {"a run left over", spare_symbol, {4, {RAW("ab"), RAW("\x02"), RAW("\0")}, NONE}},
    {"a length left over", spare_symbol, {4, {RAW("ab"), RAW("\x02"), NONE, RAW("\0")}, NONE}},
    {"an offset left over", spare_symbol,
     {4, {RAW("ab"), RAW("\x02"), NONE, NONE, RAW("\x09")}, NONE}},
    {"an offset without tokens", spare_symbol, {2, {RAW("ab"), NONE, NONE, NONE, RAW("\x09")}, NONE}},

    {"a length with extra bits", valid, {99, {RAW("ab"), RAW("\x7E"), NONE, RAW("\x40")}, RAW("\xF8")}},
    {"a length's bits missing", no_bits, {99, {RAW("ab"), RAW("\x7E"), NONE, RAW("\x40")}, NONE}},
    {"a run's bits missing", no_bits, {69, {SAME(67, "a"), RAW("\x03"), RAW("\x40")}, NONE}},
    {"eight extra bits in a byte", valid,
     {136, {SAME(120, "a"), SAME(8, "\x83"), SAME(8, "\x0C"), NONE, SAME(8, "\x10")}, RAW("\0")}},
    {"nine extra bits in a byte", no_bits,
     {153, {SAME(135, "a"), SAME(9, "\x83"), SAME(9, "\x0C"), NONE, SAME(9, "\x10")}, RAW("\0")}},
    {"eight extra bits in two bytes", spare_bits,
     {136, {SAME(120, "a"), SAME(8, "\x83"), SAME(8, "\x0C"), NONE, SAME(8, "\x10")}, RAW("\0\0")}},
    {"extra bits without tokens", spare_bits, {2, {RAW("ab")}, RAW("\0")}},

    {"offset 0", "an offset is 0", {4, {RAW("ab"), RAW("\x82"), NONE, NONE, RAW("\x08")}, NONE}},
    {"the largest offset", too_far,
     {4, {RAW("ab"), RAW("\x82"), NONE, NONE, RAW("\xB7")}, RAW("\xFF\xFF\xFF")}},
    {"offset symbol 184", high_offset,
     {4, {RAW("ab"), RAW("\x82"), NONE, NONE, RAW("\xB8")}, RAW("\0\0\0")}},
    {"offset symbol 255", high_offset,
     {4, {RAW("ab"), RAW("\x82"), NONE, NONE, RAW("\xFF")}, RAW("\0\0\0\0")}},
    {"offset symbol 249, which wraps 32 bits", high_offset,
     {4, {RAW("ab"), RAW("\x82"), NONE, NONE, RAW("\xF9")}, RAW("\x02\0\0\0")}},
    {"run symbol 208", high_number, {5, {RAW("abc"), RAW("\x03"), RAW("\xD0")}, RAW("\0\0\0")}},
    {"length symbol 208", high_number,
     {35, {RAW("ab"), RAW("\x7E"), NONE, RAW("\xD0")}, RAW("\0\0\0")}},
    {"length symbol 255", high_number,
     {35, {RAW("ab"), RAW("\x7E"), NONE, RAW("\xFF")}, RAW("\0\0\0\0")}},
    {"a run that wraps 16 bits", no_symbol, {5, {RAW("abc"), RAW("\x03"), RAW("\x90")}, RAW("\0\0")}},

    {"symbols without bytes", bad_size, {2, {{2, 0, NULL}}, NONE}},
    {"more bytes than symbols", bad_size, {2, {{2, 3, "abc"}}, NONE}},
    {"a byte without symbols", bad_size, {2, {RAW("ab"), {0, 1, "\0"}}, NONE}},
};
// clang-format on

TEST_ON_ENGINES(lzss_refuses_bad_sequences) {
    case_list *cases = open_cases();
    for (size_t i = 0; i < COUNT_OF(sequence_cases); i++) {
        const char *label = sequence_cases[i].label, *reason = sequence_cases[i].reason;
        add_case(cases, before_ballast(label, sequence_cases[i].section), reason);
        add_case(cases, after_ballast(label, sequence_cases[i].section), reason);
    }
    engine_check_decode(on, cases->blocks, cases->count);
}

static written_section one_match(const char *symbol, written_stream extra_bits) {
    return (written_section){4, {RAW("ab"), RAW("\x82"), NONE, NONE, {1, 1, symbol}}, extra_bits};
}

TEST_ON_ENGINES(lzss_refuses_offsets_just_before_the_block) {
    const written_stream none = NONE, field_906 = RAW("\x8A\x03");
    const written_section no_run = {2, {NONE, RAW("\0")}, NONE};
    case_list *cases = open_cases();
    add_case(cases, before_ballast("offset 2 at 2", one_match("\x0A", none)), valid);
    add_case(cases, before_ballast("offset 3 at 2", one_match("\x0B", none)), too_far);
    add_case(cases, after_ballast("offset 20,002 at 20,002", one_match("\x62", field_906)), valid);
    add_case(cases, after_ballast("offset 20,003 at 20,002", one_match("\x63", field_906)),
             too_far);
    add_case(cases, after_ballast("a section that opens with a match", no_run), valid);
    add_case(cases, before_ballast("a block that opens with a match", no_run), too_far);
    engine_check_decode(on, cases->blocks, cases->count);
}

// 256 of the largest number add up to just under 2^32, and each section's size is what is left
// of its true size in 32 bits.
TEST_ON_ENGINES(lzss_refuses_sequences_whose_sum_wraps) {
    enum {
        ONES = 256 * 20 / 8
    };
    const written_stream ones = {0, ONES, memset(test_alloc(ONES), 0xFF, ONES)};
    const written_section matches = {
        8192, {NONE, SAME(256, "\x7C"), NONE, SAME(256, "\xCF")}, ones};
    const written_section runs = {
        1024, {SAME(512, "a"), SAME(256, "\x03"), SAME(256, "\xCF")}, ones};
    case_list *cases = open_cases();
    add_case(cases, after_ballast("lengths that wrap", matches), too_many);
    add_case(cases, after_ballast("runs that wrap", runs), no_symbol);
    engine_check_decode(on, cases->blocks, cases->count);
}

// Each means to hold 64 zeros in four parts of two bytes, with 0 as the code for 0.
// The table's bits are in the order of reading: "00000011" goes from length 7 to length 1.
static const struct {
    const char *label, *reason, *table;
    size_t sizes[3], rest; // the rest is the number of bytes after the table
} coded_cases[] = {
    {"two codes of one bit", valid, "00000011 10", {2, 2, 2}, 14},
    {"a code for symbol 255", valid, "00000011 11 00000001 0111111 10", {2, 2, 2}, 14},
    {"a code for symbol 256", incomplete, "00000011 11 00000001 1111111 10", {2, 2, 2}, 14},
    {"lengths 1, 2 and 1", "a code table is over-subscribed", "00000011 010 011", {2, 2, 2}, 14},
    {"lengths 1, 11 and 1",
     "a code table is over-subscribed",
     "00000011 000000000010 000000000011",
     {2, 2, 2},
     14},
    {"one code alone", incomplete, "00000011 11 00000001 1111111", {2, 2, 2}, 14},
    {"lengths 1 and 2", incomplete, "00000011 010 11 00000001 0111111", {2, 2, 2}, 14},
    {"no codes", incomplete, "11 000000001 00000000", {2, 2, 2}, 14},
    {"a gap of 2^32",
     incomplete,
     "00000011 11 000000000000000000000000000000001 00000000000000000000000000000000 10",
     {2, 2, 2},
     14},
    {"length 0", bad_length, "000000011", {2, 2, 2}, 14},
    {"length -1", bad_length, "0000000011", {2, 2, 2}, 14},
    {"length 12", bad_length, "00000011 0000000000010 0000000000011", {2, 2, 2}, 14},
    {"length 33", bad_length, "00000011 0000000000000000000000000000000010", {2, 2, 2}, 14},
    {"only zero bits", short_stream, "0", {0, 0, 0}, 14},
    {"a table cut off", short_stream, "00000011 010", {0, 0, 0}, 0},
    {"a table alone", short_stream, "00000011 10", {0, 0, 0}, 0},
    {"sizes cut off", short_stream, "00000011 10", {2, 2, 2}, 5},
    {"no parts", short_part, "00000011 10", {0, 0, 0}, 6},
    {"a part that runs into the next", short_part, "00000011 10", {1, 3, 2}, 14},
    {"an empty part", short_part, "00000011 10", {2, 0, 2}, 12},
    {"the last part cut off", short_part, "00000011 10", {2, 2, 2}, 13},
    {"the last part empty", short_part, "00000011 10", {2, 2, 2}, 12},
    {"a byte left in the first part", spare_part, "00000011 10", {3, 2, 2}, 15},
    {"a byte left in the last part", spare_part, "00000011 10", {2, 2, 2}, 15},
    {"a part just past the stream", short_stream, "00000011 10", {2, 2, 5}, 14},
    {"sizes that wrap 16 bits", short_stream, "00000011 10", {2, 0x8002, 0x8002}, 14},
    {"a part that would step back", short_stream, "00000011 10", {2, 0xFFFE, 2}, 14},
};

static written_stream coded_stream(const char *table, const size_t sizes[3], size_t rest) {
    bit_run bits = {test_alloc(64), 0};
    for (const char *digit = table; *digit; digit++)
        if (*digit != ' ')
            put_bits(&bits, *digit == '1', 1);
    size_t table_size = DIVIDE_UP(bits.bit_count, 8);
    for (size_t i = 0; i < 3; i++)
        store16(bits.bytes + table_size + 2 * i, (uint16_t)sizes[i]);
    return (written_stream){64, table_size + rest, bits.bytes};
}

TEST_ON_ENGINES(lzss_refuses_bad_code_tables_and_parts) {
    // Each is valid once the stream of its index holds 64 zeros.
    static const written_section hosts[STREAMS] = {
        [STREAM_LITERALS] = {64, {NONE}, NONE},
        [STREAM_TOKENS] = {128, {NONE}, NONE},
        [STREAM_RUNS] = {320, {SAME(192, "a"), SAME(64, "\x03")}, NONE},
        [STREAM_LENGTHS] = {2112, {NONE, SAME(64, "\x7C")}, NONE},
        [STREAM_OFFSETS] = {128, {NONE, SAME(64, "\x80")}, NONE},
    };
    case_list *cases = open_cases();
    for (size_t i = 0; i < COUNT_OF(coded_cases); i++) {
        for (size_t stream = 0; stream < STREAMS; stream++) {
            written_section section = hosts[stream];
            section.streams[stream] =
                coded_stream(coded_cases[i].table, coded_cases[i].sizes, coded_cases[i].rest);
            add_case(cases, after_ballast(coded_cases[i].label, section), coded_cases[i].reason);
        }
    }
    engine_check_decode(on, cases->blocks, cases->count);
}

// Gives the block a copy of its payload, cut or padded with zeros, and returns that to be edited.
static uint8_t *resize_payload(test_block *block, size_t size) {
    uint8_t *packed = memcpy(test_alloc(size), block->packed, MIN(size, block->packed_size));
    block->packed = packed;
    block->packed_size = size;
    return packed;
}

static void add_to_field(uint8_t *field, uint32_t amount) {
    store32(field, load32(field) + amount);
}

TEST_ON_ENGINES(lzss_refuses_bad_directories) {
    static const struct {
        const char *label, *reason;
        size_t field_at;
        uint32_t added[2]; // to that field of each entry
    } edits[] = {
        {"sections a byte too large", large_sections, 0, {0, 1}},
        {"plain sizes that wrap", large_sections, 0, {1U << 31, 1U << 31}},
        {"a plain size of -1", large_sections, 0, {-5U, 5}},
        {"extra bits past the payload", short_payload, 4, {0, 1}},
        {"extra sizes that wrap", short_payload, 4, {1U << 31, 1U << 31}},
        {"an extra size of -1", short_payload, 4, {-1U, 1}},
        {"a stream past the payload", short_payload, 8, {0, 1000U << 16}},
    };
    const written_section small = {4, {RAW("ab"), RAW("\x02")}, NONE};
    const test_block original = before_ballast("two sections", small);
    case_list *cases = open_cases();
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        test_block block = original;
        block.label = edits[i].label;
        uint8_t *field =
            resize_payload(&block, block.packed_size) + DIRECTORY_AT + edits[i].field_at;
        add_to_field(field, edits[i].added[0]);
        add_to_field(field + ENTRY_SIZE, edits[i].added[1]);
        add_case(cases, block, edits[i].reason);
    }
    for (size_t size = 1; size <= original.packed_size + 1; size++) {
        test_block block = original;
        resize_payload(&block, size);
        if (size != original.packed_size)
            add_case(cases, block,
                     size < original.packed_size ? short_payload
                                                 : "the payload has bytes left over");
    }

    test_block larger = original, none = join_sections("no sections", &small, 0), most = original;
    larger.label = "sections a byte too small";
    larger.plain_size++;
    add_case(cases, larger, too_few);
    none.plain_size = 100;
    add_case(cases, none, bad_count);
    most.label = "65,535 sections";
    store16(resize_payload(&most, most.packed_size), 65535);
    add_case(cases, most, bad_count);
    for (size_t size = BYTES_FOR_A_SECTION; size <= BYTES_FOR_A_SECTION + 1; size++) {
        const written_section pair[] = {small, {size - 4, {SAME(size - 4, "a")}, NONE}};
        add_case(cases, join_sections("two sections in about 16 KiB", pair, 2),
                 size > BYTES_FOR_A_SECTION ? valid : bad_count);
    }
    engine_check_decode(on, cases->blocks, cases->count);
}
