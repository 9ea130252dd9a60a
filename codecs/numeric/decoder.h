// The memory of the numeric decoder, for both devices.
#pragma once

#include "codecs/numeric/model.h"
#include "codecs/numeric/values.h"

// What the team uses all the time. On the GPU it is in shared memory.
typedef struct {
    stream_model model;
    uint8_t bin_of_slot[TABLES_MAX * SLOTS + 4]; // a vector gather loads four bytes for one
} decoder_tables;

typedef struct {
    uint32_t streams[PAGE_STREAMS_MAX][NUMERIC_PAGE];
    uint64_t dictionary[DICTIONARY_MAX];
} __attribute__((aligned(16))) decoder_buffers;
