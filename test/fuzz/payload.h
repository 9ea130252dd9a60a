// Decodes one payload in buffers of its exact size, so that a sanitizer sees any step outside.
#pragma once

#include "codecs/codec.h"
#include "test/fuzz/fuzz.h"

// Returns the plain bytes, or NULL for a corrupt payload. Where the reference decoder or libsnappy
// knows the codec, it must agree.
const uint8_t *payload_decode(codec_id id, fuzz_bytes payload, size_t plain_size);

// What libsnappy makes of a stream. It has no bytes if that is corrupt, or longer than `most`.
fuzz_bytes payload_by_libsnappy(fuzz_bytes stream, size_t most);
