// Seeded damage to the payloads of any codec, with no checksum to hide what a decoder does.
#pragma once

#include "test/unit/engine.h"
#include "test/unit/samples.h"

// A copy with one change, whose `plain`, `crc` and `result` are still those of the original.
test_block mutate_payload(prng *random, test_block block);

// Checks that the engine agrees with the reference on mutants of each original, in verdict and
// bytes, and that their neighbours do not suffer.
void check_mutations(const engine *on, prng *random, const test_block *originals,
                     size_t original_count);

// The CPU decodes a batch in order, so the next block would hide a stray write. This decodes each
// block alone, between guard bytes. It does nothing on the GPU, where neighbouring blocks show such
// writes.
void check_writes_stay_inside(const engine *on, const test_block *blocks, size_t count);
