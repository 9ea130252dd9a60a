// The four ways in which other programs put Snappy streams into a file.
#pragma once

#include "lib/formats/framer.h"

#define SZ_MAGIC "\xFF\x06\0\0sNaPpY"
#define SNAPPY_JAVA_MAGIC "\x82SNAPPY\0"

enum {
    SZ_GAP = 8,
    SNAPPY_HADOOP_GAP = 8,
    SNAPPY_JAVA_GAP = 4,
    SNAPPY_HEADER_VIEW = 16, // enough for any header, with the preamble after it
};

extern const output_form sz_form, snappy_raw_form, snappy_hadoop_form, snappy_java_form;

// Reads the next header from SNAPPY_HEADER_VIEW bytes, or from all that are left, of which there
// are some. A chunk with no plain bytes is sound, and only to be passed over. `*owed` starts as 0,
// and counts the plain bytes that must still come before the input may end.
typedef status snappy_header_reader(const uint8_t *bytes, size_t size, uint64_t *owed,
                                    chunk_header *chunk);

snappy_header_reader sz_read_header, snappy_hadoop_read_header, snappy_java_read_header;

// Completes a chunk that has its header and packed sizes, from the preamble of its payload.
// `bytes` start at the header.
status snappy_raw_read_size(const uint8_t *bytes, size_t size, chunk_header *chunk);

// Whether an input could start so, for the two that have no magic number.
bool snappy_raw_resembles(const uint8_t *bytes, size_t size, bool is_whole);
bool snappy_hadoop_resembles(const uint8_t *bytes, size_t size, bool is_whole);
