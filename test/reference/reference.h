// A slow, plain decoder that follows man/gcz.5 and shares no code with gcz. It is not thread-safe.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

// These are also the exit statuses of the program.
typedef enum {
    REFERENCE_VALID = 0,
    REFERENCE_CORRUPT = 1,
    REFERENCE_NEWER = 2,
} reference_outcome;

typedef struct {
    reference_outcome outcome;
    const char *reason; // static text, never NULL
} reference_verdict;

// Gives the reference file for the patches that follow. A missing or wrong one counts as
// corruption.
void reference_set_file(const uint8_t *bytes, size_t size);

// Writes each block to `content` once its CRC is checked.
reference_verdict reference_decode_archive(const uint8_t *archive, size_t size, FILE *content);

// Applies the codec's rules alone, and none of the record's.
reference_verdict reference_decode_payload(unsigned codec, const uint8_t *payload, size_t size,
                                           uint8_t *plain, size_t plain_size);

// One piece of a snappy block, but of any size. Returns whether it is valid.
bool reference_decode_snappy_stream(const uint8_t *stream, size_t size, uint8_t *plain,
                                    size_t plain_size);
