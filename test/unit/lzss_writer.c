// Turns literals and matches into symbols, sections and a payload.
#include "test/unit/lzss_writer.h"

#include <string.h>

#include "util/bytes.h"
#include "util/crc32c.h"

static uint8_t *append_stream(uint8_t *to, written_stream stream) {
    if (stream.size > 0)
        memcpy(to, stream.bytes, stream.size);
    return to + stream.size;
}

test_block join_sections(const char *label, const written_section *sections, size_t count) {
    test_block block = {.label = label, .codec = CODEC_LZSS};
    block.packed_size = DIRECTORY_AT + count * ENTRY_SIZE;
    for (const written_section *section = sections; section < sections + count; section++) {
        block.plain_size += section->plain_size;
        block.packed_size += section->extra_bits.size;
        for (size_t i = 0; i < STREAMS; i++)
            block.packed_size += section->streams[i].size;
    }
    uint8_t *packed = test_alloc(block.packed_size), *entry = packed + DIRECTORY_AT;
    uint8_t *body = entry + count * ENTRY_SIZE;
    store16(packed, (uint16_t)count);
    for (const written_section *section = sections; section < sections + count; section++) {
        store32(entry, (uint32_t)section->plain_size);
        store32(entry + 4, (uint32_t)section->extra_bits.size);
        for (size_t i = 0; i < STREAMS; i++) {
            store16(entry + 8 + 4 * i, (uint16_t)section->streams[i].count);
            store16(entry + 10 + 4 * i, (uint16_t)section->streams[i].size);
            body = append_stream(body, section->streams[i]);
        }
        body = append_stream(body, section->extra_bits);
        entry += ENTRY_SIZE;
    }
    block.packed = packed;
    return block;
}

static void start_section(block_writer *writer) {
    writer->section_start = writer->size;
    writer->run = 0;
    memset(writer->counts, 0, sizeof writer->counts);
    memset(writer->extra_bits.bytes, 0, DIVIDE_UP(writer->extra_bits.bit_count, 8));
    writer->extra_bits.bit_count = 0;
    for (size_t i = 0; i < REMEMBERED_OFFSETS; i++)
        writer->earlier_offsets[i] = 1;
}

block_writer *writer_open(prng *random) {
    block_writer *writer = test_alloc(sizeof *writer);
    writer->random = random;
    writer->capacity = BLOCK_SIZE_MAX;
    writer->plain = test_alloc(writer->capacity);
    writer->sections = test_alloc(BLOCK_SIZE_MAX / BYTES_FOR_A_SECTION * sizeof(written_section));
    for (size_t i = 0; i < STREAMS; i++)
        writer->symbols[i] = test_alloc(MOST_SYMBOLS);
    writer->extra_bits.bytes = test_alloc(MOST_SYMBOLS * sizeof(uint64_t));
    start_section(writer);
    return writer;
}

static void put_symbol(block_writer *writer, size_t stream, size_t symbol) {
    CHECK(writer->counts[stream] < MOST_SYMBOLS);
    writer->symbols[stream][writer->counts[stream]++] = (uint8_t)symbol;
}

static void put_number(block_writer *writer, size_t stream, size_t number) {
    if (number < 64) {
        put_symbol(writer, stream, number);
        return;
    }
    unsigned width = 0;
    while (number >> width >= 16)
        width++;
    put_symbol(writer, stream, (size_t)(width + 5) * 8 + (number >> width) % 8);
    put_bits(&writer->extra_bits, number, width);
}

static void put_new_offset(block_writer *writer, size_t offset) {
    size_t high = offset / 4 + 2;
    unsigned width = 0;
    while (high >> width >= 4)
        width++;
    put_symbol(writer, STREAM_OFFSETS,
               (size_t)(width + 1) * 8 + (high >> width) % 2 * 4 + offset % 4);
    put_bits(&writer->extra_bits, high, width);
}

// Returns whether it took a symbol.
static bool put_offset(block_writer *writer, size_t offset) {
    size_t first = prng_below(writer->random, REMEMBERED_OFFSETS);
    bool may_recall = prng_below(writer->random, 16) != 0;
    for (size_t i = 0; may_recall && i < REMEMBERED_OFFSETS; i++) {
        size_t age = (first + i) % REMEMBERED_OFFSETS;
        if (writer->earlier_offsets[age] != offset)
            continue;
        if (age > 0)
            put_symbol(writer, STREAM_OFFSETS, age - 1);
        return age > 0;
    }
    put_new_offset(writer, offset);
    return true;
}

void writer_add_literal(block_writer *writer, uint8_t literal) {
    CHECK(writer->size < writer->capacity);
    put_symbol(writer, STREAM_LITERALS, literal);
    writer->plain[writer->size++] = literal;
    writer->run++;
}

void writer_add_match(block_writer *writer, size_t length, size_t offset) {
    CHECK(length >= 2 && length <= writer->capacity - writer->size);
    CHECK(offset >= 1 && offset <= writer->size);
    if (writer->run >= 3)
        put_number(writer, STREAM_RUNS, writer->run - 3);
    if (length >= 33)
        put_number(writer, STREAM_LENGTHS, length - 33);
    size_t offset_flag = put_offset(writer, offset) ? 128 : 0;
    put_symbol(writer, STREAM_TOKENS,
               MIN(writer->run, 3) + (MIN(length, 33) - 2) * 4 + offset_flag);

    memmove(writer->earlier_offsets + 1, writer->earlier_offsets,
            (REMEMBERED_OFFSETS - 1) * sizeof(size_t));
    writer->earlier_offsets[0] = offset;
    writer->run = 0;
    for (uint8_t *to = writer->plain + writer->size, *end = to + length; to < end; to++)
        *to = *(to - offset);
    writer->size += length;
}

void writer_end_section(block_writer *writer) {
    CHECK(writer->section_count < BLOCK_SIZE_MAX / BYTES_FOR_A_SECTION);
    written_section *section = &writer->sections[writer->section_count++];
    section->plain_size = writer->size - writer->section_start;
    for (size_t i = 0; i < STREAMS; i++)
        section->streams[i] = write_stream(writer->random, writer->symbols[i], writer->counts[i]);
    size_t size = pad_bits(&writer->extra_bits, writer->random);
    section->extra_bits =
        (written_stream){0, size, memcpy(test_alloc(size), writer->extra_bits.bytes, size)};
    start_section(writer);
}

test_block writer_end_block(block_writer *writer, const char *label) {
    if (writer->size > writer->section_start)
        writer_end_section(writer);
    test_block block = join_sections(label, writer->sections, writer->section_count);
    block.plain = memcpy(test_alloc(writer->size), writer->plain, writer->size);
    block.crc = crc32c(0, block.plain, block.plain_size);
    writer->size = writer->section_count = 0;
    start_section(writer);
    return block;
}
