// The models and the modelled streams of the section LZANS of man/gcz.5.
#pragma once

#include "test/reference/decoder.h"

typedef struct {
    unsigned count;
    uint8_t of[256];
} ref_classes;

typedef struct {
    unsigned first_slots[257]; // of each symbol, and then the end
    uint8_t owners[4096];
} ref_table;

typedef struct {
    unsigned table_count;
    ref_classes previous, hints;
    ref_table tables[32];
} ref_model;

// Takes the model's size, and then the model.
void ref_read_model(ref_input *payload, size_t plain_size, ref_model *model);

// `symbols` comes with the hints.
void ref_read_modelled_stream(ref_input stream, uint8_t *symbols, size_t count,
                              const ref_model *model);
