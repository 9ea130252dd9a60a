// Takes options from the front of an input.
#include <string.h>

#include "codecs/codec.h"
#include "test/fuzz/fuzz.h"

uint32_t fuzz_take(fuzz_bytes *input, size_t size) {
    uint32_t number = 0;
    for (size_t i = 0; i < size && input->size > 0; i++, input->size--)
        number |= (uint32_t)*input->bytes++ << 8 * i;
    return number;
}

void fuzz_take_tier(fuzz_bytes *input) {
    cpu_limit_tier((cpu_tier)(fuzz_take(input, 1) % (CPU_AVX512 + 1)));
}

uint8_t *fuzz_with_slack(const uint8_t *bytes, size_t size) {
    return memcpy(test_alloc(size + CODEC_READ_SLACK), bytes, size);
}
