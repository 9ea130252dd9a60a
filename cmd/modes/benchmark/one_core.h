// Times any block codec on one core. gcz's codecs and their peers all go through this.
#pragma once

#include "cmd/modes/benchmark/figures.h"
#include "cmd/modes/benchmark/sample.h"

typedef struct {
    size_t block_size;
    void *state;
    // Returns the packed size, or 0 on failure. `room` is a quarter more than `plain_size`, and
    // CODEC_WRITE_SLACK on top.
    size_t (*encode)(void *state, const uint8_t *plain, size_t plain_size, uint8_t *packed,
                     size_t room);
    bool (*decode)(void *state, const uint8_t *packed, size_t packed_size, uint8_t *plain,
                   size_t plain_size);
    // Both functions find so many of the file's earlier bytes before `plain`, or all that it has.
    size_t history_size;
} block_coder;

// Sets the kernel speeds, and the ratio of the bare blocks. A file too large to finish in a few
// seconds is judged by evenly spread blocks.
failure one_core_measure(const block_coder *coder, const sample *file, figures *measured);
