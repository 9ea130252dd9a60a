// The encoder of codecs/bitpack/choice.h, step by step and with no thought for speed.
#pragma once

#include "test/unit/engine.h"

// Returns the block with its payload, from test_alloc(), even if that is larger than the block.
test_block bitpack_model_encode(encode_params params, test_block block);
