// The four ways in which other programs put Snappy streams into a file.
#pragma once

#include "lib/formats/chunks.h"
#include "lib/formats/framer.h"

#define SZ_MAGIC "\xFF\x06\0\0sNaPpY"
#define SNAPPY_JAVA_MAGIC "\x82SNAPPY\0"

enum {
    // The size of the header that each format writes before a payload.
    SZ_GAP = 8,
    SNAPPY_HADOOP_GAP = 8,
    SNAPPY_JAVA_GAP = 4,
    SNAPPY_HEADER_VIEW = 16, // enough for any header, with the preamble after it
};

extern const output_form sz_form, snappy_raw_form, snappy_hadoop_form, snappy_java_form;
extern const format_reader sz_reader, snappy_raw_reader, snappy_hadoop_reader, snappy_java_reader;

typedef struct {
    uint64_t owed; // the plain bytes that Hadoop's current group of chunks still lacks
} snappy_state;

// Reads a header from the first bytes that have arrived, of which there are 1 to
// SNAPPY_HEADER_VIEW. Returns STATUS_TRUNCATED if it needs more. A chunk with no plain bytes is
// valid, and will be passed over.
typedef status snappy_header_reader(const uint8_t *bytes, size_t size, uint64_t *owed,
                                    chunk_header *header);

// A reader's `next`, for a framing with such headers. The reader's state is a snappy_state.
failure snappy_next_chunk(chunk_reader *reader, chunk *next, snappy_header_reader *read_header);

// Completes a chunk that has its header and packed sizes, from the preamble of its payload.
// `bytes` start at the header.
status snappy_raw_read_size(const uint8_t *bytes, size_t size, chunk_header *header);

// Whether an input could start so, for the two that have no magic number.
bool snappy_raw_resembles(const uint8_t *bytes, size_t size, bool is_whole);
bool snappy_hadoop_resembles(const uint8_t *bytes, size_t size, bool is_whole);
