// A small archive of each codec, filter and format, with the places where its blocks meet.
#pragma once

#include "lib/formats/formats.h"
#include "test/unit/engine.h"

enum {
    SWEEP_BLOCKS = 3,
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
} byte_string;

// What shows that blocks are missing or out of place.
typedef enum {
    GUARD_NONE,
    GUARD_END_MARK,   // its absence is only worth a warning
    GUARD_TOTAL_SIZE, // it comes first
    GUARD_RECORDS,    // each states its place, and the last one the end
} order_guard;

typedef struct {
    const char *name;
    format_id format;
    order_guard guard;
    byte_string packed, plain;
    // Where each block starts, with its header, and where the last one ends.
    size_t packed_at[SWEEP_BLOCKS + 1], plain_at[SWEEP_BLOCKS + 1];
} sweep_archive;

// In memory from test_alloc(). One without a name ends the list.
const sweep_archive *sweep_archives(void);

// Leaves the old bytes as they are, and gives `to` new ones from test_alloc().
void byte_string_append(byte_string *to, const uint8_t *bytes, size_t size);
