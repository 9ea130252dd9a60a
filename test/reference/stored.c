// The stored codec.
#include "test/reference/decoder.h"

void ref_decode_stored(ref_input *payload, ref_output *block) {
    ref_append_bytes(block, payload, block->limit);
}
