// Filtered blocks with a given filter, whether or not the encoder would choose it.
#pragma once

#include "codecs/filters/format.h"
#include "test/unit/engine.h"
#include "test/unit/samples.h"

// Its records suit the filter, so that it shrinks from a few hundred bytes up with snappy and lzss,
// and from a vector of values up with fl and pafl.
test_block make_filtered_block(prng *random, filter how, uint32_t plain_size);
