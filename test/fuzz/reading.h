// Reads an input through the pipeline in each of the ways that gcz can, and compares them.
#pragma once

#include "lib/pipeline/pipeline.h"
#include "test/fuzz/fuzz.h"

// A few bytes can call for gigabytes, so a job ends with STATUS_OUTPUT_FULL past this.
#define READING_ROOM KIB(512)

typedef struct {
    format_hint hint;
    const byte_range *range;
    bool from_pipe, recovers;
} reading_way;

typedef struct {
    status code;
    format_id format;
    fuzz_bytes output; // all that was written, also before a failure
    size_t losses;
} reading;

reading read_input(fuzz_bytes input, reading_way way);

// Whether it ended for want of room or memory, and so says nothing about the input.
bool reading_gave_up(const reading *ended);

// Takes six bytes.
byte_range take_range(fuzz_bytes *input);

// These check that another way gives what `whole`, from a file, has given.
void check_reference_agrees(fuzz_bytes archive, const reading *whole); // the reference decoder
void check_pipe_agrees(fuzz_bytes input, format_hint hint, const reading *whole);
void check_range_agrees(fuzz_bytes input, reading_way way, const reading *whole);

void check_same_bytes(fuzz_bytes actual, fuzz_bytes expected);

// The file that patches are restored with. seeds.py makes the same.
fuzz_bytes reading_reference(void);
const char *reading_reference_path(void);
