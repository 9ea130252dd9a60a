// Writes lzss payloads as man/gcz.5 allows them, and not only as gcz's encoders do.
#pragma once

#include "test/unit/engine.h"
#include "test/unit/samples.h"

// The format's numbers are restated here, so that a mistake in the codec's header is caught.
enum {
    STREAM_LITERALS,
    STREAM_TOKENS,
    STREAM_RUNS,
    STREAM_LENGTHS,
    STREAM_OFFSETS,
    STREAMS,
};

enum {
    DIRECTORY_AT = 2,
    ENTRY_SIZE = 28,
    BYTES_FOR_A_SECTION = 16384,
    MOST_SYMBOLS = 65535,
    REMEMBERED_OFFSETS = 9,
};

typedef struct {
    size_t count, size;
    const void *bytes;
} written_stream;

typedef struct {
    size_t plain_size;
    written_stream streams[STREAMS];
    written_stream extra_bits; // its count is not used
} written_section;

// Lays sections out as a payload, valid or not. Leaves `plain` and `crc` to the caller.
test_block join_sections(const char *label, const written_section *sections, size_t count);

// Appends to zeroed bytes.
typedef struct {
    uint8_t *bytes;
    size_t bit_count;
} bit_run;

void put_bits(bit_run *to, uint64_t field, unsigned width);
// Pads with random bits, and returns the size in bytes.
size_t pad_bits(bit_run *to, prng *random);

// Takes a form at random, and a code that is complete but seldom the best.
written_stream write_stream(prng *random, const uint8_t *symbols, size_t count);

// Builds a valid block, and its plain bytes, from literals and matches.
typedef struct {
    prng *random;
    uint8_t *plain;
    size_t size, capacity;
    written_section *sections;
    size_t section_count;

    // The open section.
    size_t section_start, run;
    uint8_t *symbols[STREAMS];
    size_t counts[STREAMS];
    bit_run extra_bits;
    size_t earlier_offsets[REMEMBERED_OFFSETS]; // the latest first
} block_writer;

block_writer *writer_open(prng *random);
void writer_add_literal(block_writer *writer, uint8_t literal);
// Where there are several ways to give the offset, it takes one at random.
void writer_add_match(block_writer *writer, size_t length, size_t offset);
void writer_end_section(block_writer *writer);
// Ends the open section, if it has any bytes, and leaves the writer ready for another block.
test_block writer_end_block(block_writer *writer, const char *label);
