// The fuzzer's targets, and how they take their options from an input. They check with the unit
// tests' macros, and memory from test_alloc() lasts for one input.
#pragma once

#include "test/unit/harness.h"
#include "util/cpu.h"

typedef struct {
    const uint8_t *bytes;
    size_t size;
} fuzz_bytes;

// `variant` tells apart the targets that share a function.
typedef void fuzz_target(fuzz_bytes input, unsigned variant);

fuzz_target fuzz_container, fuzz_foreign_format, fuzz_decoder, fuzz_words, fuzz_round_trip,
    fuzz_library;

// Takes a little-endian number off the front. Bytes that the input lacks are zeros.
uint32_t fuzz_take(fuzz_bytes *input, size_t size);

// Takes a byte, and limits the CPU to the tier that it names.
void fuzz_take_tier(fuzz_bytes *input);

// A copy that is followed by just the bytes that a codec may read past its input.
uint8_t *fuzz_with_slack(const uint8_t *bytes, size_t size);
