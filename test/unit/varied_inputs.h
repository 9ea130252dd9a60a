// Seeded inputs that look like tables, but on which a sample is a poor guide.
#pragma once

#include "test/unit/filters_records.h"

// Records of any kind, after up to three changes: padding, repeats, sparse values, other data mixed
// in, and so on. The label names them. The bytes are followed by CODEC_READ_SLACK more.
test_block make_varied_input(prng *random, size_t size);
